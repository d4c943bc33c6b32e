"""DATA: an image, a folder, a manifest or a feature table."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from cadgui.column_names import plain_name
from cadgui.data.cases import Case, CaseList
from cadgui.data.clinical import with_named_columns
from cadgui.data.columns import has_role, why_no_feature
from cadgui.data.folders.reading import read_folder, with_labels
from cadgui.data.manifests import has_spacing_column, read_manifest
from cadgui.data.roles import Roles
from cadgui.data.sheets import Sheet, read_sheet
from cadgui.data.table_formats import declares_columns
from cadgui.data.tables import FeatureTable, read_table
from cadgui.errors import InputError
from cadgui.formats import NOT_AN_IMAGE, errors_about, identify
from cadgui.imaging.scanning import masks_beside
from cadgui.imaging.thermal.matrix import holds_matrix
from cadgui.progress import ProgressCallback, silent
from cadgui.text.numbers import is_number

_MOST_NUMBERS_IN_A_MANIFEST = 12
_PYRADIOMICS = re.compile("_(shape(2D)?|firstorder|gl(c|rl|sz|d)m|ngtdm)_[A-Z\\d]")
_EVIDENT = Roles()


def read_data(
    path: Path,
    roles: Roles = _EVIDENT,
    report: ProgressCallback = silent,
    needed: Sequence[str] | None = None,
) -> CaseList | FeatureTable:
    """No image is decoded here: `load_case` does that. `needed` is for `read_table`."""
    return with_named_columns(_read(Path(path).absolute(), roles, report, needed), roles)


def _read(
    path: Path, roles: Roles, report: ProgressCallback, needed: Sequence[str] | None
) -> CaseList | FeatureTable:
    with errors_about(path):
        if path.is_dir():
            return read_folder(path, roles, partial(read_found_manifest, roles=roles), report)
        kind = identify(path)
        if kind == "other":
            raise InputError(f"{NOT_AN_IMAGE} Nor is it a table.")
        if kind in ("text", "workbook") and _is_table(path, roles):
            sheet = read_sheet(path)
            if _is_manifest(sheet, path, roles):
                return read_manifest(path, sheet, roles)
            return read_table(sheet, roles, needed)
        cases = [Case(path.name, path, mask) for mask in masks_beside(path) or [None]]
        return with_labels(cases, roles, path.parent)


def read_cases(path: Path, roles: Roles = _EVIDENT, report: ProgressCallback = silent) -> CaseList:
    data = read_data(path, roles, report)
    if isinstance(data, FeatureTable):
        raise InputError(
            f"{path.name} holds features, not images. A manifest has an `image` column, and either "
            f"`spacing_mm` or at most {_MOST_NUMBERS_IN_A_MANIFEST} other columns of numbers."
        )
    return data


def read_found_manifest(path: Path, roles: Roles = _EVIDENT) -> CaseList:
    """Read a table that lies among a folder's images, or refuse it if it is no manifest."""
    with errors_about(path):
        if not _is_manifest(sheet := read_sheet(path), path, roles):
            raise InputError("It is a table, and neither an image nor a manifest.")
        return read_manifest(path, sheet, roles)


def _is_table(path: Path, roles: Roles) -> bool:
    """Whether a text file or workbook is a table rather than a matrix of temperatures."""
    if roles.label or not holds_matrix(path):
        return True
    return identify(path) == "text" and declares_columns(path)


def _is_manifest(sheet: Sheet, path: Path, roles: Roles) -> bool:
    """Feature tables, such as PyRadiomics writes, often name their images too."""
    images = [column for column in sheet.columns if has_role(column, "image")]
    if not images:
        return False
    named = list(filter(None, sheet.text(images[0])))[:20]
    are_files = any(
        re.search(r"[/\\]|\.[A-Za-z]", name) or (path.parent / name).exists() for name in named
    )
    first = zip(sheet.columns, sheet.cells.text[0].tolist(), strict=True)
    numbers = [column for column, cell in first if is_number(cell) and not why_no_feature(column)]
    if not numbers or has_spacing_column(numbers):
        return True
    if any(map(_PYRADIOMICS.search, numbers)):
        return False
    present = any((path.parent / name.replace("\\", "/")).exists() for name in named)
    if present:  # Columns that the user has given a role are no measured features.
        numbers = list(set(numbers) - set(roles.in_words(numbers)))
    evident = present or plain_name(images[0]) == "image"
    return are_files and len(numbers) <= (_MOST_NUMBERS_IN_A_MANIFEST if evident else 2)
