"""Measuring a frozen model, threshold and all, on labelled cases that it has never seen."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from cadgui.arrays import Array
from cadgui.data.case_cache import without_names
from cadgui.data.cases import CaseList
from cadgui.data.folders.reading import without_file_names
from cadgui.data.roles import Roles, order_classes
from cadgui.data.sources import read_data
from cadgui.errors import InputError
from cadgui.guard import check_outputs, guard_folder
from cadgui.model.assessment import SEEN
from cadgui.model.model import Model
from cadgui.model.shipped import model_path
from cadgui.model.storage import load_model
from cadgui.phrases import counted, joined
from cadgui.progress import Progress, ProgressCallback, silent
from cadgui.study.audit.checks import audit
from cadgui.study.cautions import summarise_warnings
from cadgui.study.dataset import NO_LABEL, CaseWarning, Dataset, LeftOut, data_name, last_changed
from cadgui.study.export import write_validation_tables
from cadgui.study.external import ScoredCase, Validation, predictions_of
from cadgui.study.preparing import require_labels
from cadgui.study.results import StudyResults
from cadgui.study.statistics.intervals import estimates
from cadgui.study.statistics.metrics import Predictions
from cadgui.workflows.diagnose import assess_all
from cadgui.workflows.study import keep_with_study, study_of

SEEN_PATIENT = "The model was trained on another case of this patient."
_NOT_EXTERNAL = (
    "This repeats the test set of the model's study, so it is no external validation, and is not "
    "kept with that study."
)
_CANNOT_TELL = (
    "Patients share this model's values, so it cannot recognise its training cases. The figures "
    "are held out only if none of those is among these."
)
OUTPUT_FILES = (
    *("summary.csv", "predictions.csv", "left-out.csv", "warnings.csv", "report.pdf"),
    *(
        f"{figure}.{suffix}"
        for figure in ("roc", "precision-recall", "calibration", "confusion")
        for suffix in ("png", "svg", "pdf")
    ),
)


def validate(
    model: Model, data: Path, roles: Roles | None = None, report: ProgressCallback = silent
) -> Validation:
    """A case with missing values is scored as in a study, since such cases are rarely easy ones."""
    roles = roles or Roles()
    source = read_data(data, model.covariates.within(roles), report)
    labels = require_labels(source)
    class_of = _match_classes(set(labels) - {""}, model.classes, roles.positive)
    assessments = assess_all(source, replace(model, imputes=True, checks_stability=False), report)
    found = audit(source, report)
    trained_on = {group for group, a in zip(found.groups, assessments, strict=True) if a.seen}
    rows, unanswered, left_out = [], [], []
    for row, (name, label, a) in enumerate(zip(source.names, labels, assessments, strict=True)):
        if label not in class_of:
            reason = f"The model has no class {label!r}." if label else NO_LABEL
        elif found.groups[row] in trained_on:
            reason = SEEN if a.seen else SEEN_PATIENT
        elif a.status != "ok":
            reason = a.reason
            unanswered.append(class_of[label])
        else:
            rows.append(row)
            continue
        left_out.append(LeftOut(case=name, reason=reason))
    if not rows:
        raise InputError(f"No case can test the model. {left_out[0].case}: {left_out[0].reason}")
    names, patients, card = source.names, source.patients, model.card
    cases = tuple(
        ScoredCase(
            name=names[row],
            patient=patients[row] if patients else "",
            label=class_of[labels[row]],
            verdict=model.classes.index(assessments[row].verdict),
            probabilities=tuple(assessments[row].probabilities.values()),
        )
        for row in rows
    )
    predictions = predictions_of(cases)
    warnings = [
        CaseWarning(
            case=names[row],
            text=without_names(text, source.cases[row]) if isinstance(source, CaseList) else text,
        )
        for row in rows
        for text in filter(None, (assessments[row].reason, *assessments[row].notes))
    ]
    cautions = (
        *[_CANNOT_TELL] * model.training.are_unknown,
        *_worst_case(predictions, unanswered),
        *(
            f"The label {label} was taken as the model's class {model.classes[index]}."
            for label, index in class_of.items()
            if label.casefold() != model.classes[index].casefold()
        ),
        *map(without_file_names, source.notes),
        *summarise_warnings(warnings, len(rows)),
        *filter(None, [model.card.caveat]),
    )
    return Validation(
        model=card.name,
        trained_on=(
            f"{counted(sum(card.class_counts.values()), 'case')} of "
            f"{counted(card.patients, 'patient')}"
        ),
        data=data_name(data),
        date=last_changed(data),
        classes=model.classes,
        threshold=model.threshold,
        cases=cases,
        metrics=estimates(predictions, np.array(found.groups)[rows]),
        left_out=tuple(left_out),
        audit=found,
        cautions=cautions,
    )


def run_validation(
    data: Path | str,
    model: Path | str,
    out: Path | str | None = None,
    roles: Roles | None = None,
    report: ProgressCallback = silent,
) -> Validation:
    """Validate a shipped model or a model file, and write any folder `out`.

    A model that lies in the folder of its study has the result kept there too.
    """
    data, roles, loaded = Path(data), roles or Roles(), load_model(model)
    inputs = [data, model_path(model), roles.table, roles.label_table]
    if out:
        check_outputs(Path(out), "validation", OUTPUT_FILES, inputs)
    validation = validate(loaded, data, roles, report)
    results = study_of(model_path(model), loaded)
    if results and _repeats_test_set(results, validation):
        results, cautions = None, (_NOT_EXTERNAL, *validation.cautions)
        validation = validation.model_copy(update={"cautions": cautions})
    elif results and _repeats_study(results, loaded, validation):
        raise InputError("These cases are those of the model's own study, so they cannot test it.")
    if out:
        report(Progress("Writing the report"))
        export_validation(validation, Path(out), inputs)
    if results:
        report(Progress("Adding it to the study's report"))
        return keep_with_study(results, validation, data)
    return validation


def export_validation(
    validation: Validation, folder: Path, inputs: Iterable[Path | None] = ()
) -> None:
    from cadgui.report.external import write_validation  # Brings in matplotlib.

    with guard_folder(folder, "validation", OUTPUT_FILES, inputs) as draft:
        write_validation_tables(validation, draft)
        write_validation(validation, draft)


def _repeats_test_set(results: StudyResults, validation: Validation) -> bool:
    dataset, arm = results.dataset, next(it for it in results.arms if it.name == validation.model)
    probabilities = arm.predictions.probabilities[0]
    return _repeated_share(dataset, dataset.tested_rows, probabilities, validation) > 0.5


def _repeats_study(results: StudyResults, model: Model, validation: Validation) -> bool:
    """A set can be recognised where none of its rows can. By chance, many rows may agree."""
    dataset, names = results.dataset, results.dataset.description.feature_names
    if not (model.training.are_unknown and set(model.selected) <= set(names)):
        return False
    values = dataset.values[:, [names.index(name) for name in model.selected]]
    probabilities = model.predictor.probabilities(values)
    return _repeated_share(dataset, range(len(values)), probabilities, validation) > 0.9


def _repeated_share(
    dataset: Dataset, rows: Iterable[int], probabilities: Array, validation: Validation
) -> float:
    """Of the smaller set, the cases that have the same name, label and prediction in the other."""
    known = {(dataset.description.cases[row], dataset.labels[row]): row for row in rows}
    repeated = sum(
        np.allclose(probabilities[known[key]], case.probabilities, atol=1e-6)
        for case in validation.cases
        if (key := (case.name, case.label)) in known
    )
    return repeated / min(len(known), len(validation.cases))


def _worst_case(predictions: Predictions, unanswered: list[int]) -> list[str]:
    """The figures with every case that got no verdict counted as wrong."""
    if not unanswered:
        return []
    confusion = predictions.confusion()
    right, cases = confusion.diagonal(), confusion.sum(axis=1)
    cases = cases + np.bincount(unanswered, minlength=len(cases))
    counts = {"accuracy": (right.sum(), cases.sum())}
    if len(cases) == 2:
        counts |= {"sensitivity": (right[1], cases[1]), "specificity": (right[0], cases[0])}
    figures = joined(f"{name} is {a / b:.3f} ({a} of {b})" for name, (a, b) in counts.items() if b)
    return [f"{counted(len(unanswered), 'case')} got no verdict. Counted as wrong, {figures}."]


def _match_classes(
    labels: set[str], classes: tuple[str, ...], positive: str | None
) -> dict[str, int]:
    """By name; failing that, two labels beside two classes are matched by which is positive."""
    known = {name.casefold(): index for index, name in enumerate(classes)}
    named = {label: known[label.casefold()] for label in labels if label.casefold() in known}
    if len(labels) == len(classes) == 2 and len(named) < 2:
        guessed = {label: index for index, label in enumerate(order_classes(labels, positive))}
        if not named.items() <= guessed.items():
            raise InputError(
                f"The labels {joined(sorted(labels))} do not match the model's classes, "
                f"{joined(classes)}. Rename them, or name the positive one with --positive."
            )
        return guessed
    return named
