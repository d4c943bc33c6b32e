"""The plan of the next run as a form: recipe, arms and budget, with the rest on request."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from cadgui.data.roles import Roles
from cadgui.features.recipes import load_recipe, recipe_names
from cadgui.gui import pickers
from cadgui.gui.lab.arm_list import ArmList
from cadgui.gui.lab.fields import Choice, Whole, form
from cadgui.gui.lab.options import Options
from cadgui.gui.widgets import Banner, Label, button, column
from cadgui.study.plan import StudyPlan, load_preset, preset_names
from cadgui.study.results import OPTIMISTIC_NOTICE

_DEFAULT, _FROM_FILE = "default", "from a file…"


class PlanForm(QWidget):
    changed = Signal()
    _edited = Signal()
    _preset_chosen = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.plan = StudyPlan()
        """Settings that have no field, such as a preset's decision rule, pass through."""
        presets = {name: load_preset(name).summary for name in preset_names()}
        self.preset = Choice({_DEFAULT: "The recommended selector against the baselines"} | presets)
        self.preset.setPlaceholderText("as in the study")
        recipes = {name: load_recipe(name).summary for name in recipe_names()}
        self.recipe = Choice(recipes | {_FROM_FILE: "Your own recipe, as a TOML file"})
        self.arms = ArmList()
        self.evaluations = Whole(1, 10**7, step=500)
        self.folds, self.repeats = Whole(2, 1000), Whole(1, 1000)
        self.options = Options()
        self.options.hide()
        self.more = button("More settings", self._toggle_options, "link")
        self.warning = Banner()

        self._top = form(self._edited, ("Recipe", self.recipe, "The features to measure."))
        preset = form(self._preset_chosen, ("Preset", self.preset, "A paper's arms and settings."))
        budget = form(
            self._edited,
            ("Evaluations", self.evaluations, "Each selector's budget in each fold."),
            ("Folds", self.folds, "Each patient is held out in one of them."),
            ("Repeats", self.repeats, "Each repeat draws new folds, with its own seed."),
        )
        sections = (
            column(preset, self._top),
            column(Label("Arms to compare", "heading"), self.arms),
            column(Label("Budget", "heading"), budget, self.more, self.options, self.warning),
        )
        self.setLayout(column(*sections, spacing=14))
        for signal in (self._edited, self.arms.changed, self.options.changed):
            signal.connect(self._read_fields)
        self._preset_chosen.connect(self._apply_preset)
        self._write_fields(self.plan)

    def set_plan(self, plan: StudyPlan) -> None:
        self._write_fields(plan)
        self.changed.emit()

    def set_roles(self, roles: Roles) -> None:
        self.set_plan(self.plan.changed(roles=roles))

    def offer_recipe(self, offered: bool) -> None:
        self._top.setRowVisible(self.recipe, offered)

    def _write_fields(self, plan: StudyPlan) -> None:
        self.arms.set_arms(plan.arms)
        self.plan = plan
        self.recipe.put(plan.recipe, Path(plan.recipe).name)
        self.evaluations.put(plan.search.evaluations)
        self.folds.put(plan.folds)
        self.repeats.put(plan.repeats)
        self.options.set_plan(plan)
        self.warning.warn(OPTIMISTIC_NOTICE if plan.optimistic else "")

    def _read_fields(self) -> None:
        if self.recipe.currentData() == _FROM_FILE:
            path = pickers.file_to_open("Choose a recipe", "Recipes (*.toml)")
            self.recipe.put(str(path or self.plan.recipe), path.name if path else "")
        self.plan = self.options.applied_to(self.plan).changed(
            recipe=self.recipe.currentData(),
            arms=self.arms.arms,
            folds=self.folds.value(),
            repeats=self.repeats.value(),
        )
        search = dict(self.plan.search) | {"evaluations": self.evaluations.value()}
        self.plan = self.plan.changed(search=search)
        self.warning.warn(OPTIMISTIC_NOTICE if self.plan.optimistic else "")
        self.changed.emit()

    def _apply_preset(self) -> None:
        name = self.preset.currentData()
        preset = StudyPlan() if name == _DEFAULT else load_preset(name)
        if not self._top.isRowVisible(self.recipe):
            preset = preset.without_tensors()
        self.set_plan(
            preset.changed(data=self.plan.data, roles=self.plan.roles, credit=self.plan.credit)
        )

    def _toggle_options(self) -> None:
        self.options.setVisible(self.options.isHidden())
        self.more.setText("More settings" if self.options.isHidden() else "Fewer settings")
