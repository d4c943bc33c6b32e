"""TIFF pictures and stacks, with ImageJ's calibration and thermal cameras' exports."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from cadgui.arrays import Array
from cadgui.errors import InputError
from cadgui.imaging.header import Header
from cadgui.imaging.image import CELSIUS, GREY, Image, Spacing, with_hu_if_air
from cadgui.imaging.pictures import Samples, samples_image
from cadgui.imaging.thermal.conversion import stated_unit, to_celsius, typical_value
from cadgui.limits import check_shape

_UNITS_MM = {
    **dict.fromkeys(("mm", "millimeter", "millimeters", "millimetre"), 1.0),
    **dict.fromkeys(("um", "µm", "micron", "microns", "\\u00b5m"), 1e-3),
    **{"cm": 10.0, "m": 1e3, "nm": 1e-6},
}
_ROOM_TO_BODY = (10, 45)
_SCENE_LIMITS = (-40, 80)
_NO_CALIBRATION = 20


def read_tiff(path: Path) -> Image:
    samples = read_tiff_samples(path)
    with tifffile.TiffFile(path) as file:
        page, imagej = file.pages.first, file.imagej_metadata
        spacing, source = _spacing(file)
        values, is_calibrated = samples.values, _is_calibrated(imagej or {})
        # ImageJ measures stored values, whatever colour table or inversion it shows them in.
        if imagej is not None:
            samples = replace(samples, colour_table=None)
        elif page.photometric == tifffile.PHOTOMETRIC.MINISWHITE and values.dtype.kind in "bu":
            flipped = ~values if values.dtype.kind == "b" else 2**page.bitspersample - 1 - values
            samples = replace(samples, values=flipped)
        description = page.description
    image = samples_image(samples, Header("TIFF", files=(path,) * len(values)))
    image = image.replace(spacing_mm=spacing, spacing_source=source)
    if imagej and is_calibrated:
        return _in_imagej_unit(image, values, str(imagej.get("vunit", "")))
    if values.dtype.kind == "f" and values.ndim == 3:
        return _as_temperatures(image, values, stated_unit(description))
    return image


def read_tiff_samples(path: Path) -> Samples:
    """Stored values after any calibration. Neither a colour table nor WhiteIsZero is applied."""
    with tifffile.TiffFile(path) as file:
        page, series = file.pages.first, file.series[0]
        rows, columns, channels = page.imagelength, page.imagewidth, page.samplesperpixel
        check_shape(series.size // max(1, rows * columns * channels), rows, columns)
        alike = [other for other in file.series if other.shape == series.shape]
        check_shape(len(alike), rows, columns)
        values = np.stack([_complete_series(other, file.filehandle.size) for other in alike])
        orientation, table = page.tags.valueof("Orientation"), page.colormap
        imagej, notes = file.imagej_metadata or {}, _stack_notes(series)
        if others := len(file.series) - len(alike):
            notes += (f"Pictures of another size in the file that are left out: {others}.",)
    if page.planarconfig == tifffile.PLANARCONFIG.SEPARATE:
        values = np.moveaxis(values.reshape(-1, channels, rows, columns), 1, -1)
    values = values.reshape(-1, rows, columns, channels)
    if channels == 2:
        notes += ("Its second channel is left out.",)
    kind = tifffile.PHOTOMETRIC(page.photometric).name
    if kind in ("MINISBLACK", "MINISWHITE", "PALETTE") and channels <= 2:
        values = _calibrated(values[..., 0], imagej) if _is_calibrated(imagej) else values[..., 0]
    elif kind != "RGB" and not (kind == "YCBCR" and page.compression == tifffile.COMPRESSION.JPEG):
        raise InputError("Its channels are neither grey nor RGB. Save it as one of those.")
    if kind == "PALETTE" and table is not None and not _is_calibrated(imagej):
        values = values.astype(np.uint8) if values.dtype.kind == "b" else values
        table = (table >> 8 if table.max() > 255 else table).T.astype(np.uint8)
    else:
        table = None
    return Samples(values, orientation, table, notes=notes).turned(orientation or 1)


def _complete_series(series: tifffile.TiffPageSeries, file_size: int) -> Array:
    """tifffile would fill the missing parts of a damaged file with zeros."""
    for page in series.pages:
        if page is None or np.add(page.dataoffsets, page.databytecounts).max() > file_size:
            raise InputError("The file is cut short. Copy or export it again.")
    return series.asarray(maxworkers=1)


def _stack_notes(series: tifffile.TiffPageSeries) -> tuple[str, ...]:
    sizes = [
        size for axis, size in zip(series.axes, series.shape, strict=True) if axis not in "YXS"
    ]
    if sum(size > 1 for size in sizes) < 2:
        return ("Its channels are counted as frames.",) * ("C" in series.axes)
    layout = " x ".join(map(str, sizes))
    return (f"Its {layout} time points, slices or channels are all counted as frames.",)


def _is_calibrated(imagej: dict[str, Any]) -> bool:
    return imagej.get("cf", _NO_CALIBRATION) != _NO_CALIBRATION


def _calibrated(stored: Array, imagej: dict[str, Any]) -> Array:
    """By the numbers of ImageJ's CurveFitter. Signed pixels are a line with an offset of -32768."""
    terms = [float(imagej[f"c{index}"]) for index in range(5) if f"c{index}" in imagej]
    x = stored.astype(float)
    if imagej["cf"] in (0, 1, 2, 3) and len(terms) >= imagej["cf"] + 2:
        return np.polynomial.polynomial.polyval(x, terms[: imagej["cf"] + 2])
    if imagej["cf"] == 4:
        return terms[0] * np.exp(terms[1] * x)
    if imagej["cf"] == 5:
        return terms[0] * x ** terms[1]
    raise InputError("Its ImageJ calibration is of a rare kind. Convert it to 32-bit in ImageJ.")


def _in_imagej_unit(image: Image, values: Array, name: str) -> Image:
    name = re.sub(r"\\u([0-9A-Fa-f]{4})", lambda code: chr(int(code[1], 16)), name).strip()
    if unit := stated_unit(f"({name})"):
        return _as_temperatures(image, values, unit)
    if re.match("HU$|Hounsfield", name, re.IGNORECASE):
        return image.replace(unit="HU", modality="CT")
    is_named = name.lower() not in ("", "gray value", GREY)
    return image.replace(unit=name) if is_named else with_hu_if_air(image, values[0])


def _spacing(file: tifffile.TiffFile) -> tuple[Spacing | None, str]:
    """Any other TIFF resolution is a print size, which says nothing of the patient."""
    imagej = file.imagej_metadata or {}
    if unit := _UNITS_MM.get(str(imagej.get("unit")).lower()):
        across, down = file.pages.first.resolution
        height_unit = _UNITS_MM.get(str(imagej.get("yunit")).lower(), unit)
        return (height_unit / down, unit / across), "ImageJ calibration"
    ome = dict(re.findall(r'PhysicalSize(\w+)="([^"]*)"', file.ome_metadata or "")[::-1])
    sizes = [
        float(ome.get(axis, 0)) * _UNITS_MM.get(ome.get(f"{axis}Unit", "um"), 0) for axis in "YX"
    ]
    return ((sizes[0], sizes[1]), "OME pixel size") if min(sizes) > 0 else (None, "")


def _as_temperatures(image: Image, values: Array, unit: str) -> Image:
    """Float TIFF is how thermal software exports degrees, mostly without saying so."""
    if unit:
        return image.replace(to_celsius(values, unit), unit=CELSIUS, modality="TG")
    if not _ROOM_TO_BODY[0] < typical_value(values) < _ROOM_TO_BODY[1]:
        return image
    low, high = np.nanpercentile(values, [0.5, 99.5])
    if low < _SCENE_LIMITS[0] or high > _SCENE_LIMITS[1]:
        return image
    note = f"The file gives no unit. Its values, {low:.1f} to {high:.1f}, are taken as °C."
    return image.replace(unit=CELSIUS, modality="TG").with_note(note)
