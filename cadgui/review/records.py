"""What the workspace holds, as immutable values that are safe to hand to another thread."""

from dataclasses import dataclass
from itertools import count
from typing import Literal

from cadgui.data.cases import Case
from cadgui.features.measurements import Measurements
from cadgui.imaging.image import Image
from cadgui.imaging.roi import Roi
from cadgui.model.assessment import Assessment
from cadgui.review.display import DisplayFrame
from cadgui.review.outline_kinds import LESION
from cadgui.review.thermography import Asymmetry

State = Literal["unread", "in progress", "done"]
UNSURE = "unsure"
NO_LESION = "no lesion"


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
    """Whether a model's verdict has ever been on view."""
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
    roi: Roi
    kind: str = LESION
    """Or one of `OUTLINE_KINDS`."""
    label: str = ""
    """As `StoredCase.label`, which it overrides."""
    lesion_id: int = 0
    """Zero, like `revision`, until the workspace has stored it."""
    revision: int = 0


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

    @property
    def accepted(self) -> Assessment | None:
        """The assessment, if the model accepted the lesion and came to a verdict."""
        return self.assessment if self.assessment and self.assessment.status == "ok" else None

    def in_words(self) -> list[tuple[str, str]]:
        """All that was measured, as (label, text) pairs."""
        parts = (self.measurements, self.asymmetry)
        return [pair for part in parts if part for pair in part.in_words()]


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
    def disagrees(self) -> bool:
        """Whether the reader chose another of the model's classes, or dismissed its alarm."""
        chosen, assessment = self.reading.verdict, self.assessment
        if assessment is None:
            return False
        if chosen == NO_LESION:
            return assessment.verdict == assessment.subject and assessment.threshold is not None
        return chosen in assessment.probabilities and chosen != assessment.verdict


@dataclass(frozen=True)
class CaseReview:
    """A case with its lesions, of which it has at least one."""

    case: StoredCase
    lesions: tuple[Lesion, ...]
    blinded: bool = False
    """Whether its assessments are kept from a second reader, who still owes a verdict."""

    @property
    def outlines(self) -> tuple[Outline, ...]:
        return tuple(lesion.outline for lesion in self.lesions if lesion.outline)

    def free_name(self) -> str:
        """Return the first of Lesion 1, Lesion 2 and so on that no outline has."""
        taken = {outline.name for outline in self.outlines}
        return next(name for n in count(1) if (name := f"Lesion {n}") not in taken)


@dataclass(frozen=True)
class Imported:
    """What importing reports for one case: itself, and the outlines that came with it."""

    case: StoredCase
    outlines: tuple[Outline, ...] = ()
    thumbnail: bytes = b""
    """A PNG."""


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
