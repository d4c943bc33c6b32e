"""The benchmark folder: its data sets, its settings, a study for each, and what went wrong."""

import tomllib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from cadgui.errors import InputError
from cadgui.files import replacing
from cadgui.learn.arms import Arm
from cadgui.model.card import Record
from cadgui.study.benchmark.plan import DATA_LIST, BenchmarkPlan, DataSource
from cadgui.study.benchmark.results import STUDIES, BenchmarkResults
from cadgui.study.benchmark.running import BenchmarkStudies
from cadgui.study.dataset import Dataset
from cadgui.study.plan import StudyPlan, read_plan, write_plan
from cadgui.study.storage import (
    PLAN,
    claim_folder,
    has_started,
    is_finished,
    joined_plan,
    read_dataset,
    require_unused,
)
from cadgui.study.toml_files import write_toml
from cadgui.versions import check_format

FORMAT = 1
_SETTINGS = "settings.toml"
_STATE = f"{STUDIES}/.state.json"


class _State(Record):
    """How the last run went."""

    left_out: dict[str, str] = {}
    failures: tuple[tuple[str, str, str], ...] = ()
    written_up: bool = False


def is_benchmark(folder: Path) -> bool:
    return (folder / DATA_LIST).is_file()


def read_benchmark_plan(folder: Path) -> BenchmarkPlan:
    """The paths in its files are relative to the folder."""
    sources = _read_sources(folder)
    return BenchmarkPlan(settings=read_plan(folder / _SETTINGS), sources=sources)


def _read_sources(folder: Path) -> tuple[DataSource, ...]:
    path = folder / DATA_LIST
    try:
        fields = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        check_format(path, fields["format"], FORMAT)
        sources = [DataSource(**each) for each in fields["data"]]
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} cannot be read as a benchmark's list of data sets.") from error
    return tuple(s.model_copy(update={"path": (folder / s.path).resolve()}) for s in sources)


def _holds_sources(folder: Path, sources: tuple[DataSource, ...]) -> bool:
    try:
        return _read_sources(folder) == sources
    except InputError:
        return False


def check_benchmark_folder(folder: Path, plan: BenchmarkPlan) -> BenchmarkPlan:
    """Refuse a folder that holds anything but this benchmark, which may gain seeds.

    Its earlier arms, and the data sets that have a study there, join the plan.
    """
    if not is_benchmark(folder):
        require_unused(folder, "a benchmark")
        return plan
    if not (folder / _SETTINGS).exists() and not (folder / STUDIES).exists():
        return plan  # It was killed as it began.
    earlier = read_benchmark_plan(folder)
    begun = [each for each in earlier.sources if has_started(folder / STUDIES / each.name)]

    def finished(arm: Arm) -> bool:
        return bool(begun) and all(is_finished(folder / STUDIES / s.name, arm) for s in begun)

    settings = joined_settings(folder, earlier.settings, plan.settings, finished)
    whole = BenchmarkPlan(settings=settings, sources=tuple(begun))
    return whole.adding({source.path: source.roles for source in plan.sources})


def joined_settings(
    folder: Path, earlier: StudyPlan, settings: StudyPlan, finished: Callable[[Arm], bool]
) -> StudyPlan:
    """As a study's plan joins its earlier one, except that the seeds may become more."""
    earlier = earlier.changed(repeats=max(settings.repeats, earlier.repeats))
    return joined_plan(folder, earlier, settings, finished)


def stored_dataset(folder: Path, name: str) -> Dataset | None:
    study = folder / STUDIES / name
    return read_dataset(study)[0] if has_started(study) else None


def write_benchmark_plan(folder: Path, plan: BenchmarkPlan) -> None:
    if not _holds_sources(folder, plan.sources):
        sources = [each.model_dump(mode="json", exclude_defaults=True) for each in plan.sources]
        write_toml(folder / DATA_LIST, {"format": FORMAT, "data": sources})
    settings = plan.settings.changed(data=None, roles={}).with_paths(Path.resolve)
    write_plan(settings, folder / _SETTINGS)
    (folder / _STATE).unlink(missing_ok=True)


def claim_study(folder: Path, plan: BenchmarkPlan, source: DataSource, dataset: Dataset) -> None:
    """Begin a data set's study, or give it the plan's further arms, seeds and edited methods."""
    folder, study = folder / STUDIES / source.name, plan.study(source)
    if has_started(folder):
        earlier = read_plan(folder / PLAN)
        own = {arm.name: arm for arm in study.arms if arm.own_methods}
        arms = [own.get(arm.name, arm) for arm in earlier.arms]
        if (updated := earlier.changed(repeats=study.repeats, arms=arms)) != earlier:
            write_plan(updated, folder / PLAN)
    claim_folder(folder, study, dataset)


def save_state(results: BenchmarkResults) -> None:
    failures = tuple((*key, reason) for key, reason in results.failures.items())
    state = _State(left_out=results.left_out, failures=failures, written_up=results.written_up)
    with replacing(results.folder / _STATE) as draft:
        draft.write_text(state.model_dump_json(), encoding="utf-8")


def load_benchmark(folder: Path | str) -> BenchmarkResults:
    """Open a benchmark, finished or not. Its data need not be there any more."""
    folder = Path(folder)
    if not is_benchmark(folder):
        raise InputError(f"{folder} holds no benchmark. Choose a benchmark's own folder.")
    plan = read_benchmark_plan(folder)
    try:
        state = _State.model_validate_json((folder / _STATE).read_bytes())
    except (OSError, ValueError):
        state = _State()
    datasets, left_out = {}, {}
    for name in (source.name for source in plan.sources):
        if name not in state.left_out and (dataset := stored_dataset(folder, name)):
            datasets[name] = dataset
        else:
            left_out[name] = state.left_out.get(name, "Its study has not begun.")
    failures = {(data, arm): reason for data, arm, reason in state.failures}
    results = BenchmarkStudies(folder, plan, datasets, left_out, failures).results()
    is_whole = results.complete and left_out == state.left_out
    return replace(results, written_up=state.written_up and is_whole)
