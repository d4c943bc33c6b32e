import csv

import pytest
from scipy.special import expit, logit

from cadgui.data.manifests import write_manifest
from cadgui.data.sources import read_cases
from cadgui.model.storage import load_model
from cadgui.study.audit.checks import audit
from cadgui.workflows.diagnose import diagnose
from cadgui.workflows.phantoms import ultrasound_phantom
from tests.readings import speckle, write_picture, write_series


def read(folder, text):
    (folder / "m.csv").write_text(text, "utf-8")
    data = read_cases(folder / "m.csv")
    keys = [case.lesion for case in data.cases]
    return [keys.index(key) if key else None for key in keys], " ".join(data.notes)


def test_a_lesions_name_holds_within_its_patient(tmp_path):
    text = "Image;Patient; LESION\na.png;1;A\nb.png;1; \uff41\nc.png;2;A\nd.png;2;NA\ne.png;2;NA"
    assert read(tmp_path, text)[0] == [0, 0, None, None, None]
    write_manifest(tmp_path / "again.csv", read_cases(tmp_path / "m.csv").cases)
    assert read(tmp_path, (tmp_path / "again.csv").read_text("utf-8"))[0] == [
        0,
        0,
        None,
        None,
        None,
    ]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([f"{n}.png,benign,mass" for n in range(9)], "more than 8"),
        (["a.png,benign,1", "a.png,benign,1"], "same image"),
        (["a.png,benign,1", "b.png,malignant,1"], "labels differ"),
        (["A,benign,1", "B,benign,1"], "different patients"),
    ],
)
def test_rows_that_cannot_be_one_lesion_stay_apart(tmp_path, rows, cause):
    for patient in "AB":
        write_series(tmp_path / patient, 2, PatientID=patient)
    groups, notes = read(tmp_path, "\n".join(["image,label,lesion", *rows]))
    assert groups == [None] * len(rows) and cause in notes


def test_a_study_keeps_a_lesions_views_in_one_fold(tmp_path):
    names = ["ash", "elm", "oak", "yew"]
    for seed, name in enumerate(names):
        write_picture(tmp_path / f"{name}.png", speckle(seed=seed))
    rows = (f"{name}.png,benign,{lesion}" for name, lesion in zip(names, "xyxz", strict=True))
    read(tmp_path, "\n".join(["image,label,lesion", *rows]))
    groups = audit(read_cases(tmp_path / "m.csv")).groups
    assert groups[0] == groups[2] and len(set(groups)) == 3


def test_diagnose_adds_the_combined_assessment_and_leaves_each_rows_own(tmp_path):
    for seed in range(3):
        phantom = ultrasound_phantom(seed, malignant=seed == 1)
        write_picture(tmp_path / f"{seed}.png", phantom.pixels)
        write_picture(tmp_path / f"m{seed}.png", phantom.mask)

    def run(column):
        rows = (f"{n}.png,m{n}.png,{lesion}" for n, lesion in enumerate("xxyy"))
        (tmp_path / "m.csv").write_text("\n".join([f"image,mask,{column}", *rows]))
        diagnose(tmp_path / "m.csv", load_model("demo"), tmp_path / "out.csv")
        with (tmp_path / "out.csv").open() as file:
            return list(csv.DictReader(file))

    linked, plain = run("lesion"), run("remark")
    assert [list(row.items())[: len(plain[0])] for row in linked] == [[*r.items()] for r in plain]
    own = [float(row["p_malignant"]) for row in plain[:3]]
    expected = [expit(logit(own[:2]).mean())] * 2 + [own[2]] * 2
    assert [float(row["lesion_p_malignant"]) for row in linked] == pytest.approx(expected)
    assert [row["lesion_views"] for row in linked] == ["2", "2", "1", "1"]
    assert "only 1 of this lesion's 2 views" in linked[2]["lesion_notes"]


def test_diagnose_keeps_a_prior_out_of_todays_combined_assessment(tmp_path):
    rows = ["image,mask,lesion,visit"]
    for seed, visit in enumerate(["2024", "2025", "2025"]):
        phantom = ultrasound_phantom(seed, malignant=seed > 0)
        write_picture(tmp_path / f"{seed}.png", phantom.pixels)
        write_picture(tmp_path / f"m{seed}.png", phantom.mask)
        rows.append(f"{seed}.png,m{seed}.png,x,{visit}")
    (tmp_path / "m.csv").write_text("\n".join(rows))
    diagnose(tmp_path / "m.csv", load_model("demo"), tmp_path / "out.csv")
    with (tmp_path / "out.csv").open() as file:
        prior, *today = csv.DictReader(file)
    assert [row["lesion_views"] for row in (prior, *today)] == ["1", "2", "2"]
    assert float(prior["lesion_p_malignant"]) == pytest.approx(float(prior["p_malignant"]))


def test_a_files_date_tells_a_prior_though_its_row_fails_and_a_candidates_id_does_not(tmp_path):
    rows = ["image,frame,lesion,candidate_id"]
    for number, year in enumerate(["2020", "2024", "2024"]):
        write_series(tmp_path / str(number), 2, StudyDate=f"{year}0101")
        rows.append(f"{number},{9 * (number == 2)},x,{number}")
    (tmp_path / "m.csv").write_text("\n".join(rows))
    diagnose(tmp_path / "m.csv", load_model("demo"), tmp_path / "out.csv")
    assert "lesion_views" in (tmp_path / "out.csv").read_text()
    (tmp_path / "m.csv").write_text("\n".join(rows[:3]))
    diagnose(tmp_path / "m.csv", load_model("demo"), tmp_path / "out.csv")
    assert "lesion_views" not in (tmp_path / "out.csv").read_text()
