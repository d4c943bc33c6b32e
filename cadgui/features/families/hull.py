"""A mesh's convex hull and diameters. Its vertices are whole numbers, so nothing is rounded."""

import numpy as np

from cadgui.arrays import Array
from cadgui.features.families.compiling import kernel
from cadgui.features.families.mesh import Mesh

_SEED = np.array([[2, 0, 0], [1, 1, 0], [1, 0, 1], [1, 0, 0]])
"""From a mesh's first vertex, a tetrahedron within the voxel behind it."""
_FEW = 250
_SCATTER = 1_000_003  # A prime, to take the points out of their order.


def corners_of(mesh: Mesh) -> Array:
    """A few of the vertices, among which are all the corners of the convex hull."""
    return _rims(_rims(_rims(mesh.vertices, 0), 1), 2)


def hull_volume_and_area(mesh: Mesh, corners: Array, spacing: Array) -> tuple[float, float]:
    return _hull(np.concatenate([mesh.vertices[0] + _SEED, corners]), spacing)


def diameter(corners: Array, spacing: Array) -> float:
    if len(corners) > _FEW:  # Only points far from the centre can beat a chord that is known.
        points = (corners - corners.mean(axis=0)) * spacing
        radii = np.linalg.norm(points, axis=1)
        known = np.linalg.norm(points - points[radii.argmax()], axis=1).max()
        corners = corners[radii + radii.max() > known * (1 - 1e-9)]
    return _longest_chord(corners, spacing, np.zeros(len(corners), np.int32))


def diameter_across(mesh: Mesh, axis: int, spacing: Array) -> float:
    """The longest chord that lies in a plane across this axis."""
    rims = _rims(mesh.vertices, axis)
    return _longest_chord(rims, spacing, rims[:, axis].copy())


@kernel
def _hull(points: Array, spacing: Array) -> tuple[float, float]:
    """Each point replaces the faces that it sees. The first four must not share a plane.

    A face's plane is its outward normal, twice its area long, and that times one of its corners.
    """
    room = 2 * len(points)
    faces, planes = np.empty((room, 3), np.int64), np.empty((4, room))
    edges, heights = np.empty((3 * room, 2), np.int64), np.empty(room)
    count = 0
    for turn in range(2, len(points)):
        point = turn if turn < 4 else 4 + turn * _SCATTER % (len(points) - 4)
        z, y, x = points[point, 0], points[point, 1], points[point, 2]
        freed = 0
        if turn == 2:  # The hull starts as one triangle, with a face on either side.
            edges[0, 0], edges[0, 1], edges[1, 0], edges[1, 1], freed = 0, 1, 1, 0, 2
        seen = 0
        for f in range(count):
            heights[f] = planes[0, f] * z + planes[1, f] * y + planes[2, f] * x - planes[3, f]
            seen += heights[f] > 0
        f = count
        while seen:
            f -= 1
            if heights[np.uint64(f)] > 0:
                count, seen = count - 1, seen - 1
                for k in range(3):
                    edges[freed + k, 0], edges[freed + k, 1] = faces[f, k], faces[f, (k + 1) % 3]
                for k in range(4):
                    faces[f, k % 3], planes[k, f] = faces[count, k % 3], planes[k, count]
                freed += 3
        for edge in range(freed):
            a, b, is_inner = edges[edge, 0], edges[edge, 1], False
            for other in range(freed * (turn > 2)):
                is_inner |= (edges[other, 0] == b) & (edges[other, 1] == a)
            if is_inner:
                continue
            az, ay, ax = points[a, 0] - z, points[a, 1] - y, points[a, 2] - x
            bz, by, bx = points[b, 0] - z, points[b, 1] - y, points[b, 2] - x
            nz, ny, nx = ay * bx - ax * by, ax * bz - az * bx, az * by - ay * bz
            faces[count, 0], faces[count, 1], faces[count, 2] = a, b, point
            planes[0, count], planes[1, count], planes[2, count] = nz, ny, nx
            planes[3, count] = nz * z + ny * y + nx * x
            count += 1
    dz, dy, dx = spacing[0] / 2, spacing[1] / 2, spacing[2] / 2
    volume = area = 0.0
    for f in range(count):
        u, v, w = planes[0, f] * dy * dx, planes[1, f] * dz * dx, planes[2, f] * dz * dy
        volume, area = volume + planes[3, f], area + np.sqrt(u * u + v * v + w * w)
    return volume * dz * dy * dx / 6, area / 2


@kernel
def _longest_chord(points: Array, spacing: Array, groups: Array) -> float:
    """Between two points, in half voxels, of one group. A group's points follow each other."""
    dz, dy, dx = spacing[0] / 2, spacing[1] / 2, spacing[2] / 2
    longest = 0.0
    for i in range(len(points)):
        z, y, x = points[i, 0], points[i, 1], points[i, 2]
        for j in range(np.uint64(i), np.uint64(len(points))):
            if groups[j] != groups[i]:
                break
            a, b, c = (points[j, 0] - z) * dz, (points[j, 1] - y) * dy, (points[j, 2] - x) * dx
            longest = max(longest, a * a + b * b + c * c)
    return longest**0.5


@kernel
def _rims(points: Array, axis: int) -> Array:
    """The corners of the points' 2D convex hull in each plane across `axis`, plane by plane."""
    across, along = (axis + 1) % 3, (axis + 2) % 3
    planes = lines = 0
    for i in range(len(points)):
        planes, lines = max(planes, points[i, axis] + 1), max(lines, points[i, across] + 1)
    # The farthest point of each line in either direction, raised so that 0 means none.
    ends, high = np.zeros((planes, 2, lines), np.int32), 2**20
    for i in range(len(points)):
        plane, line, at = points[i, axis], points[i, across], points[i, along]
        ends[plane, 0, line] = max(ends[plane, 0, line], high + at)
        ends[plane, 1, line] = max(ends[plane, 1, line], high - at)

    rims, found = np.empty((2 * len(points), 3), np.int32), 0
    chain = np.empty(lines, np.int64)
    for plane in range(planes):
        for side in range(2):  # Andrew's monotone chain.
            end, length = ends[plane, side], 0
            for line in range(lines):
                if not end[line]:
                    continue
                while length > 1:
                    p, q = chain[length - 2], chain[length - 1]
                    if (end[q] - end[p]) * (line - p) > (end[line] - end[p]) * (q - p):
                        break
                    length -= 1
                chain[length] = line
                length += 1
            for link in range(length):
                line = chain[link]
                rims[found, axis], rims[found, across] = plane, line
                rims[found, along] = (end[line] - high) * (1 - 2 * side)
                # The second chain may end on the first one's points.
                is_alone = ends[plane, 0, line] + ends[plane, 1, line] == 2 * high
                found += not (side and is_alone and (link == 0 or link == length - 1))
    return rims[:found]
