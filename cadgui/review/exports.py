"""Outlines as PNG masks, and as a manifest for the Lab. Each export gets a new folder."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from itertools import count
from pathlib import Path

from cadgui.data.cases import Case
from cadgui.data.manifests import write_manifest
from cadgui.errors import InputError
from cadgui.files import write_csv
from cadgui.imaging.image import Image
from cadgui.imaging.masks import write_mask
from cadgui.progress import Progress, ProgressCallback, silent
from cadgui.review.locating import CHANGED, trouble
from cadgui.review.opening import open_case
from cadgui.review.records import Lesion, Reading, StoredCase


def export_masks(
    parent: Path,
    readings: Sequence[Reading],
    identifiers: bool = False,
    report: ProgressCallback = silent,
) -> Path:
    """One PNG a lesion, and `cases.csv`: with identifiers a manifest, else only a list."""
    folder = _new_folder(parent, "masks")
    rows = _write_masks(folder, readings, identifiers, report)
    if identifiers:
        write_manifest(folder / "cases.csv", (row for _, _, row in rows))
    else:
        listing = (
            {"case": case.alias, "lesion": lesion.name, "frame": lesion.frame, "mask": row.name}
            for case, lesion, row in rows
        )
        write_csv(folder / "cases.csv", listing)
    return folder


def export_for_lab(
    parent: Path, readings: Sequence[Reading], report: ProgressCallback = silent
) -> Path:
    """A manifest of a lesson's readings."""
    folder = _new_folder(parent, "lab-cases")
    rows = _write_masks(folder, readings, False, report)
    # Without a patient, the image at least keeps its own lesions in one fold.
    cases = (
        replace(row, label=lesion.label, patient=case.patient or case.alias)
        for case, lesion, row in rows
    )
    write_manifest(folder / "cases.csv", cases)
    return folder / "cases.csv"


def unchanged_image(case: StoredCase) -> Image | None:
    """The image that the outlines were drawn on; None for a table's row."""
    opened = open_case(case)
    if opened.content_hash != case.content_hash:
        raise InputError("Its file has changed. Open the case again and check it.")
    return opened.content if isinstance(opened.content, Image) else None


def without_stale_results(reading: Reading) -> Reading:
    """Its file may have changed since the reader last opened it."""
    if trouble(reading.case) != CHANGED:
        return reading
    return replace(reading, findings=tuple(replace(it, result=None) for it in reading.findings))


def _file_stem(case: StoredCase, identifiers: bool) -> str:
    name = re.sub(r"[^\w-]+", "_", case.name)[:60].strip("_")
    return f"{case.alias}_{name}" if identifiers else case.alias


def _write_masks(
    folder: Path, readings: Sequence[Reading], identifiers: bool, report: ProgressCallback
) -> list[tuple[StoredCase, Lesion, Case]]:
    rows = []
    outlined = [reading for reading in readings if reading.lesions]
    for done, reading in enumerate(outlined):
        report(Progress("Writing masks", done, len(outlined)))
        case = reading.case
        try:
            image = unchanged_image(case)
        except InputError as error:
            raise InputError(f"The export stopped at {case.name}. {error}") from error
        assert image, "only images have outlines"
        for number, lesion in enumerate(reading.lesions, 1):
            mask = folder / f"{_file_stem(case, identifiers)}_lesion-{number}_mask.png"
            write_mask(mask, lesion.roi.mask(image.shape))
            row = Case(
                mask.name,
                case.files[0].parent if case.members else case.path,
                mask,
                frame=lesion.frame if image.shape[0] > 1 else None,
                calibration=case.calibration,
                patient=case.patient,
                series=case.files[0].name if case.members else "",
            )
            rows.append((case, lesion, row))
    return rows


def _new_folder(parent: Path, kind: str) -> Path:
    name = f"{kind}-{datetime.now():%Y%m%d-%H%M%S}"
    choices = (parent / (f"{name}-{n}" if n else name) for n in count())
    folder = next(choice for choice in choices if not choice.exists())
    folder.mkdir(parents=True)
    return folder
