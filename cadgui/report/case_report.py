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
from cadgui.report.document import WIDTH, PdfPicture, notice, section, table, text, tiles, write_pdf
from cadgui.report.evidence import evidence_parts
from cadgui.report.reading_list import identifying, refusal
from cadgui.review.assessing import open_model
from cadgui.review.records import Finding, Reading, Result, StoredCase
from cadgui.review.wording import percentages, proviso, track_record
from cadgui.study.statistics.metrics import METRICS

_PICTURE_HEIGHT = 72 * mm


def write_case_report(
    path: Path,
    reading: Reading,
    image: Image | None,
    pictures: Mapping[int, Array],
    identifiers: bool = False,
) -> None:
    """`pictures` are RGB uint8 renderings by frame. A table's row has no image and no pictures."""
    case = reading.case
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
    for finding in reading.findings:
        parts += _finding(case, finding, several_frames, identifiers)
    results = {f.result.model_source: f.result for f in reading.findings if f.result and f.answer}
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


def _finding(
    case: StoredCase, finding: Finding, several_frames: bool, identifiers: bool
) -> Iterator[Flowable]:
    lesion, opinion, answer = finding.lesion, finding.opinion, finding.answer
    result = finding.result or Result()
    title = "Assessment"
    if lesion:
        title = f"{lesion.name}, slice {lesion.frame + 1}" if several_frames else lesion.name
    unaided = opinion.unaided and f"Before seeing the model: {opinion.unaided}"
    views = [("Reader", opinion.verdict or "no opinion", unaided)]
    if answer:
        views += [("Model", answer.verdict, result.model), _probability(answer)]
    else:
        status = result.assessment.status if result.assessment else "not assessed"
        views.append(("Model", status, refusal(result, identifiers)))
    yield section(title, tiles(views))
    card = _card(result) if answer else None
    if warnings := " ".join(_warnings(case, finding, card)):
        yield notice(warnings)
    if opinion.notes:
        yield text(f"Reader's notes: {opinion.notes}")
    if answer and card and (record := track_record(card, answer)):
        yield text(f"The model's record: {record}")
    if facts := dict(result.in_words()):
        widths = [6 + max(map(len, fact)) for fact in facts.items()]
        yield table(list(facts), [list(facts.values())], widths)
    if answer and answer.evidence:
        yield KeepTogether(evidence_parts(answer))


def _probability(answer: Assessment) -> tuple[str, str, str]:
    title = f"Probability of {answer.subject}"
    probability, threshold = percentages(answer.probabilities[answer.subject], answer.threshold)
    if answer.threshold is not None:
        return title, probability, f"The threshold is {threshold}"
    others = ((name, p) for name, p in answer.probabilities.items() if name != answer.subject)
    return title, probability, ", ".join(f"{name} {percentages(p, None)[0]}" for name, p in others)


def _warnings(case: StoredCase, finding: Finding, card: Card | None) -> Iterator[str]:
    if finding.disagrees:
        yield "The reader and the model disagree."
    if answer := finding.answer:
        yield from answer.warnings
    if card and (condition := proviso(card, case)):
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
