"""A text file or workbook as named columns of text, without its titles and totals."""

import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from cadgui.arrays import Array
from cadgui.column_names import plain_name
from cadgui.data.columns import default_names, has_role
from cadgui.data.stray_rows import check_decimal_commas, is_units_row, without_totals
from cadgui.data.table_formats import DeclaredTable, is_arff, read_arff, read_orange, read_workbook
from cadgui.errors import InputError
from cadgui.files import restore_text
from cadgui.formats import identify
from cadgui.phrases import listed
from cadgui.text.cells import Cells, gather_cells, read_lines, split_cells
from cadgui.text.numbers import MISSING, is_number

_FEATURE_HEADINGS = re.compile("imagetype|features?(class|name|names|type)?")
_FEATURE_NAME = re.compile("(original|diagnostics|wavelet|log-sigma)[-_]")
_TOP_ROWS = 50


@dataclass(frozen=True)
class Sheet:
    columns: list[str]
    cells: Cells
    """The rows below the header."""
    notes: tuple[str, ...]
    """What was assumed or left out in reading."""
    declared: dict[str, str] = field(default_factory=dict)
    """The roles that the file itself gives its columns."""

    @property
    def declared_labels(self) -> list[str]:
        return [column for column, role in self.declared.items() if role == "label"]

    def text(self, column: str | None) -> list[str]:
        """A column's cells. Those of no column are empty."""
        if column is None:
            return [""] * len(self.cells.text)
        return list(map(restore_text, self.cells.text[:, self.columns.index(column)].tolist()))


def read_sheet(path: Path) -> Sheet:
    notes: tuple[str, ...] = ()
    if identify(path) == "workbook":
        cells, notes = read_workbook(path)
    elif is_arff(lines := read_lines(path, has_names=True)):
        return _declared_sheet(read_arff(lines), notes)
    else:
        cells = split_cells(lines)
    if not len(cells.text):
        raise InputError("It has no rows.")
    top = _top_row(cells.text)
    if table := read_orange(Cells(cells.text[top:], cells.lengths[top:], cells.lines[top:])):
        return _declared_sheet(table, notes)
    if headings := _feature_headings(cells.text[top:]):
        cells, top = _transposed(cells, top, headings), 0
        notes += ("It has a row for each feature, so its columns are read as the cases.",)
    names = [restore_text(name) for name in cells.text[top].tolist()]
    if headings or _is_header(names, cells.text[top + 1 : top + _TOP_ROWS]):
        names, rows = _below_header(names, cells, top)
    else:
        names, rows, top = default_names(cells.text[top:]), np.arange(top, len(cells.text)), -1
        notes += ("It has no header, so its first row is a case.",)
    rows = without_totals(cells.text, rows[int(is_units_row(cells.text[rows[:2]])) :])
    if left_out := np.setdiff1d(np.arange(len(cells.text)), [top, *rows]).tolist():
        numbers = listed([str(cells.lines[row]) for row in left_out], 20)
        notes += (f"Lines left out as titles, units, totals or repeated headers: {numbers}.",)
    check_decimal_commas(names, cells, rows, cells.lengths[max(top, 0)])
    return _sheet(names, cells, rows, notes, {})


def _declared_sheet(table: DeclaredTable, notes: tuple[str, ...]) -> Sheet:
    names, rows = _below_header(table.cells.text[0].tolist(), table.cells, 0)
    return _sheet(names, table.cells, rows, notes, table.roles)


def _sheet(
    names: list[str], cells: Cells, rows: Array, notes: tuple[str, ...], declared: dict[str, str]
) -> Sheet:
    """These rows, without the columns that have neither a name nor a value."""
    if not len(rows):
        raise InputError("It has a header but no rows.")
    text = cells.text[rows]
    kept = [i for i, name in enumerate(names) if name or np.any(text[:, i] != "")]
    columns = [names[i] or f"unnamed {i + 1}" for i in kept]
    if repeated := [name for name, count in Counter(columns).items() if count > 1]:
        raise InputError(f"More than one column is called {repeated[0]!r}. Rename them.")
    lengths = np.searchsorted(kept, cells.lengths[rows])
    return Sheet(columns, Cells(text[:, kept], lengths, cells.lines[rows]), notes, declared)


def _top_row(text: Array) -> int:
    """The first row that is about as full as the rows after it. Titles are shorter."""
    top = text[:_TOP_ROWS]
    counts = (top != "").sum(axis=1)
    usual = np.median(counts[len(counts) // 2 :])
    for index, row in enumerate(top[:, :_TOP_ROWS].tolist()):
        is_remark = row[0].startswith("#") and counts[index] < usual
        names_roles = sum(map(has_role, row)) > max(1, counts[index] / 2)
        # A heading merged over two rows stands in both; the lower one names every column.
        is_upper = index + 1 < len(top) and row[0] == top[index + 1, 0] != ""
        if is_upper and has_role(row[0]) and counts[index] < counts[index + 1]:
            continue
        # pandas gives its index no name.
        is_full = counts[index] + (not row[0] and counts[index] > 1) > 0.7 * usual
        if names_roles or (is_full and not is_remark):
            return index
    return 0


def _feature_headings(text: Array) -> int:
    """Return how many columns name the features, in a table with a column for each case; or 0."""
    header = [plain_name(name) for name in text[0, :_TOP_ROWS].tolist()]
    if len(text) < 2 or any(has_role(name, "label", "image", "patient") for name in header):
        return 0
    count = next((i for i, name in enumerate(header) if not _FEATURE_HEADINGS.fullmatch(name)), 0)
    first = text[1:, 0].tolist()
    if any("feature" in name for name in header[:count]) and not is_number(text[1, 0]):
        return count if len({*map(tuple, text[:, :count].tolist())}) == len(text) else 0
    has_label_row = any(cell[1:] and has_role(cell, "label") for cell in first[:5] + first[-5:])
    are_features = np.mean([bool(_FEATURE_NAME.match(cell)) for cell in first[:200]]) > 0.5
    return int(len(set(first)) == len(first) and (has_label_row or are_features))


def _transposed(cells: Cells, top: int, headings: int) -> Cells:
    """SlicerRadiomics splits a feature's name over three columns. Joined, they are PyRadiomics'."""
    text = cells.text[top:]
    if (short := np.flatnonzero(cells.lengths[top:] != cells.lengths[top])).size:
        line = cells.lines[top + short[0]]
        raise InputError(f"Line {line} and the header have different numbers of cells.")
    names = ["case", *("_".join(filter(None, row)) for row in text[1:, :headings].tolist())]
    return gather_cells([(0, names), *enumerate(text[:, headings:].T.tolist(), headings + 1)])


def _is_header(names: list[str], below: Array) -> bool:
    """It is data if its numbers and words stand above numbers and words, and none is a role."""
    outer = sorted({*range(len(names))[:40], *range(len(names))[-5:]})
    numbers = [is_number(names[i]) for i in outer]
    numbered = names[:4] in (["0", "1", "2", "3"], ["", "0", "1", "2"])
    if numbered or not any(numbers):
        return True
    return any(
        has_role(names[i]) or any(map(is_number, below[:5, i]))
        for i, number in zip(outer, numbers, strict=True)
        if not number and names[i].lower() not in MISSING and names[i] not in below[:, i]
    )


def _below_header(names: list[str], cells: Cells, top: int) -> tuple[list[str], Array]:
    rows = np.arange(top + 1, len(cells.text))
    # Files joined end to end repeat their header.
    rows = rows[np.any(cells.text[rows, :8] != cells.text[top, :8], axis=1)]
    width = cells.lengths[top]
    beyond = rows[np.any(cells.text[rows, width:] != "", axis=1)]
    all_longer = len(beyond) == len(rows) > 1 and np.all(cells.lengths[rows] == width + 1)
    are_named = has_role(names[0], "id", "image", "patient")
    if all_longer and not are_named and len(set(cells.text[rows, 0])) == len(rows):
        return ["", *names[:-1]], rows  # R gives no name to its column of row names
    if len(beyond):
        raise InputError(
            f"Line {cells.lines[beyond[0]]} has more cells than the header. Put quotes round any "
            "value that holds the separator, such as a decimal comma."
        )
    return names, rows
