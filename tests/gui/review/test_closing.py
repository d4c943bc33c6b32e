"""Closing the window, or the workspace, while results are being written."""

import threading

import pytest
from PySide6.QtTest import QTest

from cadgui.errors import InputError
from cadgui.gui.closing import ClosingDialog
from cadgui.gui.review import exports
from cadgui.gui.review.session.queue import QueuedJob
from tests.gui.mouse import LEFT, press
from tests.readings import speckle, square, write_picture

PATIENCE_MS = 200_000


@pytest.fixture
def release():
    yield (event := threading.Event())
    event.set()


@pytest.fixture
def exporting(reader, tmp_path, out, release, monkeypatch):
    """A reader whose export of masks waits for `release`."""
    write = exports.export_masks
    monkeypatch.setattr(exports, "export_masks", lambda *data: release.wait() and write(*data))
    write_picture(tmp_path / "a_mask.png", square(10, 20).roi.mask((48, 64)))
    reader.drop(write_picture(tmp_path / "a.png", speckle()))
    press("Ctrl+Shift+E")
    QTest.mouseClick(reader.form().button, LEFT)
    return reader


def close(window):
    assert not window.close() and window.isVisible()
    return window.findChild(ClosingDialog)


def test_the_window_closes_once_every_export_is_whole(exporting, release, out, qtbot):
    exporting.session.exports.add(QueuedJob("", lambda _: (out / "next").touch(), print))
    close(exporting.window)
    release.set()
    qtbot.waitUntil(exporting.window.isHidden, timeout=PATIENCE_MS)
    assert sorted(it.suffix for it in out.glob("*/[ac]*")) == [".csv", ".png"]
    assert (out / "next").exists()


def test_the_reader_may_go_on_working_instead(exporting, release, out):
    dialog = close(exporting.window)
    assert dialog.focusWidget() is dialog.cancel
    QTest.mouseClick(dialog.cancel, LEFT)
    release.set()
    exporting.wait()
    assert exporting.window.isVisible() and exporting.message.startswith("Saved")


def test_the_reader_may_quit_at_once(exporting, monkeypatch):
    monkeypatch.setattr("cadgui.gui.jobs.SHUT_DOWN_SECONDS", 0)
    QTest.mouseClick(close(exporting.window).quit, LEFT)
    assert exporting.window.isHidden()


def test_another_workspace_does_not_end_an_export(exporting, release, tmp_path, out):
    exporting.session.open_workspace(tmp_path / "other.cadwork")
    assert "still being saved" in exporting.message
    release.set()
    exporting.wait()
    assert list(out.glob("*/cases.csv"))


@pytest.mark.parametrize("kind", ["lab", "archive"])
def test_a_failure_keeps_the_window_open_and_is_shown(reader, release, qtbot, kind):
    def fill_the_disk(_):
        release.wait()
        raise InputError("No room.")

    if kind == "lab":
        reader.window.lab.controller.export("Exporting", fill_the_disk, print)
    else:  # An archive's refusal is a delivery's result.
        refused = QueuedJob("Sending", lambda _: release.wait() and "No room.", reader.session.fail)
        reader.session.deliveries.add(refused)
    dialog = close(reader.window)
    release.set()
    qtbot.waitUntil(lambda: "No room." in dialog.banner.text(), timeout=PATIENCE_MS)
    qtbot.wait(10)
    assert reader.window.isVisible() and dialog.isVisible()
