"""Rebuild `outliner.onnx`: python -m models.training.outliner DATA

It also leaves in the cache one network for each fold, trained without that fold's patients.
"""

import sys
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from cadgui.arrays import Array
from cadgui.segment.network import NETWORK
from cadgui.segment.view import SIZE
from models.training.examples.augmentation import cut, distorted, marked, rescanned
from models.training.examples.gestures import gesture
from models.training.examples.scans import read_scans, shrunk
from models.training.folds import ULTRASOUND_FOLDS, fold_network
from models.training.networks.export import export
from models.training.networks.fitting import Example, batches, fit, outline_loss, two_rates
from models.training.networks.resnet import ResNet, doubled, layer

BATCH = 16
FOLD_STEPS = 3600
FINAL_STEPS = 5000


class GestureNetwork(nn.Module):
    """(n, 5, SIZE, SIZE) channels of a view to (n, SIZE, SIZE) log-odds of lesion.

    ResNet's first two stages, then a small decoder that also sees the gesture.
    """

    def __init__(self) -> None:
        super().__init__()
        self.encoder = ResNet(blocks=4)
        self.gesture_fine = layer(5, 32, stride=2)
        self.gesture_coarse = layer(32, 32, stride=2)
        self.join_fine = layer(96, 32, 1)
        self.join_coarse = layer(160, 64, 1)
        self.context = nn.Sequential(layer(64, 96, stride=2), layer(96, 96), layer(96, 64))
        self.coarse = nn.Sequential(layer(64, 64), layer(64, 32))
        self.fine = nn.Sequential(layer(32, 32), layer(32, 32), nn.Conv2d(32, 4, 3, padding=1))

    def forward(self, channels: Tensor) -> Tensor:
        fine, coarse = self.encoder(channels[:, :1])
        gesture = self.gesture_fine(functional.avg_pool2d(channels, 2))
        fine = self.join_fine(torch.cat([fine, gesture], 1))
        coarse = self.join_coarse(torch.cat([coarse, self.gesture_coarse(gesture)], 1))
        coarse = self.coarse(coarse + doubled(self.context(coarse)))
        fine = self.fine(fine + doubled(coarse))
        return doubled(functional.pixel_shuffle(fine, 2))[:, 0]


def main(data: Path) -> None:
    scans = [(scan.fold, shrunk(scan, scan.lesion, most=0.6)) for scan in read_scans(data)]
    for fold in range(ULTRASOUND_FOLDS):
        torch.manual_seed(0)
        network = GestureNetwork()
        others = [scan for its_fold, scan in scans if its_fold != fold]
        _train(network, others, FOLD_STEPS, fold_network(NETWORK, fold))
    # The shipped network is the last of those, trained further on everyone.
    _train(network, [scan for _, scan in scans], FINAL_STEPS, NETWORK)


def _train(network: nn.Module, scans: list[tuple[Array, Array]], steps: int, path: Path) -> None:
    examples = batches(scans, _example, BATCH)
    fit(path.stem, network, two_rates(network, 1e-3, 4e-3), examples, _loss, steps)
    export(network, (5, SIZE, SIZE), path)


def _loss(network: nn.Module, channels: Tensor, truth: Tensor) -> Tensor:
    odds = network(channels.contiguous(memory_format=torch.channels_last))
    return outline_loss(odds.float(), truth)


def _example(scan: tuple[Array, Array], rng: np.random.Generator) -> Example:
    pixels, mask = scan
    if rng.random() < 0.8:  # Most views see no further, and a small picture is quick to distort.
        pixels, mask = cut(pixels, mask, rng, *((0, 0.6) if rng.random() < 0.15 else (0.7, 0.9)))
    pixels, mask = distorted(pixels, mask, rng, bending=0.12)
    inside = mask > 0.5
    if inside.sum() < 9:
        return _example(scan, rng)
    pixels = rescanned(pixels, rng)
    if rng.random() < 0.2:
        pixels = marked(pixels, inside, rng)
    view, box, clicks = gesture(inside, rng)
    channels = view.channels(pixels, box, clicks)
    return channels, view.sample(mask) * channels[1]


if __name__ == "__main__":
    main(Path(sys.argv[1]))
