"""From the selected features' values to calibrated probabilities and a verdict, in numpy alone."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from cadgui.arrays import Array
from cadgui.learn.frozen import Frozen
from cadgui.model.card import Record

Decision = Literal["balanced", "accuracy", "classifier"] | Annotated[float, Field(gt=0, le=1)]
"""Where the threshold goes: to weigh both classes equally, for the fewest errors, at the
classifier's own boundary, or to reach a given sensitivity."""


class PlattScaling(Record):
    """Platt scaling for any number of classes: softmax(slope * scores + offsets)."""

    slope: float
    offsets: tuple[float, ...]
    threshold: float | None = None
    """With two classes, the second is the verdict from this probability up."""

    def probabilities(self, scores: Array) -> Array:
        logits = self.slope * scores + np.array(self.offsets)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def verdicts(self, probabilities: Array) -> Array:
        if self.threshold is None:
            return probabilities.argmax(axis=1)
        return (probabilities[:, 1] >= self.threshold).astype(int)


@dataclass(frozen=True)
class Predictor:
    fill: Array
    centre: Array
    scale: Array
    projection: Array | None
    classifier: Frozen
    calibration: PlattScaling

    @property
    def input_count(self) -> int:
        return len(self.fill) if self.projection is None else self.projection.shape[1]

    def scores(self, values: Array) -> Array:
        """(n, selected features), NaN where unknown, to (n, classes)."""
        scaled = (np.where(np.isfinite(values), values, self.fill) - self.centre) / self.scale
        return self.classifier.scores(
            scaled if self.projection is None else scaled @ self.projection
        )

    def probabilities(self, values: Array) -> Array:
        return self.calibration.probabilities(self.scores(values))
