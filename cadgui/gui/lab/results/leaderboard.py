"""Every arm's results, one row each. It is also the legend, and chooses the arm in focus."""

from dataclasses import replace

from PySide6.QtWidgets import QPushButton

from cadgui.gui.lab.commands import use_command
from cadgui.gui.lab.controller import LabController
from cadgui.gui.lab.results.caution_line import CautionLine
from cadgui.gui.lab.state import MISLEADING, LiveStudy
from cadgui.gui.lab.view import StudyView
from cadgui.gui.theme import theme
from cadgui.gui.widgets import (
    STRETCH,
    ElidedLabel,
    Label,
    button,
    column,
    row,
    set_role,
    set_tooltip,
)
from cadgui.gui.widgets.table import Cell, Table, number
from cadgui.study.cautions import arm_cautions
from cadgui.study.results import ArmResult
from cadgui.study.statistics.metrics import METRICS

COLUMN_MEANINGS = {
    "Search cost": "The best cost that a search found on its own training rows. It flatters.",
    "Held-out cost": "The same cost on the held-out rows: what the search really achieved.",
    "Verdicts' cost": "The same cost of the verdicts that the metrics count. They come from "
    "calibrated probabilities and a threshold, not from the classifier's own boundary.",
    "Features": "How many features the classifier is given, on average over the folds.",
    "Stability": "Nogueira's index: 1 if every fold picks the same features, 0 for random picks.",
    "Seconds": "The time to fit one fold.",
}


class Leaderboard(StudyView):
    def __init__(self, lab: LabController) -> None:
        super().__init__(lab, role="panel")
        self._cells: dict[ArmResult, list[Cell]] = {}
        self.title = Label(role="heading")
        self.method = ElidedLabel(role="muted")
        self.summary = Label(role="muted", wrap=True)
        self.caution = CautionLine()
        self.table = Table(pinned=True)
        self.table.picked.connect(lab.pick_arm)
        self.export_button = QPushButton("Export")
        self.use_button = button("Use in Review", use_command(lab).run, "primary")
        lab.status_changed.connect(self._on_status_changed)
        top = row(self.title, self.method, STRETCH, self.export_button, self.use_button, spacing=8)
        self.setLayout(column(top, self.table, self.summary, self.caution, margin=10))

    def display(self, study: LiveStudy) -> None:
        results = study.results
        optimistic = bool(results.not_held_out)
        self.title.setText("Optimistic results" if optimistic else "Held-out results")
        self.method.setText(results.validation)
        set_role(self.method, "warning" if optimistic else "muted")
        set_tooltip(self.method, results.validation)
        self.summary.setText(_summary(study))
        self.summary.setVisible(bool(self.summary.text()))
        self._show_cautions(study)

        auc, *others = (Cell(metric.title, tip=metric.meaning) for metric in METRICS.values())
        search, tested, verdicts, features, *rest = (
            Cell(k, tip=v) for k, v in COLUMN_MEANINGS.items()
        )
        if optimistic:
            tested = Cell("Test cost", tip="The same cost on test folds that the search had seen.")
        headers = [Cell("Arm"), auc, search, tested, features, *others, verdicts, *rest]
        self._cells = {
            arm: self._cells.get(arm) or _cells(study, arm) for arm in study.arms.values()
        }
        known = {arm.name: cells for arm, cells in self._cells.items()}
        blank = [number(None)] * (len(headers) - 1)
        rows = [
            [Cell(name, swatch=theme.series(index)), *known.get(name, blank)]
            for index, name in enumerate(study.names)
        ]
        self.table.fill(headers, rows, study.chosen)

    def _show_cautions(self, study: LiveStudy) -> None:
        arm = study.chosen_result
        own = [f"{arm.name}: {text}" for text in arm_cautions(study.results, arm)] if arm else []
        misleading = any(finding.startswith(MISLEADING) for finding in study.cautions)
        self.caution.display([*study.cautions, *own] if misleading else [*own, *study.cautions])

    def _on_status_changed(self) -> None:
        self.use_button.setEnabled(self.lab.can_save_arm())
        set_tooltip(self.use_button, self.lab.study.why_no_model if self.lab.study else "")
        if self.lab.study and self.lab.study.chosen != self.table.current:
            self.refresh_soon()


def _cells(study: LiveStudy, arm: ArmResult) -> list[Cell]:
    colour = "text" if arm.complete else "muted"
    auc, *others = (
        Cell(str(arm.metrics[name]), arm.metrics[name].value, _spread(arm, name), colour)
        for name in METRICS
    )
    if not arm.complete:
        auc = replace(auc, text=f"{auc.text} ({len(arm.folds)} of {len(study.folds)} folds)")
    costs = number(arm.mean("search_cost")), number(arm.mean("held_out_cost"))
    features, seconds = number(arm.mean("n_features"), ".1f"), number(arm.mean("seconds"), ".2f")
    verdicts = number(study.results.verdict_cost(arm))
    return [auc, *costs, features, *others, verdicts, number(arm.stability), seconds]


def _spread(arm: ArmResult, metric: str) -> str:
    if not arm.complete:
        return "From the folds finished so far."
    text = "The estimate and its 95% interval, from resampling patients."
    if metric in arm.spread:
        text += f" Standard deviation across repeats: {arm.spread[metric]:.3f}."
    return text


def _summary(study: LiveStudy) -> str:
    results, sentences = study.results, []
    if results.complete and results.best and len(results.arms) > 1 and results.quoted:
        sentences.append(
            f"Highest AUC: {results.best.name}. Allowing for its being picked from "
            f"{len(results.arms)} arms, quote {results.quoted['auc']}."
        )
        if not any(difference.detectable for difference in results.differences):
            sentences.append("There is no detectable difference between any two arms.")
    if results.control:
        auc = results.control.metrics["auc"]
        sentences.append(f"On shuffled labels its AUC is {auc}; chance is 0.5.")
    return " ".join(sentences)
