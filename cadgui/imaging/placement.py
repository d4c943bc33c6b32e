"""Putting a region that has a place in the patient on an image's frames, whole or not at all."""

from collections.abc import Collection

import cv2
import numpy as np

from cadgui.arrays import Array, Mask
from cadgui.errors import InputError
from cadgui.imaging.geometry import (
    SAME_PLACE_MM,
    are_parallel,
    distances,
    heights_of,
    normal_of,
    slice_gaps,
    to_pixels,
)
from cadgui.imaging.image import Image
from cadgui.imaging.mask_regions import NotedMask

NO_OVERLAP = "The region lies on none of the image's slices. Check that they belong together."
_OFF_GRID_PIXELS = 0.25
_OFF_PLANE_MM = 0.2
_RESAMPLED = "The mask is on another grid, and was resampled to the image by nearest neighbour."


class BetweenSlices(InputError):
    """A slice of the region lies between two of the image's."""


class Placement:
    """Gathers one region on an image's frames, with notes of what that took.

    `frame` is the one that the user asked for. It chooses among phases at one position, unless
    only one of those is `listed` in the mask file. A lone slice is `lone_slice_mm` thick.
    """

    def __init__(
        self,
        image: Image,
        frame: int | None,
        lone_slice_mm: float = 1,
        listed: Collection[int] = (),
    ) -> None:
        assert image.header.planes is not None
        self.planes, self._frame = image.header.planes, frame
        self._listed, self._instances = set(listed), image.header.instances
        gaps = slice_gaps(self.planes)
        self.step = float(np.median(gaps)) if len(gaps) else lone_slice_mm
        self.mask = np.zeros(image.shape, bool)
        self.notes: list[str] = []
        self.is_partial = False
        """Whether some of the region lies where the image has no slice."""

    def frame_at(self, points: Array, named: Collection[int] = ()) -> int | None:
        """The frame in which these (n, 3) points lie: one of the `named`, if there are any."""
        frames = np.array(sorted(named) or range(len(self.planes)))
        away = distances(points, self.planes[frames])
        nearest = float(away.min())
        if named and nearest > 0.45 * self.step:
            raise InputError(
                f"An outline lies {nearest:.3g} mm from the slice that it names. Export it again."
            )
        if not named and nearest > self.step / 2 + SAME_PLACE_MM:
            self.is_partial = True
            return None
        if not named and nearest > self.step / 4:
            raise BetweenSlices("It lies between the image's slices. Resample it to the image.")
        if nearest > min(_OFF_PLANE_MM, self.step / 10):
            self.notes.append("The outline lies a little off the image's slices, and was moved.")
        return self._phase(frames[away <= nearest + SAME_PLACE_MM])

    def add_slice(self, mask: Mask, plane: Array, named: Collection[int] = ()) -> None:
        """A (rows, columns) slice, which may be cropped, flipped, transposed or on another grid."""
        corners = np.array([[0, 0], [len(mask), 0], [0, mask.shape[1]]])
        if (frame := self.frame_at(plane[0] + corners @ plane[1:], named)) is None:
            return
        start, *ends = to_pixels(plane[0] + corners @ plane[1:], self.planes[frame])
        # An affine map from the slice's (row, column, 1) to the frame's (row, column).
        mapping = np.vstack([(ends - start) / np.array(mask.shape)[:, None], start])
        error = np.column_stack([corners, np.ones(3)]) @ (mapping - mapping.round())
        if abs(mapping[:2].round()).sum() == 2 and abs(error).max() <= _OFF_GRID_PIXELS:
            mapping = mapping.round()
        else:
            self.notes.append(_RESAMPLED)
        self.check_inside(np.argwhere(mask) @ mapping[:2] + mapping[2])
        in_xy, size = mapping[[1, 0, 2], ::-1].T.copy(), self.mask.shape[:0:-1]
        warped = cv2.warpAffine(mask.astype(np.uint8), in_xy, size, flags=cv2.INTER_NEAREST)
        self.mask[frame] |= warped > 0

    def add_resampled(self, mask: Mask, origin: Array, steps: Array) -> None:
        """A volume on any grid: voxel (k, j, i) is at `origin` + (k, j, i) @ `steps`."""
        if not are_parallel(self.planes):
            raise InputError("It is not on the image's grid, whose frames are no stack of slices.")
        normal, heights = normal_of(self.planes[0]), heights_of(self.planes)
        points = origin + np.argwhere(mask) @ steps
        own, order = points @ normal, np.argsort(heights)
        nearest = order[np.searchsorted((heights[order][1:] + heights[order][:-1]) / 2, own)]
        reach = max(self.step, abs(steps @ normal).max()) / 2 + SAME_PLACE_MM
        seen = abs(own - heights[nearest]) <= reach
        self.is_partial |= not seen.all()
        if not seen.any():
            return
        pixels = (points - self.planes[nearest, 0])[seen] @ np.linalg.pinv(self.planes[0, 1:])
        self.check_inside(pixels)
        rows, columns = np.ogrid[: self.mask.shape[1], : self.mask.shape[2]]
        padded, to_voxels = np.pad(mask, 1), np.linalg.inv(steps)
        for index in np.flatnonzero((heights > own.min() - reach) & (heights < own.max() + reach)):
            if index == self._phase(np.flatnonzero(abs(heights - heights[index]) <= SAME_PLACE_MM)):
                first, down, across = (self.planes[index] - [origin, [0] * 3, [0] * 3]) @ to_voxels
                voxels = (
                    np.floor(start + 1.5001 + rows * row + columns * column).clip(0, size - 1)
                    for start, row, column, size in zip(
                        first, down, across, padded.shape, strict=True
                    )
                )
                self.mask[index] = padded[tuple(axis.astype(int) for axis in voxels)]
        self.notes.append(_RESAMPLED)

    def check_inside(self, pixels: Array, slack: float = 0.51) -> None:
        """Refuse (n, 2) rows and columns that are past the edge pixels' centres."""
        if np.any((pixels < -slack) | (pixels > np.array(self.mask.shape[1:]) - 1 + slack)):
            raise InputError(
                "The region reaches outside the image. Check that they belong together, and that "
                "the mask was saved with the image's geometry."
            )

    def result(self) -> NotedMask:
        if not self.mask.any():
            raise InputError(NO_OVERLAP)
        if self.is_partial:
            self.notes.append(partial_note(len(self.mask), self._frame))
        return NotedMask(self.mask, tuple(dict.fromkeys(self.notes)))

    def _phase(self, frames: Array) -> int:
        """Among frames at one position, the one in the same phase as the user's frame."""
        if listed := self._listed.intersection(frames.tolist()):
            frames = np.array(sorted(listed))
        instances = {self._instances[frame] for frame in frames} if self._instances else set()
        is_copied = len(instances) == 1 and min(instances)[0] and self._frame is None
        if len(frames) == 1 or is_copied:
            return int(frames[0])
        if self._frame is None:
            raise InputError(
                f"Its image has {len(frames)} frames at the region's position ("
                f"{', '.join(map(str, frames[:8]))}), and it does not say which it was drawn on. "
                "Give its `frame`."
            )
        earlier = distances(self.planes[self._frame, :1], self.planes[: self._frame])
        phase = np.count_nonzero(earlier <= SAME_PLACE_MM)
        return int(frames[min(int(phase), len(frames) - 1)])


def partial_note(frames: int, frame: int | None) -> str:
    """A region that the image does not cover is refused, unless only one slice was asked for."""
    note = "Part of the region lies where the image has no slice."
    if frame is None and frames > 1:
        raise InputError(f"{note} Open the whole series, or give one `frame` to measure.")
    return note


def place_volume(mask: Mask, planes: Array, image: Image, frame: int | None) -> NotedMask:
    """A 3D region with evenly spaced `planes`: slice for slice where it fits, else resampled."""
    if not mask.any():
        return NotedMask(np.zeros(image.shape, bool))
    placement = Placement(image, frame)
    normal, origin = normal_of(placement.planes[0]), planes[0, 0]
    through = planes[1, 0] - origin if len(planes) > 1 else normal_of(planes[0]) * placement.step
    steps = np.array([through, *planes[0, 1:]])
    # Slice it along the axis that is most nearly the image's own.
    within = np.cross(np.roll(steps, -1, axis=0), np.roll(steps, -2, axis=0))
    axis = int(np.argmax(abs(within @ normal) / np.linalg.norm(within, axis=1)))
    mask, steps = np.moveaxis(mask, axis, 0), steps[[axis, *np.delete([0, 1, 2], axis)]]
    thickness = abs(steps[0] @ normal)
    placement = Placement(image, frame, thickness)
    origins = origin + np.arange(len(mask))[:, None] * steps[0]
    if (restacked := _as_the_series(origins, mask.shape, placement)) is not None:
        origins, thickness = restacked, 0
        placement.notes.append(
            "The mask has the shape of this tilted or unevenly spaced series on an even grid, as "
            "ITK saves it, and was laid on slice for slice."
        )
    slant = abs(steps[1:] @ normal) @ mask.shape[1:]
    if slant < placement.step / 4 and thickness < 1.25 * placement.step:
        try:
            for pixels, start in zip(mask, origins, strict=True):
                if pixels.any():
                    placement.add_slice(pixels, np.array([start, *steps[1:]]))
            return placement.result()
        except BetweenSlices:
            placement = Placement(image, frame, placement.step)
    placement.add_resampled(mask, origin, steps)
    return placement.result()


def _as_the_series(origins: Array, shape: tuple[int, ...], placement: Placement) -> Array | None:
    """Where a mask's slices really start, if its grid is the image's series made even and upright.

    Such a grid has the series' size, shares an end slice with it, and has its mean spacing.
    """
    planes, frames = placement.planes, len(placement.planes)
    is_same_size = shape[0] == frames and sorted(shape[1:]) == sorted(placement.mask.shape[1:])
    if not is_same_size or frames < 2 or len(slice_gaps(planes)) != frames - 1:
        return None
    normal, series = normal_of(planes[0]), planes[:, 0]
    span, own = series[-1] - series[0], origins[-1] - origins[0]
    if span @ own < 0:
        series = series[::-1]
    lengths = abs(span @ normal), np.linalg.norm(span)
    if not np.isclose(np.linalg.norm(own), lengths, rtol=0, atol=_OFF_PLANE_MM).any():
        return None
    is_upright = np.linalg.norm(np.cross(own, normal)) < _OFF_PLANE_MM
    is_parallel = np.linalg.norm(np.cross(own, span)) < _OFF_PLANE_MM * lengths[1]
    for end in (0, -1):
        if (is_upright or is_parallel) and abs((origins - series)[end] @ normal) < _OFF_PLANE_MM:
            restacked = series + (origins - series)[end]
            # If the mask already follows the series, nothing has to be assumed.
            return restacked if abs(restacked - origins).max() > _OFF_PLANE_MM else None
    return None
