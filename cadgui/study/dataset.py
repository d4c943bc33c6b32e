"""The labelled rows that a study learns from."""

import hashlib
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from pathlib import Path

import numpy as np

from cadgui.arrays import Array
from cadgui.data.columns import describe_columns
from cadgui.features.recipes import Recipe
from cadgui.model.card import Record
from cadgui.study.audit.findings import Audit
from cadgui.study.columns import (
    TEST,
    StudyColumns,
)

NO_LABEL = "It has no label."


class LeftOut(Record):
    case: str
    reason: str


class CaseWarning(Record):
    case: str
    text: str


class RecipeFeatures(Record):
    """Where a recipe's features lie among a dataset's."""

    recipe: Recipe
    start: int
    stop: int


class Description(Record):
    """A dataset's names, origin and audit: everything but its arrays."""

    feature_names: tuple[str, ...]
    classes: tuple[str, ...]
    """Of two, the second is the positive one."""
    cases: tuple[str, ...]
    source_rows: tuple[int, ...]
    """Each row's place in the data as it was read; the audit's rows count that way too."""
    patients: tuple[str, ...] | None = None
    column_roles: dict[str, str] = {}
    """In words, for the columns that are not features."""
    notes: tuple[str, ...] = ()
    """What was passed over in reading the data."""
    recipe: Recipe | None = None
    unit: str | None = None
    modalities: tuple[str, ...] = ()
    audit: Audit | None = None
    left_out: tuple[LeftOut, ...] = ()
    warnings: tuple[CaseWarning, ...] = ()
    """What was assumed in reading and measuring the cases that are used."""
    seen_by_network: int = 0
    """How many of the cases are training images of a network that outlined or measured them."""
    name: str = ""
    """Of the data's file or folder."""
    date: str = ""
    """When that was last changed."""
    columns: StudyColumns = StudyColumns()
    arm_recipes: dict[str, RecipeFeatures] = {}
    """By `Arm.recipe_name`. Their features follow those of the study's own recipe."""

    def measured_with(self, recipe_name: str) -> tuple[Recipe | None, range]:
        """An arm's recipe and the places of its features. Without a name, the study's own."""
        if recipe_name:
            own = self.arm_recipes[recipe_name]
            return own.recipe, range(own.start, own.stop)
        end = len(self.feature_names) - len(self.columns.clinical_features)
        return self.recipe, range(
            min([end, *(r.start for r in self.arm_recipes.values() if r.start)])
        )

    @property
    def columns_described(self) -> list[str]:
        """Which of the data's columns are features, and what became of the others."""
        measured = () if self.recipe else self.feature_names[: len(self.measured_with("")[1])]
        return describe_columns(self.column_roles, measured)


@dataclass(frozen=True, eq=False)
class Dataset:
    description: Description
    values: Array
    """(rows, features), NaN where missing."""
    labels: Array
    """(rows,) indices into the classes."""
    groups: Array
    """(rows,) numbers from 0. Rows of one patient, and duplicates, share one, and so a fold."""
    copies: Array | None = None
    """(copies, rows, features): other versions of each row, for training only."""
    image_hashes: Array | None = None
    """(images, 32), by which a model recognises its training images."""
    image_rows: Array | None = None
    """(images,) the row that each belongs to. An outline on several slices has several."""
    retests: Array | None = None
    """(outlines, rows, features): each row under other outlines, for the ICC; NaN where unknown."""

    @property
    def tested_rows(self) -> Array:
        """The rows that get a held-out prediction: all of them, except under a fixed split."""
        split = self.description.columns.split
        return split.rows(TEST) if split else np.arange(len(self.labels))

    @property
    def classes(self) -> tuple[str, ...]:
        return self.description.classes

    @property
    def class_counts(self) -> dict[str, int]:
        counts = np.bincount(self.labels, minlength=len(self.classes))
        return dict(zip(self.classes, counts.tolist(), strict=True))

    @property
    def patient_count(self) -> int:
        """Patients whom a duplicate links count as one."""
        return len(np.unique(self.groups))

    @property
    def tensor_shape(self) -> tuple[int, ...] | None:
        return self.description.recipe.tensor_shape if self.description.recipe else None

    def shuffled(self, seed: int) -> "Dataset":
        """Return a copy with the labels permuted between patients, whose rows keep one label."""
        _, first_rows, patient = np.unique(self.groups, return_index=True, return_inverse=True)
        labels = np.random.default_rng(seed).permutation(self.labels[first_rows])
        return replace(self, labels=labels[patient])

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the features, classes, labels, patient groups and design."""
        digest = hashlib.sha256(repr((self.description.feature_names, self.classes)).encode())
        columns = self.description.columns
        for part in (*columns.clinical, *columns.design.items()):
            digest.update(repr(part).encode())
        for array in (self.values, self.labels, self.groups, self.copies, self.retests):
            if array is not None:
                digest.update(np.ascontiguousarray(array, float).data)
        return digest.hexdigest()


def data_name(data: Path) -> str:
    """Most manifests are called `cases.csv`, and their folder says more."""
    return data.resolve().parent.name if data.stem == "cases" else data.resolve().name


def last_changed(data: Path) -> str:
    return date.fromtimestamp(data.stat().st_mtime).isoformat()
