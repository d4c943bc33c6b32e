"""Which models are tried on a case, and the result of the first that accepts each outline."""

from __future__ import annotations

import hashlib
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from cadgui.arrays import Mask
from cadgui.errors import CannotAssess, InputError
from cadgui.features.measurements import Measurements, measure, measure_volume
from cadgui.imaging.image import UNSTATED_MODALITIES, Image
from cadgui.imaging.voxels import is_volume
from cadgui.model.assessment import NEEDS_VALUES, Assessment, cannot_assess
from cadgui.model.risk import assumed_prevalence, modality_caveat
from cadgui.model.shipped import model_path, shipped_models
from cadgui.paths import code_stamp
from cadgui.phrases import counted
from cadgui.progress import Progress, ProgressCallback
from cadgui.review.display import DisplayFrame
from cadgui.review.editing import extent, is_clipped, skipped_slices
from cadgui.review.opening import open_case
from cadgui.review.outline_kinds import OUTLINE_KINDS
from cadgui.review.records import (
    CaseReview,
    Content,
    Lesion,
    LesionView,
    Outline,
    Result,
    StoredCase,
)
from cadgui.review.thermography import compare_with_mirror, is_thermogram
from cadgui.segment.regions import REGIONS

if TYPE_CHECKING:
    from cadgui.features.recipes import Recipe
    from cadgui.model.model import Model

DEMO = "demo"
_UNKNOWN_MODALITY = cannot_assess(
    "The file states no modality, and the picture does not look like one that any model reads. "
    "To assess it anyway, choose a model above."
)
_RESULT_FIELDS = [field.name for field in (*fields(Result), *fields(Measurements))]
_PAUSE_SECONDS = 0.002
"""Lets the window's thread run between a table's rows."""


@dataclass(frozen=True)
class CandidateModels:
    sources: tuple[str, ...] = ()
    """Shipped models' names and model files' paths, the preferred first."""
    basis: str = ""
    """Changes whenever the same outline might get another result."""
    chosen: bool = False
    """Whether the reader chose the one model, and so wants to hear its refusal."""
    clinical: tuple[tuple[str, str], ...] = ()
    """What the reader or the manifest has told them about the case."""

    def has_assessed(self, lesion: Lesion | LesionView) -> bool:
        return lesion.result is not None and lesion.result.basis == self.basis


class ModelLibrary:
    """The models that the reader has loaded, latest first, then the shipped ones."""

    def __init__(self, preferred: Sequence[str], workspace: Path) -> None:
        self.sources = list(dict.fromkeys([*preferred, *shipped_models()]))
        self._stamps = {source: _model_stamp(source) for source in self.sources}
        self._version_and_networks = code_stamp()
        self._phantoms = workspace.resolve().parent if DEMO in preferred else None

    def is_outdated(self) -> bool:
        """Whether a model's file has been replaced or removed."""
        return any(stamp != _model_stamp(source) for source, stamp in self._stamps.items())

    def without_outdated(self, review: CaseReview) -> CaseReview:
        """Return the case without the results that other models or versions gave."""
        models, review = self.candidates(review.case), self.without_outdated_views(review)
        new = (it if models.has_assessed(it) else replace(it, result=None) for it in review.lesions)
        if (lesions := tuple(new)) == review.lesions:
            return review
        note = "Its result is from earlier models, and is left out. Assess it again."
        return replace(review, lesions=lesions, notes=(*review.notes, note))

    def without_outdated_views(self, review: CaseReview) -> CaseReview:
        """The same for its lesions' other views, which would go into the combined assessment."""
        return review.keeping_results(lambda it: self.candidates(it.case).has_assessed(it))

    def candidates(self, case: StoredCase) -> CandidateModels:
        # Trained on phantoms, the demo model has nothing to say about any other image.
        is_phantom = self._phantoms in case.path.parents and not case.modality
        automatic = (source for source in self.sources if source != DEMO or is_phantom)
        sources = (case.model,) if case.model else tuple(automatic)
        clinical = tuple(case.clinical_values.items())
        sources = () if case.awaits_aid else sources
        facts = (
            self._version_and_networks,
            _RESULT_FIELDS,
            case.model,
            [(it, self._stamps.get(it)) for it in sources],
            *clinical,
        )
        basis = hashlib.sha256(ascii(facts).encode()).hexdigest()
        return CandidateModels(sources, basis, bool(case.model), clinical)


def _model_stamp(source: str) -> tuple[int, int] | None:
    """Tells a model file from a later one of the same name. None if it has gone."""
    try:
        status = model_path(source).stat()
    except (InputError, OSError):
        return None
    return status.st_size, status.st_mtime_ns


def open_model(source: str) -> Model:
    return _read_model(source, _model_stamp(source))


def load_models(sources: Sequence[str]) -> dict[str, Model | str]:
    """Return each model, or why it cannot be loaded."""
    models: dict[str, Model | str] = {}
    for source in sources:
        try:
            models[source] = open_model(source)
        except InputError as error:
            models[source] = str(error)
    return models


def assess(review: CaseReview, content: Content, models: CandidateModels) -> CaseReview:
    """Return the case with a result for every lesion."""
    lesions = (
        it if models.has_assessed(it) else replace(it, result=_result(it.outline, content, models))
        for it in review.lesions
    )
    return replace(review, lesions=tuple(lesions))


def assess_all(
    reviews: Sequence[CaseReview], library: ModelLibrary, report: ProgressCallback
) -> int:
    """Report each case that it assesses, and return how many are unreadable or have changed."""
    failures = 0
    pairs = ((review, library.candidates(review.case)) for review in reviews)
    queue = [(it, models) for it, models in pairs if not all(map(models.has_assessed, it.lesions))]
    for done, (review, models) in enumerate(queue):
        report(Progress("Assessing", done, len(queue)))
        time.sleep(_PAUSE_SECONDS)
        try:
            file = open_case(review.case, report)
            if file.content_hash != review.case.content_hash:  # The reader must check it first.
                failures += 1
            else:
                report(assess(review, file.content, models))
        except InputError:
            failures += 1
    return failures


def _result(outline: Outline | None, content: Content, models: CandidateModels) -> Result:
    try:
        if isinstance(content, Image):
            return _image_result(outline, content, models)
        row = {**content, **dict(models.clinical)}
        return _first_verdict(models, lambda it: not it.recipe, lambda it: it.assess(row))
    except InputError as error:
        # An error, whose message may hold a path, and which exports therefore keep to themselves.
        return Result(assessment=Assessment(status="error", reason=str(error)), basis=models.basis)


def _image_result(outline: Outline | None, image: Image, models: CandidateModels) -> Result:
    frame = image.frame(outline.frame) if outline else DisplayFrame.nearest(image, 0).image
    mask = outline.roi.mask(frame.shape) if outline else None
    whole = outline.mask(image.shape) if outline and is_volume(image) else None

    def suits(model: Model) -> bool | None:
        if model.recipe and model.recipe.is_3d and not _suits_volume(model.recipe, image, outline):
            return False
        region = model.recipe and model.recipe.region
        if outline and region in OUTLINE_KINDS and region != outline.kind:
            return False
        # Of a picture that states no modality, the reader should hear why a model turns it down.
        might_suit = not frame.modality and model.card.unit == frame.unit
        return model.suits(frame) or (None if might_suit else False)

    def ask(model: Model) -> Assessment | None:
        needs_none = model.recipe and REGIONS[model.recipe.region].ignores_outline
        is_suited = model.suits(frame)
        if is_suited and not (outline or (needs_none and image.shape[0] == 1)):
            return None
        # Which model reads a picture of unknown modality is for the reader to choose.
        may_overrule = is_suited or models.chosen
        overrule = bool(may_overrule and outline and outline.overruled)
        clinical = dict(models.clinical)
        if model.recipe and model.recipe.is_3d:
            return model.diagnose(
                image, mask if whole is None else whole, overrule, clinical=clinical
            )
        assessment = model.diagnose(frame, mask, overrule, clinical=clinical)
        return _UNKNOWN_MODALITY if assessment.can_overrule and not may_overrule else assessment

    result = _first_verdict(models, suits, ask, frame.modality)
    is_breast = frame.modality == "MG" or "BREAST" in frame.header.body_part.upper()
    is_breast |= result.prevalence is not None and not (outline and outline.overruled)
    if result.assessment is _UNKNOWN_MODALITY:
        result = replace(result, model="", model_source="")
    result = replace(
        result, notes=frame.notes, is_breast=is_breast, modality=_modality(frame, result)
    )
    if not outline or mask is None:
        return result
    result = replace(result, caveats=(*result.caveats, *_slices_caveat(result, outline)))
    if outline.other_slices and whole is not None:
        return _measured(result, outline, image, whole)
    return _measured(result, outline, frame, mask)


def _modality(frame: Image, result: Result) -> str:
    from cadgui.segment.modality import modality_of

    is_refused = result.assessment and not result.accepted
    if frame.modality in UNSTATED_MODALITIES and result.model_source and not is_refused:
        trained_on = open_model(result.model_source).card.modalities
        if len(trained_on) == 1:
            return trained_on[0]
    return modality_of(frame)


def _suits_volume(recipe: Recipe, image: Image, outline: Outline | None) -> bool:
    from cadgui.model.suitability import suits_place

    if not (outline and is_volume(image)):
        return is_volume(image)
    return suits_place(recipe, image, outline.frame, extent(outline.roi, image.shape))


def _slices_caveat(result: Result, outline: Outline) -> list[str]:
    """What the model made of an outline that has other dimensions than it measures."""
    recipe = open_model(result.model_source).recipe if result.accepted else None
    if not recipe or recipe.is_3d == bool(outline.other_slices):
        return []
    if recipe.is_3d:
        return ["The model measures volumes, and took this one slice for the whole lesion."]
    return [f"The model measures one slice, and was given the largest: {outline.frame + 1}."]


def _measured(result: Result, outline: Outline, image: Image, mask: Mask) -> Result:
    kind, notes = OUTLINE_KINDS.get(outline.kind), list(result.notes)
    if skipped := skipped_slices(outline):
        notes.append(f"The outline skips {counted(skipped, 'slice')}, which its volume leaves out.")
    if outline.other_slices and outline.slices.keys() & {0, image.shape[0] - 1}:
        notes.append("The outline reaches the end of the series, so its volume may be cut short.")
    if any(is_clipped(roi, image.shape) for roi in outline.slices.values()):
        notes.append("Part of the outline lies outside the image, and is not measured.")
    try:
        if not kind:
            measurements = (measure_volume if mask.ndim == 3 else measure)(image, mask)
            result = replace(result, measurements=measurements)
        if mask.ndim == 2 and is_thermogram(image):
            sides = (kind.compare_sides if kind else compare_with_mirror)(image, mask)
            result, notes = replace(result, asymmetry=sides), [*notes, sides.note]
    except CannotAssess as refusal:
        notes.append(f"Some measurements are missing. {refusal}")
    return replace(result, notes=tuple(filter(None, notes)))


def _first_verdict(
    models: CandidateModels,
    suits: Callable[[Model], bool | None],
    ask: Callable[[Model], Assessment | None],
    modality: str = "",
) -> Result:
    """Return the first verdict, or else the first refusal. `ask` gives None to await an outline."""
    refusal, caveats = None, []
    for source, model in _suitable(models, suits):
        if isinstance(model, str):
            if models.chosen:
                raise InputError(model)
            caveats.append("A model that you prefer could not be loaded, so this one was used.")
            continue
        assessment = ask(model)
        result = Result(None, model.card.name, assessment, source, models.basis)
        if assessment is None or assessment.status == "ok":
            caveats.append(modality_caveat(model.card, modality))
            prevalence = assumed_prevalence(model.card) if assessment else None
            return replace(result, caveats=tuple(filter(None, caveats)), prevalence=prevalence)
        if NEEDS_VALUES in assessment.reason:  # It awaits the reader, and has not refused.
            return result
        refusal = refusal or result
        caveats.append(f"The model {model.card.name} refused it. {assessment.reason}")
    return refusal or Result(basis=models.basis)


def _suitable(
    models: CandidateModels, suits: Callable[[Model], bool | None]
) -> Iterator[tuple[str, Model | str]]:
    """If no model suits, the first for which `suits` gives None is asked, so that it says why."""
    doubtful, any_suits = [], False
    for source, model in load_models(models.sources).items():
        if isinstance(model, str) or models.chosen:
            yield source, model
        elif is_suited := suits(model):
            any_suits = True
            yield source, model
        elif is_suited is None:
            doubtful.append((source, model))
    yield from [] if any_suits else doubtful[:1]


@lru_cache(16)
def _read_model(source: str, stamp: object) -> Model:
    from cadgui.model.storage import load_model  # Only now, for a quick start.

    return load_model(source)
