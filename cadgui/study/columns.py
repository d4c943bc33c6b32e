"""The columns that a study keeps beside its features: its design, subgroups and comparators."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from cadgui.arrays import Array
from cadgui.column_names import match_columns, plain_name, spaced_name
from cadgui.data.cases import CaseList
from cadgui.data.clinical import MOST_CATEGORIES, ClinicalColumn, column_numbers
from cadgui.data.columns import tidy_labels
from cadgui.data.roles import PositiveClassNeeded, Roles, order_classes
from cadgui.data.tables import FeatureTable
from cadgui.errors import InputError
from cadgui.model.card import Record
from cadgui.phrases import counted, listed
from cadgui.text.numbers import is_number

TRAIN, TEST = "train", "test"
LESION_SIZE = "lesion size"
_SIDES = {"train": TRAIN, "training": TRAIN, "test": TEST, "testing": TEST}
_MOST_NUMBERED_GROUPS = 10
_RADS = re.compile(r"rads\b|\b(bi|li|pi|ti)rad")  # But not a radiomics "rad score".
_GRADE = re.compile(r"(?:[a-z][a-z -]*?)?(\d+) ?([a-dx]?)")
"""Such as 4b, BI-RADS 4B or T2."""
_SIZE_NAMES = (
    "(original)?shape(mesh|voxel)?volume|morph(ology)?vol(ume|approx)",
    "(original)?shape(2d)?((mesh|pixel)surface|area(mm2|px))",
    "(lesion|tumou?r|nodule|mass)?(volume|area|size|diameter)(mm|cm|ml)?[23]?|areamean|meanarea",
)
"""The plain names of a table's columns of lesion size, the best first."""


class Grouping(Record):
    column: str
    values: tuple[str, ...]
    """By row. Empty where unknown."""

    @property
    def names(self) -> list[str]:
        return sorted(set(self.values) - {""})

    def rows(self, name: str) -> Array:
        return np.flatnonzero(np.array(self.values) == name)


class Comparator(Record):
    name: str
    scores: tuple[float | None, ...]
    """By row, higher for the positive class. None where unknown."""
    note: str = ""
    """How it was measured or ordered."""

    def reversed(self) -> "Comparator":
        scores = tuple(None if score is None else -score for score in self.scores)
        return Comparator(name=f"reversed {self.name}", scores=scores)


class StudyColumns(Record):
    clinical: tuple[ClinicalColumn, ...] = ()
    """Their features are the dataset's last."""
    split: Grouping | None = None
    hold_out: Grouping | None = None
    harmonise: Grouping | None = None
    subgroups: tuple[Grouping, ...] = ()
    """Sites are among them."""
    comparators: tuple[Comparator, ...] = ()
    cautions: tuple[str, ...] = ()

    @property
    def clinical_features(self) -> list[str]:
        return [name for column in self.clinical for name in column.feature_names]

    @property
    def design(self) -> dict[str, Grouping]:
        """Those that decide what is fitted, by role."""
        roles = {"split": self.split, "hold_out": self.hold_out, "harmonise": self.harmonise}
        return {role: grouping for role, grouping in roles.items() if grouping}


def unplaced(data: CaseList | FeatureTable, roles: Roles) -> dict[int, str]:
    """The rows that lack a split or a site, each with the reason to leave it out."""
    return {
        row: f"It has no {column}."
        for role, column, cells in _named(data, roles, range(len(data.names)))
        if role in ("split", "hold_out", "harmonise")
        for row, value in enumerate(tidy_labels(cells))
        if not value
    }


def read_columns(
    data: CaseList | FeatureTable, roles: Roles, rows: Sequence[int]
) -> tuple[StudyColumns, Array]:
    """Return the named columns of these rows, and their clinical features: (rows, features)."""
    if roles.split and roles.hold_out:
        raise InputError("Choose one design: a fixed split, or each site left out in turn.")
    clinical: dict[str, tuple[ClinicalColumn, Array]] = {}
    named = list(_named(data, roles, rows))
    design = {role: _split(column, cells) for role, column, cells in named if role == "split"}
    training = design["split"].rows(TRAIN) if design else range(len(rows))
    subgroups, comparators, cautions = {}, {}, {}
    for role, column, cells in named:
        if role in ("clinical", "categorical"):
            read = ClinicalColumn.of(column, [cells[r] for r in training], role == "categorical")
            unseen = {cell for cell in set(cells) if read.lacks_category(cell)}
            clinical[column] = read, read.encode(["" if c in unseen else c for c in cells])
            if unseen:
                cautions[column] = (
                    f"No training case has {listed(sorted(unseen))} as {column}, so that counts as "
                    "missing in the test cases, and the model refuses it."
                )
        elif role in ("hold_out", "harmonise"):
            design[role] = subgroups[column] = _grouping(column, tidy_labels(cells), 2)
        elif role == "subgroups":
            subgroups.setdefault(column, _subgroups(column, cells))
        elif role == "comparators":
            comparators[column] = _comparator(column, cells, roles.positive)
    columns = StudyColumns(
        clinical=tuple(column for column, _ in clinical.values()),
        subgroups=tuple(subgroups.values()),
        comparators=tuple(comparators.values()),
        cautions=tuple(cautions.values()),
        **design,
    )
    return columns, np.hstack([np.empty((len(rows), 0)), *(v for _, v in clinical.values())])


def size_of_outlines(sizes: Array, is_3d: bool) -> tuple[Comparator, ...]:
    """From (rows, 2) sizes in pixels and in millimetres. Empty where there are no outlines."""
    pixels, millimetres = sizes.T
    if np.isnan(pixels).all():
        return ()
    is_scaled = (np.isnan(millimetres) == np.isnan(pixels)).all()
    units = ("volume in voxels", "volume in mm³") if is_3d else ("area in pixels", "area in mm²")
    note = f"the outline's {units[bool(is_scaled)]}"
    return (_of_numbers(LESION_SIZE, millimetres if is_scaled else pixels, note),)


def size_in_table(names: Sequence[str], values: Array) -> tuple[Comparator, ...]:
    """The feature whose name says that it is the lesion's size, if there is one."""
    for pattern in _SIZE_NAMES:
        for column, name in enumerate(names):
            if re.fullmatch(pattern, plain_name(name)):
                return (_of_numbers(LESION_SIZE, values[:, column], f"the column {name}"),)
    return ()


def _named(
    data: CaseList | FeatureTable, roles: Roles, rows: Sequence[int]
) -> Iterator[tuple[str, str, list[str]]]:
    """Each named role, with its column as the data spells it and that column's cells."""
    for role, name in roles.named:
        column = match_columns([name], data.column_roles)[name]
        cells = data.text(column)
        yield role, column, [cells[row] for row in rows]


def _split(column: str, cells: list[str]) -> Grouping:
    given = [cell.casefold() for cell in tidy_labels(cells)]
    sides = tuple(_SIDES.get(re.sub("[ _-]?(set|cohort)$", "", value), value) for value in given)
    if set(sides) != {TRAIN, TEST}:
        raise InputError(
            f"The split column {column!r} must hold {TRAIN} and {TEST}, and nothing else. It has "
            f"{listed(sorted(set(given))) or 'no value'}. Empty a case's cell to leave it out."
        )
    return Grouping(column=column, values=sides)


def _grouping(column: str, values: list[str], fewest: int) -> Grouping:
    grouping = Grouping(column=column, values=tuple(values))
    if not fewest <= (count := len(grouping.names)) <= MOST_CATEGORIES:
        raise InputError(
            f"The column {column!r} has {counted(count, 'different value')}, and its role takes "
            f"{fewest} to {MOST_CATEGORIES}."
        )
    return grouping


def _subgroups(column: str, cells: list[str]) -> Grouping:
    """A measurement, such as age, is cut at its median."""
    values = tidy_labels(cells)
    if sum(map(is_number, set(values) - {""})) > _MOST_NUMBERED_GROUPS:
        numbers = column_numbers(column, cells)
        median = np.nanmedian(numbers)
        halves = [numbers <= median, numbers > median]
        values = np.select(halves, [f"{median:g} or less", f"over {median:g}"], "").tolist()
    return _grouping(column, values, 1)


def _comparator(column: str, cells: list[str], positive: str | None) -> Comparator:
    """Numbers, grades such as 4a, or two verdicts such as benign and malignant."""
    values, note = tidy_labels(cells), ""
    if incomplete := {v for v in values if _is_incomplete(column, v)}:
        values = ["" if value in incomplete else value for value in values]
        note = "0 (incomplete) counts as no score"
    names = sorted(set(values) - {""})
    if not names:
        raise InputError(f"The comparator {column!r} is empty for these cases.")
    if all(map(is_number, names)) or sum(map(is_number, names)) > _MOST_NUMBERED_GROUPS:
        return _of_numbers(column, column_numbers(column, values), note)
    grades = {name: _GRADE.fullmatch(name.casefold()) for name in names}
    keys = {name: (int(grade[1]), grade[2]) for name, grade in grades.items() if grade}
    if len(keys) < len(names):
        is_verdict = (positive or "").strip().casefold() in map(str.casefold, names)
        try:
            verdicts = (
                order_classes(names, positive if is_verdict else None) if len(names) == 2 else ()
            )
        except PositiveClassNeeded:
            verdicts = ()
        if not verdicts:
            raise InputError(
                f"The comparator {column!r} has no evident order: {listed(names)}. "
                "Give numbers, or grades such as 4a, that rise with the risk."
            )
        keys = {name: (place, "") for place, name in enumerate(verdicts)}
    ranks = sorted(set(keys.values()))
    scores = tuple(float(ranks.index(keys[value])) if value else None for value in values)
    order = f"in the order {', '.join(sorted(names, key=keys.__getitem__))}"
    return Comparator(name=column, scores=scores, note="; ".join(filter(None, (order, note))))


def _is_incomplete(column: str, value: str) -> bool:
    """Category 0 of BI-RADS and its like, however it is spelt."""
    grade = _GRADE.fullmatch(value.casefold())
    return bool(grade and int(grade[1]) == 0 and _RADS.search(spaced_name(f"{column} {value}")))


def _of_numbers(name: str, numbers: Array, note: str) -> Comparator:
    scores = tuple(value if np.isfinite(value) else None for value in numbers.tolist())
    return Comparator(name=name, scores=scores, note=note)
