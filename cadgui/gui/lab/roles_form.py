"""Which columns are the label and the patient, and which class is the positive one."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from cadgui.data.roles import PositiveClassNeeded, Roles, order_classes
from cadgui.gui import pickers
from cadgui.gui.lab.fields import Choice, form
from cadgui.gui.lab.preparation import Preview

_FROM_TABLE = "from another table…"
_MOST_CHOICES = 300


class RolesForm(QWidget):
    changed = Signal(object)
    """The new `Roles`."""
    _edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._roles = Roles()
        self.label, self.patient, self.positive = Choice(), Choice(), Choice()
        self.pattern = QLineEdit(placeholderText=r"optional, such as ^\d{6}")
        self.setLayout(
            form(
                self._edited,
                ("Label", self.label, "The column that holds each case's class."),
                ("Positive class", self.positive, "The class that sensitivity is about."),
                ("Patient", self.patient, "Cases of one patient are kept in one fold."),
                ("Patient pattern", self.pattern, "A regular expression that cuts out the ID."),
            )
        )
        self._edited.connect(self._read_fields)

    def display(self, roles: Roles, preview: Preview, classes: Sequence[str] = ()) -> None:
        """`classes` are those with a usable case, once that is known."""
        self._roles, data = roles, preview.data
        # Of a wide table, the few columns that are not features are the likely ones.
        columns = sorted(preview.column_roles, key=lambda c: preview.column_roles[c] == "feature")
        found = {role: column for column, role in preview.column_roles.items()}
        labels = sorted(set(data.labels or ()) - {""}) if data else []
        label = found.get("label", "folder names" if labels and not columns else "choose…")
        patient = found.get("patient", "from the files" if data and data.patients else "none")
        _offer(self.label, label, columns, roles.label)
        self.label.addItem(_FROM_TABLE, _FROM_TABLE)
        _offer(self.patient, patient, columns, roles.patient)
        _offer(self.positive, _evidently_positive(classes or labels), labels, roles.positive)
        if not self.pattern.hasFocus():
            self.pattern.setText(roles.patient_pattern or "")

    def _read_fields(self) -> None:
        label = self.label.currentData()
        if label == _FROM_TABLE:
            table = pickers.file_to_open("Choose a table of IDs and labels")
            label = str(table) if table else self._roles.label
            self.label.put(label, table.name if table else "")
        roles = Roles(
            label=label,
            patient=self.patient.currentData(),
            positive=self.positive.currentData() if label == self._roles.label else None,
            patient_pattern=self.pattern.text().strip() or None,
        )
        if roles != self._roles:
            self.changed.emit(roles)


def _evidently_positive(labels: Sequence[str]) -> str:
    try:
        return order_classes(labels)[1] if len(labels) == 2 else "none"
    except PositiveClassNeeded:
        return "choose…"


def _offer(field: Choice, evident: str, choices: list[str], chosen: str | None) -> None:
    field.clear()
    field.addItem("automatic" if chosen else evident, None)
    for choice in choices[:_MOST_CHOICES]:
        if chosen or choice != evident:
            field.addItem(choice, choice)
    if chosen:
        field.put(chosen, Path(chosen).name)
