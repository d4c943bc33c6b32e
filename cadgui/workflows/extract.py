"""A feature table from a batch of cases."""

from pathlib import Path
from typing import Any

from cadgui.data.batch import status_of
from cadgui.data.roles import Roles
from cadgui.data.sources import read_cases
from cadgui.progress import ProgressCallback, silent
from cadgui.study.dataset import CaseFeatures, extract_cases


def feature_rows(
    data: Path, recipe: str, roles: Roles, report: ProgressCallback = silent
) -> list[dict[str, Any]]:
    """One row for each case, in order. A case that cannot be measured has empty features."""
    source = read_cases(data, roles, report)
    _, names, outcomes = extract_cases(source.cases, recipe, report)
    known = [name for name in ("patient", "label") if any(getattr(c, name) for c in source.cases)]
    rows = []
    for case, outcome in zip(source.cases, outcomes, strict=True):
        features = dict.fromkeys(names)
        if isinstance(outcome, CaseFeatures):
            features = dict(zip(features, outcome.values[0].tolist(), strict=True))
        identity = {"case": case.name} | {name: getattr(case, name) for name in known}
        rows.append(identity | status_of(outcome) | features)
    return rows
