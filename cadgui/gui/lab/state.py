"""The parts of the Lab's state, which only the controller changes. No Qt here."""

import time
from collections import defaultdict, deque
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Self

from cadgui.data.cases import CaseList
from cadgui.data.roles import NAMED_ROLES, Roles
from cadgui.data.tables import FeatureTable
from cadgui.features.recipes import AUTO
from cadgui.learn.frozen import NOT_STORABLE
from cadgui.progress import Progress
from cadgui.search.driver import Step
from cadgui.study.cautions import data_cautions, design_cautions
from cadgui.study.dataset import Dataset
from cadgui.study.events import FoldFinished, Searching
from cadgui.study.external import Validation
from cadgui.study.plan import StudyPlan
from cadgui.study.results import STAGES, ArmResult, StudyResults
from cadgui.study.statistics.curves import Convergence, convergence
from cadgui.study.storage import Checkpoints

FoldKey = tuple[int, int]
"""(repeat, fold)"""
MISLEADING = "These figures may mislead."
STAGE_TITLES = {"select": "Feature selection", "tune": "Tuning"}
_RATE_SECONDS = 3
_NONE_IS_OFF = {*NAMED_ROLES, "table", "test_share", "icc", "redundancy"}
_FOLDS_FINISHED = "Folds finished"


class Phase(Enum):
    """What the Lab is doing with a study."""

    IDLE = auto()
    OPENING = auto()
    QUEUED = auto()
    """Run was pressed before the data was ready."""
    STARTING = auto()
    RUNNING = auto()
    PAUSED = auto()
    STOPPING = auto()


@dataclass(frozen=True, eq=False)
class Preview:
    """The data as it was read, before any feature is extracted."""

    data: CaseList | FeatureTable | None = None
    column_roles: dict[str, str] = field(default_factory=dict)
    """Known even where the data cannot be read with its roles, so that they can be corrected."""
    stamps: dict[Path, object] = field(default_factory=dict)
    """The size and time of each file that the data was read from."""


@dataclass(frozen=True, eq=False)
class _Source:
    """Data that is being read while it has `progress`, and then has a result or a `problem`."""

    path: Path | None = None
    preview: Preview = Preview()
    progress: Progress | None = None
    problem: str = ""

    def after(self, event: Preview | Progress) -> Self:
        if isinstance(event, Preview):
            return replace(self, preview=event)
        return replace(self, progress=self.progress and event)


@dataclass(frozen=True, eq=False)
class DataState(_Source):
    dataset: Dataset | None = None
    saved: bool = False
    """Whether the dataset is a saved study's, not read from the data as it is now."""

    @property
    def is_table(self) -> bool:
        """False too while nothing has been read."""
        return bool(self.preview.data or self.dataset) and not self.has_images

    @property
    def has_images(self) -> bool:
        extracted = self.dataset is not None and self.dataset.description.recipe is not None
        return extracted or isinstance(self.preview.data, CaseList)

    def is_stale(self, resuming: bool) -> bool:
        """Whether the files must be read again before a run.

        A saved dataset serves only to resume its study, or where its files have gone.
        """
        if self.saved:
            return not resuming and bool(self.path and self.path.exists())
        return not self.progress and self.preview.stamps != file_stamps(self.preview.stamps)


@dataclass(frozen=True, eq=False)
class ExternalState(_Source):
    roles: Roles = field(default_factory=Roles)
    model: str | None = None
    """A shipped model's name or a file. None is the arm in focus."""
    arm: tuple[Path, str] | None = None
    """The study's folder and the arm that were in focus, if that is the model."""
    subject: str = ""
    """The model and the data, in words."""
    validation: Validation | None = None


class LiveStudy:
    """A study's results and searches, kept up to date from its events while it runs."""

    def __init__(self, results: StudyResults, picked: str | None = None, fits: int = 0) -> None:
        """`fits` is the number of folds, over all arms, that this run has yet to fit."""
        self.results = results
        self.names = [arm.name for arm in results.plan.arms]
        self.arms = {arm.name: arm for arm in results.arms}
        self.picked = picked if picked in self.names else None
        """The arm that the user clicked."""
        self.watched: tuple[str, FoldKey] | None = None
        """A search under way. It is followed to its end, so the view does not flit about."""
        self.progress = Progress("Starting the workers")
        self.seconds_left: float | None = None
        self._fits = fits
        self._searches: dict[tuple[str, str], dict[FoldKey, list[Step]]] = defaultdict(dict)
        self._curves: dict[tuple[str, str], Convergence] = {}
        self._recent: deque[tuple[float, int]] = deque()
        self._counting_since = time.monotonic()
        for arm in results.arms:
            self._take_searches(arm)

    @property
    def chosen(self) -> str:
        """The arm in focus: the one picked, else the best, else one being searched."""
        best = self.results.best
        if self.picked:
            return self.picked
        if best and self.results.complete:
            return best.name
        searched = (name for name, arm in self.arms.items() if arm.folds[0].steps)
        return self.watched[0] if self.watched else next(searched, self.names[0])

    @property
    def search_shown(self) -> str:
        """The arm in focus or, if it was not picked and did not search, the last that did."""
        searched = [name for name in self.names if any(self.searches(name, it) for it in STAGES)]
        return (
            self.chosen if self.picked or self.chosen in searched or not searched else searched[-1]
        )

    @property
    def chosen_result(self) -> ArmResult | None:
        return self.arms.get(self.chosen)

    @property
    def folds(self) -> list[FoldKey]:
        """Each arm's fits. The optimistic protocol searches once a repeat, on every row."""
        plan = self.results.plan
        return list(
            product(range(plan.repeats), range(1 if plan.optimistic else self.results.outer_folds))
        )

    @cached_property
    def cautions(self) -> list[str]:
        """What must be read beside every arm's figures: the gravest first."""
        results, audit = self.results, self.results.dataset.description.audit
        serious = [each.text for each in audit.findings if each.serious] if audit else []
        misleading = [f"{MISLEADING} {text}" for text in serious]
        return [*misleading, *design_cautions(results), *data_cautions(results.dataset)]

    def unlike(self, plan: StudyPlan, dataset: Dataset | None) -> list[str]:
        """Name what this study had that `plan` and its data do not have."""
        own = self.results.dataset
        was, now = _settings(self.results.plan), _settings(plan)
        if plan.recipe == AUTO:  # A study records the recipe that this stood for.
            now["recipe"] = was["recipe"]
        changed = [f"{name} {_in_words(was[name], name)}" for name in was if was[name] != now[name]]
        if not all(arm in plan.arms for arm in self.results.plan.arms):
            changed.append("other arms")
        if dataset and dataset.fingerprint != own.fingerprint:
            changed.append(f"the data as it was then ({len(own.labels):,} cases)")
        return changed

    def is_complete(self, arm: str) -> bool:
        return arm in self.arms and self.arms[arm].complete

    @property
    def why_no_model(self) -> str:
        """Why the arm in focus gives no model file; empty if it gives one."""
        arm, results = self.chosen_result, self.results
        if not (arm and arm.complete):
            return "This arm has not finished."
        if not arm.is_storable:
            return NOT_STORABLE
        if arm.arm.own_methods:
            checkpoints = Checkpoints(results.folder, results.plan, results.dataset)
            if not checkpoints.own_model(arm.arm).exists():
                return "This arm's model needs your own code. Run the study to its end."
        return ""

    def searches(self, arm: str, stage: str) -> dict[FoldKey, list[Step]]:
        return self._searches[arm, stage]

    def curve(self, arm: str, stage: str) -> Convergence | None:
        searches = self.searches(arm, stage)
        if searches and (arm, stage) not in self._curves:
            self._curves[arm, stage] = convergence(list(searches.values()))
        return self._curves.get((arm, stage))

    def evaluations_per_second(self) -> float:
        now = time.monotonic()
        while self._recent and self._recent[0][0] < now - _RATE_SECONDS:
            self._recent.popleft()
        seconds = min(_RATE_SECONDS, max(now - self._counting_since, 0.1))
        return sum(count for _, count in self._recent) / seconds

    def follow(self, event: object) -> bool:
        """Take in a running study's event, and return whether it finished a fold."""
        if isinstance(event, Searching) and event.steps:
            self._add_steps(event)
            if not self.progress.total:
                self.progress = Progress(_FOLDS_FINISHED, 0, self._fits)
        elif isinstance(event, FoldFinished):
            self.arms[event.arm.name] = event.arm
            self._take_searches(event.arm)
            self.progress = Progress(_FOLDS_FINISHED, event.fits_done, self._fits)
            self.seconds_left = event.seconds_left
        elif isinstance(event, Progress):
            self.progress, self.seconds_left = event, None
        return isinstance(event, FoldFinished)

    def _add_steps(self, event: Searching) -> None:
        fold = event.repeat, event.fold
        steps = self.searches(event.arm, event.stage).setdefault(fold, [])
        before = steps[-1].evaluations if steps else 0
        steps += event.steps
        self._recent.append((time.monotonic(), steps[-1].evaluations - before))
        self._curves.pop((event.arm, event.stage), None)
        if not self.watched or self._is_finished(*self.watched):
            self.watched = event.arm, fold

    def _is_finished(self, arm: str, fold: FoldKey) -> bool:
        return arm in self.arms and any((f.repeat, f.fold) == fold for f in self.arms[arm].folds)

    def _take_searches(self, arm: ArmResult) -> None:
        for fold in arm.folds:
            for stage, steps in fold.steps.items():
                if steps:
                    self.searches(arm.name, stage)[fold.repeat, fold.fold] = list(steps)
                    self._curves.pop((arm.name, stage), None)


def file_stamps(paths: Iterable[Path | None]) -> dict[Path, object]:
    """Return each file's size and time, or None if it is not there."""
    stamps: dict[Path, object] = {}
    for path in filter(None, paths):
        stamps[path] = None
        with suppress(OSError):
            status = path.stat()
            stamps[path] = status.st_size, status.st_mtime_ns
    return stamps


def _settings(plan: StudyPlan) -> dict[str, object]:
    """Return the settings that decide a study's results, but for its data and arms."""
    fields = plan.settings({"format", "summary", "credit", "data", "arms", "shuffled_control"})
    fields |= fields.pop("roles")
    return {name.replace("_", " "): value for name, value in fields.items()}


def _in_words(value: object, setting: str) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, tuple):
        return ", ".join(value) or "none"
    if value is None:
        return "none" if setting.replace(" ", "_") in _NONE_IS_OFF else "automatic"
    return str(value)
