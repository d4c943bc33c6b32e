"""Assessing a batch of cases with one model."""

from pathlib import Path

from cadgui.data.batch import BatchSummary, CaseStatus, case_files, each_case
from cadgui.data.cases import Case, CaseList, visit_of
from cadgui.data.clinical import column_text
from cadgui.data.loading import load_image
from cadgui.data.manifests import lesion_name, other_values
from cadgui.data.roles import Roles
from cadgui.data.sources import read_data
from cadgui.data.tables import FeatureTable
from cadgui.errors import InputError
from cadgui.features.cases import load_for, measured_part
from cadgui.files import write_csv
from cadgui.guard import guard_file, noticing_edits, table_of
from cadgui.model.assessment import Assessment, cannot_assess
from cadgui.model.model import Model
from cadgui.model.risk import assumed_prevalence, describe_risk
from cadgui.model.views import combine_views, left_out_views
from cadgui.progress import ProgressCallback, silent

_ASSESSMENTS = table_of(
    *("case", "status", "reason", "verdict", "threshold", "stable", "seen", "caveat"),
    optional=("p_*", "risk", "notes", "lesion", "lesion_*"),
)


def diagnose(
    data: Path,
    model: Model,
    out: Path,
    report: ProgressCallback = silent,
    table: Path | None = None,
) -> BatchSummary:
    """Write each case's assessment, in order. `table` may hold the model's clinical columns."""
    source = read_data(data, model.covariates.within(Roles(table=table)), report, model.selected)
    cases = source.cases if isinstance(source, CaseList) else []
    guard_file(out, _ASSESSMENTS, [data, table, *case_files(cases)])
    if isinstance(source, FeatureTable):
        assessments, lesions = _assess_rows(source, model), {}
    else:
        assessments, dates = _assess_cases(cases, model, report)
        lesions = _lesion_columns(cases, dates, assessments, model)
    assessed = list(zip(source.names, assessments, strict=True))
    with noticing_edits(out):
        write_csv(
            out,
            (
                {"case": name, "status": a.status, "reason": a.reason, "verdict": a.verdict}
                | {f"p_{each}": a.probabilities.get(each) for each in model.classes}
                | {"threshold": a.threshold, "stable": a.stable}
                | {"seen": a.seen if a.status == "ok" else None, "caveat": a.caveat}
                | {"risk": _risk(a, model), "notes": " ".join(a.notes)}
                | lesions.get(row, {})
                for row, (name, a) in enumerate(assessed)
            ),
        )
    statuses = [CaseStatus(name, a.status, a.reason, a.notes) for name, a in assessed]
    return BatchSummary(statuses, source.notes)


def _risk(assessment: Assessment, model: Model) -> str:
    is_ok = assessment.status == "ok"
    return str(describe_risk(assessment, assumed_prevalence(model.card))) if is_ok else ""


def _lesion_columns(
    cases: list[Case], dates: list[str], assessments: list[Assessment], model: Model
) -> dict[int, dict[str, object]]:
    """By row, the combined assessment of its lesion. Nothing unless some lesion has two views."""
    lesions: dict[object, list[int]] = {}
    for row, (case, date) in enumerate(zip(cases, dates, strict=True)):
        # A prior is no view of today's lesion.
        visit = frozenset(visit_of(other_values(case), date).items()) if case.lesion else row
        lesions.setdefault((case.lesion, visit), []).append(row)
    columns: dict[int, dict[str, object]] = {}
    for rows in lesions.values() if len(lesions) < len(cases) else ():
        views = [assessments[row] for row in rows if assessments[row].status == "ok"]
        combined = combine_views(views) if views else assessments[rows[0]]
        notes = [left_out_views(len(views), len(rows)), *combined.warnings] if views else []
        cells = (
            {"lesion": lesion_name(cases[rows[0]]), "lesion_views": len(views)}
            | {"lesion_verdict": combined.verdict}
            | {f"lesion_p_{each}": combined.probabilities.get(each) for each in model.classes}
            | {"lesion_risk": _risk(combined, model), "lesion_notes": " ".join(notes).strip()}
        )
        columns |= dict.fromkeys(rows, cells)
    return columns


def assess_all(
    source: CaseList | FeatureTable, model: Model, report: ProgressCallback
) -> list[Assessment]:
    """`source` was read with the roles of the model's covariates."""
    if isinstance(source, FeatureTable):
        return _assess_rows(source, model)
    return _assess_cases(source.cases, model, report)[0]


def _assess_rows(table: FeatureTable, model: Model) -> list[Assessment]:
    table = table.including(model.selected)
    cells = {c.name: column_text(table, c.name) for c in model.covariates.asked}
    clinical = [dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True)]
    assessments = model.assess_table(tuple(table.feature_names), table.values, clinical=clinical)
    # An extracted table has there what `diagnose` would have said of the row's image.
    notes = (model.recipe and table.unused.get("reason")) or [""] * len(assessments)
    return [
        cannot_assess(problem) if problem else _with_note(assessment, note)
        for assessment, problem, note in zip(assessments, table.problems, notes, strict=True)
    ]


def _assess_cases(
    cases: list[Case], model: Model, report: ProgressCallback
) -> tuple[list[Assessment], list[str]]:
    """Each case's assessment, and its image's date, which is empty for an unreadable one."""
    dates: dict[Case, str] = {}

    def assess(case: Case) -> Assessment:
        image = load_image(case)
        dates[case] = image.header.date
        loaded = load_for(case, model.recipe, image)
        return model.diagnose(*measured_part(loaded, model.recipe), clinical=case.columns)

    assessments = [
        Assessment.model_validate(CaseStatus.of("", each).columns)
        if isinstance(each, InputError)
        else each
        for each in each_case(assess, cases, "Assessing", report)
    ]
    return assessments, [dates.get(case, "") for case in cases]


def _with_note(assessment: Assessment, note: str) -> Assessment:
    return assessment.model_copy(update={"notes": (note,) * bool(note) + assessment.notes})
