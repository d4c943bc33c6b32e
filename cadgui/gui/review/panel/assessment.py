"""The model's assessment of the selected lesion, what was measured, and the evidence."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton, QWidget

from cadgui.gui.actions import Command
from cadgui.gui.review.panel.clinical import ask_for_clinical_values, asked_columns
from cadgui.gui.review.panel.evidence import EvidenceList
from cadgui.gui.review.panel.facts import FactGrid
from cadgui.gui.review.panel.gauge import Gauge
from cadgui.gui.review.session.session import Session
from cadgui.gui.widgets import STRETCH, Banner, Label, button, column, framed, row, set_role
from cadgui.imaging.image import FALSE_COLOUR, PALETTE_LEVEL
from cadgui.model.assessment import NEEDS_VALUES, Assessment
from cadgui.model.risk import Risk, track_record
from cadgui.phrases import counted, joined
from cadgui.review.outline_kinds import OUTLINE_KINDS
from cadgui.review.reading import DESCRIPTORS
from cadgui.review.records import Lesion, Result

_UNAIDED = (
    "Outline any lesion, or press N for none. Give your opinion and your confidence, then press D."
)
_TITLE_ROLES = {"reassuring": "negative", "raised": "raised", "high": "positive"}


class AssessmentTab(QWidget):
    def __init__(self, session: Session, commands: dict[str, Command]) -> None:
        super().__init__()
        self._session = session
        self._subject: object = None
        self._result: Result | None = None
        self.title, self.band = Label(role="title", wrap=True), Label(wrap=True)
        self.summary, self.record = Label(wrap=True), Label(role="muted", wrap=True)
        for label in (self.title, self.band, self.summary, self.record):
            label.setMinimumWidth(1)
        self._gauge, self.warning, self.measurements = Gauge(), Banner(), FactGrid()
        self.train = button("Train a model in the Lab", commands["lab.send"].run, "link")
        calibrate = commands["calibrate.palette"].run
        self._calibrate = button("Give the palette and range…", calibrate, "link")
        self.clinical = button(
            "Clinical values…", partial(ask_for_clinical_values, session, self), "link"
        )
        self._may_overrule = commands["model.overrule"].enabled
        self.overrule = button("Assess anyway (Y)", commands["model.overrule"].run, "link")
        self._links = (self.train, self._calibrate, self.overrule)
        self.descriptors, self.views = FactGrid(), FactGrid()
        confirm = button("Confirm (Shift+Y)", commands["finding.confirm"].run, "link")
        confirm.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        heading = row((Label("Suggested by the model", "heading", wrap=True), 1), confirm)
        self._suggestions = framed(column(heading, self.descriptors, spacing=3))
        self._heading, self.evidence = Label(role="heading", wrap=True), EvidenceList()
        self.unlisted = Label(role="muted", wrap=True)
        self._mask = framed(column(self._heading, self.unlisted, self.evidence, spacing=2))
        top = column(self.title, self.band, self._gauge, self.views, spacing=3)
        top.addLayout(column(self.summary, self.record, spacing=3))
        top.addWidget(self.clinical)
        parts = (self.warning, *self._links, self.measurements, self._suggestions, self._mask)
        self.setLayout(column(top, *parts, STRETCH, spacing=12))

    def refresh(self) -> None:
        current, lesion = self._session.current, self._session.current.lesion
        # While an edit is being assessed, the same lesion's last result stays, greyed.
        subject = (self._session.workspace, current.case.id, lesion.id, current.review.blinded)
        if lesion.result or subject != self._subject:
            self._subject, self._result = subject, lesion.result
        # Until its file has been read and found unchanged, a stored result is not vouched for.
        self.setEnabled(bool(current.file) and current.candidates.has_assessed(lesion))
        result = self._result or Result()
        shown, link = replace(lesion, result=result), None
        assessment, risk = shown.assessment, shown.risk
        if assessment and risk:
            self._show_assessment(assessment, risk, shown)
            link = self.overrule if self._may_overrule() else None
        else:
            title, text, link = self._why_unassessed(result)
            self.title.setText(title)
            self.summary.setText(text)
            self.band.clear()
            self.record.clear()
        for label in (self.band, self.record):
            label.setVisible(bool(label.text()))
        for choice in self._links:
            choice.setVisible(choice is link)
        self.clinical.setVisible(bool(asked_columns(self._session)) and not result.hidden)
        self.warning.warn("\n".join(dict.fromkeys([*current.review.notes, *shown.warnings])))
        terms = shown.suggestions
        self.descriptors.fill((DESCRIPTORS[name].title, term) for name, term in terms.items())
        self._suggestions.setVisible(bool(terms))
        self._gauge.show_lesion(shown)
        self.views.fill(_views_in_words(shown))
        self._mask.setVisible(bool(result.accepted and result.accepted.evidence))
        sizes = {"Longest diameter": "Longest in this view"} if shown.other_views else {}
        self.measurements.fill((sizes.get(k, k), text) for k, text in shown.measured_in_words())
        level = risk.level if risk and self.isEnabled() else "neutral"
        set_role(self.title, _TITLE_ROLES.get(level, "title"))

    def _show_assessment(self, assessment: Assessment, risk: Risk, lesion: Lesion) -> None:
        model = self._session.assessor.models.get(lesion.assessed[0].model_source)
        record = track_record(model.card, assessment) if model else ""
        record += " Those figures are for single views." * bool(record and lesion.assessed[1:])
        self.title.setText(risk.title)
        self.band.setText(risk.band.capitalize())
        self.summary.setText(risk.verdict)
        self.record.setText(f"{risk.basis} {record}".strip())
        self.evidence.show_assessment(assessment)
        self.unlisted.setText(
            f"The {len(assessment.evidence)} most unusual are listed. The others add "
            f"{assessment.unlisted_push:+z.2f} to the log-odds of {assessment.subject}."
        )
        self.unlisted.setVisible(bool(assessment.unlisted_push))
        if model:
            used = f"{len(model.selected):,} of {counted(len(model.feature_names), 'feature')}"
            whose = " of this view" * bool(lesion.other_views)
            self._heading.setText(f"Feature mask{whose}: {used}")

    def _why_unassessed(self, result: Result) -> tuple[str, str, QPushButton | None]:
        """Return a title, a sentence, and the link that would help."""
        current = self._session.current
        image, outline = current.image, current.lesion.outline
        if current.case.awaits_aid:
            return "Unaided reading", _UNAIDED, None
        if not self._result and not current.proposals:
            return "Not assessed" if current.error else "Assessing…", "", None
        if image and image.unit == FALSE_COLOUR:
            text = "These colours are not measurements until their palette is known."
            return "False colour", text, self._calibrate
        if result.hidden:
            return "Your opinion first", "The model's stays hidden until you give yours.", None
        if current.proposals and not outline:
            count = len(current.proposals)
            title = "A mass is proposed" if count == 1 else f"{count} masses are proposed"
            return title, "Enter accepts the outline and assesses it. Esc dismisses it.", None
        if result.assessment and self._may_overrule():
            return "Cannot assess", result.assessment.reason, self.overrule
        if result.assessment and NEEDS_VALUES in result.assessment.reason:
            return "Clinical values needed", result.assessment.reason, None
        if result.assessment:
            is_refusal = result.assessment.status != "error"
            return "Cannot assess", result.assessment.reason, self.train if is_refusal else None
        if image and image.unit == PALETTE_LEVEL:
            text = "Give the range that its colour bar shows."
            return "No temperatures yet", text, self._calibrate
        for kind, anatomy in OUTLINE_KINDS.items():
            if image and anatomy.suits(image) and not (outline and outline.kind == kind):
                is_outlined = any(it.kind == kind for it in current.review.outlines)
                how = "Choose them above." if is_outlined else f"{anatomy.key} finds them."
                return (
                    "Measured only" if outline else "No outline yet",
                    f"{anatomy.use} {how}",
                    None,
                )
        if not outline and current.case.row is None:
            text = "Drag a box around a lesion or click on it, then press Enter."
            note = current.search.note if current.search and not current.review.blinded else ""
            return "No outline yet", f"{note} {text}".strip(), None
        text = "Label some cases like this one, and the Lab can train a model on them."
        return "No model suits", text, self.train


def _views_in_words(lesion: Lesion) -> list[tuple[str, str]]:
    """The probabilities that were combined, this view's first."""
    if not (lesion.other_views and lesion.assessment):
        return []
    results = (lesion.result, *(view.result for view in lesion.other_views))
    risks = (it.risk if it and it in lesion.assessed else None for it in results)
    own, *others = (risk.percent if risk else "no verdict" for risk in risks)
    other = "the others" if others[1:] else "the other"
    return [(f"From {len(lesion.outlines)} views", f"this one {own}, {other} {joined(others)}")]
