"""Clinical columns, designs, comparators and external validation, from the command line."""

import csv

import numpy as np
import pytest
from pypdf import PdfReader
from sklearn.metrics import average_precision_score, roc_auc_score

import cadgui
from cadgui.errors import InputError
from cadgui.files import write_csv
from cadgui.study.arm_inputs import ArmInputs
from cadgui.study.cross_validation import MissingFolds
from cadgui.study.importance import importances
from cadgui.study.preparing import prepare
from cadgui.workflows.external import run_validation
from cadgui.workflows.phantoms import write_ultrasound_phantoms

QUICK = ("--select", "none", "--classifier", "logistic", "--folds", 3, "--jobs", 1)
GRADES = ["2", "3", "4a", "4B", "4c", "5"]


def rows_of(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def column(rows, name):
    return np.array([row[name] for row in rows], float)


def write_cohort(path, seed=0):
    rng = np.random.default_rng(seed)
    rows = [
        {
            "id": f"c{i}",
            "label": ("benign", "malignant")[i % 2],
            "volume": rng.normal(9 + i % 2),
            **{f"glcm_{k}": rng.normal(i % 2 + 3 * (i % 3)) for k in "abc"},
            "age": "" if i == 5 else round(rng.normal(50 + 8 * (i % 2), 9)),
            "signs": rng.choice(["none", "lump", "pain"]),
            "birads": "0" if i == 0 else GRADES[rng.integers(4) + 2 * (i % 2)],
            "scanner": 1 + i % 3,
            "part": "Test" if i < 30 else "train",
        }
        for i in range(90)
    ]
    write_csv(path, rows)
    return rows


def test_a_harmonised_clinical_study_with_a_fixed_split(run, tmp_path):
    data, out = tmp_path / "cohort.csv", tmp_path / "study"
    rows = write_cohort(data)
    roles = "--with age,signs --split part --harmonise scanner --compare birads --subgroup signs"
    assert "cannot be a feature too" in run("study", data, "--out", out, *roles.split()).err
    roles = (*roles.split()[:-2], "--columns", "clinical,glcm+clinical", "--redundancy", 0.95)
    assert run("study", data, "--out", out, *roles, *QUICK).status == 0
    used = {row["feature"]: row["clinical: logistic"] for row in rows_of(out / "features.csv")}
    assert [name for name in used if used[name] == "1.0"] == [
        "age",
        *(f"signs = {s}" for s in ("lump", "none", "pain")),
    ]
    assert len(used) == 8

    model = cadgui.load_model(out / "model.cadmodel")
    held_out = [row for row in rows_of(out / "predictions.csv") if row["arm"] == model.card.arm]
    assert [row["case"] for row in held_out] == [f"c{i}" for i in range(30)]
    p, y = column(held_out, "p_malignant"), np.arange(30) % 2
    summary = {row["arm"]: row for row in rows_of(out / "summary.csv")}[model.card.arm]
    assert float(summary["average_precision"]) == pytest.approx(average_precision_score(y, p))
    reader, _, size, _ = rows_of(out / "comparators.csv")
    grades = [GRADES.index(row["birads"]) for row in rows[1:30]]
    assert (reader["comparator"], reader["cases"], size["comparator"]) == (
        "birads",
        "29",
        "lesion size",
    )
    assert float(reader["auc"]) == pytest.approx(roc_auc_score(y[1:], grades))
    assert float(reader["auc_difference"]) == pytest.approx(
        roc_auc_score(y[1:], p[1:]) - float(reader["auc"])
    )
    assert float(size["auc"]) == pytest.approx(roc_auc_score(y, column(rows[:30], "volume")))
    first = rows_of(out / "subgroups.csv")[0]
    assert (first["column"], first["subgroup"], first["cases"]) == ("scanner", "1", "10")
    assert float(first["auc"]) == pytest.approx(roc_auc_score(y[::3], p[::3]))

    # The saved model is the one that was tested, with its ComBat and its categories.
    assert (
        run("diagnose", data, "--model", out / "model.cadmodel", "--out", tmp_path / "d.csv").status
        == 0
    )
    assessed = rows_of(tmp_path / "d.csv")
    answered = [i for i in range(30) if assessed[i]["status"] == "ok"]
    assert len(answered) >= 29 and column(
        [assessed[i] for i in answered], "p_malignant"
    ) == pytest.approx(p[answered])
    assert [row["seen"] for row in assessed[29:31]] == ["False", "True"]
    assert "not fitted on '4' as scanner" in model.assess(rows[1] | {"scanner": 4}).reason
    assert (
        "needs this case's age"
        in model.assess({k: v for k, v in rows[1].items() if k != "age"}).reason
    )
    weights, evidence = importances(model, cadgui.load_results(out)), model.assess(rows[1]).evidence
    values = np.array([{e.feature: e.value for e in evidence}[name] for name in model.selected])
    z = (values - model.predictor.centre) / model.predictor.scale
    assert weights.intercept + weights.values @ z == pytest.approx(np.log(p[1] / (1 - p[1])))

    again = run("validate", data, "--model", out / "model.cadmodel")
    assert "no external validation" in again.out + again.err
    assert not cadgui.load_results(out).external

    other, checked = tmp_path / "elsewhere.csv", tmp_path / "checked"
    write_cohort(other, seed=1)
    result = run("validate", other, "--model", out / "model.cadmodel", "--out", checked)
    assert "kept with the model's study" in result.err
    scored, (external,) = rows_of(checked / "predictions.csv"), rows_of(checked / "summary.csv")
    auc = roc_auc_score([row["label"] for row in scored], column(scored, "p_malignant"))
    assert float(external["auc"]) == pytest.approx(auc) and rows_of(out / "external.csv") == [
        external
    ]
    assert {"roc.svg", "calibration.png", "confusion.pdf", "report.pdf"} < {
        f.name for f in checked.iterdir()
    }
    text = " ".join(
        " ".join(page.extract_text().split()) for page in PdfReader(out / "report.pdf").pages
    )
    for words in (
        "Data: cohort.csv", "Training: 60 cases", "age: missing 1 (1%)", "parametric ComBat",
        ("on elsewhere.csv has an AUC "
        f"of {auc:.3f}"), "Calibration intercept", "Sharing of the model file",
        "Internal and external.", "plus each weight times", "logistic regression",
    ):  # fmt: skip
        assert words in text
    assert "is not an earlier result" in run("validate", other, "--model", "wdbc", "--out", out).err


def test_sites_left_out_and_a_new_target_without_fitting_again(tmp_path, monkeypatch):
    monkeypatch.setattr("cadgui.report.study_report.write_study_report", lambda *_: None)
    write_cohort(data := tmp_path / "cohort.csv")
    roles = {"hold_out": "scanner", "ignored": ["birads"]}
    plan = cadgui.StudyPlan(data=data, roles=roles, arms=[cadgui.Arm(classifier="lda")])
    first = cadgui.run_study(plan, tmp_path / "first", 1)
    assert [set(fold.rows % 3) for fold in first.best.folds] == [{0}, {1}, {2}]
    assert "scanner" not in first.dataset.description.feature_names
    with pytest.raises(cadgui.InputError, match="different study"):
        cadgui.run_study(
            plan.changed(roles={"split": "part", "ignored": ["birads", "scanner"]}), first.folder
        )
    refitted = cadgui.run_study(plan.changed(decision=0.9), tmp_path / "refitted", 1)
    monkeypatch.setattr(MissingFolds, "run", lambda *_: None)
    adopted = cadgui.run_study(refitted.plan, tmp_path / "adopted", 1, earlier=first)
    assert rows_of(adopted.folder / "predictions.csv") == rows_of(
        refitted.folder / "predictions.csv"
    )
    assert adopted.best.metrics != first.best.metrics


def test_arms_with_their_own_recipes_and_an_icc_between_two_readers(run, tmp_path, monkeypatch):
    monkeypatch.setattr("cadgui.report.study_report.write_study_report", lambda *_: None)
    rows = rows_of(manifest := write_ultrasound_phantoms(tmp_path, 12))
    for i, row in enumerate(rows):
        row |= {"age": 40 + i, "again": row["mask"] if i < 11 else ""}
    write_csv(manifest, rows)
    (recipe := tmp_path / "bright.toml").write_text("[families.intensity]")
    options = "--with", "age", "--icc", 0.9, "--second-mask", "again", "--recipes", recipe
    assert run("study", manifest, "--out", tmp_path / "study", *options, *QUICK).status == 0
    results = cadgui.load_results(tmp_path / "study")
    dataset, model = results.dataset, cadgui.load_model(results.model_path)
    assert (model.card.arm, model.recipe.name, model.selected[-1]) == (
        "bright: logistic",
        "bright",
        "age",
    )
    np.testing.assert_array_equal(dataset.retests[0, :11, :-1], dataset.values[:11, :-1])
    assert np.isnan(dataset.retests[0, 11]).all()
    image, mask = (cadgui.read_image(tmp_path / rows[0][kind]) for kind in ("image", "mask"))
    (size,) = dataset.description.columns.comparators
    assert size.scores[0] == pytest.approx(
        np.count_nonzero(mask.pixels) * float(rows[0]["spacing_mm"]) ** 2
    )
    assert "needs this case's age" in model.diagnose(image, mask.pixels > 0).reason
    assert model.diagnose(image, mask.pixels > 0, clinical={"Age": 40}).seen
    perturbed = prepare(results.plan.changed(roles={}, arms=[cadgui.Arm()]))
    texture = ArmInputs.of(cadgui.Arm(columns=["GLCM"]), perturbed).names
    assert len(texture) > 20 and all(name.startswith("cm_") for name in texture)
    area = perturbed.description.feature_names.index("shape_area_px")
    grown, shrunk = perturbed.retests[:2, :, area]
    assert (grown > perturbed.values[:, area]).all() and (shrunk < perturbed.values[:, area]).all()


def test_sites_of_unlike_prevalence_get_an_auc_without_that_shift(run, tmp_path):
    y, out = np.arange(120) % 2, tmp_path / "study"
    x = np.random.default_rng(0).normal(y)
    rows = [{"label": y[i], "x": x[i], "site": "ABCD"[i % 4]} for i in range(120)]
    write_csv(tmp_path / "sites.csv", rows)
    result = run("study", tmp_path / "sites.csv", "--out", out, "--hold-out", "site", *QUICK)
    p = column(sorted(rows_of(out / "predictions.csv"), key=lambda r: int(r["case"][4:])), "p_1")
    auc = roc_auc_score(y, p / (1 - p) * np.where(y, 2, 0.5))  # Trained on 30 : 60, or 60 : 30.
    assert f"shift removed, it is {auc:.3f}" in result.out + result.err
    assert auc == pytest.approx(roc_auc_score(y, x), abs=0.05)


def write_graded_cohort(path, seed=0, older=0):
    rng = np.random.default_rng(seed)
    rows = [
        {
            "id": f"c{i}",
            "label": ("benign", "malignant")[i % 2],
            **{f"sign_{k}": rng.integers(5) + i % 2 for k in "abcdefghijkl"},
            "age": rng.integers(50, 56) + 2 * (i % 2) + older,
        }
        for i in range(60)
    ]
    write_csv(path, rows)
    return path


def test_a_training_row_is_recognised_when_its_clinical_value_has_changed(tmp_path, run):
    data, out = write_graded_cohort(tmp_path / "a.csv"), tmp_path / "out"
    assert run("study", data, "--with", "age", *QUICK, "--out", out).status == 0
    later = write_graded_cohort(tmp_path / "later.csv", older=1)
    run("diagnose", later, "--model", out / "model.cadmodel", "--out", tmp_path / "seen.csv")
    assert [row["seen"] for row in rows_of(tmp_path / "seen.csv")] == ["True"] * 60


def test_a_clinical_model_is_not_validated_on_its_own_study(tmp_path, run):
    data, out = write_graded_cohort(tmp_path / "a.csv"), tmp_path / "out"
    run("study", data, "--with", "age", "--columns", "clinical", *QUICK, "--out", out)
    with pytest.raises(InputError, match="own study"):
        run_validation(data, out / "model.cadmodel")
    other = run_validation(write_graded_cohort(tmp_path / "b.csv", 1), out / "model.cadmodel")
    assert len(other.cases) == 60 and "cannot recognise" in other.cautions[0]
