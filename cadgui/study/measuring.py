"""Features for a list of cases, extracted once and then cached by content."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from cadgui.arrays import Array
from cadgui.data.batch import each_case
from cadgui.data.case_cache import cached
from cadgui.data.cases import Case
from cadgui.errors import InputError
from cadgui.features.extraction import augmented, extract, feature_names
from cadgui.features.recipes import Recipe, load_recipe, recipe_names
from cadgui.paths import cache_folder, code_stamp
from cadgui.progress import ProgressCallback
from cadgui.segment.cases import load_outlined


@dataclass(frozen=True, eq=False)
class Measured:
    values: Array
    """(1 + copies, features): the case itself, then its training-only copies."""
    unit: str
    modality: str


@dataclass(frozen=True)
class Extraction:
    recipe: Recipe
    feature_names: list[str]
    outcomes: list[Measured | InputError]


def extract_cases(cases: list[Case], recipe_name: str, report: ProgressCallback) -> Extraction:
    outlined = any(case.mask or case.box for case in cases)
    recipe = load_recipe(recipe_name).settled(outlined)
    if recipe.needs_outline and not outlined and not any(case.problem for case in cases):
        others = [name for name in recipe_names() if not load_recipe(name).needs_outline]
        raise InputError(
            f"The recipe {recipe.name} needs outlines, and no case has a mask or a box. "
            f"Add them, or choose a recipe that needs none: {', '.join(others)}."
        )
    names = feature_names(recipe)
    cache = cache_folder() / "features" / code_stamp("imaging", "data", "segment", "features")
    work = partial(_measured, recipe=recipe, cache=cache)
    return Extraction(recipe, names, each_case(work, cases, "Extracting features", report))


def _measured(case: Case, recipe: Recipe, cache: Path) -> Measured:
    kept = cached(case, cache, recipe.model_dump_json(), partial(_measure, case, recipe))
    return Measured(kept["values"], str(kept["unit"]), str(kept["modality"]))


def _measure(case: Case, recipe: Recipe, seed: int) -> dict[str, object]:
    image, mask = load_outlined(case).on_frame()
    rows = [extract(image, mask, recipe)]
    rows += augmented(image, mask, recipe, np.random.default_rng(seed))
    values = [list(row.values()) for row in rows]
    return {"values": values, "unit": image.unit, "modality": image.modality}
