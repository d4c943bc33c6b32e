"""A thermogram's breast regions, and how one side of the body differs from the other."""

from contextlib import suppress

import cv2
import numpy as np

from cadgui.arrays import Mask
from cadgui.errors import CannotAssess
from cadgui.imaging.image import CELSIUS, Image
from cadgui.imaging.roi import Roi, bounding_box
from cadgui.review.records import Asymmetry, Lesion
from cadgui.segment.breasts import breast_regions, split_breasts


def breasts_lesion(mask: Mask, frame: int = 0) -> Lesion:
    return Lesion(0, 0, "Breast regions", frame, Roi.from_mask(mask), breasts=True)


def lesion_from_mask(mask: Mask, frame: int, image: Image, name: str = "") -> Lesion:
    """On a thermogram, mostly two large pieces of similar size are the two breasts."""
    if image.unit == CELSIUS:
        areas = np.sort(cv2.connectedComponentsWithStats(mask.astype(np.uint8))[2][1:, 4])[::-1]
        if len(areas) > 1 and areas[1] > max(areas[0] / 3, mask.size / 200):
            return breasts_lesion(mask, frame)
    return Lesion(0, 0, name, frame, Roi.from_mask(mask))


def with_breasts(image: Image, lesions: list[Lesion]) -> list[Lesion]:
    """A thermogram of a person gains its breast regions, unless it has them."""
    if image.unit == CELSIUS and image.shape[0] == 1 and not any(it.breasts for it in lesions):
        with suppress(CannotAssess):
            if _is_skin(image, regions := find_breasts(image)):
                return [breasts_lesion(regions), *lesions]
    return lesions


def find_breasts(image: Image) -> Mask:
    right, left = breast_regions(image)
    return right | left


def _is_skin(image: Image, mask: Mask) -> bool:
    """Whether the region is as warm as a person."""
    temperatures = image.pixels[mask & image.measured]
    return bool(temperatures.size and 25 < np.median(temperatures) < 40)


def starting_breasts(image: Image) -> Mask:
    """The automatic regions or, where there are none, two ovals for the reader to adjust."""
    with suppress(CannotAssess):
        return find_breasts(image)
    _, rows, columns = image.shape
    oval = Roi.ellipse((0.2 * columns, 0.35 * rows, 0.47 * columns, 0.75 * rows)).mask(image.shape)
    return oval | oval[:, ::-1]


def asymmetry(image: Image, mask: Mask, breasts: bool) -> Asymmetry:
    if not mask.any():
        raise CannotAssess("The outline is empty.")
    sides = split_breasts(mask) if breasts else (mask, _mirrored(image, mask))
    temperatures = [image.pixels[side & image.measured] for side in sides]
    if not all(side.size for side in temperatures):
        raise CannotAssess("One side has no temperatures.")
    first, second = (float(side.mean(dtype=float)) for side in temperatures)
    return Asymmetry(first, second, None if breasts else Roi.from_mask(sides[1]))


def _mirrored(image: Image, mask: Mask) -> Mask:
    """About the line between the breasts or, without them, the middle of the picture."""
    columns = mask.shape[1]
    twice_midline = columns
    with suppress(CannotAssess):
        right, left = breast_regions(image)
        twice_midline = bounding_box(right)[2] + bounding_box(left)[0]
    source = twice_midline - 1 - np.arange(columns)
    return mask[:, source.clip(0, columns - 1)] & (source >= 0) & (source < columns)
