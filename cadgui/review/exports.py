"""Outlines as PNG or NIfTI masks, and as a manifest for the Lab. Each export gets a new folder."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from itertools import count
from pathlib import Path

from cadgui.column_names import match_columns
from cadgui.data.cases import Case
from cadgui.errors import InputError
from cadgui.files import write_csv
from cadgui.imaging.image import Image
from cadgui.phrases import counted
from cadgui.progress import Progress, ProgressCallback, silent
from cadgui.review.assessing import open_model
from cadgui.review.opening import CHANGED, file_problem, open_case
from cadgui.review.outline_kinds import LESION
from cadgui.review.reading import NO_LESION, UNSURE
from cadgui.review.records import DETECTED, CaseReview, Lesion, Outline, StoredCase

_FILE_NAME = re.compile(r"\S*\w\.[A-Za-z][A-Za-z0-9]{1,4}\b")


def export_masks(
    parent: Path,
    reviews: Sequence[CaseReview],
    identifiers: bool = False,
    report: ProgressCallback = silent,
) -> Path:
    """One mask a lesion, and `cases.csv`: with identifiers a manifest, else only a list.

    A mask is NIfTI if it spans slices, and else PNG. Warnings go into `warnings.csv`.
    """
    folder = dated_folder(parent, "masks")
    rows = _write_masks(folder, reviews, identifiers, report)
    warnings = [
        exported_warnings(review, lesion, identifiers)
        for review in reviews
        for lesion in review.lesions
        if lesion.outline
    ]
    if identifiers:
        lesions = (it for review in reviews for it in review.lesions if it.outline)
        cases = (
            replace(row, columns=_asked_values(case, lesion))
            for (case, _, row), lesion in zip(rows, lesions, strict=True)
        )
        _write_manifest(folder, cases)
    else:
        listing = (
            {"case": case.alias, "lesion": outline.name, "frame": outline.frame, "mask": row.name}
            for case, outline, row in rows
        )
        write_csv(folder / "cases.csv", listing)
    if any(warnings):
        pairs = zip(rows, warnings, strict=True)
        said = ({"mask": row.name, "warnings": text} for (_, _, row), text in pairs if text)
        write_csv(folder / "warnings.csv", said)
    return folder


def export_for_lab(
    parent: Path, reviews: Sequence[CaseReview], report: ProgressCallback = silent
) -> tuple[Path, str]:
    """Write a manifest of the labelled outlines, and return it with a sentence about its labels."""
    labelled = [it for review in reviews if (it := _labelled(review)).lesions]
    if not labelled:
        raise InputError("Outline some cases like this one and give your opinion of each first.")
    folder = dated_folder(parent, "lab-cases")
    rows = _write_masks(folder, labelled, False, report)
    sent = {review.case.id for review in labelled}
    lesions = [lesion for review in labelled for lesion in review.lesions]
    cases = (
        replace(row, label=outline.label or it.reading.verdict, patient=_patient(case, it))
        for (case, outline, row), it in zip(rows, lesions, strict=True)
    )
    truths = sum(bool(outline.label) for _, outline, _ in rows)
    summary = (
        f"{counted(len(rows), 'outline')}, {truths:,} with the label that came with them and "
        f"{len(rows) - truths:,} with your opinion."
    )
    if left := len(reviews) - len(labelled):
        summary += f" Left out: {counted(left, 'case')} without a labelled outline."
    if left := sum(len(it.outlines) for it in reviews if it.case.id in sent) - len(rows):
        summary += f" Left out of the other cases: {counted(left, 'outline')}."
    return _write_manifest(folder, cases), summary


def exported_warnings(review: CaseReview, lesion: Lesion, identifiers: bool) -> str:
    """Return a lesion's warnings, which may name files, as an export may show them."""
    text = " ".join(dict.fromkeys([*review.notes, *lesion.warnings]))
    return exported_text(text, review, identifiers)


def exported_text(text: str, review: CaseReview, identifiers: bool) -> str:
    """Return the program's words about a case; without `identifiers`, less any file's name."""
    if identifiers or not text:
        return text
    names = {Path(it.source).name for lesion in review.lesions for it in lesion.outlines}
    names.discard(DETECTED)
    for case in (review.case, *(view.case for it in review.lesions for view in it.other_views)):
        names |= _names_in(case.path if case.members else case.path.parent) | {case.path.name}
    for name in sorted((it for it in names if len(it) > 3 and it in text), key=len, reverse=True):
        text = re.sub(rf"(?<!\w){re.escape(name)}(?!\w)", "[a file]", text)
    return _FILE_NAME.sub("[a file]", text)


def input_files(reviews: Iterable[CaseReview]) -> Iterator[Path]:
    """The images, manifests and masks that these cases came from."""
    for review in reviews:
        yield from review.case.files
        yield from map(Path, [review.case.manifest, *(it.source for it in review.outlines)])


def unchanged_image(case: StoredCase) -> Image | None:
    """The image that the outlines were drawn on; None for a table's row."""
    file = open_case(case)
    if file.content_hash != case.content_hash:
        raise InputError("Its file has changed. Open the case again and check it.")
    return file.content if isinstance(file.content, Image) else None


def without_stale_results(review: CaseReview) -> CaseReview:
    """Return the case without the results of files that have changed since they were opened."""
    review = review.keeping_results(lambda view: file_problem(view.case) != CHANGED)
    if file_problem(review.case) != CHANGED:
        return review
    lesions = tuple(replace(lesion, result=None, size=None) for lesion in review.lesions)
    note = "Its file has changed, so its results are left out. Open the case and check it."
    return replace(review, lesions=lesions, notes=(*review.notes, note))


def _asked_values(case: StoredCase, lesion: Lesion) -> dict[str, str]:
    """Return the clinical values that the lesion's model was given."""
    values = case.clinical_values
    if values and lesion.result and lesion.result.model_source:
        with suppress(InputError):
            asked = [it.name for it in open_model(lesion.result.model_source).covariates.asked]
            return {name: values[column] for name, column in match_columns(asked, values).items()}
    return {}


def _patient(case: StoredCase, lesion: Lesion) -> str:
    """Return the patient, her folder or an alias, so that her lesions and views share a fold."""
    cases = sorted((case, *(view.case for view in lesion.other_views)), key=lambda it: it.id)
    names = [*(it.patient for it in cases), *(it.folder_group for it in cases), cases[0].alias]
    return next(filter(None, names))


def _labelled(review: CaseReview) -> CaseReview:
    """Return the case with only those lesions that have a label, or else a definite verdict."""
    # Anatomy that models take in place of a lesion is what a new model should learn from too.
    kind = next((it.kind for it in review.outlines if it.kind != LESION), LESION)
    pairs = [(it, it.outline) for it in review.lesions if it.outline and it.outline.kind == kind]
    # A case's label does not say which of several lesions earned it.
    shared = review.case.label if len(pairs) == 1 else ""
    lesions = (
        replace(lesion, outline=replace(outline, label=outline.label or shared))
        for lesion, outline in pairs
        if (outline.label or shared or lesion.reading.verdict) not in ("", UNSURE, NO_LESION)
    )
    return replace(review, lesions=tuple(lesions))


@lru_cache(4)
def _names_in(folder: Path) -> frozenset[str]:
    with suppress(OSError):
        return frozenset(entry.name for entry in os.scandir(folder) if entry.is_file())
    return frozenset()


def _file_stem(case: StoredCase, identifiers: bool) -> str:
    name = re.sub(r"[^\w-]+", "_", case.name)[:60].strip("_")
    return f"{case.alias}_{name}" if identifiers else case.alias


def _write_masks(
    folder: Path, reviews: Sequence[CaseReview], identifiers: bool, report: ProgressCallback
) -> list[tuple[StoredCase, Outline, Case]]:
    from cadgui.imaging.masks import write_mask
    from cadgui.imaging.volumes.nifti import write_nifti_mask

    rows = []
    outlined = [review for review in reviews if review.outlines]
    for done, review in enumerate(outlined):
        report(Progress("Writing masks", done, len(outlined)))
        case = review.case
        try:
            image = unchanged_image(case)
        except InputError as error:
            raise InputError(f"The export stopped at {case.name}. {error}") from error
        assert image, "only images have outlines"
        linked = ((it.outline, it.other_views) for it in review.lesions if it.outline)
        for number, (outline, views) in enumerate(linked, 1):
            stem = f"{_file_stem(case, identifiers)}_lesion-{number}_mask"
            if outline.other_slices:
                write_nifti_mask(
                    mask := folder / f"{stem}.nii.gz", outline.mask(image.shape), image
                )
            else:
                write_mask(mask := folder / f"{stem}.png", outline.roi.mask(image.shape))
            row = Case(
                mask.name,
                case.files[0].parent if case.members else case.path,
                mask,
                frame=outline.frame if image.shape[0] > 1 and not outline.other_slices else None,
                calibration=case.calibration,
                patient=case.patient,
                lesion=f"lesion {outline.key}" if views else "",
                series=case.files[0].name if case.members else "",
            )
            rows.append((case, outline, row))
    return rows


def _write_manifest(folder: Path, cases: Iterable[Case]) -> Path:
    from cadgui.data.manifests import write_manifest

    write_manifest(folder / "cases.csv", cases)
    return folder / "cases.csv"


def dated_folder(parent: Path, kind: str) -> Path:
    name = f"{kind}-{datetime.now():%Y%m%d-%H%M%S}"
    choices = (parent / (f"{name}-{n}" if n else name) for n in count())
    folder = next(choice for choice in choices if not choice.exists())
    folder.mkdir(parents=True)
    return folder
