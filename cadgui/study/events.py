"""What a running study reports, besides `Progress` for its stages."""

import time
from dataclasses import dataclass

from cadgui.progress import ProgressCallback
from cadgui.search.driver import Step
from cadgui.study.results import ArmResult, StudyResults

_SECONDS_BETWEEN_EVENTS = 0.15
_STEPS_KEPT = 200


@dataclass(frozen=True)
class Started:
    """The folder is open. `results` holds what earlier runs finished, curves included."""

    results: StudyResults
    fits_left: int


@dataclass(frozen=True)
class Searching:
    """The steps of one fold's search since its last event, a few times a second."""

    arm: str
    repeat: int
    fold: int
    stage: str
    steps: tuple[Step, ...]


@dataclass(frozen=True)
class Pulse:
    """A heartbeat during a slow batch, at which the study can pause or stop."""


@dataclass(frozen=True)
class FoldFinished:
    arm: ArmResult
    """All of the arm's folds so far, with point estimates."""
    fits_done: int
    fits_left: int
    seconds_left: float


class StepRecorder:
    """Collects one fit's steps, and passes them on in batches."""

    def __init__(self, arm: str, repeat: int, fold: int, report: ProgressCallback) -> None:
        self._place = arm, repeat, fold
        self._report = report
        self._steps: dict[str, list[Step]] = {}
        self._sent: dict[str, int] = {}
        self._due = 0.0

    def add(self, stage: str, step: Step) -> None:
        self._steps.setdefault(stage, []).append(step)
        self.pulse()

    def pulse(self) -> None:
        if time.monotonic() >= self._due:
            self.flush()

    def flush(self) -> None:
        events: list[object] = []
        for stage, steps in self._steps.items():
            if new := steps[self._sent.get(stage, 0) :]:
                self._sent[stage] = len(steps)
                events.append(Searching(*self._place, stage, tuple(new)))
        for event in events or [Pulse()]:
            self._report(event)
        self._due = time.monotonic() + _SECONDS_BETWEEN_EVENTS

    def kept(self) -> dict[str, tuple[Step, ...]]:
        return {stage: subsample(steps) for stage, steps in self._steps.items()}


def subsample(steps: list[Step]) -> tuple[Step, ...]:
    """Enough evenly spaced steps to draw a curve, with the first and the last."""
    stride = -(-len(steps) // _STEPS_KEPT)
    return (*steps[:-1:stride], steps[-1])
