"""Reading a case's file. The last few stay in memory, so that paging is instant."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from cadgui.errors import InputError
from cadgui.formats import errors_about
from cadgui.imaging.image import Image
from cadgui.imaging.reading import read_image
from cadgui.imaging.thermal.conversion import convert
from cadgui.review.display import Picture
from cadgui.review.locating import content_hash, is_missing
from cadgui.review.opened import Opened
from cadgui.review.records import ImageCalibration, ReviewCase

if TYPE_CHECKING:
    from cadgui.data.tables import FeatureTable


def open_case(case: ReviewCase) -> Opened:
    if is_missing(case):
        raise InputError("Its file has been moved, renamed or deleted. The outlines are kept.")
    with errors_about(case.path):
        found = content_hash(case.files)
    if case.row is not None:
        table = _table(case.path, found)
        # In a changed table, the same place may now hold somebody else.
        if table.names[case.row : case.row + 1] != [case.name]:
            raise InputError("Its table has changed, and this row is no longer where it was.")
        values = table.values[case.row].tolist()
        return Opened(dict(zip(table.feature_names, values, strict=True)), found)
    opened = _image(tuple(case.files), case.calibration, found)
    if case.frame and isinstance(image := opened.content, Image):
        return replace(opened, picture=Picture.of(image, min(case.frame, image.shape[0] - 1)))
    return opened


def read_calibrated(files: tuple[Path, ...], calibration: ImageCalibration) -> Image:
    image = convert(read_image(files), calibration.conversion)
    if calibration.spacing_mm is None:
        return image
    return image.replace(
        spacing_mm=calibration.spacing_mm, spacing_source=calibration.spacing_source
    )


@lru_cache(5)
def _image(files: tuple[Path, ...], calibration: ImageCalibration, found: str) -> Opened:
    image = read_calibrated(files, calibration)
    return Opened(image, found, Picture.of(image, 0))


@lru_cache(2)
def _table(path: Path, found: str) -> "FeatureTable":
    from cadgui.data.sources import read_data
    from cadgui.data.tables import FeatureTable

    table = read_data(path)
    if not isinstance(table, FeatureTable):
        raise InputError(f"{path.name} is no longer a feature table.")
    return table
