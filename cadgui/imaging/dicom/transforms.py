"""DICOM's pixel transforms: from stored to measured values, and windows to display those."""

from dataclasses import dataclass, replace

import numpy as np
from pydicom import Dataset, uid

from cadgui.arrays import Array
from cadgui.errors import InputError
from cadgui.imaging.dicom.datasets import frame_group, items, number, numbers, text
from cadgui.imaging.header import DisplayWindow
from cadgui.imaging.image import CELSIUS, GREY

_UNITS = {"": GREY, "US": GREY, "1": GREY, "Cel": CELSIUS, "DEGC": CELSIUS, "[hnsf'U]": "HU"}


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

    def apply(self, stored: Array) -> Array:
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
    if not text(dataset, "PhotometricInterpretation").startswith("MONOCHROME"):
        return Transform()
    group = frame_group(dataset, frame, "PixelValueTransformationSequence")
    if tables := lookup_tables(group, "ModalityLUTSequence"):
        first, table, white = read_table(tables[0], dataset, bool(dataset.PixelRepresentation))
        transform = Transform(_unit(text(tables[0], "ModalityLUTType")), table=table, first=first)
        ends = np.array([0, white])
    else:
        transform = _rescale(dataset, frame, group)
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


def _rescale(dataset: Dataset, frame: int, group: Dataset) -> Transform:
    if text(dataset, "Modality") == "RTDOSE":
        return Transform(
            text(dataset, "DoseUnits").capitalize(), number(dataset, "DoseGridScaling", 1)
        )
    if dataset.get("SOPClassUID") == uid.ParametricMapStorage:
        mapping = frame_group(dataset, frame, "RealWorldValueMappingSequence")
        code = "".join(
            text(item, "CodeValue") for item in items(mapping, "MeasurementUnitsCodeSequence")
        )
        return Transform(
            _unit(code),
            number(mapping, "RealWorldValueSlope", 1),
            number(mapping, "RealWorldValueIntercept", 0),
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
    # Scanners that write "US", for unspecified, still subtract about 1024 to give HU.
    if is_hu and (not stated or (stated == "US" and intercept <= -1000)):
        stated = "HU"
    return Transform(_unit(stated), slope, intercept)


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
