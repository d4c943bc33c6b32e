"""MetaImage, as ITK writes it: one .mha file, or an .mhd header beside its voxels."""

import zlib
from io import BufferedIOBase
from pathlib import Path

import numpy as np

from cadgui.arrays import Array
from cadgui.errors import InputError
from cadgui.formats import open_unpacked
from cadgui.imaging.image import Image
from cadgui.imaging.volumes.grid import (
    SEVERAL_VALUES,
    data_file,
    grid_planes,
    sampled_frames,
    volume_image,
    volume_shape,
)

_TYPES = {
    **{"CHAR": "i1", "SHORT": "i2", "INT": "i4", "LONG": "i4", "LONG_LONG": "i8", "FLOAT": "f4"},
    **{"UCHAR": "u1", "USHORT": "u2", "UINT": "u4", "ULONG": "u4", "ULONG_LONG": "u8"},
    "DOUBLE": "f8",
}


def read_metaimage(path: Path) -> Image:
    with open_unpacked(path) as file:
        fields = _read_fields(file)
        shape = volume_shape(_numbers(fields, "DimSize").tolist())
        if int(fields.get("ElementNumberOfChannels", 1)) > 1:
            raise InputError(SEVERAL_VALUES)
        detached = _detached_file(path, fields)
        data = detached.read_bytes() if detached else file.read()
    voxels = _decode(data, fields, int(np.prod(shape))).reshape(shape)
    slope = float(fields.get("ElementToIntensityFunctionSlope", 1))
    offset = float(fields.get("ElementToIntensityFunctionOffset", 0))
    if (slope, offset) != (1, 0):
        voxels = voxels * slope + offset

    axes = len(_numbers(fields, "DimSize"))
    sizes = _numbers(fields, "ElementSpacing", "ElementSize")
    origin = _numbers(fields, "Offset", "Position", "Origin")
    turn = _numbers(fields, "TransformMatrix", "Rotation", "Orientation")
    planes = None
    if sizes.size and origin.size:
        steps = (turn.reshape(axes, axes) if turn.size else np.eye(axes)) * sizes[:axes, None]
        planes = grid_planes(origin[:3], steps[:3, :3], shape[0])
    stated = sizes if sizes.size else None
    sample = voxels[sampled_frames(voxels.shape)]
    return volume_image(Image(voxels), path, "MetaImage", stated, planes, sample, axes < 3)


def detached_file(path: Path) -> Path | None:
    with open_unpacked(path) as file:
        return _detached_file(path, _read_fields(file))


def _detached_file(path: Path, fields: dict[str, str]) -> Path | None:
    name = fields["ElementDataFile"]
    return None if name.upper() == "LOCAL" else data_file(path, name)


def _read_fields(file: BufferedIOBase) -> dict[str, str]:
    """Leaves the file at the end of the header, whose last field says where the voxels are."""
    fields = {}
    for line in file:
        key, _, value = map(str.strip, line.decode("utf-8-sig", "replace").partition("="))
        fields[key] = value
        if key == "ElementDataFile":
            return fields
    raise InputError("Its header is cut short. Copy or export it again.")


def _numbers(fields: dict[str, str], *synonyms: str) -> Array:
    return np.array(next((fields[key] for key in synonyms if key in fields), "").split(), float)


def _is_set(fields: dict[str, str], key: str, default: str = "F") -> bool:
    return fields.get(key, default).upper().startswith(("T", "1"))


def _decode(data: bytes, fields: dict[str, str], count: int) -> Array:
    if (code := _TYPES.get(fields["ElementType"].removeprefix("MET_"))) is None:
        raise InputError(f"Its voxels are of type {fields['ElementType']}. Save it as NRRD.")
    kind, skip = np.dtype(code), int(fields.get("HeaderSize", 0))
    size = count * kind.itemsize
    data = data[-size:] if skip < 0 else data[skip:]
    if not _is_set(fields, "BinaryData", "T"):
        return np.array(data.split(), float).astype(kind)
    if _is_set(fields, "CompressedData"):
        data = zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(data, size + 1)
    if len(data) != size:
        raise InputError("It has more or fewer voxels than its header says. Export it again.")
    is_big = _is_set(fields, "BinaryDataByteOrderMSB") or _is_set(fields, "ElementByteOrderMSB")
    return np.frombuffer(data, kind.newbyteorder(">" if is_big else "<")).astype(kind)
