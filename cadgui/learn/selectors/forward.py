"""Sequential forward selection."""

import numpy as np

from cadgui.arrays import Mask
from cadgui.learn.selectors.filters import correlation_ratio, top
from cadgui.learn.task import Task
from cadgui.search.driver import Moves, Search

ROUNDS = 10


def sfs(task: Task) -> Mask:
    """Where the budget cannot cover ten rounds, only the best-separating features are tried."""
    training = task.training
    affordable = max(task.settings.evaluations // ROUNDS, ROUNDS)
    if affordable < training.width:
        task.notes.append(f"The budget let it try only the {affordable} best single features.")
    return task.search(forward, among=top(correlation_ratio(training.X, training.y), affordable))


def forward(search: Search, size: int) -> Moves:
    """Add the bit that lowers the cost most, the first winning ties, until none does."""
    chosen, cost = np.zeros(size, bool), np.inf
    while not chosen.all():
        trials = chosen | (np.flatnonzero(~chosen)[:, None] == np.arange(size))
        costs = yield trials
        if costs.min() >= cost - 1e-6:
            return
        chosen, cost = trials[costs.argmin()], costs.min()
