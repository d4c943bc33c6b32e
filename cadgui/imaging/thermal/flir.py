"""The temperatures inside a FLIR radiometric JPEG, on the sensor's own grid.

flyr converts the counts. The records are found here, since it knows only one byte order of each.
"""

import struct
from io import BytesIO
from pathlib import Path

import numpy as np
from flyr.thermal import parse_camera_info, parse_raw_data
from flyr.thermogram import FlyrThermogram

from cadgui.arrays import Array
from cadgui.errors import InputError
from cadgui.imaging.header import Header
from cadgui.imaging.image import CELSIUS, Image
from cadgui.imaging.thermal.conversion import ZERO_CELSIUS_K

# Name, flyr's key, unit, and the range outside which the setting is probably a slip.
_SETTINGS = (
    ("Emissivity", "emissivity", "", 0.9, 1),
    ("Distance", "object_distance", " m", 0, 10),
    ("Reflected temperature", "reflected_apparent_temperature", " °C", -20, 60),
    ("Air temperature", "atmospheric_temperature", " °C", -20, 60),
    ("Relative humidity", "relative_humidity", "", 0, 1),
    ("Window transmission", "ir_window_transmission", "", 0.3, 1),
)
_COUNTS, _CAMERA = 1, 32
_BIG_ENDIAN = b"\0\2"
_CUT_SHORT = "Its temperatures are damaged or cut short. Copy or export it again."


def read_flir(path: Path, segments: list[bytes]) -> Image | None:
    """The image in °C from a JPEG's FLIR segments. None if the camera saved no raw counts."""
    records = _records(segments)
    if _COUNTS not in records:
        return None
    if _CAMERA not in records:
        raise InputError(_CUT_SHORT)
    camera = parse_camera_info(BytesIO(_little_endian(records[_CAMERA], "u4")), (0, 0, 0, 0))
    if camera["relative_humidity"] > 2:  # Some cameras store a percentage.
        camera["relative_humidity"] /= 100
    with np.errstate(all="ignore"):
        celsius = FlyrThermogram(_counts(records[_COUNTS]), camera).celsius
    shown, notes = {}, []
    for name, key, unit, low, high in _SETTINGS:
        value = round(camera[key] - (ZERO_CELSIUS_K if "°" in unit else 0), 2)
        shown[name] = f"{value:g}{unit}"
        if not low <= value <= high:
            notes.append(
                f"The camera's {name.lower()} was set to {shown[name]}, outside the {low:g} to "
                f"{high:g}{unit} usual for skin. Every temperature depends on it."
            )
    if not np.isfinite(celsius).any():
        raise InputError("Its camera settings give no temperatures. Export them as a matrix.")
    header = Header("FLIR radiometric JPEG", camera=shown, files=(path,))
    celsius = np.where(np.isfinite(celsius), celsius, np.nan)
    return Image(celsius, CELSIUS, notes=tuple(notes), header=header)


def _records(segments: list[bytes]) -> dict[int, bytes]:
    """By their type. The layout is the one that ExifTool documents."""
    parts = {segment[6]: segment[8:] for segment in segments}
    if sorted(parts) != list(range(segments[0][7] + 1)):
        raise InputError(_CUT_SHORT)
    data = b"".join(part for _, part in sorted(parts.items()))
    # The format's version, about 100, shows the index's byte order.
    order = ">" if data[20:22] == b"\0\0" else "<"
    start, count = struct.unpack_from(f"{order}II", data, 24)
    entries = struct.iter_unpack(f"{order}H10xII12x", data[start : start + 32 * count])
    return {kind: data[offset : offset + length] for kind, offset, length in entries}


def _little_endian(record: bytes, word: str) -> bytes:
    if not record.startswith(_BIG_ENDIAN):
        return record
    words = np.frombuffer(record, word, len(record) // np.dtype(word).itemsize)
    return words.byteswap().tobytes()


def _counts(record: bytes) -> Array:
    is_png = record[32:36] == b"\x89PNG"
    record = _little_endian(record[:32], "u2") + record[32:] if is_png else record
    counts = parse_raw_data(BytesIO(_little_endian(record, "u2")), (0, 0, 0, len(record)))[2]
    counts = counts.astype(np.uint16)
    # Nothing states a PNG's byte order, and cameras differ. The wrong one is sheer noise.
    orders = (counts, counts.byteswap()) if is_png else (counts,)
    return min((it.astype(np.int64) for it in orders), key=lambda it: abs(np.diff(it)).mean())
