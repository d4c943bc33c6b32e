"""The page's jobs, each `f(data..., report)`.

They import what they need themselves, so that readers, models and the PDF library load off the
window's thread and after it has shown.
"""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

import numpy as np

from cadgui.errors import InputError
from cadgui.gui.viewer.raster import Overlay
from cadgui.imaging.image import Image
from cadgui.imaging.roi import Box, Roi
from cadgui.progress import Progress, ProgressCallback
from cadgui.review.display import Picture
from cadgui.review.offer import Library, Offer
from cadgui.review.records import Content, FileContent, Lesion, Reading, StoredCase

if TYPE_CHECKING:
    from cadgui.model.model import Model

_BREATH_SECONDS = 0.002
"""A table's rows would otherwise be assessed faster than the window can store them."""


def later(target: str, *arguments: object) -> Callable[[ProgressCallback], Any]:
    """A job that imports `module:function`, and calls it with the arguments and the report."""
    return lambda report: resolve_name(f"cadgui.{target}")(*arguments, report)


def open_case(case: StoredCase, report: ProgressCallback) -> FileContent:
    from cadgui.review import opening

    return opening.open_case(case)


def preload(cases: Sequence[StoredCase], report: ProgressCallback) -> None:
    for case in cases:
        report(None)
        with suppress(InputError):  # The reader hears of it on reaching the case.
            open_case(case, report)


def load_models(sources: Sequence[str], report: ProgressCallback) -> "dict[str, Model | str]":
    """Each model, or why it cannot be loaded."""
    from cadgui.review.assessing import open_model

    models: dict[str, Model | str] = {}
    for source in sources:
        try:
            models[source] = open_model(source)
        except InputError as error:
            models[source] = str(error)
    return models


def warm_up(models: "Sequence[Model]", report: ProgressCallback) -> None:
    """So that the first outline and the first assessment are as quick as the rest."""
    from cadgui.features.extraction import feature_names

    speckle = np.random.default_rng(0).integers(0, 256, (64, 64), np.uint8)
    outline(Image(speckle, modality="US"), (16, 16, 48, 48), (), report)
    for model in models:
        report(None)
        if model.recipe:
            feature_names(model.recipe)


def assess(reading: Reading, content: Content, offer: Offer, report: ProgressCallback) -> Reading:
    from cadgui.review import assessing

    return assessing.assess(reading, content, offer)


def assess_all(readings: Sequence[Reading], library: Library, report: ProgressCallback) -> int:
    """Reports each assessed `Reading`, and returns how many cases could not be opened."""
    failures = 0
    offers = ((reading, library.offer(reading.case)) for reading in readings)
    queue = [(it, offer) for it, offer in offers if not all(map(offer.is_answered, it.findings))]
    for done, (reading, offer) in enumerate(queue):
        report(Progress("Assessing", done, len(queue)))
        time.sleep(_BREATH_SECONDS)
        try:
            opened = open_case(reading.case, report)
            case = replace(reading.case, content_hash=opened.content_hash)
            report(assess(replace(reading, case=case), opened.content, offer, report))
        except InputError:
            failures += 1
    return failures


def outline(
    frame: Image,
    box: Box | None,
    clicks: Sequence[tuple[float, float, bool]],
    report: ProgressCallback,
) -> Roi:
    from cadgui.segment.outline import outline

    return Roi.from_mask(outline(frame, box, clicks))


def refine(image: Image, lesion: Lesion, report: ProgressCallback) -> Roi:
    from cadgui.segment.refine import refine

    return Roi.from_mask(refine(image.frame(lesion.frame), lesion.roi.mask(image.shape)))


def find_breasts(picture: Picture, report: ProgressCallback) -> Lesion:
    from cadgui.review.thermography import breasts_lesion, starting_breasts

    return breasts_lesion(starting_breasts(picture.image), picture.index)


def feature_map(name: str, picture: Picture, roi: Roi | None, report: ProgressCallback) -> Overlay:
    from cadgui.features.maps import MAPS

    mask = roi.mask(picture.image.shape) if roi else None
    return Overlay.of(MAPS[name].summary, picture.index, MAPS[name].load()(picture.image, mask))
