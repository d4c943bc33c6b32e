"""Held-out AUC of an SVM after each selector, `auto` among them.

Run `python -m benchmarks.auto FOLDER`, where FOLDER holds the ten radiomics tables or the five
other public ones, or name any feature tables. It prints the tables of docs/methods.md.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from cadgui.arrays import Array
from cadgui.data.roles import Roles
from cadgui.learn.arms import Arm
from cadgui.learn.catalogue import SELECTORS
from cadgui.progress import silent
from cadgui.study.cross_validation import MissingFolds
from cadgui.study.plan import StudyPlan
from cadgui.study.preparing import prepare
from cadgui.study.results import pool_folds

ROLES = {
    "pancreas-panorama.xlsx": Roles(patient="ID", patient_pattern="^.{6}"),
    "colon-alon.csv.gz": Roles(positive="tumour"),
}


def measure(plan: StudyPlan, jobs: int | None) -> Array:
    """(arms, 2): each arm's AUC and its number of features."""
    dataset = prepare(plan)
    with TemporaryDirectory() as folder:
        (missing := MissingFolds(Path(folder), plan, dataset)).run(jobs, None, silent)
    arms = [pool_folds(arm, missing.folds[arm.name], plan, dataset) for arm in plan.arms]
    return np.array([(arm.metrics["auc"].value, arm.mean("n_features")) for arm in arms])


def print_row(*cells: object) -> None:
    print("|", " | ".join(f"{c:.3f}" if isinstance(c, float) else str(c) for c in cells), "|")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="+")
    parser.add_argument("--select", default=",".join(name for name in SELECTORS if name != "mpca"))
    parser.add_argument("--repeats", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    first, names = options.data[0], options.select.split(",")
    tables = (
        sorted(set(first.iterdir()) - {first / "wdbc.data"}) if first.is_dir() else options.data
    )
    arms = tuple(Arm(selector=name) for name in names)
    shared = StudyPlan(arms=arms, repeats=options.repeats, seed=options.seed)
    print_row("Table", *(f"`{name}`" for name in names))
    print("|---" * (1 + len(names)) + "|")
    found = []
    for table in tables:
        plan = shared.changed(data=table, roles=ROLES.get(table.name, Roles()))
        found.append(measure(plan, options.jobs))
        print_row(table.name.split(".")[0], *found[-1][:, 0])
    aucs, sizes = np.mean(found, axis=0).T
    print_row("Mean AUC", *aucs)
    print_row("Mean features", *map(round, sizes))
