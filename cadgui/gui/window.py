"""The one window: its two pages, its menus, and where opened files go."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QMargins, QRect, QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QMenuBar, QStackedWidget, QTabBar

from cadgui.formats import table_stem
from cadgui.gui.actions import Command, Keys, fill_menu_bar
from cadgui.gui.closing import ClosingDialog
from cadgui.gui.jobs import writing_runners
from cadgui.gui.pickers import is_saved_work
from cadgui.gui.review.page import ReviewPage
from cadgui.gui.settings import settings
from cadgui.gui.theme import theme
from cadgui.gui.widgets import ElidedLabel, Label, column, framed, row
from cadgui.gui.widgets.forms import FormDialog

if TYPE_CHECKING:
    from cadgui.data.cases import Case
    from cadgui.gui.lab.page import LabPage

REVIEW, LAB = 0, 1
_PREFERRED_SIZE = QSize(1600, 960)
_FRAME = QMargins(8, 40, 8, 8)


class MainWindow(QMainWindow):
    def __init__(self, workspace: Path | None = None, lab_data: Path | None = None) -> None:
        """`lab_data` is opened when the Lab is first visited."""
        super().__init__()
        self.setWindowTitle("cadgui")
        self.setAcceptDrops(True)
        self._lab_data = lab_data
        self._abandons_writing = False
        self._commands: dict[int, list[Command]] = {}
        self.pages = QStackedWidget()
        self.review = ReviewPage(workspace)
        self.review.lab_requested.connect(self._on_lab_requested)
        self._add_page(self.review)

        self.menus = QMenuBar()
        self.tabs = QTabBar(expanding=False, usesScrollButtons=False)
        self.tabs.setProperty("role", "pages")
        self.tabs.addTab("Review")
        self.tabs.addTab("Lab")
        self.tabs.currentChanged.connect(self._on_tab_changed)
        self.status = ElidedLabel(role="muted")
        self.status.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        notice = Label("Research use only", "warning")
        top = row(self.tabs, self.menus, (self.status, 1), self.review.badge, notice, spacing=16)
        top.setContentsMargins(6, 0, 12, 0)
        self.setCentralWidget(framed(column(top, self.pages, spacing=0)))

        Keys(self, self.commands())
        self._on_tab_changed(REVIEW)
        self._fit_the_screen()

    @cached_property
    def lab(self) -> "LabPage":
        """Built on first use, so that a reader never waits for it."""
        from cadgui.gui.lab.page import LabPage

        lab = LabPage()
        lab.controller.model_chosen.connect(self._on_model_chosen)
        lab.controller.cases_requested.connect(self._on_cases_requested)
        self._add_page(lab)
        if self._lab_data:
            lab.controller.open(self._lab_data)
        return lab

    def open_paths(self, paths: Sequence[Path]) -> None:
        """Studies go to the Lab, as does a folder or table while it shows; the rest to Review."""
        models = [path for path in paths if path.suffix.lower() == ".cadmodel"]
        others = [path for path in paths if path not in models]
        for_lab = [path for path in others if self._is_for_lab(path)]
        is_mixed = for_lab != others or any(map(is_saved_work, for_lab))
        if len(models) > 1 or (for_lab and len(others) > 1 and is_mixed):
            what = "model" if len(models) > 1 else "study, or only tables and folders,"
            FormDialog("Nothing was opened", f"Open one {what} at a time.", parent=self)
            return
        if models:
            self._on_model_chosen(models[0])
        if for_lab:
            self._lab_data = None
            self.lab.open_paths(for_lab)
            self.tabs.setCurrentIndex(LAB)
        elif others:
            self.tabs.setCurrentIndex(REVIEW)
            self.review.open_paths(others)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        urls = event.mimeData().urls()
        self.open_paths([Path(url.toLocalFile()) for url in urls if url.isLocalFile()])
        event.accept()

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.review.session.save_unfinished_work():
            self.tabs.setCurrentIndex(REVIEW)
            event.ignore()
            return
        if writing_runners(self) and not self._abandons_writing:
            if not any(it.isVisible() for it in self.findChildren(ClosingDialog)):
                ClosingDialog(self, self.review.session.message, self._close_without_waiting)
            event.ignore()
            return
        settings().setValue("geometry", self.saveGeometry())
        self.hide()  # Jobs may take a moment to reach a place where they can stop.
        self.review.shut_down()
        if self.pages.count() > LAB:
            self.lab.shut_down()

    def _close_without_waiting(self) -> None:
        self._abandons_writing = True
        self.close()
        self._abandons_writing = False

    def _fit_the_screen(self) -> None:
        """The frame's size is unknown until the window shows, so generous room is left."""
        room = self.screen().availableGeometry().marginsRemoved(_FRAME)
        place = QRect(room.topLeft(), room.size().boundedTo(_PREFERRED_SIZE))
        place.moveCenter(room.center())
        self.setGeometry(place)
        if geometry := settings().value("geometry"):
            self.restoreGeometry(geometry)
        elif place.size() != _PREFERRED_SIZE:
            self.setWindowState(Qt.WindowState.WindowMaximized)

    def _is_for_lab(self, path: Path) -> bool:
        if is_saved_work(path):
            return True
        is_data = path.is_dir() or bool(table_stem(path.name))
        return is_data and self.tabs.currentIndex() == LAB

    def _add_page(self, page: "ReviewPage | LabPage") -> None:
        commands = self._commands[self.pages.addWidget(page)] = page.commands()
        Keys(page, commands)

    def commands(self) -> list[Command]:
        def page(index: int) -> Command:
            return Command(
                f"page.{index}",
                "View",
                self.tabs.tabText(index),
                lambda: self.tabs.setCurrentIndex(index),
                f"Ctrl+{index + 1}",
                checked=lambda: self.tabs.currentIndex() == index,
            )

        def is_light() -> bool:
            return theme.name == "light"

        return [
            Command("quit", "File", "Quit", self.close, "Ctrl+Q"),
            page(REVIEW),
            page(LAB),
            Command("theme", "View", "Light theme", theme.toggle, "Ctrl+T", checked=is_light),
            Command("help", "Help", "Keys and metrics", self._show_help, "F1"),
        ]

    def _on_tab_changed(self, index: int) -> None:
        self.pages.setCurrentWidget(self.lab if index == LAB else self.review)
        self.review.badge.setVisible(index == REVIEW)
        fill_menu_bar(self.menus, self._commands[index] + self.commands())

    def _on_lab_requested(self, path: Path | None) -> None:
        if path:
            self._lab_data = None
            self.lab.controller.open(path)
        self.tabs.setCurrentIndex(LAB)

    def _on_model_chosen(self, path: Path) -> None:
        self.tabs.setCurrentIndex(REVIEW)
        self.review.use_model(path)

    def _on_cases_requested(self, cases: "list[Case]") -> None:
        self.tabs.setCurrentIndex(REVIEW)
        self.review.open_cases(cases)

    def _show_help(self) -> None:
        from cadgui.gui.help import HelpDialog

        keys = {"Everywhere": self.commands(), "Review": self._commands[REVIEW]}
        HelpDialog(keys | {"Lab": self.lab.commands()}, self).show()
