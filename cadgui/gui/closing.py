"""Closing the window while results are being written: it waits, unless the user says otherwise."""

from collections.abc import Callable

from PySide6.QtCore import Qt, SignalInstance
from PySide6.QtWidgets import QProgressBar, QWidget

from cadgui.gui.jobs import writing_runners
from cadgui.gui.widgets import button
from cadgui.gui.widgets.forms import FormDialog

_TEXT = (
    "cadgui closes as soon as the results have been saved or sent. "
    "If you quit now, they may be incomplete."
)


class ClosingDialog(FormDialog):
    """Accepted when the writing ends, or is given up. After a failure it stays, and says why."""

    def __init__(
        self, window: QWidget, messages: SignalInstance, close: Callable[[], object]
    ) -> None:
        """`messages` tell of what a job survives, such as an archive's refusal."""
        self._bar = QProgressBar(maximum=0)
        rows = [("", self._bar)]
        super().__init__("Still saving or sending", _TEXT, rows, on_accepted=close, parent=window)
        self._runners = writing_runners(window)
        self.cancel.setText("Keep working")
        self.quit = button("Quit now", self.accept)
        self.add_button(self.quit)
        self.cancel.setFocus()  # A stray key must not give up the results.
        messages.connect(self._on_message)
        for runner in self._runners:
            runner.failed.connect(self._on_failed)
            # Queued, so that a job's outcome is heard, and the next job has started, first.
            runner.changed.connect(self._accept_if_finished, Qt.ConnectionType.QueuedConnection)

    def _on_message(self, text: str, level: str) -> None:
        if level == "error":
            self._on_failed(text)

    def _on_failed(self, text: str) -> None:
        self.banner.fail(f"Something failed, so cadgui stays open. {text}")
        self._bar.hide()
        self.fit()

    def _accept_if_finished(self) -> None:
        if self.isVisible() and not (self.banner.text() or any(it.busy for it in self._runners)):
            self.accept()
