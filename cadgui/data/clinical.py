"""Clinical columns: finding them in the data or a second table, and reading them as features."""

from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from cadgui.arrays import Array
from cadgui.column_names import match_columns, plain_name
from cadgui.data.cases import CaseList
from cadgui.data.columns import has_role, tidy_labels
from cadgui.data.identifiers import names_a_person
from cadgui.data.label_tables import JoinKey, join_rows
from cadgui.data.roles import NAMED_ROLES, Roles
from cadgui.data.tables import FeatureTable, missing_codes
from cadgui.errors import CannotAssess, InputError
from cadgui.phrases import listed
from cadgui.text.numbers import MISSING, decimal_marks, is_number, read_numbers

MOST_CATEGORIES = 30
_MOST_CODES = 10
"""A column with more different numbers than this holds measurements, whatever words it has too."""
_RESERVED = ("label", "patient", "case name", "image", "mask")


class ClinicalColumn(BaseModel, frozen=True, extra="forbid"):
    """A number is one feature. Categories are indicators: one for two, and otherwise one each."""

    name: str
    categories: tuple[str, ...] = ()

    @classmethod
    def of(cls, name: str, cells: Sequence[str], categorical: bool = False) -> "ClinicalColumn":
        values = sorted(set(tidy_labels(cells)) - {""}, key=str.casefold)
        if not values:
            raise InputError(f"The column {name!r} is empty for these cases. Leave it out.")
        numbers = sum(map(is_number, values))
        are_numbers = all(is_number(value) or value.lower() in MISSING for value in values)
        too_many = len(values) > min(MOST_CATEGORIES, max(2, len(cells) / 2))
        is_measured = numbers > _MOST_CODES or (too_many and 2 * numbers > len(values))
        if not categorical and (is_measured or (numbers and are_numbers)):
            return cls(name=name)
        if too_many:
            raise InputError(
                f"The column {name!r} has {len(values)} different values in {len(cells)} cases, "
                "too many for categories. Merge the rare ones, or leave it out."
            )
        return cls(name=name, categories=tuple(values))

    @property
    def feature_names(self) -> list[str]:
        return [f"{self.name} = {each}" for each in self._indicated] or [self.name]

    @property
    def _indicated(self) -> tuple[str, ...]:
        return self.categories[len(self.categories) == 2 :]

    def lacks_category(self, cell: str) -> bool:
        *known, value = tidy_labels([*self.categories, cell])
        return bool(known and value and value not in known)

    def encode(self, cells: Sequence[str]) -> Array:
        """(cells, feature names), NaN where missing. Refuses what the column cannot hold."""
        if not self.categories:
            return column_numbers(self.name, cells)[:, None]
        found = np.array([find_category(self.name, cell, self.categories) for cell in cells])
        indicators = found[:, None] == np.arange(len(self.categories))
        return np.where(found[:, None] < 0, np.nan, indicators)[:, -len(self._indicated) :]


def column_numbers(name: str, cells: Sequence[str]) -> Array:
    """NaN where missing."""
    text = np.array([cell.strip() for cell in cells], object)
    try:
        numbers = read_numbers(text, np.arange(len(text)), decimal_marks(text))
    except InputError:
        wrong = [cell for cell in text if not is_number(cell) and cell.lower() not in MISSING]
        cause = f"{wrong[0][:40]!r} is not a number" if wrong else "its commas could be thousands"
        raise CannotAssess(f"In {name!r}, {cause}. Correct it, or leave it empty.") from None
    return np.where(np.isinf(numbers) | missing_codes(numbers[:, None])[:, 0], np.nan, numbers)


def find_category(name: str, cell: str, categories: Sequence[str]) -> int:
    """The cell's place among `categories`, in any spelling; -1 where it is missing."""
    *known, value = tidy_labels([*categories, cell])
    if value and value not in known:
        raise CannotAssess(
            f"The model was not fitted on {value!r} as {name}. It knows {listed(known, 12)}."
        )
    return known.index(value) if value else -1


def with_named_columns(data: CaseList | FeatureTable, roles: Roles) -> CaseList | FeatureTable:
    """Join any second table, and give the columns that `roles` names their roles."""
    lacks = any(not match_columns([name], data.column_roles) for _, name in roles.named)
    if table := roles.table or (roles.label_table if lacks else None):
        data = _joined(data, table)
    for role, name in roles.named:
        if not (found := match_columns([name], data.column_roles)):
            others = [c for c, used in data.column_roles.items() if used != "feature"]
            others = list(dict.fromkeys(get_close_matches(name, data.column_roles) + others))
            raise InputError(
                f"There is no column {name!r} for the role “{NAMED_ROLES[role]}”. "
                + f"The columns include {listed(others, 25)}. " * bool(others)
                + "Name a second table with --table."
            )
        if (used := data.column_roles[found[name]]) in _RESERVED:
            raise InputError(f"The column {name!r} is the {used}, so it can have no other role.")
        if role not in ("ignored", "second_mask") and names_a_person(found[name]):
            raise InputError(
                f"The column {name!r} identifies patients, so it cannot go into a model or a "
                "report. If it does not, rename it."
            )
    named = roles.in_words(list(data.column_roles))
    return replace(data, column_roles=data.column_roles | named)


def column_text(data: CaseList | FeatureTable, name: str) -> list[str]:
    """The cells of a column that the data's roles named."""
    return data.text(match_columns([name], data.column_roles)[name])


def _joined(data: CaseList | FeatureTable, table: Path) -> CaseList | FeatureTable:
    """The data's own columns take precedence over the table's."""
    roles = {c: role for c, role in data.column_roles.items() if role != "feature"}
    keys = [
        JoinKey(column, ("id", "image"), data.text(column))
        for column, role in roles.items()
        if role != "image" and (role == "case name" or has_role(column, "id", "image"))
    ]
    if isinstance(data, CaseList):
        title = next((column for column, role in roles.items() if role == "image"), "file name")
        keys.append(JoinKey(title, ("image", "id"), [str(c.path / c.series) for c in data.cases]))
    if data.patients:
        title = next((column for column, role in roles.items() if role == "patient"), "patient")
        keys.append(JoinKey(title, ("patient",), data.patients))
    columns, note = join_rows(table, keys)
    own = set(map(plain_name, data.column_roles))
    added = {name: cells for name, cells in columns.items() if plain_name(name) not in own}
    data = replace(
        data,
        column_roles=data.column_roles | dict.fromkeys(added, "not used"),
        notes=(*data.notes, note),
    )
    if isinstance(data, FeatureTable):
        return replace(data, unused=data.unused | added)
    cases = [
        replace(case, columns=case.columns | {name: cells[row] for name, cells in added.items()})
        for row, case in enumerate(data.cases)
    ]
    return replace(data, cases=cases)
