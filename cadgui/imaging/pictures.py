"""BMP, PNG, JPEG and Netpbm pictures at their full bit depth, and colour as measured values."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import PIL.Image

from cadgui.arrays import Array
from cadgui.errors import InputError
from cadgui.formats import open_unpacked
from cadgui.imaging.header import Header
from cadgui.imaging.image import Frame, Image
from cadgui.imaging.thermal.palettes import recognise_false_colour
from cadgui.limits import MAX_PIXELS, check_shape

ORIENTATION_TAG = 274


@contextmanager
def open_picture(path: Path) -> Iterator[PIL.Image.Image]:
    """A picture whose header has been read and checked, and whose pixels have not."""
    with open_unpacked(path) as file:
        try:
            picture = PIL.Image.open(file, formats=["PNG", "JPEG", "BMP", "PPM"])  # type: ignore[arg-type]
        except PIL.Image.DecompressionBombError as error:
            raise InputError(
                f"The image is too large; the limit is {MAX_PIXELS:,} pixels. Crop or reduce it."
            ) from error
        except OSError as error:
            raise InputError(
                "Its header is damaged, or of a rare kind. Save it again as PNG."
            ) from error
        check_shape(1, picture.height, picture.width)
        yield picture


def read_picture(path: Path) -> Image:
    with open_picture(path) as picture:
        markers = getattr(picture, "applist", [])
        if any(name == "APP1" and data.startswith(b"FLIR\0") for name, data in markers):
            from cadgui.imaging.thermal.flir import read_flir

            if image := read_flir(path):
                turn = picture.getexif().get(ORIENTATION_TAG, 1)
                header = replace(image.header, exif_orientation=turn)
                return image.replace(upright(image.pixels, turn), header=header)
    samples, orientation = read_samples(path)
    pixels, colour = frame_of(samples)
    header = Header(str(picture.format), exif_orientation=orientation or 1, files=(path,))
    return recognise_false_colour(Image(pixels, colour=colour, header=header))


def read_samples(path: Path, as_mask: bool = False) -> tuple[Array, int | None]:
    """Upright (rows, columns[, channels]) samples, and the EXIF orientation if there is one.

    Read `as_mask`, a palette picture of a few colours gives their indices, which are its labels.
    """
    with open_picture(path) as picture:
        samples = _samples(picture, path, as_mask)
        orientation = picture.getexif().get(ORIENTATION_TAG)
    return upright(samples, orientation or 1), orientation


def upright(samples: Array, orientation: int) -> Array:
    """Apply an EXIF orientation to the first two axes."""
    if orientation in (5, 6, 7, 8):
        samples = samples.swapaxes(0, 1)
    down = -1 if orientation in (3, 4, 7, 8) else 1
    across = -1 if orientation in (2, 3, 6, 7) else 1
    return np.ascontiguousarray(samples[::down, ::across])


def _samples(picture: PIL.Image.Image, path: Path, as_mask: bool) -> Array:
    deep_png = picture.format == "PNG" and ";16" in str(getattr(picture, "tile", ""))
    # Pillow cuts 16-bit colour PNG to 8 bits, and rescales Netpbm that is not 8 or 16 bits deep.
    if (deep_png and picture.mode != "I;16") or (picture.format == "PPM" and picture.mode != "1"):
        picture.load()  # OpenCV would not say what is wrong with a damaged file
        with open_unpacked(path) as file:
            samples = cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_UNCHANGED)
        assert samples is not None
        return samples if samples.ndim == 2 else samples[..., [2, 1, 0, 3][: samples.shape[2]]]
    is_labels = as_mask and picture.mode == "P" and 2 < len(picture.getcolors() or ()) < 32
    if picture.mode in ("CMYK", "YCbCr", "P") and not is_labels:
        picture = picture.convert("RGB")
    return np.array(picture.convert("L") if picture.mode == "1" else picture)


def frame_of(samples: Array) -> Frame:
    """From (rows, columns) grey, or grey + alpha, RGB or RGBA on a third axis. Alpha is dropped.

    Colour is measured as its Rec. 601 luma, at the samples' own depth.
    """
    if samples.ndim == 2:
        return Frame(samples.astype(np.uint8) if samples.dtype.kind == "b" else samples)
    rgb = samples[..., :3]
    if samples.shape[2] < 3 or all(np.array_equal(rgb[..., 0], rgb[..., i]) for i in (1, 2)):
        return Frame(np.ascontiguousarray(samples[..., 0]))
    rgb = np.ascontiguousarray(rgb, rgb.dtype if rgb.dtype in (np.uint8, np.uint16) else np.float32)
    shown = rgb if rgb.dtype == np.uint8 else (rgb * (255 / _white(rgb))).round().astype(np.uint8)
    return Frame(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), shown)


def _white(rgb: Array) -> int:
    """Deep samples often use only their lower bits."""
    return 2 ** int(np.ceil(np.nanmax(rgb))).bit_length() - 1
