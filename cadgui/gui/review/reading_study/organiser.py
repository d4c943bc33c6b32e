"""The dialogs that give each reader a blinded folder, in a new study or in one that exists."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from cadgui.data.roles import Roles
from cadgui.errors import InputError
from cadgui.guard import fresh_folder
from cadgui.gui import pickers
from cadgui.gui.jobs import JobRunner
from cadgui.gui.widgets import Banner
from cadgui.gui.widgets.forms import Choice, FormDialog, FormRow, NumberField, TextField, TickBox
from cadgui.gui.widgets.table import Table
from cadgui.model.shipped import SUFFIX, shipped_models
from cadgui.phrases import counted
from cadgui.progress import ProgressCallback
from cadgui.review.reading_study.protocol import StudyDesign, checked_names, split_names

if TYPE_CHECKING:
    from cadgui.review.reading_study.organising import OrganisedStudy

_INTRODUCTION = (
    "Each reader gets a folder with copies of the images, in their own random order, without "
    "names, labels or masks. They read unaided first, and then with the model."
)
_NAMES = "Names, with commas between"
_TIMINGS = {
    "after each patient": "One sitting: the model shows once a patient's cases are read.",
    "after all cases": "Two passes: the model cannot teach the reader during the first.",
    "never": "An unaided study. The model is still scored beside the readers.",
}


class _StudyDialog(FormDialog):
    """It stays open while the folders are written, and Cancel then leaves nothing behind."""

    readers: TextField

    def __init__(
        self, title: str, text: str, rows: list[FormRow], action: str, parent: QWidget
    ) -> None:
        super().__init__(title, text, rows, action, check=self._check_fields, parent=parent)
        self._runner = JobRunner(self, writes=True)
        self.finished.connect(self._runner.drop)

    def _names(self) -> tuple[str, ...]:
        return checked_names(split_names(self.readers.value()))

    def _check_fields(self) -> None:
        self._names()

    def _start(self, work: Callable[[ProgressCallback], "OrganisedStudy"]) -> None:
        self.button.setEnabled(False)
        self.banner.tell("Reading the cases…")
        self._runner.start(work, self._on_done, self._on_failed, self._on_progress)

    def _on_progress(self, event: object) -> None:
        if event:
            self.banner.tell(str(event))

    def _on_failed(self, message: str) -> None:
        self.button.setEnabled(True)
        self.banner.fail(message.replace("with --positive", "above"))

    def _on_done(self, study: "OrganisedStudy") -> None:
        super().accept()
        folders, notes = Table(), Banner()
        rows = [(name, str(path.parent)) for name, path in study.workspaces.items()]
        folders.fill(["Reader", "Folder"], rows)
        folders.setMinimumWidth(620)
        folders.setFixedHeight(folders.rowHeight(0) * (min(len(rows), 8) + 1) + 10)
        left_out = [f"{it.name} is left out. {it.reason}" for it in study.left_out]
        more = [f"So are {counted(len(left_out) - 5, 'other')}."] * (len(left_out) > 5)
        notes.warn("\n".join([*left_out[:5], *more, *study.notes]))
        fields = [("", folders), ("", notes)]
        FormDialog("The study is ready", study.summary, fields, parent=self.parentWidget())


class OrganiserDialog(_StudyDialog):
    def __init__(self, parent: QWidget) -> None:
        self.data, self.model = Choice(), Choice()
        self.data.setPlaceholderText("Choose…")
        self.data.offer_file("A manifest…", "Choose the labelled cases")
        self.data.offer_other("A folder…", partial(pickers.folder, "Choose the labelled cases"))
        self.model.addItem("the shipped model that suits", "")
        for name in shipped_models():
            self.model.addItem(name, name)
        self.model.offer_file("from a file…", "Choose a model", f"Models (*{SUFFIX})")
        self.readers, self.aid = TextField(hint=_NAMES), Choice(_TIMINGS)
        self.label, self.positive = (TextField(hint="automatic") for _ in range(2))
        self.category = TickBox("Require a category on breast images", True)
        self.seed = NumberField(0, 0, 2**32 - 1)
        rows: list[FormRow] = [
            ("Cases", self.data),
            ("Readers", self.readers),
            ("Model", self.model),
            ("Show it", self.aid),
            ("Label column", self.label),
            ("Positive class", self.positive, "The label that means disease."),
            ("Seed", self.seed, "With a reader's name, it decides that reader's order."),
            ("", self.category),
        ]
        super().__init__("Organise a reading study", _INTRODUCTION, rows, "Choose where…", parent)

    def accept(self) -> None:
        if not (place := pickers.folder("Make the study's folder here")):
            return
        design = StudyDesign(
            self._names(),
            self.model.value(),
            self.aid.value(),
            self.category.value(),
            self.seed.value(),
        )
        roles = Roles(label=self.label.value() or None, positive=self.positive.value() or None)
        self._start(partial(_organise, Path(self.data.value()), design, place, roles))

    def _check_fields(self) -> None:
        if not self.data.value():
            raise InputError("Choose the cases: a manifest with labels, or a folder of classes.")
        super()._check_fields()


class AddReadersDialog(_StudyDialog):
    def __init__(self, parent: QWidget) -> None:
        self.study, self.readers = Choice(), TextField(hint=_NAMES)
        self.study.setPlaceholderText("Choose…")
        self.study.offer_other("Its folder…", partial(pickers.folder, "Choose the study's folder"))
        text = "They get the same cases and the same model as the others, in their own order."
        rows: list[FormRow] = [("Study", self.study), ("New readers", self.readers)]
        super().__init__("Add readers to a study", text, rows, "Add", parent)

    def accept(self) -> None:
        self._start(partial(_add_readers, Path(self.study.value()), self._names()))

    def _check_fields(self) -> None:
        if not self.study.value():
            raise InputError("Choose the study's folder.")
        super()._check_fields()


def _organise(
    data: Path, design: StudyDesign, place: Path, roles: Roles, report: ProgressCallback
) -> "OrganisedStudy":
    from cadgui.review.reading_study.organising import organise

    return organise(data, design, fresh_folder(place, "reading study"), roles, report)


def _add_readers(
    folder: Path, names: tuple[str, ...], report: ProgressCallback
) -> "OrganisedStudy":
    from cadgui.review.reading_study.organising import add_readers

    return add_readers(folder, names, report)
