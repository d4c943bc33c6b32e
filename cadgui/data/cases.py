"""A case is one region of one frame, with what is known of it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from cadgui.arrays import Mask
from cadgui.errors import CannotAssess, InputError
from cadgui.imaging.image import Image, Spacing
from cadgui.imaging.masks import read_mask
from cadgui.imaging.reading import read_image
from cadgui.imaging.roi import Box
from cadgui.imaging.scanning import scan
from cadgui.imaging.thermal.conversion import Conversion, convert


@dataclass(frozen=True)
class Case:
    name: str
    image: Path
    """A file, or the folder of a DICOM series."""
    mask: Path | None = None
    region: str = ""
    """Which label or structure, in a mask file that has several."""
    box: Box | None = None
    frame: int | None = None
    spacing_mm: Spacing | None = None
    label: str = ""
    patient: str = ""
    series: str = ""
    """The name of one of its files, where the folder holds several series."""
    conversion: Conversion = field(default_factory=Conversion)
    columns: dict[str, str] = field(default_factory=dict, compare=False)
    """The manifest's whole row."""
    problem: str = ""
    """Why the case cannot be used."""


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


def open_image(case: Case) -> Image:
    """All the frames of a case's image, with its spacing and temperature conversion applied."""
    if case.problem:
        raise InputError(case.problem)
    image = convert(read_image(image_files(case)), case.conversion)
    if case.spacing_mm is None:
        return image
    return image.replace(spacing_mm=case.spacing_mm, spacing_source="manifest")


def image_files(case: Case) -> tuple[Path, ...]:
    if not case.series:
        return (case.image,)
    for found in scan([case.image]).images:
        if case.image / case.series in found.files:
            return found.files
    raise InputError(f"No series in {case.image.name} has a file called {case.series!r}.")


def open_case(case: Case) -> tuple[Image, Mask | None]:
    """The case's frame and its (rows, columns) mask. A box is left for the caller to outline."""
    image = open_image(case)
    frame, mask = locate(case, image)
    return image.frame(frame), mask


def locate(case: Case, image: Image) -> tuple[int, Mask | None]:
    """The frame that the case names, or else its mask's largest slice; and the mask there."""
    frames, rows, columns = image.shape
    if case.frame is not None:
        image.frame(case.frame)  # refuses one that does not exist
    if case.box and not case.mask and (case.box[0] >= columns or case.box[1] >= rows):
        raise InputError(f"The box lies outside the image, which is {columns} x {rows} pixels.")
    if case.mask is None:
        if case.frame is None and frames > 1:
            raise CannotAssess(f"The image has {frames} frames. Give a mask, or a `frame` from 0.")
        return case.frame or 0, None
    masks = read_mask(case.mask, image, case.region, case.frame)
    areas = [np.count_nonzero(mask) for mask in masks]
    frame = int(np.argmax(areas)) if case.frame is None else case.frame
    return frame, masks[frame].copy()


def _unless_empty(cells: Iterable[str]) -> list[str] | None:
    cells = list(cells)
    return cells if any(cells) else None


def with_distinct_names(cases: Iterable[Case]) -> list[Case]:
    """Several regions of one image become NAME, NAME #2 and so on."""
    seen: Counter[str] = Counter()
    named = []
    for case in cases:
        seen[case.name] += 1
        count = seen[case.name]
        named.append(case if count == 1 else replace(case, name=f"{case.name} #{count}"))
    return named
