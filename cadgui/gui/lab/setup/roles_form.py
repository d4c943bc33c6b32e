"""The label, the positive class, the patient, and a second table of columns."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QInputDialog, QWidget

from cadgui.data.roles import PositiveClassNeeded, Roles, order_classes
from cadgui.gui.lab.state import Preview
from cadgui.gui.widgets.forms import Choice, TextField, form

_MOST_CHOICES = 300


class RolesForm(QWidget):
    def __init__(self, on_changed: Callable[[Roles], object]) -> None:
        super().__init__()
        self._on_changed = on_changed
        self._roles = Roles()
        self._shown: object = None
        self.label, self.patient, self.positive = Choice(), Choice(), Choice()
        self.pattern = TextField(hint=r"optional, such as ^\d{6}")
        self.table = Choice()
        rows = (
            ("Label", self.label, "The column that holds each case's class."),
            ("Positive class", self.positive, "The class that sensitivity is about."),
            ("Patient", self.patient, "Cases of one patient are kept in one fold."),
            ("Patient pattern", self.pattern, "A regular expression that cuts out the ID."),
            (
                "Second table",
                self.table,
                "Further columns, such as clinical data, joined on an ID.",
            ),
        )
        self.setLayout(form(*rows, on_edited=self._read_fields))

    def display(self, roles: Roles, preview: Preview, classes: Sequence[str] = ()) -> None:
        """`classes` are those with a usable case, once that is known."""
        if self._shown == (roles, preview, classes):
            return
        self._shown, self._roles, data = (roles, preview, classes), roles, preview.data
        # Of a wide table, the few columns that are not features are the likely ones.
        columns = sorted(preview.column_roles, key=lambda c: preview.column_roles[c] == "feature")
        found = {role: column for column, role in preview.column_roles.items()}
        labels = sorted(set(data.labels or ()) - {""}) if data else []
        label = found.get("label", "folder names" if labels and not columns else "choose…")
        patient = found.get("patient", "from the files" if data and data.patients else "none")
        _offer(self.label, label, columns, roles.label)
        self.label.offer_file("from another table…", "Choose a table of IDs and labels")
        _offer(self.patient, patient, columns, roles.patient)
        _offer(self.positive, _evidently_positive(classes or labels), labels, roles.positive)
        _offer(self.table, "none", [], str(roles.table) if roles.table else None)
        self.table.setItemText(0, "none")
        self.table.offer_file("from a file…", "Choose a table with the cases' IDs")
        self.pattern.follow(roles.patient_pattern or "")

    def _read_fields(self) -> None:
        label = self.label.value()
        fields = {
            "label": label,
            "patient": self.patient.value(),
            "positive": self.positive.value() if label == self._roles.label else None,
            "patient_pattern": self.pattern.value() or None,
            "table": self.table.value() and Path(self.table.value()),
        }
        roles = self._roles.model_copy(update=fields)
        if roles != self._roles:
            self._on_changed(roles)


def _evidently_positive(labels: Sequence[str]) -> str:
    try:
        return order_classes(labels)[1] if len(labels) == 2 else "none"
    except PositiveClassNeeded:
        return "choose…"


def _ask_for_a_name(field: Choice) -> str:
    return QInputDialog.getText(field, field.accessibleName(), "Type its name:")[0].strip()


def _offer(field: Choice, evident: str, choices: list[str], chosen: str | None) -> None:
    field.clear()
    field.addItem("automatic" if chosen else evident, None)
    for choice in choices[:_MOST_CHOICES]:
        if chosen or choice != evident:
            field.addItem(choice, choice)
    if (more := len(choices) - _MOST_CHOICES) > 0:
        field.offer_other(f"one of {more:,} more…", partial(_ask_for_a_name, field))
    if chosen:
        field.put(chosen)
