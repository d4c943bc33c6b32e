import shutil
import threading

import numpy as np
from PySide6.QtCore import Qt

from cadgui.gui.lab import controller
from cadgui.gui.lab.folders import recent_studies
from cadgui.gui.lab.page import LabPage
from cadgui.gui.lab.setup.arms import ArmDialog
from cadgui.study.events import Searching
from cadgui.study.plan import write_plan
from cadgui.study.results import OPTIMISTIC_NOTICE
from cadgui.study.storage import load_results
from cadgui.workflows.study import run_study


def test_a_paused_stopped_and_resumed_study_equals_an_uninterrupted_one(
    user, table, tmp_path, monkeypatch
):
    pause_pressed = threading.Event()

    def waiting_for_the_user(plan, folder, jobs, scheduler, report, dataset):
        def forward(event):
            report(event)
            if isinstance(event, Searching):
                pause_pressed.wait()

        return run_study(plan, folder, jobs, scheduler, forward, dataset)

    monkeypatch.setattr(controller, "run_study", waiting_for_the_user)
    user.open(table(features=30))
    user.type(user.form.fields["evaluations"], "100")
    user.type(user.form.fields["folds"], "3")
    user.click(user.bar.run_button)
    user.wait(lambda: user.lab.study and user.lab.study.curve("random + svm", "select"))

    user.press("Ctrl+Shift+P")
    pause_pressed.set()
    user.wait(lambda: user.bar.status.text() == "Paused.")
    assert user.page.view_title == "Search" and not user.form.isEnabled()
    assert "(1 of 3 folds)" in user.page.leaderboard.table.texts()[0][1]
    user.click(user.bar.stop_button)
    user.wait_for_button("Resume")
    folder = user.lab.study.results.folder
    assert not load_results(folder).complete

    resumed = user.run_to_the_end()
    straight = run_study(resumed.plan, tmp_path / "straight", jobs=1)
    assert resumed.folder == folder and (folder / "report.pdf").is_file()
    for ours, theirs in zip(resumed.arms, straight.arms, strict=True):
        assert np.array_equal(ours.predictions.probabilities, theirs.predictions.probabilities)


def test_an_arm_is_added_to_a_reopened_study_without_rerunning_the_others(user, finished, tmp_path):
    folder = shutil.copytree(finished.folder, tmp_path / "copy")
    before = {path: path.stat().st_mtime_ns for path in folder.rglob("checkpoints/*/*.npz")}
    user.open(folder)
    user.wait_for_button("Finished")

    user.click(user.form.arms.add_button)
    user.wait(lambda: user.page.findChild(ArmDialog))
    dialog = user.page.findChild(ArmDialog)
    selector = dialog.choosers[0]
    user.click_cell(selector.list, 2)
    user.type(selector.forms["bgwo"].fields["wolves"], "1")
    user.qtbot.keyClick(dialog, Qt.Key.Key_Return)
    assert "wolves" in dialog.banner.text() and dialog.isVisible()
    user.type(selector.forms["bgwo"].fields["wolves"], "6")
    user.qtbot.keyClick(dialog, Qt.Key.Key_Return)
    user.wait_for_button("Run the new arm")

    results = user.run_to_the_end()
    assert results.folder == folder and results.arms[-1].name == "bgwo + svm (wolves 6)"
    assert results.arms[-1].searches("select")[0][0].evaluations == 6
    assert before and before == {path: path.stat().st_mtime_ns for path in before}


def test_changed_settings_start_a_new_study_marked_if_optimistic(user, finished, show):
    summary = (finished.folder / "summary.csv").read_bytes()
    user.open(finished.folder)
    user.click(user.form.more)
    user.qtbot.keyClick(user.form.fields["optimistic"], Qt.Key.Key_Space)
    user.qtbot.keyClick(user.form.fields["shuffled_control"], Qt.Key.Key_Space)
    user.wait_for_button("Run as a new study")
    assert not user.page.optimistic.isVisible()

    results = user.run_to_the_end()
    board = user.page.leaderboard
    assert (finished.folder / "summary.csv").read_bytes() == summary
    assert recent_studies() == [results.folder]
    assert (board.title.text(), board.method.text()) == ("Optimistic results", OPTIMISTIC_NOTICE)
    assert str(results.control.metrics["auc"]) in board.summary.text()
    for title in ("Search", "Curves", "Confusion", "Differences", "Features"):
        user.view(title)
        assert user.page.optimistic.isVisible()
    assert [link.text() for link in show(LabPage()).recent] == [results.folder.name]


def test_run_pressed_before_the_data_is_ready_starts_when_it_is(user, finished, tmp_path):
    write_plan(finished.plan.changed(arms=finished.plan.arms[:1]), tmp_path / "plan.toml")
    user.lab.open(tmp_path / "plan.toml")
    assert user.lab.data.dataset is None
    user.press("Ctrl+R")
    user.wait_for_button("Finished")
    assert user.lab.study.arms["svm"].metrics == finished.arms[0].metrics


def test_a_refused_study_says_why_beside_run_and_can_be_corrected(user, table):
    user.open(table())
    user.lab.edit_plan(arms=[{"selector": "mpca"}])
    user.click(user.bar.run_button)
    user.wait(lambda: "ct-tensor" in user.bar.banner.text())
    assert not recent_studies()
    user.choose(user.form.preset, "pancreas")
    assert {arm.selector for arm in user.lab.plan.arms} == {"none"}  # A table has no tensors.
    user.choose(user.form.preset, "default")
    user.wait(lambda: not user.bar.banner.isVisible() and user.bar.run_button.isEnabled())
    user.wait(lambda: user.bar.status.text().startswith("About "))


def test_closing_during_a_run_leaves_a_study_that_reopens(user, table):
    user.open(table())
    user.type(user.form.fields["evaluations"], "9000000")
    user.click(user.bar.run_button)
    user.wait(lambda: user.lab.study and user.lab.study.watched)
    user.lab.open(table("other.csv"))
    assert "running" in user.page.banner.text()
    user.page.shut_down()
    assert [arm.name for arm in load_results(*recent_studies()).arms] == ["svm"]
