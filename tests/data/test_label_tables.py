import numpy as np
import pytest

from cadgui.data.roles import Roles
from cadgui.data.sources import read_data
from cadgui.errors import InputError
from cadgui.files import write_csv
from cadgui.imaging.masks import write_mask

COUNT = 24
LABELS = ["benign", "malignant"] * (COUNT // 2)
BY_CLASS = [*range(0, COUNT, 2), *range(1, COUNT, 2)]
FEATURES = [{"id": i + 1, "a": i / 7} for i in range(COUNT)]


@pytest.fixture
def joined(tmp_path):
    """Reads rows of features, or pictures at these paths, with a table of labels."""

    def join(data, labels):
        write_csv(tmp_path / "labels.csv", labels)
        if isinstance(data[0], dict):
            write_csv(source := tmp_path / "table.csv", data)
        else:
            source = tmp_path / "data"
            for name in data:
                write_mask(source / name, np.eye(4, dtype=bool))
        return read_data(source, Roles(label=str(tmp_path / "labels.csv")))

    return join


@pytest.mark.parametrize("counter", ["No", "", "#", "S/N", "Sample No", "Unnamed: 0", "age"])
@pytest.mark.parametrize("start", [0, 1])
@pytest.mark.parametrize("name", ["id", "Case ID"])
def test_row_numbers_are_not_joined_on(joined, counter, start, name):
    rows = [{counter: n, name: i + 1, "label": LABELS[i]} for n, i in enumerate(BY_CLASS, start)]
    if (counter, name) == ("Sample No", "Case ID"):
        with pytest.raises(InputError, match="both hold the cases' IDs"):
            joined(FEATURES, rows)
        return
    table = joined(FEATURES, rows)
    assert table.labels == LABELS
    assert f"its column {name!r} to the cases' 'id': 24 of 24" in table.notes[0]


@pytest.mark.parametrize("other", [{}, {"id": "x"}])
@pytest.mark.parametrize("counter", ["No", "#", "age"])
def test_small_numbers_alone_are_no_ids(joined, counter, other):
    rows = [{counter: n, "label": LABELS[i]} | other for n, i in enumerate(BY_CLASS, 1)]
    with pytest.raises(InputError, match="None of its columns"):
        joined(FEATURES, rows)


def test_an_id_that_contradicts_the_patient_is_refused(joined):
    features = [row | {"patient": f"P{row['id']}"} for row in FEATURES]
    rows = [
        {"id": n, "patient": f"P{i + 1}", "label": LABELS[i]} for n, i in enumerate(BY_CLASS, 1)
    ]
    with pytest.raises(InputError, match="'id' and 'patient' both"):
        joined(features, rows)


def test_lesions_of_one_patient_keep_their_own_labels(joined):
    features = [row | {"patient": f"P{i // 2}"} for i, row in enumerate(FEATURES)]
    rows = [{"patient": f"P{i // 2}", "lesion_id": i + 1, "label": LABELS[i]} for i in BY_CLASS]
    assert joined(features, rows).labels == LABELS


def test_ids_under_any_name_and_a_table_that_lists_few(joined):
    features = [row | {"id": f"AB{row['id']}"} for row in FEATURES]
    table = joined(features, [{"Kürzel": f"ab{i + 1}", "label": LABELS[i]} for i in (3, 0)])
    assert table.labels[:5] == ["benign", "", "", "malignant", ""]


@pytest.mark.parametrize("form", ["train/{}.png", "train\\{}", "C:/old/data/train/{}.dcm"])
def test_a_label_stays_with_its_folder(joined, form):
    files = ["test/0.png", "test/1.png", "train/0.png", "train/1.png", "train/2.png"]
    data = joined(files, [{"image": form.format(i), "label": LABELS[i]} for i in range(3)])
    assert data.labels == ["", "", *LABELS[:3]]


def test_a_name_that_fits_two_files_is_refused(joined):
    files = ["a/x.png", "b/x.png", "b/y.png"]
    with pytest.raises(InputError, match="'x' fits several files"):
        joined(files, [{"image": "x", "label": "B"}, {"image": "y", "label": "M"}])


@pytest.mark.parametrize("count", [4, 12, 24])
@pytest.mark.parametrize("parent", ["", "site/"])
@pytest.mark.parametrize("column", ["patient", "id"])
def test_patient_folders_take_their_labels_from_a_table(joined, count, parent, column):
    patients = [f"P{i:02}" for i in range(count)]
    rows = [{column: name, "label": LABELS[i]} for i, name in enumerate(patients)]
    data = joined([f"{parent}{name}/image.png" for name in patients], rows)
    assert (data.patients, data.labels) == (patients, LABELS[:count])


def test_patient_folders_are_kept_when_files_are_labelled(joined):
    files = [f"P{i // 2:02}/{i}.png" for i in range(16)]
    data = joined(files, [{"image": f"{i}.png", "label": LABELS[i]} for i in range(16)])
    assert (data.patients, data.labels) == ([name[:3] for name in files], LABELS[:16])
    assert data.notes[1] == "Patients are from the subfolders."
