"""TIFF pictures and stacks, including thermal cameras' float and raw-count exports."""

from pathlib import Path

import numpy as np
import tifffile

from cadgui.arrays import Array
from cadgui.errors import InputError
from cadgui.imaging.header import Header
from cadgui.imaging.image import CELSIUS, Frames, Image, Spacing
from cadgui.imaging.pictures import frame_of, upright
from cadgui.imaging.thermal.conversion import stated_unit, to_celsius, typical_value
from cadgui.imaging.thermal.palettes import recognise_false_colour
from cadgui.limits import check_shape

_IMAGEJ_UNITS_MM = {"mm": 1, "cm": 10, "um": 1e-3, "micron": 1e-3, "\\u00B5m": 1e-3}
_ROOM_TO_BODY = (10, 45)
_SCENE_LIMITS = (-40, 80)


def read_tiff(path: Path) -> Image:
    samples, orientation = read_tiff_samples(path)
    frames = [frame_of(page) for page in samples]
    with tifffile.TiffFile(path) as file:
        description = file.pages.first.description
        spacing = _imagej_spacing(file)
    header = Header("TIFF", exif_orientation=orientation or 1, files=(path,) * len(frames))
    image = Image(
        Frames((len(frames), samples.shape[1], samples.shape[2]), frames.__getitem__),
        spacing_mm=spacing,
        spacing_source="ImageJ calibration",
        header=header,
    )
    if samples.dtype.kind == "f" and samples.ndim == 3:
        return _as_temperatures(image, samples, stated_unit(description))
    return recognise_false_colour(image)


def read_tiff_samples(path: Path) -> tuple[Array, int | None]:
    """Upright (frames, rows, columns[, channels]) samples, and the orientation if there is one."""
    with tifffile.TiffFile(path) as file:
        page, series = file.pages.first, file.series[0]
        rows, columns, channels = page.imagelength, page.imagewidth, page.samplesperpixel
        check_shape(series.size // max(1, rows * columns * channels), rows, columns)
        alike = [other for other in file.series if other.shape == series.shape]
        check_shape(len(alike), rows, columns)
        samples = np.stack([_complete_series(other, file.filehandle.size) for other in alike])
        orientation = page.tags.valueof("Orientation")
        colours = page.colormap
    if page.planarconfig == tifffile.PLANARCONFIG.SEPARATE:
        samples = np.moveaxis(samples.reshape(-1, channels, rows, columns), 1, -1)
    samples = samples.reshape(-1, rows, columns, channels)
    samples = _by_photometric(samples, page, colours)
    return np.stack([upright(frame, orientation or 1) for frame in samples]), orientation


def _complete_series(series: tifffile.TiffPageSeries, file_size: int) -> Array:
    """tifffile would fill the missing parts of a damaged file with zeros."""
    for page in series.pages:
        if page is None or np.add(page.dataoffsets, page.databytecounts).max() > file_size:
            raise InputError("The file is cut short. Copy or export it again.")
    return series.asarray(maxworkers=1)


def _by_photometric(samples: Array, page: tifffile.TiffPage, colours: Array | None) -> Array:
    kind, first = tifffile.PHOTOMETRIC(page.photometric).name, samples[..., 0]
    if kind == "RGB" or (kind == "YCBCR" and page.compression == tifffile.COMPRESSION.JPEG):
        return samples
    if kind == "PALETTE" and colours is not None:
        return (colours >> 8 if colours.max() > 255 else colours).T.astype(np.uint8)[first]
    if kind not in ("MINISBLACK", "MINISWHITE") or samples.shape[3] > 2:
        raise InputError("Its channels are neither grey nor RGB. Save it as one of those.")
    if kind == "MINISWHITE" and first.dtype.kind in "bu":
        return ~first if first.dtype.kind == "b" else 2**page.bitspersample - 1 - first
    return first


def _imagej_spacing(file: tifffile.TiffFile) -> Spacing | None:
    """Any other TIFF resolution is a print size, which says nothing of the patient."""
    unit = _IMAGEJ_UNITS_MM.get((file.imagej_metadata or {}).get("unit", ""))
    if unit is None:
        return None
    across, down = file.pages.first.resolution
    return unit / down, unit / across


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
    return image.replace(unit=CELSIUS, modality="TG", notes=(note,))
