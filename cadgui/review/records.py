"""What the workspace holds, as immutable values that are safe to hand to another thread."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import chain, count
from typing import Literal

import numpy as np

from cadgui.arrays import Mask
from cadgui.data.cases import Case, ImageCalibration
from cadgui.features.measurements import Measurements
from cadgui.imaging.image import Image
from cadgui.imaging.roi import Box, Roi
from cadgui.model.assessment import Assessment
from cadgui.model.risk import Risk, describe_risk
from cadgui.review.display import DisplayFrame
from cadgui.review.outline_kinds import LESION
from cadgui.review.thermography import Asymmetry

State = Literal["unread", "in progress", "done"]
Method = Literal["manual", "semi-automatic", "automatic", ""]
UNSURE = "unsure"
NO_LESION = "no lesion"
DETECTED = "cadgui"


@dataclass(frozen=True, kw_only=True)
class StoredCase(Case):
    """A case with what the workspace keeps about it. Its outlines are kept apart, as revisions.

    `path`, `name`, `patient`, `study` and `date` may identify someone; `alias` never does.
    `label` is never shown, and goes only to the Lab.
    """

    content_hash: str
    study: str = ""
    date: str = ""
    modality: str = ""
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
    id: int = 0
    """Zero until the workspace has stored it."""

    @property
    def alias(self) -> str:
        return f"case-{self.id:04d}"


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
class Reading:
    """One reader's opinion of a lesion."""

    verdict: str = ""
    """A class name, UNSURE, NO_LESION, or empty while there is none."""
    notes: str = ""
    unaided: str = ""
    """The last verdict that was given before any model's had been shown."""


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
class Lesion:
    """A lesion with its outlines, the reader's opinion and the model's.

    A case that has no outline has one lesion without any, which stands for the whole case.
    """

    outlines: tuple[Outline, ...] = ()
    reading: Reading = Reading()
    result: Result | None = None
    """None until the present outlines have been assessed."""

    @property
    def outline(self) -> Outline | None:
        """Its outline on this case's image."""
        return self.outlines[0] if self.outlines else None

    @property
    def id(self) -> int:
        return self.outline.lesion_id if self.outline else 0

    @property
    def assessment(self) -> Assessment | None:
        """The model's assessment, if it came to a verdict."""
        return self.result.accepted if self.result else None

    @property
    def risk(self) -> Risk | None:
        return self.result.risk if self.result else None

    @property
    def warnings(self) -> list[str]:
        """All that must be said beside its result, wherever that is shown."""
        result, assessment = self.result or Result(), self.assessment
        texts = [*assessment.warnings, *result.caveats] if assessment else []
        texts += [*result.notes, *(note for outline in self.outlines for note in outline.notes)]
        return list(dict.fromkeys(texts))

    def measured_in_words(self) -> list[tuple[str, str]]:
        """(label, text) pairs. Only what the reader calls a breast cancer has a T category."""
        result = self.result or Result()
        is_cancer = result.is_breast and self.reading.verdict.casefold() == "malignant"
        pairs = result.measurements.in_words(is_cancer) if result.measurements else []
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
    """Why some of its outlines or results are missing."""

    @property
    def outlines(self) -> tuple[Outline, ...]:
        return tuple(lesion.outline for lesion in self.lesions if lesion.outline)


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
