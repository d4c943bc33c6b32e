"""Seeded synthetic cases for the demo and the tests. Each has the word SYNTHETIC burnt into it."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image

from cadgui.arrays import Array, Mask
from cadgui.files import write_csv

ULTRASOUND_SHAPE = (320, 400)
ULTRASOUND_SPACING_MM = 0.1
THERMAL_SHAPE = (240, 320)

# From the skin down: where each tissue starts, as a fraction of the depth, and its echo in dB.
# They are skin, fat, gland, fat, fascia, muscle, pleura and lung.
_TISSUE_STARTS = (0.0, 0.04, 0.19, 0.70, 0.77, 0.785, 0.92, 0.94)
_TISSUE_ECHOES = (6.0, -9.0, 0.0, -9.0, 3.0, -10.0, 3.0, -16.0)


@dataclass(frozen=True)
class Phantom:
    pixels: Array
    """(rows, columns): uint8 grey levels for ultrasound, float32 °C for a thermogram."""
    mask: Mask
    """The lesion, or both breasts."""


def ultrasound_phantom(seed: int, malignant: bool) -> Phantom:
    """A breast scan with one lesion: oval and sharp, or irregular and shadowing.

    How suspicious the lesion looks is drawn at random, so the two classes overlap.
    """
    rng = np.random.default_rng(seed)
    suspicion = float(np.clip(rng.normal(0.72 if malignant else 0.22, 0.17), 0, 1))
    mask = _lesion(rng, suspicion)

    inside = _blur(mask, 1 + 2.5 * suspicion)
    lesion = rng.normal(-15 - 5 * suspicion, 2) + (1 + 2 * suspicion) * _noise(rng, mask, 6, 8)
    echo = _tissue(rng, mask) * (1 - inside) + lesion * inside
    # A benign mass has a thin bright capsule; a cancer has a thick halo.
    echo += 7 * (_blur(mask, 2 + 7 * suspicion) * ~mask)
    # Sound crosses a benign mass more easily than tissue, and a cancer less.
    echo += _blur(mask.cumsum(axis=0), 4) * (0.09 - 0.26 * suspicion)

    grey = rng.normal(140, 8) + rng.uniform(4.2, 5.0) * _speckle(rng, echo)
    grey[_stamp(mask)] = 235
    return Phantom(grey.clip(0, 255).astype(np.uint8), mask)


def thermal_phantom(seed: int, sick: bool) -> Phantom:
    """A frontal thermogram with raised arms. In a sick case one breast has a warm patch."""
    rng = np.random.default_rng(seed)
    rows, columns = np.indices(THERMAL_SHAPE, dtype=np.float32)
    size = rng.uniform(0.92, 1.05) * THERMAL_SHAPE[0]
    x, y = (columns - rng.normal(160, 4)) / size, (rows - rng.normal(120, 3)) / size
    across = np.abs(x)

    trunk = (across < np.interp(y, (-0.3, 0.0, 0.35, 0.6), (0.38, 0.37, 0.31, 0.33))) & (y > -0.34)
    neck = across < 0.10 + 0.14 * np.exp(-np.abs(y + 0.34) / 0.035)
    arms = (np.abs(across - 0.28 + 0.75 * (y + 0.26)) < 0.11) & (y < -0.15)
    radius = rng.uniform(0.15, 0.18)
    from_nipple = np.hypot(across - 0.2, y - 0.05) / radius
    breasts = from_nipple < 1
    body = _blur(_blur(trunk | neck | arms | breasts, 4) > 0.5, 1)

    skin = rng.normal(33.0, 0.5) - 0.9 * y + 0.2 * _noise(rng, breasts, 12, 12)
    skin += 1.6 * np.exp(-((from_nipple - 1.03) ** 2) / 0.008) * np.clip((y - 0.08) / 0.1, 0, 1)
    skin += 1.2 * np.exp(-((across - 0.34) ** 2 + (y + 0.2) ** 2) / 0.004)
    skin -= rng.uniform(1.2, 2.0) * _blur(breasts, 2) * np.clip(0.7 + (y - 0.05) / 0.3, 0, 1)
    skin -= 1.1 * np.exp(-(from_nipple**2) / 0.03)
    veins = np.exp(-(_noise(rng, breasts, 14, 10) ** 2) / 0.03) * np.exp(-((y + 0.1) ** 2) / 0.03)

    spot_x, spot_y = rng.choice((-1, 1)) * rng.normal(0.2, 0.03), rng.normal(0.01, 0.03)
    spot = np.exp(-((x - spot_x) ** 2 + (y - spot_y) ** 2) / 0.008)
    skin += 0.4 * veins + max(rng.normal(1.7 if sick else 0.2, 0.5), 0) * spot * (1 + 0.4 * veins)

    room = rng.normal(22.5, 0.5) - 1.5 * _stamp(breasts)
    celsius = room + body * (skin - 3 * (1 - _blur(body, 5)) - room)
    return Phantom((celsius + rng.normal(0, 0.04, THERMAL_SHAPE)).astype(np.float32), breasts)


def write_ultrasound_phantoms(folder: Path, count: int, seed: int = 0) -> Path:
    """Write PNG images, benign and malignant in turn, with masks. Return their manifest.

    Case i has seed `seed + i`, so sets that must not overlap need seeds far apart.
    """
    rows = []
    for index in range(count):
        phantom = ultrasound_phantom(seed + index, malignant=index % 2 == 1)
        name = f"synthetic-us-{index + 1:03}"
        row = _write_mask(folder, name, ".png", ("benign", "malignant")[index % 2], phantom)
        Image.fromarray(phantom.pixels).save(folder / row["image"], compress_level=1)
        rows.append({**row, "spacing_mm": ULTRASOUND_SPACING_MM})
    write_csv(folder / "cases.csv", rows)
    return folder / "cases.csv"


def write_thermal_phantoms(folder: Path, count: int, seed: int = 0) -> Path:
    """Write text matrices in °C, healthy and sick in turn, with masks. Return their manifest."""
    rows = []
    for index in range(count):
        phantom = thermal_phantom(seed + index, sick=index % 2 == 1)
        name = f"synthetic-thermal-{index + 1:03}"
        rows.append(_write_mask(folder, name, ".txt", ("healthy", "sick")[index % 2], phantom))
        np.savetxt(folder / rows[-1]["image"], phantom.pixels, "%.2f", header="Unit: Celsius")
    write_csv(folder / "cases.csv", rows)
    return folder / "cases.csv"


def _write_mask(
    folder: Path, name: str, suffix: str, label: str, phantom: Phantom
) -> dict[str, str]:
    """Write the phantom's mask and return its row of the manifest."""
    folder.mkdir(parents=True, exist_ok=True)
    Image.fromarray(phantom.mask * np.uint8(255)).save(folder / f"{name}_mask.png")
    return {"image": name + suffix, "mask": f"{name}_mask.png", "label": label, "patient": name}


def _lesion(rng: Generator, suspicion: float) -> Mask:
    angle = np.linspace(0, 2 * np.pi, 240, endpoint=False)
    order = np.arange(2, 14)[:, None]
    lobes = rng.normal(size=order.shape) / order**0.7
    lobes = lobes * np.cos(order * angle + rng.uniform(0, 2 * np.pi, order.shape))
    radius = rng.uniform(36, 56) * np.exp((0.015 + 0.19 * suspicion**1.5) * lobes.sum(axis=0))
    stretch = np.sqrt(rng.normal(1.9 - 1.1 * suspicion, 0.12))
    edge = radius * (stretch * np.cos(angle) + 1j * np.sin(angle) / stretch)
    centre = complex(rng.uniform(150, 250), rng.uniform(125, 155))
    edge = centre + edge * np.exp(1j * rng.normal(0, 0.12))
    canvas = np.zeros(ULTRASOUND_SHAPE, np.uint8)
    cv2.fillPoly(canvas, [np.column_stack([edge.real, edge.imag]).round().astype(np.int32)], (1,))
    return canvas > 0


def _tissue(rng: Generator, lesion: Mask) -> Array:
    """The echo, in dB, of wavy layers of tissue that bend around the lesion."""
    depth = np.linspace(0, 1, lesion.shape[0])[:, None]
    waves = 0.035 * _noise(rng, lesion, 40, 30) * np.minimum(depth * 5, 1) * (1.25 - depth)
    bent = np.abs(depth + waves + 3 * np.gradient(_blur(lesion, 20), axis=0))
    layers = np.take(_TISSUE_ECHOES, np.searchsorted(_TISSUE_STARTS, bent, side="right") - 1)
    strands = np.exp(-(_noise(rng, lesion, 7, 35) ** 2) / 0.03) * (layers < -5)
    texture = 2.0 * _noise(rng, lesion, 1.5, 10) + 1.8 * _noise(rng, lesion, 6, 16)
    return _blur(layers, 1.5) + 6 * strands + texture - 5 * depth


def _speckle(rng: Generator, echo: Array) -> Array:
    """Scatter sound from random points, image it from three angles and return the power in dB."""
    scatterers = rng.standard_normal((*echo.shape, 6), np.float32) * 10 ** (echo / 20)[..., None]
    waves = cv2.GaussianBlur(scatterers.astype(np.float32), (0, 0), sigmaX=2.0, sigmaY=0.7)
    return 10 * np.log10(3 * (waves**2).sum(axis=2) + 1e-3)


def _noise(rng: Generator, like: Array, height: float, width: float) -> Array:
    """Smooth noise of about unit variance, whose grain has the given half-size in pixels."""
    rows, columns = like.shape
    coarse = rng.standard_normal((int(rows / height / 2) + 2, int(columns / width / 2) + 2))
    return cv2.resize(coarse, (columns, rows), interpolation=cv2.INTER_CUBIC)


def _blur(values: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(values.astype(np.float32), (0, 0), sigma)


def _stamp(like: Array) -> Mask:
    canvas = np.zeros(like.shape, np.uint8)
    cv2.putText(canvas, "SYNTHETIC", (4, len(like) - 6), cv2.FONT_HERSHEY_SIMPLEX, 0.35, (255,))
    return canvas > 100
