"""A trained model, and its assessment of a case."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, SupportsFloat

import cv2
import numpy as np

from cadgui.arrays import Array, Mask
from cadgui.column_names import match_columns
from cadgui.data.tables import MISSING_CODES, missing_codes
from cadgui.errors import CannotAssess
from cadgui.features.extraction import as_measured, extract
from cadgui.features.recipes import Recipe
from cadgui.features.region import span_of
from cadgui.imaging.image import Image
from cadgui.model.assessment import (
    EXTRAPOLATED,
    IMPUTED,
    QUANTILES,
    RARE_CLASS,
    Assessment,
    Evidence,
    cannot_assess,
)
from cadgui.model.card import Card
from cadgui.model.contributions import contributions, sensitivities
from cadgui.model.covariates import Clinical, Covariates
from cadgui.model.descriptors import suggest_descriptors
from cadgui.model.predictor import Predictor
from cadgui.model.suitability import (
    check_image,
    check_values,
    image_doubt,
    mass_doubt,
    modality_doubt,
    outline_warnings,
)
from cadgui.model.training_cases import TrainingCases, image_hash, network_images
from cadgui.phrases import listed

_LEADING = 6
_FAR_BEYOND = 0.25
"""As a share of the training values' range."""
_SHARE_OF_RADIUS = 0.06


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
    training: TrainingCases = field(default_factory=TrainingCases)
    imputes: bool = False
    """Whether the training median stands in for any missing value, as in cross-validation."""
    covariates: Covariates = field(default_factory=Covariates)
    checks_stability: bool = True
    """Whether `diagnose` also measures nearby outlines, which can take most of its time."""

    @property
    def threshold(self) -> float | None:
        return self.predictor.calibration.threshold

    def suits(self, image: Image) -> bool:
        try:
            check_image(self.card, self.recipe, image)
        except CannotAssess:
            return False
        return not modality_doubt(self._recipe, image)

    def diagnose(
        self,
        image: Image,
        mask: Mask | None = None,
        overrule: bool = False,
        *,
        clinical: Clinical | None = None,
    ) -> Assessment:
        """Assess the lesion under `mask`, which has any shape that `extract` takes.

        `overrule` sets aside a refusal that is a judgement, such as "no convincing mass".
        `clinical` has a value for each column of `covariates.asked`; an empty one is unknown.
        """
        assessment = self._diagnose(image, mask, overrule, clinical or {})
        return assessment.model_copy(update={"notes": (*image.notes, *assessment.notes)})

    def _diagnose(
        self, image: Image, mask: Mask | None, overrule: bool, clinical: Clinical
    ) -> Assessment:
        try:
            check_image(self.card, self.recipe, image)
            recipe = self._recipe
            image, outline = as_measured(image, None if recipe.ignores_outline else mask, recipe)
            if (doubt := image_doubt(recipe, image)) and not overrule:
                return cannot_assess(doubt, can_overrule=True)
            features = extract(image, outline, recipe)
            values = self._select(features, clinical)
        except CannotAssess as refusal:
            return cannot_assess(refusal)
        if (doubt := doubt or mass_doubt(features)) and not overrule:
            return cannot_assess(doubt, can_overrule=True)
        assessment = self._assess(values, explain=True)
        if assessment.status != "ok":
            return assessment
        stable = None
        if outline is not None and self.checks_stability:
            nearby = self._nearby_values(image, outline, clinical, values)
            others = (self._assess(other, explain=False) for other in nearby)
            stable = all(it.verdict == assessment.verdict for it in others if it.status == "ok")
        frame = image.frame(0 if outline is None else _largest_slice(outline))
        known, hashed = [self.training, *map(network_images, recipe.networks)], image_hash(frame)
        return assessment.model_copy(
            update={
                "stable": stable,
                "seen": assessment.seen or any(cases.has_hash(hashed) for cases in known),
                "overruled": doubt,
                "notes": (*outline_warnings(recipe, image, outline), *assessment.notes),
                "descriptors": suggest_descriptors(features),
            }
        )

    def assess(self, values: Mapping[str, Any]) -> Assessment:
        """Assess one row of features and any clinical values, matched by name."""
        numbers = {
            name: value
            for name, value in values.items()
            if isinstance(value, SupportsFloat | None) and not isinstance(value, str)
        }
        try:
            row = np.array([list(numbers.values())], float)
            return self.assess_table(tuple(numbers), row, explain=True, clinical=[values])[0]
        except CannotAssess as refusal:
            return cannot_assess(refusal)

    def assess_table(
        self,
        names: tuple[str, ...],
        values: Array,
        explain: bool = False,
        clinical: Sequence[Clinical] = (),
    ) -> list[Assessment]:
        """Assess each row of (n, names) with its `clinical`. Refuses a lack of columns."""
        told = self.covariates.feature_names
        measured = [name for name in self.selected if name not in told]
        rows = values[:, self._find_columns(measured, names)]
        seen = self.training.has_rows(self.feature_names, names, values)
        untold = [name for name in self.feature_names if name not in told]
        seen |= self.training.has_whole_rows(untold, names, values)

        def assess_row(row: Array, given: Clinical, known: bool, whole: Array) -> Assessment:
            if self.recipe and (doubt := mass_doubt(dict(zip(names, whole, strict=True)))):
                return cannot_assess(doubt)
            try:
                row = self._select(dict(zip(measured, row, strict=True)), given)
            except CannotAssess as refusal:
                return cannot_assess(refusal)
            return self._assess(row, explain, known)

        return list(map(assess_row, rows, clinical or [{}] * len(rows), seen.tolist(), values))

    @property
    def _recipe(self) -> Recipe:
        assert self.recipe is not None, "check_image refuses images for a model of a table"
        return self.recipe

    def _find_columns(self, wanted: list[str], names: tuple[str, ...]) -> list[int]:
        found = match_columns(wanted, names)
        if missing := [name for name in wanted if name not in found]:
            raise CannotAssess(f"The model needs columns that the table lacks: {listed(missing)}.")
        place = {name: index for index, name in enumerate(names)}
        return [place[found[name]] for name in wanted]

    def _select(self, features: Mapping[str, float], clinical: Clinical) -> Array:
        values = self.covariates.complete(self.selected, features, clinical)
        if not np.isin(abs(values), MISSING_CODES).any():
            return values
        # One case alone cannot show that its 999 stands for "unknown", but the training values can.
        known = np.vstack([*self.limits, *self.quantiles.swapaxes(1, 2)])
        told = self.covariates.feature_names
        is_typed = np.array([self.recipe is None or name in told for name in self.selected])
        return np.where(missing_codes(np.vstack([values, known]))[0] & is_typed, np.nan, values)

    def _assess(self, values: Array, explain: bool, seen: bool = False) -> Assessment:
        try:
            check_values(self.selected, self._imputed(values), self.limits)
            remark = self._check_unknown(values)
        except CannotAssess as refusal:
            return cannot_assess(refusal)
        probabilities = self.predictor.probabilities(values[None])
        verdict = int(self.predictor.calibration.verdicts(probabilities)[0])
        subject = verdict if self.threshold is None else 1
        outvoted = self.threshold is None and verdict != probabilities.argmax()
        notes = self._extrapolation(values, subject), RARE_CLASS * bool(outvoted)
        pushes, unlisted = contributions(self.predictor, values, subject) if explain else ({}, 0)
        return Assessment(
            status="ok",
            reason=remark,
            verdict=self.classes[verdict],
            probabilities=dict(zip(self.classes, probabilities[0].tolist(), strict=True)),
            subject=self.classes[subject],
            threshold=self.threshold,
            evidence=self._evidence(values, pushes),
            unlisted_push=unlisted,
            seen=seen or self.training.has_exactly(values),
            caveat=self.card.caveat,
            notes=tuple(note for note in notes if note),
        )

    def _imputed(self, values: Array) -> Array:
        return (
            np.where(np.isfinite(values), values, self.predictor.fill) if self.imputes else values
        )

    def _extrapolation(self, values: Array, subject: int) -> str:
        """A warning where the features that decide this case lie beyond the training values."""
        low, high = self.limits
        span = np.where(high > low, high - low, np.inf)
        excess = np.nan_to_num(np.maximum(low - values, values - high) / span)
        beyond, far = excess > 1e-6, excess > _FAR_BEYOND
        half = min(_LEADING, len(values)) / 2
        if beyond.sum() < half and not far.any():
            return ""
        own = sensitivities(self.predictor, values, subject)
        # Far from the training rows a kernel is flat, so this case's own sensitivities can mislead.
        for order in (self._importance_order, sorted(own, key=lambda column: -own[column])):
            leading = order[:_LEADING]
            if beyond[leading].sum() >= half or far[leading].any() or beyond.mean() >= 1 / 3:
                names = [self.selected[column] for column in order if beyond[column]]
                return f"{EXTRAPOLATED}: {listed(names, 3)}."
        return ""

    @cached_property
    def _importance_order(self) -> list[int]:
        """The selected features, by their sensitivities in each class's median case."""
        importance = np.zeros(len(self.selected))
        for subject, medians in enumerate(self.quantiles[:, :, QUANTILES.index(0.5)]):
            moves = sensitivities(self.predictor, medians, subject)
            importance[list(moves)] += list(moves.values())
        return np.argsort(-importance, kind="stable").tolist()

    def _check_unknown(self, values: Array) -> str:
        """Answer despite unknown values only if every class's typical ones agree on the verdict."""
        known = np.isfinite(values)
        if known.all():
            return ""
        typical = np.vstack([self.predictor.fill, self.quantiles[:, :, QUANTILES.index(0.5)]])
        guesses = self.predictor.probabilities(np.where(known, values, typical))
        unknown = listed([name for name, k in zip(self.selected, known, strict=True) if not k])
        if np.ptp(self.predictor.calibration.verdicts(guesses)):
            if self.imputes:
                return f"{IMPUTED}: {unknown}."
            fix = (
                "Set the image's scale"
                if self.recipe and not self.covariates.clinical
                else "Fill them in"
            )
            raise CannotAssess(f"The verdict depends on unknown values: {unknown}. {fix}.")
        return f"Typical values stood in for {unknown}. They do not decide the verdict."

    def _evidence(self, values: Array, pushes: dict[int, float]) -> tuple[Evidence, ...]:
        evidence = (
            Evidence(
                feature=self.selected[column],
                value=values[column] if np.isfinite(values[column]) else None,
                quantiles=dict(zip(self.classes, self.quantiles[:, column].tolist(), strict=True)),
                push=push,
            )
            for column, push in pushes.items()
        )
        return tuple(sorted(evidence, key=lambda item: -abs(item.push)))

    def _nearby_values(
        self, image: Image, mask: Mask, clinical: Clinical, values: Array
    ) -> Iterator[Array]:
        """The selected features of slightly different outlines than the one that gave `values`."""
        for perturbed in perturbed_outlines(mask):
            with suppress(CannotAssess):  # Shrinking can leave too little to measure.
                other = self._select(extract(image, perturbed, self._recipe), clinical)
                yield other
                if self._recipe.networks:  # They are slow, so the opposite change is extrapolated.
                    yield 2 * values - other
                    return


def perturbed_outlines(mask: Mask) -> Iterator[Mask]:
    """The outline grown, shrunk, and moved along each diagonal, by 6% of its radius.

    The slices of a volume change within their planes, by the radius of the largest.
    """
    slices = mask.reshape(-1, *mask.shape[-2:])
    area = np.count_nonzero(slices[_largest_slice(mask)])
    step = max(1, round(_SHARE_OF_RADIUS * np.sqrt(area / np.pi)))
    frames, *sides = span_of(slices)
    window = frames, *(slice(max(0, side.start - step), side.stop + step) for side in sides)
    crops = slices[window].astype(np.uint8)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * step + 1, 2 * step + 1))
    changed = [[change(crop, disc) for crop in crops] for change in (cv2.dilate, cv2.erode)]
    for dx, dy in ((step, step), (step, -step)):
        move, size = np.array([[1, 0, dx], [0, 1, dy]], float), crops.shape[:0:-1]
        changed.append([cv2.warpAffine(c, move, size, flags=cv2.INTER_NEAREST) for c in crops])
    for pixels in changed:
        perturbed = np.zeros(slices.shape, bool)
        perturbed[window] = pixels
        yield perturbed.reshape(mask.shape)


def _largest_slice(mask: Mask) -> int:
    return 0 if mask.ndim == 2 else int(np.argmax([np.count_nonzero(plane) for plane in mask]))
