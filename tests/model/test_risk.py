import csv

import pytest

from cadgui.model.assessment import Assessment
from cadgui.model.card import Card
from cadgui.model.risk import assumed_prevalence, describe_risk
from cadgui.model.storage import load_model
from cadgui.workflows.diagnose import diagnose
from cadgui.workflows.phantoms import write_ultrasound_phantoms


def assessment(probability, threshold=0.19):
    return Assessment(
        status="ok",
        verdict="malignant" if probability >= threshold else "benign",
        probabilities={"benign": 1 - probability, "malignant": probability},
        subject="malignant",
        threshold=threshold,
    )


@pytest.mark.parametrize(
    ("probability", "percent", "band"),
    [
        (0.001, "<1%", "(up to 2%)"),
        (0.02, "2%", "(up to 2%)"),
        (0.0204, "2.04%", "(over 2%, up to 10%)"),
        (0.11, "11%", "(over 10%, up to 50%)"),
        (0.23, "23%", "(over 10%, up to 50%)"),
        (0.503, "50.3%", "(over 50%, up to 95%)"),
        (0.999, ">99%", "(over 95%)"),
    ],
)
def test_the_percentage_shown_lies_in_the_band_shown(probability, percent, band):
    risk = describe_risk(assessment(probability), prevalence=0.32)
    assert risk.title == f"{percent} risk of malignancy" and risk.band.endswith(band)
    assert "32%" in risk.basis


@pytest.mark.parametrize("prevalence", [None, 0.3])
@pytest.mark.parametrize("threshold", [0.01, 0.19, 0.9])
def test_nothing_above_two_percent_or_flagged_is_reassuring(prevalence, threshold):
    for thousandths in range(1001):
        given = assessment(thousandths / 1000, threshold)
        risk = describe_risk(given, prevalence)
        assert (risk.level == "reassuring") == (thousandths <= 20 and given.verdict == "benign")
        assert given.verdict in risk.verdict and "benign" not in risk.title


def test_only_the_breast_imaging_models_have_bands():
    counts = {"benign": 3, "malignant": 1}
    assert assumed_prevalence(Card(name="breast-mammography", class_counts=counts)) == 0.25
    assert assumed_prevalence(Card(name="wdbc", class_counts=counts)) is None
    assert str(describe_risk(assessment(0.11))) == "11% risk of malignancy"


def test_diagnose_gives_the_risk_in_words(tmp_path):
    diagnose(write_ultrasound_phantoms(tmp_path, 2), load_model("demo"), tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 2
    for row in rows:
        percent = float(row["risk"].split("%")[0].lstrip("<>"))
        assert percent == pytest.approx(100 * float(row["p_malignant"]), abs=1)
