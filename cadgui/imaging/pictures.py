"""BMP, PNG, JPEG and Netpbm pictures, at their full bit depth."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import PIL.Image

from cadgui.arrays import Array
from cadgui.errors import InputError
from cadgui.formats import open_unpacked
from cadgui.imaging.colour import frame_of
from cadgui.imaging.header import Header
from cadgui.imaging.image import CELSIUS, Image
from cadgui.imaging.thermal.palettes import recognise_false_colour
from cadgui.limits import check_shape

ORIENTATION_TAG = 274
PIL.Image.MAX_IMAGE_PIXELS = None  # check_shape has the limit, and words for it


@contextmanager
def open_picture(path: Path) -> Iterator[PIL.Image.Image]:
    """A picture whose header has been read and checked, and whose pixels have not."""
    with open_unpacked(path) as file:
        try:
            picture = PIL.Image.open(file, formats=["PNG", "JPEG", "BMP", "PPM"])  # type: ignore[arg-type]
        except OSError as error:
            raise InputError(
                "Its header is damaged, or of a rare kind. Save it again as PNG."
            ) from error
        check_shape(1, picture.height, picture.width)
        yield picture


def read_picture(path: Path) -> Image:
    with open_picture(path) as picture:
        markers = getattr(picture, "applist", [])
        is_flir = any(name == "APP1" and data.startswith(b"FLIR\0") for name, data in markers)
        if is_flir and (radiometric := _read_radiometric(path, picture)):
            return radiometric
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


def _read_radiometric(path: Path, picture: PIL.Image.Image) -> Image | None:
    from cadgui.imaging.thermal.flir import read_flir

    if (thermogram := read_flir(path)) is None:
        return None
    celsius, settings, notes = thermogram
    orientation = picture.getexif().get(ORIENTATION_TAG, 1)
    header = Header(
        "FLIR radiometric JPEG", camera=settings, exif_orientation=orientation, files=(path,)
    )
    return Image(upright(celsius, orientation), CELSIUS, notes=notes, header=header)
