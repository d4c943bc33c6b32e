"""The rules that suggest BI-RADS descriptors, from the radiologists' own in BrEaST."""

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import cohen_kappa_score
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from cadgui.arrays import Array
from cadgui.model.descriptors import RULE_BOOK, RULES, DescriptorRule
from models.training.cross_fitting import CrossFit

LEAST_KAPPA = 0.4
COLUMNS = {
    "shape": "shape",
    "margin": "margin",
    "echo pattern": "echogenicity",
    "posterior features": "posterior_features",
}
"""BrEaST records no orientation, and no other set has descriptors."""


def write_descriptors(fit: CrossFit) -> dict[str, float]:
    """Keep each rule that agrees well enough with them when held out. Returns every kappa."""
    rows = [row for row, scan in enumerate(fit.scans) if scan.source == "breast-usg"]
    typical = np.nanmedian(fit.from_boxes.values[rows], axis=0)
    values = np.nan_to_num(fit.from_boxes.values[rows] - typical)
    kappas, rules = {}, {}
    for descriptor, column in COLUMNS.items():
        terms = np.array([_term(fit.scans[row].row[column]) for row in rows])
        learner = make_pipeline(StandardScaler(with_mean=False), LogisticRegression(C=0.1))
        suggested = cross_val_predict(learner, values, terms, cv=KFold(10))
        kappas[descriptor] = cohen_kappa_score(terms, suggested)
        if kappas[descriptor] >= LEAST_KAPPA:
            rules[descriptor] = _rule(learner.fit(values, terms), fit.names, typical)
    RULES.write_bytes(RULE_BOOK.dump_json(rules) + b"\n")
    return kappas


def _term(cell: str) -> str:
    """A margin's kinds, after the dash, are too rare to learn."""
    return "none" if cell == "no" else cell.partition(" - ")[0]


def _rule(learner: Pipeline, names: tuple[str, ...], typical: Array) -> DescriptorRule:
    scaler, classifier = learner
    weights, offsets = classifier.coef_ / scaler.scale_, classifier.intercept_
    if len(classifier.classes_) == 2:
        weights, offsets = np.vstack([0 * weights, weights]), np.append(0, offsets)
    return DescriptorRule(
        terms=classifier.classes_.tolist(),
        features=names,
        typical=typical.round(6).tolist(),
        weights=weights.round(6).tolist(),
        offsets=offsets.round(6).tolist(),
    )
