"""The finding, views side by side, rulers and the window's panels, by keys and mouse."""

import numpy as np
import pytest
from PySide6.QtCore import QPointF
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMenu

from cadgui.gui.actions import CommandButton
from cadgui.imaging.roi import bounding_box
from cadgui.review.reading import Finding
from cadgui.review.reading_study.protocol import Assignment
from cadgui.workflows.phantoms import ultrasound_phantom
from tests.archives import write_views
from tests.gui.mouse import LEFT, drag, press, spot
from tests.readings import write_model


@pytest.fixture
def mask():
    return ultrasound_phantom(1, malignant=True).mask


@pytest.fixture
def study(reader, tmp_path):
    """At the first of two views, of which the second is the first's mirror image."""
    write_views(tmp_path / "study", ImageLaterality="L")
    reader.drop(tmp_path / "study")
    return reader


def around(mask):
    x0, y0, x1, y1 = bounding_box(mask)
    return (x0 - 4, y0 - 4), (x1 + 4, y1 + 4)


def test_a_bare_pictures_terms_follow_the_models_card_and_not_its_name(reader, tmp_path, lesions):
    reader.drop(tmp_path / "scans")
    reader.box(lesions[0])
    reader.press("Return")
    density = reader.page.panel.finding.choices["density"]
    for name, modality in (("not for mammograms", "US"), ("own", "MG")):
        model = write_model(tmp_path / f"{name}.cadmodel", name=name, modalities=(modality,))
        reader.session.assessor.choose_model(str(model))
        reader.wait()
        assert reader.current.lesion.result.model == name
        assert (density.count() > 1) == (modality == "MG")


def test_a_finding_is_recorded_by_keyboard_and_undone(study, mask):
    study.box(mask)
    study.press("Alt+4", "Alt+4")
    assert study.verdicts == ["malignant"] and study.current.lesion.outline
    assert "Tissue diagnosis" in study.page.reading.category.meaning.text()
    study.press("Shift+D")
    press("R", "Tab", "1", ":", "0", "0", "Tab", "2", ",", "5", "Tab", "O", "Tab", "Tab", "S")
    assert "left side" in study.page.panel.finding.warning.text()
    study.press("Return", "J")
    assert "4B does not go with benign" in study.message
    study.press("Alt+5")
    assert "your verdict is now malignant" in study.message
    study.press("Ctrl+Z", "Ctrl+Z")
    reading = study.current.lesion.reading
    assert (reading.verdict, reading.category) == ("malignant", "4B")
    assert reading.finding == Finding("right", 1, 2.5, "oval", margin="spiculated")
    study.press("Ctrl+Z")
    assert study.page.panel.finding.choices["margin"].value() == ""


@pytest.mark.parametrize(
    ("clock", "distance", "recorded"),
    [("14", "45", (None, None)), ("2:30", "3", (None, 3)), ("02", "35 mm", (2, 3.5))],
)
def test_a_number_is_recorded_whole_or_not_at_all(study, clock, distance, recorded):
    study.press("Shift+D", "Tab")
    QTest.keyClicks(study.page.panel.finding.numbers["clock"], clock)
    QTest.keyClicks(study.page.panel.finding.numbers["distance_cm"], distance)
    study.press("Return")
    finding = study.current.lesion.reading.finding
    assert (finding.clock, finding.distance_cm) == recorded
    assert (f"{clock} is not recorded" in study.message) == (None in recorded)


def test_a_later_study_opens_beside_its_own_other_view(study, tmp_path):
    study.press("C")
    for file in write_views(tmp_path / "later", StudyDate="20250101")[::-1]:
        study.session.import_paths([file])
    study.wait()
    assert study.session.beside.case.study_uid == study.current.case.study_uid != ""
    assert study.current.case.date == "2025-01-01"


def test_a_case_without_its_header_facts_gains_them_on_opening(study):
    workspace = study.session.workspace
    workspace.update(2, laterality="", birth_date="", study_uid="")
    study.press("C")
    assert (workspace.cases[2].side, workspace.cases[2].birth_date) == ("left", "1970-03-05")


def test_more_notes_go_after_the_earlier_ones(study):
    study.press("S", "1", "Return", "PgDown", "PgUp", "S", "2", "Return")
    assert study.current.lesion.reading.notes == "12"


def test_undo_takes_away_the_message_about_what_it_undid(study):
    study.draw((40, 40), (90, 90))
    study.press("Del", "Ctrl+Z")
    assert study.current.lesion.outline and not study.message


def test_a_study_of_other_classes_offers_no_category(study):
    facts = {"study": "s", "positive": "cyst", "aid": "never", "needs_category": False}
    study.session.workspace.set("reading_study", Assignment(classes=("solid", "cyst"), **facts))
    study.press("PgDown", "Alt+5")
    assert study.verdicts == [""] and study.page.reading.category.isHidden()


def test_suggestions_are_no_part_of_the_finding_until_confirmed(study, mask):
    study.box(mask)
    study.press("Return", "Y")
    suggested = study.current.suggestions
    assert suggested.keys() == {"side", "shape", "margin"}
    assert study.current.lesion.reading.finding == Finding()
    assert "model" in study.page.panel.finding.choices["shape"].currentText()
    study.press("Shift+Y")
    assert study.current.lesion.reading.finding == Finding(**suggested)
    assert not study.current.suggestions


def test_two_views_are_outlined_side_by_side_and_linked(study, mask):
    viewer = study.page.viewer
    study.press("C")
    left, right = viewer.pane, viewer.second
    names, first = (left.scene.name, right.scene.name), study.current.case.id
    study.box(mask)
    study.wait()
    drag(right, *around(mask[:, ::-1]))
    study.press("Shift+L", "Y", "K")
    assert viewer.pane is right and (left.scene.name, right.scene.name) == names
    lesion = study.current.lesion
    assert [view.case.id for view in lesion.other_views] == [first] and lesion.size
    assert "mm" in dict(study.tab.measurements.pairs)["Length × width × height"]
    drag(left, (5, 5))
    study.wait()
    assert study.current.case.id == first and not study.current.draft
    assert study.verdicts == ["malignant"]
    study.press("Shift+C", "C")
    assert viewer.pane is left and left.scene.name == names[1] and right.isHidden()
    study.press("C", "D")
    assert {case.state for case in study.session.workspace.cases.values()} == {"done"}


def test_a_manifests_views_open_together_with_one_assessment(reader, lesions, tmp_path):
    boxes = [" ".join(map(str, bounding_box(it))) for it in lesions]
    rows = [f"Jane{n}.png,{boxes[n]},{name}" for n, name in enumerate("aba")]
    (tmp_path / "scans" / "m.csv").write_text("\n".join(["image,box,lesion", *rows]))
    reader.drop(tmp_path / "scans" / "m.csv")
    assert reader.page.viewer.second.scene.name == "Jane2"
    assert len(reader.current.lesion.assessed) == 2 and reader.tab.views.pairs
    assert reader.tab.title.text() == reader.current.lesion.risk.title
    reader.press("J", "D")
    assert reader.current.case.name == "Jane1" and reader.page.viewer.second.isHidden()


def test_boxing_a_mass_again_corrects_it(study, mask):
    study.draw(*around(mask))
    study.press("K", "A")
    [drawn] = study.current.review.outlines
    study.box(mask)
    study.wait()
    assert "corrects Lesion 1" in study.page.area.hint.text()
    study.press("Return")
    [corrected] = study.current.review.outlines
    assert corrected.lesion_id == drawn.lesion_id and corrected.roi != drawn.roi
    assert study.verdicts == ["malignant"]
    study.press("Ctrl+Z")
    assert study.current.review.outlines == (drawn,)
    study.box(mask)
    study.wait()
    study.press("Ctrl+Return")
    assert study.verdicts == ["malignant", ""]


def test_rulers_are_many_and_are_kept(study, start):
    def lengths(reader):
        return [it.length((0.1, 0.1)) for it in reader.pane.scene.rulers]

    study.press("M")
    drag(study.pane, (20, 20), (50, 60))
    drag(study.pane, (100, 20), (100, 120))
    drag(study.pane, (100, 120), (100, 100))
    assert lengths(study) == pytest.approx([5, 8], abs=0.15)
    QTest.mouseDClick(study.pane, LEFT, pos=spot(study.pane, 35, 40))
    assert lengths(study) == pytest.approx([8], abs=0.15)
    study.press("Ctrl+Z", "A", "PgDown")
    assert not lengths(study)
    study.press("PgUp")
    study.window.close()
    again = start()
    assert lengths(again) == pytest.approx([5, 8], abs=0.15)
    again.press("Shift+Del")
    assert not lengths(again)


def test_a_thermal_difference_is_the_same_on_the_image_and_in_the_panel(reader, tmp_path):
    temperatures = np.full((60, 100), 30.0) + np.random.default_rng(0).normal(0, 0.01, (60, 100))
    temperatures[:, :50] += 2
    np.savetxt(tmp_path / "warm.txt", temperatures, "%.2f")
    reader.drop(tmp_path / "warm.txt")
    reader.draw((10, 10), (30, 30))
    assert dict(reader.tab.measurements.pairs)["This side less the other"] == "+2.0 °C"
    assert reader.pane.scene.remarks[reader.pane.scene.outline_at(QPointF(20, 20)).lesion_id] == (
        "+2.0 °C"
    )
    assert reader.page.reading.category.isHidden()


def test_full_hd_at_scale_2_keeps_every_tool_in_reach(study, mask):
    study.press("C")
    study.box(mask)
    study.press("Return", "Y")
    study.window.resize(944, 492)
    study.qtbot.waitUntil(lambda: study.window.width() == 944 and study.window.height() == 492)
    toolbar, area = study.page.area.toolbar, study.page.panel.tabs.currentWidget()
    assert area.widget().minimumSizeHint().width() <= area.viewport().width()
    hidden = {it.command.id for it in toolbar.findChildren(CommandButton) if not it.isVisible()}
    toolbar.more.click()
    menu = next(it for it in toolbar.findChildren(QMenu) if it.isVisible())
    assert hidden and hidden <= {action.objectName() for action in menu.actions()}
    menu.close()
    with study.qtbot.waitActive(study.window):
        study.window.activateWindow()
    narrow = study.pane.width()
    study.press("F7", "F8")
    assert study.page.worklist.isHidden() and study.page.panel.isHidden()
    study.qtbot.waitUntil(lambda: study.pane.width() > 2 * narrow)
    study.press("Shift+D")
    assert study.page.panel.finding.isVisible() and study.page.worklist.isHidden()
    study.press("Esc", "Ctrl+F")
    assert study.page.worklist.search.isVisible()
