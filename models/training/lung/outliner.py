"""Train the nodule outliner: python -m models.training.lung.outliner DATA

One network learns from each half of the patients, and the shipped file averages the two. Each
alone outlines the other half, for every figure that is quoted.
"""

import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from cadgui.arrays import Array
from cadgui.imaging.image import Image
from cadgui.imaging.roi import bounding_box
from cadgui.segment.view import moved
from cadgui.segment.volume.nodule import CHANNELS, NETWORK, SIZE, ZOOM, channels
from cadgui.segment.volume.stack import SliceStack
from models.training.folds import fold_network
from models.training.lung.nodules import FOLDS, Nodule, box_on, click_on, padded, read_nodules
from models.training.networks.export import export
from models.training.networks.fitting import batches, fit, outline_loss

STEPS = 2400
SLICES = 4
SHAPE = CHANNELS, SIZE, SIZE


def layer(inputs: int, outputs: int, stride: int = 1, dilation: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, 3, stride, dilation, dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class SmallUNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(layer(CHANNELS, 16), layer(16, 16))
        self.middle = nn.Sequential(layer(16, 32, 2), layer(32, 32))
        self.coarse = nn.Sequential(layer(32, 64, 2), layer(64, 64, 1, 2), layer(64, 32))
        self.rising = layer(32, 16)
        self.head = nn.Sequential(layer(16, 16), nn.Conv2d(16, 1, 1))

    def forward(self, planes: Tensor) -> Tensor:
        doubled = partial(functional.interpolate, scale_factor=2.0)
        fine = self.fine(planes)
        middle = self.middle(fine)
        risen = self.rising(middle + doubled(self.coarse(middle)))
        return self.head(fine + doubled(risen))[:, 0]


class Average(nn.ModuleList):
    def forward(self, planes: Tensor) -> Tensor:
        first, second = (network(planes) for network in self)
        return (first + second) / 2


def example(nodules: list[Nodule], nodule: Nodule, rng: np.random.Generator) -> tuple[Array, Array]:
    """The inputs and truths of one click, and of some slices that grow from one box."""
    nodule = padded(varied(nodule, rng), nodules, rng, most_slices=1)
    image, voxel_mm, areas = nodule.image, nodule.voxel_mm, nodule.areas
    truth = Image(nodule.mask)
    good = np.flatnonzero(areas >= areas.max() * rng.choice([0.5, 0.9]))
    key = rng.choice(good)
    box, click = box_on(nodule.mask[key], rng), click_on(nodule.mask[key], rng)

    tight = bounding_box(nodule.mask[key])
    shift = rng.normal(0, 0.15, 2) * (tight[2] - tight[0])
    around = voxel_mm, moved(tight, *shift), np.exp(rng.uniform(0.1, 2.0)), SIZE
    inputs = [channels(SliceStack(image, *around), [key], click=click)]
    truths = [SliceStack(truth, *around)[key]]

    grey, marked = (SliceStack(it, voxel_mm, box, ZOOM, SIZE) for it in (image, truth))
    first, last = np.flatnonzero(areas)[[0, -1]]
    for frame in rng.integers(first - 1, last + 2, SLICES):
        step = 1 if frame >= key else -1
        inputs.append(channels(grey, range(key, frame + step, step), box))
        truths.append(marked[frame])
    return np.array(inputs), np.array(truths)


def varied(nodule: Nodule, rng: np.random.Generator) -> Nodule:
    """Mirrored and turned, sometimes with every other slice left out, or noisier."""
    values, mask, (slice_mm, *pixel_mm) = nodule.values, nodule.mask, nodule.voxel_mm
    flips = tuple(np.flatnonzero(rng.random(3) < 0.5))
    order = (0, 1, 2) if rng.random() < 0.5 else (0, 2, 1)
    values, mask = (np.flip(it, flips).transpose(order) for it in (values, mask))
    if len(mask) >= 6 and rng.random() < 0.2:
        start = rng.integers(2)
        values, mask, slice_mm = values[start::2], mask[start::2], 2 * slice_mm
    if rng.random() < 0.2:
        values = values + rng.uniform(0, 60) * rng.standard_normal(values.shape, np.float32)
    return replace(nodule, values=values, mask=mask, voxel_mm=(slice_mm, *pixel_mm))


def loss(network: nn.Module, planes: Tensor, truth: Tensor) -> Tensor:
    planes = planes.flatten(0, 1).contiguous(memory_format=torch.channels_last)
    odds = network(planes).float().view(truth.shape)
    grown = outline_loss(odds[:, 1:].flatten(1, 2), truth[:, 1:].flatten(1, 2))
    return grown + 0.25 * outline_loss(odds[:, 0], truth[:, 0])


def main(data: Path) -> None:
    torch.manual_seed(0)
    nodules = read_nodules(data)
    networks = Average(SmallUNet() for _ in range(FOLDS))
    for fold, network in enumerate(networks):
        seen = [nodule for nodule in nodules if nodule.fold != fold]
        groups = [{"params": list(network.parameters()), "lr": 6e-3}]
        examples = batches(seen, partial(example, seen), 10)
        fit(f"{NETWORK.stem}-{fold}", network, groups, examples, loss, STEPS)
        export(network, SHAPE, fold_network(NETWORK, fold))
    export(networks, SHAPE, NETWORK)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
