"""Rebuild `finder.onnx`: python -m models.training.finder DATA

It also leaves in the cache a network that was trained without the first fold's patients.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from cadgui.arrays import Array
from cadgui.imaging.roi import bounding_box
from cadgui.segment.finder import NETWORK, SIZE
from cadgui.segment.scan import scan_of, within
from cadgui.segment.view import Box, GestureView, standardised
from models.training.examples.augmentation import look_alike, marked, rescanned
from models.training.examples.gestures import loose_box
from models.training.examples.scans import PublicScan, read_normals, read_scans
from models.training.folds import fold_network
from models.training.networks.export import export
from models.training.networks.fitting import Example, batches, fit, two_rates
from models.training.networks.resnet import ResNet, doubled, layer

BATCH = 12
FOLD_STEPS = 3000
FINAL_STEPS = 2600
_CROP = 160
"""Training sees parts of scans, at about the scale of a whole one at SIZE."""


class FindingNetwork(nn.Module):
    """(n, 1, side, side) to (n, side / 4, side / 4) log-odds of lesion: a U-Net on ResNet."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = ResNet(blocks=7)
        widths = ((64, 24), (128, 48), (256, 96), (512, 128))
        self.across = nn.ModuleList(layer(wide, narrow, 1) for wide, narrow in widths)
        self.up = nn.ModuleList([layer(24, 24), layer(48, 24), layer(96, 48), layer(128, 96)])
        self.head = nn.Conv2d(24, 1, 3, padding=1)
        nn.init.constant_(self.head.bias, -3)

    def forward(self, grey: Tensor) -> Tensor:
        stages = self.encoder(grey)
        x = self.up[3](self.across[3](stages[3]))
        for level in (2, 1, 0):
            x = self.up[level](self.across[level](stages[level]) + doubled(x))
        return self.head(x)[:, 0]


def main(data: Path) -> None:
    scans = [(scan.fold, _small(scan)) for scan in read_scans(data) + read_normals(data)]
    torch.manual_seed(0)
    network = FindingNetwork()
    _train(network, [scan for fold, scan in scans if fold], FOLD_STEPS, fold_network(NETWORK, 0))
    _train(network, [scan for _, scan in scans], FINAL_STEPS, NETWORK)


def _train(network: nn.Module, scans: list[tuple[Array, Array]], steps: int, path: Path) -> None:
    examples = batches(scans, _example, BATCH)
    fit(path.stem, network, two_rates(network, 7e-4, 3e-3), examples, _loss, steps)
    export(network, (1, SIZE, SIZE), path)


def _small(scan: PublicScan) -> tuple[Array, Array]:
    clean = scan_of(scan.image)
    field = (
        clean.field_around(bounding_box(scan.lesions)) if scan.lesions.any() else clean.fields[0]
    )
    grey, cover = (
        cv2.resize(a[within(field)].astype(np.float32), (256, 256), interpolation=cv2.INTER_AREA)
        for a in (clean.grey / 255, scan.lesions)
    )
    return grey, cover


def _loss(network: nn.Module, grey: Tensor, truth: Tensor) -> Tensor:
    """Besides the outline: the peak on a lesion should be high, and every other peak low."""
    odds = network(grey).float()
    found, present = odds.sigmoid(), truth.amax((1, 2)) > 0.5
    dice = 2 * (found * truth).sum((1, 2)) / ((found + truth).sum((1, 2)) + 1)
    away = functional.max_pool2d(truth, 7, 1, 3) < 0.01
    best, worst = (odds.masked_fill(~where, -20).amax((1, 2)) for where in (truth > 0.5, away))
    peaks = functional.softplus(-best) * present + functional.softplus(worst)
    pixels = functional.binary_cross_entropy_with_logits(odds, truth)
    return 2 * pixels + ((1 - dice) * present).mean() + 0.15 * peaks.mean()


def _example(scan: tuple[Array, Array], rng: np.random.Generator) -> Example:
    pixels, mask = scan
    view = GestureView(_window(mask, rng), _CROP)
    step = rng.choice([1, -1])
    pixels, mask = (view.sample(a)[:, ::step].copy() for a in (pixels, mask))
    tilt = cv2.getRotationMatrix2D((_CROP / 2, _CROP / 2), rng.normal(0, 6), 1)
    pixels, mask = (
        cv2.warpAffine(a, tilt, a.shape, borderMode=cv2.BORDER_REPLICATE) for a in (pixels, mask)
    )
    pixels = rescanned(pixels, rng)
    # Real calipers are always on a lesion, so most of these go on tissue that looks like one.
    if rng.random() < 0.5:
        target = mask > 0.5 if rng.random() < 0.25 else look_alike(pixels, mask, rng, tries=30)
        if target.any():
            pixels = marked(pixels, target, rng)
    truth = cv2.resize(mask, (_CROP // 4, _CROP // 4), interpolation=cv2.INTER_AREA)
    return standardised(pixels, pixels)[None], truth


def _window(mask: Array, rng: np.random.Generator) -> Box:
    """Mostly any large part of the scan; else a close crop, or the normal tissue to one side."""
    side, choice = len(mask), rng.random()
    left, right = 0, side
    if (mask > 0.5).any():
        x0, _, x1, _ = bounding_box(mask > 0.5)
        if choice < 0.08:
            return loose_box(mask > 0.5, rng, 0.05, 0.6)
        if choice < 0.3 and max(x0, side - x1) > 0.33 * side:
            left, right = (0, x0 - 3) if x0 > side - x1 else (x1 + 3, side)
    width = min(right - left, side * rng.uniform(0.65, 1.15))
    height = min(side, 1.7 * width, side * rng.uniform(0.55, 1.1))
    x, y = left + rng.random() * (right - left - width), rng.random() ** 3 * (side - height)
    return x, y, x + width, y + height


if __name__ == "__main__":
    main(Path(sys.argv[1]))
