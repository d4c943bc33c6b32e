"""From a plan's data to an audited dataset, with a reason for every case that is left out."""

from collections import Counter
from dataclasses import replace

import numpy as np

from cadgui.data.cases import CaseList
from cadgui.data.roles import order_classes
from cadgui.data.sources import read_data
from cadgui.data.tables import FeatureTable
from cadgui.errors import InputError
from cadgui.progress import Progress, ProgressCallback, silent
from cadgui.study.audit.checks import audit
from cadgui.study.dataset import Dataset, Description, LeftOut
from cadgui.study.measuring import Measured, extract_cases
from cadgui.study.plan import StudyPlan

MOST_CLASSES = 20
NO_LABEL = "It has no label."


def prepare(plan: StudyPlan, report: ProgressCallback = silent) -> Dataset:
    if plan.data is None:
        raise InputError("The study names no data. Give a folder, a manifest or a feature table.")
    report(Progress("Reading the data"))
    data = read_data(plan.data, plan.roles, report)
    labels = require_labels(data)
    order_classes(labels, plan.roles.positive)  # Ask for the positive class before the long work.
    if isinstance(data, CaseList):
        extraction = extract_cases(data.cases, plan.recipe, report)
        names, outcomes = extraction.feature_names, extraction.outcomes
    else:
        names, outcomes = data.feature_names, _rows_of(data)
    usable = {
        row: outcome
        for row, outcome in enumerate(outcomes)
        if isinstance(outcome, Measured) and labels[row]
    }
    case_names, patients = data.names, data.patients
    left_out = tuple(
        LeftOut(case=case_names[row], reason=str(outcome) if labels[row] else NO_LABEL)
        for row, outcome in enumerate(outcomes)
        if row not in usable
    )
    if len({labels[row] for row in usable}) < 2:
        example = f" {left_out[0].case}: {left_out[0].reason}" if left_out else ""
        raise InputError(f"Fewer than two classes have a usable case.{example}")
    classes = order_classes((labels[row] for row in usable), plan.roles.positive)
    found = audit(data, report)
    description = Description(
        feature_names=tuple(names),
        classes=classes,
        cases=tuple(case_names[row] for row in usable),
        source_rows=tuple(usable),
        patients=tuple(patients[row] for row in usable) if patients else None,
        column_roles={c: role for c, role in data.column_roles.items() if role != "feature"},
        notes=data.notes,
        recipe=extraction.recipe if isinstance(data, CaseList) else None,
        unit=_common_unit(list(usable.values())) or None,
        modalities=tuple(sorted({outcome.modality for outcome in usable.values()} - {""})),
        audit=found,
        left_out=left_out,
    )
    values = np.stack([outcome.values for outcome in usable.values()], axis=1)
    dataset = Dataset(
        description,
        values[0],
        np.array([classes.index(labels[row]) for row in usable]),
        np.unique(np.array(found.groups)[list(usable)], return_inverse=True)[1],
    )
    return replace(dataset, copies=values[1:]) if len(values) > 1 else dataset


def require_labels(data: CaseList | FeatureTable) -> list[str]:
    labels = data.labels
    if labels is None:
        raise InputError(
            "The data has no labels. Name their column with --label, or keep each class's images "
            "in a folder of its own."
        )
    if (count := len(set(labels) - {""})) > MOST_CLASSES:
        raise InputError(
            f"The labels have {count} different values, and a study takes up to {MOST_CLASSES} "
            "classes. Name the column of classes with --label."
        )
    return labels


def _rows_of(table: FeatureTable) -> list[Measured | InputError]:
    return [
        InputError(problem) if problem else Measured(values[None], "", "")
        for values, problem in zip(table.values, table.problems, strict=True)
    ]


def _common_unit(cases: list[Measured]) -> str:
    units = Counter(case.unit for case in cases)
    if len(units) > 1:
        counts = ", ".join(f"{count} in {unit}" for unit, count in units.items())
        raise InputError(f"The images are in different units ({counts}). Study one kind at a time.")
    return cases[0].unit
