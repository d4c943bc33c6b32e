"""BMP, PNG, JPEG and Netpbm pictures at their full bit depth, and colour as measured values."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from io import BytesIO
from pathlib import Path

import cv2
import numpy as np
import PIL.Image

from cadgui.arrays import Array
from cadgui.errors import InputError
from cadgui.formats import open_unpacked
from cadgui.imaging.header import Header
from cadgui.imaging.image import GREY, PALETTE_LEVEL, Frame, Frames, Image
from cadgui.imaging.thermal.palettes import recognise_false_colour
from cadgui.limits import MAX_PIXELS, check_shape

ORIENTATION_TAG, SOFTWARE_TAG = 274, 305
TABLE_NOTE = "Its colour table is only for display: the stored values are measured."
_RAMP_STEP = 24


@dataclass(frozen=True, eq=False)
class Samples:
    """A picture as it is stored."""

    values: Array
    """(frames, rows, columns[, channels])."""
    orientation: int | None
    """The EXIF orientation, if the file has one."""
    colour_table: Array | None = None
    """(entries, 3) RGB, where the values are indices."""
    software: str = ""
    notes: tuple[str, ...] = ()
    is_jpeg: bool = False

    def turned(self, orientation: int) -> "Samples":
        return replace(self, values=np.stack([upright(it, orientation) for it in self.values]))


@contextmanager
def open_picture(source: Path | BytesIO) -> Iterator[PIL.Image.Image]:
    """A picture whose header has been read and checked, and whose pixels have not."""
    with open_unpacked(source) if isinstance(source, Path) else nullcontext(source) as file:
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
        if picture.format == "PNG" and getattr(picture, "is_animated", False):
            raise InputError("It is an animation. Save it as a TIFF stack, or save one frame.")
        yield picture


def read_picture(path: Path, embedded: BytesIO | None = None) -> Image:
    """`embedded` is the picture, where `path` is a file that holds one among other things."""
    with open_picture(embedded or path) as picture:
        markers = getattr(picture, "applist", [])
        flir = [data for name, data in markers if name == "APP1" and data.startswith(b"FLIR\0")]
        if flir:
            from cadgui.imaging.thermal.flir import read_flir

            if image := read_flir(path, flir):
                turn = picture.getexif().get(ORIENTATION_TAG, 1)
                header = replace(image.header, exif_orientation=turn)
                return image.replace(upright(image.pixels, turn), header=header)
    samples = read_samples(embedded or path)
    if flir:
        samples = replace(samples, notes=("The camera saved a picture, but no temperatures.",))
    return samples_image(samples, Header(str(picture.format), files=(path,)))


def read_samples(source: Path | BytesIO) -> Samples:
    """The picture's one frame, upright."""
    with open_picture(source) as picture:
        values, exif = _stored_values(picture, source), picture.getexif()
        table, is_jpeg = None, picture.format == "JPEG"
        if picture.mode == "P":
            table = np.zeros((256, 3), np.uint8)
            colours = np.reshape(picture.getpalette() or [], (-1, 3))
            table[: len(colours)] = colours
    orientation = exif.get(ORIENTATION_TAG)
    values = upright(values, orientation or 1)[None]
    return Samples(values, orientation, table, str(exif.get(SOFTWARE_TAG, "")), is_jpeg=is_jpeg)


def samples_image(samples: Samples, header: Header) -> Image:
    """Measured values: the stored ones under a colour ramp, else a palette's level or the luma."""
    values, table, notes = samples.values, samples.colour_table, samples.notes
    is_ramp = table is not None and is_colour_ramp(table)
    frames = [frame_of(it if table is None else table[it]) for it in values]
    if values.ndim == 4 and values.shape[3] in (2, 4) and np.ptp(values[..., -1]):
        notes += ("Its transparency is ignored: hidden pixels are measured too.",)
    shape = len(frames), values.shape[1], values.shape[2]
    header = replace(header, exif_orientation=samples.orientation or 1)
    image = Image(Frames(shape, frames.__getitem__), notes=notes, header=header)
    if not is_ramp:
        return recognise_false_colour(image)
    # Under a thermal palette the stored values are its levels, to which a range can be given.
    is_thermal = values.dtype == np.uint8 and recognise_false_colour(image).unit != GREY
    stored = Frames(shape, lambda index: Frame(values[index], frames[index].colour))
    return image.replace(stored, unit=PALETTE_LEVEL if is_thermal else GREY).with_note(TABLE_NOTE)


def is_colour_ramp(table: Array) -> bool:
    """Whether (entries, 3) colours are a way to display values, not a photograph's own colours.

    A grey table is the picture's brightness itself.
    """
    steps = abs(np.diff(table.astype(int), axis=0)).max(axis=1)
    is_smooth = np.percentile(steps, 95) < _RAMP_STEP and np.mean(steps > 0) > 0.5
    return len(table) > 256 or bool(len(table) == 256 and is_smooth and np.ptp(table, axis=1).any())


def upright(samples: Array, orientation: int) -> Array:
    """Apply an EXIF orientation to the first two axes."""
    if orientation in (5, 6, 7, 8):
        samples = samples.swapaxes(0, 1)
    down = -1 if orientation in (3, 4, 7, 8) else 1
    across = -1 if orientation in (2, 3, 6, 7) else 1
    return np.ascontiguousarray(samples[::down, ::across])


def _stored_values(picture: PIL.Image.Image, source: Path | BytesIO) -> Array:
    deep_png = picture.format == "PNG" and ";16" in str(getattr(picture, "tile", ""))
    # Pillow cuts 16-bit colour PNG to 8 bits, and rescales Netpbm that is not 8 or 16 bits deep.
    if (deep_png and picture.mode != "I;16") or (picture.format == "PPM" and picture.mode != "1"):
        picture.load()  # OpenCV would not say what is wrong with a damaged file
        with open_unpacked(source) if isinstance(source, Path) else nullcontext(source) as file:
            file.seek(0)
            samples = cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_UNCHANGED)
        assert samples is not None
        return samples if samples.ndim == 2 else samples[..., [2, 1, 0, 3][: samples.shape[2]]]
    if picture.mode in ("CMYK", "YCbCr"):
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
