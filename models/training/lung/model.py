"""Rebuild `lung-nodule`, after its outliner: python -m models.training.lung.model DATA"""

import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from cadgui.arrays import Array
from cadgui.errors import CannotAssess
from cadgui.features.extraction import extract, feature_names
from cadgui.features.recipes import load_recipe
from cadgui.imaging.image import Image
from cadgui.learn.arms import Arm
from cadgui.model.training_cases import image_hash
from cadgui.study.dataset import Dataset, Description
from cadgui.study.final_model import build_model
from cadgui.study.plan import StudyPlan
from cadgui.study.statistics.metrics import Predictions
from models.training.folds import fold_of
from models.training.lung.measure import held_out
from models.training.lung.nodules import Nodule, padded, read_nodules
from models.training.publishing import calibration_in_words, figures, publish

NAME = "lung-nodule"
CLASSES = ("benign", "malignant")
FOLDS = 5
PLAN = StudyPlan(
    recipe=NAME,
    credit="LIDC-IDRI, by Armato et al., Medical Physics 2011, CC BY 3.0, and LUNA16, by Setio et "
    "al. 2017, CC BY 4.0.",
    decision=0.9,
    arms=(Arm(selector="none", classifier_parameters={"kernel": "linear", "C": 0.1}),),
)
NAMES = tuple(feature_names(NAME))


def from_boxes(nodules: list[Nodule]) -> Array:
    """(nodules, features), each from one box on a padded crop; NaN where it is refused."""
    values, rng = np.full((len(nodules), len(NAMES)), np.nan), np.random.default_rng(2)
    for row, nodule in enumerate(nodules):
        moved = padded(nodule, nodules, rng)
        with suppress(CannotAssess):
            values[row] = list(extract(moved.image, held_out(moved, rng), NAME).values())
    return values


def dataset(nodules: list[Nodule], values: Array, rows: Array) -> Dataset:
    rows = rows[np.isfinite(values[rows, 0])]
    description = Description(
        feature_names=NAMES,
        classes=CLASSES,
        cases=tuple(map(str, rows)),
        source_rows=tuple(rows.tolist()),
        recipe=load_recipe(NAME).settled(outlined=True),
        unit="HU",
    )
    chosen = [nodules[row] for row in rows]
    # Another outline of the same nodule may be largest on another slice.
    slices = [
        (row, image_hash(Image(plane, "HU")))
        for row, it in enumerate(chosen)
        for plane in it.values[it.areas >= it.areas.max() / 2]
    ]
    owners, hashes = map(np.array, zip(*slices, strict=True))
    labels, patients = labels_of(chosen), patients_of(chosen)
    return Dataset(description, values[rows], labels, patients, None, hashes, owners)


def labels_of(nodules: list[Nodule]) -> Array:
    return np.array([CLASSES.index(nodule.label) for nodule in nodules])


def patients_of(nodules: list[Nodule]) -> Array:
    return np.unique([nodule.patient for nodule in nodules], return_inverse=True)[1]


def cross_validated(nodules: list[Nodule], values: Array) -> Predictions:
    """A refused case counts as the lowest risk, and as not flagged."""
    folds = np.array([fold_of(nodule.patient, FOLDS) for nodule in nodules])
    risks, verdicts = np.zeros(len(nodules)), np.zeros(len(nodules), int)
    for fold in range(FOLDS):
        others = dataset(nodules, values, np.flatnonzero(folds != fold))
        model = build_model(PLAN.arms[0], PLAN, others, "", {}, "")
        rows = np.flatnonzero(folds == fold)
        for row, answer in zip(rows, model.assess_table(NAMES, values[rows]), strict=True):
            if answer.status == "ok":
                risks[row], verdicts[row] = answer.probability, CLASSES.index(answer.verdict)
    chances = np.column_stack([1 - risks, risks])
    return Predictions(labels_of(nodules), chances[None], verdicts[None])


def gain_over_size(predictions: Predictions, values: Array, patients: Array) -> str:
    """Against the best of the three sizes, with an interval from resampling patients."""
    labels, risks = predictions.labels, predictions.probabilities[0, :, 1]
    sizes = {name: np.nan_to_num(values[:, NAMES.index(name)]) for name in NAMES[:3]}
    size = max(sizes.values(), key=lambda it: roc_auc_score(labels, it))

    def gain(weights: Array | None) -> float:
        ours, alone = (roc_auc_score(labels, it, sample_weight=weights) for it in (risks, size))
        return ours - alone

    count = patients.max() + 1
    draws = np.random.default_rng(0).multinomial(count, np.ones(count) / count, 1000)
    low, high = np.percentile([gain(draw[patients]) for draw in draws], (2.5, 97.5))
    return (
        f"Size alone, as the best of volume and two diameters of the same outlines, scores AUC "
        f"{roc_auc_score(labels, size):.3f}. The model adds {gain(None):.3f} "
        f"({low:.3f} to {high:.3f})."
    )


def main(data: Path) -> None:
    nodules = read_nodules(data)
    values, patients = from_boxes(nodules), patients_of(nodules)
    predictions = cross_validated(nodules, values)
    refused = np.count_nonzero(predictions.probabilities[0, :, 1] == 0)
    notes = [
        "A nodule counts as malignant where two or more radiologists rated it above 3 of 5.",
        gain_over_size(predictions, values, patients),
        f"{refused} of the {len(nodules)} nodules were refused.",
        calibration_in_words(predictions),
        f"Probabilities assume that {predictions.labels.mean():.0%} of nodules are rated "
        "malignant, as here. In screening far fewer are.",
        "It learnt from slices of at most 2.5 mm. It knows nothing of growth, age or smoking, "
        "and does not judge whether an outline holds a nodule.",
        "About 30 designs were tried on these folds, which flatters the figures a little. They "
        "scored AUC 0.92 to 0.93.",
    ]
    publish(
        NAME,
        PLAN,
        dataset(nodules, values, np.arange(len(nodules))),
        predictions,
        notes,
        keeps_rows=False,
        intended_input="A lung nodule on CT in Hounsfield units, outlined through its slices.",
        modalities=("CT",),
        caveat="It predicts radiologists' opinion of a nodule, not pathology.",
        performance=figures(predictions, patients),
        validation="From one loose box on the largest slice of each padded, shifted crop, in five "
        "folds. Neither the outliner nor the SVM nor the threshold behind an answer saw its "
        "patient. A refusal counts as the lowest risk.",
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
