import pytest

from cadgui.errors import InputError
from cadgui.features.extraction import extract, feature_names
from cadgui.features.recipes import Recipe, load_recipe, recipe_names
from cadgui.imaging.image import Image


@pytest.mark.parametrize("name", recipe_names())
def test_built_in_recipes_survive_json(name):
    recipe = load_recipe(name)
    assert recipe.summary
    assert Recipe.model_validate_json(recipe.model_dump_json()) == recipe
    assert recipe.tensor_shape == {"ct-tensor": (64, 64, 2), "ct-tensor-3d": (8, 32, 32, 2)}.get(
        name
    )


def test_a_users_recipe_as_notepad_saves_it(tmp_path, lesion):
    path = tmp_path / "mine.toml"
    text = 'resize = 64\n[families.ltp]\nthresholds = 3\n[families.glcm]\nkeep = ["cm_corr"]'
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    values = extract(Image(lesion[0]), lesion[1], str(path))
    assert load_recipe(path).name == "mine"
    assert (len(values), list(values)[-1]) == (355, "cm_corr")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "families"),
        ("[families.glcm", "line 1|end of document"),
        ("[families.gclm]", "Choose from .*glcm"),
        ("bns = 3\n[families.glcm]", "bns"),
        ("bins = 100000\n[families.glcm]", "bins.*512"),
        ("bin_width = 25\n[families.glcm]", "needs the unit"),
        ("[families.glcm]\nbins = 8", "'bins'.*above the first"),
        ("[families.sfta]\nnt = 4", "no parameter 'nt'.*thresholds"),
        ("[families.ltp]\nthresholds = 9", "thresholds.*8"),
        ("[families.ltp]\nthresholds = 'two'", "thresholds.*integer"),
        ("resample_mm = 1\n[families.ultrasound]", "ultrasound cannot be combined"),
        ("[families.morphology]", "morphology needs dimensions = 3"),
        ("dimensions = 3\n[families.ltp]", "ltp needs dimensions = 2"),
        ("dimensions = 3\ncopies = 2\n[families.glcm]", "copies cannot be combined"),
        ("resample_mm = [1, 1, 1]\n[families.glcm]", "one number, or 2"),
        ("filters = [{name = 'gabor'}]\n[families.glcm]", "gabor.*mean.*log.*wavelet"),
        ("filters = [{name = 'mean', size = 4}]\n[families.glcm]", "odd"),
        ("filters = [{name = 'wavelet', band = 'LLH'}]\n[families.glcm]", "2 letters"),
        ("filters = [{name = 'wavelet', band = 'LH', wavelet = 'x'}]", "no wavelet 'x'"),
        ("[families.glcm]\nkeep = ['contrast']", "no feature 'contrast'.*cm_contrast"),
    ],
)
def test_a_mistake_in_a_recipe_is_named_in_one_line(tmp_path, text, cause):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(InputError, match=cause) as caught:
        feature_names(tmp_path / "mine.toml")
    assert "\n" not in str(caught.value)


def test_an_unknown_recipe_lists_the_choices():
    with pytest.raises(InputError, match=r"ibsi.*TOML"):
        load_recipe("ibis")
