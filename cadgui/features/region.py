"""The pixels or voxels that a family measures. What several families need is computed once."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property, wraps
from itertools import product
from math import nan
from typing import Any, Self, TypeVar

import numpy as np

from cadgui.arrays import Array, Mask
from cadgui.errors import CannotAssess
from cadgui.features.recipes import MOST_LEVELS
from cadgui.imaging.image import GREY, Image
from cadgui.imaging.roi import bounding_box
from cadgui.imaging.voxels import voxel_size

Result = TypeVar("Result")
_LAYOUT = ("box", "inside", "places", "directions", "steps")


@dataclass(frozen=True, eq=False)
class Region:
    image: Image
    mask: Mask
    """Not empty: (rows, columns) on an image of one frame, or (frames, rows, columns)."""
    bins: int = 32
    bin_width: float | None = None
    bins_from: float | None = None
    """Where levels of `bin_width` start, if not at the region's minimum."""
    outline: Mask | None = None
    """The mask as drawn, where some of its values were left out since. Shape is measured on it."""

    def on(self, image: Image, **changes: Any) -> Self:
        """The same voxels of another image of the same shape, such as a filter's response."""
        other = replace(self, image=image, **changes)
        vars(other).update({name: vars(self)[name] for name in _LAYOUT if name in vars(self)})
        return other

    @property
    def drawn(self) -> Mask:
        return self.mask if self.outline is None else self.outline

    @cached_property
    def box(self) -> tuple[slice, ...]:
        """What the outline spans along each axis."""
        return span_of(self.drawn)

    @cached_property
    def spacing(self) -> tuple[float, ...]:
        """Millimetres along each axis; NaN where unknown. Refuses frames that are no volume."""
        return spacing_of(self.image, self.box)

    @cached_property
    def inside(self) -> Mask:
        """The mask within `box`."""
        return np.ascontiguousarray(self.mask[self.box])

    @cached_property
    def crop(self) -> Array:
        """The measured values within `box`, as float64."""
        return self.image.block(self.box).astype(np.float64, order="C")

    @cached_property
    def _stored(self) -> Array:
        return self.image.block(self.box)[self.inside]

    @cached_property
    def values(self) -> Array:
        """The measured values under the mask, row by row."""
        return self._stored.astype(np.float64)

    @cached_property
    def extremes(self) -> tuple[float, float]:
        return float(self._stored.min()), float(self._stored.max())

    @cached_property
    def tally(self) -> tuple[Array, Array]:
        """The distinct values, ascending, and how often each occurs."""
        if self._stored.dtype == np.uint8:
            counts = np.bincount(self._stored)
            return np.flatnonzero(counts).astype(np.float64), counts[counts > 0]
        ordered = np.sort(self._stored)  # Twice as quick as `unique` on a small lesion.
        is_edge = np.ones(len(ordered) + 1, bool)
        np.not_equal(ordered[1:], ordered[:-1], out=is_edge[1:-1])
        edges = is_edge.nonzero()[0]
        return ordered[edges[:-1]].astype(np.float64), edges[1:] - edges[:-1]

    @cached_property
    def grey(self) -> Array:
        """The crop as uint8: an 8-bit picture as it is, anything else stretched to 0-255."""
        if self.is_8_bit and self._stored.dtype == np.uint8:
            return np.ascontiguousarray(self.image.block(self.box))
        return to_bytes(self.crop, *((0, 255) if self.is_8_bit else self.extremes))

    @cached_property
    def level_count(self) -> int:
        """The highest grey level. Texture needs at least two."""
        low, high = self.extremes
        count, lowest = self.bins, 1
        if self.bin_width:
            lowest, count = (int((x - self._origin) / self.bin_width) + 1 for x in (low, high))
        if high == low or count == lowest:
            raise CannotAssess(
                "The region has only one grey level, so it has no texture. "
                "Move the outline, or narrow the recipe's bins."
            )
        if count > MOST_LEVELS:
            raise CannotAssess(
                f"The recipe's bin width gives {count} grey levels here; the limit is "
                f"{MOST_LEVELS}. Widen it."
            )
        return count

    @property
    def _origin(self) -> float:
        return self.extremes[0] if self.bins_from is None or not self.bin_width else self.bins_from

    def discretise(self, values: Array) -> Array:
        """The grey level of each value, from 1 to `level_count`, as IBSI defines it."""
        count = self.level_count
        low, high = self.extremes
        steps = values - self._origin
        if self.bin_width:
            steps /= self.bin_width
        else:
            steps *= count
            steps /= high - low
        return np.minimum(steps.astype(np.uint16) + 1, count)

    @cached_property
    def levels(self) -> Array:
        """The crop's grey levels, with 0 outside the mask and in a frame one pixel wide."""
        levels = np.zeros([side + 2 for side in self.inside.shape], np.uint16)
        levels.ravel()[self.places.view(np.int64)] = self.discretise(self.values)
        return levels

    @cached_property
    def places(self) -> Array:
        """Where `values` lie in the flattened `levels`. Unsigned, which kernels index faster."""
        return framed(self.inside).ravel().nonzero()[0].view(np.uint64)

    @cached_property
    def directions(self) -> Array:
        """(n, axes) offsets to one of each opposite pair of neighbours: 4 in 2D and 13 in 3D."""
        return directions(self.mask.ndim)

    @cached_property
    def steps(self) -> Array:
        """The `directions` as distances in the flattened `levels`."""
        return (self.directions @ self.levels.strides // self.levels.itemsize).view(np.uint64)

    @cached_property
    def is_8_bit(self) -> bool:
        """Judged by the values, so that the array's type changes no feature."""
        if self.image.unit != GREY:
            return False
        pixels = self.image.pixels if self.mask.ndim == 2 else self.image.values
        return pixels.dtype == np.uint8 or bool(
            self.extremes[1] <= 255
            and np.array_equal(self.values, self.values.round())
            and 0 <= np.nanmin(pixels) <= np.nanmax(pixels) <= 255
        )


def measured_region(image: Image, mask: Mask, **levels: Any) -> Region:
    """The part of a mask that holds measurements: not NaN, nor a DICOM file's padding."""
    region = Region(image, mask, **levels)
    if not region.inside.size:
        raise CannotAssess("The outline is empty. Outline the lesion.")
    if region._stored.dtype.kind != "f" and not image.header.padding:
        return region
    known = image.are_measured(region._stored)
    if known.all():
        return region
    if 2 * np.count_nonzero(known) < len(known):
        raise CannotAssess("Most pixels of the region have no value. Move the outline.")
    return replace(narrowed(region, known), outline=mask if mask.ndim == 3 else None)


def narrowed(region: Region, kept: Mask) -> Region:
    """The region with only those of its `values` that are `kept`, and its outline unchanged."""
    mask = region.mask.copy()
    mask[region.box][region.inside] = kept
    return replace(region, mask=mask, outline=region.drawn)


def shared(compute: Callable[[Region], Result]) -> Callable[[Region], Result]:
    """Keep a result with its region, for the next family that needs it."""

    @wraps(compute)
    def remembering(region: Region) -> Result:
        if compute.__name__ not in (kept := vars(region)):
            kept[compute.__name__] = compute(region)
        return kept[compute.__name__]

    return remembering


def span_of(mask: Mask) -> tuple[slice, ...]:
    """What a 2D or 3D mask spans along each axis."""
    frames: tuple[slice, ...] = ()
    if mask.ndim == 3:
        marked = np.flatnonzero(mask.any(axis=(1, 2))).tolist() or [0]
        frames = (slice(marked[0], marked[-1] + 1),)
        mask = np.asarray(mask[frames].any(axis=0))
    x0, y0, x1, y1 = bounding_box(mask)
    return *frames, slice(y0, y1), slice(x0, x1)


def spacing_of(image: Image, box: tuple[slice, ...]) -> tuple[float, ...]:
    """As `Region.spacing`. A series may be uneven away from the frames in `box`."""
    in_plane, header = image.spacing_mm or (nan, nan), image.header
    if len(box) == 2:
        return in_plane
    if image.shape[0] == 1 or (not header.file_type and header.planes is None):
        return header.slice_mm or nan, *in_plane  # An array is whatever its maker says it is.
    return voxel_size(image, slice(max(box[0].start - 1, 0), box[0].stop + 1))


@cache
def directions(axes: int) -> Array:
    return np.array([step for step in product((-1, 0, 1), repeat=axes) if step > (0,) * axes])


def framed(mask: Mask) -> Mask:
    """With a border of one unmarked pixel on every side. Much quicker than `numpy.pad`."""
    larger = np.zeros([side + 2 for side in mask.shape], bool)
    larger[(slice(1, -1),) * mask.ndim] = mask
    return larger


def to_bytes(values: Array, low: float, high: float) -> Array:
    """Map `low` to 0 and `high` to 255, clipping the rest. Equal limits give 0."""
    scale = 255 / (high - low) if high > low else 0.0
    scaled = (values - float(low)) * scale
    np.fmax(scaled, 0, out=scaled)  # Unlike clip, this also replaces NaN.
    return np.rint(np.fmin(scaled, 255, out=scaled), out=scaled).astype(np.uint8)
