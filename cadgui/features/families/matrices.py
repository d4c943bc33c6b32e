"""Counting a region's grey levels into IBSI's texture matrices.

The kernels see the framed levels as one flat array, in which a direction is a fixed step, so the
same code serves 2D and 3D. Level 0 is outside the region.
"""

import numba
import numpy as np

from cadgui.arrays import Array
from cadgui.features.region import Region, framed, shared

kernel = numba.njit(nogil=True, cache=True)


def co_occurrence(region: Region) -> tuple[Array, Array, Array]:
    """For each direction that has pairs, their shares: by both levels, by difference, by sum."""
    return _pair_shares(region.levels.ravel(), region.places, region.steps, region.level_count)


@kernel
def _pair_shares(
    levels: Array, places: Array, steps: Array, count: int
) -> tuple[Array, Array, Array]:
    pairs = np.zeros((len(steps), count + 1, count + 1), np.int32)
    for place in places:
        level = levels[place]
        for direction in range(len(steps)):
            pairs[direction, level, levels[place + steps[direction]]] += 1

    joint = np.zeros((len(steps), count, count))
    by_gap, by_sum = np.zeros((len(steps), count)), np.zeros((len(steps), 2 * count - 1))
    kept = 0
    for direction in range(len(steps)):
        found, total = pairs[direction], len(places)
        for level in range(count + 1):
            total -= found[level, 0]
        if not total:
            continue
        for i in range(count):
            for j in range(count):
                both_ways = found[i + 1, j + 1] + found[j + 1, i + 1]
                if both_ways:
                    share = both_ways / (2 * total)
                    joint[kept, i, j] = share
                    by_gap[kept, abs(i - j)] += share
                    by_sum[kept, i + j] += share
        kept += 1
    return joint[:kept], by_gap[:kept], by_sum[:kept]


def runs(region: Region) -> Array:
    """Runs by direction, length and level."""
    shape = len(region.steps), max(region.levels.shape), region.level_count + 1
    counts = np.zeros(shape, np.int32)
    longest = _count_runs(region.levels.ravel(), region.places, region.steps, counts)
    return counts[:, : longest + 1]


@kernel
def _count_runs(levels: Array, places: Array, steps: Array, counts: Array) -> int:
    # The length so far of the run through each pixel. In noise, arithmetic beats branching.
    so_far = np.zeros(len(levels), np.uint16)
    longest = np.uint16(0)
    for direction in range(len(steps)):
        step, found = steps[direction], counts[direction]
        for place in places:
            level = levels[place]
            length = np.uint16(so_far[place - step] * (levels[place - step] == level) + 1)
            so_far[place] = length
            found[length, level] += levels[place + step] != level
            longest = max(longest, length)
    return int(longest)


def zones_by_size(region: Region) -> tuple[Array, Array]:
    """Zones by size and level, and each row's size."""
    _, starts, levels = _zones(region)
    return _tabulate(starts[1:] - starts[:-1], levels, region.level_count)


def zones_by_distance(region: Region) -> tuple[Array, Array]:
    """Zones by their least city-block distance to beyond the outline, and each row's distance."""
    members, starts, levels = _zones(region)
    outline = framed(region.drawn[region.box])
    depths = _zone_depths(outline.ravel(), np.array(outline.strides, np.uint64), members, starts)
    return _tabulate(depths, levels, region.level_count)


@shared
def _zones(region: Region) -> tuple[Array, Array, Array]:
    """The places, zone after zone; where each zone starts, then their end; each zone's level."""
    return _flood(region.levels.ravel().copy(), region.places, region.steps)


@kernel
def _flood(left: Array, places: Array, steps: Array) -> tuple[Array, Array, Array]:
    members = np.zeros(len(places) + 1, np.uint64)
    starts, levels = np.zeros(len(places) + 1, np.int64), np.zeros(len(places), np.uint16)
    zones, done, end, one = 0, np.uint64(0), np.uint64(0), np.uint64(1)
    for seed in places:
        level = left[seed]
        if not level:
            continue
        left[seed], members[end] = 0, seed
        end += one
        while done < end:
            place = members[done]
            done += one
            for step in steps:
                # Written without a branch, which speckle would make unpredictable.
                for neighbour in (place - step, place + step):
                    same = left[neighbour] == level
                    left[neighbour] *= not same
                    members[end] = neighbour
                    end += np.uint64(same)
        levels[zones] = level
        zones += 1
        starts[zones] = end
    return members, starts[: zones + 1], levels[:zones]


@kernel
def _zone_depths(outline: Array, strides: Array, members: Array, starts: Array) -> Array:
    depth = np.zeros(len(outline), np.int32)
    for place in range(np.uint64(len(outline))):
        if outline[place]:
            least = np.int32(2**30)
            for stride in strides:
                least = min(least, depth[place - stride])
            depth[place] = least + 1
    for back in range(np.uint64(len(outline))):
        place = np.uint64(len(outline) - 1) - back
        if outline[place]:
            least = np.int32(2**30)
            for stride in strides:
                least = min(least, depth[place + stride])
            depth[place] = min(depth[place], least + 1)
    depths = np.zeros(len(starts) - 1, np.int64)
    for zone in range(len(depths)):
        least = np.int32(2**30)
        for member in range(starts[zone], starts[zone + 1]):
            least = min(least, depth[members[member]])
        depths[zone] = least
    return depths


@kernel
def _tabulate(keys: Array, levels: Array, count: int) -> tuple[Array, Array]:
    """Counts by key and level, and each row's key. Only keys that occur get a row, from row 1."""
    largest = 0
    for key in keys:
        largest = max(largest, key)
    row_of, found = np.zeros(largest + 1, np.int32), np.zeros(len(keys) + 1, np.int64)
    rows = 1
    for key in keys:
        if not row_of[key]:
            row_of[key], found[rows] = rows, key
            rows += 1
    counts = np.zeros((rows, count + 1), np.int32)
    for i in range(len(keys)):
        counts[row_of[keys[i]], levels[i]] += 1
    return counts, found[:rows]


@shared
def neighbourhoods(region: Region) -> tuple[Array, Array, Array]:
    """By level and number n of neighbours: the pixels, and n times their summed difference.

    Thirdly, the pixels by how many of their neighbours share their level, and by that level.
    """
    return _survey(region.levels.ravel(), region.places, region.steps, region.level_count)


@kernel
def _survey(levels: Array, places: Array, steps: Array, count: int) -> tuple[Array, Array, Array]:
    first, end = places[0], places[-1] + np.uint64(1)
    own = levels[first:end]
    present, total = np.zeros(len(own), np.uint16), np.zeros(len(own), np.uint16)
    same = np.zeros(len(own), np.uint16)
    for step in steps:
        before, after = levels[first - step :], levels[first + step :]
        for i in range(len(own)):  # Over the whole box, which the compiler can vectorise.
            present[i] += (before[i] > 0) + (after[i] > 0)
            total[i] += before[i] + after[i]
            same[i] += (before[i] == own[i]) + (after[i] == own[i])

    most = 2 * len(steps)
    pixels = np.zeros((count + 1, most + 1), np.int64)
    differences = np.zeros((count + 1, most + 1), np.int64)
    dependence = np.zeros((most + 1, count + 1), np.int32)
    for place in places:
        at = place - first
        level, neighbours = own[at], present[at]
        pixels[level, neighbours] += 1
        differences[level, neighbours] += abs(np.int64(neighbours * level) - np.int64(total[at]))
        dependence[same[at], level] += 1
    return pixels, differences, dependence
