"""What the panel says, and about which outline."""

import threading

import numpy as np
import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit

from cadgui.files import write_csv
from cadgui.gui.review.session import assessor as module
from cadgui.model.storage import load_model, save_model
from cadgui.segment.refine import NOT_REFINED
from cadgui.workflows.phantoms import ultrasound_phantom, write_ultrasound_phantoms
from tests.datasets import model_of, planted, write_table
from tests.gui.mouse import LEFT, drag, press
from tests.readings import write_model, write_picture


@pytest.fixture
def outlined(reader, tmp_path):
    reader.drop(write_ultrasound_phantoms(tmp_path / "phantoms", 3))
    return reader


@pytest.fixture
def held(monkeypatch):
    """Assessments wait until this event is set."""
    release, assess = threading.Event(), module.assess
    monkeypatch.setattr(module, "assess", lambda *data: release.wait() and assess(*data))
    yield release
    release.set()


def test_a_case_with_a_mask_is_assessed_without_a_click(outlined):
    answer = outlined.session.current.lesion.assessment
    assert outlined.session.current.lesion.result.model_source == "demo"
    assert (answer.verdict == answer.subject) == (answer.probability >= answer.threshold)
    assert outlined.tab.evidence.assessment == answer and answer.evidence
    assert not outlined.tab.unlisted.isVisible()
    assert answer.caveat in outlined.tab.warning.text() and "held-out" in outlined.tab.record.text()


def test_a_verdict_on_a_picture_says_what_it_takes_the_picture_for(outlined, tmp_path):
    outlined.drop(write_model(tmp_path / "us.cadmodel", modalities=("US",)))
    assert "ultrasound only" in outlined.tab.warning.text()


def test_an_edit_greys_the_result_and_undo_brings_it_back(outlined, held):
    before = outlined.session.current.lesion
    press("X")
    drag(outlined.pane, (0, before.outline.roi.runs[5][0]), (399, before.outline.roi.runs[5][0]))
    assert not outlined.tab.isEnabled()
    held.set()
    outlined.wait()
    assert outlined.tab.isEnabled() and outlined.session.current.lesion.result != before.result
    press("Ctrl+Z")
    assert outlined.session.current.lesion == before and outlined.tab.isEnabled()


def test_a_late_result_never_lands_on_another_case(outlined, held):
    session = outlined.session
    for _ in range(2):
        press("PgDown")
        outlined.qtbot.waitUntil(lambda: session.current.file is not None)
        assert outlined.tab.title.text() == "Assessing…" and not outlined.tab.measurements.pairs
    held.set()
    outlined.wait()
    mask = session.current.lesion.outline.roi.mask(session.current.image.shape)
    assert outlined.tab.evidence.assessment == load_model("demo").diagnose(
        session.current.image, mask
    )


def test_a_dark_and_a_bright_outline_stay_apart_through_a_rename(outlined):
    session = outlined.session
    press("R")
    drag(outlined.pane, (20, 5), (120, 45))
    outlined.wait()
    before = [finding.result for finding in session.current.review.lesions]
    press("F2")
    QTest.keyClicks(outlined.form().findChild(QLineEdit), "Lesion 1")
    outlined.confirm()
    assert [lesion.name for lesion in session.current.review.outlines] == ["Lesion 1", "Lesion 1"]
    assert [finding.result for finding in session.current.review.lesions] == before
    for finding in session.current.review.lesions:
        press("Right")
        alone = session.current.image.pixels[
            finding.outline.roi.mask(session.current.image.shape)
        ].mean()
        assert dict(outlined.tab.measurements.pairs)["Mean value"].startswith(f"{alone:.1f}")


def test_a_draft_is_corrected_by_clicks_and_saved_only_when_accepted(reader, lesions, tmp_path):
    reader.drop(tmp_path / "scans")
    reader.box(lesions[0])
    reader.wait()
    row, first, _ = reader.pane.scene.preview.runs[len(reader.pane.scene.preview.runs) // 2]
    drag(reader.pane, (first + 6.5, row + 0.5))
    reader.wait()
    assert not reader.pane.scene.preview.mask(lesions[0].shape)[row, first + 6]
    press("Esc")
    assert not reader.pane.scene.preview and not reader.session.current.lesion.outline
    reader.box(lesions[0])
    press("K")
    reader.wait()
    assert (
        reader.session.current.lesion.outline
        and reader.session.current.lesion.reading.verdict == "malignant"
    )


@pytest.mark.parametrize("side", [30, 8])
def test_refining_replaces_the_outline_or_says_that_nothing_stands_out(reader, tmp_path, side):
    pixels = np.full((256, 256), 40, np.uint8)
    pixels[115 : 115 + side, 115 : 115 + side] = 200
    reader.drop(write_picture(tmp_path / "mass.png", pixels))
    reader.draw((100, 100), (160, 160))
    drawn, told = reader.session.current.lesion.outline, []
    reader.session.message.connect(lambda text, _: told.append(text))
    reader.press("Shift+A", "Return")
    (lesion,) = reader.session.current.review.lesions
    assert lesion.id == drawn.lesion_id
    assert (lesion.outline.revision > drawn.revision) == (side == 30)
    assert (NOT_REFINED in told) == (side == 8)


def test_a_flat_region_is_refused_with_the_reason(reader, tmp_path):
    pixels = ultrasound_phantom(0, malignant=False).pixels.copy()
    pixels[100:160, 100:160] = 40
    reader.drop(write_picture(tmp_path / "flat.png", pixels))
    press("R")
    drag(reader.pane, (110, 110), (150, 150))
    reader.wait()
    assert reader.tab.title.text() == "Cannot assess" and "same value" in reader.tab.summary.text()


def test_a_second_reader_sees_the_model_only_after_an_opinion(outlined):
    press("Ctrl+B", "PgDown")
    outlined.wait()
    assert outlined.tab.title.text() == "Your opinion first"
    assert not outlined.tab.evidence.isVisible() and not outlined.tab.record.isVisible()
    QTest.mouseClick(outlined.page.reading.buttons["benign"], LEFT)
    assert outlined.session.current.lesion.assessment.verdict in outlined.tab.summary.text()
    assert outlined.session.current.lesion.reading.unaided.verdict == "benign"


def test_assess_all_reaches_unopened_cases_and_leaves_them_unread(outlined):
    press("Ctrl+R")
    outlined.wait()
    readings = map(outlined.session.workspace.review, outlined.session.listed)
    assert all(it.lesions[0].assessment and it.case.state == "unread" for it in readings)
    assert outlined.message == "3 of 3 cases assessed."


def test_a_dropped_model_takes_over_and_a_damaged_one_does_not(outlined, tmp_path):
    outlined.drop(write_model(tmp_path / "mine.cadmodel", name="mine"))
    assert outlined.page.panel.models.currentText() == "mine (automatic)"
    (tmp_path / "bad.cadmodel").write_text("no model")
    outlined.drop(tmp_path / "bad.cadmodel")
    assert "damaged" in outlined.message and outlined.session.current.lesion.result.model == "mine"


def test_a_feature_map_covers_the_lesion(outlined):
    plain = outlined.pane.grab().toImage()
    press("O")
    outlined.wait()
    assert (
        outlined.pane.scene.overlay.corner[1]
        == outlined.session.current.lesion.outline.roi.runs[0][0]
    )
    assert outlined.pane.grab().toImage() != plain


def test_a_tables_rows_are_assessed_by_a_table_model(reader, tmp_path):
    model = load_model("wdbc")
    rows = [dict(zip(model.selected, typical[:, 2], strict=True)) for typical in model.quantiles]
    write_csv(tmp_path / "rows.csv", [{"id": f"p{n}"} | row for n, row in enumerate(rows)])
    reader.drop(tmp_path / "rows.csv")
    for name in model.classes:
        assert f"verdict is {name}" in reader.tab.summary.text()
        press("PgDown")
        reader.wait()


def test_a_wide_model_says_what_its_unlisted_features_add(reader, tmp_path):
    save_model(model_of(planted(width=230)), tmp_path / "wide.cadmodel")
    reader.drop(write_table(tmp_path / "rows.csv", planted(rows=6, width=230, seed=1)))
    reader.drop(tmp_path / "wide.cadmodel")
    answer = reader.session.current.lesion.assessment
    assert reader.tab.unlisted.isVisible() and len(answer.evidence) == 200
    assert f"The others add {answer.unlisted_push:+.2f}" in reader.tab.unlisted.text()
