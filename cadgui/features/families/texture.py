"""IBSI's six texture families, in 2D and 3D: the formulas on the matrices of `matrices.py`."""

import math
from functools import cache

import numpy as np

from cadgui.arrays import Array
from cadgui.errors import CannotAssess
from cadgui.features.families import matrices
from cadgui.features.families.compiling import kernel
from cadgui.features.families.formulas import entropy, named, ratio
from cadgui.features.region import Region

RUN_NAMES = (
    *("sre", "lre", "lgre", "hgre", "srlge", "srhge", "lrlge", "lrhge"),
    *("glnu", "glnu_norm", "rlnu", "rlnu_norm", "r_perc", "gl_var", "rl_var", "rl_entr"),
)
ZONE_NAMES = (
    *("sze", "lze", "lgze", "hgze", "szlge", "szhge", "lzlge", "lzhge"),
    *("glnu", "glnu_norm", "zsnu", "zsnu_norm", "z_perc", "gl_var", "zs_var", "zs_entr"),
)
DISTANCE_NAMES = (
    *("sde", "lde", "lgze", "hgze", "sdlge", "sdhge", "ldlge", "ldhge"),
    *("glnu", "glnu_norm", "zdnu", "zdnu_norm", "z_perc", "gl_var", "zd_var", "zd_entr"),
)
DEPENDENCE_NAMES = (
    *("lde", "hde", "lgce", "hgce", "ldlge", "ldhge", "hdlge", "hdhge"),
    *("glnu", "glnu_norm", "dcnu", "dcnu_norm", "dc_perc", "gl_var", "dc_var", "dc_entr"),
)
_COARSEST = 1e6  # IBSI's value where no pixel differs from its neighbours


def glcm(region: Region) -> dict[str, float]:
    """Co-occurrence: symmetric, at distance 1, averaged over the directions."""
    each = pair_features(*matrices.co_occurrence(region))
    table = np.array(list(each.values()))
    return named("cm", each, table.sum(axis=1) / table.shape[1])


def pair_features(joint: Array, by_gap: Array, by_sum: Array) -> dict[str, Array]:
    """Each feature for each direction, from the probabilities that `co_occurrence` gives."""
    directions, count, _ = joint.shape
    if not directions:
        raise CannotAssess("No two pixels of the region touch. Outline a solid region.")
    p, margin = joint.reshape(directions, -1), joint.sum(axis=2)
    levels, gaps, sums, weightings = _weights(count)
    mean, variance = _mean_and_variance(margin, levels)
    gap_mean, gap_variance = _mean_and_variance(by_gap, gaps)
    weighted = {name: by_gap @ weights for name, weights in weightings.items()}
    contrast = by_gap @ (gaps * gaps)
    cluster = sums - 2 * mean[:, None]
    squares = cluster * cluster
    spread = by_sum * squares
    tendency = spread.sum(axis=1)
    covariance = (tendency - contrast) / 4
    joint_entropy, margin_entropy = entropy(p), entropy(margin)
    information = np.maximum(2 * margin_entropy - joint_entropy, 0)
    is_flat = (margin_entropy == 0) * 1.0  # One level: the correlation is 1, the information 0.
    return {
        "joint_max": p.max(axis=1),
        "joint_avg": mean,
        "joint_var": variance,
        "joint_entr": joint_entropy,
        "diff_avg": gap_mean,
        "diff_var": gap_variance,
        "diff_entr": entropy(by_gap),
        "sum_avg": 2 * mean,
        "sum_var": tendency,
        "sum_entr": entropy(by_sum),
        "energy": np.vecdot(p, p),
        "contrast": contrast,
        "dissimilarity": gap_mean,
        **weighted,
        "inv_var": by_gap[:, 1:] @ gaps[1:] ** -2,
        "corr": (covariance + is_flat) / (variance + is_flat),
        "auto_corr": covariance + mean**2,
        "clust_tend": tendency,
        "clust_shade": np.vecdot(spread, cluster),
        "clust_prom": np.vecdot(spread, squares),
        "info_corr1": (0 - information) / (margin_entropy + is_flat),
        "info_corr2": np.sqrt(1 - np.exp(-2 * information)),
    }


def _mean_and_variance(p: Array, values: Array) -> tuple[Array, Array]:
    mean = p @ values
    return mean, np.vecdot(p, (values - mean[:, None]) ** 2)


@cache
def _weights(count: int) -> tuple[Array, Array, Array, dict[str, Array]]:
    """The levels, their differences and their sums, and four weightings of the differences."""
    levels = np.arange(1.0, count + 1)
    gaps = levels - 1
    closeness = {
        "inv_diff": 1 / levels,
        "inv_diff_norm": 1 / (1 + gaps / count),
        "inv_diff_mom": 1 / (1 + gaps**2),
        "inv_diff_mom_norm": 1 / (1 + (gaps / count) ** 2),
    }
    return levels, gaps, np.arange(2.0, 2 * count + 1), closeness


def glrlm(region: Region) -> dict[str, float]:
    """Run lengths, averaged over the directions."""
    runs = matrices.runs(region)
    return named("rlm", RUN_NAMES, _mean_emphases(runs, region.values.size))


@kernel
def _mean_emphases(runs: Array, pixels: int) -> Array:
    lengths, means = np.arange(runs.shape[1]), np.zeros(16)
    for direction in range(len(runs)):
        each = emphases(runs[direction], lengths, pixels)
        for i in range(16):
            means[i] += each[i]
    for i in range(16):
        means[i] /= len(runs)
    return means


def glszm(region: Region) -> dict[str, float]:
    """Zones, which are connected patches of one level, by their size."""
    return named("szm", ZONE_NAMES, emphases(*matrices.zones_by_size(region), region.values.size))


def gldzm(region: Region) -> dict[str, float]:
    """Zones by their distance from the outline."""
    counts, distances = matrices.zones_by_distance(region)
    return named("dzm", DISTANCE_NAMES, emphases(counts, distances, region.values.size))


def ngtdm(region: Region) -> dict[str, float]:
    pixels, differences, _ = matrices.neighbourhoods(region)
    # A pixel without neighbours has no difference, and is left out.
    return tone_features(pixels[:, 1:].sum(axis=1), differences)


def tone_features(counts: Array, differences: Array) -> dict[str, float]:
    """From the pixels of each level, and the `differences` of `matrices.neighbourhoods`."""
    levels = counts.nonzero()[0]
    total, kinds = int(counts.sum()), len(levels)
    p = counts[levels] / total
    s = differences[levels, 1:] @ (1 / np.arange(1, differences.shape[1]))
    weighted, terms = p * s, _level_pairs(levels, p, s)
    busy, complex_, strong = terms[1:].reshape(3, -1).sum(axis=1).tolist()
    weight, difference = float(weighted.sum()), float(s.sum())
    return {
        "ngt_coarseness": ratio(1, weight, _COARSEST),
        "ngt_contrast": ratio(p @ terms[0] @ p * difference, kinds * (kinds - 1) * total, 0.0),
        "ngt_busyness": ratio(weight, busy, 0.0),
        "ngt_complexity": ratio(complex_, total, 0.0),
        "ngt_strength": ratio(strong, difference, 0.0),
    }


@kernel
def _level_pairs(levels: Array, p: Array, s: Array) -> Array:
    """For each pair of levels, the terms of contrast, busyness, complexity and strength."""
    terms = np.empty((4, len(levels), len(levels)))
    for i in range(len(levels)):
        for j in range(len(levels)):
            gap = abs(levels[i] - levels[j])
            terms[0, i, j] = gap * gap
            terms[1, i, j] = abs(levels[i] * p[i] - levels[j] * p[j])
            terms[2, i, j] = gap * (p[i] * s[i] + p[j] * s[j]) / (p[i] + p[j])
            terms[3, i, j] = (p[i] + p[j]) * (gap * gap)
    return terms


def ngldm(region: Region) -> dict[str, float]:
    counts, pixels = matrices.neighbourhoods(region)[2], region.values.size
    dependence = np.arange(1, len(counts) + 1)
    features = named("ngl", DEPENDENCE_NAMES, emphases(counts, dependence, pixels))
    return features | {"ngl_dc_energy": float(((counts / pixels) ** 2).sum())}


@kernel
def emphases(counts: Array, sizes: Array, pixels: int) -> Array:
    """Sixteen features, in IBSI's order. `counts` is (sizes, levels); level 0 is empty."""
    by_level = np.zeros(counts.shape[1])
    total = small = large = small_low = small_high = large_low = large_high = 0.0
    size_sum = size_crowding = information = 0.0
    for row in range(len(sizes)):
        size = float(sizes[row])
        of_size = low = high = 0.0
        for level in range(1, counts.shape[1]):
            count = counts[row, level]
            if count:
                of_size += count
                low += count / level**2
                high += count * level**2
                by_level[level] += count
                information += count * math.log2(count)
        if of_size:
            total += of_size
            size_sum += of_size * size
            size_crowding += of_size**2
            small, large = small + of_size / size**2, large + of_size * size**2
            small_low, small_high = small_low + low / size**2, small_high + high / size**2
            large_low, large_high = large_low + low * size**2, large_high + high * size**2

    low = high = level_sum = level_crowding = 0.0
    for level in range(1, len(by_level)):
        low += by_level[level] / level**2
        high += by_level[level] * level**2
        level_sum += by_level[level] * level
        level_crowding += by_level[level] ** 2
    features = (
        small / total,
        large / total,
        low / total,
        high / total,
        small_low / total,
        small_high / total,
        large_low / total,
        large_high / total,
        level_crowding / total,
        level_crowding / total**2,
        size_crowding / total,
        size_crowding / total**2,
        total / pixels,
        high / total - (level_sum / total) ** 2,
        large / total - (size_sum / total) ** 2,
        math.log2(total) - information / total,
    )
    return np.array(features)
