"""NRRD volumes, and 3D Slicer's segmentations, whose named segments may overlap in layers."""

import re
from functools import partial
from io import BytesIO
from itertools import takewhile
from pathlib import Path
from typing import Any

import nrrd
import numpy as np

from cadgui.arrays import Array
from cadgui.errors import InputError
from cadgui.formats import open_unpacked
from cadgui.imaging.image import Image
from cadgui.imaging.mask_regions import MaskRegion, NotedMask, with_unique_names
from cadgui.imaging.volumes.grid import (
    SEVERAL_VALUES,
    data_file,
    grid_planes,
    sampled_frames,
    volume_image,
    volume_shape,
)
from cadgui.limits import check_shape

_Fields = dict[str, Any]
_UNITS_MM = {"": 1, "mm": 1, "cm": 10, "m": 1000, "um": 1e-3, "µm": 1e-3, "microns": 1e-3}
_SPATIAL_KINDS = ("domain", "space", "???", "none")


def read_nrrd(path: Path) -> Image:
    fields = _read_fields(path)
    if _layer_count(fields) > 1:
        raise InputError(SEVERAL_VALUES)
    voxels = _read_layers(path, fields)[0]
    sizes, planes = _geometry(fields, len(voxels))
    unit = str(fields.get("sample units", "")).strip('"')
    image = Image(voxels, "HU", modality="CT") if unit.upper() == "HU" else Image(voxels)
    sample = voxels[sampled_frames(voxels.shape)]
    return volume_image(image, path, "NRRD", sizes, planes, sample, fields["dimension"] < 3)


def read_segments(path: Path) -> tuple[list[MaskRegion], Array | None] | None:
    """A Slicer segmentation's segments and their planes. None for any other NRRD file."""
    fields = _read_fields(path)
    indices = [int(m[1]) for key in fields if (m := re.fullmatch(r"Segment(\d+)_Name", key))]
    if not indices:
        return None
    layers = _read_layers(path, fields)

    def build(layer: int, value: str) -> NotedMask:
        return NotedMask(layers[layer] == int(value) if value else layers[layer] != 0)

    regions = []
    for index in sorted(indices):
        # Before Slicer 4.11, each segment had a layer of its own and no label value.
        value = fields.get(f"Segment{index}_LabelValue", "")
        layer = int(fields.get(f"Segment{index}_Layer", 0 if value else index))
        name = fields[f"Segment{index}_Name"]
        regions.append(MaskRegion(name, partial(build, layer, value), (value or str(index + 1),)))
    return with_unique_names(regions), _geometry(fields, layers.shape[1])[1]


def detached_file(path: Path) -> Path | None:
    return _detached_file(path, _read_fields(path))


def _detached_file(path: Path, fields: _Fields) -> Path | None:
    name = fields.get("data file") or fields.get("datafile")
    return data_file(path, name) if name else None


def _read_fields(path: Path) -> _Fields:
    # Given bytes, pynrrd would drop the accented letters from segments' names.
    with open_unpacked(path) as file:
        lines = [line.decode(errors="replace") for line in takewhile(bytes.strip, file)]
    return dict(nrrd.read_header(lines))


def _spatial_axes(fields: _Fields) -> list[int]:
    kinds = fields.get("kinds") or ["domain"] * fields["dimension"]
    return [axis for axis, kind in enumerate(kinds) if kind in _SPATIAL_KINDS]


def _layer_count(fields: _Fields) -> int:
    return int(np.delete(fields["sizes"], _spatial_axes(fields)).prod())


def _read_layers(path: Path, fields: _Fields) -> Array:
    """(layers, frames, rows, columns), in the machine's byte order."""
    axes = _spatial_axes(fields)
    shape = volume_shape(fields["sizes"][axes])
    check_shape(_layer_count(fields) * shape[0], *shape[1:])
    if detached := _detached_file(path, fields):
        data = detached.read_bytes()
    else:
        with open_unpacked(path) as file:
            for _ in takewhile(bytes.strip, file):
                pass
            data = file.read()
    attached = {key: value for key, value in fields.items() if key not in ("data file", "datafile")}
    stored = nrrd.read_data(attached, BytesIO(data))
    stored = np.moveaxis(stored, axes, range(len(axes))).T
    return np.ascontiguousarray(stored, stored.dtype.newbyteorder("=")).reshape(-1, *shape)


def _geometry(fields: _Fields, frames: int) -> tuple[Array | None, Array | None]:
    """The voxel's sizes in mm and the frames' planes, as far as the file gives them."""
    axes = _spatial_axes(fields)[:3]
    units = {unit.strip('"') for unit in fields.get("space units") or fields.get("units") or []}
    unit = max(units, default="")
    if len(units - {""}) > 1 or unit not in _UNITS_MM:
        return None, None
    if "space directions" not in fields:
        sizes = np.nan_to_num(fields.get("spacings", np.zeros(fields["dimension"])))
        return abs(sizes[axes]) * _UNITS_MM[unit], None
    steps = np.array([fields["space directions"][axis] for axis in axes])[:, :3]
    space = fields.get("space", "").lower()
    signs = [-1 if re.match("right|ras", space) else 1, -1 if re.search("ant|as$", space) else 1, 1]
    to_patient = np.array(signs)[: steps.shape[1]] * _UNITS_MM[unit]
    origin = fields.get("space origin", np.zeros(3))[: steps.shape[1]]
    planes = grid_planes(origin * to_patient, steps * to_patient, frames)
    return np.linalg.norm(steps * to_patient, axis=1), planes
