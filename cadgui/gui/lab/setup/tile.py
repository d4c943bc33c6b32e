"""One picture of the contact sheet. No Qt here."""

import cv2
import numpy as np

from cadgui.arrays import Array, Mask
from cadgui.data.cases import Case
from cadgui.errors import InputError
from cadgui.features.extraction import find_region
from cadgui.features.recipes import Recipe
from cadgui.imaging.roi import bounding_box, mask_contours
from cadgui.review.display import DisplayFrame
from cadgui.segment.cases import load_outlined

_OUTLINE, _FAULT = (90, 225, 255), (242, 139, 130)
_MARGIN = 1.4
_SUBPIXEL_BITS = 4


def make_tile(case: Case, recipe: Recipe | None, side: int) -> Array:
    """(side, side, 3) RGB around the region that the recipe measures; a cross if there is none."""
    try:
        image, mask = load_outlined(case).on_frame()
        mask = find_region(image, mask, recipe).mask if recipe else mask
    except InputError:
        blank = np.zeros((side, side, 3), np.uint8)
        return cv2.drawMarker(
            blank, (side // 2,) * 2, _FAULT, cv2.MARKER_TILTED_CROSS, side // 3, 2
        )
    outlined = mask is not None and mask.any() and not mask.all()
    picture = DisplayFrame.of(image, 0)
    region: Mask = mask if mask is not None and outlined else np.ones(image.shape[1:], bool)
    x0, y0, x1, y1 = bounding_box(region)
    scale = side / min(_MARGIN * max(x1 - x0, y1 - y0), max(region.shape))
    shift = side / 2 - scale * np.array([x0 + x1, y0 + y1]) / 2
    level = int(np.clip(-np.log2(scale), 0, len(picture.pyramid) - 1))
    to_tile = np.column_stack([np.eye(2) * scale * 2**level, shift + (scale * 2**level - 1) / 2])
    shaded = picture.default_display().shade(picture.pyramid[level])
    tile = cv2.warpAffine(shaded, to_tile, (side, side))
    if outlined:
        loops = [(loop * scale + shift - 0.5) * 2**_SUBPIXEL_BITS for loop in mask_contours(region)]
        points = [loop.astype(np.int32) for loop in loops]
        cv2.polylines(tile, points, True, _OUTLINE, 1, cv2.LINE_AA, _SUBPIXEL_BITS)
    return tile
