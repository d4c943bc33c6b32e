import csv

import nibabel
import numpy as np
import pytest

from cadgui.data.sources import read_cases
from cadgui.errors import CannotAssess, InputError
from cadgui.features.cases import choose_recipe
from cadgui.features.measurements import measure_volume
from cadgui.imaging.image import Image
from cadgui.model.storage import load_model
from cadgui.segment.volume.filling import fill_between
from cadgui.segment.volume.growing import grow
from cadgui.workflows.diagnose import diagnose
from cadgui.workflows.segment import segment
from tests.volumes import VOXEL_MM, dice, ellipsoid, read_volume, scan, write_volume

TRUTH = ellipsoid()
BOX = (10, 25, 51, 56)
SCANS = {
    "lung": scan(TRUTH),
    "enhancing organ": scan(TRUTH, 150, 30),
    "dark on MR": scan(TRUTH, 200, 600, 40, "MR"),
    "hot on PET": scan(TRUTH, 9000, 1000, 300, "PT"),
}


@pytest.mark.parametrize("kind", SCANS)
def test_one_box_or_click_grows_into_the_whole_lesion(kind):
    assert dice(grow(SCANS[kind], 11, BOX), TRUTH) > 0.85
    assert dice(grow(SCANS[kind], 12, None, [(12, 33, 38, True)]), TRUTH) > 0.8


@pytest.mark.parametrize("kind", ["enhancing organ", "dark on MR", "hot on PET"])
def test_a_lesion_with_a_clear_edge_gets_its_true_volume(kind):
    assert grow(SCANS[kind], 11, BOX).sum() == pytest.approx(TRUTH.sum(), rel=0.05)


def test_a_nodule_is_outlined_alike_wherever_it_lies_in_whatever_image():
    image = SCANS["lung"]
    sides = (3, 9), (17, 0), (6, 30)
    larger = Image(np.pad(image.values, sides, constant_values=-850), "HU", VOXEL_MM, "CT")
    found = grow(larger, 14, (16, 42, 57, 73))
    assert dice(found, np.pad(grow(image, 11, BOX), sides)) > 0.995


@pytest.mark.parametrize("kind", ["lung", "enhancing organ"])
def test_clicks_on_other_slices_correct_their_neighbourhood(kind):
    before = grow(SCANS[kind], 11, BOX)
    after = grow(SCANS[kind], 11, BOX, [(13, 42, 40, False), (20, 30, 40, True)])
    assert before[13, 39:42, 41:44].all()
    assert not after[13, 39:42, 42:44].any()
    assert not before[20].any()
    assert after[20, 40, 30]
    assert after[11:21].any(axis=(1, 2)).all()
    assert dice(after[:11], before[:11]) > 0.98


def test_a_blank_volume_gives_the_box_and_a_cine_loop_is_refused():
    blank = np.zeros((9, 40, 40), np.int16)
    assert grow(Image(blank, spacing_mm=VOXEL_MM), 4, (10, 10, 30, 30))[4, 20, 20]
    with pytest.raises(CannotAssess, match="not a volume"):
        grow(Image(blank, spacing_mm=(1, 1)), 4, (10, 10, 30, 30))
    with pytest.raises(InputError, match="no frame 9"):
        grow(Image(blank, spacing_mm=VOXEL_MM), 9, (10, 10, 30, 30))


def test_filling_in_restores_a_leaning_shape_and_keeps_what_was_drawn():
    leaning = np.array([np.roll(plane, 2 * (at - 8), 1) for at, plane in enumerate(TRUTH)])
    sparse = np.zeros_like(leaning)
    drawn = [6, 9, 13, 16]
    sparse[drawn] = leaning[drawn]
    filled = fill_between(sparse)
    assert dice(filled, leaning) > 0.93
    assert np.array_equal(filled[drawn], sparse[drawn])
    assert not filled[:6].any()


def test_an_ellipsoid_measures_as_its_formula_says():
    measured = measure_volume(SCANS["lung"], TRUTH)
    assert measured.volume == pytest.approx(4 / 3 * np.pi * 12 * 10 * 14, rel=0.02)
    assert measured.longest_diameter == pytest.approx(28, abs=1)
    assert measured.perpendicular_diameter == pytest.approx(20, abs=1.3)
    assert measured.mean == pytest.approx(SCANS["lung"].values[TRUTH].mean())


def rows_of(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_the_batch_commands_grow_a_box_on_the_images_grid(tmp_path):
    image = write_volume(tmp_path / "ct.nii.gz", SCANS["lung"].values)
    manifest = tmp_path / "cases.csv"
    manifest.write_text("image,box,frame\nct.nii.gz,10 25 51 56,11\nct.nii.gz,,3\n")
    segment(manifest, tmp_path / "out", volume=True)
    grown, boxless = rows_of(tmp_path / "out" / "cases.csv")
    mask = tmp_path / "out" / grown["mask"]
    assert np.array_equal(read_volume(mask), grow(SCANS["lung"], 11, BOX))
    assert np.allclose(nibabel.load(mask).affine, nibabel.load(image).affine)
    assert boxless["status"] == "cannot assess"

    for number, data in enumerate([manifest, tmp_path / "out" / "cases.csv"]):
        diagnose(data, load_model("lung-nodule"), tmp_path / f"{number}.csv")
    from_box, from_mask = (rows_of(tmp_path / f"{number}.csv")[0] for number in range(2))
    assert from_box["verdict"] == "malignant"
    assert from_box["p_malignant"] == from_mask["p_malignant"]


def test_a_3d_model_says_when_it_was_given_one_slice(tmp_path):
    write_volume(tmp_path / "ct.nii.gz", SCANS["lung"].values)
    write_volume(tmp_path / "all.nii.gz", TRUTH)
    write_volume(tmp_path / "one.nii.gz", TRUTH & (np.arange(len(TRUTH)) == 11)[:, None, None])
    (tmp_path / "cases.csv").write_text("image,mask\nct.nii.gz,all.nii.gz\nct.nii.gz,one.nii.gz")
    diagnose(tmp_path / "cases.csv", load_model("lung-nodule"), tmp_path / "out.csv")
    assert ["one slice" in row["notes"] for row in rows_of(tmp_path / "out.csv")] == [False, True]


def test_one_box_that_cannot_grow_leaves_the_others_volumes(tmp_path):
    write_volume(tmp_path / "ct.nii.gz", SCANS["lung"].values)
    write_volume(tmp_path / "own.nii.gz", TRUTH)
    rows = "ct.nii.gz,10 25 51 56,11,own.nii.gz", "ct.nii.gz,10 25 11 26,11,"
    (tmp_path / "cases.csv").write_text("\n".join(["image,box,frame,mask", *rows]))
    segment(tmp_path / "cases.csv", tmp_path / "out", volume=True)
    grown, failed = rows_of(tmp_path / "out" / "cases.csv")
    assert "in place of its mask" in grown["reason"]
    assert failed["status"] == "error"
    assert choose_recipe(read_cases(tmp_path / "out" / "cases.csv").cases, "auto").is_3d


@pytest.mark.parametrize(
    ("inside", "around", "cause"), [(-850, -850, "no denser"), (40, -1000, "no aerated lung")]
)
def test_the_nodule_model_refuses_plain_lung_and_room_air(inside, around, cause):
    assert cause in load_model("lung-nodule").diagnose(scan(TRUTH, inside, around), TRUTH).reason


def test_the_nodule_model_weighs_size_and_calcium_and_refuses_other_organs():
    model, small = load_model("lung-nodule"), ellipsoid(radii_mm=(3, 3, 3))
    middling = ellipsoid(radii_mm=(6, 6, 6))
    assert model.diagnose(scan(small), small).verdict == "benign"
    soft, calcified = (model.diagnose(scan(middling, hu), middling) for hu in (40, 800))
    assert calcified.probability < soft.probability / 2
    assert "no aerated lung" in model.diagnose(SCANS["enhancing organ"], TRUTH).reason
    unstated = scan(small).replace(unit="grey", modality="")
    assert model.diagnose(unstated, small).verdict == "benign"
    assert "radiologists' opinion" in model.card.caveat
    assert "is MR" in model.diagnose(SCANS["dark on MR"], TRUTH).reason
