"""A text file's lines, and the separator between their cells."""

import re
from collections import Counter
from itertools import islice
from pathlib import Path

from charset_normalizer import from_bytes

from cadgui.errors import InputError
from cadgui.formats import open_unpacked
from cadgui.limits import MAX_TEXT_BYTES

_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
_SAMPLE_LINES = 40
_SAMPLE_CHARACTERS = 200_000
_SPACED_NUMBERS = re.compile(r" *-?\d+(,\d+)?( +-?\d+(,\d+)?)+ *")
_NUMBER = re.compile(r"[-+]?[\d.]+([eE][-+]?\d+)?")


def read_lines(path: Path, first_bytes: int | None = None) -> list[str]:
    """The whole file, or only the complete lines in its `first_bytes`."""
    with open_unpacked(path) as file:
        data = file.read(first_bytes or MAX_TEXT_BYTES + 1)
    if len(data) > MAX_TEXT_BYTES:
        raise InputError(f"It holds over {MAX_TEXT_BYTES:,} bytes of text, the limit. Split it.")
    decoded = from_bytes(data, steps=1, cp_isolation=_ENCODINGS, threshold=10).best()
    if decoded is None:
        raise InputError("Its text is in an unknown encoding. Save it as UTF-8.")
    text = str(decoded).lstrip("\ufeff").rstrip("\x1a")
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    return lines[:-1] if len(data) == first_bytes else lines


def find_separator(lines: list[str]) -> str:
    """The one that splits most lines into the same number of cells. " " is any run of spaces."""
    sample = [re.sub(r'"[^"]*"', "0", line) for line in _first_lines(lines)]
    if not sample or _SPACED_NUMBERS.fullmatch(sample[-1]):
        return " "
    words = sample[-1].split(" ", 50)
    is_spaced = 2 * sum(bool(_NUMBER.fullmatch(word)) for word in words) >= len(
        list(filter(None, words))
    )

    def agreement(separator: str) -> int:
        gaps = (
            len(line.split()) - 1 if separator == " " else line.count(separator) for line in sample
        )
        return max(Counter(filter(None, gaps)).values(), default=0)

    best = max("\t;|, " if is_spaced else "\t;|,", key=agreement)
    return best if agreement(best) else ","


def _first_lines(lines: list[str]) -> list[str]:
    sample = list(islice(filter(str.strip, lines), _SAMPLE_LINES))
    return sample[: max(10, _SAMPLE_CHARACTERS // max(map(len, sample), default=1))]
