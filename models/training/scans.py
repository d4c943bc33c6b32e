"""The scans of a manifest, and the outliners that never saw each of them."""

from pathlib import Path

from cadgui.arrays import Mask
from cadgui.data.cases import CaseList
from cadgui.data.loading import load_case
from cadgui.data.sources import read_data
from cadgui.imaging.image import Image
from cadgui.paths import cache_folder
from cadgui.segment.network import NetworkOutliner

FOLDS = 3
"""Row i of BrEaST's manifest, which has one row a patient, is held out in fold i % FOLDS."""


def read_scans(data: Path) -> list[tuple[Image, Mask]]:
    """Every case that has a lesion outlined."""
    cases = read_data(data)
    assert isinstance(cases, CaseList)
    opened = (load_case(case).on_frame() for case in cases.cases)
    return [(image, mask) for image, mask in opened if mask is not None and mask.any()]


def fold_network(fold: int) -> Path:
    return cache_folder() / "outliners" / f"without-fold-{fold}.onnx"


def unseen_outliners(count: int) -> list[NetworkOutliner]:
    """For each row of BrEaST, the network that was trained without it."""
    if not all(fold_network(fold).exists() for fold in range(FOLDS)):
        raise SystemExit("Train the outliners first: python -m models.training.outliner DATA")
    networks = [NetworkOutliner(fold_network(fold)) for fold in range(FOLDS)]
    return [networks[row % FOLDS] for row in range(count)]
