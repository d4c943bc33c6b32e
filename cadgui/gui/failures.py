"""What the user is told when something fails, and a log that holds no patient data."""

import sys
import traceback
from datetime import UTC, datetime
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QMessageBox, QWidget

from cadgui import __version__
from cadgui.errors import InputError
from cadgui.paths import data_folder


def explain(error: BaseException) -> str:
    """One line to show beside the cause. A fault of the program also goes to `sys.excepthook`."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    if isinstance(error, MemoryError):
        return "There is not enough memory. Close other programs, or use less data."
    sys.excepthook(type(error), error, error.__traceback__)
    return f"An unexpected error ({type(error).__name__}) stopped this. Your saved work is intact."


def log_path() -> Path:
    return data_folder() / "errors.log"


def log(error: BaseException) -> str:
    """Append the error's type and code locations to the log, and return that entry.

    Messages and file paths are left out, because either may name a patient or the user.
    """
    lines = [f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC, cadgui {__version__}, {sys.platform}"]
    seen: list[BaseException] = []
    link: BaseException | None = error
    while link and link not in seen:
        lines.append(("caused by " if seen else "") + type(link).__name__)
        lines += [
            f"  {frame.f_globals.get('__name__')}:{line} in {frame.f_code.co_qualname}"
            for frame, line in traceback.walk_tb(link.__traceback__)
        ]
        seen.append(link)
        link = link.__cause__ or link.__context__
    entry = "\n".join(lines)
    log_path().parent.mkdir(parents=True, exist_ok=True)
    with log_path().open("a", encoding="utf-8") as file:
        file.write(entry + "\n\n")
    return entry


class ErrorDialog(QMessageBox):
    """One dialog for all faults, so that one which repeats cannot bury the window."""

    _reported = Signal(str, str)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setIcon(QMessageBox.Icon.Warning)
        self.setWindowTitle("Unexpected error")
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setModal(False)
        self._reported.connect(self._on_reported, Qt.ConnectionType.QueuedConnection)

    def report(self, _: type, error: BaseException, __: TracebackType | None) -> None:
        """Serves as `sys.excepthook`, from any thread."""
        self._reported.emit(f"{type(error).__name__}: {error}"[:400], log(error))

    def _on_reported(self, summary: str, entry: str) -> None:
        if not self.isVisible():
            self.setText(
                f"Something went wrong in cadgui. Your saved work is intact.\n\n{summary}\n\n"
                f"To report it, send {log_path()}. That log holds no patient data."
            )
            self.setDetailedText(entry)
            self.show()
