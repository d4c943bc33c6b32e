"""Held-out AUC of an SVM on the features that `auto` selects, and on all of them.

Run `python -m benchmarks.auto FOLDER`, where FOLDER holds the five public tables, or name any
feature tables in its place. It prints the table of docs/methods.md.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from cadgui.data.roles import Roles
from cadgui.learn.arms import Arm
from cadgui.study.plan import StudyPlan
from cadgui.workflows.study import run_study

PUBLIC_TABLES = {
    "wdbc-kaggle.csv": Roles(),
    "pancreas-panorama.xlsx": Roles(patient="ID", patient_pattern="^.{6}"),
    "worc-gist.csv.gz": Roles(),
    "colon-alon.csv.gz": Roles(positive="tumour"),
    "breast-west.csv.gz": Roles(),
}


def compare(table: Path, repeats: int, seed: int, jobs: int | None) -> tuple[float, float]:
    """Print one table's row. Return the gain in AUC and the share of features kept."""
    roles = PUBLIC_TABLES.get(table.name, Roles())
    arms = Arm(), Arm(selector="auto")
    plan = StudyPlan(data=table, roles=roles, arms=arms, repeats=repeats, seed=seed)
    with TemporaryDirectory() as folder:
        results = run_study(plan, folder, jobs)
    rows, columns = results.dataset.values.shape
    before, after = (arm.metrics["auc"].value or np.nan for arm in results.arms)
    kept = results.arms[1].mean("n_features") or 0
    print(
        f"| {table.name.split('.')[0]} | {rows} x {columns} | {before:.3f} | {after:.3f}"
        f" | {after - before:+.3f} | {kept:.0f} ({kept / columns:.1%}) |",
        flush=True,
    )
    return after - before, kept / columns


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="+")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    first = options.data[0]
    tables = [first / name for name in PUBLIC_TABLES] if first.is_dir() else options.data
    print("| Table | Rows x features | AUC, all | AUC, `auto` | Gain | Features kept |")
    print("|---" * 6 + "|")
    found = [compare(table, options.repeats, options.seed, options.jobs) for table in tables]
    gain, share = np.mean(found, axis=0)
    print(f"| Mean | | | | {gain:+.3f} | {share:.1%} |")
