"""What a recipe measures in a case: one frame or the whole volume, and which recipe by default."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from math import nan, prod

from cadgui.arrays import Mask
from cadgui.data.cases import Case
from cadgui.data.loading import OutlinedImage, load_case, load_image
from cadgui.errors import InputError
from cadgui.features.recipes import AUTO, Recipe, load_recipe, recipe_for
from cadgui.features.region import span_of
from cadgui.imaging.image import Image
from cadgui.imaging.voxels import voxel_size
from cadgui.segment.cases import load_outlined
from cadgui.segment.regions import REGIONS

_CASES_LOOKED_AT = 15


def load_for(case: Case, recipe: Recipe | None, image: Image | None = None) -> OutlinedImage:
    """The outlined case. Of several labels in its mask, a pyradiomics file takes its `label`."""
    if recipe and recipe.pyradiomics and case.mask and not case.region:
        label = recipe.pyradiomics.setting.label
        try:
            return load_outlined(replace(case, region=str(label)), image)
        except InputError:
            if label != 1:  # The default also stands for a mask's only region, such as 255.
                raise
    return load_outlined(case, image, volume=bool(recipe and recipe.is_3d))


def measured_part(loaded: OutlinedImage, recipe: Recipe | None) -> tuple[Image, Mask | None]:
    """The image and mask to give to `extract` or to a model."""
    if not (recipe and recipe.is_3d):
        return loaded.on_frame()
    image, mask = loaded.image, loaded.mask
    if mask is not None and len(mask) > 1 and mask.any(axis=(1, 2)).sum() == 1:
        image = image.with_note("The outline has one slice, which is taken for the whole lesion.")
    return image, mask


def lesion_size(image: Image, mask: Mask | None, recipe: Recipe) -> tuple[float, float]:
    """The size of `measured_part`'s outline, in pixels and in mm² or mm³. NaN where unknown."""
    if mask is None or REGIONS[recipe.region].has_sides:
        return nan, nan
    pixels, spacing = int(mask.sum()), image.spacing_mm or (nan,)
    with suppress(InputError):
        return pixels, pixels * prod(
            voxel_size(image, span_of(mask)[0]) if recipe.is_3d else spacing
        )
    return pixels, nan


def choose_recipe(cases: Sequence[Case], name: str) -> Recipe:
    """The named recipe, as it suits most of a few cases that are spread through the data."""
    recipe = load_recipe(name)
    if name == AUTO:
        # A box that `segment --volume` could not grow keeps its frame, and has no say.
        cases = [case for case in cases if case.mask]
        cases = [] if any(case.frame is not None for case in cases) else cases
    elif not recipe.pyradiomics:
        return recipe
    choices = []
    for case in cases[:: len(cases) // _CASES_LOOKED_AT + 1]:
        with suppress(InputError):
            if name == AUTO:
                loaded = load_case(case)
                choices.append(recipe_for(AUTO, loaded.image, loaded.mask))
            else:
                choices.append(recipe_for(recipe, load_image(case), None))
    return max(choices, key=lambda each: (choices.count(each), each.is_3d), default=recipe)
