"""Measuring each case again under other outlines, for the ICC: a second reader's, or perturbed."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from cadgui.arrays import Array
from cadgui.data.batch import each_case
from cadgui.data.case_cache import cached
from cadgui.data.cases import Case
from cadgui.data.manifests import resolve_path
from cadgui.errors import CannotAssess, InputError
from cadgui.features.cases import load_for, measured_part
from cadgui.features.extraction import extract
from cadgui.features.recipes import Recipe
from cadgui.learn.robustness import FEWEST_RETESTED
from cadgui.model.model import perturbed_outlines
from cadgui.progress import ProgressCallback
from cadgui.segment.regions import REGIONS
from cadgui.text.numbers import MISSING


def second_outlines(cases: Sequence[Case], cells: Sequence[str], folder: Path) -> list[Case | None]:
    """The cases under the masks in `cells`, which are relative to `folder`. None where empty."""
    return [
        None if cell.lower() in MISSING else replace(case, mask=resolve_path(folder, cell))
        for case, cell in zip(cases, cells, strict=True)
    ]


def measure_retests(
    cases: Sequence[Case | None],
    recipe: Recipe,
    perturb: bool,
    cache: Path,
    report: ProgressCallback,
) -> Array:
    """(outlines, cases, features) of the cases' outlines, or of their perturbations.

    It is NaN for None, and where an outline is too small to measure.
    """
    if REGIONS[recipe.region].ignores_outline:
        raise InputError(f"The ICC compares outlines, and the recipe {recipe.name} uses none.")

    def measure(case: Case) -> Array:
        settings = f"{recipe.model_dump_json()} retest {perturb}"
        return cached(case, cache, settings, partial(_measure, case, recipe, perturb))["values"]

    rows = [row for row, case in enumerate(cases) if case]
    outcomes = each_case(measure, list(filter(None, cases)), "Measuring other outlines", report)
    measured = {}
    for row, case, outcome in zip(rows, filter(None, cases), outcomes, strict=True):
        if isinstance(outcome, InputError):
            raise InputError(f"{case.name}, under its second outline: {outcome}")
        if len(outcome):
            measured[row] = outcome
    if len(measured) < FEWEST_RETESTED:
        raise InputError(
            f"The ICC needs at least {FEWEST_RETESTED} cases that can be measured under another "
            f"outline, and there are {len(measured)}."
        )
    unknown = np.full_like(next(iter(measured.values())), np.nan)
    return np.stack([measured.get(row, unknown) for row in range(len(cases))], axis=1)


def _measure(case: Case, recipe: Recipe, perturb: bool, seed: int) -> dict[str, object]:
    image, mask = measured_part(load_for(case, recipe), recipe)
    if mask is not None and mask.any():
        with suppress(CannotAssess):
            masks = perturbed_outlines(mask) if perturb else [mask]
            return {"values": [list(extract(image, each, recipe).values()) for each in masks]}
    return {"values": []}
