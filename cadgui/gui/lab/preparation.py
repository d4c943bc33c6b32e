"""Reading a plan's data, measuring its features and auditing it, whenever that part changes."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from cadgui.data.cases import CaseList
from cadgui.data.roles import Roles
from cadgui.data.sheets import read_sheet
from cadgui.data.sources import read_data
from cadgui.data.tables import FeatureTable
from cadgui.errors import InputError
from cadgui.gui.jobs import JobRunner, ignore
from cadgui.progress import Progress, ProgressCallback
from cadgui.study.dataset import Dataset
from cadgui.study.plan import StudyPlan


@dataclass(frozen=True, eq=False)
class Preview:
    data: CaseList | FeatureTable | None = None
    column_roles: dict[str, str] = field(default_factory=dict)
    """Known even where the data cannot be read with its roles, so that they can be corrected."""


class Preparation(QObject):
    changed = Signal()
    settled = Signal()
    """There is now a dataset, or a problem."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.preview = Preview()
        self.dataset: Dataset | None = None
        self.adopted = False
        """Whether the dataset is a saved study's, not read from the data as it is now."""
        self.problem = ""
        self.progress = Progress("")
        self._source: tuple[Path | None, Roles, str] | None = None
        self._job = JobRunner(self)

    @property
    def preparing(self) -> bool:
        return self._job.busy and self.dataset is None

    def follow(self, plan: StudyPlan) -> None:
        if plan.data and self._source != _source(plan):
            self._reset(plan, None)
            self._job.start(partial(_prepare, plan), self._on_done, self._on_failed, self._on_event)
            self.changed.emit()

    def adopt(self, plan: StudyPlan, dataset: Dataset) -> None:
        """A saved study brings its dataset, so its data need not be there any more."""
        self._reset(plan, dataset)
        self._job.start(
            partial(send_preview, plan.data, plan.roles), ignore, ignore, self._on_event
        )
        self.changed.emit()

    def forget(self) -> None:
        """The next plan is read afresh, even from the same file."""
        self._source = None

    def shut_down(self) -> None:
        self._job.shut_down()

    def _reset(self, plan: StudyPlan, dataset: Dataset | None) -> None:
        if not self._source or self._source[0] != plan.data:
            self.preview = Preview()
        self._source, self.dataset, self.problem = _source(plan), dataset, ""
        self.adopted = dataset is not None
        self.progress = Progress("Reading the data")

    def _on_event(self, event: Preview | Progress) -> None:
        if isinstance(event, Preview):
            self.preview = event
        else:
            self.progress = event
        self.changed.emit()

    def _on_done(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.settled.emit()

    def _on_failed(self, message: str) -> None:
        self.problem = naming_fields(message)
        self.settled.emit()


def _source(plan: StudyPlan) -> tuple[Path | None, Roles, str]:
    return plan.data, plan.roles, plan.recipe


def _prepare(plan: StudyPlan, report: ProgressCallback) -> Dataset:
    send_preview(plan.data, plan.roles, report)
    from cadgui.study.dataset import prepare  # Slow to import: let the preview show first.

    return prepare(plan, report)


def send_preview(path: Path | None, roles: Roles, report: ProgressCallback) -> None:
    if path is None:
        return
    try:
        data = read_data(path, roles, report)
    except InputError:
        columns = []
        with suppress(InputError, OSError):
            columns = read_sheet(path).columns
        report(Preview(None, dict.fromkeys(columns, "")))
        raise
    report(Preview(data, data.column_roles))


def naming_fields(message: str) -> str:
    """Messages name the command line's options, which are fields here."""
    return re.sub(r"with --(label|patient|positive)\b", "below", message)
