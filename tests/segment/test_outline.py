from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

from cadgui.errors import InputError
from cadgui.imaging.image import Image
from cadgui.imaging.reading import read_image
from cadgui.imaging.roi import Roi, bounding_box
from cadgui.segment.outline import outline
from cadgui.segment.view import grown
from cadgui.workflows.phantoms import ultrasound_phantom
from models.training.examples.scans import read_manifest


def dice(a, b):
    return 2 * (a & b).sum() / (a.sum() + b.sum())


@pytest.fixture(scope="module")
def scan():
    phantom = ultrasound_phantom(3, malignant=True)
    return Image(phantom.pixels), phantom.mask


def tilted_target(contrast):
    mask = cv2.ellipse(np.zeros((200, 260), np.uint8), (120, 90), (45, 20), 35, 0, 360, 1, -1) > 0
    return 100 + contrast * mask + np.random.default_rng(0).normal(0, 10, mask.shape), mask


@pytest.mark.parametrize("looseness", [0, 0.1, 0.3])
def test_tight_and_loose_boxes_find_the_lesion(scan, looseness):
    image, truth = scan
    assert dice(outline(image, grown(bounding_box(truth), looseness)), truth) > 0.85


def test_one_click_finds_the_lesion(scan):
    image, truth = scan
    y, x = np.argwhere(truth).mean(axis=0)
    assert dice(outline(image, clicks=[(x, y, True)]), truth) > 0.85


def test_a_lesion_cut_by_the_edge_with_a_box_that_overhangs(scan):
    image, truth = scan
    x0, _, x1, _ = bounding_box(truth)
    cut = np.s_[:, (2 * x0 + x1) // 3 :]
    box = grown(bounding_box(truth[cut]), 0.15)
    assert dice(outline(Image(image.pixels[cut]), box), truth[cut]) > 0.85


def test_gain_bit_depth_and_corner_order_change_nothing(scan):
    image, truth = scan
    x0, y0, x1, y1 = box = grown(bounding_box(truth), 0.1)
    deeper = Image(image.pixels.astype(np.uint16) * 16 + 100)
    assert dice(outline(deeper, (x1, y1, x0, y0)), outline(image, box)) > 0.999


@pytest.mark.parametrize("modality", ["US", "CT"])
def test_every_click_ends_on_the_side_that_it_asked_for(scan, modality):
    image, truth = scan
    box = grown(bounding_box(truth), 0.1)
    rng = np.random.default_rng(0)
    for _ in range(15):
        x0, y0, x1, y1 = grown(box, 0.2)
        across = np.linspace(x0, x1, 4) + rng.uniform(-5, 5, 4)
        clicks = [(x, rng.uniform(y0, y1), rng.random() < 0.5) for x in across]
        mask = outline(image.replace(modality=modality), box, clicks)
        assert [mask[int(y), int(x)] for x, y, _ in clicks] == [click[2] for click in clicks]


@pytest.mark.parametrize(
    ("modality", "contrast"), [("", 50), ("", -50), ("CT", 50), ("CT", -50), ("MG", 50)]
)
def test_other_targets_may_be_bright_or_dark(modality, contrast):
    pixels, truth = tilted_target(contrast)
    image = Image(pixels, modality=modality)
    assert dice(outline(image, grown(bounding_box(truth), 0.15)), truth) > 0.88
    assert dice(outline(image, clicks=[(120, 90, True)]), truth) > 0.85


def test_pixels_without_a_value_are_no_obstacle():
    pixels, truth = tilted_target(50)
    pixels[:60] = np.nan
    assert dice(outline(Image(pixels), grown(bounding_box(truth), 0.1)), truth) > 0.85


@pytest.mark.parametrize("modality", ["US", ""])
def test_a_flat_image_still_gives_an_outline_in_the_box(modality):
    image = Image(np.zeros((60, 80)), modality=modality)
    mask = outline(image, (10, 20, 50, 40))
    assert 0 < mask[20:40, 10:50].sum() == mask.sum()
    assert outline(image, clicks=[(0, 0, True)])[0, 0]


@pytest.mark.parametrize(
    "gesture",
    [
        {},
        {"clicks": [(5, 5, False)]},
        {"clicks": [(-5, 5, True)]},
        {"box": (5, 5, 7, 50)},
        {"box": (500, 500, 600, 600)},
        {"box": (np.nan, 5, 50, 50)},
    ],
)
def test_an_unusable_gesture_is_refused(scan, gesture):
    with pytest.raises(InputError, match="box"):
        outline(scan[0], **gesture)


def test_threads_sharing_the_network_get_their_own_outlines(scan):
    image, truth = scan
    boxes = [grown(bounding_box(truth), margin) for margin in np.linspace(-0.2, 0.4, 8)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda box: outline(image, box), boxes))
    assert np.array_equal(together, [outline(image, box) for box in boxes])


def test_a_box_that_strays_over_a_split_screens_seam_outlines_the_same_lesion(scan):
    image, truth = scan
    x1 = bounding_box(truth)[2]
    half = image.pixels[:, : x1 + 4]
    screen = Image(np.hstack([half, np.roll(half, 90, axis=0)]))
    mask = outline(screen, grown(bounding_box(truth), 0.2))
    assert not mask[:, x1 + 4 :].any() and dice(mask[:, : x1 + 4], truth[:, : x1 + 4]) > 0.85


@pytest.mark.parametrize("click", [(1870, 1880), (1845, 1865), (1895, 1905)])
@pytest.mark.parametrize("as_picture", [False, True])
def test_a_click_on_a_whole_mammogram_outlines_the_mass(real_data, click, as_picture):
    film = read_image(real_data / "dicom" / "fo-dicom" / "GH133.dcm")
    mask = outline(Image(film.pixels) if as_picture else film, clicks=[(*click, True)])
    assert dice(mask, Roi.ellipse((1800, 1805, 1925, 1915)).mask(mask.shape)) > 0.7


def test_a_click_on_a_film_matches_the_published_circle(real_data):
    film = read_image(real_data / "mias-masses" / "whole-film-mdb028.pgm")
    circle = Roi.ellipse((338 - 56, 710 - 56, 338 + 56, 710 + 56)).mask(film.shape)
    assert dice(outline(film, clicks=[(338, 710, True)]), circle) > 0.75


def test_the_pancreas_is_outlined_better_than_by_an_ellipse(real_data):
    gains = []
    for scan in read_manifest(real_data / "ct" / "pancreas-normal" / "cases.csv"):
        image, truth = scan.image, scan.lesions
        box = grown(bounding_box(truth), 0.1)
        ellipse = Roi.ellipse(box).mask(truth.shape)
        gains.append(dice(outline(image, box), truth) - dice(ellipse, truth))
    assert np.mean(gains) > 0.05
