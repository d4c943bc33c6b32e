"""The temperatures inside a FLIR radiometric JPEG, on the sensor's own grid."""

from pathlib import Path

import flyr
import numpy as np

from cadgui.formats import open_unpacked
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
    ("DisplayWindow transmission", "ir_window_transmission", "", 0.3, 1),
)


def read_flir(path: Path) -> Image | None:
    """The image in °C, with a warning for each unlikely setting. None if it has no raw counts."""
    with open_unpacked(path) as file:
        try:
            thermogram = flyr.unpack(file)
        except KeyError:
            return None
    with np.errstate(all="ignore"):
        celsius = thermogram.celsius
    shown, notes = {}, []
    for name, key, unit, low, high in _SETTINGS:
        value = round(thermogram.metadata[key] - (ZERO_CELSIUS_K if "°" in unit else 0), 2)
        shown[name] = f"{value:g}{unit}"
        if not low <= value <= high:
            notes.append(
                f"The camera's {name.lower()} was set to {shown[name]}, outside the {low:g} to "
                f"{high:g}{unit} usual for skin. Every temperature depends on it."
            )
    header = Header("FLIR radiometric JPEG", camera=shown, files=(path,))
    celsius = np.where(np.isfinite(celsius), celsius, np.nan)
    return Image(celsius, CELSIUS, notes=tuple(notes), header=header)
