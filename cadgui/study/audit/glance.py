"""The little that the audit keeps of one image."""

import hashlib
from typing import Any

import numpy as np

from cadgui.arrays import Array, Mask
from cadgui.data.cases import Case, open_case
from cadgui.study.audit.similar_images import thumbnail

_RIM = 0.08
_RIM_SAMPLES = 256


def glance(case: Case) -> dict[str, Any]:
    """Arrays and text, fit for the cache. The header's identifiers are kept only as digests."""
    image, mask = open_case(case)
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
        "patient": header.patient_id and _digest(header.patient_id.encode()),
        "study": header.study_uid and _digest(header.study_uid.encode()),
        "file_type": header.file_type,
        "date": header.date,
        "scanner": header.scanner,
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
