"""A folder as cases: a subfolder for each class, and NAME_mask.* beside NAME.*."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

from cadgui.data.cases import Case, CaseList, with_distinct_names
from cadgui.data.columns import tidy_labels, tidy_patients
from cadgui.data.labels import join_labels
from cadgui.data.roles import Roles
from cadgui.errors import InputError
from cadgui.imaging.scanning import ScannedImage, masks_beside, natural_order, scan
from cadgui.progress import ProgressCallback

_NOT_CLASSES = re.compile(
    r"(train|test|val)(ing|id|idation)?([\W_]?set)?|images?|imgs?|data|dicom", re.I
)
_MASK_FOLDER = re.compile(r"masks?|labels?|segmentations?|gt|ground[\W_]?truth", re.I)
_MOST_CLASSES = 20


def read_folder(folder: Path, roles: Roles, report: ProgressCallback) -> CaseList:
    """Each mask is a case, as is each image without one. An unreadable image has a `problem`."""
    folder = folder.absolute()
    found = scan([folder], report)
    for image in found.images:
        if any(map(_MASK_FOLDER.fullmatch, image.path.relative_to(folder).parts[:-1])):
            raise InputError(
                "Its masks are in a folder of their own. Put each beside its image as NAME_mask, "
                "or list both in a manifest."
            )
    per_folder = Counter(parent for image in found.images for parent in image.files[0].parents)
    strays = [skipped.path for skipped in found.skipped if skipped.kind == "mask"]
    cases = []
    for image in found.images:
        alone = per_folder[image.files[0].parent] == 1
        masks = image.masks or (_dicom_masks(image, strays) if alone else ())
        series = "" if alone or len(image.files) == 1 else image.files[0].name
        name = _name(image.files[0] if series else image.path, folder)
        case = Case(name, image.path, patient=image.header.patient_id, series=series)
        cases += [replace(case, mask=mask) for mask in masks] or [case]
    cases += [
        Case(_name(s.path, folder), s.path, problem=f"{s.path.name}: {s.reason}")
        for s in found.skipped
        if s.kind == "unreadable"
    ]
    if not cases:
        raise InputError("The folder holds no image that can be read.")
    cases.sort(key=lambda case: natural_order(case.path))
    used = {case.mask for case in cases}
    notes = tuple(
        f"{_name(s.path, folder)} is left out. {s.reason}"
        for s in found.skipped
        if s.kind != "unreadable" and s.path not in used
    )
    return CaseList(with_labels(cases, roles, folder), notes=notes)


def with_labels(cases: list[Case], roles: Roles, folder: Path) -> list[Case]:
    """The cases with labels from their subfolders or a table, and patients from a pattern."""
    names = [case.name for case in cases]
    labels, owners = _from_subfolders(cases, folder)
    patients = [case.patient or owner for case, owner in zip(cases, owners, strict=True)]
    if roles.patient_pattern:
        patients = tidy_patients(names, roles.patient_pattern)
    if roles.label_table:
        labels, joined = join_labels(roles.label_table, names, patients)
        patients = joined if any(joined) and not roles.patient_pattern else patients
    elif roles.label or roles.patient:
        raise InputError("Images have no columns. Give --label a table, or use a manifest.")
    rows = zip(cases, labels, patients, strict=True)
    return with_distinct_names(replace(c, label=label, patient=who) for c, label, who in rows)


def _dicom_masks(image: ScannedImage, strays: list[Path]) -> tuple[Path, ...]:
    """For the only DICOM image in a folder: the masks in that folder, or named after it."""
    if not image.header.instances:
        return ()
    own = image.files[0].parent
    return tuple(path for path in strays if path.parent == own) or masks_beside(own)


def _name(path: Path, folder: Path) -> str:
    return folder.name if path == folder else path.relative_to(folder).as_posix()


def _from_subfolders(cases: list[Case], folder: Path) -> tuple[list[str], list[str]]:
    """Classes, then patients within them. Such names as "train" and "images" are neither."""
    above = (case.path.relative_to(folder).parts[:-1] for case in cases)
    parts = [[part for part in path if not _NOT_CLASSES.fullmatch(part)] for path in above]
    labels = tidy_labels([path[0] if path else "" for path in parts])
    blank = [""] * len(cases)
    if len(set(labels)) > _MOST_CLASSES:
        return blank, labels
    patients = [path[1] if path[1:] else "" for path in parts]
    return labels, patients if len(set(patients)) > len(set(labels)) else blank
