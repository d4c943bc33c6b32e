"""What was corrected stays corrected."""

from dataclasses import replace

import numpy as np
import pytest

from cadgui.data.sources import read_data
from cadgui.files import write_csv
from cadgui.model.model import Model
from cadgui.model.storage import load_model
from cadgui.workflows.phantoms import ultrasound_phantom, write_ultrasound_phantoms
from tests.gui.mouse import drag, press
from tests.readings import speckle, write_model, write_picture


def block(left, top=10, side=16):
    mask = np.zeros((48, 64), bool)
    mask[top : top + side, left : left + side] = True
    return mask


@pytest.fixture
def describe(reader, tmp_path):
    """Drop a manifest with a row for each mask."""
    write_picture(tmp_path / "scan.png", speckle())

    def describe(*masks, name="cases.csv", **columns):
        facts = {"label": "benign", "patient": "P1", "spacing_mm": 1.0} | columns
        for number, mask in enumerate(masks):
            write_picture(tmp_path / f"m{number}.png", mask)
        rows = [{"image": "scan.png", "mask": f"m{n}.png"} | facts for n in range(len(masks))]
        write_csv(tmp_path / name, rows)
        reader.drop(tmp_path / name)
        return reader.current

    return describe


@pytest.mark.parametrize("name", ["cases.csv", "corrected.csv"])
def test_a_corrected_manifest_replaces_label_patient_scale_and_outline(reader, describe, name):
    describe(block(10))
    reader.press("J", "D")
    now = describe(block(12), name=name, label="malignant", patient="P2", spacing_mm=0.1)
    [lesion] = now.review.lesions
    assert (now.case.label, lesion.outline.label, now.case.patient) == ("malignant",) * 2 + ("P2",)
    assert (lesion.outline.roi.mask((48, 64)) == block(12)).all()
    assert lesion.result.measurements.area == pytest.approx(2.56)
    assert (lesion.reading.verdict, now.case.state) == ("benign", "in progress")
    assert dict(reader.page.panel.image.facts.pairs)["Patient ID"] == "P2"
    assert all(f"the {it} of 1 case" in reader.message for it in ("label", "scale", "outline"))
    assert "malignant" not in reader.message
    reader.press("Ctrl+Z")
    assert reader.current.lesion.outline.label == "malignant"


def test_the_same_manifest_and_the_bare_image_change_nothing(reader, describe, tmp_path):
    describe(block(10))
    press("M")
    drag(reader.pane, (10, 5), (60, 5))
    press("Shift+M")
    reader.confirm()
    before = reader.current.review
    assert before.case.calibration.spacing_source == "ruler"
    assert describe(block(10)).review == before and not reader.message
    reader.drop(tmp_path / "scan.png")
    assert reader.current.review == before


def test_a_withdrawn_outline_goes_unless_the_reader_has_worked_on_it(reader, describe):
    describe(block(2), block(22), block(42))
    reader.press("J")
    first, second = describe(block(22)).review.lesions
    assert (first.reading.verdict, first.outline.label) == ("benign", "")
    assert second.outline.name == "Lesion 2" and "that you worked on stays" in reader.message
    names = [it.name for it in describe(block(22), block(42, 30)).review.outlines]
    assert len(set(names)) == len(names) == 3


def test_a_correction_never_replaces_the_readers_own_edit(reader, describe):
    describe(block(10))
    press("B")
    drag(reader.pane, (20, 20), (35, 20))
    edited = reader.current.lesion.outline.roi
    assert [it.roi for it in describe(block(11)).review.outlines] == [edited]


def test_a_corrected_table_keeps_each_opinion_with_its_row(reader, tmp_path):
    model = load_model("wdbc")
    rows = [dict(zip(model.selected, it[:, 2], strict=True)) for it in model.quantiles]
    write_csv(tmp_path / "rows.csv", [{"id": "a"} | rows[0], {"id": "b"} | rows[1]])
    reader.drop(tmp_path / "rows.csv")
    reader.press("U")
    write_csv(tmp_path / "rows.csv", [{"id": "b"} | rows[0], {"id": "a"} | rows[1]])
    reader.drop(tmp_path / "rows.csv")
    reader.press("PgUp")
    assert (reader.current.case.name, reader.verdicts) == ("a", ["unsure"])
    assert reader.current.lesion.assessment.verdict == "malignant"
    assert len(reader.session.listed) == 2


def test_an_opinion_that_comes_back_from_the_lab_is_not_a_label(reader, tmp_path):
    reader.drop(write_picture(tmp_path / "scan.png", speckle()))
    reader.draw((10, 10), (30, 30))
    reader.press("K")
    before = reader.current.review
    reader.page.lab_requested.disconnect()
    with reader.qtbot.waitSignal(reader.page.lab_requested, timeout=60_000) as sent:
        press("Ctrl+K")
    reader.page.open_cases(read_data(sent.args[0]).cases)
    reader.wait()
    assert reader.current.review == before


def test_a_redrawn_lesion_has_the_corrected_verdict(reader, tmp_path):
    reader.drop(write_picture(tmp_path / "scan.png", speckle()))
    reader.press("K")
    reader.draw((10, 10), (30, 30))
    assert reader.verdicts == ["malignant"]
    reader.press("J", "Del")
    assert reader.verdicts == [""]
    reader.draw((11, 11), (31, 31))
    assert reader.verdicts == ["benign"]
    reader.press("Del")
    reader.draw((40, 10), (60, 30))
    assert reader.verdicts == [""]


def test_the_training_case_warning_survives_a_fresh_outline(reader, tmp_path, monkeypatch):
    """Even with a model that knows the case only by the features of its first outline."""
    phantom, diagnose = ultrasound_phantom(77, malignant=False), Model.diagnose

    def by_outline(model, image, mask, *rest, **options):
        seen = bool((mask == phantom.mask).all())
        return diagnose(model, image, mask, *rest, **options).model_copy(update={"seen": seen})

    monkeypatch.setattr(Model, "diagnose", by_outline)
    write_picture(tmp_path / "in" / "a_mask.png", phantom.mask)
    reader.drop(write_picture(tmp_path / "in" / "a.png", phantom.pixels).parent)
    assert "trained on this case" in reader.tab.warning.text()
    reader.press("Del")
    reader.box(phantom.mask)
    reader.press("Return")
    assert "trained on this case" in reader.tab.warning.text()


def test_a_retrained_model_outdates_its_results_everywhere(reader, tmp_path, out):
    model = write_model(tmp_path / "mine.cadmodel", name="first")
    reader.drop(write_ultrasound_phantoms(tmp_path / "phantoms", 2), model)
    reader.press("Ctrl+R")
    write_model(model, name="a later and better one")
    reader.press("PgDown")
    old, new = reader.export_rows(out)
    assert new["model"] == "a later and better one" and new["risk"]
    assert not (old["model"] or old["risk"]) and "earlier models" in old["warnings"]


def test_a_corrected_modality_replaces_the_old_one_and_its_model(reader, describe, tmp_path):
    assert describe(block(10), modality="US", spacing_mm="").lesion.result.model
    reader.drop(tmp_path / "scan.png")
    assert reader.current.image.modality == "US"
    now = describe(block(10), modality="CT", spacing_mm="")
    assert (now.case.modality, now.image.modality, now.lesion.assessment) == ("CT", "CT", None)
    assert "the modality of 1 case" in reader.message
    assert describe(block(10), name="scale.csv", spacing_mm=0.5).image.modality == "CT"


def test_forgetting_my_calibration_keeps_the_manifests(reader, describe):
    given = describe(block(10), modality="US", spacing_mm=0.5).case.calibration
    reader.session.calibrate(replace(given, spacing_mm=(2.0, 2.0)))
    reader.wait()
    assert reader.current.case.calibration.spacing_mm == (2.0, 2.0)
    reader.run("forget.calibration")
    reader.wait()
    assert reader.current.case.calibration == given
