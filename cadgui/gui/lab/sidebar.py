"""The left of the Lab: the data, the plan, and Run."""

from collections import Counter

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QPushButton

from cadgui.data.cases import CaseList
from cadgui.gui.lab.folders import data_name
from cadgui.gui.lab.launcher import Launcher
from cadgui.gui.lab.plan_form import PlanForm
from cadgui.gui.lab.preparation import Preparation
from cadgui.gui.lab.run_bar import RunBar
from cadgui.gui.widgets import STRETCH, ElidedLabel, Label, column, row, scrolling, set_tooltip


class Sidebar(QFrame):
    def __init__(self, launcher: Launcher) -> None:
        super().__init__()
        self.setProperty("role", "panel")
        self.setFixedWidth(round(self.fontMetrics().height() * 19.5))
        self._launcher = launcher
        self.name = ElidedLabel(role="heading")
        self.open_button = QPushButton("Open")
        self.counts = Label(role="muted", wrap=True)
        self.counts.setMinimumHeight(2 * self.fontMetrics().height())
        self.counts.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.form = PlanForm()
        self.run_bar = RunBar(launcher)
        top = row(self.name, self.open_button)
        top.setStretch(0, 1)
        settings = column(column(top, self.counts), self.form, STRETCH, margin=12, spacing=12)
        self.setLayout(column(scrolling(settings), self.run_bar, spacing=0))

    def refresh(self) -> None:
        launcher = self._launcher
        path, data = launcher.plan.data, launcher.data
        self.name.setText(data_name(path) if path else "No data")
        set_tooltip(self.name, str(path or ""))
        self.counts.setText(_counts(data))
        self.form.setEnabled(not launcher.running)
        self.open_button.setEnabled(not launcher.running)
        self.form.arms.tensor_shape = data.dataset.tensor_shape if data.dataset else None
        measured = data.dataset is not None and data.dataset.description.recipe is not None
        self.form.offer_recipe(measured or isinstance(data.preview.data, CaseList))
        self.run_bar.refresh()


def _counts(data: Preparation) -> str:
    """The cases, classes, patients and features, as far as they are known yet."""
    if dataset := data.dataset:
        classes = dataset.class_counts
        named = dataset.description.patients
        patients = f"{len(set(named)):,} patients" if named else "No patients named"
        details = f"\n{patients}, {dataset.values.shape[1]:,} features"
        if left_out := dataset.description.left_out:
            details += f"\n{len(left_out):,} more left out"
    elif data.preview.data:
        classes = Counter(data.preview.data.labels or [""] * len(data.preview.data.names))
        details = ""
    else:
        return ""
    each = ", ".join(f"{n:,} {_class_words(name)}" for name, n in list(classes.items())[:6])
    return f"{sum(classes.values()):,} cases: {each}{details}"


def _class_words(label: str) -> str:
    return "unlabelled" if not label else label if label[0].isalpha() else f"of class {label}"
