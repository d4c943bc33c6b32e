"""Feature tables: one row for each case, and only measurements as features."""

import re
from dataclasses import dataclass, field

import numpy as np

from cadgui.arrays import Array
from cadgui.data.columns import find_column, has_role, is_bookkeeping
from cadgui.data.labels import read_labels
from cadgui.data.roles import Roles
from cadgui.data.sheets import Sheet
from cadgui.errors import InputError
from cadgui.text.numbers import MISSING, decimal_marks, is_number, read_numbers

# Only the values can tell: "hospital_id" is an ID, but "glcm_Id" is a texture feature.
_ID_WORD = re.compile(r"(?i:(^|[\W_])(id|uid|date)$|^(id|date)[\W_])|[a-z](ID|Id|UID|Date)$")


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
    """For each case, why it has no features at all; empty for the others."""
    notes: tuple[str, ...] = ()
    unused: dict[str, list[str]] = field(default_factory=dict)
    """The text of the columns that have no role, such as a site or a date."""


def read_table(sheet: Sheet, roles: Roles) -> FeatureTable:
    columns, cells = sheet.columns, sheet.cells
    name_column = find_column(columns, "id") or _unnamed_id_column(sheet)
    labels, patients, column_roles = read_labels(sheet, roles, name_column)
    column_roles = ({name_column: "case name"} if name_column else {}) | column_roles
    candidates = [i for i, c in enumerate(columns) if not (c in column_roles or is_bookkeeping(c))]
    marks = decimal_marks(cells.text[:: len(cells.text) // 200 + 1][:, candidates])
    features = {}
    for index in candidates:
        values, column_roles[columns[index]] = _read_feature(sheet, index, marks)
        if values is not None:
            features[columns[index]] = values
    if not features:
        raise InputError("It has neither an `image` column nor any column of numbers.")
    _check_complete(sheet, columns.index(list(features)[-1]))
    values = np.column_stack(list(features.values()))
    values[np.isinf(values)] = np.nan
    column_roles = {c: column_roles.get(c, "not used: bookkeeping") for c in columns}
    return FeatureTable(
        [name or f"row {number}" for number, name in enumerate(sheet.text(name_column), 1)],
        labels if any(labels) else None,
        patients if any(patients) else None,
        list(features),
        values,
        column_roles,
        _problems(sheet, values),
        sheet.notes,
        {c: sheet.text(c) for c, role in column_roles.items() if role.startswith("not used")},
    )


def _unnamed_id_column(sheet: Sheet) -> str | None:
    """Without an ID column, a file name or a first column of distinct words names the cases."""
    files = [column for column in sheet.columns if has_role(column, "image")]
    first = sheet.cells.text[:, 0].tolist()
    distinct = len(set(first)) > max(2, 0.9 * len(first)) and not any(map(is_number, first))
    return sheet.columns[0] if distinct else next(iter(files), None)


def _read_feature(sheet: Sheet, index: int, marks: str) -> tuple[Array | None, str]:
    """A column's numbers, if it is a measurement, and its role in words."""
    cells = sheet.cells.text[:, index]
    try:
        values = read_numbers(cells, sheet.cells.lines, marks)
    except InputError as error:
        filled = [cell for cell in cells[:1000].tolist() if cell.lower() not in MISSING]
        if 2 * sum(map(is_number, filled)) < len(filled):
            return None, "not used: text"
        raise InputError(f"In column {sheet.columns[index]!r}, {error}") from error
    if np.isnan(values).all():
        return None, "not used: empty"
    if len(values) >= 10 and np.all(np.diff(values) == 1):
        return None, "not used: row number"
    numbered = _ID_WORD.search(sheet.columns[index]) and not np.any(np.modf(values)[0] > 0)
    if numbered or (index == 0 and _looks_like_ids(cells.tolist())):
        return None, "not used: looks like an ID"
    return values, "feature"


def _looks_like_ids(cells: list[str]) -> bool:
    """Whole numbers that are zero-padded, or all equally long and large, or that only ever rise."""
    if len(cells) < 10 or not all(re.fullmatch("[0-9]{1,30}", cell) for cell in cells):
        return False
    numbers = list(map(int, cells))
    padded = any(len(cell) > 1 and cell[0] == "0" for cell in cells)
    long = len(set(map(len, cells))) == 1 and len(cells[0]) >= 7
    return padded or long or numbers == sorted(set(numbers))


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
        (reason or "The row has no values.") if missing.all() else ""
        for reason, missing in zip(reasons, np.isnan(values), strict=True)
    ]
