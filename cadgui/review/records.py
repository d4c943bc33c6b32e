"""What the workspace holds, as immutable values that are safe to hand to another thread."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, count
from typing import Any, Literal

import numpy as np

from cadgui.arrays import Mask
from cadgui.column_names import plain_name
from cadgui.data.cases import Case, ImageCalibration, visit_of
from cadgui.features.measurements import Measurements
from cadgui.imaging.image import Image
from cadgui.imaging.roi import Box, Roi
from cadgui.model.assessment import Assessment
from cadgui.model.risk import Risk, describe_risk
from cadgui.model.views import combine_views, left_out_views
from cadgui.review.display import DisplayFrame
from cadgui.review.outline_kinds import LESION
from cadgui.review.reading import NO_LESION, SIDES, Reading
from cadgui.review.thermography import Asymmetry

State = Literal["unread", "in progress", "done"]
Method = Literal["manual", "semi-automatic", "automatic", ""]
DETECTED = "cadgui"
_SIDES = {spelling: side for side in SIDES for spelling in (side, side[0])}
_SIDE_COLUMNS = ("side", "laterality", "breast", "breastside", "leftorrightbreast")


@dataclass(frozen=True, kw_only=True)
class StoredCase(Case):
    """A case with what the workspace keeps about it. Its outlines are kept apart, as revisions.

    `path`, `name`, `patient` and its `header_facts` may identify someone; `alias` never does.
    `label` is never shown, and goes only to the Lab. With a `lesion`, the first outline that is
    drawn on it becomes a view of that lesion.
    """

    content_hash: str
    study: str = ""
    date: str = ""
    modality: str = ""
    study_uid: str = ""
    patient_name: str = ""
    birth_date: str = ""
    laterality: str = ""
    view: str = ""
    """Like the four before it, as the file's header gives it: CC, with the laterality L."""
    incomplete: str = ""
    """A sentence on what its series lacks, as after a retrieval that broke off."""
    model: str = ""
    """The model chosen for this case, as `load_model` takes it. Empty for any that suits."""
    frame: int = 0
    """The slice that the reader last looked at."""
    state: State = "unread"
    read_on: str = ""
    """The day, YYYY-MM-DD, on which the reader last worked on it."""
    flagged: bool = False
    model_shown: bool = False
    """Whether a model's assessment or proposal has ever been on view."""
    manifest: str = ""
    """The path of the manifest or table that last described it."""
    given_calibration: ImageCalibration = field(default_factory=ImageCalibration)
    """What that manifest gave, which the reader may since have replaced."""
    dismissed: tuple[Box, ...] = ()
    """The extents of the proposals that the reader has dismissed."""
    clinical: tuple[tuple[str, str], ...] = ()
    """The values that the reader gave for models that need them, by column."""
    code: str = ""
    """Letters for its alias. A case from format 1 has none, and keeps the alias that it had."""
    manifest_values: tuple[tuple[str, str], ...] = ()
    """The manifest's other cells about it, which stand where the reader gave none."""
    seconds: float = 0
    """The time for which the reader has been actively reading it."""
    unaided_seconds: float = 0
    """The part of that time before any model was shown."""
    blind_code: str = ""
    """In a reading study, the random name by which the organiser's key knows it."""
    folder_group: str = ""
    """A subfolder that may be its patient's. Such a guess may join folds, but never reports."""
    id: int = 0
    """Zero until the workspace has stored it."""

    @property
    def clinical_values(self) -> dict[str, str]:
        return dict(self.manifest_values) | dict(self.clinical)

    @property
    def side(self) -> str:
        """Left or right, as its file or else its manifest's row states it; or empty."""
        cells = (cell for name, cell in self.manifest_values if plain_name(name) in _SIDE_COLUMNS)
        sides = (_SIDES.get(it.strip().casefold()) for it in (self.laterality, *cells))
        return next(filter(None, sides), "")

    @property
    def visit(self) -> dict[str, str]:
        return visit_of(dict(self.manifest_values), self.date)

    @property
    def awaits_aid(self) -> bool:
        """Whether a reading study still keeps every model away from it."""
        return bool(self.blind_code) and not self.model_shown

    @property
    def alias(self) -> str:
        return f"anon-{self.code}" if self.code else f"case-{self.id:04d}"


def letter_code(case_id: int) -> str:
    """Five consonants, which resemble neither a file's number nor a word.

    The step has no factor in common with 20, so no two of the first 20 ** 5 ids share a code.
    """
    scrambled = case_id * 1_977_707
    return "".join("BCDFGHJKLMNPQRSTVWXZ"[scrambled // 20**place % 20] for place in range(5))


def header_facts(image: Image) -> dict[str, Any]:
    """The fields of a `StoredCase` that come straight from its file."""
    names = ("study", "study_uid", "date", "patient_name", "birth_date", "laterality", "view")
    return {"modality": image.modality} | {name: getattr(image.header, name) for name in names}


@dataclass(frozen=True)
class Outline:
    """One revision of a lesion's outline on one image. Every edit makes a new revision."""

    name: str
    frame: int
    """Of an outline that spans slices, its largest. `roi` lies on it."""
    roi: Roi
    kind: str = LESION
    """Or one of `OUTLINE_KINDS`."""
    label: str = ""
    """As `StoredCase.label`, which it overrides."""
    lesion_id: int = 0
    """Zero, like `revision`, until the workspace has stored it."""
    revision: int = 0
    method: Method = ""
    """How it was drawn. Empty where that is unknown, as for an imported mask."""
    source: str = ""
    """The path of the manifest or mask file, or DETECTED, for a revision that was imported."""
    notes: tuple[str, ...] = ()
    """What was assumed or left out in making it."""
    overruled: bool = False
    """Whether the reader wants it assessed although the model doubts that it is a mass."""
    other_slices: tuple[tuple[int, Roi], ...] = ()
    """The (frame, roi) of each further slice that it spans, in order."""
    link: str = ""
    """The `key` that it shares with the lesion's outlines on other images, if it was linked."""

    @property
    def key(self) -> str:
        """Outlines that share it are views of one lesion."""
        return self.link or str(self.lesion_id)

    @property
    def slices(self) -> dict[int, Roi]:
        """Its part on each frame, in order."""
        return dict(sorted([(self.frame, self.roi), *self.other_slices], key=lambda it: it[0]))

    @property
    def place(self) -> str:
        """As "slice 7" or "slices 3-12", counted from 1."""
        first, *others = (frame + 1 for frame in self.slices)
        return f"slices {first}-{others[-1]}" if others else f"slice {first}"

    def with_slices(self, slices: dict[int, Roi], frame: int) -> "Outline":
        """Return it with these slices, of which `frame` becomes its own."""
        others = tuple((at, slices[at]) for at in sorted(slices) if at != frame)
        return replace(self, frame=frame, roi=slices[frame], other_slices=others)

    def on(self, frame: int) -> "Outline | None":
        """Return the same outline with `roi` as its part on this frame, if it has one there."""
        if frame == self.frame:
            return self
        return self.with_slices(slices, frame) if frame in (slices := self.slices) else None

    def mask(self, shape: tuple[int, int, int]) -> Mask:
        """(frames, rows, columns). What lies outside the grid is cut off."""
        mask = np.zeros(shape, bool)
        for frame, roi in self.slices.items():
            mask[frame : frame + 1] = roi.mask(shape)
        return mask


def free_name(outlines: Iterable[Outline], wanted: str = "") -> str:
    """Return `wanted`, or if that is empty or taken, the first free name like Lesion 2."""
    taken = {"", *(outline.name for outline in outlines)}
    stem = re.sub(r" \d+$", "", wanted) or "Lesion"
    names = chain([wanted], (f"{stem} {number}" for number in count(1)))
    return next(name for name in names if name not in taken)


@dataclass(frozen=True)
class Ruler:
    """A distance that the reader has measured, between two points (x, y) in pixels."""

    frame: int
    start: tuple[float, float]
    end: tuple[float, float]

    def length(self, spacing: tuple[float, float]) -> float:
        """With a pixel's height and width."""
        (x0, y0), (x1, y1) = self.start, self.end
        return math.hypot((y1 - y0) * spacing[0], (x1 - x0) * spacing[1])


@dataclass(frozen=True)
class Result:
    """What was computed for one image, outline revision and model."""

    measurements: Measurements | None = None
    model: str = ""
    """The model's name, or empty where none suits."""
    assessment: Assessment | None = None
    model_source: str = ""
    """What `load_model` takes. It may be a path, so it stays out of exports."""
    basis: str = ""
    """A digest of the candidate models. With others, it is computed again."""
    asymmetry: Asymmetry | None = None
    hidden: bool = False
    """Whether it has an assessment that is kept from a second reader."""
    notes: tuple[str, ...] = ()
    """What was assumed or left out in reading the image and measuring the outline."""
    caveats: tuple[str, ...] = ()
    """What was assumed in choosing the model."""
    is_breast: bool = False
    """Whether the image is known to be of a breast."""
    modality: str = ""
    """As the file states it, or else as the model's card does, or else as the picture looks."""
    prevalence: float | None = None
    """The share of cancers that its probability assumes, if that is given in risk bands."""

    @property
    def accepted(self) -> Assessment | None:
        """The assessment, if the model accepted the lesion and came to a verdict."""
        return self.assessment if self.assessment and self.assessment.status == "ok" else None

    @property
    def risk(self) -> Risk | None:
        return describe_risk(self.accepted, self.prevalence) if self.accepted else None


@dataclass(frozen=True)
class LesionView:
    """A lesion as one case's image shows it."""

    case: StoredCase
    outline: Outline
    result: Result | None = None


@dataclass(frozen=True)
class Lesion:
    """A lesion of one case, with the reader's opinion and the model's, and its other views.

    A case that has no outline has one lesion without any, which stands for the whole case.
    """

    outline: Outline | None = None
    """On this case's image."""
    reading: Reading = field(default_factory=Reading)
    result: Result | None = None
    """Of that outline alone. None until it has been assessed."""
    other_views: tuple[LesionView, ...] = ()
    size: tuple[float, float, float] | None = None
    """Length, width and height in mm, where two orthogonal views give them."""

    @property
    def id(self) -> int:
        return self.outline.lesion_id if self.outline else 0

    @property
    def outlines(self) -> tuple[Outline, ...]:
        return (self.outline, *(it.outline for it in self.other_views)) if self.outline else ()

    @cached_property
    def assessed(self) -> list[Result]:
        """The results behind `assessment`: those of the first model that came to a verdict."""
        results = (self.result, *(view.result for view in self.other_views))
        accepted = [result for result in results if result and result.accepted]
        return [it for it in accepted if it.model_source == accepted[0].model_source]

    @cached_property
    def assessment(self) -> Assessment | None:
        """The model's assessment of all its views together, if it came to a verdict."""
        views = [it.accepted for it in self.assessed if it.accepted]
        return combine_views(views) if views else None

    @property
    def risk(self) -> Risk | None:
        assessment = self.assessment
        return describe_risk(assessment, self.assessed[0].prevalence) if assessment else None

    @property
    def suggestions(self) -> dict[str, str]:
        """The model's terms for the descriptors that the reader has not given."""
        terms = self.assessment.descriptors if self.assessment else {}
        return {k: term for k, term in terms.items() if k not in self.reading.finding.descriptors}

    @property
    def warnings(self) -> list[str]:
        """All that must be said beside its result, wherever that is shown."""
        texts = list(self.assessment.warnings) if self.assessment else []
        texts += [caveat for result in self.assessed for caveat in result.caveats]
        texts.append(left_out_views(len(self.assessed), len(self.outlines)))
        texts += [note for it in (self.result, *self.assessed) if it for note in it.notes]
        texts += [note for outline in self.outlines for note in outline.notes]
        return list(dict.fromkeys(filter(None, texts)))

    def measured_in_words(self) -> list[tuple[str, str]]:
        """(label, text) pairs. Only what the reader calls a breast cancer has a T category."""
        result, reading = self.result or Result(), self.reading
        is_cancer = result.is_breast and reading.verdict.casefold() == "malignant"
        is_cancer &= reading.category not in ("4", "4A", "4B")
        pairs = result.measurements.in_words() if result.measurements else []
        if self.size:
            lengths = " × ".join(f"{length:.1f}" for length in self.size)
            pairs.insert(0, ("Length × width × height", f"{lengths} mm"))
        results = (result, *(view.result for view in self.other_views))
        measured = [it.measurements for it in results if it and it.measurements]
        if is_cancer and (scaled := [it for it in measured if it.size_category]):
            largest = max(scaled, key=lambda it: it.longest_diameter)
            pairs.append(largest.in_words(breast_cancer=True)[-1])
        return pairs + (result.asymmetry.in_words() if result.asymmetry else [])

    @property
    def disagrees(self) -> bool:
        """Whether the reader chose another of the model's classes, or dismissed its alarm."""
        chosen, assessment = self.reading.verdict.casefold(), self.assessment
        if assessment is None:
            return False
        if chosen == NO_LESION:
            return assessment.verdict == assessment.subject and assessment.threshold is not None
        classes = map(str.casefold, assessment.probabilities)
        return chosen in classes and chosen != assessment.verdict.casefold()


@dataclass(frozen=True)
class CaseReview:
    """A case with its lesions, of which it has at least one."""

    case: StoredCase
    lesions: tuple[Lesion, ...]
    blinded: bool = False
    """Whether its assessments are kept from a second reader, who still owes a verdict."""
    notes: tuple[str, ...] = ()
    """Why some of its slices, outlines or results are missing."""
    rulers: tuple[Ruler, ...] = ()

    @property
    def outlines(self) -> tuple[Outline, ...]:
        return tuple(lesion.outline for lesion in self.lesions if lesion.outline)

    @property
    def linked(self) -> list[int]:
        """The ids of the cases that show other views of its lesions."""
        return [view.case.id for lesion in self.lesions for view in lesion.other_views]

    def keeping_results(self, holds: Callable[[LesionView], bool]) -> "CaseReview":
        """Return it with only those results of its lesions' other views that still hold."""
        if not self.linked:
            return self
        lesions = []
        for lesion in self.lesions:
            old = lesion.other_views
            views = tuple(view if holds(view) else replace(view, result=None) for view in old)
            size = lesion.size if views == old else None
            lesions.append(replace(lesion, other_views=views, size=size))
        return replace(self, lesions=tuple(lesions))


def distinct_lesions(reviews: Iterable[CaseReview]) -> Iterator[tuple[CaseReview, Lesion]]:
    """Yield each lesion once, with the first of these cases that shows it."""
    seen = set()
    for review in reviews:
        for lesion in review.lesions:
            if not (lesion.outline and lesion.other_views and lesion.outline.key in seen):
                yield review, lesion
            seen.add(lesion.outline and lesion.outline.key)


@dataclass(frozen=True)
class Imported:
    """What importing reports for one case: itself, and the outlines that came with it."""

    case: StoredCase
    outlines: tuple[Outline, ...] = ()
    thumbnail: bytes = b""
    """A PNG."""
    restates: tuple[str, ...] = ()
    """The `Outline.source`s of which it holds every outline for this image."""


@dataclass(frozen=True)
class NotImported:
    """An opened file, or a row of it, that became neither a case nor an outline."""

    name: str
    reason: str


Content = Image | dict[str, float]
"""What a case's file holds: its image, or its row's features."""


@dataclass(frozen=True, eq=False)
class FileContent:
    content: Content
    content_hash: str
    """Of the file as it is now, which may not be as the workspace remembers it."""
    frame: DisplayFrame | None = None
    """The slice to show first. None for a table's row."""
