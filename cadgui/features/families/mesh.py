"""The marching-cubes surface of a 3D mask (Lorensen and Cline, 1987).

A cell is 2x2x2 voxels. Bit 4z + 2y + x of its code is set where that corner is in the mask. The
surface's vertices are the middles of edges, kept in half voxels so that they are whole numbers.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from math import hypot, prod

import numpy as np

from cadgui.arrays import Array, Mask
from cadgui.features.families.compiling import kernel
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
        mask = framed(mask)
        codes = _codes(mask.view(np.uint8))
        on_surface = ((codes > 0) & (codes < 255)).nonzero()[0]
        return cls(*_march(on_surface, codes, *mask.shape[1:]))

    def volume_and_area(self, spacing: Array, pivot: int | None = None) -> tuple[float, float]:
        """Where a face is ambiguous, its marked corners are kept apart, which closes the surface.

        With `pivot`, it is the corners unlike that corner of the cell, as in pyradiomics.
        """
        volumes, facets, squared_normals = _table(pivot)
        voxel = prod(spacing.tolist())
        areas = np.sqrt(squared_normals @ (voxel / spacing) ** 2)
        return float(np.vdot(self.cells, volumes)) * voxel, float(self.cells[:, 0] @ facets @ areas)


def _codes(mask: Array) -> Array:
    """Of the cell that starts at each voxel of a framed mask of 0 and 1. The last have none."""
    codes = mask.ravel()
    for axis in (2, 1, 0):
        step = mask.strides[axis]
        codes = codes[:-step] + codes[step:] * np.uint8(1 << (4 >> axis))
    return codes


@kernel
def _march(places: Array, codes: Array, rows: int, columns: int) -> tuple[Array, Array]:
    cells, vertices = np.zeros((256, 4)), np.empty((3 * len(places), 3), np.int32)
    z = y = start = found = 0
    for place in places:
        while place - start >= columns:  # Quicker than dividing.
            start += columns
            z, y = (z + 1, 0) if y + 1 == rows else (z, y + 1)
        code, x = codes[place], place - start
        cells[code, 0] += 1
        cells[code, 1] += z
        cells[code, 2] += y
        cells[code, 3] += x
        for axis in range(3):  # The three edges at the cell's first corner.
            vertices[found, 0], vertices[found, 1], vertices[found, 2] = 2 * z, 2 * y, 2 * x
            vertices[found, axis] += 1
            found += (code ^ code >> (4 >> axis)) & 1
    return cells, vertices[:found]


@cache
def _table(pivot: int | None) -> tuple[Array, Array, Array]:
    """For each code: its volume's weights on `Mesh.cells`, and its number of each kind of facet.

    Thirdly, the squares of each kind's normal, whose length is its area.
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
    np.add.at(facets, (np.array(codes), kind_of.ravel()), 1)
    return volumes, facets, kinds**2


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
