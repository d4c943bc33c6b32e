"""Outlining a lung nodule on CT, slice by slice, with a small network.

For each slice the network sees only the way there from the gesture's slice, and never the next
one, so where the image ends tells it nothing.
"""

from collections.abc import Sequence

import numpy as np

from cadgui import networks
from cadgui.arrays import Array, Mask
from cadgui.imaging.image import UNSTATED_MODALITIES, Image
from cadgui.imaging.roi import bounding_box
from cadgui.imaging.voxels import VoxelSize
from cadgui.paths import MODELS
from cadgui.segment.pieces import pieces_at
from cadgui.segment.view import Box, grown
from cadgui.segment.volume.stack import SliceStack, box_around

NETWORK = MODELS / "nodule-outliner.onnx"
SIZE = 32
CHANNELS = 9
ZOOM = 1.7
LUNG_HU = (-1100, -450)
_LARGEST_MM = 75
_LEAST_LUNG = 0.12
"""The share of a nodule's surroundings that is aerated, even against the chest wall."""
FIRST_LOOK_MM = 24
"""The side of the box around a click from which the search for a nodule starts."""
_ZOOM_STEPS = 3


class NoduleTracker:
    def __init__(self, image: Image, voxel_mm: VoxelSize, frame: int, box: Box) -> None:
        self.stack = SliceStack(image, voxel_mm, box, ZOOM, SIZE)
        self._frame, self._box = frame, box

    def first_odds(self) -> Array:
        return self.next_odds([self._frame], np.zeros((SIZE, SIZE), bool))

    def next_odds(self, frames: Sequence[int], previous: Mask) -> Array:
        return networks.run(NETWORK, channels(self.stack, frames, self._box))

    def to_edge(self, frame: int, odds: Array) -> Array:
        return odds  # The network has learnt where radiologists put it.


def channels(
    stack: SliceStack,
    frames: Sequence[int],
    box: Box | None = None,
    click: tuple[float, float] | None = None,
) -> Array:
    """The network's input for the last of `frames`, which lead there from the gesture's slice."""
    slices = (np.array([stack[frame] for frame in frames]).clip(-1050, 450) + 400) / 400
    planes = np.zeros((CHANNELS, SIZE, SIZE), np.float32)
    planes[:4] = slices[-1], slices[-2:][0], slices[0], slices.min(axis=0)
    if box:
        planes[4] = stack.view.cover(box)
    if click:
        planes[5] = 2 * stack.view.spot(*click, 2.0)
    step = stack.slice_mm / stack.side_mm
    planes[6], planes[7] = min(4 * step * (len(frames) - 1), 4), np.log(step) + 2.5
    planes[8] = np.log(stack.side_mm / 20)
    return planes


def is_in_lung(image: Image, voxel_mm: VoxelSize, frame: int, box: Box) -> bool:
    """Whether the box is small enough for a nodule, and has lung in or around it."""
    if image.modality not in ("CT", *UNSTATED_MODALITIES):
        return False
    if box[0] >= image.shape[2] or box[1] >= image.shape[1]:
        return False
    stack = SliceStack(image, voxel_mm, box, ZOOM, SIZE)
    aerated = (stack[frame] > LUNG_HU[0]) & (stack[frame] < LUNG_HU[1])
    return stack.side_mm <= ZOOM * _LARGEST_MM and aerated.mean() >= _LEAST_LUNG


def find_box(image: Image, voxel_mm: VoxelSize, frame: int, x: float, y: float) -> Box:
    """A slightly loose box around the nodule at a click, by outlining and zooming in turn."""
    box = box_around(x, y, FIRST_LOOK_MM, voxel_mm)
    for _ in range(_ZOOM_STEPS):
        stack = SliceStack(image, voxel_mm, box, 2.0, SIZE)
        found = networks.run(NETWORK, channels(stack, [frame], click=(x, y))) > 0
        column, row = np.clip(stack.view.point(x, y), 2, SIZE - 3).astype(int)
        found[row - 2 : row + 3, column - 2 : column + 3] = True
        box = stack.view.image_box(bounding_box(pieces_at(found, [(row, column)])))
    return grown(box, 0.08)
