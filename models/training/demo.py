"""Rebuild `demo`: python -m models.training.demo"""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from cadgui.features.extraction import extract
from cadgui.learn.arms import Arm
from cadgui.segment.outline import outline
from cadgui.study.plan import StudyPlan
from cadgui.study.preparing import prepare
from cadgui.workflows.phantoms import write_ultrasound_phantoms
from models.training.examples.gestures import loose_box
from models.training.examples.scans import read_manifest
from models.training.publishing import held_out, publish

PHANTOMS = 200
FIRST_SEED = 1000
"""Far from the seeds of the phantoms that the demo shows."""


def main(folder: Path) -> None:
    manifest = write_ultrasound_phantoms(folder, PHANTOMS, FIRST_SEED)
    plan = StudyPlan(
        data=manifest,
        recipe="ultrasound",
        credit="Synthetic phantoms that cadgui generates. No patient is among them.",
        repeats=3,
        decision=0.92,
        arms=(Arm(selector="bgwo"),),
    )
    rng = np.random.default_rng(0)
    from_boxes = [
        list(extract(image, outline(image, loose_box(mask, rng)), plan.recipe).values())
        for image, mask in ((scan.image, scan.lesions) for scan in read_manifest(manifest))
    ]
    dataset = replace(prepare(plan), copies=np.array([from_boxes]))
    publish(
        "demo",
        plan,
        dataset,
        held_out(plan, dataset),
        ["Each phantom counts as a patient. One design was tried on them."],
        intended_input="An outlined lesion on one of the demo's synthetic ultrasound phantoms.",
        modalities=("US",),
        caveat="Trained on synthetic phantoms. It shows how the program works, and says nothing "
        "about any patient.",
    )


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
