"""Running a selector by name."""

from dataclasses import replace
from inspect import isgeneratorfunction

import numpy as np

from cadgui.arrays import Mask
from cadgui.learn.arms import Parameters
from cadgui.learn.catalogue import SELECTORS
from cadgui.learn.selectors.ranking import separation, top
from cadgui.learn.task import Task


def select(task: Task, name: str, parameters: Parameters) -> Mask:
    """The chosen columns: at least one."""
    method = SELECTORS.bind(name, parameters)
    stand_in = task.settings.subset_classifier
    scoring = replace(task, classifier=stand_in, parameters={}) if stand_in else task
    support = scoring.search(method) if isgeneratorfunction(method) else method(scoring)
    task.reselect = scoring.reselect
    return support if support.any() else top(separation(task.training.X, task.training.y), 1)


def keep_all(task: Task) -> Mask:
    return np.ones(task.training.width, bool)
