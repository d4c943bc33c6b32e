"""A reading study in the real window: organising it, reading by keyboard, and scoring it."""

import shutil
from dataclasses import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit

from cadgui.gui import pickers
from cadgui.gui.review.reading_study import clock
from cadgui.gui.review.reading_study.organiser import AddReadersDialog, OrganiserDialog
from cadgui.gui.review.reading_study.scores import ScoresDialog
from cadgui.model.storage import load_model, save_model
from cadgui.review.reading import Opinion
from cadgui.review.reading_study.organising import organise
from cadgui.review.reading_study.protocol import StudyDesign
from cadgui.workflows.phantoms import write_ultrasound_phantoms
from tests.gui.mouse import LEFT, press
from tests.reading_studies import rows_of, simulate, small_study, write_cases
from tests.readings import write_model


def badge(reader):
    return reader.page.badge.name.text(), reader.page.badge.state.text()


def test_a_reader_goes_from_unaided_to_aided_by_keyboard(reader, tmp_path):
    manifest = write_ultrasound_phantoms(tmp_path / "data", 2, seed=70_000)
    study = organise(manifest, StudyDesign(("Reader A",), "demo"), tmp_path / "study")
    reader.drop(study.workspaces["Reader A"].parent)
    assert badge(reader) == ("Reader A", "Blinded study: unaided")
    assert not reader.current.review.outlines and not reader.current.proposals

    reader.draw((140, 100), (260, 180))
    reader.press("Alt+5", "D")
    assert "your confidence" in reader.message and reader.tab.title.text() == "Unaided reading"
    reader.press("Shift+4", "Ctrl+B", "Shift+F")
    assert not reader.current.lesion.result.model and not reader.current.proposals
    press("D", "D")  # The second comes before the model could be seen.
    reader.wait()
    assert (reader.current.case.name, badge(reader)[1]) == ("Case 1", "Blinded study: aided")
    assert reader.current.lesion.result.model == "demo"

    reader.press("Alt+3", "Shift+2", "D")
    assert (reader.current.case.name, badge(reader)[1]) == ("Case 2", "Blinded study: unaided")
    workspace = reader.session.workspace
    assert workspace.locked_lesions(1)[0].reading.opinion == Opinion("malignant", "5", 4)
    assert workspace.review(1).lesions[0].reading.opinion == Opinion("benign", "3", 2)

    reader.run("readers.score")
    assert "show the truth" in reader.message and not reader.window.findChild(ScoresDialog)
    reader.drop(manifest)
    assert "fixed" in reader.message and len(workspace.cases) == 2
    reader.press("N", "Shift+5", "D", "D")
    assert "reader-Reader-A.cadwork" in reader.message and "finished" in badge(reader)[1]


def test_an_ordinary_workspace_has_a_name_and_needs_an_opinion(reader, lesions, tmp_path):
    reader.drop(tmp_path / "scans")
    assert badge(reader) == ("Unnamed reader", "Not blinded")
    reader.press("D")
    assert "opinion first" in reader.message and reader.current.case.state != "done"
    reader.press("Ctrl+B")
    QTest.mouseClick(reader.page.badge.name, LEFT)
    QTest.keyClicks(reader.form().findChild(QLineEdit), "Reader A")
    reader.confirm()
    assert badge(reader) == ("Reader A", "Blinded")


def test_reading_time_leaves_out_breaks_and_other_pages(reader, tmp_path, monkeypatch):
    now = [clock.monotonic()]
    monkeypatch.setattr(clock, "monotonic", lambda: now[0])

    def after(seconds, *keys):
        now[0] += seconds
        reader.press(*keys)

    reader.drop(small_study(tmp_path).workspaces["A"])
    after(10, "N")
    after(3600, "Shift+3")
    reader.page.hide()
    now[0] += 45
    reader.page.show()
    after(5, "D")
    after(4, "D")
    after(7, "PgUp")
    after(20, "PgDown")
    first, second = (reader.session.workspace.cases[it] for it in (1, 2))
    unaided = 10 + clock.IDLE_SECONDS + 5
    assert (first.unaided_seconds, first.seconds) == pytest.approx((unaided, unaided + 4))
    assert second.seconds == pytest.approx(7)


def test_the_organiser_keeps_its_form_until_the_study_is_made(reader, tmp_path, qtbot, out):
    manifest = write_cases(tmp_path / "data", ["x", "z"])
    reader.run("readers.organise")
    form = reader.window.findChild(OrganiserDialog)
    form.data.put(str(manifest))
    QTest.mouseClick(form.button, LEFT)
    assert "at least one reader" in form.banner.text()
    QTest.keyClicks(form.readers, "A, B")
    QTest.keyClick(form.readers, Qt.Key.Key_Return)
    qtbot.waitUntil(form.button.isEnabled, timeout=200_000)
    assert "positive one" in form.banner.text() and "--" not in form.banner.text()
    QTest.keyClicks(form.positive, "z")
    with qtbot.waitSignal(form.accepted, timeout=200_000):
        QTest.mouseClick(form.button, LEFT)
    assert reader.form().windowTitle() == "The study is ready"
    reader.form().close()
    reader.run("readers.add")
    form = reader.window.findChild(AddReadersDialog)
    form.study.put(str(out / "reading study"))
    QTest.keyClicks(form.readers, "C")
    with qtbot.waitSignal(form.accepted, timeout=200_000):
        QTest.mouseClick(form.button, LEFT)
    reader.form().close()
    assert len(list(out.glob("reading study/reader-*/*.cadwork"))) == 3


def test_the_scores_view_shows_the_tables_that_it_exports(
    reader, tmp_path, qtbot, out, monkeypatch
):
    study = small_study(tmp_path)
    simulate(study, "A"), simulate(study, "B", 1)
    reader.run("readers.score")
    view = reader.window.findChild(ScoresDialog)
    view.add([tmp_path / "data"])
    qtbot.waitUntil(lambda: not view.runner.busy, timeout=200_000)
    assert "holds no workspace" in view.banner.text() and not view.export.isEnabled()
    monkeypatch.setattr(pickers, "files_to_open", lambda title: list(study.workspaces.values()))
    QTest.mouseClick(view.add_files, LEFT)
    qtbot.waitUntil(view.export.isEnabled, timeout=200_000)
    assert [row[0] for row in view.views["ROC curves"].legend.texts()] == ["Everyone", "A", "B"]
    QTest.mouseClick(view.export, LEFT)
    reader.wait()
    assert str(out / "readings") in view.banner.text()
    exported = [f"{float(it['sensitivity']):.3f}" for it in rows_of(out / "readings/accuracy.csv")]
    assert [row[4][:5] for row in view.views["Accuracy"].tables[0].texts()] == exported
    QTest.mouseClick(view.export, LEFT)
    view.close()
    reader.wait()
    assert len(list(out.glob("readings*/accuracy.csv"))) == 2 and str(out) in reader.message


def test_both_views_are_read_unaided_before_either_shows_the_model(reader, tmp_path):
    study = small_study(tmp_path, ["benign"] * 2, ("A",), lesion="xx", patient="aa")
    reader.drop(study.workspaces["A"])
    reader.draw((10, 10), (30, 30))
    reader.press("Alt+2", "Shift+3", "D")
    workspace = reader.session.workspace
    assert reader.current.case.name == "Case 1, view 2"
    assert all(review.blinded for review in workspace.reviews())
    reader.press("N", "Shift+3", "D")
    assert [(it.model_shown, it.state) for it in workspace.cases.values()] == [
        (True, "in progress")
    ] * 2
    reader.press("D", "D")
    assert "finished" in badge(reader)[1]


def test_no_way_of_opening_a_readers_images_shows_them_outside_the_study(reader, tmp_path):
    folder = small_study(tmp_path).workspaces["A"].parent
    reader.drop(folder.parent)
    assert "your own workspace" in reader.message and not reader.session.workspace.cases
    unzipped = shutil.copytree(folder, tmp_path / "reader-A" / "reader-A")
    for path in (unzipped.parent, folder / "blinded-images", next(unzipped.rglob("*.png"))):
        reader.drop(tmp_path / "work.cadwork")
        reader.drop(path)
        assert badge(reader) == ("A", "Blinded study: unaided") and "Only A" in reader.message
    reader.press("Ctrl+K")
    assert "fixed" in reader.message


def test_no_reading_is_aided_without_the_model(reader, tmp_path):
    design = StudyDesign(("A",), str(write_model(tmp_path / "own.cadmodel", name="own")))
    study = organise(write_cases(tmp_path / "data", ["benign"]), design, tmp_path / "study")
    study.workspaces["A"].with_name("aid.cadmodel").unlink()
    reader.drop(study.workspaces["A"])
    reader.press("N", "Shift+3", "D", "D")
    assert "model is missing" in reader.message and reader.current.case.state != "done"


def test_no_reading_is_aided_by_a_release_with_other_networks(reader, tmp_path):
    model = load_model("demo")
    recipe = model.recipe.model_copy(update={"digests": {"network": "of another release"}})
    study = small_study(tmp_path, ["benign"], ("A",))
    save_model(replace(model, recipe=recipe), study.workspaces["A"].with_name("aid.cadmodel"))
    reader.drop(study.workspaces["A"])
    reader.press("N", "Shift+3", "D", "D")
    assert "needs the release" in reader.message and reader.current.case.state != "done"
