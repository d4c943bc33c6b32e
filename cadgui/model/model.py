"""A trained model, and its assessment of a case."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

import cv2
import numpy as np

from cadgui.arrays import Array, Mask
from cadgui.column_names import match_columns
from cadgui.errors import CannotAssess
from cadgui.features.extraction import extract, one_frame
from cadgui.features.recipes import Recipe
from cadgui.imaging.image import Image
from cadgui.model.assessment import QUANTILES, Assessment, Evidence, cannot_assess
from cadgui.model.card import Card
from cadgui.model.predictor import Predictor
from cadgui.model.suitability import check_image, check_values
from cadgui.phrases import listed

_MOST_EVIDENCE = 200  # Each explained feature costs one more prediction.
_SHARE_OF_RADIUS = 0.06


def fingerprint(values: Array) -> int:
    """Return a one-way digest of a row of selected features."""
    digest = hashlib.sha256(np.where(np.isfinite(values), values, np.inf).astype("<f4").tobytes())
    return int.from_bytes(digest.digest()[:6])


@dataclass(frozen=True)
class Model:
    card: Card
    recipe: Recipe | None
    """None for a model of a feature table."""
    classes: tuple[str, ...]
    """Of two, the second is the positive one."""
    feature_names: tuple[str, ...]
    selected: tuple[str, ...]
    """The feature mask: those of `feature_names` that the model uses."""
    predictor: Predictor
    quantiles: Array
    """(classes, selected, QUANTILES) of the training rows."""
    limits: Array
    """(2, selected): the training rows' lowest and highest values."""
    fingerprints: Array | None = None
    """Of the training rows; None where unrelated cases could well share their values."""

    @property
    def threshold(self) -> float | None:
        return self.predictor.calibration.threshold

    def suits(self, image: Image) -> bool:
        try:
            check_image(self.card, image)
        except CannotAssess:
            return False
        return True

    def diagnose(self, image: Image, mask: Mask | None = None) -> Assessment:
        """Assess the lesion under `mask`, which has any shape that `extract` takes."""
        try:
            check_image(self.card, image)
            values = self._measure(image, mask)
        except CannotAssess as refusal:
            return cannot_assess(refusal)
        assessment = self._assess(values, explain=True)
        if assessment.status != "ok" or self._recipe.region == "whole":
            return assessment
        frame, outline = one_frame(image, mask)
        stable = None if outline is None else self._is_stable(frame, outline, assessment.verdict)
        return assessment.model_copy(update={"stable": stable})

    def assess(self, values: Mapping[str, float]) -> Assessment:
        """Assess one row of features, matched by name."""
        try:
            columns = self._find_columns(tuple(values))
        except CannotAssess as refusal:
            return cannot_assess(refusal)
        return self._assess(np.array(list(values.values()), float)[columns], explain=True)

    def assess_table(self, names: tuple[str, ...], values: Array) -> list[Assessment]:
        """Assess each row of (n, names), without evidence. Refuses a table that lacks a column."""
        return [self._assess(row, explain=False) for row in values[:, self._find_columns(names)]]

    @property
    def _recipe(self) -> Recipe:
        assert self.recipe is not None, "check_image refuses images for a model of a table"
        return self.recipe

    def _find_columns(self, names: tuple[str, ...]) -> list[int]:
        found = match_columns(self.selected, names)
        if missing := [name for name in self.selected if name not in found]:
            raise CannotAssess(f"The model needs columns that the table lacks: {listed(missing)}.")
        place = {name: index for index, name in enumerate(names)}
        return [place[found[name]] for name in self.selected]

    def _measure(self, image: Image, mask: Mask | None) -> Array:
        features = extract(image, mask, self._recipe)
        return np.array([features[name] for name in self.selected])

    def _assess(self, values: Array, explain: bool) -> Assessment:
        try:
            check_values(self.selected, values, self.limits)
            remark = self._check_unknown(values)
        except CannotAssess as refusal:
            return cannot_assess(refusal)
        probabilities = self.predictor.probabilities(values[None])
        verdict = int(self.predictor.calibration.verdicts(probabilities)[0])
        subject = verdict if self.threshold is None else 1
        return Assessment(
            status="ok",
            reason=remark,
            verdict=self.classes[verdict],
            probabilities=dict(zip(self.classes, probabilities[0].tolist(), strict=True)),
            subject=self.classes[subject],
            threshold=self.threshold,
            evidence=self._explain(values, subject) if explain else (),
            seen=self.fingerprints is not None and fingerprint(values) in self.fingerprints,
            caveat=self.card.caveat,
        )

    def _check_unknown(self, values: Array) -> str:
        """Answer despite unknown values only if every class's typical ones agree on the verdict."""
        known = np.isfinite(values)
        if known.all():
            return ""
        typical = np.vstack([self.predictor.fill, self.quantiles[:, :, QUANTILES.index(0.5)]])
        guesses = self.predictor.probabilities(np.where(known, values, typical))
        unknown = listed([name for name, k in zip(self.selected, known, strict=True) if not k])
        if np.ptp(self.predictor.calibration.verdicts(guesses)):
            fix = "Set the image's scale" if self.recipe else "Fill them in"
            raise CannotAssess(f"The verdict depends on unknown values: {unknown}. {fix}.")
        return f"Typical values stood in for {unknown}, which do not decide the verdict."

    def _explain(self, values: Array, subject: int) -> tuple[Evidence, ...]:
        typical = self.predictor.fill
        unusual = np.nan_to_num(np.abs(values - typical) / self.predictor.scale)
        columns = np.argsort(-unusual, kind="stable")[:_MOST_EVIDENCE]
        rows = np.tile(values, (len(columns) + 1, 1))
        rows[np.arange(len(columns)), columns] = typical[columns]
        p = self.predictor.probabilities(rows)[:, subject].clip(1e-12, 1 - 1e-12)
        log_odds = np.log(p / (1 - p))
        evidence = (
            Evidence(
                feature=self.selected[column],
                value=values[column] if np.isfinite(values[column]) else None,
                quantiles=dict(zip(self.classes, self.quantiles[:, column].tolist(), strict=True)),
                push=push,
            )
            for column, push in zip(columns, log_odds[-1] - log_odds[:-1], strict=True)
        )
        return tuple(sorted(evidence, key=lambda item: -abs(item.push)))

    def _is_stable(self, image: Image, mask: Mask, verdict: str) -> bool:
        for perturbed in perturbed_outlines(mask):
            with suppress(CannotAssess):  # Shrinking can leave too little to measure.
                other = self._assess(self._measure(image, perturbed), explain=False)
                if other.status == "ok" and other.verdict != verdict:
                    return False
        return True


def perturbed_outlines(mask: Mask) -> Iterator[Mask]:
    """The outline grown, shrunk, and moved along each diagonal, by 6% of its radius."""
    step = max(1, round(_SHARE_OF_RADIUS * np.sqrt(np.count_nonzero(mask) / np.pi)))
    x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
    window = np.s_[max(0, y - step) : y + height + step, max(0, x - step) : x + width + step]
    crop = mask[window].astype(np.uint8)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * step + 1, 2 * step + 1))
    changed = [cv2.dilate(crop, disc), cv2.erode(crop, disc)]
    for dx, dy in ((step, step), (step, -step)):
        move = np.array([[1, 0, dx], [0, 1, dy]], float)
        changed.append(cv2.warpAffine(crop, move, crop.shape[::-1], flags=cv2.INTER_NEAREST))
    for pixels in changed:
        perturbed = np.zeros(mask.shape, bool)
        perturbed[window] = pixels
        yield perturbed
