"""The state that the page's parts share. They change it here, and follow its signals."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from PySide6.QtCore import QObject, Signal

from cadgui.errors import InputError
from cadgui.gui.jobs import JobRunner
from cadgui.imaging.image import Image
from cadgui.review.database import NOWHERE
from cadgui.review.offer import Library, Offer
from cadgui.review.records import FileContent, Finding, Lesion, Reading, StoredCase
from cadgui.review.workspace import Workspace, today

if TYPE_CHECKING:
    from cadgui.model.model import Model

Level = Literal["info", "warning", "error"]


class Session(QObject):
    leaving = Signal()
    """The case, or the whole workspace, is about to go from the screen."""
    workspace_opened = Signal()
    cases_changed = Signal()
    case_chosen = Signal()
    content_changed = Signal()
    library_changed = Signal()
    files_seen = Signal()
    """Some of `troubles` may be over."""
    changed = Signal()
    """Anything at all. It follows each of the above."""
    told = Signal(str, str)
    """A message for the reader, and its level."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.workspace = Workspace(NOWHERE)
        self.wanted, self.refusal = NOWHERE, ""
        """A workspace that would not open, and why. Until one does, nothing may be added."""
        self.library = Library((), NOWHERE)
        self.models: dict[str, Model] = {}
        self.order: list[int] = []
        """The cases as the worklist shows them."""
        self.troubles: dict[int, str] = {}
        """By case: that its file is missing, or has changed."""
        self.case_id = self.previous_id = self._lesion_id = 0
        self.opened: FileContent | None = None
        self.problem = ""
        """Why the case could not be opened."""

    @property
    def reading(self) -> Reading:
        return self.workspace.reading(self.case_id)

    @property
    def case(self) -> StoredCase:
        return self.workspace.cases[self.case_id]

    @property
    def finding(self) -> Finding:
        """The one that is selected."""
        findings = self.reading.findings
        chosen = (it for it in findings if it.lesion and it.lesion.id == self._lesion_id)
        return next(chosen, findings[0])

    @property
    def lesion(self) -> Lesion | None:
        return self.finding.lesion if self.case_id else None

    @property
    def lesion_id(self) -> int:
        return self.lesion.id if self.lesion else 0

    @property
    def image(self) -> Image | None:
        content = self.opened.content if self.opened else None
        return content if isinstance(content, Image) else None

    @property
    def offer(self) -> Offer:
        return self.library.offer(self.case)

    @property
    def model(self) -> "Model | None":
        """The model behind the selected finding's result or, until that comes, the likely one."""
        if result := self.finding.result:
            return self.models.get(result.model_source)
        offered = (self.models[it] for it in self.offer.sources if it in self.models)
        unit = self.image.unit if self.image else None
        return next((model for model in offered if model.card.unit == unit), None)

    def runner(self) -> JobRunner:
        """For jobs whose results belong to this workspace, and are dropped with it."""
        return JobRunner(self)

    def open_workspace(self, path: Path) -> None:
        if path.resolve() == self.workspace.path.resolve():
            return
        try:
            workspace = Workspace(path)
        except InputError as error:
            if self.workspace.path == NOWHERE:
                self.wanted, self.refusal = path, str(error)
            self.fail(str(error))
            self.changed.emit()
            return
        self.leaving.emit()
        for runner in self.findChildren(JobRunner):
            runner.drop()
        self.workspace.close()
        self.workspace, self.refusal = workspace, ""
        self.case_id = self.previous_id = 0
        self.opened, self.troubles = None, {}
        self.workspace_opened.emit()
        self._stock_library()
        self.cases_changed.emit()
        last = workspace.settings.get("case", 0)
        self.choose(last if last in workspace.cases else next(iter(workspace.cases), 0))

    def shut_down(self) -> None:
        self.leaving.emit()
        runners = self.findChildren(JobRunner)
        for runner in runners:
            runner.drop()
        for runner in runners:
            runner.shut_down()
        self.workspace.close()

    @contextmanager
    def saving(self) -> Iterator[Workspace]:
        """A write that fails is reported, and the page goes on showing what is really stored."""
        try:
            yield self.workspace
        except InputError as error:
            self.fail(str(error))
        self.changed.emit()

    def tell(self, text: str) -> None:
        self.told.emit(text, "info")

    def warn(self, text: str) -> None:
        self.told.emit(text, "warning")

    def fail(self, text: str) -> None:
        self.told.emit(text, "error")

    def choose(self, case_id: int) -> None:
        """Open a case, afresh if it is open already; or with 0, none."""
        self.leaving.emit()
        self.tell("")
        if case_id != self.case_id:
            self.previous_id, self._lesion_id = self.case_id, 0
        self.case_id = case_id
        self.opened, self.problem = None, ""
        self.case_chosen.emit()
        self.content_changed.emit()
        with self.saving() as workspace:
            workspace.set("case", case_id)

    def show(self, opened: FileContent | None, problem: str = "") -> None:
        self.opened, self.problem = opened, problem
        self.content_changed.emit()
        self.changed.emit()

    def neighbour(self, step: int) -> int:
        """The case that many places along the worklist, or 0 past either end."""
        place = self.order.index(self.case_id) + step if self.case_id in self.order else 0
        return self.order[place] if 0 <= place < len(self.order) else 0

    def select(self, lesion_id: int) -> None:
        self._lesion_id = lesion_id
        self.changed.emit()

    def update(self, **facts: Any) -> None:
        with self.saving() as workspace:
            workspace.update(self.case_id, **facts)

    def save_lesion(self, lesion: Lesion, deleted: bool = False) -> bool:
        """Save and select it. False if the write failed."""
        with self.saving() as workspace:
            self._lesion_id = workspace.save_lesion(self.case_id, lesion, deleted)
            self.tell("")
            return True
        return False

    def finish_case(self) -> None:
        """Mark the case done, and go to the next that is not."""
        with self.saving() as workspace:
            workspace.update(self.case_id, state="done", read_on=today())
            place = self.order.index(self.case_id) if self.case_id in self.order else 0
            ahead = self.order[place:] + self.order[:place]
            if waiting := next((it for it in ahead if workspace.cases[it].state != "done"), 0):
                self.choose(waiting)
            else:
                self.tell("Every case in the list is done. File ▸ Export has the reports.")

    def prefer(self, source: str) -> None:
        """Offer cases to this model before the others."""
        with self.saving() as workspace:
            others = [it for it in workspace.settings.get("models", []) if it != source]
            workspace.set("models", [source, *others])
            self._stock_library()

    def _stock_library(self) -> None:
        self.library = Library(self.workspace.settings.get("models", []), self.workspace.path)
        self.library_changed.emit()
