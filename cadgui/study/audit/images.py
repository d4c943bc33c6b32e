"""Comparing a list of images, each through a small cached summary."""

import hashlib
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from cadgui.arrays import Array, Mask
from cadgui.data.batch import each_case
from cadgui.data.case_cache import cached, without_names
from cadgui.data.cases import Case
from cadgui.data.loading import image_files, load_case
from cadgui.imaging.header import Header
from cadgui.imaging.reading import read_image
from cadgui.paths import cache_folder, code_stamp
from cadgui.progress import ProgressCallback, silent
from cadgui.study.audit.groups import RowComparison, by_key, merged
from cadgui.study.audit.patients import by_id_without_view, consecutive_slices
from cadgui.study.audit.shortcuts import acquisition_columns, dates_in_order
from cadgui.study.audit.similar_images import same_scenes, signatures, thumbnail

_RIM = 0.08
_RIM_SAMPLES = 256


def compare_images(
    cases: list[Case], labels: Array, report: ProgressCallback
) -> RowComparison | None:
    """Return None if no case can be read."""
    outcomes = each_case(partial(_cached_summary, _cache()), cases, "Checking images", report)
    read = {row: outcome for row, outcome in enumerate(outcomes) if isinstance(outcome, dict)}
    if not read:
        return None
    rows = np.array(list(read))
    cases, labels = [cases[row] for row in rows], labels[rows]
    names = read[rows[0]].keys() - {"notes"}
    seen = {name: np.array([one[name] for one in read.values()]) for name in names}
    identical, patterns = by_key(seen["digest"]), signatures(seen["thumbnail"])
    columns = {name: [case.columns.get(name, "") for case in cases] for name in cases[0].columns}
    return RowComparison(
        rows=rows,
        identical=identical,
        similar=merged(identical, same_scenes(seen["thumbnail"], labels, report)),
        same_image=_same_image(cases, seen["digest"], seen["outline"]),
        signatures=patterns,
        likely_patients={
            "come from one file": by_key((case.path, case.series) for case in cases),
            "share a patient or study in their DICOM headers": merged(
                _by_header(seen["patient"]),
                by_id_without_view(seen["patient"].tolist()),
                _by_header(seen["study"]),
            ),
            "look like consecutive slices of a scan": consecutive_slices(patterns, labels),
        },
        confounders={
            "the image's size": seen["shape"],
            "the file's type": seen["file_type"],
            "the date in the file": dates_in_order(seen["date"].tolist()),
            "the scanner": seen["scanner"],
            "the background at the image's edge": seen["background"],
        }
        | acquisition_columns(columns),
    )


def image_notes(cases: list[Case]) -> list[list[str]]:
    """What was assumed in reading each case. After `compare_images` nothing is decoded again."""
    outcomes = each_case(partial(_cached_summary, _cache()), cases, "", silent)
    return [each["notes"].tolist() if isinstance(each, dict) else [] for each in outcomes]


def _cache() -> Path:
    return cache_folder() / "thumbnails" / code_stamp("imaging", "data", "study/audit")


def _cached_summary(cache: Path, case: Case) -> dict[str, Array]:
    """The header's identifiers and date are never cached, so they are read afresh."""
    summary = cached(case, cache, "", lambda _: _summary(case))
    header = read_image(image_files(case)).header if summary["has_origin"] else Header()
    return summary | {name: np.array(text) for name, text in _origin(header).items()}


def _origin(header: Header) -> dict[str, str]:
    return {
        "patient": header.patient_id,
        "study": header.study_uid,
        "date": header.date,
        "scanner": header.scanner,
    }


def _summary(case: Case) -> dict[str, Any]:
    """What is compared of one image."""
    image, mask = load_case(case).on_frame()
    header, measured = image.header, image.measured
    pixels = image.pixels.astype(np.float32, order="C")
    if not measured.all():
        pixels[~measured] = pixels[measured].min() if measured.any() else 0
    return {
        "digest": _digest(pixels.data),
        "outline": _digest(repr(case.box).encode() if mask is None else np.packbits(mask).data),
        "thumbnail": thumbnail(pixels),
        "shape": np.array(pixels.shape, float),
        "background": _background(pixels, mask),
        "file_type": header.file_type,
        "notes": [without_names(note, case) for note in image.notes],
        "has_origin": any(_origin(header).values()),
    }


def _digest(content: bytes | memoryview) -> str:
    return hashlib.sha256(content).hexdigest()


def _background(pixels: Array, mask: Mask | None) -> Array:
    """The darker quantiles and the noise of the image's rim, outside the outline."""
    step = max(pixels.shape) // _RIM_SAMPLES + 1
    values, beside = pixels[::step, :-1:step], pixels[::step, 1::step]
    rim = np.ones(values.shape, bool)
    rows, columns = (max(round(_RIM * side), 1) for side in values.shape)
    rim[rows:-rows, columns:-columns] = False
    if mask is not None:
        rim &= ~mask[::step, :-1:step]
    if not rim.any():
        return np.full(5, np.nan)
    noise = abs(values - beside)[rim]
    return np.append(np.percentile(values[rim], (2, 10, 25, 50)), np.median(noise))


def _same_image(cases: list[Case], digests: Array, outlines: Array) -> Array:
    """Group the rows on one frame of one file, except an outline that is listed twice."""
    listed: Counter[object] = Counter()
    keys = []
    for case, digest, outline in zip(cases, digests, outlines, strict=True):
        frame = case.path, case.series, digest
        listed[frame, outline] += 1
        keys.append((frame, listed[frame, outline]))
    return by_key(keys)


def _by_header(values: Array) -> Array:
    """A value that most cases share is an anonymiser's placeholder."""
    counts = Counter(values)
    return by_key(value if 2 * counts[value] <= len(values) else "" for value in values)
