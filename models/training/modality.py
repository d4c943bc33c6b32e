"""Rebuild `modality.onnx`: python -m models.training.modality DATA"""

import sys
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from cadgui.arrays import Array
from cadgui.imaging.reading import read_image
from cadgui.segment.modality import KINDS, NETWORK, SIZE, picture
from cadgui.workflows.phantoms import thermal_phantom
from models.training.examples.augmentation import cut
from models.training.examples.scans import read_scans
from models.training.folds import read_rows
from models.training.networks.export import export
from models.training.networks.fitting import Example, batches, fit, two_rates
from models.training.networks.resnet import ResNet

BATCH = 32
STEPS = 700
Picture = tuple[str, Array, Array | None]
"""Its kind, its grey values, and the mask of its lesion where that is known."""


class ModalityNetwork(nn.Module):
    """(n, 1, SIZE, SIZE) to (n, KINDS) scores."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = ResNet(blocks=5)
        self.head = nn.Conv2d(256, len(KINDS), 1)

    def forward(self, grey: Tensor) -> Tensor:
        return self.head(self.encoder(grey)[-1]).mean((2, 3))


def main(data: Path) -> None:
    pictures: list[Picture] = [("US", s.image.pixels, s.lesion) for s in read_scans(data)]
    pictures += [("MG", values[0], None) for values in _read(data / "cbis-masses")]
    pictures += [("", pixels, None) for pixels in _others(data)]
    torch.manual_seed(0)
    network = ModalityNetwork()
    examples = batches(pictures, _example, BATCH)
    fit(NETWORK.stem, network, two_rates(network, 1e-3, 3e-3), examples, _loss, STEPS)
    export(network, (1, SIZE, SIZE), NETWORK)


def _read(folder: Path) -> list[Array]:
    return [read_image(folder / row["image"]).values for row in read_rows(folder / "cases.csv")]


def _others(data: Path) -> list[Array]:
    """CT of the abdomen and the lungs, thermal phantoms, and noise of every grain."""
    rng = np.random.default_rng(0)
    abdomens = [values[0] for values in _read(data / "ct" / "pancreas-normal")]
    lungs = [v[len(v) // 2].clip(-1000, 400) for v in _read(data / "lidc-nodules")[::3]]
    warm = [thermal_phantom(seed, sick=seed % 2 == 0).pixels for seed in range(30)]
    noise = [
        cv2.GaussianBlur(rng.rayleigh(size=(200, 260)), (0, 0), sigma)
        for sigma in np.geomspace(0.2, 7, 200)
    ]
    return 12 * abdomens + lungs + 5 * warm + noise


def _loss(network: nn.Module, grey: Tensor, kind: Tensor) -> Tensor:
    return functional.cross_entropy(network(grey).float(), kind.long(), label_smoothing=0.02)


def _example(source: Picture, rng: np.random.Generator) -> Example:
    kind, pixels, lesion = source
    if lesion is not None and rng.random() < 0.7:
        pixels, _ = cut(pixels, lesion, rng, 0, rng.uniform(0.1, 1))
    elif rng.random() < 0.5:
        top, left, bottom, right = (rng.uniform(0, 0.25, (2, 2)) * pixels.shape).astype(int).flat
        pixels = pixels[top : len(pixels) - bottom, left : pixels.shape[1] - right]
    pixels = cv2.normalize(pixels.astype(np.float32), None, 0, 1, cv2.NORM_MINMAX).clip(0)
    pixels = pixels ** float(np.exp(rng.normal(0, 0.3)))
    if kind != "US":
        pixels = np.rot90(pixels, rng.integers(4)).copy()
    if kind == "MG" and rng.random() < 0.6:  # A whole film, or a digital one, shows finer detail.
        blur = cv2.GaussianBlur(pixels, (0, 0), rng.uniform(3, 15))
        pixels = pixels + float(rng.uniform(0, 2.5)) * (pixels - blur)
    if rng.random() < 0.4:
        side = int(rng.integers(64, 256))
        pixels = cv2.resize(pixels, (side, side), interpolation=cv2.INTER_AREA)
    return picture(pixels)[..., :: rng.choice([1, -1])], np.array(KINDS.index(kind))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
