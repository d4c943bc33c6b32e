"""Running the folds that a study folder still lacks."""

import time
from pathlib import Path

from cadgui.progress import ProgressCallback
from cadgui.study.dataset import Dataset
from cadgui.study.events import FoldFinished
from cadgui.study.folder import load_folds, save_fold
from cadgui.study.parallel import run_tasks
from cadgui.study.plan import StudyPlan
from cadgui.study.summary import gather
from cadgui.study.validation import FitFinished, plan_fits, run_fit


class MissingFolds:
    def __init__(self, folder: Path, plan: StudyPlan, dataset: Dataset, shuffled: bool) -> None:
        self._folder, self._plan, self._dataset, self._shuffled = folder, plan, dataset, shuffled
        self._folds = {arm.name: load_folds(folder, arm, shuffled) for arm in plan.arms}
        done = {(arm, f.repeat, f.fold) for arm, folds in self._folds.items() for f in folds}
        self._fits = [
            fit
            for fit in plan_fits(plan, dataset)
            if (fit.arm.name, fit.repeat, fit.fold) not in done
        ]

    def __len__(self) -> int:
        return len(self._fits)

    def run(self, jobs: int | None, scheduler: str | None, report: ProgressCallback) -> None:
        """Save each fold as it finishes."""
        started, done = time.monotonic(), 0

        def pass_on(event: object) -> None:
            nonlocal started
            before = time.monotonic()
            report(event)
            started += time.monotonic() - before  # A pause says nothing of the pace.

        def receive(event: object) -> None:
            nonlocal done
            if not isinstance(event, FitFinished):
                return pass_on(event)
            save_fold(self._folder, event.arm, self._shuffled, event.result)
            folds = self._folds[event.arm.name]
            folds.append(event.result)
            done += 1
            left = len(self) - done
            seconds_left = (time.monotonic() - started) / done * left
            so_far = gather(event.arm, folds, self._plan, self._dataset)
            return pass_on(FoldFinished(so_far, done, left, seconds_left))

        compiled = all(
            fit.arm.classifier in ("knn", "svm") and fit.arm.tuner != "bayes" for fit in self._fits
        )
        run_tasks(run_fit, self._fits, jobs, scheduler, receive, frees_gil=compiled)
