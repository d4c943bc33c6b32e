"""Long jobs that take turns, show their progress and can be stopped."""

from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, QTimer, Signal

from cadgui.gui.jobs import JobRunner, ignore
from cadgui.progress import Progress, ProgressCallback

# Small batches keep the window alive while a table of thousands of rows comes in.
_BATCH, _PAUSE_MS = 60, 30


class QueuedJob(NamedTuple):
    title: str
    """Empty for a job that shows no progress."""
    work: Callable[[ProgressCallback], Any]
    on_done: Callable[[Any], object]
    on_items: Callable[[list[Any]], object] = ignore
    """Receives whatever the work reports besides its progress, in batches, before `on_done`."""


class JobQueue(QObject):
    progressed = Signal(object)
    """With a `Progress`, or with None when there is nothing to show."""

    def __init__(
        self, parent: QObject, on_failed: Callable[[str], object], writes: bool = False
    ) -> None:
        super().__init__(parent)
        self.jobs: deque[QueuedJob] = deque()
        self._on_failed = on_failed
        self._items: deque[object] = deque()
        self._ending: Callable[[], object] | None = None
        self._runner, self._timer = JobRunner(self, writes), QTimer(self, interval=_PAUSE_MS)
        self._timer.timeout.connect(self._deliver)

    def add(self, job: QueuedJob) -> None:
        self.jobs.append(job)
        if len(self.jobs) == 1:
            self._start()

    def stop(self) -> None:
        """End the running job, keeping what it has reported, and forget those that wait."""
        self.jobs = deque(list(self.jobs)[:1])
        self._runner.cancel()

    def clear(self) -> None:
        """End every job, and hear no more of them."""
        self._runner.drop()
        self.jobs.clear()
        self._items.clear()
        self._start()

    def _start(self) -> None:
        self._ending = None
        job = self.jobs[0] if self.jobs else None
        if job:
            done, failed = partial(self._end, job.on_done), partial(self._end, self._on_failed)
            stopped = partial(failed, f"{job.title} was stopped before it was complete.")
            self._runner.start(job.work, done, failed, self._on_event, stopped)
        self.progressed.emit(Progress(job.title) if job and job.title else None)

    def _on_event(self, event: object) -> None:
        if event is None:  # Only a chance to be stopped.
            return
        if not isinstance(event, Progress):
            self._items.append(event)
            if not self._timer.isActive():
                self._timer.start()
                self._deliver()
        elif self.jobs[0].title:
            self.progressed.emit(event)

    def _end(self, handler: Callable[..., object], *outcome: object) -> None:
        self._ending = partial(handler, *outcome)
        self._deliver()

    def _deliver(self) -> None:
        if batch := [self._items.popleft() for _ in range(min(len(self._items), _BATCH))]:
            self.jobs[0].on_items(batch)
            return
        self._timer.stop()
        if ending := self._ending:
            self.jobs.popleft()
            self._start()
            ending()
