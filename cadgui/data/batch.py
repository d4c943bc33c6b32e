"""Doing one thing to every case, on all cores, so that each case is accounted for."""

import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from cadgui.data.cases import Case
from cadgui.errors import CannotAssess, InputError
from cadgui.progress import Progress, ProgressCallback

Result = TypeVar("Result")


@dataclass(frozen=True)
class CaseStatus:
    case: str
    status: str
    reason: str
    """Why it failed."""
    notes: tuple[str, ...] = ()
    """What was assumed or left out on the way to its result."""

    @classmethod
    def of(cls, case: str, outcome: object, notes: tuple[str, ...] = ()) -> "CaseStatus":
        """For an outcome of `each_case`."""
        if not isinstance(outcome, InputError):
            return cls(case, "ok", "", notes)
        status = "cannot assess" if isinstance(outcome, CannotAssess) else "error"
        return cls(case, status, str(outcome))

    @property
    def columns(self) -> dict[str, str]:
        """For a table, in which `reason` holds the notes of a case that is `ok`."""
        return {"status": self.status, "reason": self.reason or " ".join(self.notes)}


@dataclass(frozen=True)
class BatchSummary:
    statuses: list[CaseStatus]
    notes: tuple[str, ...]
    """About the data as a whole."""


def each_case(
    work: Callable[[Case], Result], cases: Sequence[Case], text: str, report: ProgressCallback
) -> list[Result | InputError]:
    """In order, each case's result or the error that it met. Decoders and kernels free the GIL."""

    def attempt(case: Case) -> Result | InputError:
        try:
            return work(case)
        except InputError as error:
            return error.with_traceback(None)  # A traceback would keep the pixels alive.

    results: list[Result | InputError] = []
    report(Progress(text, 0, len(cases)))
    pool = ThreadPoolExecutor(os.cpu_count())
    try:
        for result in pool.map(attempt, cases):
            results.append(result)
            report(Progress(text, len(results), len(cases)))
    finally:
        pool.shutdown(cancel_futures=True)
    return results


def case_files(cases: Iterable[Case]) -> list[Path]:
    """The images and masks that the cases name, for a writer's guard."""
    return [path for case in cases for path in (*case.files, case.mask) if path]
