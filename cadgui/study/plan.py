"""Everything that decides a study's results: the contents of `study.toml`, or of a preset."""

import tomllib
from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import Any, Self

from pydantic import Field, ValidationError

from cadgui.data.roles import Roles
from cadgui.errors import InputError
from cadgui.features.recipes import AUTO, is_recipe_file
from cadgui.learn.arms import Arm, SearchSettings
from cadgui.learn.catalogue import SELECTORS, TUNERS
from cadgui.learn.classifiers.registry import CLASSIFIERS
from cadgui.model.card import Record
from cadgui.model.predictor import Decision
from cadgui.paths import RESOURCES, resource_names
from cadgui.phrases import in_words
from cadgui.study.toml_files import write_toml
from cadgui.versions import check_format

FORMAT = 1
CLINICAL, RADIOMIC, COMBINED = COLUMN_GROUPS = "clinical", "radiomic", "combined"
TABLE_NOTICE = (
    "A table has no tensors or image features to choose among, so the preset's arms take its "
    "columns as they are."
)
# All features and random search are the baselines that the others have to beat.
_DEFAULT_ARMS = tuple(Arm(selector=name) for name in ("none", "random", "auto", "bgwo"))
_STEPS = ("selector", "tuner", "classifier")
_BUDGETS = {"selector": "evaluations", "tuner": "tuner_evaluations"}


class StudyPlan(Record):
    format: int = FORMAT
    summary: str = ""
    paper: str | None = None
    """The preset that this plan came from, whose published figures go beside the results."""
    data: Path | None = None
    roles: Roles = Roles()
    recipe: str = AUTO
    """A recipe's name or file. A study's folder records the one chosen. A table needs none."""
    credit: str = ""
    """Whom the data is from, for the report and the model's card."""
    folds: int = Field(default=5, ge=2)
    test_share: float | None = Field(default=None, gt=0, le=0.5)
    """In place of the folds, each repeat tests on this share of the patients, drawn afresh."""
    repeats: int = Field(default=1, ge=1)
    seed: int = Field(default=0, ge=0)
    decision: Decision = "balanced"
    optimistic: bool = False
    """Select and tune on all rows, then cross-validate by row, as many papers do."""
    shuffled_control: bool = False
    """Run the best arm again on shuffled labels, where it should do no better than chance."""
    icc: float | None = Field(default=None, gt=0, lt=1)
    """Drop measured features whose ICC between outlines is below this."""
    redundancy: float | None = Field(default=None, gt=0, lt=1)
    """Drop measured features whose rank correlation with a kept one is above this."""
    search: SearchSettings = SearchSettings()
    arms: tuple[Arm, ...] = Field(default=_DEFAULT_ARMS, min_length=1)

    @classmethod
    def from_fields(cls, fields: dict[str, Any], stored_in: Path | None = None) -> Self:
        """Give the folder of any file that `fields` come from: their methods then bring no code."""
        try:
            return cls.model_validate(fields, context=stored_in)
        except ValidationError as error:
            first = error.errors()[0]
            setting = ".".join(map(str, first["loc"]))
            raise InputError(f"The study setting {setting} is wrong: {first['msg']}.") from error

    def changed(self, **changes: Any) -> Self:
        """Return a validated copy with these fields replaced."""
        return self.from_fields(dict(self) | changes)

    def with_search(self, **changes: Any) -> Self:
        """Return a copy with these search settings. A budget that is given holds for every arm."""
        shared = dict.fromkeys(changes.keys() & _BUDGETS.values())
        arms = [arm.model_copy(update=shared) for arm in self.arms]
        return self.changed(search=dict(self.search) | changes, arms=arms)

    def settings(self, without: set[str]) -> dict[str, Any]:
        """By name, with those of the search among the others."""
        return self.model_dump(exclude={*without, "search"}) | dict(self.search)

    def changes_from(self, other: "StudyPlan", ignored: set[str]) -> list[str]:
        """Each setting that differs, as in "folds = 2, not 10"."""
        now, was = self.settings(ignored), other.settings(ignored)
        return [
            f"{in_words({name: now[name]})}, not {was[name]}".replace("None", "unset")
            for name in now
            if now[name] != was[name]
        ]

    def reread(self, trust: bool = False) -> Self:
        """With the user's code as it stands now. `trust` lets a stored study's files run too."""
        return self.changed(arms=[arm.reread(trust) for arm in self.arms])

    def with_paths(self, change: Callable[[Path], Path]) -> Self:
        """Return the plan with `change` applied to the path of each file that it names."""

        def recipe(name: str | None) -> str | None:
            return str(change(Path(name))) if name and is_recipe_file(name) else name

        return self.changed(
            data=self.data and change(self.data),
            roles=dict(self.roles) | {"table": self.roles.table and change(self.roles.table)},
            recipe=recipe(self.recipe),
            arms=[arm.model_copy(update={"recipe": recipe(arm.recipe)}) for arm in self.arms],
        )

    @property
    def measurements(self) -> tuple[object, ...]:
        """Everything but the data that decides what `prepare` makes of it."""
        recipes = tuple(dict.fromkeys(arm.recipe for arm in self.arms if arm.recipe))
        return self.roles, self.recipe, recipes, self.icc is not None

    def revision(self, arm: Arm, classes: int) -> int:
        """Rises whenever a release changes what this arm computes."""
        steps = [SELECTORS[arm.selector], TUNERS[arm.tuner], CLASSIFIERS[arm.classifier]]
        if self.search.subset_classifier:
            steps.append(CLASSIFIERS[self.search.subset_classifier])
        weighs_classes = classes > 2 and self.decision == "balanced"
        return sum(step.revision for step in steps) + weighs_classes

    def without_tensors(self) -> Self:
        """Return a preset as it runs on a feature table, which `TABLE_NOTICE` describes."""
        arms = [for_table(arm) for arm in self.arms if not (arm.recipe or arm.columns)]
        return self.changed(arms=arms)


def for_table(arm: Arm) -> Arm:
    """Return the arm without a selector that needs tensors."""
    plain = {"selector": "none", "selector_parameters": {}}
    return arm.model_copy(update=plain) if arm.needs_tensors else arm


def read_plan(path: Path) -> StudyPlan:
    """Read a study file. The paths in it are relative to its folder."""
    try:
        fields = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"{path.name} cannot be read as a study file: {error}") from error
    if isinstance(version := fields.get("format"), int):
        check_format(path, version, FORMAT)
    return StudyPlan.from_fields(fields, path.parent).with_paths(path.parent.joinpath)


def holds_plan(path: Path, plan: StudyPlan) -> bool:
    """Whether the file means this plan, however it is written."""
    try:
        return read_plan(path).with_paths(Path.resolve) == plan.with_paths(Path.resolve)
    except InputError:
        return False


def write_plan(plan: StudyPlan, path: Path) -> None:
    """A file that already holds the plan stays as it was typed."""
    if holds_plan(path, plan):
        return
    fields = plan.model_dump(mode="json", exclude_none=True)
    fields["roles"], *fields["arms"] = [
        {key: value for key, value in part.items() if value not in ({}, [])}
        for part in (fields["roles"], *fields["arms"])
    ]
    write_toml(path, fields)


def preset_names() -> list[str]:
    return resource_names("presets")


def load_preset(name: str) -> StudyPlan:
    if name not in preset_names():
        raise InputError(
            f"There is no preset called {name!r}. Choose from {', '.join(preset_names())}."
        )
    return read_plan(RESOURCES / "presets" / f"{name}.toml")


def choose_arms(
    arms: tuple[Arm, ...], selectors: list[str], tuners: list[str], classifiers: list[str]
) -> tuple[Arm, ...]:
    """Swap the named steps into `arms`; an empty list leaves that step as it is.

    Where `arms` already has a combination, only those arms stand for it. So naming a preset's
    steps narrows the preset, and naming others keeps the rest of its settings.
    """
    wanted: list[tuple[Arm, tuple[str, ...]]] = []
    for arm in arms:
        for classifier in classifiers or [arm.classifier]:
            alone = Arm(classifier=classifier).searches_models  # So no selector or tuner.
            if alone and not classifiers and {*selectors, *tuners} - {"none"}:
                continue
            source = Arm() if alone and arm.classifier != classifier else arm
            pairs = product(tuners or [source.tuner], selectors or [source.selector])
            wanted += [(source, (selector, tuner, classifier)) for tuner, selector in pairs]
    chosen: dict[str, Arm] = {}
    for source, steps in wanted:
        for arm in [arm for arm in arms if _steps(arm) == steps] or [_swap(source, steps, arms)]:
            twin = chosen.setdefault(arm.name, arm)
            if twin.own_methods != arm.own_methods:  # Files of one name, from two folders.
                own = arm.own_methods.values()
                places = (f"{Path(m.file).parent.name} {m.digest[:8]}".strip() for m in own)
                label = f"{arm.name} ({', '.join(places)})"
                chosen[label] = arm.model_copy(update={"label": label})
    return tuple(chosen.values())


def vary_inputs(
    arms: tuple[Arm, ...], groups: list[tuple[str, ...]], recipes: list[str]
) -> tuple[Arm, ...]:
    """Repeat each arm for each group of columns and each recipe; an empty list changes nothing."""
    if not (groups or recipes):
        return arms
    varied: dict[str, Arm] = {}
    for arm in arms:
        own: list[str | None] = [*recipes] or [arm.recipe]
        for recipe, columns in product(own, groups or [arm.columns]):
            inputs = {"columns": columns, "recipe": None if columns == (CLINICAL,) else recipe}
            new = arm.model_copy(update=inputs | {"label": None})
            if arm.label:
                new = new.model_copy(
                    update={"label": f"{new.name.rpartition(': ')[0]}: {arm.label}"}
                )
            varied.setdefault(new.name, new)
    return tuple(varied.values())


def _steps(arm: Arm) -> tuple[str, ...]:
    return tuple(getattr(arm, step) for step in _STEPS)


def _swap(source: Arm, steps: tuple[str, ...], arms: tuple[Arm, ...]) -> Arm:
    """Return `source` with these steps, each set up as in the first arm that uses it."""
    changes: dict[str, object] = {}
    swapped = []
    for step, name in zip(_STEPS, steps, strict=True):
        if name != getattr(source, step):
            donor = next((arm for arm in arms if getattr(arm, step) == name), Arm())
            changes |= {step: name, f"{step}_parameters": getattr(donor, f"{step}_parameters")}
            if budget := _BUDGETS.get(step):
                changes[budget] = getattr(donor, budget)
            swapped.append(f"{step} {name}")
    label = source.label and f"{source.label} ({', '.join(swapped)})"
    return source.model_copy(update=changes | {"label": label})
