"""A folder as cases: a subfolder for each class, and NAME_mask.* beside NAME.*."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from cadgui.data.cases import Case, CaseList, with_distinct_names
from cadgui.data.columns import tidy_labels, tidy_patients
from cadgui.data.folders.manifests import (
    Manifests,
    apply_manifests,
    find_manifests,
    without_listed_masks,
)
from cadgui.data.label_tables import JoinKey, join_labels
from cadgui.data.roles import Roles
from cadgui.errors import InputError
from cadgui.formats import identify
from cadgui.imaging.scanning import ScannedImage, masks_beside, natural_order, scan
from cadgui.phrases import counted, listed
from cadgui.progress import ProgressCallback

_NOT_CLASSES = re.compile(
    r"(train|test|val)(ing|id|idation)?([\W_]?set)?|images?|imgs?|data|dicom", re.I
)
_MASK_FOLDER = re.compile(
    r"masks?|label(s|sTr|sTs)?|segmentations?|gt|ground[\W_]?truth|.+[\W_](masks|labels)", re.I
)
_MOST_CLASSES = 20
FEWEST_PATIENTS = 6
"""Fewer subfolders are more likely sites or views."""


def read_folder(
    folder: Path, roles: Roles, read_manifest: Callable[[Path], CaseList], report: ProgressCallback
) -> CaseList:
    """Each mask is a case, as is each image without one. An unreadable image has a `problem`."""
    folder = folder.absolute()
    manifests, found = find_manifests(scan([folder], report), read_manifest)
    found = without_listed_masks(found, manifests)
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
        masks = image.masks or _dicom_masks(image, strays, alone)
        series = "" if alone or len(image.files) == 1 else image.files[0].name
        name = _name(image.files[0] if series else image.path, folder)
        case = Case(name, image.path, patient=image.header.patient_id, series=series)
        if manifests and image.files[1:]:  # A row may name any file of its series.
            case = replace(case, members=tuple(it.name for it in image.files))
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
    left_out: dict[str, list[str]] = {}
    for skipped in found.skipped:
        if skipped.kind != "unreadable" and skipped.path not in used:
            left_out.setdefault(skipped.reason, []).append(_name(skipped.path, folder))
    notes = tuple(
        f"{listed(names, 10)} {'are' if names[1:] else 'is'} left out. {reason}"
        for reason, names in left_out.items()
    )
    if manifests:
        data = _with_manifests(cases, manifests, roles, folder)
    else:
        data = with_labels(cases, roles, folder)
    return replace(data, notes=data.notes + notes)


def _with_manifests(
    cases: list[Case], manifests: Manifests, roles: Roles, folder: Path
) -> CaseList:
    """Return the manifests' rows, and then the cases of the images that they do not list."""
    no_columns = {"patient": None, "label": roles.label if roles.label_table else None}
    scanned = with_labels(cases, roles.model_copy(update=no_columns), folder)
    applied, others = apply_manifests(manifests, scanned.cases)
    rows = [row for it in applied.values() for row in it.cases]
    notes = [f"A manifest in the folder describes {counted(len(rows), 'case')}."]
    notes += [note for it in applied.values() for note in it.notes]
    if others or not all(it.labels and it.patients for it in manifests.values()):
        notes += [f"Where it gives none: {it[0].lower()}{it[1:]}" for it in scanned.notes]
    notes += [f"It does not list {counted(len(others), 'other case')}."] * bool(others)
    columns = {name: role for it in applied.values() for name, role in it.column_roles.items()}
    return CaseList(with_distinct_names([*rows, *others]), columns, tuple(notes))


def without_file_names(note: str) -> str:
    """A note of `read_folder` for a report, since a file's name can identify a patient."""
    return re.sub(r"(?s)^.+ (is|are) left out\. ", "Not every file in the folder is used. ", note)


def with_labels(cases: list[Case], roles: Roles, folder: Path) -> CaseList:
    """Give the cases their labels and patients, with a note of where those come from."""
    if roles.patient or (roles.label and not roles.label_table):
        raise InputError("Images have no columns. Give --label a table, or use a manifest.")
    outer, inner = _subfolders(cases, folder)
    names, pattern = [case.name for case in cases], roles.patient_pattern
    # In order of preference.
    sources = {
        "the patient pattern": tidy_patients(names, pattern) if pattern else [],
        "the table of labels": [],
        "the DICOM Patient IDs": [case.patient for case in cases],
    }
    notes = []
    if roles.label_table:
        keys = [
            JoinKey("file name", ("image", "id"), [str(c.path / c.series) for c in cases]),
            JoinKey("patient", ("patient",), _preferred(sources.values())),
        ]
        for level in outer, inner:
            are_many = len(set(level)) >= FEWEST_PATIENTS
            keys.append(JoinKey("folder", ("patient", "id") if are_many else ("patient",), level))
        joined = join_labels(roles.label_table, keys)
        labels, sources["the table of labels"] = joined.labels, joined.patients
        notes.append(joined.note)
        are_patients = len(set(outer)) >= max(FEWEST_PATIENTS, len(set(labels)) + 1)
        are_patients |= joined.key.names is outer
    else:
        are_patients = len(set(outer)) > _MOST_CLASSES
        labels = [""] * len(cases) if are_patients else outer
        notes += ["Labels are the names of the subfolders."] * any(labels)
    if are_patients:
        sources["the subfolders"] = outer
    elif len(set(inner)) > len(set(outer)):
        sources["the folders within the subfolders"] = inner
    patients = _preferred(sources.values())
    used = [name for name, ids in sources.items() if set(ids) & set(patients) - {""}]
    notes += [f"Patients are from {' or else '.join(used)}."] * bool(used)
    rows = zip(cases, labels, patients, strict=True)
    cases = with_distinct_names(replace(c, label=label, patient=who) for c, label, who in rows)
    return CaseList(cases, notes=tuple(notes))


def _preferred(sources: Iterable[list[str]]) -> list[str]:
    """Each case's patient, from the first source that has one."""
    rows = zip(*filter(None, sources), strict=True)
    return [next(filter(None, row), "") for row in rows]


def _dicom_masks(image: ScannedImage, strays: list[Path], alone: bool) -> tuple[Path, ...]:
    """The masks in a DICOM image's folder: all if it is `alone` there, else those that name it."""
    if not image.header.instances:
        return ()
    own = image.files[0].parent
    beside = tuple(path for path in strays if path.parent == own)
    if alone:
        return beside or masks_beside(own)
    from cadgui.imaging.dicom.outlines import drawn_on

    return tuple(it for it in beside if identify(it) == "dicom" and drawn_on(it, [image.files]))


def _name(path: Path, folder: Path) -> str:
    return folder.name if path == folder else path.relative_to(folder).as_posix()


def _subfolders(cases: list[Case], folder: Path) -> tuple[list[str], list[str]]:
    """Each case's first and second folder. Such names as "train" and "images" do not count."""
    above = ((case.path / case.series).relative_to(folder).parts[:-1] for case in cases)
    parts = [[*(p for p in path if not _NOT_CLASSES.fullmatch(p)), "", ""] for path in above]
    return tidy_labels([path[0] for path in parts]), [path[1] for path in parts]
