"""Resizing, denoising, stretching and augmenting a region before it is measured."""

from dataclasses import replace

import cv2
import numpy as np

from cadgui.arrays import Array, Mask
from cadgui.errors import CannotAssess
from cadgui.features.recipes import Recipe
from cadgui.features.region import Region, to_bytes
from cadgui.imaging.image import GREY
from cadgui.imaging.roi import bounding_box
from cadgui.segment.scan import scan_of, within

_LARGEST_TURN_DEGREES = 15
_LARGEST_GAIN_CHANGE = 0.1


def prepared(region: Region, recipe: Recipe) -> Region:
    """Clean, resize, denoise and stretch, in that order. Any of these leaves an 8-bit crop."""
    if recipe.clean_scan:
        region, _ = in_clean_scan(region)
    if not (recipe.resize or recipe.denoise or recipe.stretch):
        return region
    grey, inside, spacing = region.grey, region.inside, region.image.spacing_mm
    if side := recipe.resize:
        if spacing:
            spacing = spacing[0] * grey.shape[0] / side, spacing[1] * grey.shape[1] / side
        grey, inside = cv2.resize(grey, (side, side)), resized_mask(inside, (side, side))
    if recipe.denoise:
        grey = cv2.medianBlur(grey, 3)
    if recipe.stretch:
        grey = to_bytes(grey, float(grey[inside].min()), float(grey[inside].max()))
    image = region.image.replace(values=grey, unit=GREY, spacing_mm=spacing)
    return replace(region, image=image, mask=inside)


def in_clean_scan(region: Region) -> tuple[Region, tuple[slice, slice]]:
    """The region on its own ultrasound scan, without marks; and where on the image that lies."""
    scan = scan_of(region.image)
    window = within(scan.field_around(bounding_box(region.mask)))
    image = region.image.replace(values=scan.grey[window], unit=GREY)
    return replace(region, image=image, mask=region.mask[window]), window


def distorted(region: Region, rng: np.random.Generator) -> Region:
    """A copy that is perhaps mirrored, turned a little about its centre, and changed in gain."""
    mirrored = rng.random() < 0.5
    degrees = rng.uniform(-1, 1) * _LARGEST_TURN_DEGREES
    gain = 1 + rng.uniform(-1, 1) * _LARGEST_GAIN_CHANGE

    rows, columns = region.box
    centre = (columns.start + columns.stop - 1) / 2, (rows.start + rows.stop - 1) / 2
    turn = cv2.getRotationMatrix2D(centre, degrees, 1)
    if mirrored:
        turn = turn @ [[-1, 0, 2 * centre[0]], [0, 1, 0], [0, 0, 1]]

    def warp(array: Array, border: int) -> Array:
        return cv2.warpAffine(array.astype(np.float32), turn, array.shape[::-1], borderMode=border)

    image, mask = region.image, region.mask
    measured = np.where(image.measured, image.pixels, region.extremes[0])
    pixels = warp(measured, cv2.BORDER_REFLECT)
    if not mask.all():
        mask = warp(mask, cv2.BORDER_CONSTANT) >= 0.5
    # Temperatures and HU are calibrated, so only plain grey has a gain to vary.
    if image.unit == GREY:
        pixels *= gain
    if region.is_8_bit:
        pixels = to_bytes(pixels, 0, 255)
    return replace(region, image=image.replace(values=pixels), mask=mask)


def resized_mask(mask: Mask, shape: tuple[int, int]) -> Mask:
    resized = cv2.resize(mask.astype(np.float32), shape[::-1]) >= 0.5
    if not resized.any():
        raise CannotAssess("The outline is too thin to resize. Outline a solid region.")
    return resized
