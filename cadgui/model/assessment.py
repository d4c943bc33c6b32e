"""A model's answer about one case."""

from typing import Literal

from cadgui.model.card import Record

QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
LEAST_FULL_BAR = 0.5
"""In log-odds. If the largest contribution always filled its bar, a trifle could look decisive."""
UNSTABLE = "A slightly different outline would flip this verdict."
EXTRAPOLATED = "The verdict is unreliable, because leading features lie beyond the training values"
IMPUTED = "The training median stood in for missing values that decide the verdict"
RARE_CLASS = "The verdict weighs all classes equally, so it is not the most probable class."
NEEDS_VALUES = "The model needs this case's"
SEEN = "The model was trained on this case, so this is no test of it."


class Evidence(Record):
    """One selected feature: this case's value beside each class's training values."""

    feature: str
    value: float | None
    """None where it is unknown, and the training data's typical value stood in."""
    quantiles: dict[str, tuple[float, ...]]
    """By class, at `QUANTILES`."""
    push: float
    """The contribution: log-odds that this value adds to `Assessment.subject`, over the median."""


class Assessment(Record):
    status: Literal["ok", "cannot assess", "error"]
    reason: str = ""
    """Why there is no verdict or, beside one, which values were unknown."""
    verdict: str = ""
    probabilities: dict[str, float] = {}
    subject: str = ""
    """The class to show: the positive one of two, else the verdict."""
    threshold: float | None = None
    """With two classes, the verdict is `subject` from this probability up."""
    evidence: tuple[Evidence, ...] = ()
    """Largest contribution first."""
    unlisted_push: float = 0
    """The contribution of all the features that a very wide model leaves out of `evidence`."""
    stable: bool | None = None
    """False where a slightly different outline flips the verdict; None without an outline."""
    seen: bool = False
    """Whether the model was trained on this image or this row."""
    can_overrule: bool = False
    """Whether this refusal is a judgement, which `diagnose(overrule=True)` sets aside."""
    overruled: str = ""
    """The refusal that was set aside to reach this verdict."""
    descriptors: dict[str, str] = {}
    """Suggested BI-RADS terms, such as {"shape": "irregular"}."""
    caveat: str = ""
    notes: tuple[str, ...] = ()
    """What was assumed in reading the case, and whatever else weakens this answer."""

    @property
    def warnings(self) -> list[str]:
        """What must be shown beside a verdict."""
        overruled = self.overruled and f"The model's refusal was overruled: {self.overruled}"
        texts = (overruled, UNSTABLE * (self.stable is False), SEEN * self.seen, self.reason)
        return [text for text in (*texts, *self.notes, self.caveat) if text]

    @property
    def probability(self) -> float | None:
        return self.probabilities.get(self.subject)

    def bar(self, item: Evidence) -> float:
        """A contribution as it is drawn, from -1 to 1."""
        return item.push / max(abs(self.evidence[0].push), LEAST_FULL_BAR)


def cannot_assess(reason: object, can_overrule: bool = False) -> Assessment:
    return Assessment(status="cannot assess", reason=str(reason), can_overrule=can_overrule)
