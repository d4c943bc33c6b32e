"""LIDC's nodules, in crops whose own size and centre say nothing, and gestures on them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from cadgui.arrays import Array, Mask
from cadgui.data.loading import load_case
from cadgui.data.sources import read_cases
from cadgui.imaging.image import Image
from cadgui.imaging.roi import bounding_box
from cadgui.imaging.voxels import VoxelSize, voxel_size
from cadgui.segment.view import Box
from cadgui.segment.volume.stack import depth_in
from models.training.folds import fold_of

FOLDS = 2


@dataclass(frozen=True, eq=False)
class Nodule:
    values: Array
    mask: Mask
    voxel_mm: VoxelSize
    patient: str
    label: str

    @property
    def image(self) -> Image:
        return Image(self.values, "HU", self.voxel_mm, "CT")

    @property
    def fold(self) -> int:
        return fold_of(self.patient, FOLDS)

    @property
    def areas(self) -> Array:
        return self.mask.sum(axis=(1, 2))


def read_nodules(data: Path) -> list[Nodule]:
    nodules = []
    for case in read_cases(data / "lidc-nodules" / "cases.csv").cases:
        loaded = load_case(case)
        assert loaded.mask is not None
        values, voxel_mm = loaded.image.values.astype(np.float32), voxel_size(loaded.image)
        nodules.append(Nodule(values, loaded.mask, voxel_mm, case.patient, case.label))
    return nodules


def padded(
    nodule: Nodule, others: Sequence[Nodule], rng: np.random.Generator, most_slices: int = 8
) -> Nodule:
    """The crop, mirrored outwards by random amounts, between slices from the others' crops."""
    sides = [(0, 0), *rng.integers(0, 24, (2, 2))]
    values = np.pad(nodule.values, sides, "reflect")
    sides[0] = before, after = rng.integers(1, most_slices + 1, 2)
    lung = [_lung(others, values.shape[1:], rng) for _ in range(before + after)]
    values = np.array([*lung[:before], *values, *lung[before:]])
    return replace(nodule, values=values, mask=np.pad(nodule.mask, sides))


def box_on(mask: Mask, rng: np.random.Generator, looseness: float = 0.25) -> Box:
    """As a hand would draw it: each side from a little tight to `looseness` of the width loose."""
    x0, y0, x1, y1 = bounding_box(mask)
    slack = rng.uniform(0, looseness) * rng.uniform(-0.2, 1.2, 4) * np.tile([x1 - x0, y1 - y0], 2)
    left, top, right, bottom = np.rint(slack + rng.uniform(0, 2) * rng.uniform(0.5, 1, 4))
    return x0 - left, y0 - top, x1 + right, y1 + bottom


def click_on(mask: Mask, rng: np.random.Generator) -> tuple[float, float]:
    """Anywhere in the inner half."""
    depth = depth_in(mask)
    row, column = rng.choice(np.argwhere(depth >= depth.max() / 2))
    return column + 0.5, row + 0.5


def _lung(others: Sequence[Nodule], shape: tuple[int, ...], rng: np.random.Generator) -> Array:
    """An end slice of another crop, tiled and shifted."""
    plane = others[rng.integers(len(others))].values[rng.choice([0, -1])]
    tile = np.pad(plane, [(0, size) for size in plane.shape], "symmetric")
    rows, columns = (rng.integers(200) + np.arange(size) for size in shape)
    return tile.take(rows, 0, mode="wrap").take(columns, 1, mode="wrap")
