"""An external validation's result: a frozen model's predictions on cases from elsewhere."""

import numpy as np

from cadgui.model.card import Estimate, Record
from cadgui.study.audit.findings import Audit
from cadgui.study.dataset import LeftOut
from cadgui.study.statistics.metrics import Predictions


class ScoredCase(Record):
    name: str
    patient: str
    label: int
    verdict: int
    probabilities: tuple[float, ...]


class Validation(Record):
    model: str
    """Its name, which for a study's model is its arm's."""
    trained_on: str
    data: str
    date: str
    """When the data was last changed."""
    classes: tuple[str, ...]
    threshold: float | None
    cases: tuple[ScoredCase, ...]
    metrics: dict[str, Estimate]
    left_out: tuple[LeftOut, ...]
    audit: Audit
    """Of the external set."""
    cautions: tuple[str, ...]
    """What must be shown beside the figures."""
    origin: str = ""
    """Once kept with a study, a digest of the data, settings and arm that the model came from."""

    @property
    def name(self) -> str:
        return f"{self.model} on {self.data}"

    @property
    def predictions(self) -> Predictions:
        return predictions_of(self.cases)

    @property
    def coverage(self) -> str:
        used = len(self.cases)
        return f"The figures cover {used:,} of {used + len(self.left_out):,} cases."


def predictions_of(cases: tuple[ScoredCase, ...]) -> Predictions:
    return Predictions(
        np.array([case.label for case in cases]),
        np.array([[case.probabilities for case in cases]]),
        np.array([[case.verdict for case in cases]]),
    )
