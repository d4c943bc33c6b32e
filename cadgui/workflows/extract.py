"""A feature table from a batch of cases."""

from dataclasses import replace
from pathlib import Path

from cadgui.data.batch import BatchSummary, CaseStatus, case_files
from cadgui.data.roles import Roles
from cadgui.data.sources import read_cases
from cadgui.features.glossary import describe
from cadgui.files import write_csv
from cadgui.guard import guard_file, header_of, noticing_edits
from cadgui.progress import ProgressCallback, silent
from cadgui.study.measuring.cases import CaseFeatures, extract_cases


def extract_table(
    data: Path, recipe: str, roles: Roles, out: Path, report: ProgressCallback = silent
) -> BatchSummary:
    """Write one row for each case, in order. One that cannot be measured has empty features."""
    source = read_cases(data, roles, report)
    guard_file(out, _is_extracted, [data, roles.label_table, *case_files(source.cases)])
    _, names, outcomes = extract_cases(source.cases, recipe, report)
    # A table has no views, so those of one lesion need a patient to stay in one fold.
    cases = [replace(case, patient=case.patient or case.lesion) for case in source.cases]
    known = [name for name in ("patient", "label") if any(getattr(c, name) for c in cases)]
    rows, statuses = [], []
    for case, outcome in zip(cases, outcomes, strict=True):
        features, notes = dict.fromkeys(names), tuple[str, ...]()
        if isinstance(outcome, CaseFeatures):
            features = dict(zip(names, outcome.values[0].tolist(), strict=True))
            notes = outcome.notes
        statuses.append(CaseStatus.of(case.name, outcome, notes))
        identity = {"case": case.name} | {name: getattr(case, name) for name in known}
        rows.append(identity | statuses[-1].columns | features)
    with noticing_edits(out):
        write_csv(out, rows)
    return BatchSummary(statuses, source.notes)


def _is_extracted(path: Path) -> bool:
    """Whether it is a table of features, by any recipe, without columns of the user's own."""
    columns = [column for column in header_of(path) if column not in ("patient", "label")]
    are_features = all(describe(column) != column for column in columns[3:])
    return columns[:3] == ["case", "status", "reason"] and are_features
