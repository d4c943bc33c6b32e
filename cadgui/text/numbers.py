"""Numbers as people and spreadsheets write them, with either decimal mark."""

import contextlib
import re
from unicodedata import normalize

import numpy as np

from cadgui.arrays import Array
from cadgui.errors import InputError

_NOT_KNOWN = "applicable assessed available done given known measured recorded reported tested"
_TRANSLATED_ERRORS = (
    "#nv #wert! #zahl! #bezug! #valeur! #nombre! #n/d #¡div/0! #¡valor! #¡num! #¡ref! #valor! "
    "#núm! #valore! #rif! #n/b #deel/0! #waarde! #getal! #verw! #н/д #дел/0! #знач! #число!"
)
"""As Excel saves them in German, French, Spanish, Portuguese, Italian, Dutch and Russian."""
MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "null", "none", "<na>", "nd", "missing", "?", ".", "-", "--"}
    | {"–", "—", "#n/a", "#div/0!", "#num!", "#value!", "#null!", "\\n"}
    | {"#ref!", "#name?", "n.a", "n.d.", "n/d", "n/k", "unk", "unknown", "no data", "unavailable"}
    | {f"not {word}" for word in _NOT_KNOWN.split()}
    | set(_TRANSLATED_ERRORS.split())
)

_NUMBER = re.compile(r"[-+]?((\d[\d.,]*|[.,]\d+)(e[-+]?\d+)?%?|inf|infinity)")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*%?")
_GROUP_SPACE = re.compile(r"(?<=\d)[\s'’](?=\d{3}(?!\d))")
_SAMPLE_CELLS = 20_000


def is_number(cell: str) -> bool:
    try:
        return not np.isnan(_read(cell, ".,", guess=True))
    except ValueError:
        return False


def decimal_marks(cells: Array) -> str:
    """Those of "." and "," that are plainly decimal marks somewhere among these cells."""
    sample = cells.ravel()[:: cells.size // _SAMPLE_CELLS | 1]
    marks = set()
    for cell in set(sample.tolist()):
        if _NUMBER.fullmatch(cell) and not _GROUPED.fullmatch(cell):
            found = re.findall("[.,]", cell)
            if found and found.count(found[-1]) == 1:
                marks.add(found[-1])
    return "".join(sorted(marks))


def read_numbers(cells: Array, lines: Array, marks: str) -> Array:
    """Floats from 1D text, NaN where missing. `lines` places each cell, for messages."""
    texts = cells.tolist()
    joined = "".join(texts)
    # Python would read 12_34 as a number, and 1.234 is a thousand among decimal commas.
    if "_" not in joined and not (marks == "," and "." in joined):
        with contextlib.suppress(ValueError):
            plain = [text.replace(",", ".") for text in texts] if marks == "," else texts
            return np.array([float(text or "nan") for text in plain])
    numbers = np.empty(len(cells))
    for index, cell in enumerate(texts):
        try:
            numbers[index] = _read(cell, marks)
        except ValueError as error:
            raise InputError(f"{cell[:40]!r} on line {lines[index]} {error}") from None
    return numbers


def find_words(cells: Array, lines: Array) -> dict[int, str]:
    """By index, the fault of each cell that is no number with either decimal mark, nor missing."""
    faults = {}
    for index, cell in enumerate(cells.tolist()):
        try:
            _read(cell, ".,", guess=True)
        except ValueError as error:
            faults[index] = f"{cell[:40]!r} on line {lines[index]} {error}"
    return faults


def _read(cell: str, marks: str, guess: bool = False) -> float:
    if "," not in cell and "_" not in cell and marks != ",":
        with contextlib.suppress(ValueError):
            return float(cell)
    text = normalize("NFKC", cell).lower().removeprefix("'")
    if text in MISSING:
        return np.nan
    text = _GROUP_SPACE.sub("", text).replace("−", "-").replace(" %", "%")
    if grouped := _GROUPED.fullmatch(text):
        mark = grouped[1]
        if grouped[2] or (marks and mark not in marks):
            text = text.replace(mark, "")
        elif mark == "," and marks != "," and not guess:
            raise ValueError("could be a decimal or thousands. Save it without group separators.")
    elif both := re.fullmatch(r"([-+]?\d{1,3}(?:([.,])\d{2,3})+)((?!\2)[.,]\d*%?)", text):
        text = both[1].replace(both[2], "") + both[3]
    if _NUMBER.fullmatch(text):
        with contextlib.suppress(ValueError):
            return float(text.rstrip("%").replace(",", ".")) / (100 if "%" in text else 1)
    raise ValueError("is not a number. Correct it, or leave the cell empty.")
