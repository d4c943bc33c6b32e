"""A decision tree, a random forest, and bagged or boosted trees."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal, get_args

import numpy as np
from pydantic import Field
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.tree import DecisionTreeClassifier

from cadgui.arrays import Array
from cadgui.learn.classifiers.method import (
    Axis,
    Learners,
    Limit,
    Method,
    choice,
    count,
    log_count,
    log_scale,
    row_weights,
)
from cadgui.learn.frozen import Frozen

Kind = Literal["bagging", "adaboost", "logitboost", "gentleboost", "rusboost"]
_BOOSTING = get_args(Kind)[1:]
_WEAK_SPLITS = 10


class Tree(Method, frozen=True):
    splits: Limit = 0
    depth: Limit = 0
    criterion: Literal["gini", "entropy"] = "gini"
    min_samples_split: Annotated[int, Field(ge=2)] = 10

    def train(self, X: Array, y: Array, weights: Array, seed: int) -> Frozen:
        tree = _grow(
            np.asfortranarray(X, np.float32),
            y,
            weights[y],
            np.random.RandomState(seed),
            self.splits,
            criterion=self.criterion,
            max_depth=self.depth or None,
            min_samples_split=self.min_samples_split,
        )
        return _freeze([tree], [tree.value[:, 0]])

    def axes(self, X: Array) -> dict[str, Axis]:
        return {"splits": log_count(1, len(X) - 1), "criterion": choice(["gini", "entropy"])}


def _grow(
    X: Array, y: Array, sample_weight: Array, rng: np.random.RandomState, splits: int, **limits: Any
) -> Any:
    """scikit-learn's `tree_` structure, grown on float32 rows that it need not check again."""
    leaves = splits + 1 if splits else None
    tree = DecisionTreeClassifier(max_leaf_nodes=leaves, random_state=rng, **limits)
    return tree.fit(X, y, sample_weight, check_input=False).tree_


def _tree_seeds(seed: int, count: int) -> Array:
    """The seeds that scikit-learn's ensembles give their members."""
    return np.random.RandomState(seed).randint(2**31 - 1, size=count)


def _freeze(trees: Sequence[Any], values: Sequence[Array]) -> Frozen:
    """Join `tree_` structures. `values` is what each (node, class) adds."""
    sizes = [tree.node_count for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    left = np.concatenate([tree.children_left for tree in trees])
    right = np.concatenate([tree.children_right for tree in trees])
    arrays = {
        "roots": roots,
        "feature": np.concatenate([tree.feature for tree in trees]),
        "threshold": np.concatenate([tree.threshold for tree in trees]),
        "children": np.column_stack([left, right]) + np.repeat(roots, sizes)[:, None],
        "values": np.concatenate(values),
    }
    return Frozen("trees", {}, arrays)


class Forest(Method, frozen=True):
    trees: Learners = 100
    splits: Limit = 0
    predictors: Limit = 0
    """Features tried at each split; zero for the square root of their number."""

    def train(self, X: Array, y: Array, weights: Array, seed: int) -> Frozen:
        """The trees that `RandomForestClassifier` grows, without its costly set-up for each."""
        X, n, rng = np.asfortranarray(X, np.float32), len(y), np.random.RandomState()
        sample_weight = row_weights(y, weights)
        chances = None if sample_weight is None else sample_weight / sample_weight.sum()
        predictors = min(self.predictors, X.shape[1]) or "sqrt"
        trees = []
        for tree_seed in _tree_seeds(seed, self.trees):
            rng.seed(tree_seed)
            draws = np.bincount(rng.choice(n, n, p=chances), minlength=n)
            rng.seed(tree_seed)
            trees.append(_grow(X, y, draws, rng, self.splits, max_features=predictors))
        forest = _freeze(trees, [tree.value[:, 0] / self.trees for tree in trees])
        note = "There were fewer features than predictors, so each split tried them all."
        return replace(forest, note=note * (self.predictors > X.shape[1]))

    def axes(self, X: Array) -> dict[str, Axis]:
        return {"splits": log_count(1, len(X) - 1), "predictors": count(1, X.shape[1])}


class Ensemble(Method, frozen=True):
    method: Kind = "bagging"
    learners: Learners = 100
    splits: Limit = 0
    """Zero for no limit in bagging, and for ten in boosting."""
    predictors: Limit = 0
    rate: Annotated[float, Field(gt=0, le=1)] = 0.1

    def train(self, X: Array, y: Array, weights: Array, seed: int) -> Frozen:
        if self.method == "bagging":
            forest = Forest(trees=self.learners, splits=self.splits, predictors=self.predictors)
            return forest.train(X, y, weights, seed)
        boost = self._adaboost if self.method in ("adaboost", "rusboost") else self._gradient_boost
        return boost(X, y, weights, seed)

    def axes(self, X: Array) -> dict[str, Axis]:
        forest = Forest().axes(X)
        return {
            "method": choice(get_args(Kind)),
            "learners": log_count(10, 500),
            "splits": forest["splits"],
            "predictors": forest["predictors"].only_if("method", ["bagging"]),
            "rate": log_scale(1e-3, 1).only_if("method", _BOOSTING),
        }

    def _adaboost(self, X: Array, y: Array, weights: Array, seed: int) -> Frozen:
        """AdaBoost (SAMME). In RUSBoost, each tree sees equally many rows of every class."""
        X, k, rng = np.ascontiguousarray(X, np.float32), len(weights), np.random.RandomState()
        trees: list[Any] = []
        sample_weight, leaf_classes, alphas = weights[y], [], []
        for tree_seed in _tree_seeds(seed, self.learners):
            rng.seed(tree_seed)
            sample_weight = np.maximum(sample_weight / sample_weight.sum(), np.finfo(float).eps)
            seen = sample_weight
            if self.method == "rusboost":  # class weights on top would favour the rare class twice
                seen = sample_weight / weights[y] * _undersample(y, rng)
            tree = _grow(X, y, seen, rng, self.splits or _WEAK_SPLITS)
            leaf_class = tree.value[:, 0].argmax(axis=1)
            wrong = leaf_class[tree.apply(X)] != y
            error = np.average(wrong, weights=sample_weight)
            useful = error < 1 - 1 / k
            if trees and not useful:
                continue
            decisive = error == 0 or not useful
            trees.append(tree)
            leaf_classes.append(leaf_class)
            alphas.append(1 if decisive else self.rate * (np.log(1 / error - 1) + np.log(k - 1)))
            if decisive:
                break
            sample_weight = sample_weight * np.exp(alphas[-1] * wrong)
        votes = (k * np.eye(k) - 1) / (k - 1) / (sum(alphas) or 1)
        return _freeze(trees, [s * votes[c] for s, c in zip(alphas, leaf_classes, strict=True)])

    def _gradient_boost(self, X: Array, y: Array, weights: Array, seed: int) -> Frozen:
        """Gradient boosting on LogitBoost's loss, or on GentleBoost's, which needs two classes."""
        gentle = self.method == "gentleboost" and len(weights) == 2
        boosted = GradientBoostingClassifier(
            loss="exponential" if gentle else "log_loss",
            n_estimators=self.learners,
            learning_rate=self.rate,
            max_depth=None,
            max_leaf_nodes=(self.splits or _WEAK_SPLITS) + 1,
            init="zero",
            random_state=seed,
        ).fit(X, y, row_weights(y, weights))
        steps = self.rate * np.eye(boosted.estimators_.shape[1])
        trees = [(tree.tree_, c) for (_, c), tree in np.ndenumerate(boosted.estimators_)]
        frozen = _freeze([t for t, _ in trees], [t.value[:, 0] * steps[c] for t, c in trees])
        note = "GentleBoost needs two classes, so LogitBoost stood in."
        return replace(frozen, note=note * (self.method == "gentleboost" and not gentle))


def _undersample(y: Array, rng: np.random.RandomState) -> Array:
    """Which rows to keep so that every class has as many as the rarest."""
    counts, kept = np.bincount(y), np.zeros(len(y), bool)
    for c in range(len(counts)):
        kept[rng.permutation(np.flatnonzero(y == c))[: counts.min()]] = True
    return kept
