import numpy as np
import pytest

from cadgui.errors import CannotAssess
from cadgui.imaging.image import CELSIUS, Image
from cadgui.imaging.reading import read_image
from cadgui.imaging.roi import Roi
from cadgui.segment.breasts import breast_regions, split_breasts
from cadgui.workflows.phantoms import thermal_phantom


@pytest.mark.parametrize("seed", range(4))
def test_the_regions_match_the_phantoms_breasts(seed):
    phantom = thermal_phantom(seed, sick=seed % 2 == 1)
    right, left = breast_regions(Image(phantom.pixels, CELSIUS))
    both = right | left
    assert phantom.mask[both].mean() > 0.9 and both[phantom.mask].mean() > 0.6
    assert np.nonzero(right)[1].max() < np.nonzero(left)[1].min()
    assert np.array_equal(split_breasts(both), (right, left))


def test_one_oval_around_both_breasts_is_halved():
    right, left = split_breasts(Roi.ellipse((20, 30, 180, 90)).mask((120, 200)))
    assert right.sum() == left.sum() > 0


def test_a_cold_marker_between_the_breasts_is_left_out():
    pixels = thermal_phantom(0, sick=False).pixels
    marker = np.s_[125:150, 145:175]
    assert np.any(breast_regions(Image(pixels.copy(), CELSIUS)), axis=0)[marker].any()
    pixels[marker] = 25
    assert not np.any(breast_regions(Image(pixels, CELSIUS)), axis=0)[marker].any()


@pytest.mark.parametrize(
    "pixels", [np.full((120, 160), 30.0), np.full((120, 160), np.nan), np.eye(8), np.eye(40, 9000)]
)
def test_a_picture_without_a_trunk_is_refused(pixels):
    with pytest.raises(CannotAssess, match="No trunk"):
        breast_regions(Image(pixels, CELSIUS))


@pytest.mark.parametrize("part", [np.s_[:240], np.s_[:300], np.s_[240:], np.s_[:, :400]])
def test_part_of_a_real_thermogram_is_refused(real_data, part):
    for path in sorted((real_data / "dmr-ir" / "matrices").iterdir())[::40]:
        with pytest.raises(CannotAssess, match="both breasts"):
            breast_regions(Image(read_image(path).pixels[part], CELSIUS))


@pytest.mark.parametrize("seed", range(4))
def test_half_a_phantom_is_refused(seed):
    pixels = thermal_phantom(seed, sick=False).pixels
    for half in (pixels[: len(pixels) // 2], pixels[:, : pixels.shape[1] // 2]):
        with pytest.raises(CannotAssess, match="both breasts"):
            breast_regions(Image(half, CELSIUS))


def test_real_regions_hold_nothing_as_cold_as_the_room(real_data):
    for path in sorted((real_data / "dmr-ir" / "matrices").iterdir())[::27]:
        image = read_image(path)
        for region in breast_regions(image):
            assert 0.03 < region.mean() < 0.25
            assert image.pixels[region].min() > np.percentile(image.pixels, 2) + 1


def test_a_real_thermogram_upside_down_is_refused(real_data):
    for path in sorted((real_data / "dmr-ir" / "matrices").iterdir())[::20]:
        with pytest.raises(CannotAssess, match="both breasts"):
            breast_regions(Image(read_image(path).pixels[::-1], CELSIUS))
