"""Work off the window's thread. Give a job data, never widgets."""

import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from cadgui.errors import Cancelled
from cadgui.gui.failures import explain
from cadgui.progress import Progress, ProgressCallback

T = TypeVar("T")
EVENT_INTERVAL_MS = 50
SHUT_DOWN_SECONDS = 5


def ignore(*_: object) -> None:
    """The handler of an outcome that needs none."""


@dataclass(eq=False)
class _Job:
    """What a thread shares with the window. It holds no handlers, and so no widgets."""

    events: SimpleQueue[object] = field(default_factory=SimpleQueue)
    unpaused: threading.Event = field(default_factory=threading.Event)
    cancelled: bool = False
    result: Any = None
    error: BaseException | None = None

    def report(self, event: object) -> None:
        self.unpaused.wait()
        if self.cancelled:
            raise Cancelled
        self.events.put(event)


class JobRunner(QObject):
    """Runs one `work(report)` at a time; use one runner for each kind of work.

    A job ends in exactly one of `on_done(result)`, `on_failed(message)` and `on_cancelled()`,
    unless it is dropped or a newer job supersedes it: then nothing more is heard of it.
    Handlers run on the window's thread.
    """

    changed = Signal()
    """`busy` has changed."""
    failed = Signal(str)
    """With the message that `on_failed` is about to get."""
    _ended = Signal(object)

    def __init__(self, parent: QObject | None = None, writes: bool = False) -> None:
        """The window waits, before it closes, for a runner that `writes` the user's results."""
        super().__init__(parent)
        self.writes = writes
        self._job: _Job | None = None
        self._threads: list[threading.Thread] = []
        self._timer = QTimer(self, interval=EVENT_INTERVAL_MS)
        self._timer.timeout.connect(self._deliver_events)
        self._ended.connect(self._on_ended, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        return self._job is not None

    def start(
        self,
        work: Callable[[ProgressCallback], T],
        on_done: Callable[[T], object],
        on_failed: Callable[[str], object],
        on_event: Callable[[Any], object] = ignore,
        on_cancelled: Callable[[], object] = ignore,
    ) -> None:
        """Events arrive in order and in batches; of a batch's `Progress`, only the last."""
        self.cancel()
        self._job = _Job()
        self._job.unpaused.set()
        self._on_done: Callable[[Any], object] = on_done
        self._on_failed = on_failed
        self._on_event, self._on_cancelled = on_event, on_cancelled
        thread = threading.Thread(target=partial(self._run, self._job, work), daemon=True)
        self._threads = [*filter(threading.Thread.is_alive, self._threads), thread]
        thread.start()
        self._timer.start()
        self.changed.emit()

    def set_paused(self, paused: bool) -> None:
        """The job waits at its next report."""
        if self._job and not self._job.cancelled:
            (self._job.unpaused.clear if paused else self._job.unpaused.set)()

    def cancel(self) -> None:
        """The job stops at its next report, and `on_cancelled` follows."""
        if self._job:
            self._job.cancelled = True
            self._job.unpaused.set()

    def drop(self) -> None:
        """Cancel the job and hear no more of it."""
        self.cancel()
        self._job = None
        self._timer.stop()
        self.changed.emit()

    def shut_down(self) -> None:
        """Drop the job and wait for its thread, though not for ever."""
        self.drop()
        for thread in self._threads:
            thread.join(SHUT_DOWN_SECONDS)

    def _run(self, job: _Job, work: Callable[[ProgressCallback], Any]) -> None:
        try:
            job.result = work(job.report)
        except BaseException as error:
            job.error = error
        if job is self._job:
            self._ended.emit(job)

    def _deliver_events(self) -> None:
        job = self._job
        if job is None:
            return
        events = [job.events.get() for _ in range(job.events.qsize())]
        latest = next((e for e in reversed(events) if isinstance(e, Progress)), None)
        for event in events:
            if job is self._job and (event is latest or not isinstance(event, Progress)):
                try:
                    self._on_event(event)
                except Exception as error:  # The later events and the outcome must still arrive.
                    sys.excepthook(type(error), error, error.__traceback__)

    def _on_ended(self, job: _Job) -> None:
        if job is self._job:
            self._deliver_events()
        if job is not self._job:  # An event's handler may have started another job.
            return
        on_done, on_failed, on_cancelled = self._on_done, self._on_failed, self._on_cancelled
        self.drop()
        if isinstance(job.error, Cancelled):
            on_cancelled()
        elif job.error:
            self.failed.emit(message := explain(job.error))
            on_failed(message)
        else:
            on_done(job.result)


def writing_runners(parent: QObject) -> list[JobRunner]:
    """Return the runners below `parent` that are writing the user's results now."""
    return [it for it in parent.findChildren(JobRunner) if it.writes and it.busy]
