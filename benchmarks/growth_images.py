"""Every recipe and feature map, on a phantom and on the same with ten times the pixels."""

from collections.abc import Iterator
from functools import partial

import cv2
import numpy as np

from benchmarks.commands import run_cadgui
from benchmarks.files import write_cases
from benchmarks.measuring import Setup, growth
from benchmarks.rows import Growth
from cadgui.arrays import Mask
from cadgui.features.extraction import extract
from cadgui.features.maps import MAPS
from cadgui.features.recipes import load_recipe, recipe_names
from cadgui.imaging.image import Image
from cadgui.workflows.phantoms import thermal_phantom, ultrasound_phantom

Outlined = tuple[Image, Mask]


def recipes(setup: Setup) -> Iterator[Growth]:
    for name in recipe_names():
        if load_recipe(name).is_3d:
            continue  # `radiomics.py` times these, on small and large regions.
        sizes, usual, large = _phantoms(load_recipe(name).unit or "grey")
        yield growth(f"Recipe {name}", sizes, partial(_extract, name), usual, large)
    yield growth(
        "`cadgui extract`, ibsi",
        "250, 2,500 images",
        lambda data: run_cadgui(
            setup, "extract", data, "--recipe", "ibsi", "--out", "features.csv"
        ),
        *(write_cases(setup.folder / str(count), count) for count in (250, 2500)),
    )


def maps(setup: Setup) -> Iterator[Growth]:
    sizes, usual, large = _phantoms("grey")
    for name in MAPS:
        yield growth(f"Feature map {name}", sizes, partial(_draw, name), usual, large)


def _extract(recipe: str, case: Outlined) -> None:
    extract(*case, recipe)


def _draw(name: str, case: Outlined) -> None:
    MAPS[name].load()(*case)


def _phantoms(unit: str) -> tuple[str, Outlined, Outlined]:
    phantom = (thermal_phantom if unit == "degC" else ultrasound_phantom)(0, True)
    rows, columns = phantom.pixels.shape
    size = round(columns * 10**0.5), round(rows * 10**0.5)
    pixels, mask = (cv2.resize(a, size) for a in (phantom.pixels, phantom.mask.astype(np.uint8)))
    sizes = f"{columns}×{rows}, {size[0]:,}×{size[1]:,}"
    return sizes, (Image(phantom.pixels, unit), phantom.mask), (Image(pixels, unit), mask > 0)
