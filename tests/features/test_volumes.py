"""Whole volumes, and the processing that serves 2D and 3D alike."""

import numpy as np
import pytest
from pytest import approx
from scipy import ndimage
from scipy.spatial import ConvexHull, distance

from cadgui.errors import CannotAssess
from cadgui.features.extraction import extract, feature_names
from cadgui.features.glossary import describe
from cadgui.features.recipes import Recipe
from cadgui.imaging.header import Header
from cadgui.imaging.image import Image

SPACING = (2.0, 0.8, 0.7)


@pytest.fixture
def volume():
    """Smooth noise in HU, and an ellipsoid with semi-axes of 9, 8 and 6 mm."""
    z, y, x = np.ogrid[-7:8, -14:15, -16:17]
    mask = (z * 2 / 9) ** 2 + (y * 0.8 / 8) ** 2 + (x * 0.7 / 6) ** 2 < 1
    noise = np.random.default_rng(0).normal(0, 400, mask.shape)
    return ndimage.gaussian_filter(noise, 0.8).round().astype(np.int16), mask


def recipe(*families, **settings):
    settings = {"dimensions": 3} | settings
    return Recipe(name="test", families={family: {} for family in families}, **settings)


def series(values, heights):
    planes = np.array([[[0, 0, z], [0, 0.8, 0], [0.7, 0, 0]] for z in heights])
    return Image(values, "HU", SPACING[1:], header=Header("DICOM", planes=planes))


def test_an_ellipsoid_has_its_true_size(volume):
    values = extract(Image(volume[0], spacing_mm=SPACING), volume[1], "ibsi-3d")
    assert list(values) == feature_names("ibsi-3d")
    assert len(values) == 159
    assert all(type(value) is float and np.isfinite(value) for value in values.values())
    assert values["morph_volume"] == approx(4 / 3 * np.pi * 9 * 8 * 6, rel=0.03)
    assert values["morph_pca_least_axis"] == approx(4 * 6 / 5**0.5, rel=0.03)


@pytest.mark.parametrize("seed", range(4))
def test_no_feature_depends_on_the_order_or_sense_of_the_axes(seed):
    rng = np.random.default_rng(seed)
    values, mask = rng.normal(size=(5, 7, 9)), rng.random((5, 7, 9)) < 0.7
    order = rng.permutation(3)
    turned, its_mask = (np.flip(each.transpose(order), seed % 3) for each in (values, mask))
    ours = extract(Image(turned, spacing_mm=tuple(np.take(SPACING, order))), its_mask, "ibsi-3d")
    for name, value in extract(Image(values, spacing_mm=SPACING), mask, "ibsi-3d").items():
        # A twisted facet of the mesh can be cut in two ways.
        assert ours[name] == approx(value, rel=0.05 if name.startswith("morph") else 1e-9), name


@pytest.mark.parametrize("seed", range(4))
def test_the_hull_and_diameter_are_those_of_all_the_vertices(seed):
    rng = np.random.default_rng(seed)
    mask = rng.random((6, 9, 8)) < 0.1
    ours = extract(Image(rng.random(mask.shape), spacing_mm=SPACING), mask, recipe("morphology"))
    faces = np.vstack([np.eye(3), -np.eye(3)]) / 2
    points = (np.argwhere(mask)[:, None] + faces).reshape(-1, 3) * SPACING
    assert ours["morph_diam"] == approx(distance.pdist(points).max())
    hull = ours["morph_volume"] / ours["morph_vol_dens_conv_hull"]
    assert hull == approx(ConvexHull(points).volume)


def test_stacks_that_are_no_regular_volume_are_refused(volume):
    values, mask = volume
    cine = Image(values, spacing_mm=SPACING[1:], header=Header("DICOM"))
    gap = series(values, np.delete(np.arange(16) * 2.0, 7))
    for image, cause in (cine, "cine"), (gap, "2 to 4 mm"), (series(values, [0] * 15), "phases"):
        with pytest.raises(CannotAssess, match=cause):
            extract(image, mask, "ibsi-3d")
    with pytest.raises(CannotAssess, match="one frame"):
        extract(series(values, np.arange(15) * 2.0).frame(7), mask[7], "ibsi-3d")


def test_a_gap_away_from_the_region_changes_nothing(volume):
    values, mask = volume
    expected = extract(Image(values, "HU", SPACING), mask, "ibsi-3d")
    assert extract(series(values, [-9, *np.arange(14) * 2.0]), mask, "ibsi-3d") == expected


def test_an_array_without_a_slice_spacing_has_no_sizes(volume):
    values = extract(Image(volume[0], spacing_mm=(1, 1)), volume[1], "ibsi-3d")
    assert all(np.isnan(value) == name.startswith("morph") for name, value in values.items())
    with pytest.raises(CannotAssess, match="no scale"):
        extract(Image(volume[0]), volume[1], recipe("intensity", resample_mm=1))


def test_missing_values_are_left_out_but_keep_the_shape(volume):
    values, mask = volume[0].astype(float), volume[1]
    whole = extract(Image(values, spacing_mm=SPACING), mask, "ibsi-3d")
    values[7, 14] = np.nan
    holed = extract(Image(values, spacing_mm=SPACING), mask, "ibsi-3d")
    assert holed["morph_volume"] == whole["morph_volume"]
    assert holed["stat_mean"] == approx(np.nanmean(values[mask]))
    filtered = recipe("intensity", resample_mm=1, filters=[{"name": "mean"}])
    assert np.isfinite([*extract(Image(values, spacing_mm=SPACING), mask, filtered).values()]).all()


@pytest.mark.parametrize("dimensions", [2, 3])
def test_filters_and_normalisation_equal_scipy(volume, dimensions):
    values, mask = (each[7] if dimensions == 2 else each for each in volume)
    spacing = np.array(SPACING[-dimensions:])
    filters = [{"name": "mean", "size": 5}, {"name": "log", "sigma_mm": 3}]
    shape = "shape" if dimensions == 2 else "morphology"
    ours = recipe(shape, "intensity", dimensions=dimensions, normalise="image", filters=filters)
    found = extract(Image(values, spacing_mm=tuple(spacing)), mask, ours)
    assert list(found) == feature_names(ours)
    assert all(describe(name) != name for name in found)
    z = (values - values.mean()) / values.std()
    laplacian = sum(
        ndimage.gaussian_filter(z, 3 / spacing, order=order) * (0.7 / mm) ** 2
        for order, mm in zip(2 * np.eye(dimensions, dtype=int), spacing, strict=True)
    )
    for prefix, response in (
        ("", z),
        ("mean-5_", ndimage.uniform_filter(z, 5)),
        ("log-3mm_", laplacian),
    ):
        assert found[f"{prefix}stat_var"] == approx(response[mask].var(), rel=1e-3)


@pytest.mark.parametrize("interpolation", ["nearest", "linear", "cubic"])
def test_resampling_keeps_the_size_and_a_ramps_mean(volume, interpolation):
    ramp, mask = np.indices(volume[1].shape).sum(axis=0) * 1.0, volume[1]
    ours = recipe("morphology", "intensity", resample_mm=[1, 0, 1], interpolation=interpolation)
    found = extract(Image(ramp, spacing_mm=SPACING), mask, ours)
    assert found["stat_mean"] == approx(ramp[mask].mean(), rel=0.01)
    assert found["morph_vol_approx"] == approx(mask.sum() * np.prod(SPACING), rel=0.03)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_resegmenting_narrows_the_values_but_not_the_shape(volume, dimensions):
    values, mask = (each[7] if dimensions == 2 else each for each in volume)
    image = Image(values, "HU", SPACING[-dimensions:])
    family, size = (
        ("shape", "shape_area_mm2") if dimensions == 2 else ("morphology", "morph_volume")
    )
    plain = extract(image, mask, recipe(family, dimensions=dimensions))
    found = extract(image, mask, recipe(family, "intensity", dimensions=dimensions, resegment_to=0))
    assert found[size] == plain[size]
    assert found["stat_mean"] == approx(values[mask & (values <= 0)].mean())
    with pytest.raises(CannotAssess, match="0 pixels"):
        extract(image, mask, recipe("intensity", dimensions=dimensions, resegment_from=5000))


def test_an_absurd_grid_is_refused_at_once(volume):
    with pytest.raises(CannotAssess, match="limit"):
        extract(Image(volume[0], spacing_mm=SPACING), volume[1], recipe("glcm", resample_mm=0.01))


def test_a_volumes_tensor_folds_into_slices_rows_and_columns():
    values = np.broadcast_to(np.linspace(-160, 240, 16)[:, None, None], (16, 40, 50))
    found = extract(Image(values, "HU", SPACING), values > -999, "ct-tensor-3d")
    grey = np.reshape(list(found.values()), (8, 32, 32, 2))[..., 0]
    assert grey.mean(axis=(1, 2)) == approx(np.arange(0.5, 16, 2) / 15, abs=0.005)
