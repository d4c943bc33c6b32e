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


class Task(NamedTuple):
    title: str
    """Empty for a task that shows no progress."""
    work: Callable[[ProgressCallback], Any]
    on_done: Callable[[Any], object]
    on_items: Callable[[list[Any]], object] = ignore
    """Receives whatever the work reports besides its progress, in batches, before `on_done`."""


class TaskQueue(QObject):
    progressed = Signal(object)
    """With a `Progress`, or with None when there is nothing to show."""

    def __init__(self, parent: QObject, on_failed: Callable[[str], object]) -> None:
        super().__init__(parent)
        self.tasks: deque[Task] = deque()
        self._on_failed = on_failed
        self._items: deque[object] = deque()
        self._ending: Callable[[], object] | None = None
        self._runner, self._timer = JobRunner(self), QTimer(self, interval=_PAUSE_MS)
        self._timer.timeout.connect(self._deliver)

    def add(self, task: Task) -> None:
        self.tasks.append(task)
        if len(self.tasks) == 1:
            self._start()

    def stop(self) -> None:
        """End the running task, keeping what it has reported, and forget those that wait."""
        self.tasks = deque(list(self.tasks)[:1])
        self._runner.cancel()

    def clear(self) -> None:
        """End every task, and hear no more of them."""
        self._runner.drop()
        self.tasks.clear()
        self._items.clear()
        self._start()

    def _start(self) -> None:
        self._ending = None
        task = self.tasks[0] if self.tasks else None
        if task:
            done, failed = partial(self._end, task.on_done), partial(self._end, self._on_failed)
            self._runner.start(task.work, done, failed, self._on_event, partial(self._end, ignore))
        self.progressed.emit(Progress(task.title) if task and task.title else None)

    def _on_event(self, event: object) -> None:
        if not isinstance(event, Progress):
            self._items.append(event)
            if not self._timer.isActive():
                self._timer.start()
                self._deliver()
        elif self.tasks[0].title:
            self.progressed.emit(event)

    def _end(self, handler: Callable[..., object], *outcome: object) -> None:
        self._ending = partial(handler, *outcome)
        self._deliver()

    def _deliver(self) -> None:
        if batch := [self._items.popleft() for _ in range(min(len(self._items), _BATCH))]:
            self.tasks[0].on_items(batch)
            return
        self._timer.stop()
        if ending := self._ending:
            self.tasks.popleft()
            self._start()
            ending()
