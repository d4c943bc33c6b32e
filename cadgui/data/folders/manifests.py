"""The manifests that lie among a folder's images, for Review and the commands alike."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from cadgui.data.cases import Case, CaseList
from cadgui.data.loading import image_files
from cadgui.errors import InputError
from cadgui.imaging.scanning import Scan
from cadgui.phrases import counted

Manifests = dict[Path, CaseList]


def find_manifests(found: Scan, read: Callable[[Path], CaseList]) -> tuple[Manifests, Scan]:
    """Return the manifests that are used, and the scan with the reason why each other is not.

    One that was only found speaks for the images in and below its own folder, so that the output
    of an earlier run, in a subfolder, does not take the place of the user's masks and labels.
    """
    manifests, skipped = {}, []
    for item in found.skipped:
        if item.kind != "table":
            skipped.append(item)
            continue
        try:
            manifests[item.path] = _within(read(item.path), absolute(item.path).parent)
        except InputError as error:
            skipped.append(replace(item, reason=str(error).removeprefix(f"{item.path.name}: ")))
    return manifests, Scan(found.images, skipped)


def without_listed_masks(found: Scan, manifests: Manifests) -> Scan:
    """A mask file that a row names is no image, whatever it is called."""
    masks = {absolute(row.mask) for it in manifests.values() for row in it.cases if row.mask}
    images = [it for it in found.images if absolute(it.path) not in masks]
    return Scan(images, [it for it in found.skipped if absolute(it.path) not in masks])


def apply_manifests(manifests: Manifests, scanned: Sequence[Case]) -> tuple[Manifests, list[Case]]:
    """Return each manifest's rows, and the `scanned` cases of the images that none lists.

    An image belongs to the first manifest that lists it. One that gives no outlines, labels or
    patients at all leaves those that the folder gives.
    """
    by_file: dict[Path, list[Case]] = {}
    for case in scanned:
        for file in {case.path, *case.files}:
            by_file.setdefault(absolute(file), []).append(case)
    taken: set[Path] = set()
    listed: set[int] = set()
    applied = {}
    for path, manifest in manifests.items():
        rows = [(row, _files(row)) for row in manifest.cases]
        rows = [(row, files) for row, files in rows if taken.isdisjoint(files)]
        taken.update(file for _, files in rows for file in files)
        pairs = [(row, _scanned_as(files, by_file)) for row, files in rows]
        listed.update(id(case) for _, cases in pairs for case in cases)
        repeats = len(manifest.cases) - len(rows)
        note = f"Not used, as another manifest lists the same images: {counted(repeats, 'row')}."
        notes = (*manifest.notes, *[note] * bool(repeats))
        applied[path] = replace(manifest, cases=_completed(pairs), notes=notes)
    return applied, [case for case in scanned if id(case) not in listed]


def absolute(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))


def _within(manifest: CaseList, folder: Path) -> CaseList:
    rows = [row for row in manifest.cases if absolute(row.path).is_relative_to(folder)]
    if not any(row.mask or row.box or row.label for row in rows):
        raise InputError(
            "It gives no mask, box or label to an image in its folder. Give it alone to use it."
        )
    outside = len(manifest.cases) - len(rows)
    note = f"Not used, as they list images outside their folder: {counted(outside, 'row')}."
    return replace(manifest, cases=rows, notes=(*manifest.notes, *[note] * bool(outside)))


def _files(row: Case) -> list[Path]:
    if not row.series:
        with suppress(InputError):
            return list(map(absolute, image_files(row)))
    return [absolute(row.path / row.series)]


def _scanned_as(files: Iterable[Path], by_file: dict[Path, list[Case]]) -> list[Case]:
    return next((by_file[file] for file in files if file in by_file), [])


def _completed(pairs: Sequence[tuple[Case, list[Case]]]) -> list[Case]:
    has_outlines = any(row.mask or row.box for row, _ in pairs)
    lacking = [it for it in ("label", "patient") if not any(getattr(row, it) for row, _ in pairs)]
    completed = []
    for row, scanned in pairs:
        facts = {name: getattr(case, name) for case in scanned[:1] for name in lacking}
        masks = [case.mask for case in scanned if not has_outlines] or [row.mask]
        completed += [replace(row, mask=mask, **facts) for mask in masks]
    return completed
