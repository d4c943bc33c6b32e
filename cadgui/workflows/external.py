"""Measuring a frozen model, threshold and all, on labelled cases that it has never seen."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cadgui.data.roles import Roles, order_classes
from cadgui.data.sources import read_data
from cadgui.errors import InputError
from cadgui.model.assessment import SEEN
from cadgui.model.card import Estimate
from cadgui.model.model import Model
from cadgui.progress import ProgressCallback, silent
from cadgui.study.audit.checks import audit
from cadgui.study.dataset import NO_LABEL, LeftOut, require_labels
from cadgui.study.statistics.bootstrap import Bootstrap
from cadgui.study.statistics.metrics import Predictions
from cadgui.workflows.diagnose import assess_all


@dataclass(frozen=True)
class Validation:
    classes: tuple[str, ...]
    predictions: Predictions
    metrics: dict[str, Estimate]
    left_out: tuple[LeftOut, ...]


def validate(
    model: Model, data: Path, roles: Roles | None = None, report: ProgressCallback = silent
) -> Validation:
    roles = roles or Roles()
    source = read_data(data, roles, report)
    labels = require_labels(source)
    class_of = _match_classes(set(labels) - {""}, model.classes, roles.positive)
    assessments = assess_all(source, model, report)
    rows, left_out = [], []
    for row, (name, label, a) in enumerate(zip(source.names, labels, assessments, strict=True)):
        if label not in class_of:
            reason = f"The model has no class {label!r}." if label else NO_LABEL
            left_out.append(LeftOut(case=name, reason=reason))
        elif a.status != "ok":
            left_out.append(LeftOut(case=name, reason=a.reason))
        elif a.seen:
            left_out.append(LeftOut(case=name, reason=SEEN))
        else:
            rows.append(row)
    if not rows:
        raise InputError(f"No case can test the model. {left_out[0].case}: {left_out[0].reason}")
    predictions = Predictions(
        np.array([class_of[labels[row]] for row in rows]),
        np.array([[list(assessments[row].probabilities.values()) for row in rows]]),
        np.array([[model.classes.index(assessments[row].verdict) for row in rows]]),
    )
    groups = np.array(audit(source, report).groups)[rows]
    metrics = Bootstrap({"model": predictions}, groups).estimates("model")
    return Validation(model.classes, predictions, metrics, tuple(left_out))


def _match_classes(
    labels: set[str], classes: tuple[str, ...], positive: str | None
) -> dict[str, int]:
    """By name; failing that, two labels beside two classes are matched by which is positive."""
    known = {name.casefold(): index for index, name in enumerate(classes)}
    named = {label: known[label.casefold()] for label in labels if label.casefold() in known}
    if len(labels) == len(classes) == 2 and len(named) < 2:
        return {label: index for index, label in enumerate(order_classes(labels, positive))}
    return named
