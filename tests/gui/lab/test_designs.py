"""Clinical columns, comparators and the operating point, set with the mouse."""

import csv

import pytest
from PySide6.QtCore import QPointF, Qt

from cadgui.files import write_csv
from cadgui.gui import pickers
from cadgui.gui.lab.setup.arms import ArmDialog
from cadgui.learn.arms import Arm


def give_role(user, column, role):
    view = user.view("Data")
    view.tabs.setCurrentIndex(1)
    panel = view.column_panel
    user.wait(lambda: column in dict(panel.table.texts()))
    user.click_cell(panel.table, list(dict(panel.table.texts())).index(column))
    user.choose(panel.role, role)
    user.wait(lambda: not user.lab.data.progress and dict(panel.table.texts())[column] == role)
    assert panel.isVisible()


def test_a_clinical_study_from_roles_to_a_new_operating_point(user, table, tmp_path, monkeypatch):
    monkeypatch.setattr("cadgui.report.study_report.write_study_report", lambda *_: None)
    more = [
        {"id": f"c{i}", "age": 40 + i % 23, "reader": i // 2 % 2 + i % 3, "site": "AB"[i < 24]}
        for i in range(60)
    ]
    write_csv(tmp_path / "clinical.csv", more[::-1])
    monkeypatch.setattr(pickers, "file_to_open", lambda *_: tmp_path / "clinical.csv")
    user.open(table())
    user.lab.edit_plan(arms=[Arm(classifier="logistic")], folds=3)
    user.choose(user.view("Data").roles.table, "from a file…")
    give_role(user, "age", "clinical feature")
    give_role(user, "reader", "comparator")
    give_role(user, "x7", "not used: by your choice")
    user.type(user.form.fields["redundancy"], "0.9")

    user.click_cell(user.form.arms.list, 0)
    user.click(user.form.arms.edit_button)
    user.wait(lambda: user.page.findChild(ArmDialog))
    dialog = user.page.findChild(ArmDialog)
    user.click_cell(groups := dialog.inputs.list, 1)
    place = groups.visualItemRect(groups.item(3)).center()
    user.qtbot.mouseClick(
        groups.viewport(), Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier, place
    )
    user.click(dialog.button)
    user.activate()
    results = user.run_to_the_end()
    sizes = {arm.name: arm.mean("n_features") for arm in results.arms}
    assert (
        sizes == {"clinical: logistic": 1, "combined: logistic": 8}
        and results.plan.redundancy == 0.9
    )
    view = user.view("Comparators")
    user.wait(view.table.texts)
    with (results.folder / "comparators.csv").open() as file:
        auc = float(next(csv.DictReader(file))["auc"])
    assert (
        view.table.texts()[0][:2] == ["reader", "60"] and f"{auc:.3f}" in view.table.texts()[0][2]
    )

    give_role(user, "site", "subgroup")
    user.wait_for_button("Update the results")
    assert user.run_to_the_end().folder == results.folder
    view = user.view("Subgroups")
    user.wait(
        lambda: (
            [row[:2] for row in view.table.texts()]
            == [["site: A", "18 / 18"], ["site: B", "12 / 12"]]
        )
    )

    roc = user.view("Curves").roc
    user.qtbot.wait(50)
    place = roc.view.mapFromScene(roc.box.mapViewToScene(QPointF(0.5, 0.95)))
    user.qtbot.mouseClick(roc.view.viewport(), Qt.MouseButton.LeftButton, pos=place)
    user.wait_for_button("Apply the new target")
    user.wait(lambda: user.form.target.value() == pytest.approx(0.95, abs=0.011))
    after = user.run_to_the_end()
    assert after.best.metrics["sensitivity"].value > results.best.metrics["sensitivity"].value
    assert [fold.seconds for fold in after.best.folds] == [f.seconds for f in results.best.folds]
