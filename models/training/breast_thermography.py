"""Rebuild `breast-thermography`: python -m models.training.breast_thermography DATA"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from cadgui.arrays import Array
from cadgui.data.cases import Case, CaseList
from cadgui.data.loading import load_case
from cadgui.data.sources import read_data
from cadgui.learn.arms import Arm, SearchSettings
from cadgui.segment.pieces import otsu_threshold
from cadgui.study.dataset import Dataset
from cadgui.study.plan import StudyPlan
from cadgui.study.preparing import prepare
from models.training.publishing import figures, held_out, only, publish

CREDIT = (
    "DMR-IR, by Silva et al. (2014), Visual Lab, Universidade Federal Fluminense. It states no "
    "licence, so this model is a linear SVM's weights and holds no patient's row."
)
CAVEAT = (
    "This demonstrates the method and is no evidence of diagnostic ability: in its training data "
    "the date of the examination nearly gives the diagnosis. Thermography cannot rule out cancer."
)
LINEAR = {"kernel": "linear", "C": 0.1}


def main(data: Path) -> None:
    manifest = data / "dmr-ir" / "cases.csv"
    plan = StudyPlan(
        data=manifest,
        recipe="thermal",
        credit=CREDIT,
        repeats=3,
        decision=0.92,
        search=SearchSettings(evaluations=500),
        arms=(Arm(selector="bgwo", classifier_parameters=LINEAR),),
    )
    dataset = prepare(plan)
    # No result may read as a clean bill of health.
    about = dataset.description.model_copy(update={"classes": ("not flagged", "sick")})
    dataset = replace(dataset, description=about)
    listed = read_data(manifest)
    assert isinstance(listed, CaseList)
    cases = [listed.cases[row] for row in about.source_rows]
    dates = np.array([case.columns["date"] for case in cases], "datetime64[D]")
    days = (dates - np.datetime64("2012-01-01")) / np.timedelta64(1, "D")
    mixed = np.flatnonzero((dates >= np.datetime64("2013")) & (dates < np.datetime64("2016")))

    predictions = held_out(plan, dataset)
    baseline = plan.changed(arms=(Arm(classifier_parameters=LINEAR),))
    compared = {
        "This model": predictions,
        "The date alone": held_out(baseline, _with(dataset, days[:, None])),
        "The background alone": held_out(baseline, _with(dataset, list(map(_background, cases)))),
    }
    notes = [
        f"{name}: AUC {figures(each)['auc']} on all patients, and "
        f"{figures(only(each, mixed))['auc']} on 2013-15."
        for name, each in compared.items()
    ]
    notes.append(
        f"Only 2013-15 holds both classes: {len(mixed)} patients, {dataset.labels[mixed].sum()} of "
        "them sick. The background is the mean, deviation, minimum and maximum of the room's "
        "temperature. Two designs were tried on these data."
    )
    publish(
        "breast-thermography",
        plan,
        dataset,
        predictions,
        notes,
        keeps_rows=False,
        intended_input="A frontal thermogram of the chest in °C, with the arms raised.",
        caveat=CAVEAT,
    )


def _background(case: Case) -> list[float]:
    pixels = load_case(case).on_frame()[0].pixels
    room = pixels[pixels <= otsu_threshold(pixels)]
    return [room.mean(), room.std(), room.min(), room.max()]


def _with(dataset: Dataset, values: Array | list) -> Dataset:
    return replace(dataset, values=np.array(values, float))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
