import csv
import shutil

import pytest

from cadgui.gui import pickers
from cadgui.model.storage import load_model
from cadgui.workflows.external import validate


@pytest.fixture
def check(user, finished, monkeypatch, tmp_path):
    """Validate the finished study's arm in focus on a file, and return the External view."""
    monkeypatch.setattr("cadgui.report.study_report.write_study_report", lambda *_: None)
    user.open(shutil.copytree(finished.folder, tmp_path / "study"))

    def check(path):
        view = user.view("External")
        monkeypatch.setattr(pickers, "file_to_open", lambda *_: path)
        user.click(view.table_button)
        user.wait(lambda: not user.lab.external.progress)
        user.qtbot.wait(20)
        return view

    return check


def test_the_training_data_is_refused_and_other_data_is_scored(check, finished, table):
    assert "fitted on this data" in check(finished.plan.data).banner.text()
    elsewhere = table(seed=1)
    expected = validate(load_model(finished.model_path), elsewhere).metrics["auc"]
    assert check(elsewhere).table.texts()[0] == ["AUC", str(expected)]


@pytest.mark.parametrize("opened", ["data", "study"])
def test_results_go_when_other_data_is_opened(user, check, finished, table, opened):
    assert check(table(seed=1)).table.texts()
    user.open(table("new.csv", seed=2) if opened == "data" else finished.folder)
    view = user.view("External")
    assert not view.table.texts() and "table.csv" not in user.texts(view)
    assert not view.save_button.isVisible() and not view.roles.isVisible()


def test_results_go_when_another_arm_is_in_focus(user, check, finished, table):
    view = check(table(seed=1))
    place, other = next(it for it in enumerate(finished.arms) if it[1] is not finished.best)
    user.click_cell(user.page.leaderboard.table, place, 1)
    user.wait(lambda: not view.table.texts())
    user.click(view.again_button)
    user.wait(view.table.texts)
    assert view.banner.text().startswith(f"{other.name} of study on table.csv")


def test_an_unreadable_file_shows_nothing_of_the_one_before(user, check, table, tmp_path):
    check(table(seed=1))
    view = check(tmp_path / "absent.csv")
    assert "absent.csv" in view.banner.text() and not view.table.texts()
    assert not view.roles.isVisible() and "Audit" not in user.texts(view)


def test_every_case_is_counted_and_the_audit_is_shown_and_saved(user, check, table, monkeypatch):
    path = table(seed=1)
    lines = path.read_text().splitlines()
    conflicting = lines[1].replace("c0,p0,benign", "copy,p99,malignant")
    path.write_text("\n".join([*lines[:-1], lines[-1].replace("malignant", ""), conflicting]))
    view, before = check(path), path.read_bytes()
    assert all(it in user.texts(view) for it in ("60 of 61", "1 case left out", "different labels"))

    monkeypatch.setattr(pickers, "folder", lambda *_: path.parent)
    user.click(view.save_button)
    user.wait(lambda: "tables are in" in user.page.banner.text())
    with (path.parent / "table.csv validation" / "summary.csv").open(encoding="utf-8-sig") as file:
        (row,) = csv.DictReader(file)
    assert (row["cases"], row["left_out"]) == ("60", "1") and "different labels" in row["warnings"]
    assert path.read_bytes() == before


def test_a_validation_is_kept_with_its_study(user, check, table):
    shown = check(table(seed=1)).table.texts()
    assert len(user.lab.study.results.external) == 1
    user.open(user.lab.study.results.folder)
    view = user.view("External")
    user.choose(view.kept, f"{user.lab.study.chosen} on table.csv")
    user.wait(lambda: view.table.texts() == shown)
