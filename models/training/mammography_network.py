"""Rebuild `mammography-network.onnx`: python -m models.training.mammography_network DATA

It is the mean of one network for each fold, and those are left in the cache.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from cadgui.arrays import Array
from cadgui.features.families.mammography_network import NETWORK, OUTPUTS, SIZE, picture
from models.training.examples.scans import PublicScan, read_masses
from models.training.folds import MAMMOGRAPHY_FOLDS, Row, fold_network
from models.training.networks.export import export
from models.training.networks.fitting import Example, batches, fit, known_loss, two_rates
from models.training.networks.resnet import ResNet

BATCH = 32
STEPS = 600
_CATEGORIES = {"1": 0.0, "2": 0.05, "3": 0.2, "4": 0.55, "5": 0.95}
_TASK_WEIGHTS = (1.0, 0.5, 0.5, 0.5, 0.5, 0.3)


class MassReader(nn.Module):
    """(n, 1, SIZE, SIZE) to (n, OUTPUTS, rows, columns) log-odds, whose mean is the answer."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = ResNet(blocks=7)
        self.head = nn.Sequential(nn.Dropout2d(0.2), nn.Conv2d(512, len(OUTPUTS), 1))

    def forward(self, grey: Tensor) -> Tensor:
        return self.head(self.encoder(grey)[-1])


class Committee(nn.ModuleList):
    """The mean of four networks, each of which sees the mass mirrored or transposed in its way."""

    def forward(self, grey: Tensor) -> Tensor:
        turns = (
            lambda x: x,
            lambda x: x.flip(2),
            lambda x: x.transpose(2, 3),
            lambda x: x.flip(3).transpose(2, 3).flip(3),
        )
        return sum(turn(member(turn(grey))) for member, turn in zip(self, turns, strict=True)) / 4


def main(data: Path) -> None:
    masses = read_masses(data)
    members = Committee()
    for fold in range(MAMMOGRAPHY_FOLDS):
        torch.manual_seed(fold)
        network, path = MassReader(), fold_network(NETWORK, fold)
        others = [mass for mass in masses if mass.fold != fold]
        examples = batches(others, _example, BATCH)
        fit(path.stem, network, two_rates(network, 1e-3, 2e-3), examples, _loss, STEPS)
        export(Committee([network] * MAMMOGRAPHY_FOLDS), (1, SIZE, SIZE), path)
        members.append(network)
    export(members, (1, SIZE, SIZE), NETWORK)


def _loss(network: MassReader, grey: Tensor, truth: Tensor) -> Tensor:
    odds = network(grey).float().mean((2, 3))
    return (known_loss(odds, truth) * truth.new_tensor(_TASK_WEIGHTS)).sum()


def _example(mass: PublicScan, rng: np.random.Generator) -> Example:
    """Turned, mirrored and cut at random, since the published patches are all framed alike."""
    pixels, row = mass.image.pixels.astype(np.float32) / 255, mass.row
    box = np.array(row["box"].split(), float)
    sides = np.tile(box[2:] - box[:2], 2)
    centre = tuple((box[:2] + box[2:]) / 2)
    turn = cv2.getRotationMatrix2D(centre, rng.uniform(-30, 30) * (rng.random() < 0.6), 1)
    pixels = cv2.warpAffine(pixels, turn, pixels.shape[::-1], borderMode=cv2.BORDER_REFLECT)
    pixels = cv2.pow(pixels, float(np.exp(rng.normal(0, 0.35))))
    window = box + (rng.uniform(-0.04, 0.12) + rng.uniform(-0.08, 0.08, 4)) * sides * [-1, -1, 1, 1]
    if rng.random() < 0.35:  # A small picture of a whole film.
        scale = min(1, rng.uniform(28, 80) / sides.mean())
        pixels = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        window *= scale
    grey = picture(pixels, tuple(window))[0]
    if rng.random() < 0.3:  # Digital mammograms have their edges enhanced.
        grey += rng.uniform(0, 1.5) * (grey - cv2.GaussianBlur(grey, (0, 0), rng.uniform(1, 6)))
        grey += rng.uniform(0, 0.15) * rng.standard_normal(grey.shape, np.float32)
        grey /= grey.std()
    return np.rot90(grey[:, :: rng.choice([1, -1])], rng.integers(4))[None], _truth(row)


def _truth(row: Row) -> Array:
    shape, margins = row["shape"], row["margins"]
    return np.array(
        [
            0.97 if row["label"] == "malignant" else 0.03,
            _CATEGORIES.get(row["assessment"], np.nan),
            "irregular" in shape or "distortion" in shape if shape else np.nan,
            *(
                word in margins if margins else np.nan
                for word in ("spiculated", "circumscribed", "ill_defined")
            ),
        ]
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
