"""What the workspace holds, as immutable values that are safe to hand to another thread."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from cadgui.features.measurements import Measurements
from cadgui.imaging.image import Image, Spacing
from cadgui.imaging.roi import Roi
from cadgui.imaging.thermal.conversion import Conversion
from cadgui.model.assessment import Assessment

State = Literal["unread", "in progress", "done"]
UNSURE = "unsure"
NO_LESION = "no lesion"


@dataclass(frozen=True)
class ImageCalibration:
    """What the reader has said about an image that its file does not."""

    spacing_mm: Spacing | None = None
    spacing_source: str = ""
    conversion: Conversion = field(default_factory=Conversion)


@dataclass(frozen=True)
class ReviewCase:
    """An image, a series, or one row of a feature table.

    `path`, `name`, `patient`, `study` and `date` may identify someone; `alias` never does.
    """

    path: Path
    content_hash: str
    name: str
    patient: str = ""
    study: str = ""
    date: str = ""
    modality: str = ""
    members: tuple[str, ...] = ()
    """A series' files, relative to the folder `path`. Empty where `path` is the file."""
    row: int | None = None
    """Which row of a feature table, from 0. None for an image."""
    label: str = ""
    """The ground truth that came with it. It is never shown, and goes only to the Lab."""
    calibration: ImageCalibration = field(default_factory=ImageCalibration)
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

    @property
    def files(self) -> list[Path]:
        return [self.path / member for member in self.members] or [self.path]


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
    """As `ReviewCase.label`, which it overrides."""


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

    case: ReviewCase
    findings: tuple[Finding, ...]

    @property
    def lesions(self) -> tuple[Lesion, ...]:
        return tuple(finding.lesion for finding in self.findings if finding.lesion)


@dataclass(frozen=True)
class Arrival:
    """A case on its way into the workspace, with the outlines that came with it."""

    case: ReviewCase
    lesions: tuple[Lesion, ...] = ()
    thumbnail: bytes = b""
    """A PNG."""


@dataclass(frozen=True)
class Skipped:
    """An opened file that did not become a case."""

    name: str
    reason: str


Content = Image | dict[str, float]
"""What a case's file holds: its image, or its row's features."""
