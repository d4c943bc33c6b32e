"""Splitting lines into cells."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from cadgui.arrays import Array
from cadgui.errors import InputError
from cadgui.limits import check_table
from cadgui.text.lines import find_separator


@dataclass(frozen=True)
class Cells:
    """The rows that hold anything."""

    text: Array
    """(rows, columns) of trimmed str objects. Short rows are padded with empty ones."""
    lengths: Array
    """How many cells each row had before padding."""
    lines: Array
    """Each row's line in its file, from 1."""


def split_cells(lines: list[str]) -> Cells:
    separator = find_separator(lines)
    if separator == " ":
        lines = [" ".join(line.split()) for line in lines]
    check_table(len(lines), max((line.count(separator) + 1 for line in lines[:100]), default=0))
    return gather_cells(_rows(lines, separator))


def gather_cells(rows: Iterable[tuple[int, Sequence[str]]]) -> Cells:
    """From each row's line number and cells."""
    trimmed = ((line, list(map(str.strip, row))) for line, row in rows)
    kept = {line: row for line, row in trimmed if any(row)}
    lengths = np.array([len(row) for row in kept.values()], int)
    check_table(len(kept), int(lengths.max(initial=0)))
    text = np.full((len(kept), lengths.max(initial=0)), "", object)
    for padded, row in zip(text, kept.values(), strict=True):
        padded[: len(row)] = row
    return Cells(text, lengths, np.array(list(kept), int))


def _rows(lines: list[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True)
    start = 1
    for row in reader:
        if reader.line_num > start and _swallows_rows(
            lines[start - 1 : reader.line_num], separator
        ):
            raise InputError(f"A quotation mark on line {start} is never closed. Remove it.")
        yield start, row
        start = reader.line_num + 1


def _swallows_rows(span: list[str], separator: str) -> bool:
    """A quoted cell may hold line breaks, but not whole rows."""
    gaps = {line.count(separator) for line in span if line}
    return "".join(span).count('"') % 2 == 1 or (len(gaps) == 1 and min(gaps) > 2)
