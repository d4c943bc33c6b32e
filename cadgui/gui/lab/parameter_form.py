"""A form for a method's own parameters, built from its signature."""

import json
from typing import Any

from PySide6.QtWidgets import QComboBox, QFormLayout, QLineEdit, QWidget

from cadgui.gui.widgets import Label
from cadgui.learn.arms import Parameters
from cadgui.registry import Parameter


class ParameterForm(QWidget):
    """A field left empty keeps its default, and stays open to the tuner."""

    def __init__(self, parameters: list[Parameter], given: Parameters) -> None:
        super().__init__()
        self.fields: dict[str, QComboBox | QLineEdit] = {}
        layout = QFormLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for parameter in parameters:
            field = self.fields[parameter.name] = _field(parameter, given.get(parameter.name))
            layout.addRow(Label(parameter.name.replace("_", " ")), field)

    def values(self) -> Parameters:
        values = {
            name: field.currentData() if isinstance(field, QComboBox) else _read(field.text())
            for name, field in self.fields.items()
        }
        return {name: value for name, value in values.items() if value is not None}


def _field(parameter: Parameter, value: Any) -> QComboBox | QLineEdit:
    default = "default" if parameter.default is None else f"default ({_write(parameter.default)})"
    if not parameter.choices:
        return QLineEdit("" if value is None else _write(value), placeholderText=default)
    choices = QComboBox()
    choices.addItem(default, None)
    for choice in parameter.choices:
        choices.addItem(_write(choice), choice)
        if choice == value:
            choices.setCurrentIndex(choices.count() - 1)
    return choices


def _write(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _read(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text.strip() or None
