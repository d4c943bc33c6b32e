"""From a volume's voxels and grid to an image. Voxel (i, j, k) is column i, row j of frame k."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cadgui.arrays import Array
from cadgui.errors import InputError
from cadgui.imaging.geometry import is_default_grid, markers_of
from cadgui.imaging.header import Header
from cadgui.imaging.image import Image, with_hu_if_air
from cadgui.limits import check_shape

SEVERAL_VALUES = "It has several values for each voxel. Save one 3D volume."


def volume_shape(sizes: Sequence[int]) -> tuple[int, int, int]:
    """Return (frames, rows, columns), within the limits, from sizes with the fastest axis first."""
    columns, rows, frames, *others = [int(size) for size in sizes] + [1, 1]
    check_shape(frames, rows, columns)
    if np.prod(others) > 1:
        raise InputError(SEVERAL_VALUES)
    return frames, rows, columns


def sampled_frames(shape: tuple[int, ...]) -> slice:
    """The first frames, from which the unit is judged: one of a whole scan, all of a small crop."""
    return slice(max(1, 512**2 // (shape[1] * shape[2])))


def grid_planes(origin: Array, steps: Array, frames: int) -> Array:
    """Each frame's plane, from the first voxel and the steps along i, j and k, in 2D or 3D."""
    start, axes = np.zeros(3), np.eye(3)
    start[: len(origin)] = origin
    axes[: len(steps), : steps.shape[1]] = steps
    across, down, through = axes
    if not np.isfinite([start, *axes]).all() or not np.cross(across, down).any():
        raise InputError("Its voxels have no size or direction. Export it again.")
    return np.array([[start + index * through, down, across] for index in range(frames)])


def volume_image(
    voxels: Image,
    path: Path,
    file_type: str,
    sizes_mm: Array | None,
    planes: Array | None,
    sample: Array,
    is_flat: bool = False,
) -> Image:
    """Add the geometry to `voxels`. `sizes_mm` are along i, j and k; a flat file has no sides."""
    is_default = planes is None or is_default_grid(planes)
    has_depth = planes is None and sizes_mm is not None and len(sizes_mm) > 2 and sizes_mm[2] > 0
    slice_mm = float(sizes_mm[2]) if has_depth and sizes_mm is not None else None
    image = voxels.replace(
        header=Header(
            file_type,
            markers=None if planes is None or is_default or is_flat else markers_of(planes[0]),
            files=(path,) * voxels.shape[0],
            planes=planes,
            slice_mm=slice_mm,
        )
    )
    if sizes_mm is not None and sizes_mm[:2].min() > 0:
        spacing = float(sizes_mm[1]), float(sizes_mm[0])
        image = image.replace(spacing_mm=spacing, spacing_source=f"{file_type} voxel size")
        if is_default and spacing == (1, 1):
            note = "Its 1 mm voxels are the format's default. If they are wrong, give the spacing."
            image = image.with_note(note)
    return with_hu_if_air(image, sample)


def data_file(header: Path, name: str) -> Path:
    """The file beside a detached header that holds its voxels."""
    if name.upper().startswith("LIST") or "%" in name:
        raise InputError("Its voxels are spread over several files. Save it as one.")
    path = header.parent / name.replace("\\", "/").rpartition("/")[2]
    if not path.is_file():
        raise InputError(f"Its voxels are in {path.name}, which is not beside it. Copy that too.")
    return path
