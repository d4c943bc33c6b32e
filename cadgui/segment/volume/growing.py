"""A 3D outline from a box or a click on one slice, and from correcting clicks on any."""

from collections.abc import Iterator, Sequence
from typing import Protocol

import cv2
import numpy as np

from cadgui.arrays import Array, Mask
from cadgui.errors import InputError
from cadgui.imaging.image import Image
from cadgui.imaging.roi import Roi
from cadgui.imaging.voxels import VoxelSize, voxel_size
from cadgui.segment.outline import box_with_seeds
from cadgui.segment.pieces import disc, filled, pieces_at
from cadgui.segment.view import Box, grown
from cadgui.segment.volume import contrast, nodule
from cadgui.segment.volume.contrast import ContrastTracker
from cadgui.segment.volume.stack import SliceStack, box_around, depth_in

SliceClick = tuple[int, float, float, bool]
"""The frame, x, y, and whether the point belongs to the lesion."""

_CLICK_REACH = 0.06
"""As a share of the view's side, along the slices as well as within them."""
_CLICK_CERTAINTY = 2.0
_NEIGHBOURS_PULL = 4.0
_LONGEST = 1.5
"""How far an outline may grow each way, in sides of the view."""


class Tracker(Protocol):
    stack: SliceStack

    def first_odds(self) -> Array:
        """The log-odds of lesion in the stack's view, on the gesture's slice."""

    def next_odds(self, frames: Sequence[int], previous: Mask) -> Array:
        """Those on the last of `frames`, given the outline on the one before it."""

    def to_edge(self, frame: int, odds: Array) -> Array:
        """A slice's settled odds, as they are drawn."""


def grow(
    image: Image, frame: int, box: Box | None = None, clicks: Sequence[SliceClick] = ()
) -> Mask:
    """The (frames, rows, columns) lesion in `box` on `frame`, or under the clicks there.

    Every click ends up inside or outside, as it asks. Raises CannotAssess if it is not a volume.
    """
    voxel_mm, (_, rows, columns) = voxel_size(image), image.shape
    image.frame(frame)  # Refuses one that does not exist.
    clicks = [
        (at, int(x) + 0.5, int(y) + 0.5, include)
        for at, x, y, include in clicks
        if 0 <= at < image.shape[0] and 0 <= x < columns and 0 <= y < rows
    ]
    seeds = [(x, y) for at, x, y, include in clicks if include and at == frame]
    if box is None:
        if not seeds:
            raise InputError("Drag a box around the lesion, or click inside it.")
        box = _box_at(image, voxel_mm, frame, *seeds[0])
    box = box_with_seeds(box, seeds, rows, columns)
    is_nodule = nodule.is_in_lung(image, voxel_mm, frame, box)
    tracker = (nodule.NoduleTracker if is_nodule else ContrastTracker)(image, voxel_mm, frame, box)

    mask, stack = np.zeros(image.shape, bool), tracker.stack
    x0, y0, x1, y1 = seen = _whole_pixels(stack.view.window, rows, columns)
    near = [it for it in clicks if x0 <= it[1] < x1 and y0 <= it[2] < y1]
    for at, odds in _walk(tracker, frame, box, near, image.shape[0]):
        mask[at, y0:y1, x0:x1] = stack.view.restore(tracker.to_edge(at, odds), seen) > 0
    if not mask[frame].any():  # Where nothing stands out, the box itself is the only evidence.
        mask[frame] = Roi.ellipse(box).mask(image.shape)
    for far in (it for it in clicks if it[3] and it not in near):
        mask |= grow(image, far[0], None, [far, *(it for it in clicks if not it[3])])
    for at, x, y, include in clicks:
        mask[at, int(y), int(x)] = include
    return mask


def _box_at(image: Image, voxel_mm: VoxelSize, frame: int, x: float, y: float) -> Box:
    in_lung = nodule.is_in_lung(
        image, voxel_mm, frame, box_around(x, y, nodule.FIRST_LOOK_MM, voxel_mm)
    )
    x0, y0, x1, y1 = (nodule if in_lung else contrast).find_box(image, voxel_mm, frame, x, y)
    return min(x0, x - 4), min(y0, y - 4), max(x1, x + 4), max(y1, y + 4)


def _whole_pixels(box: Box, rows: int, columns: int) -> tuple[int, int, int, int]:
    (x0, y0), (x1, y1) = np.ceil(box[:2]).astype(int), np.floor(box[2:]).astype(int)
    return max(x0, 0), max(y0, 0), min(x1, columns), min(y1, rows)


def _walk(
    tracker: Tracker, frame: int, box: Box, clicks: Sequence[SliceClick], frames: int
) -> Iterator[tuple[int, Array]]:
    """Each slice's settled odds, outwards from `frame` until nothing is left to follow."""
    stack = tracker.stack
    in_box = stack.view.cover(grown(box, 0.05)) > 0
    first = _settled(np.where(in_box, tracker.first_odds(), -5), stack, frame, clicks, None)
    yield frame, first
    wanted = [at for at, _, _, include in clicks if include]
    reach = round(_LONGEST * stack.side_mm / stack.slice_mm)
    for step, end in ((-1, -1), (1, frames)):
        path, previous = [frame], first > 0
        for at in range(frame + step, end, step) if previous.any() else ():
            path.append(at)
            is_wanted = any((other - at) * step >= 0 for other in wanted)
            odds = _settled(tracker.next_odds(path, previous), stack, at, clicks, previous)
            if is_wanted and not (odds > 0).any():  # It must go on as far as the click.
                odds = depth_in(previous).astype(np.float32)
                odds = _settled(odds - odds.max() / 4, stack, at, clicks, previous)
            if not (odds > 0).any() or (len(path) > reach + 1 and not is_wanted):
                break
            yield at, odds
            previous = odds > 0


def _settled(
    odds: Array, stack: SliceStack, frame: int, clicks: Sequence[SliceClick], previous: Mask | None
) -> Array:
    """The odds as the clicks want them, positive only in whole pieces that continue the outline."""
    size, reach = stack.view.size, _CLICK_REACH * stack.view.size
    included: list[tuple[int, int]] = []
    excluded: list[tuple[int, int]] = []
    # The clicks on this very slice come last, and have the last word.
    for at, x, y, include in sorted(clicks, key=lambda click: click[0] == frame):
        spot, sign = stack.view.spot(x, y, reach), 1 if include else -1
        column, row = np.floor(stack.view.point(x, y)).astype(int)
        if at != frame:
            apart = (at - frame) * stack.slice_mm / (_CLICK_REACH * stack.side_mm)
            odds = odds + sign * _NEIGHBOURS_PULL * np.exp(-0.5 * apart**2) * spot
        elif 0 <= row < size and 0 <= column < size:
            lack = max(_CLICK_CERTAINTY - sign * odds[row, column], 0)
            odds = odds + sign * lack * spot / spot[row, column]
            (included if include else excluded).append((row, column))
    found = odds > 0
    if previous is None:
        kept = pieces_at(found, included, largest=True)
    else:
        kept = pieces_at(found, included) | _continuing(found, previous)
    kept = filled(kept) & ~pieces_at(~kept, excluded)  # A clicked hole stays.
    near = cv2.dilate(kept.astype(np.uint8), disc(1)) > 0
    odds = np.where(kept == found, odds, np.where(kept, 1, -1))
    return np.where(near, odds, np.minimum(odds, -1)).astype(np.float32)


def _continuing(found: Mask, previous: Mask) -> Mask:
    """The pieces that lie over the previous slice's outline, by a fair share of their area."""
    count, labels = cv2.connectedComponents(found.astype(np.uint8))
    areas, shared = (np.bincount(it.ravel(), minlength=count) for it in (labels, labels[previous]))
    return (shared >= 0.2 * areas).take(labels.astype(int)) & found
