"""From whatever was dropped to cases. Each file is reported as an `Arrival` or as `Skipped`."""

import hashlib
import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations
from pathlib import Path

from cadgui.data.cases import Case, CaseList, image_files
from cadgui.data.roles import order_classes
from cadgui.errors import InputError
from cadgui.imaging.image import Image
from cadgui.imaging.scanning import Found, Scan, scan
from cadgui.progress import Progress, ProgressCallback
from cadgui.review.arrivals import arrive, lesions_in, numbered, skip
from cadgui.review.locating import content_hash
from cadgui.review.opening import open_case
from cadgui.review.records import Arrival, Reading, ReviewCase, Skipped

MOST_ROWS = 5_000
_Images = dict[tuple[Path, ...], list[Case]]
"""The rows that describe each image, by its files."""


def take_paths(paths: Sequence[Path], current: Reading | None, report: ProgressCallback) -> None:
    """A SEG or RTSTRUCT goes to its image among `paths`, or else to the `current` case."""
    paths = [_absolute(path) for path in paths]
    found = scan(paths, report)
    images: _Images = {}
    for table in (it.path for it in found.skipped if it.kind == "table"):
        try:
            for files, rows in _read_table(table, paths, report).items():
                images.setdefault(files, rows)
        except InputError as error:
            report(skip(table, error))
    described = {_absolute(row.mask) for rows in images.values() for row in rows if row.mask}
    described.update(file for files in images for file in files)
    images |= {files: rows for files, rows in _scanned(found).items() if files[0] not in described}
    unused = [it for it in found.skipped if it.kind != "table" and it.path not in described]
    outlines = {it.path: it.reason for it in unused if it.kind == "mask"}
    for item in unused:
        if item.kind != "mask":
            report(Skipped(item.path.name, item.reason))
    _take_images(images, outlines, report)
    for path, reason in outlines.items():
        if images or current is None:
            report(Skipped(path.name, reason))
        else:
            take_outlines(path, current, report)


def take_cases(cases: Sequence[Case], report: ProgressCallback) -> None:
    _take_images(_by_image(cases, report), {}, report)


def take_outlines(path: Path, reading: Reading, report: ProgressCallback) -> None:
    """Add a mask file's regions to a case. A flat mask goes on the slice that was looked at."""
    try:
        image = open_case(reading.case).content
        if not isinstance(image, Image):
            raise InputError("Outlines need an image, and this case is a table's row.")
        is_flat = path.suffix.lower() in (".png", ".bmp", ".jpg", ".jpeg", ".pgm")
        if not (lesions := lesions_in(path, image, reading.case.frame if is_flat else None)):
            raise InputError("It marks no pixel of this image.")
    except InputError as error:
        report(skip(path, error))
    else:
        report(Arrival(reading.case, numbered(lesions, after=len(reading.lesions))))


def _take_images(images: _Images, outlines: dict[Path, str], report: ProgressCallback) -> None:
    """Removes from `outlines` the files that found their image."""
    names = Counter(files[0].name for files in images)
    for done, (files, rows) in enumerate(images.items()):
        report(Progress("Adding case", done, len(images)))
        try:
            arrival, image, skipped = arrive(files, rows)
        except InputError as error:
            report(skip(files[0], error))
            continue
        case = arrival.case
        if names[case.path.name] > 1 and not (case.patient or rows[0].label):
            arrival = replace(
                arrival, case=replace(case, name=f"{case.path.parent.name}/{case.name}")
            )
        for path in [it for it in outlines if image.header.instances and "_mask" not in it.name]:
            with suppress(InputError):  # It belongs to another image.
                if lesions := lesions_in(path, image):
                    case = replace(arrival.case, frame=lesions[0].frame)
                    arrival = Arrival(
                        case, numbered([*arrival.lesions, *lesions]), arrival.thumbnail
                    )
                    del outlines[path]
        for event in (arrival, *skipped):
            report(event)


def _read_table(table: Path, dropped: list[Path], report: ProgressCallback) -> _Images:
    """A table that is merely in a dropped folder may describe that folder's images, no more."""
    from cadgui.data.sources import read_data

    data = read_data(table)
    if isinstance(data, CaseList):
        folders = set(dropped)
        inside = [it for it in data.cases if folders & set(_absolute(it.image).parents)]
        if table not in dropped and not any(it.mask or it.box or it.label for it in inside):
            raise InputError("It lists files, with no mask, box or label for these images.")
        return _by_image(data.cases if table in dropped else inside, report)
    if table not in dropped:
        raise InputError("It is a table of features. Open it on its own to assess its rows.")
    if len(data.names) > MOST_ROWS:
        raise InputError(
            f"It has {len(data.names):,} rows, and the worklist takes {MOST_ROWS:,} from a table. "
            "Assess it with `cadgui diagnose`."
        )
    found = content_hash([table])
    for row, name in enumerate(data.names):
        patient = data.patients[row] if data.patients else ""
        if data.problems[row]:
            report(Skipped(name, data.problems[row]))
        else:
            report(Arrival(ReviewCase(table, found, name, patient, row=row)))
    return {}


def _by_image(cases: Sequence[Case], report: ProgressCallback) -> _Images:
    images: _Images = {}
    for case in cases:
        try:
            if case.problem:
                raise InputError(case.problem)
            files = image_files(case)
            if files[0].is_dir():
                files = _only_series(files[0])
            images.setdefault(tuple(map(_absolute, files)), []).append(case)
        except InputError as error:
            report(skip(case.image, error))
    return images


def _only_series(folder: Path) -> tuple[Path, ...]:
    found = scan([folder]).images
    if len(found) != 1:
        raise InputError(f"The folder holds {len(found)} images or series, not one.")
    return found[0].files


def _scanned(found: Scan) -> _Images:
    """Folders' names are labels where they evidently name classes, and are then shuffled out."""
    siblings: dict[Path, set[str]] = {}
    for image in found.images:
        siblings.setdefault(image.path.parent.parent, set()).add(image.path.parent.name)
    labelled = {parent for parent, names in siblings.items() if _are_classes(names)}

    def label(image: Found) -> str:
        return image.path.parent.name if image.path.parent.parent in labelled else ""

    def place(image: Found) -> bytes:
        return hashlib.sha256(os.fsencode(image.path)).digest() if label(image) else b""

    return {
        image.files: [
            Case("", image.path, mask, label=label(image)) for mask in image.masks or [None]
        ]
        for image in sorted(found.images, key=place)
    }


def _are_classes(names: set[str]) -> bool:
    """Whether one of them, beside another, is plainly the positive class."""
    if len(names) <= 5 and not any(map(str.isdigit, names)):
        for pair in combinations(names, 2):
            with suppress(InputError):
                return bool(order_classes(pair, None))
    return False


def _absolute(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))
