"""What comes out of a study: models, exports, and its cases for a second look."""

import re
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QUrl, Signal
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QApplication

from cadgui.data.cases import Case, CaseList
from cadgui.data.sources import read_data
from cadgui.errors import InputError
from cadgui.files import replacing
from cadgui.gui import pickers
from cadgui.gui.jobs import JobRunner
from cadgui.gui.lab.folders import fresh_folder
from cadgui.gui.lab.state import StudyState
from cadgui.gui.lab.study_run import StudyRun
from cadgui.gui.widgets import Banner
from cadgui.model.shipped import SUFFIX
from cadgui.progress import ProgressCallback
from cadgui.study.results import StudyResults
from cadgui.workflows.study import export_study, save_arm


class Outputs(QObject):
    model_chosen = Signal(object)
    cases_requested = Signal(object)

    def __init__(self, study: StudyRun) -> None:
        super().__init__(study)
        self.banner = Banner()
        self.job = JobRunner(self)
        self._study = study

    @property
    def _state(self) -> StudyState:
        assert self._study.state, "the commands are disabled without a study"
        return self._study.state

    def has_study(self) -> bool:
        return self._study.state is not None

    def can_export(self) -> bool:
        idle = not (self._study.busy or self.job.busy)
        return idle and self.has_study() and self._state.results.best is not None

    def has_report(self) -> bool:
        return self.can_export() and self._state.results.written_up

    def can_save_arm(self) -> bool:
        return self.can_export() and self._state.is_complete(self._state.chosen)

    def use_in_review(self) -> None:
        work = partial(model_of, self._state.results, self._state.chosen)
        self._start(f"Fitting {self._state.chosen} on all cases", work, self.model_chosen.emit)

    def save_model(self) -> None:
        results, arm = self._state.results, self._state.chosen
        if path := pickers.file_to_save("Save the model", _file_name(arm)):
            self._start(
                f"Fitting {arm} on all cases",
                partial(save_arm, results, arm, path),
                lambda _: self.banner.tell(f"Saved {arm} as {path}"),
            )

    def export(self) -> None:
        results = self._state.results
        if parent := pickers.folder("Export into a new folder here"):
            folder = fresh_folder(parent, f"{results.folder.name} export")
            self._start(
                "Exporting",
                lambda _: export_study(results, folder),
                lambda _: self.banner.tell(f"The report, figures and tables are in {folder}"),
            )

    def copy_methods(self) -> None:
        def copy(text: str) -> None:
            QApplication.clipboard().setText(text)
            self.banner.tell("The methods paragraph is on the clipboard.")

        self._start("Writing", partial(_methods, self._state.results), copy)

    def open_report(self) -> None:
        self._reveal(self._state.results.folder / "report.pdf")

    def open_folder(self) -> None:
        self._reveal(self._state.results.folder)

    def open_rows(self, rows: list[int]) -> None:
        work = partial(_cases, self._state.results, rows)
        self._start("Finding the cases", work, self.cases_requested.emit)

    def _reveal(self, path: Path) -> None:
        if not QDesktopServices.openUrl(QUrl.fromLocalFile(path)):
            self.banner.tell(f"No program opened it. It is at {path}")

    def _start(
        self, text: str, work: Callable[[ProgressCallback], Any], then: Callable[[Any], object]
    ) -> None:
        def finish(result: object) -> None:
            self.banner.clear()
            then(result)

        self.banner.tell(f"{text}…")
        self.job.start(work, finish, self.banner.fail)


def model_of(results: StudyResults, arm: str, report: ProgressCallback) -> Path:
    """An arm's model in the study's folder.

    Each gets a file of its own, because Review goes on using it after the study has grown.
    """
    place = [each.name for each in results.plan.arms].index(arm) + 1
    path = results.folder / "models" / f"{place} {_file_name(arm)}"
    if results.written_up and results.best and arm == results.best.name:
        with replacing(path) as draft:
            shutil.copyfile(results.model_path, draft)
    else:
        save_arm(results, arm, path, report)
    return path


def _file_name(arm: str) -> str:
    return re.sub(r"[^\w+(), -]", "_", arm)[:80] + SUFFIX


def _methods(results: StudyResults, report: ProgressCallback) -> str:
    from cadgui.report.methods import methods_paragraph  # Brings in the report's libraries.

    return methods_paragraph(results)


def _cases(results: StudyResults, rows: list[int], report: ProgressCallback) -> list[Case]:
    plan, wanted = results.plan, [results.dataset.description.cases[row] for row in rows]
    data = read_data(plan.data, plan.roles, report) if plan.data else None
    cases = {case.name: case for case in data.cases} if isinstance(data, CaseList) else {}
    if not cases.keys() >= set(wanted):
        raise InputError(f"{plan.data} no longer lists these cases.")
    return [cases[name] for name in wanted]
