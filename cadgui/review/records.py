"""What the workspace holds, as immutable values that are safe to hand to another thread."""

from dataclasses import dataclass
from typing import Literal

from cadgui.data.cases import Case
from cadgui.features.measurements import Measurements
from cadgui.imaging.image import Image
from cadgui.imaging.roi import Roi
from cadgui.model.assessment import Assessment
from cadgui.review.display import Picture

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
class Lesion:
    """One revision of a named outline. Every edit makes a revision with a number of its own."""

    id: int
    """Zero, like `revision`, until the workspace has stored it."""
    revision: int
    name: str
    frame: int
    roi: Roi
    breasts: bool = False
    """Whether it outlines a thermogram's two breasts rather than a lesion."""
    label: str = ""
    """As `StoredCase.label`, which it overrides."""


@dataclass(frozen=True)
class Opinion:
    """The reader's own view, kept apart from the model's."""

    verdict: str = ""
    """A class name, UNSURE, NO_LESION, or empty while there is none."""
    notes: str = ""
    unaided: str = ""
    """The last verdict that was given before any model's had been shown."""


@dataclass(frozen=True)
class Asymmetry:
    """Mean temperatures in °C: of an outline and its mirror image, or of the two breasts."""

    first: float
    second: float
    mirror: Roi | None = None
    """None for the breasts, of which the patient's right is `first`."""

    def in_words(self) -> list[tuple[str, str]]:
        """(label, text) pairs."""
        first, second = f"{self.first:.1f} °C", f"{self.second:.1f} °C"
        difference = f"{self.first - self.second:+.1f} °C"
        if self.mirror:
            return [("Mirrored outline", second), ("This side less the other", difference)]
        return [("Right breast", first), ("Left breast", second), ("Right less left", difference)]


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
    """A digest of the models that were on offer. With others, it is computed again."""
    asymmetry: Asymmetry | None = None

    def in_words(self) -> list[tuple[str, str]]:
        """All that was measured, as (label, text) pairs."""
        parts = (self.measurements, self.asymmetry)
        return [pair for part in parts if part for pair in part.in_words()]


@dataclass(frozen=True)
class Finding:
    """A lesion with both views of it. `lesion` is None for a case that has no outline."""

    lesion: Lesion | None
    opinion: Opinion
    result: Result | None
    """None until the present outline has been assessed."""

    @property
    def answer(self) -> Assessment | None:
        """The model's assessment, if it came to a verdict."""
        assessment = self.result.assessment if self.result else None
        return assessment if assessment and assessment.status == "ok" else None

    @property
    def disagrees(self) -> bool:
        """Whether the reader chose another of the model's classes, or dismissed its alarm."""
        chosen, answer = self.opinion.verdict, self.answer
        if answer is None:
            return False
        if chosen == NO_LESION:
            return answer.verdict == answer.subject and answer.threshold is not None
        return chosen in answer.probabilities and chosen != answer.verdict


@dataclass(frozen=True)
class Reading:
    """Everything known about a case. It has at least one finding."""

    case: StoredCase
    findings: tuple[Finding, ...]

    @property
    def lesions(self) -> tuple[Lesion, ...]:
        return tuple(finding.lesion for finding in self.findings if finding.lesion)


@dataclass(frozen=True)
class Imported:
    """What importing reports for one case: itself, and the outlines that came with it."""

    case: StoredCase
    lesions: tuple[Lesion, ...] = ()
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
    picture: Picture | None = None
    """The slice to show first. None for a table's row."""
