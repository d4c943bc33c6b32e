import nrrd
import numpy as np
import pytest

from cadgui.data.loading import load_case
from cadgui.data.sources import read_cases
from cadgui.errors import InputError
from cadgui.files import write_csv
from cadgui.report.cases.dicom_seg import write_seg
from cadgui.review.exports import export_for_lab
from cadgui.review.opening import find_moved, open_case
from cadgui.workflows.phantoms import thermal_phantom, write_thermal_phantoms
from tests.imaging.test_labels import labelme
from tests.readings import speckle, square, take, write_picture, write_series

MASK = square(10, 20).roi.mask((48, 64))


def test_every_dropped_file_is_a_case_an_outline_or_explained(tmp_path):
    write_picture(tmp_path / "a.png", speckle())
    write_picture(tmp_path / "a_mask.png", MASK)
    write_picture(tmp_path / "b.bmp", speckle(seed=1))
    write_picture(tmp_path / "b_mask.png", MASK[:20])
    write_picture(tmp_path / "orphan_mask.png", MASK)
    write_series(tmp_path / "ct")
    (tmp_path / "cut.png").write_bytes((tmp_path / "a.png").read_bytes()[:200])
    (tmp_path / "letter.txt").write_text("Dear colleague")
    write_csv(tmp_path / "table.csv", [{"id": "p", "size": 1.5}, {"id": "q", "size": 2.5}])
    arrivals, skipped = take(tmp_path, tmp_path / "absent.png")
    assert {it.case.name: len(it.outlines) for it in arrivals} == {"a": 1, "b": 0, "ct": 0}
    assert (arrivals[0].outlines[0].roi.mask(MASK.shape) == MASK).all()
    left_out = {"b_mask.png", "orphan_mask.png", "cut.png", "letter.txt", "table.csv", "absent.png"}
    assert skipped.keys() == left_out and all(skipped.values())


def test_a_manifest_in_the_folder_gives_masks_boxes_scale_and_hidden_labels(tmp_path):
    for name, pixels in {"a": speckle(), "b": speckle(seed=1), "drawn": MASK}.items():
        write_picture(tmp_path / f"{name}.png", pixels)
    rows = [
        {"image": "a.png", "mask": "drawn.png", "label": "benign", "spacing_mm": 0.2},
        {"image": "a.png", "box": "35 5 60 30", "label": "malignant", "spacing_mm": 0.2},
    ]
    write_csv(tmp_path / "cases.csv", rows)
    (first, second), skipped = take(tmp_path)
    assert [(it.name, it.label) for it in first.outlines] == [
        ("Lesion 1", "benign"),
        ("Lesion 2", "malignant"),
    ]
    assert open_case(first.case).content.spacing_mm == (0.2, 0.2)
    assert second.case.name == "b" and not skipped


def test_class_folders_show_in_neither_names_nor_order(tmp_path, workspace):
    for label in ("benign", "malignant"):
        for number in range(12):
            write_picture(
                tmp_path / "set" / label / f"{label} ({number}).png", speckle(seed=number)
            )
    loose = write_picture(tmp_path / "set" / "loose.png", speckle())
    first, *cases = (workspace.cases[it] for it in workspace.add(take(tmp_path / "set")[0]))
    assert (first.path, first.label) == (loose, "")
    assert all(case.name == case.alias and case.label == case.path.parent.name for case in cases)
    assert [case.label for case in cases] != sorted(case.label for case in cases)


def test_patients_folders_tell_namesakes_apart_and_are_not_labels(tmp_path):
    for patient in ("anna", "bert"):
        write_picture(tmp_path / patient / "scan.png", speckle())
    assert [(it.case.name, it.case.label) for it in take(tmp_path)[0]] == [
        ("anna/scan", ""),
        ("bert/scan", ""),
    ]


def test_a_seg_finds_its_series_or_the_open_case(tmp_path, workspace):
    write_series(tmp_path / "other")
    [case] = workspace.add(take(write_series(tmp_path / "ct"))[0])
    image = open_case(workspace.cases[case]).content
    write_seg(tmp_path / "seg.dcm", image, [square(10, 20, "Cyst", frame=3)])
    together, skipped = take(tmp_path / "other", tmp_path / "ct", tmp_path / "seg.dcm")
    [alone], _ = take(tmp_path / "seg.dcm", current=workspace.review(case))
    assert not skipped and [it.case.name for it in together if it.outlines] == ["ct"]
    [lesion] = alone.outlines
    assert (lesion.name, lesion.frame) == ("Cyst", 3) and (
        lesion.roi.mask(MASK.shape) == MASK
    ).all()


@pytest.mark.parametrize("with_mask", [True, False])
def test_a_thermogram_arrives_with_its_breast_regions(tmp_path, with_mask):
    write_thermal_phantoms(tmp_path, 1)
    if not with_mask:
        next(tmp_path.glob("*_mask.png")).unlink()
    [arrival], _ = take(next(tmp_path.glob("*.txt")))
    assert [lesion.kind == "breasts" for lesion in arrival.outlines] == [True]


def test_a_thermogram_of_something_cold_gets_no_breast_regions(tmp_path):
    np.savetxt(tmp_path / "statue.txt", thermal_phantom(0, sick=False).pixels - 15, fmt="%.2f")
    [arrival], _ = take(tmp_path / "statue.txt")
    assert arrival.case.modality == "TG" and not arrival.outlines


def test_a_changed_table_never_gives_one_row_for_another(tmp_path):
    rows = [{"id": name, "size": size} for name, size in (("p", 1.5), ("q", 2.5), ("r", np.nan))]
    write_csv(tmp_path / "table.csv", [row | {"age": 50.5} for row in rows])
    cases = [it.case for it in take(tmp_path / "table.csv")[0]]
    assert open_case(cases[1]).content == {"size": 2.5, "age": 50.5}
    write_csv(tmp_path / "table.csv", rows[1::-1])
    with pytest.raises(InputError, match="has moved"):
        open_case(cases[1])


def test_moved_files_are_found_by_content_and_never_by_name_alone(tmp_path, workspace):
    old, new = tmp_path / "old", tmp_path / "new"
    write_series(old / "ct")
    for seed, name in enumerate("ab"):
        write_picture(old / f"{name}.png", speckle(seed=seed))
    workspace.add(take(old)[0])
    old.rename(new)
    (new / "a.png").rename(new / "renamed.png")
    write_picture(new / "b.png", speckle(seed=9))
    found = find_moved(list(workspace.cases.values()), tmp_path)
    assert [case.path for case in found] == [new / "renamed.png", new / "ct"]
    assert workspace.add(take(new / "ct")[0]) == [3] and workspace.cases[3].path == new / "ct"


@pytest.mark.parametrize("name", ["drawn.json", "drawn-label.nrrd"])
def test_a_label_file_goes_only_to_the_image_that_it_is_dropped_with_or_on(
    tmp_path, workspace, name
):
    labels, first, second = tmp_path / name, tmp_path / "a.png", tmp_path / "b.png"
    if labels.suffix == ".nrrd":
        nrrd.write(str(labels), MASK.T.astype(np.uint8))
    else:
        labelme(labels, ("mass", "rectangle", [[10, 10], [30, 30]]), imageHeight=48, imageWidth=64)
    write_picture(first, speckle())
    write_picture(second, speckle(seed=1))
    [case] = workspace.add(take(first)[0])
    for [arrival], _ in (take(first, labels), take(labels, current=workspace.review(case))):
        assert np.array_equal(arrival.outlines[0].roi.mask(MASK.shape), MASK)
    arrivals, skipped = take(first, second, labels)
    assert not any(it.outlines for it in arrivals) and name in skipped


def both_ways(folder):
    """Each outline's image, label, patient, scale and area: in Review, and for a command."""

    def facts(case, label, mask):
        return case.path.stem, label, case.patient, case.calibration.spacing_mm, mask.sum()

    outlines = ((it.case, outline) for it in take(folder)[0] for outline in it.outlines)
    in_review = {facts(case, it.label, it.roi.mask(MASK.shape)) for case, it in outlines}
    assert in_review == {facts(it, it.label, load_case(it).mask) for it in read_cases(folder).cases}
    return in_review


def test_a_folders_manifest_counts_alike_in_review_and_for_commands(tmp_path):
    pictures = {"a": speckle(), "b": speckle(seed=1), "b_mask": MASK, "masks/one": MASK}
    for name, pixels in (pictures | {"run/0001_b_mask": ~MASK}).items():
        write_picture(tmp_path / f"{name}.png", pixels)
    row = {"image": "a.png", "mask": "masks/one.png", "label": "x", "patient": "7"}
    write_csv(tmp_path / "cases.csv", [row | {"spacing_mm": 0.2}])
    write_csv(tmp_path / "run/cases.csv", [{"image": "../b.png", "mask": "0001_b_mask.png"}])
    assert both_ways(tmp_path) == {("a", "x", "7", (0.2, 0.2), 400), ("b", "", "", None, 400)}
    assert "does not list 1 other case" in " ".join(read_cases(tmp_path).notes)


def test_a_folders_manifest_of_labels_alone_keeps_the_masks_beside_the_images(tmp_path):
    write_picture(tmp_path / "a.png", speckle())
    write_picture(tmp_path / "a_mask.png", MASK)
    write_csv(tmp_path / "labels.csv", [{"image": "a.png", "label": "benign"}])
    assert both_ways(tmp_path) == {("a", "benign", "", None, 400)}


def test_a_class_is_hidden_also_above_its_patients_folders(tmp_path):
    for label in ("benign", "malignant"):
        write_picture(tmp_path / label / f"p-{label[0]}" / f"{label} 1.png", speckle())
    cases = [it.case for it in take(tmp_path)[0]]
    assert sorted((it.label, it.name) for it in cases) == [("benign", ""), ("malignant", "")]


def write_outlined(folder, names):
    for seed, name in enumerate(names):
        write_picture(folder / f"{name}.png", speckle(seed=seed))
        write_picture(folder / f"{name}_mask.png", MASK)


VIEWS = ["benign/p1/a", "benign/p1/b", "benign/p2/c", "malignant/p3/d", "malignant/p3/e"]
PATIENTS = {"a": "p1", "b": "p1", "c": "p2", "d": "p3", "e": "p3"}


def patients_in_the_lab(workspace, folder, *dropped):
    ids = workspace.add(take(*(folder / it for it in dropped))[0])
    for review in workspace.reviews(ids):
        assert review.case.patient == ""  # A folder may as well be a site or a day.
    manifest, _ = export_for_lab(folder, workspace.reviews(ids))
    return {it.path.stem: it.patient for it in read_cases(manifest).cases}


@pytest.mark.parametrize("has_manifest", [False, True])
@pytest.mark.parametrize("dropped", [["all/set"], ["all"], ["all/set/benign", "all/set/malignant"]])
def test_a_folders_patients_reach_the_lab(tmp_path, workspace, dropped, has_manifest):
    write_outlined(tmp_path / "all" / "set", VIEWS)
    if has_manifest:
        rows = [{"image": f"{it}.png", "label": it.split("/")[0]} for it in VIEWS]
        write_csv(tmp_path / "all" / "set" / "cases.csv", rows)
    assert patients_in_the_lab(workspace, tmp_path, *dropped) == PATIENTS


@pytest.mark.parametrize("within", ["", "visit/series/"])
def test_a_class_is_never_taken_for_a_patient(tmp_path, within):
    write_outlined(tmp_path / "set", [f"benign/{within}a", f"malignant/{within}b"])
    assert {it.case.folder_group for it in take(tmp_path)[0]} == {""}


@pytest.mark.parametrize("patients", [7, 22])
@pytest.mark.parametrize("layout", ["p{0}/{1}", "p{0}/day{2}/{1}", "2024/p{0}/{1}"])
def test_outside_a_class_the_first_level_of_many_folders_is_patients(tmp_path, layout, patients):
    names = [layout.format(p, f"p{p}-{k}", p + k) for p in range(patients) for k in (0, 1)]
    write_outlined(tmp_path, names)
    groups = {it.case.name: it.case.folder_group for it in take(tmp_path)[0]}
    assert groups == {f"p{p}-{k}": f"p{p}" for p in range(patients) for k in (0, 1)}


def test_a_few_folders_outside_any_class_are_not_patients(tmp_path):
    write_outlined(tmp_path, ["2024/jan/a", "2024/jan/b", "2024/feb/c", "2024/mar/d"])
    assert [it.case.folder_group for it in take(tmp_path)[0]] == [""] * 4
