"""Assessing a batch of cases with one model."""

from pathlib import Path

from cadgui.data.batch import each_case, status_of
from cadgui.data.cases import CaseList
from cadgui.data.sources import read_data
from cadgui.data.tables import FeatureTable
from cadgui.errors import InputError
from cadgui.files import write_csv
from cadgui.model.assessment import Assessment, cannot_assess
from cadgui.model.model import Model
from cadgui.progress import ProgressCallback, silent
from cadgui.segment.cases import load_outlined


def diagnose(
    data: Path, model: Model, report: ProgressCallback = silent
) -> list[tuple[str, Assessment]]:
    """Each case's name and assessment, in order."""
    source = read_data(data, report=report)
    return list(zip(source.names, assess_all(source, model, report), strict=True))


def assess_all(
    source: CaseList | FeatureTable, model: Model, report: ProgressCallback
) -> list[Assessment]:
    if isinstance(source, FeatureTable):
        assessments = model.assess_table(tuple(source.feature_names), source.values)
        return [
            cannot_assess(problem) if problem else assessment
            for assessment, problem in zip(assessments, source.problems, strict=True)
        ]
    outcomes = each_case(
        lambda case: model.diagnose(*load_outlined(case).on_frame()),
        source.cases,
        "Assessing",
        report,
    )
    return [
        Assessment.model_validate(status_of(each)) if isinstance(each, InputError) else each
        for each in outcomes
    ]


def write_assessments(path: Path, model: Model, assessed: list[tuple[str, Assessment]]) -> None:
    write_csv(
        path,
        (
            {"case": name, "status": a.status, "reason": a.reason, "verdict": a.verdict}
            | {f"p_{each}": a.probabilities.get(each) for each in model.classes}
            | {"threshold": a.threshold, "stable": a.stable, "seen": a.seen, "caveat": a.caveat}
            for name, a in assessed
        ),
    )
