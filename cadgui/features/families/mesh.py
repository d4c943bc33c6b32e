"""The marching-cubes surface of a 3D mask (Lorensen and Cline, 1987), and its convex hull.

A cell is 2x2x2 voxels. Bit 4z + 2y + x of its code is set where that corner is in the mask. The
surface's vertices are the middles of edges, kept in half voxels so that they are whole numbers.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from math import hypot

import numpy as np

from cadgui.arrays import Array, Mask
from cadgui.features.families.matrices import kernel
from cadgui.features.region import framed

Point = tuple[int, ...]
Triangle = tuple[Point, Point, Point]

# Each face's corners, all in the same sense when seen from outside.
_FACES = (0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)


@dataclass(frozen=True)
class Mesh:
    cells: Array
    """(256, 4): for each code, its cells' number and their summed z, y and x."""
    vertices: Array
    """(n, 3), in half voxels."""

    @classmethod
    def of(cls, mask: Mask) -> "Mesh":
        return cls(*_march(framed(mask).view(np.uint8)))

    def volume_and_area(self, spacing: Array, pivot: int | None = None) -> tuple[float, float]:
        """Where a face is ambiguous, its marked corners are kept apart, which closes the surface.

        With `pivot`, it is the corners unlike that corner of the cell, as in pyradiomics.
        """
        volumes, facets, normals = _table(pivot)
        voxel = spacing[0] * spacing[1] * spacing[2]
        areas = np.sqrt(normals**2 @ (voxel / spacing) ** 2)
        return np.vdot(self.cells, volumes) * voxel, self.cells[:, 0] @ facets @ areas

    def corners(self) -> Array:
        """A few of the vertices, among which are all the corners of the convex hull."""
        return _rims(_rims(_rims(self.vertices, 0), 1), 2)

    def diameter_across(self, axis: int, spacing: Array) -> float:
        """The longest chord that lies in a plane across this axis."""
        return longest_chord(_rims(self.vertices, axis), spacing / 2, axis)


@kernel
def _march(mask: Array) -> tuple[Array, Array]:
    frames, rows, columns = mask.shape
    codes = np.zeros((frames - 1, rows - 1, columns - 1), np.uint8)
    cells = np.zeros((256, 4))
    most = 0
    for z in range(frames - 1):
        for y in range(rows - 1):
            a, b, c, d = mask[z, y], mask[z, y + 1], mask[z + 1, y], mask[z + 1, y + 1]
            row = codes[z, y]
            for x in range(columns - 1):
                row[x] = (a[x] + 4 * b[x] + 16 * c[x] + 64 * d[x]) + 2 * (
                    a[x + 1] + 4 * b[x + 1] + 16 * c[x + 1] + 64 * d[x + 1]
                )
                most += 3 * (0 < row[x] < 255)
    vertices, found = np.empty((most, 3), np.int64), 0
    for z in range(frames - 1):
        for y in range(rows - 1):
            row = codes[z, y]
            for x in range(columns - 1):
                code = row[x]
                if code == 0 or code == 255:
                    continue
                cells[code, 0] += 1
                cells[code, 1] += z
                cells[code, 2] += y
                cells[code, 3] += x
                for axis in range(3):  # The three edges at the cell's first corner.
                    vertex = vertices[found]
                    vertex[0], vertex[1], vertex[2] = 2 * z, 2 * y, 2 * x
                    vertex[axis] += 1
                    found += (code ^ code >> (4 >> axis)) & 1
    return cells, vertices[:found]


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

    rims, found = np.empty((2 * len(points), 3), np.int64), 0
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
                found += 1
    return rims[:found]


@kernel
def longest_chord(points: Array, scale: Array, axis: int) -> float:
    """Between any two points, or with an `axis` from 0, two in one of `_rims`' planes."""
    longest = 0.0
    for i in range(len(points)):
        for j in range(i + 1, len(points)):
            if axis >= 0 and points[i, axis] != points[j, axis]:
                break
            square = 0.0
            for k in range(3):
                square += ((points[i, k] - points[j, k]) * scale[k]) ** 2
            longest = max(longest, square)
    return longest**0.5


@cache
def _table(pivot: int | None) -> tuple[Array, Array, Array]:
    """For each code: its volume's weights on `Mesh.cells`, and its number of each kind of facet.

    Thirdly, each kind's normal, whose length is its area.
    """
    codes, signs, triangles = [], [], []
    for code in range(256):
        is_inverted = pivot is not None and code >> pivot & 1
        for loop in _loops(code ^ 255 if is_inverted else code):
            for triangle in _triangulated(loop)[1]:
                codes.append(code)
                signs.append([-1 if is_inverted else 1])
                triangles.append(triangle)
    a, b, c = np.swapaxes(triangles, 0, 1) / 2
    normals = np.cross(b - a, c - a) * signs / 2
    volumes = np.zeros((256, 4))
    np.add.at(volumes, codes, np.column_stack([np.vecdot(a, normals), normals]) / 3)
    kinds, kind_of = np.unique(abs(normals), axis=0, return_inverse=True)
    facets = np.zeros((256, len(kinds)))
    np.add.at(facets, (codes, kind_of.ravel()), 1)
    return volumes, facets, kinds


def _loops(code: int) -> Iterator[tuple[Point, ...]]:
    """The closed lines in which the surface cuts a cell's faces."""
    following = {}
    for face in _FACES:
        edges = [(a, b) for a, b in pairwise(face + face[:1]) if (code >> a ^ code >> b) & 1]
        for (a, b), (c, d) in pairwise(edges + edges[:1]):
            if code >> b & 1:  # The walk round the face enters the mask here, and leaves it next.
                following[_middle(a, b)] = _middle(c, d)
    while following:
        loop = [min(following)]
        while (point := following.pop(loop[-1])) != loop[0]:
            loop.append(point)
        yield tuple(loop)


@cache
def _middle(a: int, b: int) -> Point:
    return tuple((a >> bit & 1) + (b >> bit & 1) for bit in (2, 1, 0))


@cache
def _triangulated(loop: tuple[Point, ...]) -> tuple[float, tuple[Triangle, ...]]:
    """The triangles of greatest area, with that area. These are the classical table's."""
    choices = []
    for apex in range(1, len(loop) - 1):
        triangle = loop[0], loop[apex], loop[-1]
        (area, left), (more, right) = _triangulated(loop[: apex + 1]), _triangulated(loop[apex:])
        choices.append((round(area + more + _area(*triangle), 9), (*left, triangle, *right)))
    return max(choices, default=(0, ()))


@cache
def _area(a: Point, b: Point, c: Point) -> float:
    if any(p == q == r != 1 for p, q, r in zip(a, b, c, strict=True)):
        return -99  # It would lie in a face of the cell.
    (u, v, w), (x, y, z) = ([q - p for p, q in zip(a, end, strict=True)] for end in (b, c))
    return hypot(v * z - w * y, w * x - u * z, u * y - v * x)
