"""DICOM's pixel transforms: from stored to measured values, and windows to display those."""

from dataclasses import dataclass, replace

import numpy as np
from pydicom import Dataset, uid

from cadgui.arrays import Array
from cadgui.errors import InputError
from cadgui.imaging.dicom.datasets import frame_group, frame_groups, items, number, numbers, text
from cadgui.imaging.header import DisplayWindow
from cadgui.imaging.image import CELSIUS, GREY

_UNITS = {"": GREY, "US": GREY, "1": GREY, "Cel": CELSIUS, "DEGC": CELSIUS, "[hnsf'U]": "HU"}
_UNITS["no units"] = GREY
_MAPPINGS = "RealWorldValueMappingSequence"
_PARAMETRIC_MAP = uid.ParametricMapStorage


@dataclass(frozen=True, eq=False)
class Transform:
    unit: str = GREY
    slope: float = 1
    intercept: float = 0
    table: Array | None = None
    """A modality LUT, in place of slope and intercept, for stored values from `first`."""
    first: int = 0
    mirror: float | None = None
    """Where low values are meant to be bright, each is taken from this, so that high ones are."""
    mappings: tuple[Dataset, ...] = ()
    """Real World Value Mappings, in place of all the above, each for a range of stored values."""
    note: str = ""

    def apply(self, stored: Array) -> Array:
        if self.mappings:
            return _real_world_values(stored, self.mappings)
        if self.table is not None:
            values = self.table.take(stored.astype(np.int32) - self.first, mode="clip")
            return values if self.mirror is None else int(self.mirror) - values
        slope, intercept = self.slope, self.intercept
        if self.mirror is not None:
            slope, intercept = -slope, self.mirror - intercept
        if (slope, intercept) == (1, 0):
            return stored
        # float32 holds whole numbers of this size exactly.
        exact = stored.itemsize <= 2 and abs(slope) == 1 and intercept % 1 == 0
        return stored.astype(np.float32 if exact else float) * slope + intercept


def frame_transform(dataset: Dataset, frame: int) -> Transform:
    if number(dataset, "SamplesPerPixel", 1) > 1:
        return Transform()
    transform = _modality_transform(dataset, frame)
    mappings = items(frame_groups(dataset, frame, _MAPPINGS), _MAPPINGS)
    if not mappings:
        return transform
    units = [_mapping_unit(mapping) for mapping in mappings]
    if transform.unit not in (GREY, units[0]) and dataset.get("SOPClassUID") != _PARAMETRIC_MAP:
        note = f"Values are in {transform.unit}. The file's mapping to {units[0]} is not applied."
        return replace(transform, note=note) if units[0] != GREY else transform
    own = tuple(it for it, unit in zip(mappings, units, strict=True) if unit == units[0])
    note = f"It maps its values to several units, of which the first, {units[0]}, is used."
    return Transform(units[0], mappings=own, note=note if len(own) < len(units) else "")


def _mapping_unit(mapping: Dataset) -> str:
    codes = items(mapping, "MeasurementUnitsCodeSequence")
    return _unit("".join(text(code, "CodeValue", "LongCodeValue") for code in codes))


def _real_world_values(stored: Array, mappings: tuple[Dataset, ...]) -> Array:
    """NaN where no mapping covers the stored value. The first that does is used."""
    values = np.full(stored.shape, np.nan)
    for mapping in reversed(mappings):
        kind = "DoubleFloat" if stored.dtype.kind == "f" else ""
        first = number(mapping, f"{kind}RealWorldValueFirstValueMapped", -np.inf)
        last = number(mapping, f"{kind}RealWorldValueLastValueMapped", np.inf)
        if stored.dtype.kind == "i" and first > last:
            first -= 2**16  # A signed value that was written as unsigned.
        covered = (stored >= first) & (stored <= last)
        table = _lookup_values(mapping)
        if table.size and table.size == last - first + 1:
            values[covered] = table[(stored[covered] - first).astype(int)]
        elif "RealWorldValueSlope" in mapping and not table.size:
            slope = number(mapping, "RealWorldValueSlope", 1)
            offset = number(mapping, "RealWorldValueIntercept", 0)
            values[covered] = stored[covered].astype(float) * slope + offset
        else:
            raise InputError("Its mapping to real-world values is incomplete. Export it again.")
    return values


def _lookup_values(mapping: Dataset) -> Array:
    table = mapping.get("RealWorldValueLUTData")
    if isinstance(table, bytes):  # Stored as UN, since it is over 64 KB.
        return np.frombuffer(table, "<f8")
    return np.atleast_1d(np.array([] if table is None else table, float))


def _modality_transform(dataset: Dataset, frame: int) -> Transform:
    group = frame_group(dataset, frame, "PixelValueTransformationSequence")
    if tables := lookup_tables(group, "ModalityLUTSequence"):
        first, table, white = read_table(tables[0], dataset, bool(dataset.PixelRepresentation))
        transform = Transform(_unit(text(tables[0], "ModalityLUTType")), table=table, first=first)
        ends = np.array([0, white])
    else:
        transform = _rescale(dataset, group)
        levels = 2 ** int(number(dataset, "BitsStored", 1))
        lowest = -levels // 2 if dataset.get("PixelRepresentation") else 0
        ends = transform.apply(np.array([lowest, lowest + levels - 1]))
    inverse = (
        dataset.PhotometricInterpretation == "MONOCHROME1"
        or text(dataset, "PresentationLUTShape") == "INVERSE"
    )
    # A physical unit means the same however it is to be shown.
    if inverse and transform.unit not in ("HU", CELSIUS):
        return replace(transform, mirror=float(ends.sum()))
    return transform


def padding_range(dataset: Dataset, transform: Transform) -> tuple[float, float] | None:
    """The lowest and highest measured value that only fills the frame around the picture."""
    keywords = [
        key
        for key in ("PixelPaddingValue", "PixelPaddingRangeLimit")
        if isinstance(dataset.get(key), int)
    ]
    if not keywords:
        return None
    stored = np.array([dataset.get(key) for key in keywords])
    ends = transform.apply(stored.astype("i2" if dataset.PixelRepresentation else "u2"))
    return float(ends.min()), float(ends.max())


def _rescale(dataset: Dataset, group: Dataset) -> Transform:
    if text(dataset, "Modality") == "RTDOSE":
        return Transform(
            text(dataset, "DoseUnits").capitalize(), number(dataset, "DoseGridScaling", 1)
        )
    slope, intercept = number(group, "RescaleSlope", 1), number(group, "RescaleIntercept", 0)
    if slope == 0 or not np.isfinite([slope, intercept]).all():
        raise InputError(
            f"Its rescale slope is {slope:g}, which erases the image. Export it again."
        )
    stated = (
        text(dataset, "Units") if text(dataset, "Modality") == "PT" else text(group, "RescaleType")
    )
    is_hu = text(dataset, "Modality") == "CT" and "RescaleIntercept" in group
    note = ""
    if text(dataset, "Modality") == "CT" and not is_hu:
        note = "This CT has no rescale, so its values are not known to be HU."
    # Scanners that write "US", for unspecified, still subtract about 1024 to give HU.
    if is_hu and (not stated or (stated == "US" and intercept <= -1000)):
        note = "Its rescale is of unspecified type, and is taken to give HU." if stated else ""
        stated = "HU"
    return Transform(_unit(stated), slope, intercept, note=note)


def _unit(stated: str) -> str:
    return _UNITS.get(stated, stated)


def lookup_tables(group: Dataset, sequence: str) -> list[Dataset]:
    return [item for item in items(group, sequence) if item.get("LUTDescriptor")]


def read_table(item: Dataset, dataset: Dataset, signed: bool) -> tuple[int, Array, int]:
    """The first value mapped, the entries, and the top of their range.

    That comes from the entries, because descriptors often claim 16 bits for 10 or 12.
    """
    length, first, _ = (int(value) for value in item.LUTDescriptor)
    length = length % 2**16 or 2**16
    data = item.LUTData
    if isinstance(data, bytes):
        order = "<" if dataset.file_meta.TransferSyntaxUID.is_little_endian else ">"
        data = np.frombuffer(data, f"{order}u2" if len(data) >= 2 * length else "u1")
    first = (first + 2**15) % 2**16 - 2**15 if signed else first % 2**16
    table = np.atleast_1d(np.array(data, np.int32))[:length] % 2**16
    return first, table, max(1, 2 ** int(table.max()).bit_length() - 1)


def file_windows(dataset: Dataset, transform: Transform) -> tuple[DisplayWindow, ...]:
    """The file's VOI tables and windows, on measured values."""
    if not text(dataset, "PhotometricInterpretation").startswith("MONOCHROME"):
        return ()
    group = frame_group(dataset, 0, "FrameVOILUTSequence")
    windows = []
    signed = transform.table is None and (
        transform.intercept < 0 or dataset.get("PixelRepresentation") == 1
    )
    for item in lookup_tables(group, "VOILUTSequence"):
        first, table, white = read_table(item, dataset, signed)
        name = text(item, "LUTExplanation") or "File's curve"
        windows.append(DisplayWindow(name, first, first + len(table) - 1, table / white))
    names = np.atleast_1d(group.get("WindowCenterWidthExplanation") or []).tolist()
    pairs = zip(
        numbers(group, "WindowCenter").tolist(),
        numbers(group, "WindowWidth").tolist(),
        strict=False,
    )
    for index, (centre, width) in enumerate(pairs):
        name = names[index] if index < len(names) and names[index] else f"File's window {index + 1}"
        windows.append(_window(name, centre, width, text(group, "VOILUTFunction")))
    return tuple(
        _mirrored(window, transform.mirror) for window in windows if window.low < window.high
    )


def _window(name: str, centre: float, width: float, function: str) -> DisplayWindow:
    if function == "SIGMOID":
        curve = 1 / (1 + np.exp(-4 * np.linspace(-1.5, 1.5, 256)))
        return DisplayWindow(name, centre - 1.5 * width, centre + 1.5 * width, curve)
    shorter = function != "LINEAR_EXACT" and width > 2
    return DisplayWindow(name, centre - width / 2, centre + width / 2 - shorter)


def _mirrored(window: DisplayWindow, mirror: float | None) -> DisplayWindow:
    if mirror is None:
        return window
    curve = None if window.curve is None else 1 - window.curve[::-1]
    return DisplayWindow(window.name, mirror - window.high, mirror - window.low, curve)
