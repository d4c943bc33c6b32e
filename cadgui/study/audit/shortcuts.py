"""Whether something other than the patient's tissue predicts the label."""

import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import rankdata

from cadgui.arrays import Array
from cadgui.column_names import name_words, plain_name
from cadgui.learn.splits import patient_folds
from cadgui.study.audit.findings import AuditFinding

_ACQUISITION = (
    r"^(scan|study|exam|acquisition)?year$|scanner|manufacturer|vendor|^device|^camera"
    r"|^(site|cent(er|re)|hospital|institution|batch|source|cohort|dataset)(id|name|no|number)?$"
)
"""The plain names of columns that tell where, in which year or how a case was acquired."""

_LEAST_AUC = 0.7
_SHUFFLES = 999
_FEWEST_PATIENTS = 5
_MOST_PATIENTS = 1500
_FOLDS = 5


def tells_of_acquisition(column: str) -> bool:
    words = name_words(column)
    return "date" in words[:1] + words[-1:] or bool(re.search(_ACQUISITION, plain_name(column)))


def acquisition_columns(columns: Mapping[str, Sequence[object]]) -> dict[str, Array]:
    """Those columns that tell of the acquisition. Others, such as age, may rightly predict."""
    found = {}
    for name in filter(tells_of_acquisition, columns):
        cells = list(map(str, columns[name]))
        is_date = {"date", "year"} & set(name_words(name))
        found[f"the column {name!r}"] = dates_in_order(cells) if is_date else np.array(cells)
    return found


def dates_in_order(dates: list[str]) -> Array:
    """(rows, 1) numbers that follow the year, however the dates are written, and then the text."""
    keys = ["".join(re.findall(r"(?:19|20)\d\d", date)[:1]) + date for date in dates]
    return np.unique(keys, return_inverse=True)[1][:, None].astype(float)


def shortcuts(
    confounders: dict[str, Array], classes: Array, groups: Array
) -> Iterator[AuditFinding]:
    """Report each confounder whose cross-validated AUC is high, and beats every shuffle's."""
    rng = np.random.default_rng(0)
    rows = one_row_each(classes, groups, rng)
    names, labels = np.unique(classes[rows], return_inverse=True)
    if len(names) < 2 or not confounders:
        return
    fold = np.empty(len(rows), int)
    shuffled = np.tile(labels[:, None], _SHUFFLES)
    for number, (_, test) in enumerate(patient_folds(labels, groups[rows], _FOLDS, seed=0)):
        fold[test] = number
        shuffled[test] = rng.permuted(shuffled[test], axis=0)

    for confounder, values in confounders.items():
        weights = _kernel_weights(values[rows]) * (fold[:, None] != fold)
        weights /= weights.sum(axis=1, keepdims=True)
        candidates = range(len(names) == 2, len(names))
        aucs = {k: float(_aucs(weights, labels[:, None] == k)[0]) for k in candidates}
        for k in sorted(aucs, key=aucs.__getitem__, reverse=True):
            if aucs[k] >= _LEAST_AUC and aucs[k] > _aucs(weights, shuffled == k).max():
                target = "the label" if len(names) == 2 else f"the class {str(names[k])!r}"
                yield AuditFinding(
                    kind="shortcut",
                    text=f"Shortcut: {confounder} alone predicts {target} (cross-validated AUC "
                    f"{aucs[k]:.2f}). A model may learn how the classes were collected, and "
                    "fail elsewhere. Match the classes on it, or validate on other data.",
                    serious=True,
                    auc=aucs[k],
                )
                break


def one_row_each(classes: Array, groups: Array, rng: np.random.Generator) -> Array:
    """One labelled row a group, so that rows are independent, in classes large enough to test."""
    order = rng.permutation(np.flatnonzero(classes != ""))
    rows = rng.permutation(order[np.unique(groups[order], return_index=True)[1]])
    each = [rows[classes[rows] == name] for name in np.unique(classes[rows])]
    each = [of_class for of_class in each if len(of_class) >= _FEWEST_PATIENTS]
    kept = [of_class[: max(_MOST_PATIENTS // len(each), _FEWEST_PATIENTS)] for of_class in each]
    return np.concatenate(kept) if kept else rows[:0]


def _kernel_weights(values: Array) -> Array:
    """(rows, rows) weights of a kernel smoother, never quite 0 so that every row has a score."""
    if values.dtype.kind != "f":
        return (values[:, None] == values) + 1e-6
    ranks = rankdata(np.nan_to_num(values, nan=np.inf), axis=0) / len(values)
    width = 0.3 * len(values) ** (-1 / (values.shape[1] + 4))  # Scott's rule for uniform ranks
    return np.exp(-cdist(ranks, ranks, "sqeuclidean") / (2 * width**2)) + 1e-6


def _aucs(weights: Array, members: Array) -> Array:
    """The out-of-fold AUC for each column of (rows, labellings) class membership."""
    ranks = rankdata((weights @ members).round(9), axis=0)
    positives = members.sum(axis=0)
    above = (ranks * members).sum(axis=0) - positives * (positives + 1) / 2
    return above / (positives * (len(members) - positives))
