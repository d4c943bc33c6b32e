"""Building arms from the registries: every chosen selector, tuner and classifier, combined."""

from itertools import product

from PySide6.QtCore import Signal
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QStackedWidget,
    QWidget,
)

from cadgui.errors import InputError
from cadgui.gui.lab.parameter_form import ParameterForm
from cadgui.gui.widgets import STRETCH, Banner, Label, column, row, scrolling, set_role, tooltip
from cadgui.learn.arms import Arm, Parameters, check_arm
from cadgui.learn.catalogue import SELECTORS, TUNERS
from cadgui.learn.classifiers.registry import CLASSIFIERS
from cadgui.progress import ProgressCallback
from cadgui.registry import Parameter, Registry

Catalogue = dict[str, dict[str, list[Parameter]]]
"""Every method's parameters, by kind and name."""
_REGISTRIES = (SELECTORS, TUNERS, CLASSIFIERS)


def read_catalogue(report: ProgressCallback) -> Catalogue:
    return {r.kind: {name: [*r[name].parameters().values()] for name in r} for r in _REGISTRIES}


class MethodChooser(QWidget):
    """The methods of one kind, above the parameters of the one clicked last."""

    def __init__(self, registry: Registry, catalogue: Catalogue, arm: Arm) -> None:
        super().__init__()
        self._registry = registry
        first, given = getattr(arm, registry.kind), getattr(arm, f"{registry.kind}_parameters")
        self._parameters = catalogue[registry.kind]
        self.forms = {first: ParameterForm(self._parameters[first], given)}
        self._stack = QStackedWidget()
        self._summary = Label(role="muted", wrap=True)
        self.list = QListWidget()
        self.list.setSelectionMode(QListWidget.SelectionMode.ExtendedSelection)
        self.list.setFixedHeight(240)
        self.list.setProperty("role", "field")
        for name, entry in registry.items():
            QListWidgetItem(name, self.list).setToolTip(tooltip(entry.summary))
        self.list.currentTextChanged.connect(self._show_method)
        self.list.setCurrentRow(list(registry).index(first))
        details = scrolling(column(self._summary, self._stack, STRETCH))
        self.setLayout(column(Label(registry.kind.capitalize(), "heading"), self.list, details))

    def chosen(self) -> list[tuple[str, Parameters]]:
        names = [item.text() for item in sorted(self.list.selectedItems(), key=self.list.row)]
        return [(name, self.forms[name].values() if name in self.forms else {}) for name in names]

    def _show_method(self, name: str) -> None:
        if name not in self.forms:
            self.forms[name] = ParameterForm(self._parameters[name], {})
        self._stack.addWidget(self.forms[name])
        self._stack.setCurrentWidget(self.forms[name])
        self._summary.setText(self._registry[name].summary)


class ArmDialog(QDialog):
    built = Signal(object)
    """The arms, checked."""

    def __init__(
        self, catalogue: Catalogue, arm: Arm, tensor_shape: tuple[int, ...] | None, parent: QWidget
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Arms")
        self._arm, self._tensor_shape = arm, tensor_shape
        self.choosers = [MethodChooser(registry, catalogue, arm) for registry in _REGISTRIES]
        self.name = QLineEdit(arm.label or "", placeholderText="Name (optional)")
        self.banner = Banner()
        kinds = QDialogButtonBox.StandardButton
        self.buttons = QDialogButtonBox(kinds.Ok | kinds.Cancel)
        set_role(self.buttons.button(kinds.Ok), "primary")
        self.buttons.accepted.connect(self._finish)
        self.buttons.rejected.connect(self.reject)
        hint = "Hold Ctrl to choose several: each combination becomes an arm. "
        hint += "A parameter that you set is not tuned."
        self.setLayout(
            column(
                Label(hint, "muted", wrap=True),
                row(*self.choosers, spacing=16),
                self.banner,
                row(self.name, self.buttons, spacing=16),
                margin=16,
                spacing=10,
            )
        )
        self.resize(820, 620)

    def _finish(self) -> None:
        try:
            arms = self._arms()
        except InputError as error:
            self.banner.fail(str(error))
        else:
            self.built.emit(arms)
            self.accept()

    def _arms(self) -> list[Arm]:
        combinations = list(product(*(chooser.chosen() for chooser in self.choosers)))
        if not combinations:
            raise InputError("Choose one or more from each list.")
        arms = []
        for combination in combinations:
            fields: Parameters = {"label": None}
            for registry, (name, values) in zip(_REGISTRIES, combination, strict=True):
                fields |= {registry.kind: name, f"{registry.kind}_parameters": values}
            arm = self._arm.model_copy(update=fields)
            check_arm(arm, self._tensor_shape)
            settings = [f"{k} {v}" for _, values in combination for k, v in values.items()]
            label = f"{arm.name} ({', '.join(settings)})" if settings else None
            typed = self.name.text().strip()
            # A name that was not retyped describes the old arm, and would mislabel a new one.
            retyped = typed != self._arm.label or arm == self._arm.model_copy(
                update={"label": None}
            )
            if typed and retyped and len(combinations) == 1:
                label = typed
            arms.append(arm.model_copy(update={"label": label}))
        return arms
