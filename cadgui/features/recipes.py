"""A recipe says which region to measure, how to prepare it and which features to compute."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from cadgui.errors import InputError
from cadgui.features.families.registry import FAMILIES
from cadgui.paths import RESOURCES, resource_names
from cadgui.segment.regions import REGIONS

MOST_LEVELS = 512
_FOLDER = RESOURCES / "recipes"


class FamilySettings(BaseModel):
    """Any field but `keep` is a parameter of the family."""

    model_config = ConfigDict(frozen=True, extra="allow")

    keep: tuple[str, ...] | None = Field(None, min_length=1)
    """The features to keep, in order; None keeps all."""

    @property
    def parameters(self) -> dict[str, Any]:
        return self.model_extra or {}


class Recipe(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    summary: str = ""
    region: str = "outline"
    """One of `REGIONS`."""
    unit: str | None = None
    """The unit that the image must be in; None accepts any."""

    resize: int | None = Field(None, ge=8, le=4096)
    """The side of the 8-bit square that the region's box is resampled to."""
    denoise: bool = False
    """A 3x3 median, on 8-bit grey."""
    stretch: bool = False
    """Spread the region's values over 0-255."""
    copies: int = Field(0, ge=0, le=20)
    """Augmented copies of each case, used for training only."""

    bins: int = Field(32, ge=2, le=MOST_LEVELS)
    """Grey levels between the region's extremes, for histograms and texture."""
    bin_width: float | None = Field(None, gt=0)
    """Replaces `bins` with levels of this width, counted from the region's minimum."""

    families: dict[str, FamilySettings] = Field(min_length=1)

    @model_validator(mode="after")
    def _check_combinations(self) -> Self:
        if self.bin_width and not self.unit:
            raise ValueError("bin_width needs the unit that it is in, such as unit = 'HU'")
        if self.region not in REGIONS:
            raise ValueError(f"region must be one of {', '.join(REGIONS)}")
        if self.copies and REGIONS[self.region].has_sides:
            raise ValueError("copies would swap the patient's sides; remove them")
        return self

    @property
    def needs_outline(self) -> bool:
        return REGIONS[self.region].needs_outline

    @property
    def tensor_shape(self) -> tuple[int, int, int] | None:
        """The shape that a row of features folds into, where it is one flattened tensor."""
        if list(self.families) != ["tensor"] or self.families["tensor"].keep:
            return None
        default = FAMILIES["tensor"].parameters()["side"].default
        side = self.families["tensor"].parameters.get("side", default)
        return side, side, 2

    def settled(self, outlined: bool) -> Self:
        """Decide "outline-or-whole" for a data set, so that its cases are all measured alike."""
        if self.region != "outline-or-whole":
            return self
        return self.model_copy(update={"region": "outline" if outlined else "whole"})


def recipe_names() -> list[str]:
    return resource_names("recipes")


def load_recipe(source: Recipe | str | Path) -> Recipe:
    """A built-in recipe by name, or the user's own from a TOML file."""
    if isinstance(source, Recipe):
        return source
    if isinstance(source, str) and source in _built_in():
        return _built_in()[source]
    path = Path(source)
    if not path.is_file():
        raise InputError(
            f"There is no recipe called {str(source)!r}. "
            f"Choose from {', '.join(recipe_names())}, or give a TOML file."
        )
    recipe = _read(path)
    for family, settings in recipe.families.items():
        _check_parameters(family, settings.parameters)
    return recipe


@cache
def _built_in() -> dict[str, Recipe]:
    return {name: _read(_FOLDER / f"{name}.toml") for name in recipe_names()}


def _read(path: Path) -> Recipe:
    try:
        settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"{path.name} cannot be read as UTF-8 TOML: {error}") from error
    try:
        return Recipe.model_validate({"name": path.stem} | settings)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "recipe"
        cause = first["msg"].removeprefix("Value error, ")
        raise InputError(f"{path.name}, {where}: {cause}.") from error


def _check_parameters(family: str, parameters: dict[str, Any]) -> None:
    for name in parameters:
        if name in Recipe.model_fields and name not in FAMILIES[family].parameters():
            raise InputError(f"Put {name!r} above the first [families] line of the recipe.")
    FAMILIES.check(family, parameters, strict=True)
