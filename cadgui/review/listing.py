"""The order and filter of the worklist."""

import re
from collections.abc import Callable
from typing import Any

from cadgui.model.assessment import Assessment
from cadgui.review.records import StoredCase
from cadgui.review.workspace import Workspace

_STATES = ("in progress", "unread", "done")


def foremost(workspace: Workspace, case: StoredCase) -> Assessment | None:
    """The assessment with the highest probability, of those that the reader may see."""
    findings = () if workspace.hides_model(case.id) else workspace.reading(case.id).findings
    answers = filter(None, (finding.answer for finding in findings))
    return max(answers, key=_probability, default=None)


def _probability(answer: Assessment | None) -> float:
    return answer.probabilities[answer.subject] if answer else -1


def disagrees(workspace: Workspace, case: StoredCase) -> bool:
    if case.state == "unread" or workspace.hides_model(case.id):
        return False
    return any(finding.disagrees for finding in workspace.reading(case.id).findings)


def _naturally(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), name.casefold())


BY_PATIENT = "By patient"
ORDERS: dict[str, Callable[[Workspace, StoredCase], Any]] = {
    BY_PATIENT: lambda _, case: (case.date, case.study) if case.patient else ("", ""),
    "By name": lambda _, case: _naturally(case.name),
    "By date": lambda _, case: case.date,
    "By state": lambda _, case: (not case.flagged, _STATES.index(case.state)),
    "By probability": lambda workspace, case: -_probability(foremost(workspace, case)),
}
FILTERS: dict[str, Callable[[Workspace, StoredCase], bool]] = {
    "All cases": lambda _, case: True,
    "Unread": lambda _, case: case.state == "unread",
    "In progress": lambda _, case: case.state == "in progress",
    "Done": lambda _, case: case.state == "done",
    "Flagged": lambda _, case: case.flagged,
    "Disagreeing": disagrees,
}


def listed(workspace: Workspace, order: str, only: str, search: str) -> list[list[StoredCase]]:
    """Groups of cases. By patient, a group is one patient's; otherwise each case stands alone."""
    cases = [
        case
        for case in workspace.cases.values()
        if search.casefold() in f"{case.name} {case.patient} {case.modality} {case.date}".casefold()
        if FILTERS[only](workspace, case)
    ]

    def in_order(group: list[StoredCase]) -> list[StoredCase]:
        return sorted(group, key=lambda case: ORDERS[order](workspace, case))

    if order != BY_PATIENT:
        return [[case] for case in in_order(cases)]
    groups: dict[str | int, list[StoredCase]] = {}
    for case in cases:
        groups.setdefault(case.patient or case.id, []).append(case)
    return [in_order(group) for group in groups.values()]
