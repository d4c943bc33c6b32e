"""The study folder: its plan, its dataset and its finished folds, as JSON and arrays in `.npz`."""

import hashlib
import io
import json
import platform
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

import cadgui
from cadgui.arrays import Array
from cadgui.errors import InputError
from cadgui.features.recipes import AUTO
from cadgui.files import is_hidden, replacing
from cadgui.learn.arms import Arm
from cadgui.search.driver import Step
from cadgui.study.dataset import Dataset, Description
from cadgui.study.external import Validation
from cadgui.study.folds import fit_seed, outer_folds
from cadgui.study.plan import StudyPlan, holds_plan, read_plan, write_plan
from cadgui.study.results import FoldResult, StudyResults, summarise

PLAN = "study.toml"
_DATASET = "dataset.npz"
_LOCK = ".lock"
_WRITTEN_UP = "checkpoints/written-up"
_LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba")
# The data's contents are compared instead of the settings that say where and how to read it.
_DATA_SETTINGS = {"data", "roles", "recipe"}
FREE_TO_CHANGE = _DATA_SETTINGS | {
    "format",
    "summary",
    "paper",
    "credit",
    "arms",
    "shuffled_control",
}
_DATASET_ARRAYS = ("values", "labels", "groups", "copies", "image_hashes", "image_rows", "retests")
_FOLD_ARRAYS = ("rows", "probabilities", "verdicts", "support")


def check_folder(folder: Path, plan: StudyPlan) -> StudyPlan:
    """Refuse a folder that holds anything but this study. Its earlier arms join the plan.

    An unfinished arm of a user's own method does not: it goes on, or starts again from an edited
    file, only if the plan names it.
    """
    if not (folder / PLAN).is_file():
        require_unused(folder, "a study")
        return plan
    return joined_plan(folder, read_plan(folder / PLAN), plan, partial(is_finished, folder))


def require_unused(folder: Path, wanted_by: str) -> None:
    if folder.is_file() or any(not is_hidden(path.name) for path in folder.glob("*")):
        raise InputError(f"{folder} is in use, and not by {wanted_by}. Choose a new folder.")


def joined_plan(
    folder: Path, earlier: StudyPlan, plan: StudyPlan, finished: Callable[[Arm], bool]
) -> StudyPlan:
    """Return `plan` with the `earlier` arms of `folder` too, or refuse its other settings."""
    earlier, plan = earlier.with_paths(Path.resolve), plan.with_paths(Path.resolve)
    if changes := earlier.changes_from(plan, FREE_TO_CHANGE):
        raise _different(folder, f"it has {'; '.join(changes)}")
    named = {arm.name: arm for arm in plan.arms}
    arms: dict[str, Arm] = {}
    for arm in earlier.arms:
        new = named.get(arm.name)
        if new == arm or (arm.own_methods and not finished(arm)):
            arms |= {arm.name: new} if new else {}
        elif new:
            edited = new.own_methods != arm.own_methods
            how = "ran code that has since been edited" if edited else "has other parameters"
            raise _different(folder, f"its arm {arm.name} {how}")
        else:
            arms[arm.name] = arm
    arms |= named
    return plan.changed(
        arms=tuple(arms.values()),
        shuffled_control=plan.shuffled_control or earlier.shuffled_control,
        recipe=earlier.recipe if plan.recipe == AUTO else plan.recipe,
        credit=plan.credit or earlier.credit,
    )


def is_finished(folder: Path, arm: Arm) -> bool:
    if not has_started(folder):
        return False
    plan, dataset = read_plan(folder / PLAN), read_dataset(folder)[0]
    folds = Checkpoints(folder, plan, dataset).load(arm, False)
    return len(folds) == plan.repeats * len(outer_folds(plan, dataset, 0))


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other studies out of `folder`. The system frees the lock if this process dies."""
    from filelock import FileLock, Timeout

    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / _LOCK, timeout=0).acquire()
    except Timeout:
        raise InputError(
            f"A study is already running in {folder}. Wait for it, or choose another folder."
        ) from None
    with lock:
        yield


def claim_folder(folder: Path, plan: StudyPlan, dataset: Dataset) -> StudyPlan:
    """Record the study in `folder`, unless it holds another, and return the whole plan."""
    plan = check_folder(folder, plan).with_paths(Path.resolve)
    versions = {"cadgui": cadgui.__version__, "Python": platform.python_version()}
    versions |= {library: metadata.version(library) for library in _LIBRARIES}
    stored = None
    if (folder / _DATASET).is_file():
        stored, versions = read_dataset(folder)
        if stored.fingerprint != dataset.fingerprint:
            raise _different(folder, "its cases, labels or features differ")
    else:
        for path in folder.glob("checkpoints/*/[0-9]*.npz"):
            if _read_fold(path)[1].get("data") != dataset.fingerprint:
                raise _different(folder, "its finished folds cannot be traced to this data")
    for arm in plan.arms:
        Checkpoints(folder, plan, dataset).load(arm, False)  # Refuses folds of other settings.
    if plan.recipe == AUTO and dataset.description.recipe:
        plan = plan.changed(recipe=dataset.description.recipe.name)
    if not stored or not holds_plan(folder / PLAN, plan):
        (folder / _WRITTEN_UP).unlink(missing_ok=True)
        write_plan(plan, folder / PLAN)
    # The same numbers may come with other names, such as pseudonyms, or another audit.
    gains_hashes = dataset.image_hashes is not None and stored and stored.image_hashes is None
    if not stored or stored.description != dataset.description or gains_hashes:
        (folder / _WRITTEN_UP).unlink(missing_ok=True)
        _write_dataset(folder / _DATASET, dataset, versions)
    return plan


@dataclass(frozen=True)
class Checkpoints:
    """A folder's finished folds. Each names the data and the settings that it came from."""

    folder: Path
    plan: StudyPlan
    dataset: Dataset

    def save(self, arm: Arm, shuffled: bool, result: FoldResult) -> None:
        settings = self.plan.model_dump(mode="json", exclude=FREE_TO_CHANGE | {"repeats"})
        path = self._place(arm, shuffled) / f"{result.repeat}-{result.fold}.npz"
        _write_fold(path, result, {"data": self.dataset.fingerprint, "settings": settings})

    def load(self, arm: Arm, shuffled: bool) -> list[FoldResult]:
        """Return an arm's finished folds. Refuses those of other data or settings.

        An unfinished arm loses the folds that an earlier revision of its methods ran.
        """
        folds = []
        for path in sorted(self._place(arm, shuffled).glob("[0-9]*.npz")):
            if not re.fullmatch(r"\d+-\d+", path.stem):  # A copy, as a sync service leaves.
                continue
            fold, origin = _read_fold(path)
            if path.stem != f"{fold.repeat}-{fold.fold}":
                raise InputError(f"{path} holds another fold. Delete it and run the study again.")
            if origin:
                self._refuse_if(self._changed_setting(origin))
            else:
                self._refuse_if(self._evidently_changed_setting(fold, shuffled))
            if fold.repeat < self.plan.repeats:
                folds.append(fold)
        tested = Counter[int]()
        for fold in folds:
            tested[fold.repeat] += len(fold.rows)
        needed = 1 if self.plan.test_share else len(self.dataset.tested_rows)
        whole = [r for r in range(self.plan.repeats) if tested[r] >= needed]
        if whole and not shuffled:
            count = sum(fold.repeat == whole[0] for fold in folds)
            self._refuse_if("folds" * (count != len(outer_folds(self.plan, self.dataset, 0))))
        if len(whole) == self.plan.repeats and len({fold.revision for fold in folds}) == 1:
            return folds
        current = self.plan.revision(arm, len(self.dataset.classes))
        return [fold for fold in folds if fold.revision == current]

    def keep(self, arm: Arm, validation: Validation, data: Path) -> Validation:
        """Store an external validation, in place of any earlier one of this arm on that path."""
        kept = validation.model_copy(update={"origin": self._model_origin(arm)})
        name = hashlib.sha256(bytes(data.resolve())).hexdigest()[:12]
        with replacing(self._place(arm, False) / f"external-{name}.json") as draft:
            draft.write_text(kept.model_dump_json(), encoding="utf-8")
        return kept

    def validations(self, arm: Arm) -> list[Validation]:
        """Those of the model that this arm gives now, by their data's names."""
        found = []
        for path in self._place(arm, False).glob("external-????????????.json"):
            try:
                found.append(Validation.model_validate_json(path.read_bytes()))
            except ValueError as error:
                raise InputError(f"{path} is damaged. Delete it, and validate again.") from error
        current = (each for each in found if each.origin == self._model_origin(arm))
        return sorted(current, key=lambda each: (each.data, len(each.cases)))

    def own_model(self, arm: Arm) -> Path:
        """Where the final model of a user's own method is kept, to be had without the code."""
        return self._place(arm, False) / f"final-{self._model_origin(arm)[:12]}.cadmodel"

    def _model_origin(self, arm: Arm) -> str:
        settings = self.plan.model_dump_json(exclude=FREE_TO_CHANGE, exclude_defaults=True)
        revision = self.plan.revision(arm, len(self.dataset.classes))
        return hashlib.sha256(
            f"{self.dataset.fingerprint} {settings} {revision}".encode()
        ).hexdigest()

    def _changed_setting(self, origin: dict[str, Any]) -> str:
        """The first setting in which the plan differs from a fold's origin, if any."""
        if origin["data"] != self.dataset.fingerprint:
            raise _different(self.folder, "its finished folds come from other data")
        then = StudyPlan.from_fields(origin["settings"], self.folder)
        names = origin["settings"]
        return next((n for n in names if getattr(then, n) != getattr(self.plan, n)), "")

    def _evidently_changed_setting(self, fold: FoldResult, shuffled: bool) -> str:
        """The same, as far as it shows in a fold of the first release, which has no origin."""
        plan, labels = self.plan, self.dataset.labels
        if fold.seed != fit_seed(plan, fold.repeat, fold.fold):
            return "seed"
        if plan.test_share:
            return "test_share"
        if plan.icc or plan.redundancy:
            return "icc" if plan.icc else "redundancy"
        if plan.optimistic != (len(fold.rows) == len(labels)):
            return "optimistic"
        if any(step.evaluations > plan.search.evaluations for step in fold.steps.get("select", ())):
            return "search"
        if shuffled or len(self.dataset.classes) > 2:
            return ""
        trained = labels if plan.optimistic else np.delete(labels, fold.rows)
        fixed: dict[object, float] = {"balanced": trained.mean(), "accuracy": 0.5}
        if plan.decision in fixed:
            return "decision" * bool(fold.threshold != fixed[plan.decision])
        # A forest's or a vote's own boundary can fall on one half, but a quantile hardly can.
        return "decision" * (plan.decision != "classifier" and fold.threshold in fixed.values())

    def _refuse_if(self, setting: str) -> None:
        if setting:
            raise InputError(
                f"{self.folder} holds results of another {setting} setting than its {PLAN} now "
                "has. Put the setting back, or run that file into a new folder."
            )

    def _place(self, arm: Arm, shuffled: bool) -> Path:
        # Named by content: a label is a user's text, and an edited arm must not inherit old folds.
        recipe = json.dumps(arm.model_dump(exclude_defaults=True), sort_keys=True)
        name = hashlib.sha256(recipe.encode()).hexdigest()[:12]
        return self.folder / "checkpoints" / (f"{name}-shuffled" if shuffled else name)


def has_started(folder: Path) -> bool:
    return (folder / PLAN).is_file() and (folder / _DATASET).is_file()


def load_results(folder: Path | str) -> StudyResults:
    """Open a study, finished or not. Its data need not be there any more."""
    folder = Path(folder)
    if not has_started(folder):
        raise InputError(f"{folder} holds no study that has started. Choose a study's own folder.")
    plan = read_plan(folder / PLAN)
    dataset, versions = read_dataset(folder)
    results = summarise(folder, plan, dataset, versions, Checkpoints(folder, plan, dataset).load)
    marker = folder / _WRITTEN_UP
    # The first release left the marker empty.
    written_up = marker.exists() and marker.read_text() in ("", _plan_digest(plan))
    return replace(
        results, written_up=results.complete and written_up, external=kept_validations(results)
    )


def kept_validations(results: StudyResults) -> tuple[Validation, ...]:
    """The external validations that the study's folder holds now."""
    checkpoints = Checkpoints(results.folder, results.plan, results.dataset)
    return tuple(each for arm in results.plan.arms for each in checkpoints.validations(arm))


def mark_written_up(results: StudyResults) -> StudyResults:
    (results.folder / _WRITTEN_UP).write_text(_plan_digest(results.plan))
    return results.with_outputs(True, results.external)


def _plan_digest(plan: StudyPlan) -> str:
    return hashlib.sha256(plan.model_dump_json(exclude=_DATA_SETTINGS).encode()).hexdigest()


def _different(folder: Path, how: str) -> InputError:
    return InputError(f"{folder} holds a different study: {how}. Choose a new folder.")


def _write_dataset(path: Path, dataset: Dataset, versions: dict[str, str]) -> None:
    record = {"description": dataset.description.model_dump(mode="json"), "versions": versions}
    arrays = {name: getattr(dataset, name) for name in _DATASET_ARRAYS}
    _write(path, record, {name: array for name, array in arrays.items() if array is not None})


def read_dataset(folder: Path) -> tuple[Dataset, dict[str, str]]:
    """A study's dataset, and the versions of the software that began the study."""
    with _reading(folder / _DATASET) as (record, arrays):
        return Dataset(Description(**record["description"]), **arrays), record["versions"]


def _write_fold(path: Path, result: FoldResult, origin: dict[str, Any]) -> None:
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
    _write(path, record | {"origin": origin}, arrays)


def _read_fold(path: Path) -> tuple[FoldResult, dict[str, Any]]:
    with _reading(path) as (record, arrays):
        steps = {stage: _steps(stage, axes, arrays) for stage, axes in record.pop("axes").items()}
        record.update((name, arrays[name]) for name in _FOLD_ARRAYS)
        record.update((name, tuple(value)) for name, value in record.items() if type(value) is list)
        origin = record.pop("origin", {})
        return FoldResult(**record, steps=steps), origin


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
