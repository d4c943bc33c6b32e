"""A case: an image, a series or a table's row, with its patient and where its outline is."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

from cadgui.column_names import name_words
from cadgui.imaging.image import Spacing
from cadgui.imaging.roi import Box
from cadgui.imaging.thermal.conversion import Conversion

_VISIT_WORD = re.compile(r"\b(date|visit|exam(ination)?|study|accession|session|time point|year)\b")


@dataclass(frozen=True)
class ImageCalibration:
    """What the user has said about an image that its file does not."""

    spacing_mm: Spacing | None = None
    spacing_source: str = ""
    conversion: Conversion = field(default_factory=Conversion)
    modality: str = ""
    """DICOM's code, such as US."""


@dataclass(frozen=True)
class Case:
    """Data lists an image once for each of its outlines. `load_case` reads the files."""

    name: str
    path: Path
    """A file, or the folder of a DICOM series."""
    mask: Path | None = None
    region: str = ""
    """Which label or structure, in a mask file that has several."""
    box: Box | None = None
    frame: int | None = None
    calibration: ImageCalibration = field(default_factory=ImageCalibration)
    label: str = ""
    patient: str = ""
    lesion: str = ""
    """A key that it shares with the other views of its lesion. Empty if it has none."""
    series: str = ""
    """The name of one of its files, where the folder holds several series."""
    members: tuple[str, ...] = ()
    """A series' files, relative to `path`, once they are known."""
    row: int | None = None
    """Which row of the feature table at `path`, from 0. None for an image."""
    columns: dict[str, str] = field(default_factory=dict, compare=False)
    """The manifest's whole row."""
    notes: tuple[str, ...] = ()
    """What was assumed or left out in finding it. They join the notes of its image."""
    problem: str = ""
    """Why the case cannot be used."""

    @property
    def files(self) -> tuple[Path, ...]:
        return tuple(self.path / member for member in self.members) or (self.path,)


@dataclass(frozen=True)
class CaseList:
    cases: list[Case]
    column_roles: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    """What was left out in reading, for the user to see."""

    @property
    def names(self) -> list[str]:
        return [case.name for case in self.cases]

    @property
    def labels(self) -> list[str] | None:
        """An empty label is an unlabelled case."""
        return _unless_empty(case.label for case in self.cases)

    @property
    def patients(self) -> list[str] | None:
        return _unless_empty(case.patient for case in self.cases)

    def text(self, column: str) -> list[str]:
        """The cells of one of `column_roles`."""
        return [case.columns.get(column, "") for case in self.cases]


def _unless_empty(cells: Iterable[str]) -> list[str] | None:
    cells = list(cells)
    return cells if any(cells) else None


def visit_of(cells: dict[str, str], date: str) -> dict[str, str]:
    """When an image was taken: its manifest's cells about that by column, and its file's date."""
    given = {n: cell for n, cell in cells.items() if _VISIT_WORD.search(" ".join(name_words(n)))}
    return {name: cell for name, cell in [*given.items(), ("StudyDate", date)] if cell}


def with_distinct_names(cases: Iterable[Case]) -> list[Case]:
    """Several regions of one image become NAME, NAME #2 and so on."""
    named = list(cases)
    given = {case.name for case in named}
    numbers: dict[str, Iterator[int]] = {}
    for row, case in enumerate(named):
        if case.name in numbers:
            names = (f"{case.name} #{number}" for number in numbers[case.name])
            named[row] = replace(case, name=next(name for name in names if name not in given))
        else:
            numbers[case.name] = count(2)
    return named
