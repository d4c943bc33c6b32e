"""The temperatures inside a FLIR radiometric JPEG, on the sensor's own grid."""

from collections.abc import Mapping
from pathlib import Path

import flyr
import numpy as np

from cadgui.arrays import Array
from cadgui.formats import open_unpacked
from cadgui.imaging.thermal.units import ZERO_CELSIUS_K

# Name, flyr's key, unit, and the range outside which the setting is probably a slip.
_SETTINGS = (
    ("Emissivity", "emissivity", "", 0.9, 1),
    ("Distance", "object_distance", " m", 0, 10),
    ("Reflected temperature", "reflected_apparent_temperature", " °C", -20, 60),
    ("Air temperature", "atmospheric_temperature", " °C", -20, 60),
    ("Relative humidity", "relative_humidity", "", 0, 1),
    ("Window transmission", "ir_window_transmission", "", 0.3, 1),
)


def read_flir(path: Path) -> tuple[Array, dict[str, str], tuple[str, ...]] | None:
    """Degrees Celsius, the camera's settings, and a warning for each unlikely one.

    None if the camera saved only a picture.
    """
    with open_unpacked(path) as file:
        try:
            thermogram = flyr.unpack(file)
        except KeyError:
            return None
    with np.errstate(all="ignore"):
        celsius = thermogram.celsius
    return np.where(np.isfinite(celsius), celsius, np.nan), *_settings(thermogram.metadata)


def _settings(metadata: Mapping[str, float]) -> tuple[dict[str, str], tuple[str, ...]]:
    shown, notes = {}, []
    for name, key, unit, low, high in _SETTINGS:
        value = round(metadata[key] - (ZERO_CELSIUS_K if "°" in unit else 0), 2)
        shown[name] = f"{value:g}{unit}"
        if not low <= value <= high:
            notes.append(
                f"The camera's {name.lower()} was set to {shown[name]}, outside the {low:g} to "
                f"{high:g}{unit} usual for skin. Every temperature depends on it."
            )
    return shown, tuple(notes)
