"""Running a tuner by name."""

from dataclasses import replace

import numpy as np
from sklearn.preprocessing import StandardScaler

from cadgui.arrays import Array
from cadgui.learn.arms import Parameters
from cadgui.learn.catalogue import TUNERS
from cadgui.learn.classifiers.space import Space
from cadgui.learn.task import Task
from cadgui.search.driver import Step, minimise


def tune(task: Task, name: str, parameters: Parameters) -> Parameters:
    """The classifier's parameters: those that the task fixes, and the best found for the rest."""
    optimiser = TUNERS.bind(name, parameters)
    if optimiser.func is untuned:
        return task.parameters
    space = Space(task.classifier, task.parameters, StandardScaler().fit_transform(task.training.X))
    if not space.dimensions:
        return task.parameters
    scorer = task.scorer()
    known: dict[str, float] = {}

    def cost(points: Array) -> Array:
        # Many points can mean the same whole numbers and categories.
        settings = [space.decode(point) for point in points]
        new = {key: chosen for chosen in settings if (key := repr(chosen)) not in known}
        known.update(zip(new, scorer.parameter_costs(new.values(), task.cost), strict=True))
        return np.array([known[repr(chosen)] for chosen in settings])

    ticks = np.linspace(0, 1, 5).tolist()
    axes = {parameter: tuple(map(axis.value, ticks)) for parameter, axis in space.axes.items()}

    def record(step: Step) -> None:
        task.record("tune", replace(step, axes=axes))

    budget = task.settings.tuner_budget(name)
    last = minimise(
        optimiser, cost, space.dimensions, budget, task.rng("tune"), record, space.encode
    )
    return space.decode(last.best)


def untuned() -> None:
    """Stands in the catalogue for the absence of a tuner."""
