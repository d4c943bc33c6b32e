"""Rebuild `breast-ultrasound`: python -m models.training.breast_ultrasound DATA"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from cadgui.arrays import Array
from cadgui.features.extraction import extract
from cadgui.learn.arms import Arm
from cadgui.segment.outline import outline
from cadgui.study.dataset import Dataset, prepare
from cadgui.study.plan import StudyPlan
from cadgui.study.statistics.curves import calibration_slope
from models.training.gestures import loose_box
from models.training.publishing import figures, held_out, in_words, only, publish
from models.training.scans import read_scans, unseen_outliners

CREDIT = (
    "BrEaST-Lesions-USG, by Pawłowska et al., Scientific Data 2024, "
    "doi:10.1038/s41597-024-02984-z. CC BY 4.0."
)
DESIGNS = 30
ARM = Arm(
    selector="ig",
    selector_parameters={"features": 16},
    classifier_parameters={"kernel": "linear", "C": 0.01},
)
"""Many weak signs beat a few strong ones, and a linear rule stays sane beyond its data."""


def main(data: Path) -> None:
    manifest = data / "breast-usg" / "cases.csv"
    plan = StudyPlan(
        data=manifest, recipe="ultrasound", credit=CREDIT, repeats=5, decision=0.93, arms=(ARM,)
    )
    drawn = prepare(plan)
    dataset = _with_boxes(drawn, _from_boxes(manifest))
    predictions = held_out(plan, dataset)
    experts, boxes = (
        only(predictions, rows) for rows in np.arange(len(dataset.labels)).reshape(2, -1)
    )
    notes = [
        "The figures above are from boxes alone, 0-20% loose on each side and outlined by a "
        f"network that never saw the patient. Calibration slope {calibration_slope(boxes):.2f}.",
        f"From the radiologists' outlines: {in_words(figures(experts))}, calibration slope "
        f"{calibration_slope(experts):.2f}.",
        f"{DESIGNS} designs were tried on these data, and the recipe's features were picked from "
        "about 110 after seeing them all, so the figures are somewhat optimistic.",
        f"Probabilities assume that {drawn.labels.mean():.0%} of lesions are malignant, as here.",
    ]
    publish(
        "breast-ultrasound",
        plan,
        dataset,
        boxes,
        notes,
        intended_input="An outlined breast mass on an upright, uncropped B-mode ultrasound "
        "image, from any scanner. Pixel spacing is not needed.",
        modalities=("US",),
        class_counts=drawn.class_counts,
    )


def _from_boxes(manifest: Path) -> Array:
    """(patients, features) of automatic outlines."""
    scans, rng = read_scans(manifest), np.random.default_rng(0)
    rows = []
    for (image, mask), outliner in zip(scans, unseen_outliners(len(scans)), strict=True):
        automatic = outline(image, loose_box(mask, rng), outliner=outliner)
        rows.append(list(extract(image, automatic, "ultrasound").values()))
    return np.array(rows)


def _with_boxes(drawn: Dataset, from_boxes: Array) -> Dataset:
    """Each patient twice, so that the calibration and the threshold suit both kinds of outline."""
    return replace(
        drawn,
        values=np.vstack([drawn.values, from_boxes]),
        labels=np.tile(drawn.labels, 2),
        groups=np.tile(drawn.groups, 2),
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
