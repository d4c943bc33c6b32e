import numpy as np
import pytest
from pytest import approx
from scipy import ndimage, stats
from skimage.feature import graycomatrix, graycoprops

from cadgui.errors import CannotAssess
from cadgui.features.families import matrices
from cadgui.features.families.intensity import histogram, intensity, smoothness
from cadgui.features.families.texture import (
    RUN_NAMES,
    emphases,
    glcm,
    glrlm,
    glszm,
    ngldm,
    ngtdm,
    pair_features,
)
from cadgui.features.region import Region
from cadgui.imaging.image import Image

QUANTISED = [[1, 1, 2, 2], [1, 1, 2, 2], [1, 3, 3, 3], [3, 3, 4, 4]]
TEXTURES = [glcm, glrlm, glszm, ngtdm, ngldm]


def ragged(seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers(5, 30, 2)
    return Region(Image(rng.normal(size=shape)), rng.random(shape) < 0.8, bins=2 + seed)


def test_worked_intensity_values(whole):
    region = whole([[1, 2, 3, 4, 10]])
    values = intensity(region)
    assert values["stat_skew"] == approx(1.1384, abs=1e-4)
    assert values["stat_kurt"] == approx(2.788 - 3)
    assert values["stat_mad"] == approx(2.4)
    assert smoothness(region) == approx({"stat_sd": 10**0.5, "stat_smoothness": 10 / 65035})


@pytest.mark.parametrize("seed", range(5))
def test_statistics_equal_numpy_and_scipy(seed):
    region = ragged(seed)
    levels = region.levels[region.levels > 0]
    for prefix, values, x in ("stat", intensity, region.values), ("ih", histogram, levels):
        expected = dict(zip(("p10", "median", "p90"), np.percentile(x, (10, 50, 90)), strict=True))
        expected |= {"var": x.var(), "skew": stats.skew(x), "kurt": stats.kurtosis(x)}
        assert {name: values(region)[f"{prefix}_{name}"] for name in expected} == approx(expected)


def test_worked_values_along_rows(whole):
    region = whole(QUANTISED, bins=4)
    pairs = pair_features(*matrices.co_occurrence(region))
    ours = [pairs[name][0] for name in ("energy", "contrast", "corr", "joint_entr")]
    assert ours == approx([0.1458, 0.5833, 0.7195, 3.0221], abs=1e-4)
    along_rows = matrices.runs(region)[0]
    runs = dict(zip(RUN_NAMES, emphases(along_rows, np.arange(len(along_rows)), 16), strict=True))
    assert [runs[name] for name in ("sre", "lre", "r_perc")] == approx([0.3264, 4.25, 0.5], 1e-4)


def test_co_occurrence_equals_scikit_image(whole, lesion):
    region = whole(lesion[0], bins=16)
    angles = np.radians([0, 45, 90, 135])
    matrix = graycomatrix(region.levels[1:-1, 1:-1] - 1, [1], angles, 16, symmetric=True)
    names = {"contrast": "contrast", "homogeneity": "inv_diff_mom", "ASM": "energy"}
    for theirs, ours in (names | {"correlation": "corr"}).items():
        assert glcm(region)[f"cm_{ours}"] == approx(graycoprops(matrix, theirs).mean())


@pytest.mark.parametrize("seed", range(5))
def test_runs_and_zones_are_the_connected_pieces_of_each_level(seed):
    region = ragged(seed)

    def mean_square_size(structure):
        pieces = (ndimage.label(region.levels == g, structure)[0] for g in range(1, 3 + seed))
        return np.mean(np.concatenate([np.bincount(p.ravel())[1:] for p in pieces]) ** 2)

    across = np.array([[0, 0, 0], [1, 1, 1], [0, 0, 0]])
    lines = across, across.T, np.eye(3), np.eye(3)[::-1]
    assert glrlm(region)["rlm_lre"] == approx(np.mean(list(map(mean_square_size, lines))))
    assert glszm(region)["szm_lze"] == approx(mean_square_size(np.ones((3, 3))))


@pytest.mark.parametrize("family", TEXTURES)
def test_texture_ignores_quarter_turns_and_the_scale_of_values(family):
    region = ragged(6)
    turned = Image(np.rot90(region.image.pixels) * 4 + 100)
    assert family(Region(turned, np.rot90(region.mask), bins=8)) == approx(family(region))


@pytest.mark.parametrize("family", TEXTURES)
def test_a_line_one_pixel_wide_has_finite_texture(whole, family):
    assert np.isfinite(list(family(whole([np.arange(20) % 5])).values())).all()


def test_pixels_that_never_touch_are_refused(lesion):
    mask = np.zeros_like(lesion[1])
    mask[::3, ::3] = True
    with pytest.raises(CannotAssess, match="touch"):
        glcm(Region(Image(lesion[0]), mask))
