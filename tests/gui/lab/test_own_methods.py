from pathlib import Path

import pytest
from PySide6.QtCore import Qt

from cadgui.gui import pickers
from cadgui.gui.lab.results.leaderboard import Leaderboard
from cadgui.gui.lab.setup.arms import ArmDialog
from cadgui.gui.widgets.forms import FormDialog
from cadgui.learn.arms import Arm
from cadgui.study.plan import write_plan
from tests.datasets import quick_plan

WALK = """\
from pathlib import Path
Path(__file__).with_suffix(".ran").touch()

def helper(x):
    return x

def walk(search, size, *, walkers: int = 10):
    while True:
        yield search.rng.random((walkers, size))
"""
BAYES = """\
from sklearn.naive_bayes import BernoulliNB
bayes = BernoulliNB()
"""


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setattr("cadgui.report.study_report.write_study_report", lambda *_: None)
    monkeypatch.setattr(pickers, "file_to_open", lambda *_: path)
    (path := tmp_path / "my walk.py").write_text(WALK)
    return path


def test_a_method_from_a_file_is_set_up_run_and_followed_as_it_is_edited(user, table, file):
    user.open(table())
    user.lab.edit_plan(arms=[Arm()], folds=2, search={"evaluations": 20})
    user.click(user.form.arms.add_button)
    user.wait(lambda: user.page.findChild(ArmDialog))
    dialog = user.page.findChild(ArmDialog)
    selectors, _, classifiers = dialog.choosers
    user.click(classifiers.file_button)
    user.wait(lambda: "my walk.py has no classifier" in dialog.banner.text())
    file.write_text(WALK + "oops")
    user.click(selectors.file_button)
    user.wait(lambda: "my walk.py, line 10: NameError" in dialog.banner.text())
    file.write_text(WALK.replace("walkers, size", "walkers, 3"))
    user.click(selectors.file_button)
    user.wait(lambda: selectors.list.currentItem().text() == "my walk.py:walk")
    assert selectors.list.item(1).text() == "none" and not dialog.banner.text()
    user.type(selectors.forms[selectors.chosen()[0][0]].fields["walkers"], "4")
    user.click(dialog.button)
    user.activate()

    user.click(user.bar.run_button)
    user.wait(lambda: "my walk.py, line 9" in user.texts(user.page) and not user.lab.running)
    folder, broken = user.lab.study.results.folder, user.lab.plan
    file.write_text(WALK)
    user.wait(lambda: user.lab.plan.arms[1] == broken.arms[1].reread())
    results = user.run_to_the_end()
    assert results.folder == folder
    assert results.arms[1].folds[0].steps["select"][0].evaluations == 4

    file.write_text(WALK + "# Edited.")
    user.wait(user.lab.can_run)
    assert user.run_to_the_end().folder != folder


def test_an_arm_that_gives_no_model_file_cannot_be_used_in_review(user, table, file):
    file.write_text(BAYES)
    user.open(table())
    user.lab.edit_plan(arms=[Arm(), Arm(classifier=f"{file}:bayes")], folds=2)
    usable, unusable = user.run_to_the_end().arms
    use = user.page.findChild(Leaderboard).use_button
    user.lab.pick_arm(unusable.name)
    assert not use.isEnabled() and "no model file" in use.toolTip()
    user.lab.pick_arm(usable.name)
    assert use.isEnabled() and not use.toolTip()


def test_a_stored_study_runs_its_code_only_once_the_user_agrees(user, table, file, tmp_path):
    write_plan(quick_plan(Arm(selector=f"{file}:walk"), data=table()), tmp_path / "plan.toml")
    user.open(tmp_path / "plan.toml")
    user.wait(lambda: user.lab.estimate.startswith("About"))
    user.click_cell(user.form.arms.list, 0)
    user.click(user.form.arms.edit_button)
    user.wait(lambda: user.page.findChild(ArmDialog))
    user.click(user.page.findChild(ArmDialog).button)
    user.wait(lambda: not user.page.findChild(ArmDialog))
    user.activate()
    user.click(user.bar.run_button)
    question = user.page.findChild(FormDialog)
    user.qtbot.keyClick(question, Qt.Key.Key_Return)
    assert str(file) in user.texts(question)
    assert not Path(file).with_suffix(".ran").exists() and not user.lab.running
    user.click(question.button)
    user.wait_for_button("Finished")
    assert Path(file).with_suffix(".ran").exists()
