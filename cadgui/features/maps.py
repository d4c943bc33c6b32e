"""Feature maps: `f(image, mask | None)` gives float32 on the image's grid, NaN outside the mask."""

from collections.abc import Callable
from functools import wraps

import cv2
import numpy as np

from cadgui.arrays import Array, Mask
from cadgui.features.extraction import find_region
from cadgui.features.recipes import load_recipe
from cadgui.features.region import Region
from cadgui.imaging.image import Image
from cadgui.registry import Entry, Registry

MAPS = Registry(
    "feature map",
    {
        "sfta-bands": Entry("SFTA bands", f"{__name__}:sfta_bands"),
        "fractal-dimension": Entry("Local fractal dimension", f"{__name__}:fractal_dimension"),
        "ltp": Entry("Local ternary patterns", f"{__name__}:ternary_balance"),
        "texture": Entry("Local texture (standard deviation)", f"{__name__}:local_deviation"),
    },
)
_TEXTURE_WINDOW = (7, 7)


def _over_image(of_crop: Callable[[Region], Array]) -> Callable[[Image, Mask | None], Array]:
    @wraps(of_crop)
    def draw(image: Image, mask: Mask | None) -> Array:
        # That recipe's rule is the maps' too: the outline, or else the whole image.
        region = find_region(image, mask, load_recipe("sfta"))
        picture = np.full(region.mask.shape, np.nan, np.float32)
        np.copyto(picture[region.box], of_crop(region), where=region.inside)
        return picture

    return draw


@_over_image
def sfta_bands(region: Region) -> Array:
    """How many of the eight SFTA thresholds each pixel exceeds."""
    from cadgui.features.families.fractal import otsu_thresholds

    thresholds = np.sort(otsu_thresholds(region.grey[region.inside], 8))
    return thresholds.searchsorted(np.arange(256)).astype(np.uint8)[region.grey]


@_over_image
def fractal_dimension(region: Region) -> Array:
    """From 2, where the grey surface is smooth, towards 3."""
    from cadgui.features.families.fractal import local_dimension

    return local_dimension(region.grey)


@_over_image
def ternary_balance(region: Region) -> Array:
    """Clearly darker neighbours minus clearly brighter ones: 8 on a peak, -8 in a pit."""
    from cadgui.features.families.ltp import THRESHOLDS, patterns

    upper, lower = patterns(np.pad(region.grey, 1, "edge"), THRESHOLDS[0])
    return np.subtract(np.bitwise_count(lower), np.bitwise_count(upper), dtype=np.int8)


@_over_image
def local_deviation(region: Region) -> Array:
    """In the image's unit, over the region's pixels in a 7x7 window."""

    def total(array: Array) -> Array:
        return cv2.boxFilter(
            array, -1, _TEXTURE_WINDOW, normalize=False, borderType=cv2.BORDER_CONSTANT
        )

    centred = np.where(region.inside, region.crop - region.values.mean(), 0)
    count = total(region.inside.astype(float)).clip(min=1)
    return np.sqrt((total(centred**2) / count - (total(centred) / count) ** 2).clip(min=0))
