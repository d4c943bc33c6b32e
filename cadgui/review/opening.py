"""Reading a stored case's file. The last few stay in memory, so that paging is instant."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from cadgui.data.cases import Case
from cadgui.data.loading import load_image
from cadgui.data.sources import read_data
from cadgui.data.tables import FeatureTable
from cadgui.errors import InputError
from cadgui.formats import errors_about
from cadgui.imaging.image import Image
from cadgui.review.display import Picture
from cadgui.review.locating import content_hash, is_missing
from cadgui.review.records import FileContent, StoredCase


def open_case(case: StoredCase) -> FileContent:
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
        return FileContent(dict(zip(table.feature_names, values, strict=True)), found)
    # Without the reader's progress, which must not empty the cache.
    bare = Case("", case.path, calibration=case.calibration, members=case.members, notes=case.notes)
    opened = _image(bare, found)
    if case.frame and isinstance(image := opened.content, Image):
        return replace(opened, picture=Picture.of(image, min(case.frame, image.shape[0] - 1)))
    return opened


@lru_cache(5)
def _image(case: Case, found: str) -> FileContent:
    image = load_image(case)
    return FileContent(image, found, Picture.of(image, 0))


@lru_cache(2)
def _table(path: Path, found: str) -> FeatureTable:
    table = read_data(path)
    if not isinstance(table, FeatureTable):
        raise InputError(f"{path.name} is no longer a feature table.")
    return table
