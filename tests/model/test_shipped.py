import cv2
import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.metrics import roc_auc_score

from cadgui.data.loading import load_image
from cadgui.data.sources import read_data
from cadgui.features.recipes import load_recipe
from cadgui.imaging.image import CELSIUS, Image
from cadgui.imaging.roi import Roi
from cadgui.model.storage import load_model
from cadgui.workflows.phantoms import thermal_phantom, ultrasound_phantom
from models.training.examples.scans import read_manifest


@pytest.mark.parametrize(
    "name", ["breast-ultrasound", "breast-mammography", "breast-thermography", "wdbc", "demo"]
)
def test_each_card_is_complete_and_each_recipe_current(name):
    model = load_model(name)
    card = model.card
    assert card.intended_input and card.credit and "tried" in " ".join(card.notes)
    assert card.performance["auc"].low < card.performance["auc"].high
    assert len(model.selected) < len(model.feature_names)
    assert model.recipe is None or model.recipe == load_recipe(model.recipe.name).settled(True)


@pytest.mark.parametrize("name", ["demo", "breast-ultrasound"])
def test_ultrasound_models_rank_unseen_phantoms(name):
    model, labels, risks = load_model(name), [0, 1] * 8, []
    for seed, label in enumerate(labels):
        phantom = ultrasound_phantom(seed, bool(label))
        risks.append(model.diagnose(Image(phantom.pixels), phantom.mask).probabilities["malignant"])
    assert roc_auc_score(labels, risks) > 0.8


def test_wdbc_names_its_classes_the_right_way_round():
    wdbc = load_breast_cancer()
    results = load_model("wdbc").assess_table(tuple(wdbc.feature_names), wdbc.data)
    assert np.mean([r.verdict for r in results] == wdbc.target_names[wdbc.target]) > 0.9


def test_a_thermal_result_never_reassures_and_its_model_holds_no_patient():
    model = load_model("breast-thermography")
    result = model.diagnose(Image(thermal_phantom(0, sick=False).pixels, CELSIUS))
    assert result.status == "ok" and "no evidence of diagnostic ability" in result.caveat
    assert "healthy" not in result.model_dump_json()
    assert not model.predictor.classifier.holds_training_rows
    assert model.training.fingerprints is None and model.training.remainders is None


@pytest.mark.parametrize(
    "pixels",
    [
        np.random.default_rng(0).integers(0, 256, (240, 320)),
        cv2.GaussianBlur(np.random.default_rng(0).rayleigh(60, (240, 320)), (0, 0), 2),
        (thermal_phantom(0, sick=True).pixels * 7).astype(np.uint8),
    ],
    ids=["noise", "smooth noise", "grey thermogram"],
)
def test_pictures_that_are_not_ultrasound_are_refused(pixels):
    mask = Roi.ellipse((120, 90, 200, 150)).mask(pixels.shape)
    for name, words in ("demo", "speckle"), ("breast-ultrasound", "does not look like"):
        result = load_model(name).diagnose(Image(pixels), mask)
        assert result.status == "cannot assess" and words in result.reason


def test_a_scan_among_a_screens_lettering_is_assessed_alike():
    model, phantom = load_model("breast-ultrasound"), ultrasound_phantom(1, malignant=True)
    screen = np.pad(phantom.pixels, 150)
    for row in range(20, len(screen), 20):
        cv2.putText(screen, "L12-5 MI 0.7 Gn 55", (2, row), cv2.FONT_HERSHEY_SIMPLEX, 0.4, 255)
    bare = model.diagnose(Image(phantom.pixels), phantom.mask)
    framed = model.diagnose(Image(screen), np.pad(phantom.mask, 150))
    assert framed.probabilities == pytest.approx(bare.probabilities, abs=0.03)


def test_ct_saved_as_jpeg_is_refused(real_data):
    model, slices = load_model("breast-ultrasound"), real_data / "ct" / "pancreas-normal"
    assert not any(model.suits(scan.image) for scan in read_manifest(slices / "cases.csv"))


def test_wdbc_recognises_its_rows_when_rounded():
    wdbc, model = load_breast_cancer(), load_model("wdbc")
    rounded = np.char.mod("%.3g", wdbc.data).astype(float)
    assert all(a.seen for a in model.assess_table(tuple(wdbc.feature_names), rounded) if a.verdict)


def test_demo_recognises_a_training_image_under_any_outline_and_no_other():
    model = load_model("demo")
    for seed in range(4):
        trained_on, new = (ultrasound_phantom(first + seed, seed % 2 == 1) for first in (1000, 0))
        jpeg = cv2.imdecode(cv2.imencode(".jpg", trained_on.pixels)[1], cv2.IMREAD_GRAYSCALE)
        redrawn = cv2.dilate(trained_on.mask.astype(np.uint8), np.ones((5, 5)))
        assert model.diagnose(Image(jpeg), redrawn).seen
        assert not model.diagnose(Image(new.pixels), new.mask).seen


def test_the_thermal_model_recognises_its_training_images(real_data):
    case = read_data(real_data / "dmr-ir" / "cases.csv").cases[0]
    assert load_model("breast-thermography").diagnose(load_image(case)).seen
