"""A network's reading of a breast mass on ultrasound, as a few named log-odds."""

import numpy as np

from cadgui.arrays import Array
from cadgui.features.region import Region
from cadgui.segment.lesion_network import read_lesion, view_of
from cadgui.segment.pieces import box_of_largest
from cadgui.segment.view import Box


def usnet(region: Region) -> dict[str, float]:
    return {name: float(grid.mean()) for name, grid in grids(region)[0].items()}


def grids(region: Region) -> tuple[dict[str, Array], Box]:
    """Each feature on a coarse grid, whose mean is its value; and the window that this covers."""
    box = box_of_largest(region.mask)
    outputs = read_lesion(np.nan_to_num(region.image.pixels.astype(np.float32)), box)
    return {f"usnet_{name}": grid for name, grid in outputs.items()}, view_of(box).window
