import json
import zipfile
from datetime import date

import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.svm import SVC

from cadgui.errors import CannotAssess, InputError
from cadgui.imaging.image import Image
from cadgui.learn.arms import Arm
from cadgui.learn.classifiers.registry import CLASSIFIERS
from cadgui.model.predictor import calibrate, recalibrate
from cadgui.model.storage import load_model, save_model
from cadgui.workflows.phantoms import ultrasound_phantom
from tests.datasets import dataset_of, model_of, planted


def row(dataset, index):
    return dict(zip(dataset.description.feature_names, dataset.values[index], strict=True))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "test.cadmodel"
    save_model(model_of(planted()), path)
    return path


@pytest.mark.parametrize("classes", [("b", "m"), ("normal", "I", "II")])
@pytest.mark.parametrize("classifier", [name for name in CLASSIFIERS if name != "bucket"])
def test_every_classifier_survives_saving(classifier, classes, tmp_path):
    dataset = planted(classes=classes)
    dataset.values[3, 1] = np.nan
    model = model_of(dataset, Arm(selector="ig", classifier=classifier))
    save_model(model, tmp_path / "m.cadmodel")
    loaded = load_model(tmp_path / "m.cadmodel")
    assert loaded.card == model.card
    assert loaded.assess(row(dataset, 0)) == model.assess(row(dataset, 0))
    assert tuple(loaded.assess(row(dataset, 0)).probabilities) == classes


def test_calibration_equals_scikit_learns_platt_scaling():
    dataset = planted(rows=200)
    svm = SVC().fit(dataset.values[:100], dataset.labels[:100])
    X, y = dataset.values[100:], dataset.labels[100:]
    expected = CalibratedClassifierCV(FrozenEstimator(svm), method="sigmoid").fit(X, y)
    scores = svm.decision_function(X)[:, None] * [-1, 1]
    ours = calibrate(scores, y, "accuracy").probabilities(scores)
    np.testing.assert_allclose(ours, expected.predict_proba(X), atol=1e-3)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("wild", [-5e6, 5e6, 300])
def test_one_wild_score_hardly_changes_the_calibration(wild, classes):
    y = np.arange(300) % classes
    scores = np.random.default_rng(0).normal(size=(300, classes)) + np.eye(classes)[y]
    expected = calibrate(scores, y, "balanced").probabilities(scores)
    spoilt = scores.copy()
    spoilt[0, :2] = wild, -wild
    found = calibrate(spoilt, y, "balanced").probabilities(scores)
    np.testing.assert_allclose(found, expected, atol=0.05)


def test_one_wild_held_out_probability_does_not_flatten_a_saved_model():
    y = np.arange(300) % 2
    scores = (np.random.default_rng(0).normal(size=300) + y / 2)[:, None] * [-1, 1]
    calibration = calibrate(scores, y, "balanced")
    held_out = calibration.probabilities(scores)
    held_out[1] = 1, 0
    assert recalibrate(calibration, held_out, y).slope > 0.8 * calibration.slope


def test_a_heavy_tailed_feature_does_not_give_every_case_the_same_verdict():
    dataset, new = planted(rows=200), planted(rows=200, seed=1)
    dataset.values[0, 5] = 1e7
    model = model_of(dataset, Arm(classifier="logistic"))
    assessments = model.assess_table(model.feature_names, new.values)
    verdicts = [model.classes.index(assessment.verdict) for assessment in assessments]
    assert np.mean(verdicts == new.labels) > 0.8
    assert np.ptp([assessment.probability for assessment in assessments]) > 0.9


@pytest.mark.parametrize("counts", [(96, 6), (60, 60, 5)])
def test_scores_that_say_nothing_do_not_give_every_case_the_rare_verdict(counts):
    y = np.repeat(range(len(counts)), counts)
    scores = np.zeros((len(y), len(counts)))
    scores[[0, 1, 2], -1] = 1
    calibration = calibrate(scores, y, "balanced")
    verdicts = calibration.verdicts(calibration.probabilities(scores))
    assert np.flatnonzero(verdicts == len(counts) - 1).tolist() == [0, 1, 2]


@pytest.mark.parametrize("decision", ["balanced", "accuracy", "classifier", 0.9])
def test_the_verdict_follows_from_the_probability_and_the_threshold(decision):
    labels = (np.arange(40) < 9).astype(int)
    dataset = dataset_of(np.random.default_rng(0).normal(size=(40, 3)) + labels[:, None], labels)
    model = model_of(dataset, decision=decision)
    assessments = model.assess_table(model.feature_names, dataset.values)
    assert {a.verdict for a in assessments} == {"benign", "malignant"}
    for a in assessments:
        assert (a.verdict == "malignant") == (a.probability >= a.threshold)


def test_evidence_points_at_the_feature_that_decides(saved):
    values = {f"f{column}": 0.0 for column in range(8)} | {"f0": 3.0, "f1": 0.75}
    strongest = load_model(saved).assess(values).evidence[0]
    assert (strongest.feature, strongest.value) == ("f0", 3)
    assert strongest.push > 0
    assert strongest.quantiles["malignant"][2] > strongest.quantiles["benign"][2]


def test_columns_are_matched_by_name(saved):
    model, values = load_model(saved), row(planted(), 0)
    shuffled = {"extra": 1.0} | {name.upper(): values[name] for name in reversed(values)}
    assert model.assess(shuffled) == model.assess(values)
    with pytest.raises(CannotAssess, match="f7"):
        model.assess_table(tuple(values)[:7], np.zeros((1, 7)))


def test_it_refuses_rather_than_guesses(saved):
    model, middle = load_model(saved), {f"f{column}": 0.0 for column in range(8)}
    assert "far from" in model.assess(middle | {"f0": 1000}).reason
    assert "no value" in model.assess(dict.fromkeys(middle, np.nan)).reason
    undecided = model.assess(middle | {"f0": np.nan, "f1": np.nan})
    assert (undecided.status, undecided.verdict) == ("cannot assess", "")
    decided = model.assess(middle | {"f0": 2.5, "f1": 2.5, "f5": np.nan})
    assert decided.verdict == "malignant" and "f5" in decided.reason


def test_it_recognises_its_training_cases_unless_values_are_common(saved):
    model = load_model(saved)
    assert model.assess(row(planted(), 5)).seen
    assert not model.assess(row(planted(seed=1), 5)).seen
    coarse = planted(width=2)
    coarse.values.round(out=coarse.values)
    assert not model_of(coarse).assess(row(coarse, 5)).seen


def test_it_recognises_rows_of_discrete_values_by_all_their_features(tmp_path):
    training, new = planted(rows=100, width=14), planted(rows=300, width=14, seed=1)
    for dataset in (training, new):
        dataset.values[:] = dataset.values.round() + 0.0
        dataset.values[:6] = 0  # Several patients have the commonest values.
    arm = Arm(selector="ig", selector_parameters={"features": 2})
    save_model(model_of(training, arm), tmp_path / "m.cadmodel")
    model, rows = load_model(tmp_path / "m.cadmodel"), np.vstack([training.values, new.values])
    seen = [a.seen for a in model.assess_table(model.feature_names[::-1], rows[:, ::-1])]
    assert np.flatnonzero(seen).tolist() == list(range(6, 100))


@pytest.mark.parametrize("rounding", ["%.3g", "%.2f", "%.1f"])
def test_it_recognises_rounded_training_rows_and_no_others(rounding):
    training, new = planted(rows=80, width=12), planted(rows=400, width=12, seed=1)
    model = model_of(training, Arm(selector="ig", selector_parameters={"features": 2}))
    rounded = np.char.mod(rounding, np.vstack([training.values, new.values])).astype(float)
    seen = np.array([a.seen for a in model.assess_table(model.feature_names, rounded)])
    assert seen[:80].mean() > 0.97 and not seen[80:].any()


def test_a_verdict_from_beyond_the_training_values_says_so():
    dataset = planted(rows=120, width=40)
    dataset.values[:, :6] += 1.5 * dataset.labels[:, None]
    model, new = model_of(dataset), planted(rows=100, width=40, seed=1).values
    assert sum(bool(a.notes) for a in model.assess_table(model.feature_names, new)) <= 5
    new[:, :6] = model.limits[1, :6] + 1
    for assessment in model.assess_table(model.feature_names, new):
        assert "beyond the training values: f" in " ".join(assessment.warnings)


def test_a_wild_value_is_remarked_on_though_no_single_feature_moves_the_neighbours_vote():
    dataset = planted(rows=120, width=12)
    dataset.values[:, :6] += 6 * dataset.labels[:, None]
    model = model_of(dataset, Arm(classifier="knn"))
    case = model.quantiles[1, :, 2].copy()
    case[11] = model.limits[1, 11] + 2
    [assessment] = model.assess_table(model.feature_names, case[None])
    assert "beyond the training values: f11" in " ".join(assessment.warnings)


def test_an_images_notes_stay_with_its_assessment():
    model, phantom = load_model("demo"), ultrasound_phantom(0, malignant=False)
    for unit in (model.card.unit, "HU"):
        image = Image(phantom.pixels, unit, notes=("A guess.",))
        assert "A guess." in model.diagnose(image, phantom.mask).warnings


def test_a_mask_may_have_a_frame_axis_or_any_values():
    model, phantom = load_model("demo"), ultrasound_phantom(0, malignant=False)
    expected = model.diagnose(Image(phantom.pixels), phantom.mask)
    assert expected.stable is not None
    assert model.diagnose(Image(phantom.pixels), phantom.mask[None] * 255) == expected
    masks = np.stack([np.zeros_like(phantom.mask), phantom.mask])
    assert model.diagnose(Image([phantom.pixels] * 2), masks) == expected


def test_the_file_holds_no_case_or_patient_names(saved):
    text = zipfile.ZipFile(saved).read("model.json").decode()
    assert "case1" not in text and "patient1" not in text


def rewritten(saved, path, **changes):
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(path, "w") as target:
        for name in source.namelist():
            content = source.read(name)
            if name == "model.json":
                content = json.dumps(json.loads(content) | changes)
            target.writestr(name, content)
    return path


def test_a_newer_or_altered_file_is_refused(saved, tmp_path):
    with pytest.raises(InputError, match="format version 2"):
        load_model(rewritten(saved, tmp_path / "a.cadmodel", format=2, novelty=1))
    other = {"slope": 1, "offsets": [0, 3], "threshold": 0.5}
    with pytest.raises(InputError, match="self-check"):
        load_model(rewritten(saved, tmp_path / "b.cadmodel", calibration=other))


@pytest.mark.parametrize("digest", [True, False], ids=["with a digest", "of the first release"])
def test_an_edited_file_is_refused(saved, tmp_path, digest):
    fields = json.loads(zipfile.ZipFile(saved).read("model.json"))
    kept = {} if digest else {"digest": None}
    assert load_model(rewritten(saved, tmp_path / "same.cadmodel", **kept)).threshold == 0.5
    edits = [
        {"classes": fields["classes"][::-1]},
        {"classes": [*fields["classes"], "other"]},
        {"selected": fields["selected"][::-1]},
        *({"calibration": fields["calibration"] | {"threshold": t}} for t in (50, -1, None)),
    ]
    if digest:
        edits += [{"calibration": fields["calibration"] | {"threshold": 0.9}}]
        edits += [{"card": fields["card"] | {"validation": "Externally validated."}}]
    for edit in edits:
        with pytest.raises(InputError, match=r"edited|changed"):
            load_model(rewritten(saved, tmp_path / "edited.cadmodel", **edit, **kept))


def test_a_damaged_file_is_refused_or_unchanged(saved, tmp_path):
    content, rng, values = saved.read_bytes(), np.random.default_rng(0), row(planted(), 0)
    expected, refusals = load_model(saved).assess(values), 0
    for trial in range(150):
        damaged = bytearray(content)
        damaged[rng.integers(len(content))] ^= 0xFF
        path = tmp_path / "damaged.cadmodel"
        path.write_bytes(damaged if trial % 5 else content[: rng.integers(len(content))])
        try:
            assert load_model(path).assess(values) == expected
        except InputError:
            refusals += 1
    assert refusals > 100


def test_a_code_for_missing_is_unknown_in_one_case_as_it_is_in_a_table(saved):
    model, values = load_model(saved), row(planted(), 0)
    assert model.assess(values | {"f7": 999}) == model.assess(values | {"f7": None})


def test_a_row_may_hold_values_that_are_no_numbers(saved):
    model, values = load_model(saved), row(planted(), 0)
    assert model.assess(values | {"seen": date(2020, 1, 2)}) == model.assess(values)
