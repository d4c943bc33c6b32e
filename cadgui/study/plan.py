"""Everything that decides a study's results: the contents of `study.toml`, or of a preset."""

import tomllib
from pathlib import Path
from typing import Any, Self

import tomli_w
from pydantic import Field, ValidationError

from cadgui.data.roles import Roles
from cadgui.errors import InputError
from cadgui.files import replacing
from cadgui.learn.arms import Arm, SearchSettings
from cadgui.model.card import Record
from cadgui.model.predictor import Decision
from cadgui.study.presets import preset_path
from cadgui.versions import check_format

FORMAT = 1
# All features and random search are the baselines that the others have to beat.
_DEFAULT_ARMS = tuple(Arm(selector=name) for name in ("none", "random", "auto", "bgwo"))


class StudyPlan(Record):
    format: int = FORMAT
    summary: str = ""
    data: Path | None = None
    roles: Roles = Roles()
    recipe: str = "ibsi"
    """A recipe's name or file. A feature table needs none."""
    credit: str = ""
    """Whom the data is from, for the report and the model's card."""
    folds: int = Field(default=5, ge=2)
    repeats: int = Field(default=1, ge=1)
    seed: int = Field(default=0, ge=0)
    decision: Decision = "balanced"
    optimistic: bool = False
    """Select and tune on all rows, then cross-validate by row, as many papers do."""
    shuffled_control: bool = False
    """Run the best arm again on shuffled labels, where it should do no better than chance."""
    search: SearchSettings = SearchSettings()
    arms: tuple[Arm, ...] = Field(default=_DEFAULT_ARMS, min_length=1)

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> Self:
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            first = error.errors()[0]
            setting = ".".join(map(str, first["loc"]))
            raise InputError(f"The study setting {setting} is wrong: {first['msg']}.") from error

    def changed(self, **changes: Any) -> Self:
        """A validated copy."""
        return self.from_fields(dict(self) | changes)

    def without_tensors(self) -> Self:
        """For a preset on a feature table, whose columns stand in for MPCA's components."""
        plain = {"selector": "none", "selector_parameters": {}}
        arms = [
            arm.model_copy(update=plain) if arm.selector == "mpca" else arm for arm in self.arms
        ]
        return self.changed(arms=arms)


def read_plan(path: Path) -> StudyPlan:
    """Paths in the file are relative to it."""
    try:
        fields = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"{path.name} cannot be read as a study file: {error}") from error
    if isinstance(version := fields.get("format"), int):
        check_format(path, version, FORMAT)
    plan = StudyPlan.from_fields(fields)
    return plan.changed(
        data=plan.data and path.parent / plan.data,
        recipe=str(path.parent / plan.recipe) if plan.recipe.endswith(".toml") else plan.recipe,
    )


def write_plan(plan: StudyPlan, path: Path) -> None:
    fields = plan.model_dump(mode="json", exclude_none=True)
    fields["arms"] = [
        {key: value for key, value in arm.items() if value != {}} for arm in fields["arms"]
    ]
    with replacing(path) as draft:
        draft.write_text(tomli_w.dumps(fields), encoding="utf-8")


def load_preset(name: str) -> StudyPlan:
    return read_plan(preset_path(name))
