"""A benchmark's results as CSV tables."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from cadgui.data.folders.reading import without_file_names
from cadgui.files import write_csv
from cadgui.study.benchmark.comparison import PairTest
from cadgui.study.benchmark.results import MEASURES, BenchmarkResults, by_sentence
from cadgui.study.cautions import cautions, data_cautions
from cadgui.study.export import Row, arm_columns, summary_row, with_protocol
from cadgui.study.folds import derive_seed
from cadgui.study.results import StudyResults

CSV_FILES = tuple(
    f"{name}.csv"
    for name in ("results", "runs", "statistics", "ranks", "tests", "curves", "control", "warnings")
)
Studies = Mapping[str, StudyResults]
_TEST_COLUMNS = (
    *("measure", "over", "data", "first", "second", "n", "difference", "wins", "ties", "losses"),
    *("statistic", "p", "p_holm", "conclusion", "protocol"),
)


def write_benchmark_tables(results: BenchmarkResults, studies: Studies, folder: Path) -> None:
    tables = {
        "results": _results(results, studies),
        "runs": _runs(results),
        "statistics": _statistics(results),
        "ranks": _ranks(results),
        "tests": _tests(results),
        "curves": _curves(results),
        "control": (
            {"data": name} | summary_row(study, study.control)
            for name, study in studies.items()
            if study.control
        ),
    }
    filled = with_protocol(tables, results.not_held_out)
    filled["warnings"] = [{"warning": text} for text in all_warnings(results, studies)]
    for name, rows in filled.items():
        if rows or name == "tests":  # Scripts can count on it, even for a single arm.
            write_csv(folder / f"{name}.csv", rows, _TEST_COLUMNS * (name == "tests"))


def all_warnings(results: BenchmarkResults, studies: Studies) -> list[str]:
    """The benchmark's own, and then those of each study's reading, design and arms."""
    further = {}
    for name, study in studies.items():
        notes = (n for (data, _), own in results.arms.items() if data == name for n in own.notes)
        said = (*data_cautions(study.dataset), *notes)
        further[name] = [text for text in cautions(study) if not text.endswith(said)]
        about = study.dataset.description
        findings = about.audit.findings if about.audit else ()
        further[name] += [finding.text for finding in findings if not finding.serious]
        further[name] += map(without_file_names, about.notes)
    return [*results.problems, *results.cautions, *by_sentence(further)]


def _results(results: BenchmarkResults, studies: Studies) -> Iterator[Row]:
    """A failed arm's row has every column too, so that their order never changes."""
    rows = {
        (name, arm.name): summary_row(study, arm)
        for name, study in studies.items()
        for arm in study.arms
    }
    empty = dict.fromkeys(column for row in rows.values() for column in row)
    for name in studies:
        for arm in results.plan.settings.arms:
            why = results.failures.get((name, arm.name))
            failed = arm_columns(arm) | {"complete": False, "best": False, "warnings": why}
            yield {"data": name} | empty | rows.get((name, arm.name), failed)


def _runs(results: BenchmarkResults) -> Iterator[Row]:
    for (data, arm), own in results.arms.items():
        for repeat, values in own.runs.items():
            seed = derive_seed(results.plan.settings.seed, repeat, 0)
            yield {"data": data, "arm": arm, "repeat": repeat, "split_seed": seed, **values}


def _statistics(results: BenchmarkResults) -> Iterator[Row]:
    for data, arm in results.arms:
        for measure in MEASURES:
            if spread := results.spread(data, arm, measure):
                yield {"data": data, "arm": arm, "measure": measure} | spread._asdict()


def _ranks(results: BenchmarkResults) -> Iterator[Row]:
    for measure, comparison in results.comparisons.items():
        test = comparison.friedman
        for arm, rank in comparison.ranks.items():
            yield {
                "measure": measure,
                "arm": arm,
                "mean_rank": rank,
                "data_sets": len(comparison.data_sets),
                "friedman_statistic": test and test.statistic,
                "friedman_p": test and test.p,
                "critical_difference": test and test.critical_difference,
            }


def _tests(results: BenchmarkResults) -> Iterator[Row]:
    for measure, comparison in results.comparisons.items():
        for test in comparison.across:
            yield {"measure": measure, "over": "data sets"} | _test(test, "")
    for measure, comparison in results.comparisons.items():
        for data, tests in comparison.within.items():
            for test in tests:
                place = {"measure": measure, "over": "seeds", "data": data}
                yield place | _test(test, " on this table")


def _test(test: PairTest, scope: str) -> Row:
    row: Row = {name: value for name, value in vars(test).items() if name in _TEST_COLUMNS}
    conclusion = test.conclusion + scope * bool(test.winner)
    return row | {"n": test.wins + test.ties + test.losses, "conclusion": conclusion}


def _curves(results: BenchmarkResults) -> Iterator[Row]:
    for (data, arm), own in results.arms.items():
        for stage, curve in own.curves.items():
            parts = curve.evaluations.astype(int), curve.best, curve.low, curve.high, curve.distinct
            names = "evaluations", "best_cost", "best_cost_min", "best_cost_max", "distinct"
            for point in zip(*(part.tolist() for part in parts), strict=True):
                values = dict(zip(names, point, strict=True))
                yield {"data": data, "arm": arm, "stage": stage} | values
