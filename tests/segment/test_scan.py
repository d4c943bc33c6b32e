import cv2
import numpy as np
import pytest

from cadgui.imaging.image import Image
from cadgui.imaging.reading import read_image
from cadgui.segment.modality import modality_of
from cadgui.segment.organ import other_organ
from cadgui.segment.scan import scan_of
from cadgui.workflows.phantoms import thermal_phantom, ultrasound_phantom
from models.training.examples.presentations import PRESENTATIONS

PHANTOM, OTHER = (ultrasound_phantom(seed, malignant=False) for seed in (0, 5))
ROWS, COLUMNS = PHANTOM.pixels.shape


def presented(name, seed=0):
    rng = np.random.default_rng(seed)
    return PRESENTATIONS[name](PHANTOM.pixels, PHANTOM.mask, OTHER.pixels[::-1], rng)


def test_a_bare_scan_is_one_field_and_stays_as_it_is():
    scan = scan_of(Image(PHANTOM.pixels))
    assert scan.fields == ((0, 0, COLUMNS, ROWS),) and not scan.is_fan
    assert np.mean(scan.grey != PHANTOM.pixels) < 0.01


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", ["frame", "split screen"])
def test_the_scan_is_found_on_its_screen(name, seed):
    image, (x, y) = presented(name, seed)
    field = scan_of(image).field_at((x + 100, y + 100, x + 200, y + 200))
    assert field == pytest.approx((x, y, x + COLUMNS, y + ROWS), abs=1)


@pytest.mark.parametrize("name", ["calipers", "text", "Doppler colour"])
def test_marks_are_painted_over(name):
    image, _ = presented(name)
    marks = image.pixels != PHANTOM.pixels
    before, after = (
        np.abs(grey.astype(int) - PHANTOM.pixels)[marks].mean()
        for grey in (image.pixels, scan_of(image).grey)
    )
    assert after < 0.6 * before


def test_a_tinted_scan_is_not_taken_for_doppler():
    sepia = (PHANTOM.pixels[..., None] * [1, 0.8, 0.5]).astype(np.uint8)
    tinted = scan_of(Image(PHANTOM.pixels, colour=sepia))
    assert np.array_equal(tinted.grey, scan_of(Image(PHANTOM.pixels)).grey)


def test_the_side_of_a_doppler_box_is_no_seam():
    boxed = cv2.rectangle(PHANTOM.pixels.copy(), (COLUMNS // 2, 0), (COLUMNS - 9, ROWS), 200)
    assert len(scan_of(Image(boxed)).fields) == 1


@pytest.mark.parametrize("pixels", [np.zeros((1, 1)), np.ones((99, 99)), np.full((9, 999), np.nan)])
def test_a_blank_picture_is_one_field_of_no_modality(pixels):
    assert scan_of(Image(pixels)).fields == ((0, 0, *pixels.shape[::-1]),)
    assert modality_of(Image(pixels)) == ""


def test_a_fan_is_another_organ():
    fan = cv2.ellipse(0 * PHANTOM.pixels, (COLUMNS // 2, 0), (ROWS, ROWS), 0, 55, 125, 1, -1)
    assert "fan" in other_organ(Image(PHANTOM.pixels * fan))
    assert other_organ(Image(PHANTOM.pixels)) == ""


def test_the_modality_of_a_picture_is_told_by_its_look():
    stretched = cv2.resize(PHANTOM.pixels[60:180, 80:320], (256, 256))
    assert modality_of(Image(stretched)) == "US"
    assert modality_of(Image(stretched, modality="CT")) == "CT"
    assert modality_of(Image(thermal_phantom(77, sick=True).pixels)) == ""


@pytest.mark.parametrize("width", [400, 800, 2000])
@pytest.mark.parametrize("path", ["dicom/fo-dicom/GH133.dcm", "mias-masses/whole-film-mdb028.pgm"])
def test_a_whole_film_is_a_mammogram_at_any_size(real_data, path, width):
    film = read_image(real_data / path).pixels.astype(np.float32)
    scale = width / film.shape[1]
    small = cv2.resize(film, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    assert modality_of(Image(small)) == "MG"


@pytest.mark.parametrize("grey", [0, 60, 255])
def test_a_frame_of_any_grey_leaves_the_modality(grey):
    stretched = cv2.resize(PHANTOM.pixels[60:180, 80:320], (256, 256))
    framed = np.pad(stretched, ((40, 25), (64, 90)), constant_values=grey)
    assert modality_of(Image(framed)) == "US"
