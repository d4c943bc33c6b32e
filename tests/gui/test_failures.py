import threading
from pathlib import Path

import pytest
from PySide6.QtWidgets import QWidget

from cadgui.errors import InputError
from cadgui.gui import system_check
from cadgui.gui.failures import ErrorDialog, explain, log_path


def fault():
    try:
        try:
            Path("/home/someone/Jane Doe.dcm").read_bytes()
        except OSError as error:
            raise KeyError("MRN 12345678") from error
    except KeyError as error:
        return error


def test_a_fault_in_any_thread_shows_a_dialog_and_logs_no_names_or_paths(qtbot, show):
    dialog, error = ErrorDialog(show(QWidget())), fault()
    thread = threading.Thread(target=dialog.report, args=(KeyError, error, error.__traceback__))
    thread.start()
    thread.join()
    qtbot.waitUntil(dialog.isVisible)
    log = log_path().read_text(encoding="utf-8")
    assert "KeyError" in log and "caused by FileNotFoundError" in log and "in fault" in log
    assert not any(secret in log for secret in ("Jane", "12345678", "someone", "/", "\\"))


def test_a_full_disk_is_not_a_fault_of_the_program():
    assert explain(OSError(28, "No space left on device", "a.csv")) == (
        "No space left on device: a.csv"
    )


@pytest.fixture
def bare_linux(monkeypatch):
    monkeypatch.setattr(system_check.sys, "platform", "linux")
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)


def test_no_display_is_said_plainly(bare_linux):
    assert not system_check.has_display()
    with pytest.raises(InputError, match="no display"):
        system_check.require_qt()


def test_the_missing_library_is_named_with_its_package(bare_linux, monkeypatch):
    def load(library):
        if library == "libxcb-icccm.so.4":
            raise OSError

    monkeypatch.setattr(system_check.ctypes, "CDLL", load)
    monkeypatch.setenv("DISPLAY", "unused")
    with pytest.raises(InputError, match=r"needs libxcb-icccm\.so\.4\..*install libxcb-icccm4$"):
        system_check.require_qt()
    monkeypatch.setenv("WAYLAND_DISPLAY", "unused")
    system_check.require_qt()
