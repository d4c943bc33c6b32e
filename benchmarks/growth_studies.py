"""Every selector and tuner, and what follows a study's folds."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.commands import run_cadgui
from benchmarks.inputs import Table, synthetic, write_table
from benchmarks.measuring import Setup, growth
from benchmarks.rows import Growth
from cadgui.learn.arms import Arm, SearchSettings
from cadgui.learn.catalogue import SELECTORS, TUNERS
from cadgui.learn.fitting import fit_arm
from cadgui.report.figures import export_figures
from cadgui.report.study_report import write_study_report
from cadgui.study.storage import load_results

EVALUATIONS = 60
TENSOR = 64, 64, 2


def selectors(setup: Setup) -> Iterator[Growth]:
    tables = synthetic(100, 2500), synthetic(100, 25_000)
    for name in SELECTORS:
        if name != "mpca":
            sizes = "100 rows; 2,500, 25,000 columns"
            yield _fitting(f"Selector {name}", sizes, Arm(selector=name), *tables)
    tensors = synthetic(100, 64 * 64 * 2), synthetic(1000, 64 * 64 * 2)
    yield _fitting("Selector mpca", "100, 1,000 tensors", Arm(selector="mpca"), *tensors)


def tuners(setup: Setup) -> Iterator[Growth]:
    sizes, tables = "250, 2,500 rows; 30 columns", (synthetic(250, 30), synthetic(2500, 30))
    for name in TUNERS:
        yield _fitting(f"Tuner {name}", sizes, Arm(tuner=name), *tables)


def results(setup: Setup) -> Iterator[Growth]:
    studied: dict[Path, Path] = {}

    def study(table: Path) -> None:
        options = "--select", "none,ig,relieff", "--jobs", "1"
        studied[table] = run_cadgui(setup, "study", table, *options, "--out", "study") / "study"

    sizes = "250, 2,500 cases; 3 arms"
    tables = [write_table(setup.folder / f"{n}.csv", synthetic(n, 30)) for n in (250, 2500)]
    yield growth("`cadgui study`, filters only", sizes, study, *tables)
    folders = [studied[table] for table in tables]
    yield growth("Open a study, with its bootstrap", sizes, load_results, *folders)
    studies = [load_results(folder) for folder in folders]
    report = setup.folder / "report.pdf"
    yield growth("Report", sizes, lambda found: write_study_report(found, report), *studies)
    yield growth("Figures", sizes, lambda found: export_figures(found, setup.folder), *studies)
    options = "--model", folders[0] / "model.cadmodel", "--out", "calls.csv"
    yield growth(
        "`cadgui diagnose` on a table",
        "250, 2,500 cases",
        lambda table: run_cadgui(setup, "diagnose", table, *options),
        *tables,
    )


def _fitting(work: str, sizes: str, arm: Arm, usual: Table, large: Table) -> Growth:
    settings = SearchSettings(evaluations=EVALUATIONS, tuner_evaluations=EVALUATIONS // 2)
    shape = TENSOR if arm.selector == "mpca" else None

    def fit(table: Table) -> None:
        fit_arm(arm, *table, None, settings, 0, tensor_shape=shape)

    return growth(work, sizes, fit, usual, large)
