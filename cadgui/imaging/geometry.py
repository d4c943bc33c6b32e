"""Frames in the patient's space. A plane is (first pixel's centre, row step, column step) in mm."""

from collections.abc import Iterable

import numpy as np

from cadgui.arrays import Array, Mask
from cadgui.errors import InputError
from cadgui.imaging.image import Image

_LETTERS = ("RL", "AP", "FH")
_OPPOSITE = str.maketrans("RLAPFH", "LRPAHF")
_OFF_GRID_PIXELS = 0.25
_OFF_PLANE_MM = 0.2


def markers_of(plane: Array) -> tuple[str, str, str, str]:
    """The patient's direction at the left, top, right and bottom edge of a frame."""
    bottom, right = (_direction(step) for step in plane[1:])
    return edge_markers(right, bottom)


def edge_markers(right: str, bottom: str) -> tuple[str, str, str, str]:
    return right.translate(_OPPOSITE), bottom.translate(_OPPOSITE), right, bottom


def normal_of(plane: Array) -> Array:
    normal = np.cross(plane[2], plane[1])
    return normal / np.linalg.norm(normal)


def frames_through(points: Array, planes: Array) -> Array:
    """The indices of the planes in which all these (n, 3) points lie."""
    normals = np.cross(planes[:, 2], planes[:, 1])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    heights = points @ normals.T - np.sum(planes[:, 0] * normals, axis=1)
    return np.flatnonzero(abs(heights).max(axis=0) <= _OFF_PLANE_MM)


def to_pixels(points: Array, plane: Array) -> Array:
    """(n, 2) rows and columns of (n, 3) points. Pixel centres are whole numbers."""
    return (points - plane[0]) @ np.linalg.pinv(plane[1:])


def place_volume(mask: Mask, planes: Array, image: Image) -> Mask:
    """A 3D region with evenly spaced `planes`, which may be sliced along another axis."""
    assert image.header.planes is not None
    if len(planes) > 1:
        origin, steps = planes[0, 0], np.array([planes[1, 0] - planes[0, 0], *planes[0, 1:]])
        alignment = abs(steps @ normal_of(image.header.planes[0])) / np.linalg.norm(steps, axis=1)
        if axis := int(alignment.argmax()):
            mask, within = np.moveaxis(mask, axis, 0), np.delete(steps, axis, axis=0)
            planes = np.array([[origin + i * steps[axis], *within] for i in range(len(mask))])
    return place_slices(zip(mask, planes, strict=True), image)


def place_slices(slices: Iterable[tuple[Mask, Array]], image: Image) -> Mask:
    """One region on an image's frames, from its (rows, columns) slices and their planes."""
    assert image.header.planes is not None
    placed = np.zeros(image.shape, bool)
    for mask, plane in slices:
        if mask.any():
            placed[_place_slice(mask, plane, image.header.planes, image.shape)] = True
    return require_overlap(placed)


def require_overlap(placed: Mask) -> Mask:
    if not placed.any():
        raise InputError(
            "The region lies on none of the image's slices. Check that they belong together."
        )
    return placed


def _place_slice(
    mask: Mask, plane: Array, planes: Array, shape: tuple[int, ...]
) -> tuple[Array, ...]:
    """Frame, row and column indices, on an image's `planes`, of the marked pixels of one slice.

    The slice may be cropped, flipped or transposed, but must share the image's grid. Pixels
    that miss the image are left out.
    """
    marked = np.argwhere(mask)
    corners = plane[0] + np.array([[0, 0], [len(mask), 0], [0, mask.shape[1]]]) @ plane[1:]
    placed = [np.empty((0, 3), int)]
    for frame in frames_through(corners, planes):
        at = to_pixels(corners, planes[frame])
        steps = np.round((at[1:] - at[0]) / np.array(mask.shape)[:, None])
        expected = np.round(at[0]) + np.vstack([[0, 0], steps * np.array(mask.shape)[:, None]])
        if abs(steps).sum() != 2 or abs(at - expected).max() > _OFF_GRID_PIXELS:
            raise InputError("Its pixels are not on the image's grid. Resample it to the image.")
        pixels = (expected[0] + marked @ steps).astype(int)
        pixels = pixels[np.all((pixels >= 0) & (pixels < shape[1:]), axis=1)]
        placed.append(np.column_stack([np.full(len(pixels), frame), pixels]))
    return tuple(np.concatenate(placed).T)


def _direction(step: Array) -> str:
    """One letter, or more for an oblique direction, the strongest first."""
    share = step / np.linalg.norm(step)
    strong = [axis for axis in np.argsort(-abs(share)) if abs(share[axis]) > 0.3]
    return "".join(_LETTERS[axis][int(share[axis] > 0)] for axis in strong)
