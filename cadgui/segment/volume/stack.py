"""The slices of a volume, as an outliner sees them: through one small square window."""

import cv2
import numpy as np

from cadgui.arrays import Array, Mask
from cadgui.imaging.image import Image
from cadgui.imaging.voxels import VoxelSize
from cadgui.segment.view import Box, GestureView, clipped, grown, moved


class SliceStack:
    """`stack[frame]` is that slice in the view. Only the slices asked for are decoded."""

    def __init__(self, image: Image, voxel_mm: VoxelSize, box: Box, zoom: float, size: int) -> None:
        """The view is a square in millimetres around `box`, and `zoom` times its longer side."""
        self.slice_mm, row_mm, column_mm = voxel_mm
        x0, y0, x1, y1 = box
        self.side_mm = zoom * max((x1 - x0) * column_mm, (y1 - y0) * row_mm)
        window = box_around((x0 + x1) / 2, (y0 + y1) / 2, self.side_mm, voxel_mm)
        self.view = GestureView(window, size)
        self.region = clipped(grown(self.view.window, 0.1), image.shape[1:])
        """The image's pixels that the view covers."""
        self._image = image
        self._slices: dict[int, Array] = {}

    def __getitem__(self, frame: int) -> Array:
        if frame not in self._slices:
            x0, y0, x1, y1 = self.region
            values = self._image.block(np.s_[frame : frame + 1, y0:y1, x0:x1])[0]
            known = self._image.are_measured(values)
            values = np.where(known, values, values[known].min() if known.any() else 0)
            view = GestureView(moved(self.view.window, -x0, -y0), self.view.size)
            self._slices[frame] = view.sample(values.astype(np.float32))
        return self._slices[frame]


def box_around(x: float, y: float, side_mm: float, voxel_mm: VoxelSize) -> Box:
    across, down = side_mm / voxel_mm[2] / 2, side_mm / voxel_mm[1] / 2
    return x - across, y - down, x + across, y + down


def depth_in(mask: Mask) -> Array:
    """Each pixel's distance from the edge of a (rows, columns) mask: positive inside."""
    inside, outside = (
        cv2.distanceTransform(side.astype(np.uint8), cv2.DIST_L2, 5)
        for side in (np.pad(mask, 1), np.pad(~mask, 1, constant_values=True))
    )
    return np.where(mask, inside[1:-1, 1:-1] - 0.5, 0.5 - outside[1:-1, 1:-1])
