"""Rebuild `breast-mammography`: python -m models.training.breast_mammography DATA"""

import sys
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from cadgui.learn.arms import Arm
from cadgui.study.plan import StudyPlan
from models.training.cross_fitting import CrossFit
from models.training.examples.scans import read_masses
from models.training.publishing import calibration_in_words, publish

CREDIT = (
    "CBIS-DDSM, by Lee et al., Scientific Data 2017, CC BY 3.0, in patches cut by Osuala et al. "
    "The network starts from timm's resnet18.a1_in1k, by Wightman et al. 2021, Apache-2.0."
)
DESIGNS = 5
ARM = Arm(
    selector="ig",
    selector_parameters={"features": 5},
    classifier_parameters={"kernel": "linear", "C": 0.01},
)


def cross_fit(data: Path) -> CrossFit:
    plan = StudyPlan(recipe="breast-mammography", credit=CREDIT, decision=0.9, arms=(ARM,))
    return CrossFit(plan, read_masses(data), ("mammography-network",))


def main(data: Path) -> None:
    fit = cross_fit(data)
    everyone = np.arange(len(fit.scans))
    held_out = fit.held_out(fit.from_boxes)
    categories = np.array([int(scan.row["assessment"]) for scan in fit.scans])
    rated = np.flatnonzero(categories)  # Category 0 asks for more imaging.
    notes = [
        f"On the {len(rated)} masses with a final BI-RADS category, the radiologists' category "
        f"scores AUC {roc_auc_score(fit.labels[rated], categories[rated]):.3f}, and the model "
        f"{fit.figures(held_out, rated)['auc']}.",
        calibration_in_words(held_out),
        f"Probabilities assume that {fit.labels.mean():.0%} of masses are malignant, as here. "
        "In screening far fewer are.",
        "It learnt from scanned film, and is unmeasured on digital mammograms. It does not judge "
        "calcifications, nor whether an outline holds a mass.",
        f"{DESIGNS} designs were tried on these data.",
    ]
    publish(
        "breast-mammography",
        fit.plan,
        fit.dataset(everyone),
        held_out,
        notes,
        keeps_rows=False,
        intended_input="An outlined mass on a mammogram: a whole film or a crop, as DICOM or as a "
        "picture. Pixel spacing is not needed.",
        modalities=("MG",),
        performance=fit.figures(held_out, everyone),
        validation="From the published boxes, made 0-20% looser on each side, in four folds. "
        "Neither the network nor the SVM nor the threshold behind an answer saw its patient. "
        "A refusal counts as the lowest risk.",
        findings=fit.findings(data),
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
