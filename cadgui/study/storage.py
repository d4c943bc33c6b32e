"""The study folder: its plan, its dataset and its finished folds, as JSON and arrays in `.npz`."""

import hashlib
import io
import json
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields, replace
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

import cadgui
from cadgui.arrays import Array
from cadgui.errors import InputError
from cadgui.files import replacing
from cadgui.learn.arms import Arm
from cadgui.search.driver import Step
from cadgui.study.dataset import Dataset, Description
from cadgui.study.plan import StudyPlan, read_plan, write_plan
from cadgui.study.results import FoldResult, StudyResults, summarise

PLAN = "study.toml"
_DATASET = "dataset.npz"
_WRITTEN_UP = "checkpoints/written-up"
_LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba")
# The data's contents are compared instead of the settings that say where and how to read it.
_DATA_SETTINGS = {"data", "roles", "recipe"}
_FREE_TO_CHANGE = _DATA_SETTINGS | {"format", "summary", "credit", "arms", "shuffled_control"}
_FOLD_ARRAYS = ("rows", "probabilities", "verdicts", "support")


def check_folder(folder: Path, plan: StudyPlan) -> StudyPlan:
    """Refuse a folder that holds anything but this study. Its earlier arms join the plan."""
    if not (folder / PLAN).is_file():
        if folder.is_file() or any(not p.name.startswith(".") for p in folder.glob("*")):
            raise InputError(f"{folder} is in use, and not by a study. Choose a new folder.")
        return plan
    earlier = read_plan(folder / PLAN)
    for setting, value in plan:
        if setting not in _FREE_TO_CHANGE and value != getattr(earlier, setting):
            raise _different(folder, f"its {setting} setting differs")
    arms = {arm.name: arm for arm in earlier.arms}
    for arm in plan.arms:
        if arms.setdefault(arm.name, arm) != arm:
            raise _different(folder, f"its arm {arm.name} has other parameters")
    control = plan.shuffled_control or earlier.shuffled_control
    return plan.changed(arms=tuple(arms.values()), shuffled_control=control)


def claim_folder(folder: Path, plan: StudyPlan, dataset: Dataset) -> StudyPlan:
    """Record the study in `folder`, unless it holds another, and return the whole plan."""
    plan = check_folder(folder, plan)
    resumed = (folder / _DATASET).is_file()
    if resumed and _read_dataset(folder / _DATASET)[0].fingerprint != dataset.fingerprint:
        raise _different(folder, "its cases, labels or features differ")
    recipe = str(Path(plan.recipe).resolve()) if plan.recipe.endswith(".toml") else plan.recipe
    plan = plan.changed(data=plan.data and plan.data.resolve(), recipe=recipe)
    if not resumed or read_plan(folder / PLAN) != plan:
        (folder / _WRITTEN_UP).unlink(missing_ok=True)
        write_plan(plan, folder / PLAN)
    if not resumed:
        versions = {"cadgui": cadgui.__version__, "Python": platform.python_version()}
        versions |= {library: metadata.version(library) for library in _LIBRARIES}
        _write_dataset(folder / _DATASET, dataset, versions)
    return plan


def load_folds(folder: Path, arm: Arm, shuffled: bool) -> list[FoldResult]:
    return [_read_fold(path) for path in _checkpoints(folder, arm, shuffled).glob("[0-9]*.npz")]


def has_started(folder: Path) -> bool:
    return (folder / PLAN).is_file() and (folder / _DATASET).is_file()


def load_results(folder: Path | str) -> StudyResults:
    """Open a study, finished or not. Its data need not be there any more."""
    folder = Path(folder)
    if not has_started(folder):
        raise InputError(f"{folder} holds no study that has started. Choose a study's own folder.")
    plan = read_plan(folder / PLAN)
    dataset, versions = _read_dataset(folder / _DATASET)
    results = summarise(folder, plan, dataset, versions, partial(load_folds, folder))
    return replace(results, written_up=results.complete and (folder / _WRITTEN_UP).exists())


def mark_written_up(results: StudyResults) -> StudyResults:
    (results.folder / _WRITTEN_UP).touch()
    return replace(results, written_up=True)


def _checkpoints(folder: Path, arm: Arm, shuffled: bool) -> Path:
    # Named by content: a label is a user's text, and an edited arm must not inherit old folds.
    recipe = json.dumps(arm.model_dump(exclude_defaults=True), sort_keys=True)
    name = hashlib.sha256(recipe.encode()).hexdigest()[:12]
    return folder / "checkpoints" / (f"{name}-shuffled" if shuffled else name)


def _different(folder: Path, how: str) -> InputError:
    return InputError(f"{folder} holds a different study: {how}. Choose a new folder.")


def _write_dataset(path: Path, dataset: Dataset, versions: dict[str, str]) -> None:
    record = {"description": dataset.description.model_dump(mode="json"), "versions": versions}
    arrays = {name: getattr(dataset, name) for name in ("values", "labels", "groups", "copies")}
    _write(path, record, {name: array for name, array in arrays.items() if array is not None})


def _read_dataset(path: Path) -> tuple[Dataset, dict[str, str]]:
    with _reading(path) as (record, arrays):
        return Dataset(Description(**record["description"]), **arrays), record["versions"]


def save_fold(folder: Path, arm: Arm, shuffled: bool, result: FoldResult) -> None:
    record = {field.name: getattr(result, field.name) for field in fields(result)}
    arrays = {name: record.pop(name) for name in _FOLD_ARRAYS}
    record["axes"] = {stage: steps[-1].axes for stage, steps in result.steps.items()}
    for stage, steps in record.pop("steps").items():
        swarms = [step.population for step in steps if step.population is not None]
        arrays[f"{stage}_best"] = np.array([step.best for step in steps])
        arrays[f"{stage}_costs"] = np.array([(step.best_cost, step.mean_cost) for step in steps])
        arrays[f"{stage}_counts"] = np.array([(step.evaluations, step.distinct) for step in steps])
        if stage == "tune" and len(swarms) == len(steps):
            arrays["tune_swarms"] = np.concatenate(swarms)
            arrays["tune_swarm_ends"] = np.cumsum([len(swarm) for swarm in swarms])
    path = _checkpoints(folder, arm, shuffled) / f"{result.repeat}-{result.fold}.npz"
    _write(path, record, arrays)


def _read_fold(path: Path) -> FoldResult:
    with _reading(path) as (record, arrays):
        steps = {stage: _steps(stage, axes, arrays) for stage, axes in record.pop("axes").items()}
        record.update((name, arrays[name]) for name in _FOLD_ARRAYS)
        return FoldResult(**record, steps=steps)


def _steps(stage: str, axes: Any, arrays: dict[str, Array]) -> tuple[Step, ...]:
    bests = arrays[f"{stage}_best"]
    swarms: list[Any] = [None] * len(bests)
    if f"{stage}_swarms" in arrays:
        swarms = np.split(arrays[f"{stage}_swarms"], arrays[f"{stage}_swarm_ends"][:-1])
    counts, costs = (arrays[f"{stage}_{part}"].tolist() for part in ("counts", "costs"))
    return tuple(
        Step(evaluations, distinct, best_cost, mean_cost, best, swarm, axes)
        for (evaluations, distinct), (best_cost, mean_cost), best, swarm in zip(
            counts, costs, bests, swarms, strict=True
        )
    )


def _write(path: Path, record: dict[str, Any], arrays: dict[str, Any]) -> None:
    text = np.frombuffer(json.dumps(record).encode(), np.uint8)
    with replacing(path) as draft:
        np.savez_compressed(draft, facts=text, **arrays)


@contextmanager
def _reading(path: Path) -> Iterator[tuple[dict[str, Any], dict[str, Array]]]:
    content = io.BytesIO(path.read_bytes())
    try:
        arrays = dict(np.load(content, allow_pickle=False))
        yield json.loads(arrays.pop("facts").tobytes()), arrays
    except Exception as error:  # A damaged archive raises every kind.
        raise InputError(f"{path} is damaged. Delete it and run the study again.") from error
