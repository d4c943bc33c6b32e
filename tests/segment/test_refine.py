import numpy as np
import pytest
from PIL import Image as Pillow
from skimage.filters import threshold_otsu

from cadgui.data.sources import read_cases
from cadgui.errors import CannotAssess
from cadgui.imaging.image import Image
from cadgui.imaging.roi import Roi
from cadgui.progress import silent
from cadgui.segment.pieces import otsu_threshold
from cadgui.segment.refine import NOT_REFINED, refine
from cadgui.study.measuring.cases import extract_cases
from cadgui.workflows.segment import segment

SHAPE = (100, 120)
CONTOUR = Roi.ellipse((10, 10, 110, 90)).mask(SHAPE)


def test_the_largest_bright_piece_is_kept_with_its_holes_filled():
    mass = Roi.ellipse((25, 30, 75, 70)).mask(SHAPE)
    pixels = np.where(mass, 180, 60)
    pixels[45:55, 45:55] = 60
    pixels[45:55, 88:98] = 180
    pixels[:8] = 255
    found, note = refine(Image(pixels), CONTOUR)
    assert (found ^ mass).sum() < 0.01 * mass.sum() and not note


def test_the_whole_interior_stands_in_where_little_is_bright_and_a_note_says_so(tmp_path):
    pixels = np.full(SHAPE, 60, np.uint8)
    pixels[45:55, 45:55] = 180
    found, note = refine(Image(pixels), CONTOUR)
    assert np.array_equal(found, CONTOUR) and note == NOT_REFINED

    Pillow.fromarray(pixels).save(tmp_path / "a.png")
    Pillow.fromarray(CONTOUR).save(tmp_path / "contour.png")
    (cases := tmp_path / "cases.csv").write_text("image,mask\na.png,contour.png\n")
    segment(cases, tmp_path / "masks", refined=True)
    assert NOT_REFINED in (tmp_path / "masks" / "cases.csv").read_text("utf-8")
    for recipe, is_said in ("mammography-54", True), ("ibsi", False):
        _, _, (row,) = extract_cases(read_cases(cases).cases, recipe, silent)
        assert (NOT_REFINED in row.notes) == is_said


@pytest.mark.parametrize("side", [0, 3])
def test_a_tiny_contour_is_refused(side):
    with pytest.raises(CannotAssess, match="at least 16"):
        refine(Image(np.ones(SHAPE)), Roi.rectangle((5, 5, 5 + side, 5 + side)).mask(SHAPE))


def test_otsu_threshold_agrees_with_scikit_image():
    rng = np.random.default_rng(0)
    values = np.r_[rng.normal(-30, 20, 3000), rng.normal(50, 25, 2000)]
    assert otsu_threshold(values) == pytest.approx(threshold_otsu(values), abs=1.5)
