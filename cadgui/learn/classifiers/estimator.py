"""Any classifier as a scikit-learn estimator.

It predicts from the arrays that a model file stores, so a study measures the very classifier
that a reader later uses.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from cadgui.arrays import Array
from cadgui.errors import InputError
from cadgui.learn.classifiers.method import Parameters, configure


@dataclass(repr=False, eq=False)
class Classifier(ClassifierMixin, BaseEstimator):
    """The classifier of this name in `CLASSIFIERS`. Fitted: `classes_` and `frozen_`."""

    name: str = "svm"
    parameters: Parameters | None = None
    random_state: int | None = None

    def fit(self, X: Array, y: Array) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, y = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("The training cases are all of one class. Add cases of another.")
        method = configure(self.name, self.parameters)
        weights = method.class_weights(y, self.classes_)
        self.frozen_ = method.fit(X, y, weights, as_seed(self.random_state))
        return self

    def class_scores(self, X: Array) -> Array:
        """Return (n, classes) scores whose argmax is the prediction."""
        check_is_fitted(self)
        return self.frozen_.scores(validate_data(self, X, reset=False))

    def decision_function(self, X: Array) -> Array:
        scores = self.class_scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Array) -> Array:
        best = self.class_scores(X).argmax(axis=1)
        return self.classes_[best]


def as_seed(random_state: int | np.random.RandomState | None) -> int:
    if isinstance(random_state, int | np.integer):
        return int(random_state) % 2**32
    return int(check_random_state(random_state).randint(2**31 - 1))
