"""From whatever was dropped to cases.

Each file is reported as `Imported` or `NotImported`, and whatever else was assumed as a sentence.
"""

import hashlib
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path

from cadgui.arrays import Mask
from cadgui.data.cases import Case, CaseList
from cadgui.data.folders.manifests import (
    Manifests,
    absolute,
    apply_manifests,
    find_manifests,
    without_listed_masks,
)
from cadgui.data.folders.names import read_folder_names
from cadgui.data.loading import OutlinedImage, image_files, load_image, load_regions
from cadgui.data.manifests import other_values
from cadgui.data.sources import read_data, read_found_manifest
from cadgui.data.tables import FeatureTable
from cadgui.errors import InputError
from cadgui.formats import errors_about, identify
from cadgui.imaging.image import Image
from cadgui.imaging.incomplete import incomplete_note
from cadgui.imaging.roi import Roi
from cadgui.imaging.scanning import Scan, ScannedImage, Skipped, bare_name, scan
from cadgui.imaging.voxels import is_volume
from cadgui.progress import Progress, ProgressCallback
from cadgui.review.display import DisplayFrame
from cadgui.review.editing import with_mask
from cadgui.review.opening import content_hash, open_case
from cadgui.review.outline_kinds import OUTLINE_KINDS
from cadgui.review.reading_study.protocol import BLINDED_IMAGES
from cadgui.review.records import (
    DETECTED,
    CaseReview,
    Imported,
    Method,
    NotImported,
    Outline,
    StoredCase,
    header_facts,
)
from cadgui.review.views import key_at_visit
from cadgui.segment.cases import boxes_nodule, load_outlined

MOST_ROWS = 5_000
_OF_A_STUDY = (
    "These images are a reading study's, and the model would show on them here. "
    "Open your own workspace (.cadwork), which is beside them."
)
_OTHER_VISITS = (
    "Some rows that share a `lesion` are from different visits, so each visit has its own opinion."
)
_Images = dict[tuple[Path, ...], list[Case]]
"""The rows that describe each image, by its files."""


def import_paths(
    paths: Sequence[Path], current: CaseReview | None, report: ProgressCallback
) -> None:
    """Report the cases in `paths`. A mask goes to its image there, or else to the `current` one."""
    paths = [absolute(path) for path in paths]
    found = scan(paths, report)
    given = _read_tables([it.path for it in found.skipped if _is_given_table(it, paths)], report)
    found.skipped = [it for it in found.skipped if not _is_given_table(it, paths)]
    nearby, found = find_manifests(found, read_found_manifest)
    found = without_listed_masks(found, given | nearby)
    classes, groups = read_folder_names(found.images, paths)
    applied, loose = apply_manifests(given | nearby, _scanned(found, classes))
    images: _Images = {}
    manifests: dict[tuple[Path, ...], Path] = {}
    for table, manifest in applied.items():
        for note in manifest.notes:
            report(note)
        listed = by_image(manifest.cases, report)
        images, manifests = images | listed, manifests | dict.fromkeys(listed, table)
    described = {file for files in images for file in files}
    images |= by_image(loose, report)
    if blinded := {files for files in images if BLINDED_IMAGES in files[0].parts}:
        report(NotImported(BLINDED_IMAGES, _OF_A_STUDY))
        images = {files: images[files] for files in images if files not in blinded}
    if labels := sorted({case.label for case in loose} - {""}):
        report(f"The folders' names ({', '.join(labels)}) were taken as labels, which stay hidden.")
    unused = [it for it in found.skipped if it.path not in described]
    # Only DICOM outlines can tell their image. Any other must be dropped with it, or on it.
    is_paired = len(images) <= 1
    mask_files = {
        it.path: it.reason
        for it in unused
        if it.kind == "mask" and (identify(it.path) == "dicom" or (is_paired and it.path in paths))
    }
    for item in unused:
        if item.path not in mask_files:
            report(NotImported(item.path.name, item.reason))
    _import_images(images, mask_files, manifests, groups, report)
    for path, reason in mask_files.items():
        if images or current is None:
            report(NotImported(path.name, reason))
        else:
            import_outlines(path, current, report)


def import_cases(cases: Sequence[Case], report: ProgressCallback) -> None:
    _import_images(by_image(cases, report), {}, {}, {}, report)


def import_outlines(path: Path, review: CaseReview, report: ProgressCallback) -> None:
    """Add a mask file's regions to a case. A flat mask goes on the slice that was looked at."""
    try:
        image = open_case(review.case).content
        if not isinstance(image, Image):
            raise InputError("Outlines need an image, and this case is a table's row.")
        is_flat = path.suffix.lower() in (".png", ".bmp", ".jpg", ".jpeg", ".pgm", ".json")
        row = Case("", review.case.path, path, frame=review.case.frame if is_flat else None)
        outlines = _outlines(row, image, path)
        if is_flat and image.shape[0] > 1:
            note = f"Its mask names no slice, and was put on slice {review.case.frame + 1}."
            outlines = [replace(it, notes=(*it.notes, note)) for it in outlines]
    except InputError as error:
        report(_refusal(path, error))
    else:
        report(Imported(replace(review.case, manifest=""), _named(outlines)))


def _import_images(
    images: _Images,
    mask_files: dict[Path, str],
    manifests: dict[tuple[Path, ...], Path],
    groups: dict[tuple[Path, ...], str],
    report: ProgressCallback,
) -> None:
    """Removes from `mask_files` the files that found their image."""
    names = Counter(files[0].name for files in images)
    keys: dict[str, set[str]] = {}
    for done, (files, rows) in enumerate(images.items()):
        report(Progress("Adding case", done, len(images)))
        try:
            image = load_image(rows[0])
            case = _stored(rows, image, names[rows[0].path.name] > 1, manifests.get(files))
            for row in rows:
                keys.setdefault(row.lesion, set()).add(key_at_visit(row.lesion, case))
            rows = [replace(row, lesion=key_at_visit(row.lesion, case)) for row in rows]
            lesion = "" if rows[1:] else rows[0].lesion
            case = replace(case, lesion=lesion, folder_group=groups.get(files, ""))
            report(_outlined(case, image, rows, mask_files, report))
        except InputError as error:
            report(_refusal(rows[0].path, error))
    if any(len(each) > 1 for each in keys.values()):
        report(_OTHER_VISITS)


def _outlined(
    case: StoredCase,
    image: Image,
    rows: Sequence[Case],
    mask_files: dict[Path, str],
    report: ProgressCallback,
) -> Imported:
    """`rows` describe one image. An outline that cannot be read costs only itself."""
    first, outlines = rows[0], []
    sources = [case.manifest or row.mask or row.path for row in rows]
    # Rows that come without their manifest, from the Lab, may be only some of its rows.
    restates = set(map(str, sources)) if case.manifest or not first.columns else set()
    for row, source in zip(rows, sources, strict=True):
        try:
            if row.calibration != first.calibration:
                raise InputError("An earlier row gives its image another spacing or temperatures.")
            if row.patient != first.patient:
                raise InputError("An earlier row gives its image to another patient.")
            found = _outlines(row, image, source)
            outlines += [replace(it, label=row.label, link=row.lesion) for it in found]
        except InputError as error:
            restates.discard(str(source))
            report(_refusal(row.mask or row.path, error))
    for path in [it for it in mask_files if image.header.instances or identify(it) != "dicom"]:
        with suppress(InputError):  # It belongs to another image.
            outlines += _outlines(Case("", first.path, path), image, path)
            del mask_files[path]
    outlines = _detected(image, outlines) + outlines
    frame = outlines[0].frame if outlines else first.frame
    shown = DisplayFrame.nearest(image, image.shape[0] // 2 if frame is None else frame)
    case = replace(case, frame=shown.index)
    return Imported(case, _named(outlines), shown.thumbnail(), tuple(restates))


def _outlines(row: Case, image: Image, source: Path | str) -> list[Outline]:
    """Return the one region of a manifest's row, or all the regions of a loose mask file."""
    regions: Iterable[OutlinedImage] = ()
    # A row that names a frame means that slice, as it does to a 2D recipe.
    is_whole = (is_volume(image) and row.frame is None) or boxes_nodule(row, image)
    if row.mask and not row.columns:
        regions = load_regions(row, image)
    elif row.mask or row.box or row.frame is not None:
        regions = [load_outlined(row, image, is_whole)]
    method: Method = "semi-automatic" if row.box and not row.mask else ""
    outlines = []
    for region in regions:
        if is_whole and region.mask is not None and region.mask.any():
            notes = tuple(note for note in region.image.notes if note not in image.notes)
            outline = with_mask(Outline(region.region, 0, Roi("pixels")), region.mask)
            outlines.append(replace(outline, method=method, source=str(source), notes=notes))
            continue
        frame, mask = region.on_frame()
        if mask is not None and mask.any():
            outline = _outline(mask, region.frame, image, region.region)
            notes = (*outline.notes, *(note for note in frame.notes if note not in image.notes))
            outlines.append(replace(outline, method=method, source=str(source), notes=notes))
    if row.mask and not outlines:
        raise InputError("It marks no pixel of its image, so it gave no outline.")
    return outlines


def _outline(mask: Mask, frame: int, image: Image, name: str) -> Outline:
    for key, kind in OUTLINE_KINDS.items():
        if kind.suits(image) and kind.matches(mask):
            note = f"By its shape, the mask was taken for the {kind.title.lower()}."
            return Outline(kind.title, frame, Roi.from_mask(mask), key, notes=(note,))
    return Outline(name, frame, Roi.from_mask(mask))


def _detected(image: Image, given: list[Outline]) -> list[Outline]:
    """Return the anatomy that this image's models need, and that did not come with it."""
    return [
        Outline(kind.title, 0, Roi.from_mask(mask), key, method="automatic", source=DETECTED)
        for key, kind in OUTLINE_KINDS.items()
        if kind.suits(image) and image.shape[0] == 1 and all(it.kind != key for it in given)
        if (mask := kind.detect(image)) is not None
    ]


def _stored(
    rows: Sequence[Case], image: Image, has_namesake: bool, manifest: Path | None
) -> StoredCase:
    row, header = rows[0], image.header
    files = tuple(dict.fromkeys(map(absolute, header.files)))
    path = Path(os.path.commonpath(files))
    patient = row.patient or header.patient_id or header.patient_name
    name = (header.series if path.is_dir() else "") or bare_name(path) or path.name
    if any(len(it.label) > 1 and it.label.casefold() in name.casefold() for it in rows):
        name = ""  # It would give the label away, so the alias stands in.
    elif has_namesake and not (patient or row.label):
        name = f"{path.parent.name}/{name}"
    with errors_about(path):
        return StoredCase(
            name,
            path,
            calibration=row.calibration,
            label=row.label if len({it.label for it in rows}) == 1 else "",
            patient=patient,
            notes=row.notes,
            manifest=str(manifest or ""),
            given_calibration=row.calibration,
            members=_members(files),
            content_hash=content_hash(files),
            incomplete=incomplete_note(files[0].parent),
            manifest_values=_shared_values(rows),
            **header_facts(image),
        )


def _shared_values(rows: Sequence[Case]) -> tuple[tuple[str, str], ...]:
    """Return the cells on which an image's rows agree. The reader is asked for the others."""
    cells = other_values(rows[0]).items()
    return tuple((k, cell) for k, cell in cells if all(it.columns.get(k) == cell for it in rows))


def _members(files: tuple[Path, ...]) -> tuple[str, ...]:
    return tuple(file.name for file in files) if files[1:] else ()


def _named(outlines: Sequence[Outline]) -> tuple[Outline, ...]:
    numbers = count(1)
    return tuple(replace(it, name=it.name or f"Lesion {next(numbers)}") for it in outlines)


def _refusal(path: Path, error: InputError) -> NotImported:
    return NotImported(path.name, str(error).removeprefix(f"{path.name}: "))


def _is_given_table(item: Skipped, paths: Sequence[Path]) -> bool:
    return item.kind == "table" and item.path in paths


def _read_tables(tables: Sequence[Path], report: ProgressCallback) -> Manifests:
    """Return the manifests among them, and report the rows of the feature tables as cases."""
    manifests = {}
    for table in tables:
        try:
            if isinstance(data := read_data(table), CaseList):
                manifests[table] = data
            else:
                _import_rows(table, data, report)
        except InputError as error:
            report(_refusal(table, error))
    return manifests


def _import_rows(table: Path, data: FeatureTable, report: ProgressCallback) -> None:
    if len(data.names) > MOST_ROWS:
        raise InputError(
            f"It has {len(data.names):,} rows, and the worklist takes {MOST_ROWS:,} from a table. "
            "Assess it with `cadgui diagnose`."
        )
    for note in data.notes:
        report(note)
    shared = StoredCase("", table, content_hash=content_hash([table]), manifest=str(table))
    for row, name in enumerate(data.names):
        patient = data.patients[row] if data.patients else ""
        if data.problems[row]:
            report(NotImported(name, data.problems[row]))
        else:
            report(Imported(replace(shared, name=name, patient=patient, row=row)))


def by_image(cases: Sequence[Case], report: ProgressCallback) -> _Images:
    """Group a manifest's rows by their image's files, and report those that name none."""
    images: _Images = {}
    for case in cases:
        try:
            images.setdefault(tuple(map(absolute, image_files(case))), []).append(case)
        except InputError as error:
            report(_refusal(case.path, error))
    return images


def _scanned(found: Scan, labels: dict[tuple[Path, ...], str]) -> list[Case]:
    """Images with a label are shuffled, so that their order does not tell it."""

    def place(image: ScannedImage) -> bytes:
        return hashlib.sha256(os.fsencode(image.path)).digest() if labels[image.files] else b""

    return [
        Case("", image.path, mask, label=labels[image.files], members=_members(image.files))
        for image in sorted(found.images, key=place)
        for mask in image.masks or [None]
    ]
