import math

import numpy as np
import pytest
from pytest import approx
from scipy import ndimage
from scipy.spatial import ConvexHull
from scipy.spatial.distance import pdist
from skimage.measure import find_contours, regionprops

from cadgui.errors import CannotAssess
from cadgui.features.families.shape import radial, shape
from cadgui.features.measurements import measure
from cadgui.features.region import Region
from cadgui.imaging.image import Image


def outlined(mask, spacing=None):
    return Region(Image(np.zeros(mask.shape), spacing_mm=spacing), mask)


def disc(spacing, diameter=40):
    rows, columns = np.mgrid[:300, :300] - 149.5
    return np.hypot(rows * spacing[0], columns * spacing[1]) < diameter / 2


def blobs(seed):
    return ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(40, 55)), 2) > 0


def test_worked_square():
    values = radial(outlined(np.ones((10, 10), bool)))
    assert values["radial_perimeter_px"] == 36
    assert values["radial_solidity"] == 1
    assert values["radial_thinness"] == approx(0.9696, abs=1e-4)


@pytest.mark.parametrize("seed", range(4))
def test_radial_measures_equal_scikit_image(seed):
    values, theirs = radial(outlined(blobs(seed))), regionprops(blobs(seed).astype(int))[0]
    assert values["radial_perimeter_px"] == approx(theirs.perimeter)
    assert values["radial_euler_number"] == theirs.euler_number
    assert values["radial_eccentricity"] == approx(theirs.eccentricity)
    assert values["radial_solidity"] == approx(theirs.solidity, abs=0.02)


@pytest.mark.parametrize("seed", range(4))
def test_shape_is_that_of_the_marching_squares_mesh(seed):
    mask, spacing = blobs(seed), (0.3, 0.7)
    loops = [loop * spacing for loop in find_contours(np.pad(mask, 1), 0.5)]
    area = abs(sum(y[:-1] @ x[1:] - y[1:] @ x[:-1] for y, x in (loop.T for loop in loops))) / 2
    ellipse = regionprops(mask.astype(int), spacing=spacing)[0]
    expected = {
        "area_mm2": area,
        "perimeter_mm": sum(np.hypot(*np.diff(loop, axis=0).T).sum() for loop in loops),
        "diameter_mm": pdist(np.vstack(loops)).max(),
        "solidity": area / ConvexHull(np.vstack(loops)).volume,
        "major_axis_mm": ellipse.axis_major_length,
        "minor_axis_mm": ellipse.axis_minor_length,
    }
    values = shape(outlined(mask, spacing))
    assert {name: values[f"shape_{name}"] for name in expected} == approx(expected)


@pytest.mark.parametrize("spacing", [(0.2, 0.6), (0.6, 0.2)])
def test_a_disc_on_oblong_pixels_is_round(spacing):
    region = outlined(disc(spacing), spacing)
    found = measure(region.image, region.mask)
    assert (found.longest_diameter, found.area) == approx((40, math.pi * 400), 0.02)
    assert shape(region)["shape_height_to_width"] == approx(1, abs=0.02)
    assert radial(region)["radial_eccentricity"] < 0.15


def test_without_a_scale_millimetres_are_unknown_and_the_rest_is_unchanged():
    scaled, unscaled = shape(outlined(blobs(0), (0.1, 0.1))), shape(outlined(blobs(0)))
    for name, value in unscaled.items():
        assert math.isnan(value) if "_mm" in name else value == approx(scaled[name])


@pytest.mark.parametrize(("rows", "category"), [(40, "T1"), (41, "T2"), (100, "T2"), (101, "T3")])
def test_size_categories_include_their_upper_limit(rows, category):
    mask = np.ones((rows, 1), bool)
    found = measure(Image(mask, spacing_mm=(0.5, 0.1)), mask)
    assert (found.longest_diameter, found.size_category) == (rows / 2, category)
    assert "not a stage" in dict(found.in_words(breast_cancer=True))["Size category"]


def test_measurements_without_a_scale_are_in_pixels():
    image = Image([[30.0, 32.0, np.nan]], "degC")
    assert dict(measure(image, np.ones((1, 3), bool)).in_words()) == {
        "Longest diameter": "3.0 px",
        "Area": "3 px",
        "Mean value": "31.0 ± 1.0 °C",
    }
    with pytest.raises(CannotAssess):
        measure(image, np.zeros((1, 3), bool))
