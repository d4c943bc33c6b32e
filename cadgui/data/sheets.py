"""A text file or workbook as named columns of text, without its titles and totals."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from python_calamine import CalamineWorkbook, SheetVisibleEnum

from cadgui.arrays import Array
from cadgui.data.columns import default_names, has_role
from cadgui.errors import InputError
from cadgui.files import restore_text
from cadgui.formats import identify, open_unpacked
from cadgui.limits import check_table
from cadgui.phrases import listed
from cadgui.text.cells import Cells, gather_cells, read_lines, split_cells
from cadgui.text.numbers import MISSING, is_number

_TOTALS = re.compile(r"(grand )?totals?|sum|mean|average|median|sd|std|count|min|max", re.I)
_REMARK = re.compile(r"#.*|(?!.*\.[A-Za-z]\w{1,4}$)([^\s/\\]+:? ){2}.+|\w+: .+")
_TOP_ROWS = 50


@dataclass(frozen=True)
class Sheet:
    columns: list[str]
    cells: Cells
    """The rows below the header."""
    notes: tuple[str, ...]

    def text(self, column: str | None) -> list[str]:
        """A column's cells. Those of no column are empty."""
        if column is None:
            return [""] * len(self.cells.text)
        return list(map(restore_text, self.cells.text[:, self.columns.index(column)].tolist()))


def read_sheet(path: Path) -> Sheet:
    is_workbook = identify(path) == "workbook"
    cells, notes = _read_workbook(path) if is_workbook else (split_cells(read_lines(path)), ())
    if not len(cells.text):
        raise InputError("It has no rows.")
    top = _top_row(cells.text)
    names = [restore_text(name) for name in cells.text[top].tolist()]
    if _is_header(names, cells.text[top + 1 : top + _TOP_ROWS]):
        names, rows = _below_header(names, cells, top)
    else:
        names, rows = default_names(cells.text[top:]), np.arange(top, len(cells.text))
    start, end = int(_is_units_row(cells.text[rows[:2]])), _end_of_data(cells.text, rows)
    if left_out := [*cells.lines[:top], *cells.lines[rows[:start]], *cells.lines[rows[end:]]]:
        notes += (f"Lines left out as titles, units or totals: {listed([*map(str, left_out)])}.",)
    rows = rows[start:end]
    if not len(rows):
        raise InputError("It has a header but no rows.")
    text = cells.text[rows]
    kept = [i for i, name in enumerate(names) if name or np.any(text[:, i] != "")]
    columns = [names[i] or f"unnamed {i + 1}" for i in kept]
    if repeated := [name for name, count in Counter(columns).items() if count > 1]:
        raise InputError(f"More than one column is called {repeated[0]!r}. Rename them.")
    lengths = np.searchsorted(kept, cells.lengths[rows])
    return Sheet(columns, Cells(text[:, kept], lengths, cells.lines[rows]), notes)


def _read_workbook(path: Path) -> tuple[Cells, tuple[str, ...]]:
    """Return the largest visible sheet's cells, and a note if there are others."""
    with open_unpacked(path) as file:
        book = CalamineWorkbook.from_filelike(file)
    sheets = {}
    for about in book.sheets_metadata:
        if about.visible == SheetVisibleEnum.Visible:
            sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
            check_table(sheet.total_height, sheet.total_width)
            rows = enumerate(sheet.to_python(skip_empty_area=False), 1)
            cells = gather_cells((line, list(map(_cell_text, row))) for line, row in rows)
            if cells.text.size:
                sheets[about.name] = cells
    if not sheets:
        raise InputError("The workbook is empty.")
    name = max(sheets, key=lambda name: sheets[name].text.size)
    chosen = sheets.pop(name)
    for other, cells in sheets.items():
        if cells.text[0].tolist() == chosen.text[0].tolist():
            raise InputError(
                f"Sheets {name!r} and {other!r} have the same columns. Put all cases on one sheet."
            )
    return chosen, (f"Only the largest sheet, {name!r}, is read.",) * bool(sheets)


def _cell_text(value: object) -> str:
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else repr(value)
    return str(value)


def _top_row(text: Array) -> int:
    """The first row that is about as full as the rows after it. Titles are shorter."""
    top = text[:_TOP_ROWS]
    counts = (top != "").sum(axis=1)
    usual = np.median(counts[len(counts) // 2 :])
    for index, row in enumerate(top[:, :_TOP_ROWS].tolist()):
        is_remark = row[0].startswith("#") and counts[index] < usual
        names_roles = sum(map(has_role, row)) > max(1, counts[index] / 2)
        if names_roles or (counts[index] > 0.7 * usual and not is_remark):
            return index
    return 0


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
            "value that holds the separator."
        )
    return names, rows


def _is_units_row(first_two: Array) -> bool:
    """Its only cells are words, and they stand above numbers."""
    if len(first_two) < 2:
        return False
    pairs = [(top, below) for top, below in first_two.T.tolist() if top]
    return all(not is_number(top) and is_number(below) for top, below in pairs)


def _end_of_data(text: Array, rows: Array) -> int:
    end = len(rows)
    while end > 1:
        filled = [cell for cell in text[rows[end - 1]].tolist() if cell]
        is_remark = len(filled) == 1 < text.shape[1] and _REMARK.fullmatch(filled[0])
        is_total = _TOTALS.fullmatch(filled[0].rstrip(":")) and all(map(is_number, filled[1:]))
        if not (is_total or is_remark):
            break
        end -= 1
    return end
