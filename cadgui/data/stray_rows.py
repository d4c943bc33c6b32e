"""Rows of a table that are no cases, or whose cells stand in the wrong columns."""

import re
from collections import Counter

import numpy as np

from cadgui.arrays import Array
from cadgui.data.columns import has_role
from cadgui.data.roles import is_class_name
from cadgui.errors import InputError
from cadgui.text.cells import Cells
from cadgui.text.numbers import MISSING, is_number

_TOTALS = re.compile(
    r"((grand |sub[ -]?)?totals?|sum|mean|average|avg|median|std|st ?dev|standard deviation|count)"
    r"(:|[ (:]+(\D+|\(?n ?= ?\d+\)|\d))?|.+ (total|average|count)",
    re.I,
)
# These are also names and classes, so they count only below another total.
_FURTHER_TOTALS = re.compile(r"(sd|n|min|max|minimum|maximum|range|iqr):?", re.I)
_REMARK = re.compile(r"#.*|(?!.*\.[A-Za-z]\w{1,4}$)([^\s/\\]+:? ){2}.+|\w+: .+")


def is_units_row(first_two: Array) -> bool:
    """Its only cells are words, and they stand above numbers."""
    if len(first_two) < 2:
        return False
    pairs = [(top, below) for top, below in first_two.T.tolist() if top]
    return all(not is_number(top) and is_number(below) for top, below in pairs)


def without_totals(text: Array, rows: Array) -> Array:
    """Drop remarks at the end, and totals and subtotals wherever they are."""
    end = len(rows)
    while end > 1 and text.shape[1] > 1:
        filled = [cell for cell in text[rows[end - 1]].tolist() if cell]
        if len(filled) > 1 or not _REMARK.fullmatch(filled[0]):
            break
        end -= 1
    rows = rows[:end]
    starts = (text[rows] != "").argmax(axis=1)
    firsts = text[rows, starts].tolist()
    is_total = np.zeros(len(rows), bool)
    for word, count in Counter(firsts).items():
        if _TOTALS.fullmatch(word):
            places = [place for place, first in enumerate(firsts) if first == word]
            # As a value, such as an "average" density, it would recur more than once a group.
            groups = len(set(text[rows, starts[places[0]]].tolist()))
            if count <= groups and 2 * count < len(rows):
                is_total[places] = [_are_totals(text[rows[place]]) for place in places]
    for place in np.flatnonzero(is_total):
        while (place := place + 1) < len(rows) and _FURTHER_TOTALS.fullmatch(firsts[place]):
            is_total[place] = True
    return rows[~is_total]


def _are_totals(row: Array) -> bool:
    """Beside its caption and its group's name, such a row has only numbers."""
    words = [cell for cell in row.tolist() if not is_number(cell) and cell.lower() not in MISSING]
    return len(words) <= 2 and not any(re.search(r"\.[A-Za-z]", word) for word in words)


def check_decimal_commas(names: list[str], cells: Cells, rows: Array, width: int) -> None:
    """Refuse a row where an unquoted 1,5 has pushed the later cells into the wrong columns.

    Such a row is longer than others, or has its class beside the label's column. `width` is the
    header's.
    """
    if cells.separator != "," or not len(rows):
        return
    text, lengths = cells.text[rows], cells.lengths[rows]
    model = text[lengths.argmin(), : lengths.min()].tolist()
    longer = set(np.flatnonzero(lengths > len(model))[:1000].tolist())
    misplaced = _rows_with_shifted_label(names, text)
    for row in sorted(longer | misplaced):
        own = text[row, : lengths[row]].tolist()
        fits = _fits(own, model)
        for i in range(min(len(own) - 1, len(model))):
            if not (re.search(r"(^|[ -])\d+$", own[i]) and re.match(r"\d+($| )", own[i + 1])):
                continue
            mended = [*own[:i], f"{own[i]}.{own[i + 1]}", *own[i + 2 :]]
            overflows = lengths[row] > width >= len(model) and "." in model[i]
            if row in misplaced or overflows or (not fits and _fits(mended, model)):
                raise InputError(
                    f"On line {cells.lines[rows[row]]}, {own[i]},{own[i + 1]} seems to be one "
                    "number, but its comma separates columns. Write it with a decimal point."
                )


def _rows_with_shifted_label(names: list[str], text: Array) -> set[int]:
    """Those with a number as their label, and a class in the next column."""
    rows = set()
    for column in (i for i, name in enumerate(names[:-1]) if has_role(name, "label")):
        labels = set(text[:, column].tolist())
        # Coded classes may well have their names beside them.
        is_coded = has_role(names[column + 1], "label") or labels <= {"0", "1", ""}
        for row, (label, after) in enumerate(text[:, column : column + 2].tolist()):
            if label[:1].isdigit() and after[:1].isalpha() and after.lower() not in MISSING:
                is_class = not is_coded and len(after) > 3 and is_class_name(after)
                rows |= {row} if after in labels or is_class else set()
    return rows


def _fits(row: list[str], model: list[str]) -> bool:
    """Whether it has numbers and words where the model row has them."""
    pairs = zip(row, model, strict=False)
    known = ((a, b) for a, b in pairs if a.lower() not in MISSING and b.lower() not in MISSING)
    return all(is_number(a) == is_number(b) for a, b in known)
