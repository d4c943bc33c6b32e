"""Feature tables: one row for each case, and only measurements as features."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from cadgui.arrays import Array, Mask
from cadgui.column_names import match_columns
from cadgui.data.columns import DIAGNOSTICS, find_column, has_role, why_no_feature
from cadgui.data.identifiers import LIKE_IDENTIFIERS, find_identifiers, is_named_as_identifier
from cadgui.data.labels import read_labels
from cadgui.data.roles import Roles
from cadgui.data.sheets import Sheet
from cadgui.errors import InputError
from cadgui.phrases import counted, listed
from cadgui.text.numbers import MISSING, decimal_marks, find_words, is_number, read_numbers

MISSING_CODES = (9999, 999)
"""With either sign."""
TEXT = "not used: text"
"""The role of a column of words."""

_FEWEST_BESIDE_A_CODE = 10


@dataclass(frozen=True, eq=False)
class FeatureTable:
    names: list[str]
    labels: list[str] | None
    """An empty label is an unlabelled case."""
    patients: list[str] | None
    feature_names: list[str]
    values: Array
    """(cases, features) floats, NaN where missing."""
    column_roles: dict[str, str]
    problems: list[str]
    """For each case, why it has no usable features; empty for the others."""
    notes: tuple[str, ...] = ()
    unused: dict[str, list[str]] = field(default_factory=dict)
    """The text of the columns that are not among `values`, such as a site or a date."""
    identities: dict[str, list[str]] = field(default_factory=dict)
    """The text of the columns that give the names, the labels and the patients."""

    def text(self, column: str) -> list[str]:
        """The cells of one of `column_roles` that is not among `values`."""
        return (self.unused | self.identities)[column]

    @property
    def doubtful_columns(self) -> list[str]:
        """Unused columns that another table, or version 0.1.0, may have given a model."""
        roles = LIKE_IDENTIFIERS, DIAGNOSTICS
        return [column for column, role in self.column_roles.items() if role in roles]

    def including(self, wanted: Iterable[str]) -> "FeatureTable":
        """Return the table with those unused columns as features that a saved model asks for."""
        found = match_columns(wanted, [*self.feature_names, *self.unused]).values()
        added = [column for column in found if _are_numbers(self.unused.get(column, []))]
        texts = np.array([self.unused[column] for column in added], object)
        lines = np.arange(len(self.names)) + 1
        numbers = [read_numbers(cells, lines, decimal_marks(texts)) for cells in texts]
        values = np.column_stack([self.values, *numbers])
        return replace(self, feature_names=[*self.feature_names, *added], values=values)


def read_table(sheet: Sheet, roles: Roles, needed: Sequence[str] | None = None) -> FeatureTable:
    """Refuses a word among numbers, unless the columns `needed` by a model are given.

    In those columns it is then its row's problem, and in the others a missing value.
    """
    name_column = find_column(sheet.columns, "id") or _unnamed_id_column(sheet)
    known = read_labels(sheet, roles, name_column)
    column_roles = {c: why_no_feature(c) or "feature" for c in sheet.columns}
    column_roles |= dict.fromkeys(sheet.declared, "not used: the file marks it as no feature")
    named = roles.in_words(sheet.columns)
    identities = ({name_column: "case name"} if name_column else {}) | known.column_roles
    column_roles |= named | identities
    candidates = [i for i, role in enumerate(column_roles.values()) if role == "feature"]
    marks = decimal_marks(sheet.cells.text[:: len(sheet.cells.text) // 200 + 1][:, candidates])
    asked = set(match_columns(needed or (), sheet.columns).values())
    numbers: dict[str, tuple[Array, Array]] = {}
    faults: dict[int, str] = {}
    for index in candidates:
        column = sheet.columns[index]
        values, words = _read_column(sheet, index, marks, is_needed=column in asked)
        if words and needed is None:
            raise InputError(words[min(words)])
        if words and column in asked:
            faults = words | faults
        if values is None or not (words or np.isfinite(values).any()):
            column_roles[column] = TEXT if values is None else "not used: empty"
        else:
            numbers[column] = sheet.cells.text[:, index], values
    column_roles |= find_identifiers(numbers, sheet.columns[0])
    features = {c: column for c, column in numbers.items() if column_roles[c] == "feature"}
    if features:
        _check_complete(sheet, sheet.columns.index(list(features)[-1]))
    elif not (roles.clinical or roles.categorical):
        raise InputError("It has neither an `image` column nor any column of measurements.")
    none = np.empty((len(sheet.cells.text), 0))
    values = np.column_stack([none, *(values for _, values in features.values())])
    values[np.isinf(values) | missing_codes(values)] = np.nan
    return FeatureTable(
        [name or f"row {number}" for number, name in enumerate(sheet.text(name_column), 1)],
        known.labels if any(known.labels) else None,
        known.patients if any(known.patients) else None,
        list(features),
        values,
        column_roles,
        [faults.get(row, problem) for row, problem in enumerate(_problems(sheet, values))],
        (*sheet.notes, *known.notes, *_notes(sheet, column_roles, values, marks)),
        {
            c: sheet.text(c)
            for c, role in column_roles.items()
            if role.startswith("not used") or c in named
        },
        {column: sheet.text(column) for column in identities},
    )


def missing_codes(values: Array) -> Mask:
    """Where 999, -999 or the like stands in a column whose other values come nowhere near it."""
    coded = np.isin(values, np.negative(MISSING_CODES))
    coded &= ~((values < -100) & ~coded).any(axis=0)
    for code in MISSING_CODES:
        found = values == code
        if found.any():
            others = np.isfinite(values) & ~found & ~coded
            is_near = (others & (abs(values) > code / 8)).any(axis=0)
            coded |= found & ~is_near & (others.sum(axis=0) >= _FEWEST_BESIDE_A_CODE)
    return coded


def _are_numbers(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell.lower() not in MISSING]
    return bool(filled) and all(map(is_number, filled))


def _unnamed_id_column(sheet: Sheet) -> str | None:
    """Without an ID column, a file name or a first column of distinct words names the cases."""
    files = [column for column in sheet.columns if has_role(column, "image")]
    first = sheet.cells.text[:, 0].tolist()
    distinct = len(set(first)) > max(2, 0.9 * len(first)) and not any(map(is_number, first))
    return sheet.columns[0] if distinct else next(iter(files), None)


def _read_column(
    sheet: Sheet, index: int, marks: str, is_needed: bool
) -> tuple[Array | None, dict[int, str]]:
    """Return a column's numbers, or None if it is text, and by row the fault of each stray word."""
    cells, lines, name = sheet.cells.text[:, index], sheet.cells.lines, sheet.columns[index]
    with suppress(InputError):
        return read_numbers(cells, lines, marks), {}
    if not is_needed and _is_text(name, cells):
        return None, {}
    words = find_words(cells, lines)
    rest = cells.copy()
    rest[list(words)] = ""
    try:
        numbers = read_numbers(rest, lines, marks)
    except InputError as error:  # A doubtful comma puts every row in doubt.
        raise InputError(f"In column {name!r}, {error}") from error
    return numbers, {row: f"In column {name!r}, {fault}" for row, fault in words.items()}


def _is_text(name: str, cells: Array) -> bool:
    """Whether a column that has words is no column of measurements."""
    filled = [cell for cell in cells[:1000].tolist() if cell.lower() not in MISSING]
    if 2 * sum(map(is_number, filled)) < len(filled) or is_named_as_identifier(name):
        return True
    return all(re.fullmatch("[0-6][a-dA-D]?", cell) for cell in filled)  # Grades, such as 4a.


def _notes(sheet: Sheet, roles: dict[str, str], values: Array, marks: str) -> Iterator[str]:
    """What was assumed in reading the features."""
    text = sheet.cells.text[:, [role == "feature" for role in roles.values()]]
    if any(has_role(column, "image") for column in roles):
        yield "Its columns of numbers are the features; the images that it names are not opened."
    if {"status", "reason"} <= roles.keys():
        rows = zip(sheet.text("status"), sheet.text("reason"), strict=True)
        if noted := sum(status == "ok" and bool(reason) for status, reason in rows):
            yield f"See the `reason` column for what was assumed in {counted(noted, 'case')}."
    if "," in marks:
        yield "Commas in numbers are read as decimal marks."
    if any(cell.endswith("%") for cell in text[:100, :1000].ravel().tolist()):
        yield "Numbers with a per cent sign are read as fractions: 25% is 0.25."
    missing = np.isnan(values)
    if count := np.count_nonzero(missing[~missing.all(axis=1)]):
        spellings = sorted({repr(cell) if cell else "empty" for cell in text[missing].tolist()})
        yield f"Read as missing: {counted(int(count), 'value')} ({listed(spellings)})."
    if judged := [repr(column) for column, role in roles.items() if role == LIKE_IDENTIFIERS]:
        yield (
            f"Left out because the values look like IDs: {listed(judged)}. To keep a measurement, "
            "name it with --with."
        )


def _check_complete(sheet: Sheet, last_feature: int) -> None:
    """A row that stops early has lost a cell somewhere, so its values may be under wrong names."""
    short = np.flatnonzero(sheet.cells.lengths <= last_feature)
    if short.size:
        raise InputError(
            f"Line {sheet.cells.lines[short[0]]} has {sheet.cells.lengths[short[0]]} cells where "
            f"the header has {len(sheet.columns)}. Complete it, or remove it."
        )


def _problems(sheet: Sheet, values: Array) -> list[str]:
    reasons = sheet.text("reason" if "reason" in sheet.columns else None)
    return [
        (reason or "The row has no values.") if missing.size and missing.all() else ""
        for reason, missing in zip(reasons, np.isnan(values), strict=True)
    ]
