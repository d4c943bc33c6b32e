"""Each case's features for a study, cached by the content of its files."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from cadgui.arrays import Array
from cadgui.data.batch import each_case
from cadgui.data.case_cache import cached, without_names
from cadgui.data.cases import Case
from cadgui.errors import InputError
from cadgui.features.families.registry import NETWORKS
from cadgui.features.recipes import Recipe, load_recipe, recipe_names
from cadgui.paths import cache_folder, code_stamp
from cadgui.progress import ProgressCallback

_MEASURING_CODE = ("imaging", "data", "segment", "features", "model")
_MOST_SLICES_HASHED = 64


@dataclass(frozen=True, eq=False)
class CaseFeatures:
    values: Array
    """(1 + copies, features): the case itself, then its training-only copies."""
    unit: str = ""
    modality: str = ""
    notes: tuple[str, ...] = ()
    image_hashes: Array | None = None
    size: tuple[float, float] = (np.nan, np.nan)
    """The outline's area or volume, in pixels and in millimetres."""
    seen_by_network: bool = False


def feature_cache() -> Path:
    return cache_folder() / "features" / code_stamp(*_MEASURING_CODE)


def extract_cases(
    cases: list[Case], recipe_name: str, report: ProgressCallback
) -> tuple[Recipe, list[str], list[CaseFeatures | InputError]]:
    """Return the recipe, its feature names, and each case's features, cached by content."""
    from cadgui.features.cases import choose_recipe
    from cadgui.features.extraction import feature_names  # Brings in numba.

    outlined = any(case.mask or case.box for case in cases)
    recipe = choose_recipe(cases, recipe_name).settled(outlined)
    if recipe.needs_outline and not outlined and not any(case.problem for case in cases):
        others = [name for name in recipe_names() if not load_recipe(name).needs_outline]
        raise InputError(
            f"The recipe {recipe.name} needs outlines, and no case has a mask or a box. "
            f"Add them, or choose a recipe that needs none: {', '.join(others)}."
        )
    names = feature_names(recipe)
    work = partial(_cached_features, recipe=recipe, cache=feature_cache())
    return recipe, names, each_case(work, cases, "Extracting features", report)


def _cached_features(case: Case, recipe: Recipe, cache: Path) -> CaseFeatures:
    kept = cached(case, cache, recipe.model_dump_json(), partial(_features, case, recipe))
    unit, modality, notes = (kept[name].tolist() for name in ("unit", "modality", "notes"))
    size, seen = tuple(kept["size"]), bool(kept["seen"])
    return CaseFeatures(kept["values"], unit, modality, tuple(notes), kept["hashes"], size, seen)


def _features(case: Case, recipe: Recipe, seed: int) -> dict[str, object]:
    from cadgui.features.cases import lesion_size, load_for, measured_part
    from cadgui.features.extraction import augmented, extract
    from cadgui.model.suitability import image_doubt, outline_warnings
    from cadgui.model.training_cases import image_hash, network_images

    loaded = load_for(case, recipe)
    image, mask = measured_part(loaded, recipe)
    rows = [extract(image, mask, recipe)]
    rows += augmented(image, mask, recipe, np.random.default_rng(seed))
    # An outline drawn afresh may be measured on another of the lesion's slices.
    slices = [] if loaded.mask is None else np.flatnonzero(loaded.mask.any(axis=(1, 2))).tolist()
    nearest = sorted({loaded.frame, *slices}, key=lambda frame: abs(frame - loaded.frame))
    hashes = [image_hash(loaded.image.frame(i)) for i in nearest[:_MOST_SLICES_HASHED]]
    networks = recipe.networks
    if case.box and not case.mask:
        networks += [name for name, each in NETWORKS.items() if each.shares_outliner_images]
    notes = [*image.notes, image_doubt(recipe, image), *outline_warnings(recipe, image, mask)]
    return {
        "values": [list(row.values()) for row in rows],
        "size": lesion_size(image, mask, recipe),
        "unit": image.unit,
        "modality": image.modality,
        "notes": [without_names(note, case) for note in notes if note],
        "hashes": hashes,
        "seen": any(network_images(family).has_hash(hashes[0]) for family in networks),
    }
