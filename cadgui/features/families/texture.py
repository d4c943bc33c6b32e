"""IBSI's texture matrices in 2D: co-occurrence, runs, zones, tone difference and dependence."""

import math

import numba
import numpy as np

from cadgui.arrays import Array
from cadgui.errors import CannotAssess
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
DEPENDENCE_NAMES = (
    *("lde", "hde", "lgce", "hgce", "ldlge", "ldhge", "hdlge", "hdhge"),
    *("glnu", "glnu_norm", "dcnu", "dcnu_norm", "dc_perc", "gl_var", "dc_var", "dc_entr"),
)
_COARSEST = 1e6  # IBSI's value where no pixel differs from its neighbours


def glcm(region: Region) -> dict[str, float]:
    """Co-occurrence: symmetric, at distance 1, averaged over four directions."""
    each = pair_features(count_pairs(region.levels, region.level_count))
    return named("cm", each, np.array(list(each.values())).mean(axis=1))


@numba.njit(nogil=True, cache=True)
def count_pairs(levels: Array, count: int) -> Array:
    """(4, count, count) pairs of levels at 0, 45, 90 and 135 degrees, each counted one way."""
    pairs = np.zeros((4, count + 1, count + 1), np.int32)
    for r in range(1, levels.shape[0] - 1):
        row, above = levels[r], levels[r - 1]
        for c in range(levels.shape[1] - 2):
            level = row[c + 1]
            if level:
                pairs[0, level, row[c + 2]] += 1
                pairs[1, level, above[c + 2]] += 1
                pairs[2, level, above[c + 1]] += 1
                pairs[3, level, above[c]] += 1
    return pairs[:, 1:, 1:]


def pair_features(pairs: Array) -> dict[str, Array]:
    """Each feature for each direction that has any pairs."""
    totals = pairs.sum(axis=(1, 2))
    if not totals.any():
        raise CannotAssess("No two pixels of the region touch. Outline a solid region.")
    pairs, totals = pairs[totals > 0], totals[totals > 0]
    joint = (pairs + pairs.mT) / (2 * totals[:, None, None])
    directions, count, _ = joint.shape
    p = joint.reshape(directions, -1)
    levels = np.arange(1.0, count + 1)
    gaps = levels - 1
    sums = np.arange(2.0, 2 * count + 1)

    index = np.arange(count)
    margin = joint.sum(axis=2)
    by_gap = _gathered(p, abs(index - index[:, None]))
    by_sum = _gathered(p, index + index[:, None])

    mean, variance = _mean_and_variance(margin, levels)
    gap_mean, gap_variance = _mean_and_variance(by_gap, gaps)
    contrast = by_gap @ gaps**2
    cluster = sums - 2 * mean[:, None]
    spread = by_sum * cluster**2
    tendency = spread.sum(axis=1)
    covariance = (tendency - contrast) / 4
    joint_entropy, margin_entropy = entropy(p), entropy(margin)
    information = np.maximum(2 * margin_entropy - joint_entropy, 0)
    varied = np.count_nonzero(margin, axis=1) > 1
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
        "inv_diff": by_gap @ (1 / levels),
        "inv_diff_norm": by_gap @ (1 / (1 + gaps / count)),
        "inv_diff_mom": by_gap @ (1 / (1 + gaps**2)),
        "inv_diff_mom_norm": by_gap @ (1 / (1 + (gaps / count) ** 2)),
        "inv_var": by_gap[:, 1:] @ gaps[1:] ** -2,
        "corr": np.divide(covariance, variance, out=np.ones(directions), where=varied),
        "auto_corr": covariance + mean**2,
        "clust_tend": tendency,
        "clust_shade": np.vecdot(spread, cluster),
        "clust_prom": np.vecdot(spread, cluster**2),
        "info_corr1": np.divide(
            -information, margin_entropy, out=np.zeros(directions), where=varied
        ),
        "info_corr2": np.sqrt(1 - np.exp(-2 * information)),
    }


def _mean_and_variance(p: Array, values: Array) -> tuple[Array, Array]:
    mean = p @ values
    return mean, np.vecdot(p, (values - mean[:, None]) ** 2)


def _gathered(p: Array, keys: Array) -> Array:
    """Each direction's probabilities, summed over the cells that share a key."""
    return np.array([np.bincount(keys.ravel(), direction) for direction in p])


def glrlm(region: Region) -> dict[str, float]:
    """Run lengths, averaged over four directions."""
    runs = count_runs(region.levels, region.level_count)
    lengths = np.arange(runs.shape[1])
    each = [emphases(direction, lengths, region.values.size) for direction in runs]
    return named("rlm", RUN_NAMES, np.mean(each, axis=0))


@numba.njit(nogil=True, cache=True)
def count_runs(levels: Array, count: int) -> Array:
    """Runs by direction (0, 45, 90, 135 degrees), length and level."""
    rows, columns = levels.shape
    runs = np.zeros((4, max(rows, columns), count + 1), np.int32)
    flat = levels.ravel()
    # The length so far of the run through each pixel. In noise, arithmetic beats branching.
    so_far = np.zeros(flat.size, np.uint16)
    for direction, step in enumerate((1, columns - 1, columns, columns + 1)):
        here, after = flat[step:], flat[2 * step :]
        length_here, found = so_far[step:], runs[direction]
        for i in range(after.size):
            level = here[i]
            if level:
                length = np.uint16(so_far[i] * (flat[i] == level) + 1)
                length_here[i] = length
                found[length, level] += after[i] != level
    return runs


def glszm(region: Region) -> dict[str, float]:
    """Size zones: 8-connected patches of one level."""
    counts, sizes = _count_zones(region.levels, region.level_count)
    return named("szm", ZONE_NAMES, emphases(counts, sizes, region.values.size))


@numba.njit(nogil=True, cache=True)
def _count_zones(levels: Array, count: int) -> tuple[Array, Array]:
    """Zones by size and level, and each row's size. A zone is measured by flooding it with 0."""
    width = levels.shape[1]
    left = levels.ravel().copy()
    queue = np.empty(left.size, np.uint32)
    # Only sizes that occur get a row, from row 1; n pixels allow under sqrt(2n) different sizes.
    row_of_size = np.zeros(left.size, np.uint16)
    sizes = np.zeros(int((2 * left.size) ** 0.5) + 1, np.int64)
    counts = np.zeros((len(sizes), count + 1), np.int32)
    rows = 1
    for seed in range(left.size):
        level = left[seed]
        if not level:
            continue
        left[seed], queue[0] = 0, seed
        done, size = np.uint32(0), np.uint32(1)
        while done < size:
            pixel = queue[done]
            done = np.uint32(done + 1)
            for step in (-width - 1, -width, 1 - width, -1, 1, width - 1, width, width + 1):
                # Written without a branch, which speckle would make unpredictable.
                neighbour = np.uint32(pixel + step)
                same = left[neighbour] == level
                left[neighbour] *= not same
                queue[size] = neighbour
                size = np.uint32(size + same)
        if not row_of_size[size]:
            row_of_size[size], sizes[rows] = rows, size
            rows += 1
        counts[row_of_size[size], level] += 1
    return counts[:rows], sizes[:rows]


def ngtdm(region: Region) -> dict[str, float]:
    pixels, differences = _sum_differences(region.levels, region.level_count)
    # A pixel without neighbours has no difference, and is left out.
    counts = pixels[:, 1:].sum(axis=1)
    levels = np.flatnonzero(counts)
    total, kinds = counts.sum(), len(levels)
    p = counts[levels] / total
    s = differences[levels, 1:] @ (1 / np.arange(1, 9))
    gaps = abs(levels - levels[:, None])
    weighted, both = p * s, p + p[:, None]
    moment = levels * p
    return {
        "ngt_coarseness": ratio(1, weighted.sum(), _COARSEST),
        "ngt_contrast": ratio(p @ gaps**2 @ p * s.sum(), kinds * (kinds - 1) * total, 0.0),
        "ngt_busyness": ratio(weighted.sum(), abs(moment - moment[:, None]).sum(), 0.0),
        "ngt_complexity": ratio((gaps * (weighted + weighted[:, None]) / both).sum(), total, 0.0),
        "ngt_strength": ratio((both * gaps**2).sum(), s.sum(), 0.0),
    }


def ngldm(region: Region) -> dict[str, float]:
    counts, pixels = _count_dependence(region.levels, region.level_count), region.values.size
    features = named("ngl", DEPENDENCE_NAMES, emphases(counts, np.arange(1, 10), pixels))
    return features | {"ngl_dc_energy": float(((counts / pixels) ** 2).sum())}


@numba.njit(nogil=True, cache=True, inline="always")
def _neighbours(levels: Array, r: int, c: int) -> tuple[int, ...]:
    """Around the pixel at (r + 1, c + 1)."""
    a, b = levels[r], levels[r + 2]
    left, right = levels[r + 1, c], levels[r + 1, c + 2]
    return a[c], a[c + 1], a[c + 2], left, right, b[c], b[c + 1], b[c + 2]


@numba.njit(nogil=True, cache=True)
def _sum_differences(levels: Array, count: int) -> tuple[Array, Array]:
    """By level and number n of neighbours: the pixels, and n times their summed difference."""
    pixels = np.zeros((count + 1, 9), np.int64)
    differences = np.zeros((count + 1, 9), np.int64)
    for r in range(levels.shape[0] - 2):
        for c in range(levels.shape[1] - 2):
            level = levels[r + 1, c + 1]
            if level:
                present = total = 0
                for neighbour in _neighbours(levels, r, c):
                    present += neighbour > 0
                    total += neighbour
                pixels[level, present] += 1
                differences[level, present] += abs(present * level - total)
    return pixels, differences


@numba.njit(nogil=True, cache=True)
def _count_dependence(levels: Array, count: int) -> Array:
    """Pixels by how many of their neighbours share their level, and by that level."""
    pixels = np.zeros((9, count + 1), np.int32)
    for r in range(levels.shape[0] - 2):
        for c in range(levels.shape[1] - 2):
            level = levels[r + 1, c + 1]
            if level:
                same = 0
                for neighbour in _neighbours(levels, r, c):
                    same += neighbour == level
                pixels[same, level] += 1
    return pixels


@numba.njit(nogil=True, cache=True)
def emphases(counts: Array, sizes: Array, pixels: int) -> tuple[float, ...]:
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
    return (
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
