"""Making a workspace's case from an image, with the outlines that came with it."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from cadgui.arrays import Mask
from cadgui.data.cases import Case
from cadgui.errors import CannotAssess, InputError
from cadgui.formats import errors_about
from cadgui.imaging.image import CELSIUS, Image
from cadgui.imaging.masks import read_masks
from cadgui.imaging.roi import Roi
from cadgui.imaging.scanning import bare_name
from cadgui.review.display import Picture
from cadgui.review.locating import content_hash
from cadgui.review.opening import read_calibrated
from cadgui.review.records import Arrival, ImageCalibration, Lesion, ReviewCase, Skipped
from cadgui.review.thermography import breasts_lesion, find_breasts, is_skin
from cadgui.segment.outline import outline


def arrive(files: tuple[Path, ...], rows: Sequence[Case]) -> tuple[Arrival, Image, list[Skipped]]:
    """`rows` describe this one image. An outline that cannot be read costs only itself."""
    first = rows[0]
    calibration = ImageCalibration(first.spacing_mm, "manifest", first.conversion)
    if not first.spacing_mm:
        calibration = replace(calibration, spacing_source="")
    image = read_calibrated(files, calibration)
    lesions, skipped = [], []
    for row in rows:
        try:
            lesions += [replace(it, label=row.label) for it in _outlines(row, image)]
        except InputError as error:
            skipped.append(skip(row.mask or row.image, error))
    if image.unit == CELSIUS and image.shape[0] == 1 and not any(it.breasts for it in lesions):
        with suppress(CannotAssess):
            if is_skin(image, regions := find_breasts(image)):
                lesions.insert(0, breasts_lesion(regions))
    frame = lesions[0].frame if lesions else first.frame
    picture = Picture.of(image, image.shape[0] // 2 if frame is None else frame)
    path = Path(os.path.commonpath(files))
    with errors_about(path):
        found = content_hash(files)
    header = image.header
    case = ReviewCase(
        path,
        found,
        _name(path, image, first.label),
        patient=first.patient or header.patient_id or header.patient_name,
        study=header.study,
        date=header.date,
        modality=image.modality,
        members=tuple(it.relative_to(path).as_posix() for it in files if it != path),
        label=first.label if len({row.label for row in rows}) == 1 else "",
        calibration=calibration,
        frame=picture.index,
    )
    return Arrival(case, numbered(lesions), picture.thumbnail()), image, skipped


def lesions_in(
    path: Path, image: Image, frame: int | None = None, region: str = ""
) -> list[Lesion]:
    """Each region of a mask, label map, SEG or RTSTRUCT: on `frame`, or on its largest slice."""
    masks = read_masks(path, image, frame)
    lesions = []
    for name in masks:
        if not region or name.casefold() == region.casefold():
            mask = masks[name]
            areas = [np.count_nonzero(plane) for plane in mask]
            place = frame if frame is not None and areas[frame] else int(np.argmax(areas))
            title = f"Label {name}" * (len(masks) > 1) if name.isdigit() else name
            if areas[place]:
                lesions.append(_lesion(mask[place], place, image, title))
    return lesions


def numbered(lesions: Sequence[Lesion], after: int = 0) -> tuple[Lesion, ...]:
    """With a name for each that has none."""
    numbers = iter(range(after + 1, after + 1 + len(lesions)))
    return tuple(replace(it, name=it.name or f"Lesion {next(numbers)}") for it in lesions)


def skip(path: Path, error: InputError) -> Skipped:
    return Skipped(path.name, str(error).removeprefix(f"{path.name}: "))


def _outlines(row: Case, image: Image) -> list[Lesion]:
    if row.frame is not None:
        image.frame(row.frame)  # Refuses one that does not exist.
    if row.mask:
        return lesions_in(row.mask, image, row.frame, row.region)
    if row.box:
        frame = row.frame or 0
        return [_lesion(outline(image.frame(frame), row.box), frame, image)]
    return []


def _lesion(mask: Mask, frame: int, image: Image, name: str = "") -> Lesion:
    if image.unit == CELSIUS and _is_two_alike(mask):
        return breasts_lesion(mask, frame)
    return Lesion(0, 0, name, frame, Roi.from_mask(mask))


def _is_two_alike(mask: Mask) -> bool:
    """Whether it is mostly two large pieces of similar size, as a mask of both breasts is."""
    areas = np.sort(cv2.connectedComponentsWithStats(mask.astype(np.uint8))[2][1:, 4])[::-1]
    return len(areas) > 1 and bool(areas[1] > max(areas[0] / 3, mask.size / 200))


def _name(path: Path, image: Image, label: str) -> str:
    """Empty, so that the alias stands in, where the file's name gives the label away."""
    name = (image.header.series if path.is_dir() else "") or bare_name(path) or path.name
    return "" if len(label) > 1 and label.casefold() in name.casefold() else name
