"""Finding the masses on a breast ultrasound image, without a gesture."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from cadgui import networks
from cadgui.arrays import Array, Mask
from cadgui.errors import CannotAssess
from cadgui.imaging.image import GREY, Image
from cadgui.imaging.roi import bounding_box
from cadgui.paths import MODELS
from cadgui.segment.lesion_network import conviction, read_lesion
from cadgui.segment.modality import modality_of
from cadgui.segment.organ import other_organ
from cadgui.segment.outline import outline_in_scan
from cadgui.segment.pieces import pieces_at
from cadgui.segment.scan import CleanScan, Field, scan_of, within
from cadgui.segment.view import Box, GestureView, clipped, grown, moved, standardised

NETWORK = MODELS / "finder.onnx"
SIZE = 192
NOTHING_FOUND = "No mass was proposed. That does not show that the scan is normal."
MOST_PROPOSALS = 4
_MOST_CANDIDATES = 3
_LEAST_PEAK = -2.0
_LEAST_SCORE = 4.0


@dataclass(frozen=True, eq=False)
class Proposal:
    mask: Mask
    confidence: float
    """From 0.5 to 1. It ranks proposals, and is no probability, least of all of cancer."""

    @property
    def box(self) -> tuple[int, int, int, int]:
        return bounding_box(self.mask)


def can_search(image: Image) -> bool:
    return not _refusal(image)


def find_masses(image: Image) -> list[Proposal]:
    """The masses on a one-frame image, outlined, likeliest first."""
    if reason := _refusal(image):
        raise CannotAssess(reason)
    scan = scan_of(image)
    found = [
        _examined(scan, field, box, peak)
        for field in scan.fields
        for box, peak in _candidates(scan.grey[within(field)].astype(np.float32))
    ]
    kept: list[Proposal] = []
    for proposal in sorted(found, key=lambda proposal: -proposal.confidence):
        if proposal.confidence >= 0.5 and not any(
            _overlap(proposal.mask, other.mask) for other in kept
        ):
            kept.append(proposal)
    return kept[:MOST_PROPOSALS]


def _refusal(image: Image) -> str:
    if image.unit != GREY or modality_of(image) != "US":
        return "Masses are found on breast ultrasound only, and this image is not ultrasound."
    return other_organ(image)


def _candidates(pixels: Array) -> Iterator[tuple[Box, float]]:
    """The box and the log-odds of each of the highest peaks in the finder's map of a scan."""
    whole = (0, 0, pixels.shape[1], pixels.shape[0])
    grey = GestureView(whole, SIZE).sample(pixels)
    grey = standardised(grey, grey)[None]
    odds = (networks.run(NETWORK, grey) + networks.run(NETWORK, grey[..., ::-1])[:, ::-1]) / 2
    odds = cv2.resize(odds, (SIZE, SIZE))
    unclaimed = odds.copy()
    for _ in range(_MOST_CANDIDATES):
        row, column = divmod(int(unclaimed.argmax()), SIZE)
        if (peak := float(unclaimed[row, column])) < _LEAST_PEAK:
            return
        level = min(0, peak - 1.5)
        piece = pieces_at(odds > level, [(row, column)])
        if np.isfinite(unclaimed[piece]).all():  # Else it is the shoulder of a higher peak.
            yield GestureView(whole, SIZE).image_box(bounding_box(piece)), peak
        unclaimed[cv2.dilate(piece.view(np.uint8), np.ones((9, 9))) > 0] = -np.inf


def _examined(scan: CleanScan, field: Field, box: Box, peak: float) -> Proposal:
    """Outlined, and put to the network that assesses masses, which looks more closely."""
    left, top, _, _ = field
    x0, y0, x1, y1 = moved(grown(box, 0.1), left, top)
    mask = outline_in_scan(scan, clipped((x0 - 2, y0 - 2, x1 + 2, y1 + 2), scan.grey.shape))
    pixels = scan.grey[within(field)].astype(np.float32)
    outputs = read_lesion(pixels, moved(bounding_box(mask), -left, -top))
    score = peak + conviction(outputs["mass"].mean(), outputs["malignancy"].mean()) - _LEAST_SCORE
    return Proposal(mask, float(1 / (1 + np.exp(-score / 3))))


def _overlap(one: Mask, other: Mask) -> bool:
    return bool(np.count_nonzero(one & other) > 0.25 * min(one.sum(), other.sum()))
