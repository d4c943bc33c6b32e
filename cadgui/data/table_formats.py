"""Tables that are more than delimited text: workbooks, Weka's ARFF and Orange's."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from python_calamine import CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from cadgui.data.columns import has_role
from cadgui.errors import InputError
from cadgui.formats import open_unpacked
from cadgui.limits import check_table
from cadgui.text.cells import Cells, gather_cells, read_lines, split_cells

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_ARFF_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)", re.I)
_ARFF_TOKEN = re.compile(rf"{_QUOTED}|%.*|[,{{}}]|[^\s,%{{}}]+")

_ORANGE_TYPE = re.compile(r"[cdst]|continuous|discrete|numeric|string|text|time", re.I)
_ORANGE_FLAG = re.compile(r"[cmiw]|class|meta|ignore|weight|.+=.*", re.I)
_ORANGE_PREFIX = re.compile(r"([cmiwCDST]{1,2})#(.+)")


@dataclass(frozen=True)
class DeclaredTable:
    """A table whose file says what its columns are, so that nothing need be inferred."""

    cells: Cells
    """The columns' names, then the cases."""
    roles: dict[str, str]
    """The columns that are no features: each is a "label" or "other"."""


def declares_columns(path: Path) -> bool:
    """Whether a text file starts like an ARFF or Orange table."""
    lines = read_lines(path, first_bytes=1 << 16)
    with suppress(InputError):
        return is_arff(lines) or read_orange(split_cells(lines[:5])) is not None
    return False


def read_workbook(path: Path) -> tuple[Cells, tuple[str, ...]]:
    """Return the largest visible sheet's cells, and a note if there are other sheets."""
    with open_unpacked(path) as file:
        # OpenDocument files, which name their type first, cannot give their merged cells.
        has_merges = b"opendocument" not in file.read(128)
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)
    sheets = {
        about.name: _sheet_cells(book.get_sheet_by_name(about.name, load_merged_cells=has_merges))
        for about in book.sheets_metadata
        if about.visible == SheetVisibleEnum.Visible
    }
    sheets = {name: cells for name, cells in sheets.items() if cells.text.size}
    if not sheets:
        raise InputError("The workbook is empty.")
    name = max(sheets, key=lambda name: sheets[name].text.size)
    chosen = sheets.pop(name)
    for other, cells in sheets.items():
        if cells.text[0].tolist() == chosen.text[0].tolist():
            raise InputError(
                f"Sheets {name!r} and {other!r} have the same columns. Put all cases on one sheet."
            )
    has_others = sheets or any(s.visible != SheetVisibleEnum.Visible for s in book.sheets_metadata)
    return chosen, (f"Only the largest visible sheet, {name!r}, is read.",) if has_others else ()


def _sheet_cells(sheet: CalamineSheet) -> Cells:
    """A cell that is merged over several rows belongs to each of them."""
    check_table(sheet.total_height, sheet.total_width)
    rows = [list(map(_cell_text, row)) for row in sheet.to_python(skip_empty_area=False)]
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            if any(row) and left < len(row):
                row[left] = rows[top][left]
    return gather_cells(enumerate(rows, 1))


def _cell_text(value: object) -> str:
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else repr(value)
    return str(value)


def is_arff(lines: list[str]) -> bool:
    return next(_arff_lines(lines), (0, ""))[1].lower().startswith(("@relation", "@attribute"))


def read_arff(lines: list[str]) -> DeclaredTable:
    """Dense or sparse. Unless one is named as a label, a last nominal attribute is, as in Weka."""
    content = _arff_lines(lines)
    names, kinds, omitted = [], [], []
    for number, line in content:
        if line.lower().startswith("@data"):
            break
        if attribute := _ARFF_ATTRIBUTE.fullmatch(line):
            tokens = _arff_tokens(attribute[2], number)
            names.append(_unquoted(attribute[1]))
            kinds.append("".join(tokens[:1]).lower())
            omitted.append(_unquoted(tokens[1]) if kinds[-1] == "{" and tokens[1:] else "0")
        elif not line.lower().startswith("@relation") or "relational" in kinds:
            raise InputError(f"Line {number} is no plain ARFF attribute. Is @data missing?")
    if not names:
        raise InputError("It declares no ARFF attribute.")
    check_table(len(lines), len(names))
    rows = [(number, _arff_row(line, number, omitted)) for number, line in content]
    roles = {n: "other" for n, k in zip(names, kinds, strict=True) if k in ("string", "date")}
    if kinds[-1] == "{" and not any(has_role(name, "label") for name in names):
        roles[names[-1]] = "label"
    return DeclaredTable(gather_cells([(0, names), *rows]), roles)


def _arff_lines(lines: list[str]) -> Iterator[tuple[int, str]]:
    trimmed = enumerate(map(str.strip, lines), 1)
    return ((number, line) for number, line in trimmed if line and not line.startswith("%"))


def _arff_tokens(line: str, number: int) -> list[str]:
    tokens = [token for token in _ARFF_TOKEN.findall(line) if token != "," and token[0] != "%"]
    if any(token[0] in "'\"" and not re.fullmatch(_QUOTED, token) for token in tokens):
        raise InputError(f"A quotation mark on line {number} is never closed. Remove it.")
    return tokens


def _arff_row(line: str, number: int, omitted: list[str]) -> list[str]:
    """`omitted` is each attribute's value where a sparse row does not list it."""
    tokens = _arff_tokens(line, number)
    if "{" in tokens[1:]:
        raise InputError(f"Line {number} gives its case a weight. Remove the weights.")
    if tokens[:1] == ["{"]:
        places, values = tokens[1:-1:2], tokens[2:-1:2]
        known = all(place.isdecimal() and int(place) < len(omitted) for place in places)
        if not known or len(places) != len(values) or tokens[-1] != "}":
            raise InputError(f"Line {number} is no sparse ARFF row, such as {{0 1.5, 3 benign}}.")
        row = list(omitted)
        for place, value in zip(places, values, strict=True):
            row[int(place)] = _unquoted(value)
        return row
    if len(tokens) != len(omitted):
        raise InputError(
            f"Line {number} has {len(tokens)} values for {len(omitted)} attributes. ARFF takes ? "
            "for a missing value, a point as the decimal mark, and quotes round text with spaces."
        )
    return list(map(_unquoted, tokens))


def _unquoted(token: str) -> str:
    if token[0] in "'\"":
        return re.sub(r"\\(.)", r"\1", token[1:-1])
    return "" if token == "?" else token


def read_orange(cells: Cells) -> DeclaredTable | None:
    """Return None unless lines of types and flags follow the names, or prefix them, as in cD#."""
    if len(cells.text) < 2:
        return None
    names, *below = cells.text[:3].tolist()
    types, flags = [""] * len(names), [""] * len(names)
    start = 1
    if _are_orange_types(below[0]):
        types, start = below[0], 2
    if start <= len(below) and _are_orange_flags(below[start - 1], after_types=start == 2):
        flags, start = below[start - 1], start + 1
    prefixed = {i: match for i, name in enumerate(names) if (match := _ORANGE_PREFIX.match(name))}
    if start == 1 and not prefixed:
        return None
    for i, match in prefixed.items():
        names[i], flags[i] = match[2], " ".join(filter(str.islower, match[1]))
        types[i] = "".join(filter(str.isupper, match[1]))
    roles = {}
    for name, kind, flag in zip(names, types, flags, strict=True):
        initials = {word[0] for word in flag.lower().split() if "=" not in word}
        if "c" in initials:
            roles[name] = "label"
        elif initials or kind.lower() in ("s", "string", "text", "t", "time"):
            roles[name] = "other"
    rows = [0, *range(start, len(cells.text))]
    text = cells.text[rows]
    text[0], text[text == "~"] = names, ""
    return DeclaredTable(Cells(text, cells.lengths[rows], cells.lines[rows]), roles)


def _are_orange_types(row: list[str]) -> bool:
    """A discrete column may list its values in place of a type."""
    named = [cell for cell in row if _ORANGE_TYPE.fullmatch(cell)]
    others = [cell for cell in row if cell and cell not in named]
    is_typed = any(cell[0].lower() in "cn" for cell in named)
    return is_typed and all(" " in cell for cell in others) and 3 * len(named) >= len(row)


def _are_orange_flags(row: list[str], after_types: bool) -> bool:
    words = re.split(r"(?<!\\)\s+", " ".join(row).strip())
    return all(map(_ORANGE_FLAG.fullmatch, words)) and (after_types or "class" in words)
