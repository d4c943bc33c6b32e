"""Rebuild `ultrasound-network.onnx`: python -m models.training.ultrasound_network DATA

It also leaves in the cache one network for each fold, trained without that fold's patients.
"""

import sys
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from cadgui.segment.lesion_network import GRID, NETWORK, OUTPUTS, SIZE
from models.training.examples.lesions import TASK_WEIGHTS, Lesion, example
from models.training.examples.scans import read_normals, read_scans, shrunk
from models.training.folds import ULTRASOUND_FOLDS, fold_network
from models.training.networks.export import export
from models.training.networks.fitting import batches, fit, known_loss, two_rates
from models.training.networks.transformer import WIDTH, Transformer

BATCH = 24
FOLD_STEPS = 1100
FINAL_STEPS = 800
_KEPT_PATCHES = 64


class LesionReader(nn.Module):
    """(1, 1, SIZE, SIZE) to (1, patches, OUTPUTS) log-odds, whose mean is the answer."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = Transformer(SIZE)
        self.whole, self.part = (nn.Linear(WIDTH, len(OUTPUTS)) for _ in range(2))
        self.outline = nn.Linear(WIDTH, 4)
        for head in (self.whole, self.part, self.outline):
            nn.init.zeros_(head.weight)

    def forward(self, grey: Tensor) -> Tensor:
        return self.odds(self.encoder(grey))

    def odds(self, tokens: Tensor) -> Tensor:
        return 0.5 * self.whole(tokens[:, :1]) + self.part(tokens[:, 1:])


def main(data: Path) -> None:
    public = read_scans(data) + read_normals(data)[::2]
    scans = [(scan.fold, (*shrunk(scan, scan.lesion, most=1), scan.row)) for scan in public]
    folds = []
    for fold in range(ULTRASOUND_FOLDS):
        torch.manual_seed(0)
        network = LesionReader()
        others = [scan for its_fold, scan in scans if its_fold != fold]
        _train(network, others, 4e-5, FOLD_STEPS, fold_network(NETWORK, fold))
        folds.append(network.state_dict())
    # The shipped network starts from the mean of their weights, and is trained on everyone.
    network.load_state_dict({name: sum(f[name] for f in folds) / len(folds) for name in folds[0]})
    _train(network, [scan for _, scan in scans], 2.5e-5, FINAL_STEPS, NETWORK)


def _train(network: LesionReader, scans: list[Lesion], rate: float, steps: int, path: Path) -> None:
    examples = batches(scans, example, BATCH)
    fit(path.stem, network, two_rates(network, rate, 10 * rate), examples, _loss, steps)
    export(network, (1, SIZE, SIZE), path)


def _loss(network: LesionReader, grey: Tensor, cover: Tensor, truth: Tensor) -> Tensor:
    """The outline is a second task, which teaches the network where to look."""
    kept = torch.rand(len(grey), GRID**2, device=grey.device).argsort(1)[:, :_KEPT_PATCHES]
    tokens = network.encoder(grey, kept)
    tasks = known_loss(network.odds(tokens).float().mean(1), truth)
    quarters = functional.pixel_unshuffle(cover[:, None], 2).flatten(2).transpose(1, 2)
    outline = known_loss(
        network.outline(tokens[:, 1:]).float(), quarters.take_along_dim(kept[..., None], 1)
    )
    return (tasks * truth.new_tensor(TASK_WEIGHTS)).sum() + 1.5 * outline.mean()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
