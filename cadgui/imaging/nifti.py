"""NIfTI volumes in their stored order: voxel (i, j, k) is column i, row j of frame k."""

from functools import cache
from pathlib import Path
from typing import Any

import nibabel
import numpy as np

from cadgui.arrays import Array
from cadgui.errors import InputError
from cadgui.formats import errors_about, open_unpacked
from cadgui.imaging.geometry import markers_of
from cadgui.imaging.header import Header
from cadgui.imaging.image import GREY, Frame, Frames, Image
from cadgui.limits import check_shape

_UNITS_MM = {"meter": 1000, "micron": 0.001}
_AIR_HU = (-1050, -900)
_TAKEN_AS_HU = "NIfTI gives no unit. Air is near -1000, so values are taken as HU."


def read_nifti(path: Path) -> Image:
    with open_unpacked(path) as file:
        volume = _load(file)
        columns, rows, frames, *others = [int(size) for size in volume.shape] + [1, 1]
        check_shape(frames, rows, columns)
        if np.prod(others) > 1 or volume.get_data_dtype().kind not in "uif":
            raise InputError("It has several values for each voxel. Save one 3D volume.")
        first = np.asarray(volume.dataobj[:, :, :1] if volume.ndim > 2 else volume.dataobj)

    @cache
    def voxels() -> Array:
        with errors_about(path), open_unpacked(path) as file:
            stored = np.asanyarray(_load(file).dataobj)
        return stored.astype(stored.dtype.newbyteorder("="), copy=False).T.reshape(
            -1, rows, columns
        )

    to_mm = _UNITS_MM.get(volume.header.get_xyzt_units()[0], 1)
    placed = volume.header["sform_code"] or volume.header["qform_code"]
    planes = _planes(volume.affine[:3] * to_mm, frames) if placed else None
    across, down = np.linalg.norm(volume.affine[:3, :2], axis=0) * to_mm
    is_ct = np.mean((first > _AIR_HU[0]) & (first < _AIR_HU[1])) > 0.05
    return Image(
        Frames((frames, rows, columns), lambda index: Frame(voxels()[index])),
        "HU" if is_ct else GREY,
        (down, across) if min(down, across) > 0 else None,
        "CT" if is_ct else "",
        spacing_source="NIfTI voxel size",
        notes=(_TAKEN_AS_HU,) if is_ct else (),
        header=Header(
            "NIfTI",
            markers=None if planes is None else markers_of(planes[0]),
            files=(path,) * frames,
            planes=planes,
        ),
    )


def _load(file: Any) -> Any:
    second_version = file.read(8)[4:7] == b"n+2"
    file.seek(0)
    kind = nibabel.Nifti2Image if second_version else nibabel.Nifti1Image
    return kind.from_file_map(kind.make_file_map({"image": file}), mmap=False)


def _planes(affine: Array, frames: int) -> Array:
    # NIfTI's x and y point right and forward; DICOM's point left and back.
    across, down, through, origin = (affine * [[-1], [-1], [1]]).T
    return np.array([[origin + index * through, down, across] for index in range(frames)])
