"""One case as a PDF: its pictures, measurements, and the reader's and the model's views."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from reportlab.lib.units import mm
from reportlab.platypus import Flowable, KeepTogether

from cadgui.arrays import Array
from cadgui.errors import InputError
from cadgui.imaging.image import Image
from cadgui.model.assessment import Assessment
from cadgui.model.card import Card
from cadgui.model.risk import modality_caveat, percentages, track_record
from cadgui.report.document import WIDTH, PdfPicture, notice, section, table, text, tiles, write_pdf
from cadgui.report.evidence import evidence_parts
from cadgui.report.reading_list import identifying, refusal
from cadgui.review.assessing import open_model
from cadgui.review.records import CaseReview, Lesion, Result, StoredCase
from cadgui.study.statistics.metrics import METRICS

_PICTURE_HEIGHT = 72 * mm


def write_case_report(
    path: Path,
    review: CaseReview,
    image: Image | None,
    pictures: Mapping[int, Array],
    identifiers: bool = False,
) -> None:
    """`pictures` are RGB uint8 renderings by frame. A table's row has no image and no pictures."""
    case = review.case
    parts: list[Flowable] = [text(case.name if identifiers else case.alias, "title")]
    parts.append(text(_summary(case, image), "muted"))
    if identifiers:
        known = {"patient name": image.header.patient_name if image else ""} | identifying(case)
        parts.append(table((), [(k.capitalize(), v) for k, v in known.items() if v], (1, 6)))
    if image and image.notes:
        parts.append(notice(" ".join(image.notes)))
    several_frames = image is not None and image.shape[0] > 1
    for frame, pixels in sorted(pictures.items()):
        caption = f"Slice {frame + 1}" if several_frames else ""
        parts.append(
            KeepTogether([PdfPicture(pixels, WIDTH, _PICTURE_HEIGHT), text(caption, "label")])
        )
    for lesion in review.lesions:
        parts += _lesion(case, lesion, several_frames, identifiers)
    results = {f.result.model_source: f.result for f in review.lesions if f.result and f.assessment}
    parts += map(_about, results.values())
    write_pdf(path, f"Report on {case.alias}", parts)


def _summary(case: StoredCase, image: Image | None) -> str:
    facts = ["A row of a feature table"]
    if image:
        scale = "scale unknown"
        if image.spacing_mm:
            down, across = image.spacing_mm
            scale = f"{across:.3g} × {down:.3g} mm a pixel ({image.spacing_source})"
        side = image.header.laterality and f"side {image.header.laterality}"
        facts = [image.modality, side, f"{image.shape[2]} × {image.shape[1]} pixels", scale]
    return " · ".join(filter(None, [*facts, case.state, "flagged" * case.flagged]))


def _lesion(
    case: StoredCase, lesion: Lesion, several_frames: bool, identifiers: bool
) -> Iterator[Flowable]:
    outline, reading, assessment = lesion.outline, lesion.reading, lesion.assessment
    result = lesion.result or Result()
    title = "Assessment"
    if outline:
        title = f"{outline.name}, slice {outline.frame + 1}" if several_frames else outline.name
    unaided = reading.unaided and f"Before seeing the model: {reading.unaided}"
    views = [("Reader", reading.verdict or "no opinion", unaided)]
    if assessment:
        views += [("Model", assessment.verdict, result.model), _probability(assessment)]
    else:
        status = result.assessment.status if result.assessment else "not assessed"
        views.append(("Model", status, refusal(result, identifiers)))
    yield section(title, tiles(views))
    card = _card(result) if assessment else None
    if warnings := " ".join(_warnings(case, lesion, card)):
        yield notice(warnings)
    if reading.notes:
        yield text(f"Reader's notes: {reading.notes}")
    if assessment and card and (record := track_record(card, assessment)):
        yield text(f"The model's record: {record}")
    if facts := dict(result.in_words()):
        widths = [6 + max(map(len, fact)) for fact in facts.items()]
        yield table(list(facts), [list(facts.values())], widths)
    if assessment and assessment.evidence:
        yield KeepTogether(evidence_parts(assessment))


def _probability(assessment: Assessment) -> tuple[str, str, str]:
    title = f"Probability of {assessment.subject}"
    probability, threshold = percentages(
        assessment.probabilities[assessment.subject], assessment.threshold
    )
    if assessment.threshold is not None:
        return title, probability, f"The threshold is {threshold}"
    others = (
        (name, p) for name, p in assessment.probabilities.items() if name != assessment.subject
    )
    return title, probability, ", ".join(f"{name} {percentages(p, None)[0]}" for name, p in others)


def _warnings(case: StoredCase, lesion: Lesion, card: Card | None) -> Iterator[str]:
    if lesion.disagrees:
        yield "The reader and the model disagree."
    if assessment := lesion.assessment:
        yield from assessment.warnings
    if card and (condition := modality_caveat(card, case.modality)):
        yield condition


def _card(result: Result) -> Card | None:
    try:
        return open_model(result.model_source).card
    except InputError:
        return None


def _about(result: Result) -> Flowable:
    facts = ["Its file can no longer be opened, so its record is not shown"]
    if card := _card(result):
        shown = [name for name in ("auc", "sensitivity", "specificity") if name in card.performance]
        record = "; ".join(f"{METRICS[name].title} {card.performance[name]}" for name in shown)
        credit = card.credit and f"Data: {card.credit}"
        facts = [card.intended_input, record, card.validation, *card.findings, credit]
    sentences = " ".join(f"{fact.rstrip('.')}." for fact in facts if fact)
    return text(f"About the model {result.model}. {sentences}", "caption")
