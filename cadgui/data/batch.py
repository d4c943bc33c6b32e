"""Doing one thing to every case, on all cores, so that each case is accounted for."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from cadgui.data.cases import Case
from cadgui.errors import CannotAssess, InputError
from cadgui.progress import Progress, ProgressCallback

Result = TypeVar("Result")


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


def status_of(outcome: object) -> dict[str, str]:
    """The `status` and `reason` columns for an outcome of `each_case`."""
    if not isinstance(outcome, InputError):
        return {"status": "ok", "reason": ""}
    status = "cannot assess" if isinstance(outcome, CannotAssess) else "error"
    return {"status": status, "reason": str(outcome)}
