"""Training examples for the networks that read a lesion on ultrasound."""

from collections.abc import Callable

import cv2
import numpy as np

from cadgui.arrays import Array, Mask
from cadgui.imaging.roi import bounding_box
from cadgui.segment.lesion_network import GRID, OUTPUTS, picture, view_of
from cadgui.segment.outline import outline_in_scan
from cadgui.segment.scan import CleanScan
from models.training.examples.augmentation import cut, distorted, look_alike, marked, rescanned
from models.training.examples.gestures import loose_box
from models.training.folds import Row

Lesion = tuple[Array, Array, Row]
"""A clean scan, its mask, which is empty for a normal scan, and its row of the manifest."""
TASK_WEIGHTS = (1.0, 0.7, 0.7, 0.25, 0.25, 0.25)
_NORMAL_SHARE = 0.15
_CATEGORIES = {"2": 0.03, "3": 0.2, "4a": 0.45, "4": 0.65, "4b": 0.65, "4c": 0.8, "5": 0.97}
_HISTOLOGIES = ("cyst", "fibroadenoma", "invasive ductal carcinoma")


def dark_patch(pixels: Array, mask: Array, rng: np.random.Generator) -> Mask:
    return look_alike(pixels, mask, rng, tries=rng.choice([4, 15, 60]))


def outlined_tissue(pixels: Array, mask: Array, rng: np.random.Generator) -> Mask:
    """What the outliner makes of a box on normal tissue. It is empty if none is found."""
    patch = look_alike(pixels, mask, rng, tries=rng.choice([2, 5, 30]))
    if patch.sum() < 100:
        return patch
    scan = CleanScan((255 * pixels).astype(np.uint8), ((0, 0, *pixels.shape[::-1]),), is_fan=False)
    return outline_in_scan(scan, bounding_box(patch))


def example(
    scan: Lesion, rng: np.random.Generator, find_normal: Callable[..., Mask] = dark_patch
) -> tuple[Array, Array, Array]:
    """The picture, the lesion's share of each quarter of its patches, and each output's truth."""
    pixels, mask, row = scan
    truth = _truth(row)
    if not mask.any() or rng.random() < _NORMAL_SHARE:
        normal = find_normal(pixels, mask, rng)
        if normal.any():
            mask = normal.astype(np.float32)
            truth = np.where(np.array(OUTPUTS) == "mass", 0.01, np.nan)
    pixels, mask = distorted(*cut(pixels, mask, rng, 1, 1), rng, bending=0.04)
    if rng.random() < 0.3 and (mask > 0.5).any():
        pixels, mask = cut(pixels, mask, rng, -0.03, rng.uniform(0.05, 0.4))
    inside = mask > 0.5
    if inside.sum() < 25:
        return example(scan, rng, find_normal)
    pixels = rescanned(pixels, rng)
    if rng.random() < 0.35:
        pixels = marked(pixels, inside, rng)
    box = loose_box(inside, rng, -0.06, 0.07)
    cover = cv2.resize(view_of(box).sample(mask), (2 * GRID,) * 2, interpolation=cv2.INTER_AREA)
    return picture(pixels, box), cover if np.isfinite(truth[0]) else cover * np.nan, truth


def _truth(row: Row) -> Array:
    histology = row.get("histology")
    return np.array(
        [
            0.98 if row["label"] == "malignant" else 0.02,
            _CATEGORIES.get(row.get("birads", ""), np.nan),
            0.99,
            *(histology == name if histology else np.nan for name in _HISTOLOGIES),
        ]
    )
