"""Stored pixel values. imagecodecs decompresses them, since it lets other threads run meanwhile."""

import re
import struct

import imagecodecs
import numpy as np
from pydicom import Dataset, uid
from pydicom.encaps import get_frame
from pydicom.pixels import convert_color_space, pixel_array

from cadgui.arrays import Array
from cadgui.errors import InputError
from cadgui.imaging.dicom.datasets import frame_count

_LOSSY_JPEG = (uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit)
_COMPRESSED = (*uid.JPEGTransferSyntaxes, *uid.JPEGLSTransferSyntaxes, uid.RLELossless)
_JPEG_FRAME_HEADER = re.compile(rb"\xff[\xc0-\xc3\xf7]\0[\x0b\x11](.{6})", re.DOTALL)
_CUT_SHORT = "Its pixels are damaged or cut short. Copy or export it again."


def check_syntax(syntax: uid.UID) -> None:
    if syntax not in (
        *uid.UncompressedTransferSyntaxes,
        *_COMPRESSED,
        *uid.JPEG2000TransferSyntaxes,
    ):
        raise InputError(f"It is compressed as {syntax.name}. Export it uncompressed.")


def stored_values(dataset: Dataset, frame: int) -> Array:
    """(rows, columns), or (rows, columns, 3) as RGB, in the machine's byte order."""
    syntax = dataset.file_meta.TransferSyntaxUID
    check_syntax(syntax)
    if not any(f"{kind}PixelData" in dataset for kind in ("", "Float", "DoubleFloat")):
        raise InputError(_CUT_SHORT)
    if not syntax.is_encapsulated:
        values = pixel_array(dataset, index=frame)
        return values.astype(values.dtype.newbyteorder("="), copy=False)
    data = get_frame(dataset.PixelData, frame, number_of_frames=frame_count(dataset))
    is_ybr = dataset.PhotometricInterpretation.startswith("YBR_FULL")
    if syntax == uid.RLELossless:
        values = _run_length(data, dataset)
    elif syntax in uid.JPEG2000TransferSyntaxes:
        values = _jpeg_2000(_unpadded(data, b"\xff\x93"), dataset)
    else:
        values = _jpeg(_unpadded(data, b"\xff\xda"), dataset, syntax)
    if is_ybr and syntax not in _LOSSY_JPEG and not _has_colour_transform(data, syntax):
        return convert_color_space(values, "YBR_FULL", "RGB")
    return values


def _unpadded(data: bytes, start_of_scan: bytes) -> bytes:
    """The stream up to its end marker. Without one, the codecs would make up the rest."""
    end = data.rfind(b"\xff\xd9")
    if end <= data.rfind(start_of_scan):
        raise InputError(_CUT_SHORT)
    return data[: end + 2]


def _run_length(data: bytes, dataset: Dataset) -> Array:
    kind = np.dtype(f"u{dataset.BitsAllocated // 8}")
    planes = np.frombuffer(imagecodecs.dicomrle_decode(data, kind), kind)
    planes = planes.reshape(dataset.SamplesPerPixel, -1)[:, : dataset.Rows * dataset.Columns]
    values = planes.T.reshape(dataset.Rows, dataset.Columns, -1)
    return _keep_bits(values[..., 0] if len(planes) == 1 else values, dataset, dataset.BitsStored)


def _jpeg(data: bytes, dataset: Dataset, syntax: uid.UID) -> Array:
    sizes = [struct.unpack(">xHHB", found) for found in _JPEG_FRAME_HEADER.findall(data)]
    if _size(dataset) not in sizes:
        raise InputError(_CUT_SHORT)
    if syntax in uid.JPEGLSTransferSyntaxes:
        values = imagecodecs.jpegls_decode(data)
    else:
        # libjpeg would take RGB for YCbCr, which is right only where a marker says so.
        marked = re.search(rb"JFIF|Adobe.{6}\x01", data[:256], re.DOTALL)
        as_stored = syntax not in _LOSSY_JPEG or (
            dataset.PhotometricInterpretation == "RGB" and not marked
        )
        space = "RGB" if dataset.SamplesPerPixel == 3 and as_stored else None
        values = imagecodecs.jpeg_decode(data, colorspace=space, outcolorspace=space)
    return _keep_bits(values, dataset, dataset.BitsStored)


def _jpeg_2000(data: bytes, dataset: Dataset) -> Array:
    start = data.index(b"\xff\x4f\xff\x51")
    right, bottom, left, top, channels, depth = struct.unpack_from(">8x4I16xHB", data, start)
    if (bottom - top, right - left, channels) != _size(dataset):
        raise InputError(_CUT_SHORT)
    values = imagecodecs.jpeg2k_decode(data[start:], verbose=0)
    if (values.dtype.kind == "i") == bool(dataset.PixelRepresentation):
        return values
    # Some writers give the codestream the wrong sign, and keep two's complement in its bits.
    bits = (depth & 0x7F) + 1
    if values.max() < 2**dataset.BitsStored:
        bits = min(bits, dataset.BitsStored)
    return _keep_bits(values, dataset, bits)


def _has_colour_transform(data: bytes, syntax: uid.UID) -> bool:
    """Whether a JPEG 2000 codestream turns its own samples into RGB, whatever the header says."""
    return syntax in uid.JPEG2000TransferSyntaxes and data[data.index(b"\xff\x52") + 8] == 1


def _size(dataset: Dataset) -> tuple[int, int, int]:
    return dataset.Rows, dataset.Columns, dataset.SamplesPerPixel


def _keep_bits(values: Array, dataset: Dataset, bits: int) -> Array:
    """The lowest `bits` of each value, as a signed number if the header says so."""
    size = max(values.itemsize, dataset.BitsAllocated // 8)
    values = values.astype(f"{'i' if dataset.PixelRepresentation else 'u'}{size}")
    spare = 8 * size - bits
    return values << spare >> spare if spare > 0 else values
