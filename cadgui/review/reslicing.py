"""A volume and its outlines, cut across its rows or its columns for display."""

import math
from dataclasses import replace

import numpy as np

from cadgui.arrays import Array
from cadgui.errors import InputError
from cadgui.imaging.geometry import markers_of, normal_of
from cadgui.imaging.image import Image
from cadgui.imaging.roi import Roi
from cadgui.imaging.voxels import voxel_size
from cadgui.progress import ProgressCallback
from cadgui.review.display import DisplayFrame
from cadgui.review.editing import extent, moved
from cadgui.review.records import Outline

_MOST_VOXELS = 1500 * 512 * 512
_PLANE_NAMES = ("Sagittal", "Coronal", "Axial")
_LEAST_ALIGNMENT = 0.94
"""The cosine of 20°."""


def axes_across(axis: int) -> tuple[int, int, int]:
    """The volume's axes that become the frames, rows and columns of a cut across `axis`."""
    return (0, 1, 2) if axis == 0 else (axis, 0, 3 - axis)


def reslice(image: Image, report: ProgressCallback) -> list[Image]:
    """Return the volume as it is cut across its rows, and across its columns. Both share memory."""
    if math.prod(image.shape) > _MOST_VOXELS:
        raise InputError("Too large to show in three planes.")
    first = DisplayFrame.of(image, 0).pyramid[0]
    kind = first.dtype if first.ndim == 2 else np.dtype(np.float32)
    values = np.empty(image.shape, kind)
    for index in range(len(values)):
        report(None)
        pixels = image.frame(index).pixels
        if not np.can_cast(pixels.dtype, values.dtype):  # Each slice may have its own rescaling.
            values = values.astype(np.float32, copy=False)
        values[index] = pixels
    return [_cut(image, values, axis) for axis in (1, 2)]


def plane_name(image: Image) -> str:
    """Axial, Coronal, Sagittal or Oblique; empty if the file does not say how the patient lay."""
    if image.header.planes is None or not image.header.markers:
        return ""
    alignment = abs(normal_of(image.header.planes[0]))
    return _PLANE_NAMES[alignment.argmax()] if alignment.max() >= _LEAST_ALIGNMENT else "Oblique"


def slice_position(frame: Image) -> float | None:
    """In mm along the slice's normal, rising to the patient's left, back or head."""
    if frame.header.planes is None or not frame.header.markers:
        return None
    normal = normal_of(plane := frame.header.planes[0])
    return float(plane[0] @ normal * np.sign(normal[abs(normal).argmax()]))


class OutlineBlock:
    """An outline's voxels, within the smallest block that holds them."""

    def __init__(self, outline: Outline, shape: tuple[int, int, int]) -> None:
        self.outline, slices = outline, outline.slices
        boxes = np.array([extent(roi, shape) for roi in slices.values()])
        (x0, y0), (x1, y1) = boxes[:, :2].min(axis=0).tolist(), boxes[:, 2:].max(axis=0).tolist()
        self._corner = min(slices), y0, x0
        self._voxels = np.zeros((max(slices) + 1 - min(slices), y1 - y0, x1 - x0), bool)
        for frame, roi in slices.items():
            plane = self._voxels[frame - self._corner[0]]
            plane[:] = moved(roi, -x0, -y0).mask(plane.shape)

    @property
    def size(self) -> int:
        return self._voxels.size

    @property
    def centre(self) -> tuple[int, int]:
        """The row and column in the middle of it."""
        _, rows, columns = self._voxels.shape
        return self._corner[1] + rows // 2, self._corner[2] + columns // 2

    def cut(self, axis: int, index: int) -> Outline:
        """Return it on that frame of the volume's cut across `axis`, where it may be empty."""
        depth, roi = index - self._corner[axis], Roi("pixels")
        if 0 <= depth < self._voxels.shape[axis]:
            plane = self._voxels[:, depth] if axis == 1 else self._voxels[:, :, depth]
            roi = moved(Roi.from_mask(plane), self._corner[3 - axis], self._corner[0])
        return replace(self.outline, frame=index, roi=roi, other_slices=())


def _cut(image: Image, values: Array, axis: int) -> Image:
    order, header, voxel_mm = axes_across(axis), image.header, voxel_size(image)
    planes, markers = header.planes, None
    if planes is not None:
        origin, down, across = planes[0]
        steps = np.array([(planes[-1, 0] - origin) / (len(planes) - 1), down, across])[list(order)]
        planes = np.array(
            [[origin + it * steps[0], *steps[1:]] for it in range(values.shape[axis])]
        )
        markers = header.markers and markers_of(planes[0])
    header = replace(header, planes=planes, markers=markers, files=(), instances=())
    spacing = voxel_mm[order[1]], voxel_mm[order[2]]
    return image.replace(values.transpose(order), spacing_mm=spacing, header=header)
