"""Counting a region's grey levels into IBSI's texture matrices.

The kernels see the framed levels as one flat array, in which a direction is a fixed step, so the
same code serves 2D and 3D. Level 0 is outside the region.
"""

from functools import cache
from typing import Any

import numpy as np

from cadgui.arrays import Array
from cadgui.features.families.compiling import kernel
from cadgui.features.region import Region, framed, shared

_ONE = np.uint64(1)
_LOWEST_BIT = np.bitwise_count(np.arange(2**13) ^ np.arange(-1, 2**13 - 1)) - 1


@shared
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
            row, gaps, sums = joint[kept, i], by_gap[kept], by_sum[kept, i:]
            present = 0
            for j in range(count):
                both_ways = found[i + 1, j + 1] + found[j + 1, i + 1]
                row[j], present = both_ways, present + both_ways
            if not present:
                continue
            for j in range(count):
                row[j] /= 2 * total
                sums[j] += row[j]
            for j in range(count):
                gaps[np.uint64(abs(i - j))] += row[j]
        kept += 1
    return joint[:kept], by_gap[:kept], by_sum[:kept]


def runs(region: Region) -> Array:
    """Runs by direction, length and level."""
    levels, places, steps = region.levels.ravel(), region.places, region.steps
    counts = np.zeros((len(steps), max(region.inside.shape) + 2, region.level_count + 1), np.int32)
    longest = _count_runs(levels, places, steps, _alike(region), _LOWEST_BIT, counts)
    return np.ascontiguousarray(counts[:, : longest + 1])


@shared
def _alike(region: Region) -> Array:
    """For each place, a bit for each direction in which the pixel before it has its level."""
    return _compare(region.levels.ravel(), region.places, region.steps)


@kernel
def _compare(levels: Array, places: Array, steps: Array) -> Array:
    first = places[0]
    own, bits = levels[first : places[-1] + _ONE], np.zeros(len(levels), np.uint16)
    found = bits[first:]
    for direction in range(len(steps)):
        before, bit = levels[first - steps[direction] :], np.uint16(1 << direction)
        for i in range(len(own)):  # Over the whole box, which the compiler can vectorise.
            found[i] |= bit if before[i] == own[i] else np.uint16(0)
    return bits


@kernel
def _count_runs(
    levels: Array, places: Array, steps: Array, alike: Array, lowest_bit: Array, counts: Array
) -> int:
    """First count the runs that reach each length from 2, then take away those that go on."""
    pixels = np.zeros(counts.shape[2], np.int32)
    ring, longest = _ONE, 1
    for step in steps:
        while ring <= step:
            ring += ring
    # The length so far of each run through each of the latest pixels.
    so_far, wrap = np.zeros((ring, 16), np.uint16), ring - _ONE
    for place in places:
        level, bits = levels[place], alike[place]
        pixels[level] += 1
        for each in range(16):
            so_far[place & wrap, each] = 1
        while bits:
            direction = lowest_bit[bits]
            bits = np.uint16(bits & bits - 1)
            length = np.uint16(so_far[(place - steps[direction]) & wrap, direction] + 1)
            so_far[place & wrap, direction] = length
            counts[direction, length, level] += 1
            longest = max(longest, int(length))
    for direction in range(len(steps)):
        for level in range(len(pixels)):
            longer = reaching = 0
            for size in range(longest, 0, -1):
                count = counts[direction, size, level] if size > 1 else pixels[level] - reaching
                counts[direction, size, level] = count - longer
                longer, reaching = count, reaching + count
    return longest


def zones_by_size(region: Region) -> tuple[Array, Array]:
    """Zones by size and level, and each row's size."""
    _, sizes, levels = _zones(region)
    return _tabulate(sizes, levels, region.level_count)


def zones_by_distance(region: Region) -> tuple[Array, Array]:
    """Zones by their least city-block distance to beyond the outline, and each row's distance."""
    zone_of, _, levels = _zones(region)
    outline = framed(region.drawn[region.box])
    frame, row = np.uint64(outline.strides[0]), np.uint64(outline.strides[-2])  # Equal in 2D.
    depths = _zone_depths(outline.ravel(), frame, row, region.places, zone_of, len(levels))
    return _tabulate(depths, levels, region.level_count)


@shared
def _zones(region: Region) -> tuple[Array, Array, Array]:
    """The zone at each place, numbered as they are met; each zone's size; and its level."""
    tables = _joining_order(tuple(map(tuple, region.directions.tolist())))
    return _join(region.levels.ravel(), region.places, region.steps, _alike(region), *tables)


@cache
def _joining_order(directions: tuple[tuple[int, ...], ...]) -> tuple[Array, Array]:
    """For each set of like neighbours: the direction of one to join, and the set still to join.

    Neighbours that touch the chosen one are in its zone already, so it is the one that has most.
    """
    touching = {*directions, *(tuple(-d for d in each) for each in directions)}
    covers = [
        sum(
            1 << i
            for i, b in enumerate(directions)
            if a == b or tuple(np.subtract(a, b)) in touching
        )
        for a in directions
    ]
    left = np.arange(2 ** len(directions))[:, None] & ~np.array([*covers, 0])
    is_member = np.arange(len(left))[:, None] >> np.arange(len(covers) + 1) & 1
    chosen = np.where(is_member, np.bitwise_count(left), 99).argmin(axis=1)
    return chosen.astype(np.uint8), left[np.arange(len(left)), chosen].astype(np.uint16)


@kernel
def _join(
    levels: Array, places: Array, steps: Array, alike: Array, chosen: Array, left: Array
) -> tuple[Array, Array, Array]:
    """Union-find, in which a pixel's parent always comes before it."""
    parent = np.empty(len(levels), np.uint32)
    for place in places:
        bits, root = alike[place], np.uint32(place)
        parent[place] = root
        while bits:
            other = parent[place - steps[chosen[bits]]]
            while parent[other] != other:
                parent[other] = parent[parent[other]]
                other = parent[other]
            parent[max(root, other)] = min(root, other)
            root = min(root, other)
            bits = left[bits]
        parent[place] = root
    sizes, zone_levels = np.zeros(len(places), np.int64), np.empty(len(places), np.uint16)
    zones = np.uint32(0)
    for place in places:  # Each parent, once passed, holds its zone's number instead.
        is_new = parent[place] == place
        zone = zones if is_new else parent[parent[place]]
        parent[place], zone_levels[zone] = zone, levels[place]
        sizes[zone] += 1
        zones = np.uint32(zones + is_new)
    return parent, sizes[:zones], zone_levels[:zones]


@kernel
def _zone_depths(
    outline: Array, frame: np.uint64, row: np.uint64, places: Array, zone_of: Array, zones: int
) -> Array:
    """A sweep forwards, then one backwards, each allowing for the neighbours that it has passed."""
    depth, last = np.zeros(len(outline), np.uint16), np.uint64(len(outline) - 1)
    latest: Any = np.uint16(0)
    for place in range(last):
        if outline[place]:
            latest = np.uint16(min(latest, min(depth[place - row], depth[place - frame])) + 1)
            depth[place] = latest
        else:
            latest = np.uint16(0)
    for back in range(last):
        at = last - back
        if outline[at]:
            ahead = min(depth[at + row], depth[at + frame])
            latest = min(np.uint16(min(latest, ahead) + 1), depth[at])
            depth[at] = latest
        else:
            latest = np.uint16(0)
    depths = np.full(zones, len(outline), np.int64)
    for place in places:
        depths[zone_of[place]] = min(depths[zone_of[place]], depth[place])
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
    first, end = places[0], places[-1] + _ONE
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
