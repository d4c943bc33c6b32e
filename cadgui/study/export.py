"""A study's results as CSV tables."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cadgui.files import write_csv
from cadgui.guard import header_of
from cadgui.model.card import Estimate
from cadgui.study.cautions import arm_cautions, cautions
from cadgui.study.results import ArmResult, StudyResults

Row = dict[str, object]
_RESULTS = ("summary", "predictions", "curves", "folds", "features", "differences", "control")
_SEARCH_COLUMNS = ("distinct", "best_cost", "mean_cost", "n_features")
TABLE_FILES = tuple(f"{name}.csv" for name in (*_RESULTS, "left-out", "warnings"))


def is_study_table(path: Path) -> bool:
    """Whether a file has the columns of one of these tables, with none added."""
    columns = header_of(path)
    # The curves of an arm that did not search have fewer columns, so the rest can come after.
    ends = [name for name in columns if name not in _SEARCH_COLUMNS][-1:]
    return ends == ["protocol"] or columns in (["case", "reason"], ["case", "warning"])


def write_tables(results: StudyResults, folder: Path) -> None:
    """Write `TABLE_FILES`. A table without rows is removed, so that no earlier one lingers."""
    tables = {
        "summary": [_summary(results, arm) for arm in results.arms],
        "predictions": _predictions(results),
        "curves": _curves(results),
        "folds": _folds(results),
        "features": _features(results),
        "differences": _differences(results),
        "control": [_summary(results, results.control)] if results.control else [],
    }
    protocol = {"protocol": "optimistic" if results.not_held_out else "held-out"}
    filled = {name: [row | protocol for row in rows] for name, rows in tables.items()}
    filled["left-out"] = list(map(dict, results.dataset.description.left_out))
    filled["warnings"] = list(_warnings(results))
    for name, rows in filled.items():
        if rows:
            write_csv(folder / f"{name}.csv", rows)
        else:
            (folder / f"{name}.csv").unlink(missing_ok=True)


def _warnings(results: StudyResults) -> Iterator[dict[str, Any]]:
    """The study's, and then each case's."""
    about = results.dataset.description
    findings = [finding.text for finding in about.audit.findings] if about.audit else []
    yield from (
        {"case": "", "warning": text} for text in (*about.notes, *findings, *cautions(results))
    )
    yield from ({"case": warning.case, "warning": warning.text} for warning in about.warnings)


def estimate_columns(estimates: dict[str, Estimate]) -> Row:
    """All the values, then each one's interval."""
    row: Row = {name: estimate.value for name, estimate in estimates.items()}
    for name, estimate in estimates.items():
        row |= {f"{name}_low": estimate.low, f"{name}_high": estimate.high}
    return row


def _naming(arm: ArmResult) -> Row:
    return {"arm": arm.name} | arm.arm.model_dump(include={"selector", "tuner", "classifier"})


def _summary(results: StudyResults, arm: ArmResult) -> Row:
    return (
        _naming(arm)
        | estimate_columns(arm.metrics)
        | {f"{name}_sd": spread for name, spread in arm.spread.items()}
        | {name: f"{arm.mean(name):.10g}" for name in ("n_features", "evaluations")}
        | {name: arm.mean(name) for name in ("search_cost", "held_out_cost", "seconds")}
        | {"verdict_cost": results.verdict_cost(arm)}
        | {"stability": arm.stability, "complete": arm.complete, "best": arm is results.best}
        | {"warnings": " ".join(arm_cautions(results, arm))}
    )


def _predictions(results: StudyResults) -> Iterator[Row]:
    dataset, about = results.dataset, results.dataset.description
    columns = [f"p_{name}" for name in about.classes]
    for arm in results.arms:
        naming = _naming(arm)
        for fold in arm.folds:
            for row, p, verdict in zip(fold.rows, fold.probabilities, fold.verdicts, strict=True):
                yield {
                    **naming,
                    "repeat": fold.repeat,
                    "fold": fold.fold,
                    "case": about.cases[row],
                    "patient": about.patients[row] if about.patients else None,
                    "label": about.classes[dataset.labels[row]],
                    "verdict": about.classes[verdict],
                    **dict(zip(columns, p.tolist(), strict=True)),
                    "threshold": fold.threshold,
                }


def _curves(results: StudyResults) -> Iterator[Row]:
    for arm in results.arms:
        naming = _naming(arm)
        for fold in arm.folds:
            place = naming | {"repeat": fold.repeat, "fold": fold.fold}
            if not fold.steps:  # So that every fold is accounted for.
                yield place | {"stage": "none", "evaluations": 0}
            for stage, steps in fold.steps.items():
                for step in steps:
                    yield place | {
                        "stage": stage,
                        "evaluations": step.evaluations,
                        "distinct": step.distinct,
                        "best_cost": step.best_cost,
                        "mean_cost": step.mean_cost,
                        "n_features": int(step.best.sum()) if stage == "select" else None,
                    }


def _folds(results: StudyResults) -> Iterator[Row]:
    quantities = (
        *("repeat", "fold", "seed", "n_features", "evaluations"),
        *("search_cost", "held_out_cost", "threshold", "seconds"),
    )
    for arm in results.arms:
        for fold in arm.folds:
            settings = " ".join(f"{name}={value}" for name, value in fold.parameters.items())
            row = {name: getattr(fold, name) for name in quantities}
            yield _naming(arm) | row | {"fitted": f"{fold.classifier} {settings}".strip()}


def _features(results: StudyResults) -> Iterator[Row]:
    """How often each arm selected each feature."""
    for column, name in enumerate(results.dataset.description.feature_names):
        yield {"feature": name} | {a.name: a.selection_frequency[column] for a in results.arms}


def _differences(results: StudyResults) -> Iterator[Row]:
    for difference in results.differences:
        yield (
            {"first": difference.first, "second": difference.second}
            | estimate_columns({"auc_difference": difference.estimate})
            | {"p_corrected": difference.p, "conclusion": difference.conclusion}
        )
