"""The bucket of models: one genetic search finds ten classifiers, a second finds their features."""

from dataclasses import replace
from functools import partial

import numpy as np

from cadgui.arrays import Array, Mask
from cadgui.learn.arms import Parameters
from cadgui.learn.task import Selection, Task
from cadgui.search.coding import as_integer
from cadgui.search.driver import Moves, Optimiser, Search, Step, minimise
from cadgui.search.genetic import ga
from cadgui.search.parameters import Count, Limit, Population

GENES = 11


def bucket(
    task: Task, *, models: Count = 10, population: Population = 30, patience: Limit = 0
) -> Selection:
    """Return the best pair of classifier and feature subset. The models do not vote."""
    optimiser = partial(ga, population=population, patience=patience)
    members = _best_models(task, optimiser)[:models]
    width = task.training.width
    scorers = [member.scorer() for member in members]

    def take_turns(search: Search, size: int) -> Moves:
        """One GA a model, under one budget. A candidate is a mask, then its model's flag."""
        runs = {member: optimiser(search, width) for member in range(len(members))}
        batches = {member: next(run) for member, run in runs.items()}
        while batches:
            for member, masks in list(batches.items()):
                flags = np.tile(np.arange(len(members)) == member, (len(masks), 1))
                costs = yield np.hstack([masks, flags])
                try:
                    batches[member] = runs[member].send(costs)
                except StopIteration:
                    del batches[member]

    def cost(batch: Mask) -> Array:
        return task.subset_costs(scorers[batch[0, width:].argmax()], batch[:, :width])

    def record(step: Step) -> None:
        task.record("select", replace(step, best=step.best[:width]))

    size, budget = width + len(members), task.settings.evaluations
    best = minimise(take_turns, cost, size, budget, task.rng("select"), record).best
    support = best[:width] if best[:width].any() else np.ones(width, bool)
    winner = members[best[width:].argmax()]
    return Selection(support, model=(winner.classifier, winner.parameters))


def decode(genes: Mask, features: int) -> tuple[str, Parameters]:
    """Three bits of family, then two numbers of four bits."""
    family, a, b = (int(as_integer(part)) for part in np.split(genes, [3, 7]))
    C, gamma = 2.0 ** (a - 5), 2.0 ** (b - 8) / features
    rbf: tuple[str, Parameters] = "svm", {"kernel": "rbf", "C": C, "gamma": gamma}
    families: list[tuple[str, Parameters]] = [
        ("svm", {"kernel": "linear", "C": C}),
        rbf,
        rbf,
        ("svm", {"kernel": "cubic", "C": C, "gamma": gamma}),
        ("naive-bayes", {}),
        ("knn", {"k": 2 * a + 1}),
        ("tree", {"depth": a + 1}),
        ("forest", {}),
    ]
    return families[family]


def _best_models(task: Task, optimiser: Optimiser) -> list[Task]:
    """Every distinct model that the search tried on all features, best first."""
    everything = np.ones(task.training.width, bool)
    tried: dict[str, tuple[float, Task]] = {}

    def cost_of(genes: Mask) -> float:
        classifier, parameters = model = decode(genes, len(everything))
        if repr(model) not in tried:
            member = replace(task, classifier=classifier, parameters=parameters)
            tried[repr(model)] = member.scorer().costs(everything, task.cost)[0], member
        return tried[repr(model)][0]

    def cost(batch: Mask) -> Array:
        return np.array([cost_of(genes) for genes in batch])

    budget = task.settings.tuner_budget("ga")
    minimise(optimiser, cost, GENES, budget, task.rng("tune"), partial(task.record, "tune"))
    return [member for _, member in sorted(tried.values(), key=lambda pair: pair[0])]
