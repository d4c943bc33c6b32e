"""Rebuild `wdbc`: python -m models.training.wdbc"""

from pathlib import Path
from tempfile import TemporaryDirectory

from cadgui.learn.arms import Arm
from cadgui.study.plan import StudyPlan
from cadgui.study.preparing import prepare
from cadgui.workflows.demo import prepare_demo
from models.training.publishing import held_out, publish

CREDIT = (
    "Wisconsin Diagnostic Breast Cancer, by Wolberg, Street and Mangasarian (UCI Machine Learning "
    "Repository, CC BY 4.0), as bundled with scikit-learn."
)


def main(folder: Path) -> None:
    plan = StudyPlan(
        data=prepare_demo(folder).table,
        credit=CREDIT,
        repeats=3,
        decision=0.97,
        arms=(Arm(selector="auto"),),
    )
    dataset = prepare(plan)
    publish(
        "wdbc",
        plan,
        dataset,
        held_out(plan, dataset),
        ["One design was tried on these data."],
        intended_input="A table row of the 30 WDBC measurements of cell nuclei in a fine-needle "
        "aspirate of a breast mass.",
    )


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
