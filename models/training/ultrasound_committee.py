"""Rebuild `ultrasound-committee.onnx`: python -m models.training.ultrasound_committee DATA

It is the mean of one ResNet for each fold, and those are left in the cache. It needs the
outliner's fold networks.
"""

import sys
from functools import partial
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from cadgui.segment.lesion_network import COMMITTEE, OUTPUTS, SIZE
from models.training.examples.lesions import TASK_WEIGHTS, example, outlined_tissue
from models.training.examples.scans import read_normals, read_scans, shrunk
from models.training.folds import ULTRASOUND_FOLDS, fold_network, networks_without
from models.training.networks.export import export
from models.training.networks.fitting import batches, fit, known_loss, two_rates
from models.training.networks.resnet import ResNet

BATCH = 24
STEPS = 780


class Member(nn.Module):
    """(n, 1, SIZE, SIZE) to (n, OUTPUTS, rows, columns) log-odds, whose mean is the answer."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = ResNet(blocks=7)
        self.head = nn.Sequential(nn.Dropout2d(0.2), nn.Conv2d(512, len(OUTPUTS), 1))
        self.outline = nn.Conv2d(256, 4, 1)

    def forward(self, grey: Tensor) -> Tensor:
        return self.head(self.encoder(grey)[-1])


class MirroringCommittee(nn.ModuleList):
    """The mean of its members, of which the second sees the mirror image."""

    def forward(self, grey: Tensor) -> Tensor:
        odds = [m(grey.flip(3)).flip(3) if at == 1 else m(grey) for at, m in enumerate(self)]
        return sum(odds) / len(odds)


def main(data: Path) -> None:
    public = read_scans(data) + read_normals(data)[1::2]
    scans = [(scan.fold, (*shrunk(scan, scan.lesion, most=1), scan.row)) for scan in public]
    members = MirroringCommittee()
    for fold in range(ULTRASOUND_FOLDS):
        torch.manual_seed(fold)
        network, path = Member(), fold_network(COMMITTEE, fold)
        others = [scan for its_fold, scan in scans if its_fold != fold]
        examples = batches(others, partial(example, find_normal=outlined_tissue), BATCH)
        with networks_without(fold):
            fit(path.stem, network, two_rates(network, 1e-3, 2e-3), examples, _loss, STEPS)
        export(MirroringCommittee([network, network]), (1, SIZE, SIZE), path)
        members.append(network)
    export(members, (1, SIZE, SIZE), COMMITTEE)


def _loss(network: Member, grey: Tensor, cover: Tensor, truth: Tensor) -> Tensor:
    *_, fine, coarse = network.encoder(grey)
    tasks = known_loss(network.head(coarse).float().mean((2, 3)), truth)
    outline = functional.pixel_shuffle(network.outline(fine), 2).float()
    cover = functional.interpolate(cover[:, None], outline.shape[2:], mode="bilinear")
    return (tasks * truth.new_tensor(TASK_WEIGHTS)).sum() + known_loss(outline, cover).mean()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
