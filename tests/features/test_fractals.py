import numpy as np
import pytest
from pytest import approx
from scipy import ndimage
from skimage.filters import threshold_otsu

from cadgui.features.families.fractal import fractal, local_dimension, otsu_thresholds, sfta, tensor
from cadgui.features.families.ltp import UNIFORM, ltp, patterns
from cadgui.features.region import Region
from cadgui.imaging.image import Image


def test_worked_sfta_square(whole):
    pixels = np.pad(np.full((4, 4), 200), 2, constant_values=50)
    assert otsu_thresholds(pixels.ravel(), 1) == approx([126.0059], abs=1e-4)
    values = list(sfta(whole(pixels), thresholds=1).values())
    assert values == approx([1.0755, 200, 12] * 2, abs=1e-4)


def test_worked_sfta_ramp():
    expected = [63.2520, 127.0020, 190.2539]
    assert otsu_thresholds(np.arange(0, 256, 4), 3) == approx(expected, abs=1e-4)


def test_the_middle_threshold_is_otsus(lesion):
    grey = lesion[0].ravel()
    assert np.array_equal(grey > otsu_thresholds(grey, 1)[0], grey > threshold_otsu(grey))


def test_sfta_equals_a_plain_reading_of_its_definition(whole, lesion):
    grey = lesion[0]
    limits = otsu_thresholds(grey.ravel(), 4)
    binaries = [grey > t for t in limits]
    binaries += [(grey > a) & (grey < b) for a, b in zip(limits, [*limits[1:], 255], strict=True)]
    expected = []
    for binary in binaries:
        border = binary & ~ndimage.binary_erosion(binary, np.ones((3, 3)), border_value=1)
        sides = 2 ** np.arange(8)
        boxes = [len(np.unique(np.argwhere(border) // side, axis=0)) for side in sides]
        dimension = np.polyfit(-np.log(sides), np.log(boxes), 1)[0]
        expected += [dimension, grey[border].mean(), border.sum()]
    assert list(sfta(whole(grey), thresholds=4).values()) == approx(expected)


def test_an_empty_border_gives_zeros(whole):
    assert set(sfta(whole(np.full((8, 8), 9))).values()) == {0}


def test_worked_ternary_pattern():
    upper, lower = patterns(np.array([[60, 52, 40], [44, 50, 55], [50, 70, 45]]), 5)
    assert (upper.item(), lower.item()) == (41, 148)


@pytest.mark.parametrize(("thresholds", "length"), [(2, 236), (3, 354), (8, 944)])
def test_each_pattern_histogram_sums_to_one(whole, lesion, thresholds, length):
    values = np.array(list(ltp(whole(lesion[0]), thresholds=thresholds).values()))
    assert len(values) == length
    assert values.reshape(-1, 59).sum(axis=1) == approx(1)
    assert UNIFORM[:9] == [0, 1, 2, 3, 4, 6, 7, 8, 12]


def test_worked_box_counting(whole):
    checkerboard = np.indices((8, 8)).sum(axis=0) % 2 * 255
    assert fractal(whole(np.full((8, 8), 7)))["fractal_surface"] == approx(2)
    assert fractal(whole(checkerboard))["fractal_surface"] == approx(2.7362, abs=1e-4)


def test_local_dimension_is_that_of_the_window_from_minus_three_to_four(lesion):
    window = lesion[0][37:45, 43:51].astype(float)
    boxes = [
        (np.ptp(window.reshape(8 // s, s, 8 // s, s), axis=(1, 3)) / (32 * s) + 1).sum()
        for s in (2, 4)
    ]
    assert local_dimension(lesion[0])[40, 46] == approx(np.log2(boxes[0] / boxes[1]))


def test_the_tensor_is_rows_by_columns_by_channels_through_a_fixed_window():
    hu = np.full((64, 64), 40)
    hu[:32], hu[0, 63] = 240, 3000
    mask = np.ones(hu.shape, bool)
    mask[48:, :16] = False
    folded = np.reshape(list(tensor(Region(Image(hu, "HU"), mask)).values()), (64, 64, 2))
    assert folded[[10, 56, 56], [10, 56, 4], 0] == approx([1, 0.5, 0], abs=0.003)
    assert folded[10, 10, 1] == approx(0)
    assert folded[..., 1].max() > 0.1
