from dataclasses import replace

import cv2
import numpy as np
import pytest

from cadgui.imaging.image import Image
from cadgui.imaging.roi import Roi
from cadgui.model.assessment import Assessment
from cadgui.model.card import Card, Estimate
from cadgui.model.risk import percentages, track_record
from cadgui.model.storage import load_model
from cadgui.review.assessing import ModelLibrary, assess
from cadgui.review.reading import Reading
from cadgui.review.records import CaseReview, Lesion, Outline, StoredCase
from cadgui.review.thermography import compare_with_mirror
from cadgui.workflows.phantoms import ULTRASOUND_SPACING_MM, thermal_phantom, ultrasound_phantom
from tests.readings import square, write_model

PHANTOM = ultrasound_phantom(0, malignant=False)
IMAGE = Image(PHANTOM.pixels, spacing_mm=(ULTRASOUND_SPACING_MM,) * 2)
LESION = Outline("Lesion", 0, Roi.from_mask(PHANTOM.mask), lesion_id=1, revision=1)


@pytest.fixture
def result_of(tmp_path):
    def result_of(image, lesion=LESION, preferred=(), folder=tmp_path, model=""):
        case = StoredCase(
            "", folder / "scan.png", content_hash="", modality=image.modality, model=model
        )
        offer = ModelLibrary([*map(str, preferred)], tmp_path / "work.cadwork").candidates(case)
        reading = CaseReview(case, (Lesion(lesion, Reading(), None),))
        return assess(reading, image, offer).lesions[0].result

    return result_of


def test_the_demo_model_is_offered_only_the_demos_phantoms(result_of, tmp_path):
    result = result_of(IMAGE, preferred=["demo"])
    assert result.assessment == load_model("demo").diagnose(IMAGE, PHANTOM.mask)
    assert result_of(IMAGE).model_source == "breast-ultrasound"
    assert result_of(IMAGE, preferred=["demo"], folder=tmp_path.parent).model_source != "demo"
    assert result_of(IMAGE.replace(modality="US"), preferred=["demo"]).model_source != "demo"


def test_the_first_model_that_suits_is_asked(result_of, tmp_path):
    models = [
        tmp_path / "gone.cadmodel",
        write_model(tmp_path / "mr.cadmodel", name="for MR", modalities=("MR",)),
        write_model(tmp_path / "mg.cadmodel", name="for MG", modalities=("MG",)),
    ]
    assert result_of(IMAGE.replace(modality="MG"), preferred=models).model == "for MG"


def test_the_modality_is_the_files_or_else_the_models_or_else_the_looks(result_of, tmp_path):
    own = write_model(tmp_path / "own.cadmodel", name="own", modalities=("MG",))
    misnamed = write_model(tmp_path / "misnamed.cadmodel", name="not for mammograms")
    overruled = replace(LESION, overruled=True)
    assert result_of(IMAGE.replace(modality="MG"), lesion=None).modality == "MG"
    assert result_of(IMAGE, overruled, model=str(own)).modality == "MG"
    assert result_of(IMAGE, overruled, model=str(misnamed)).modality == "US"


def test_a_picture_that_is_not_ultrasound_gets_the_reason_and_no_verdict(result_of):
    smooth = Image(cv2.GaussianBlur(PHANTOM.pixels, (0, 0), 8))
    result = result_of(smooth)
    assert "does not look like" in result.assessment.reason and not result.assessment.verdict
    assert result.measurements and not result.assessment.can_overrule
    overruled = replace(LESION, overruled=True)
    assert not result_of(smooth, overruled).accepted
    assert result_of(smooth, overruled, model="breast-ultrasound").accepted.overruled


def test_without_a_model_there_are_still_measurements(result_of):
    result = result_of(IMAGE.replace(modality="CT", unit="HU"))
    assert (result.model, result.assessment) == ("", None)
    assert result.measurements.area == pytest.approx(PHANTOM.mask.sum() * ULTRASOUND_SPACING_MM**2)


@pytest.mark.parametrize(("model", "reason"), [("wdbc", "table"), ("gone.cadmodel", "no model")])
def test_a_chosen_model_gives_its_refusal_and_no_other_steps_in(result_of, model, reason):
    assessment = result_of(IMAGE, model=model).assessment
    assert not assessment.verdict and reason in assessment.reason


def test_a_retrained_model_file_outdates_its_results(tmp_path):
    case, path = StoredCase("", tmp_path, content_hash=""), tmp_path / "mine.cadmodel"
    bases = {
        ModelLibrary([str(write_model(path, name=name))], tmp_path).candidates(case).basis
        for name in ("first", "a later and better one")
    }
    assert len(bases) == 2


def test_the_thermal_model_gets_the_breasts_and_never_a_spot(result_of):
    phantom = thermal_phantom(0, sick=False)
    image = Image(phantom.pixels, "degC")
    breasts, spot = (
        result_of(image, Outline("", 0, Roi.from_mask(phantom.mask), "breasts")),
        result_of(image, square(100, 20)),
    )
    assert breasts.assessment == load_model("breast-thermography").diagnose(image, phantom.mask)
    assert spot.assessment is None and spot.asymmetry.mirror


def test_an_outline_is_mirrored_about_the_body_not_the_picture():
    half = thermal_phantom(0, sick=False).pixels[:, :160]
    celsius = np.pad(np.hstack([half, half[:, ::-1]]), ((0, 0), (60, 0)), "edge")
    spot = Roi.ellipse((160, 120, 180, 140)).mask(celsius.shape)
    sides = compare_with_mirror(Image(celsius + 1.5 * spot, "degC"), spot)
    assert sides.first - sides.second == pytest.approx(1.5, abs=0.1)
    assert np.nonzero(sides.mirror.mask(celsius.shape))[1].mean() == pytest.approx(269.5, abs=4)


def test_the_track_record_speaks_of_this_verdict():
    figures = {"sensitivity": Estimate(value=0.9), "specificity": Estimate(value=0.6)}
    card = Card(name="", performance=figures)
    alarm = Assessment(
        status="ok",
        verdict="ill",
        subject="ill",
        probabilities={"well": 0, "ill": 1},
        threshold=0.5,
    )
    assert "90% of ill cases (sensitivity), but also to 40% of well" in track_record(card, alarm)
    cleared = track_record(card, alarm.model_copy(update={"verdict": "well"}))
    assert "60% of well cases (specificity), but also to 10% of ill" in cleared
    assert "not held out" in track_record(card.model_copy(update={"optimistic": True}), alarm)


def test_rounding_hides_neither_the_side_of_the_threshold_nor_doubt():
    assert percentages(0.2996, 0.3001) == ("29.96%", "30.01%")
    assert percentages(0.999, 0.3) == (">99%", "30%")


def test_two_outlines_are_each_measured_as_if_alone(result_of, tmp_path):
    lesions = [LESION, replace(square(20, 30), lesion_id=2)]
    case = StoredCase("", tmp_path / "scan.png", content_hash="")
    reading = CaseReview(case, tuple(Lesion(lesion, Reading(), None) for lesion in lesions))
    together = assess(reading, IMAGE, ModelLibrary([], tmp_path).candidates(case)).lesions
    assert [it.result for it in together] == [result_of(IMAGE, lesion) for lesion in lesions]


def test_new_networks_outdate_the_results_of_a_model_whose_file_is_unchanged(tmp_path, monkeypatch):
    monkeypatch.setattr("cadgui.paths.MODELS", tmp_path)
    case = StoredCase("", tmp_path / "scan.png", content_hash="", model="demo")

    def basis(weights):
        (tmp_path / "finder.onnx").write_bytes(weights)
        return ModelLibrary([], tmp_path / "work.cadwork").candidates(case).basis

    assert basis(b"old") != basis(b"newer")
