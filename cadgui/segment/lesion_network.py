"""What a network that learnt from biopsied masses sees in one on ultrasound."""

import cv2
import numpy as np

from cadgui import networks
from cadgui.arrays import Array
from cadgui.paths import MODELS
from cadgui.segment.view import Box, GestureView, grown, standardised

NETWORK = MODELS / "ultrasound-network.onnx"
COMMITTEE = MODELS / "ultrasound-committee.onnx"
SIZE = 126
GRID = 9
OUTPUTS = ("malignancy", "category", "mass", "cyst", "fibroadenoma", "ductal")
_LEAST_MASS = 2.5


def read_lesion(pixels: Array, box: Box) -> dict[str, Array]:
    """Each of OUTPUTS as log-odds on a grid over `view_of(box)`. Their mean is the answer.

    A transformer and a committee of ResNets go wrong in different ways, so each has half a say.
    """
    grey = picture(pixels, box)
    fine = networks.run(NETWORK, grey).T.reshape(len(OUTPUTS), GRID, GRID)
    coarse = networks.run(COMMITTEE, grey)
    return {
        name: (one + cv2.resize(other, (GRID, GRID), interpolation=cv2.INTER_AREA)) / 2
        for name, one, other in zip(OUTPUTS, fine, coarse, strict=True)
    }


def conviction(mass: float, malignancy: float) -> float:
    """From those two outputs: below 0 the region holds no convincing mass.

    A cancer can be vague, so looking like one counts towards being a mass.
    """
    return mass + max(malignancy + 1, 0) - _LEAST_MASS


def view_of(box: Box) -> GestureView:
    """About one and a half boxes, less stretched than the box, so that its form still shows."""
    corners = np.reshape(box, (2, 2))
    sides = corners[1] - corners[0]
    half = np.maximum(1.25 * sides, 1.5 * sides**0.75 * sides[::-1] ** 0.25) / 2
    return GestureView((*(corners.mean(axis=0) - half), *(corners.mean(axis=0) + half)), SIZE)


def picture(pixels: Array, box: Box) -> Array:
    """(1, SIZE, SIZE) of a float32 scan. Grey is set by the box, which no crop changes."""
    view = view_of(box)
    grey, extent = view.sample(pixels), view.cover((0, 0, pixels.shape[1], pixels.shape[0]))
    near = grey[view.cover(grown(box, 0.05)) * extent > 0]
    return (extent * standardised(grey, near).clip(-5, 5))[None]
