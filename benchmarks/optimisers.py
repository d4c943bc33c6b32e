"""The manual's example optimiser against three others on ten radiomics tables, in the window."""

import argparse
import csv
import os
import re
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import psutil
from scipy import stats

from benchmarks.driving import drive, idle, wait
from benchmarks.rows import Comparison, hardware, markdown
from cadgui.gui.window import LAB, MainWindow
from cadgui.learn.arms import Arm

_PAGES = {"climb": "architecture.md", "de": "own-methods.md"}
_RIVALS = ("bgwo", "firefly", "ifoa")
_EVALUATIONS = 2000
_SECONDS_A_SEED = 30


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.optimisers", description=__doc__)
    parser.add_argument("--seeds", type=int, default=30)
    parser.add_argument("--optimiser", choices=_PAGES, default="climb")
    parser.add_argument("--workers", type=int, default=0, help="default: one a core")
    parser.add_argument("--keep", type=Path, help="a new folder for the results and a screenshot")
    parser.add_argument(
        "--data",
        type=Path,
        default=os.environ.get("CADGUI_TEST_DATA"),
        required="CADGUI_TEST_DATA" not in os.environ,
        help="the public data sets, with radiomics-tables among them (default: CADGUI_TEST_DATA)",
    )
    options = parser.parse_args()
    rows: list[Comparison] = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).absolute()
        folder.mkdir(parents=True, exist_ok=True)
        os.environ["CADGUI_HOME"] = str(folder / "home")
        drive(lambda window: rows.append(_compare(window, folder, options)))
    print(markdown(Comparison.HEADINGS, [row.cells() for row in rows]), hardware(), sep="\n\n")
    return int(not rows[0].answers_agree)


def _compare(window: MainWindow, folder: Path, options: argparse.Namespace) -> Comparison:
    """Timed from the drop of the tables to the finished report."""
    page = Path(__file__).parents[1] / "docs" / _PAGES[options.optimiser]
    blocks = re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)
    file = folder / f"{options.optimiser}.py"
    file.write_text(next(block for block in blocks if f"def {options.optimiser}(" in block))
    window.tabs.setCurrentIndex(LAB)
    lab, started = window.lab.benchmark, time.perf_counter()
    window.open_paths([options.data / "radiomics-tables"])
    freeze = wait(lambda: lab.sources)
    sidebar = window.lab.benchmark_screen.sidebar
    lab.edit_plan(arms=[Arm(selector=name) for name in (f"{file}:{options.optimiser}", *_RIVALS)])
    fields = sidebar.form.fields | {"workers": sidebar.form.workers}
    settings = {"evaluations": _EVALUATIONS, "test_share": 0.2, "repeats": options.seeds}
    for name, value in (settings | {"workers": options.workers}).items():
        fields[name].setValue(value)
    sidebar.run_bar.run_button.click()
    freeze = max(freeze, wait(lambda: lab.running), wait(lambda: not lab.running, np.inf, 20))
    seconds, results = time.perf_counter() - started, lab.results
    assert results and lab.finished, lab.problem or (results and results.problems)
    if options.keep:
        idle(0.5)
        window.grab().save(str(folder / "window.png"))
    family = [psutil.Process(), *psutil.Process().children(recursive=True)]
    processor = sum(sum(process.cpu_times()[:4]) for process in family)
    spent = sum(run["evaluations"] for arm in results.arms.values() for run in arm.runs.values())
    return Comparison(
        f"{results.overview[:-1]}, in the window",
        seconds,
        limit=_SECONDS_A_SEED * options.seeds,
        agreement=_agreement_with_scipy(results.folder),
        note=f"{spent:,.0f} evaluations; {processor:.0f} s of processor; "
        f"longest freeze {freeze:.2f} s",
    )


def _agreement_with_scipy(folder: Path) -> float:
    """The share of the p values in tests.csv and ranks.csv that scipy gives from runs.csv."""
    runs, tests, ranks = (
        list(csv.DictReader((folder / f"{name}.csv").read_text("utf-8-sig").splitlines()))
        for name in ("runs", "tests", "ranks")
    )

    def values(measure: str, arm: str, data: str = "") -> list[float]:
        by_data = defaultdict(list)
        for run in (run for run in runs if run["arm"] == arm):
            by_data[run["data"]].append(float(run[measure]))
        return by_data[data] if data else [round(np.mean(each), 10) for each in by_data.values()]

    pairs = []
    for test in tests:
        first, second = (
            values(test["measure"], test[n], test["data"]) for n in ("first", "second")
        )
        # As scipy's manual advises: unrounded, equal differences would get different ranks.
        differences = np.subtract(first, second).round(8)
        pairs.append((test["p"], stats.wilcoxon(differences).pvalue if differences.any() else 1))
    for rank in ranks:
        arms = [row["arm"] for row in ranks if row["measure"] == rank["measure"]]
        friedman = stats.friedmanchisquare(*(values(rank["measure"], arm) for arm in arms))
        pairs.append((rank["friedman_p"], friedman.pvalue))
    return float(np.mean([np.isclose(float(ours), theirs, 1e-9, 0) for ours, theirs in pairs]))


if __name__ == "__main__":
    sys.exit(main())
