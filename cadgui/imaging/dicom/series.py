"""DICOM files as images: one file, or slices put in order by their geometry."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np
from pydicom import Dataset
from pydicom.pixels import apply_color_lut

from cadgui.arrays import Array
from cadgui.errors import InputError
from cadgui.formats import errors_about
from cadgui.imaging.dicom.datasets import read_dataset
from cadgui.imaging.dicom.decoding import stored_values
from cadgui.imaging.dicom.instance import Instance, read_instance
from cadgui.imaging.dicom.transforms import frame_transform
from cadgui.imaging.geometry import are_parallel, normal_of, slice_gaps
from cadgui.imaging.image import GREY, Frame, Frames, Image
from cadgui.imaging.pictures import TABLE_NOTE, frame_of, is_colour_ramp
from cadgui.imaging.thermal.palettes import note_colour, recognise_false_colour
from cadgui.limits import check_shape

_SLICED = ("CT", "MR", "PT")
_NEVER_SLICED = ("MG", "CR", "DX", "US", "XA", "TG")


def read_series(*paths: Path) -> Image:
    """Only headers are read now. Each frame is decoded when it is asked for."""
    groups = group_slices(paths)
    if len(groups) > 1:
        raise InputError(f"These files are {len(groups)} images or series, not one.")
    instances = [read_instance(path) for path in groups[0]]
    first = instances[0]
    if first.not_an_image:
        raise InputError(first.not_an_image)
    headers = [instance.header for instance in instances]
    planes = [header.planes for header in headers if header.planes is not None]
    header = replace(
        headers[len(headers) // 2],
        files=tuple(file for header in headers for file in header.files),
        instances=tuple(pair for header in headers for pair in header.instances),
        planes=np.concatenate(planes) if planes else None,
    )
    shape = len(header.files), first.shape[1], first.shape[2]
    check_shape(*shape)
    load = lru_cache(1)(read_dataset)

    def decode(index: int) -> Frame:
        with errors_about(header.files[index]):
            return _measured_frame(load(header.files[index]), header.instances[index][1])

    order = _order_notes(header.planes) if len(instances) > 1 or planes else []
    notes = [note for instance in instances for note in instance.notes]
    image = Image(
        Frames(shape, decode),
        first.unit,
        first.scale.spacing_mm,
        first.modality,
        spacing_source=first.scale.source,
        notes=tuple(dict.fromkeys([*notes, *order])),
        header=header,
    )
    # Decoding the last frame refuses at once a file that is cut short.
    if len(instances) > 1 or image.frame(shape[0] - 1).colour is None:
        return image
    if _measures_indices(load(header.files[0]), 0):
        return image.with_note(TABLE_NOTE)
    return recognise_false_colour(image) if first.modality == "TG" else note_colour(image)


def group_slices(paths: Sequence[Path]) -> list[tuple[Path, ...]]:
    """The files of each series, in order. A file that is no slice is a group of its own."""
    groups: dict[Hashable, list[list[tuple[Instance, Path]]]] = defaultdict(list)
    for path in paths:
        instance = read_instance(path)
        stacks = groups[_series_key(instance, path)]
        stack = next((it for it in stacks if _is_parallel(it[0][0], instance)), [])
        if not stack:
            stacks.append(stack)
        stack.append((instance, path))
    return [_in_order(stack) for stacks in groups.values() for stack in stacks]


def _is_parallel(one: Instance, other: Instance) -> bool:
    planes = [it.header.planes for it in (one, other) if it.header.planes is not None]
    return not planes or are_parallel(np.concatenate(planes))


def _series_key(instance: Instance, path: Path) -> Hashable:
    """Anonymisers blank the UIDs, and scouts share them, so everything else must agree too."""
    header, planes = instance.header, instance.header.planes
    sliced = (
        instance.modality in _SLICED and bool(header.series_uid)
        if planes is None
        else instance.modality not in _NEVER_SLICED
    )
    if not sliced or instance.shape[0] != 1:
        return path
    identity = header.patient_id, header.study_uid, header.series_uid, instance.series_number
    return path.parent, identity, instance.modality, instance.shape, instance.unit, planes is None


def _in_order(group: list[tuple[Instance, Path]]) -> tuple[Path, ...]:
    planes = group[0][0].header.planes
    normal = None if planes is None else normal_of(planes[0])

    def place(member: tuple[Instance, Path]) -> tuple[float, float, Path]:
        instance, path = member
        own = instance.header.planes
        height = 0 if own is None or normal is None else round(float(own[0, 0] @ normal), 2)
        return height, instance.number, path

    return tuple(path for _, path in sorted(group, key=place))


def _order_notes(planes: Array | None) -> list[str]:
    if planes is None:
        return ["The slices have no positions, so they are in the order of their numbers."]
    if not are_parallel(planes):
        return []
    moving = slice_gaps(planes)
    notes = []
    if repeats := len(planes) - 1 - len(moving):
        notes.append(
            f"Slices that repeat another's position: {repeats}. They may be copies or phases."
        )
    if len(moving) and moving.max() > 1.2 * moving.min():
        notes.append(
            f"The series has gaps: slices are {moving.min():.3g} to {moving.max():.3g} mm apart."
        )
    return notes


def _measured_frame(dataset: Dataset, frame: int) -> Frame:
    stored = stored_values(dataset, frame)
    if stored.ndim == 3:
        return frame_of(stored)
    if dataset.PhotometricInterpretation != "PALETTE COLOR":
        return Frame(frame_transform(dataset, frame).apply(stored))
    shown = frame_of(_colours(stored, dataset))
    if _measures_indices(dataset, frame):
        return Frame(frame_transform(dataset, frame).apply(stored), shown.colour)
    return shown


def _colours(indices: Array, dataset: Dataset) -> Array:
    rgb = apply_color_lut(indices, dataset)
    # Palettes are 8-bit colours, padded to 16 bits.
    return (rgb >> 8 if rgb.max() > 255 else rgb).astype(np.uint8)


def _measures_indices(dataset: Dataset, frame: int) -> bool:
    """Whether a palette only displays values. An ultrasound scanner's mixes grey with Doppler."""
    if dataset.PhotometricInterpretation != "PALETTE COLOR":
        return False
    transform = frame_transform(dataset, frame)
    if transform.mappings or transform.table is not None or transform.unit != GREY:
        return True
    if (transform.slope, transform.intercept) != (1, 0):
        return True
    entries, first, _ = dataset.RedPaletteColorLookupTableDescriptor
    table = _colours(np.arange(first, first + (entries or 2**16)), dataset)[:, :3]
    return dataset.get("Modality") not in ("US", "TG") and is_colour_ramp(table)
