"""Size and form of the outline, true to the pixels' proportions.

The outline is the marching-squares mesh, which runs through the middles of the pixels' edges.
"""

from math import hypot, nan, pi, sqrt

import cv2
import numpy as np

from cadgui.arrays import Array, Mask
from cadgui.features.families.formulas import entropy, named, ratio
from cadgui.features.preparation import resized_mask
from cadgui.features.region import Region

# A mesh cell's code adds 1, 2, 4 and 8 for its top left, top right, bottom left and bottom right.
_CELL_WEIGHTS = np.array([[1, 2], [4, 8]], np.float32)
CELL_AREA = np.array([0, 1, 1, 4, 1, 4, 2, 7, 1, 2, 4, 7, 4, 7, 7, 8]) / 8
_CELL_SLANTS = np.array([0, 1, 1, 0, 1, 0, 2, 1, 1, 2, 0, 1, 0, 1, 1, 0])
_EDGE_MIDDLES = np.array([[0.5, 0], [-0.5, 0], [0, 0.5], [0, -0.5]], np.float32)
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
# Benkrid and Crookes' perimeter: a rim pixel's length follows from where its rim neighbours lie.
_RIM_CODES = np.array([[10, 2, 10], [2, 1, 2], [10, 2, 10]], np.float32)
_RIM_LENGTHS = np.zeros(50)
_RIM_LENGTHS[[5, 7, 15, 17, 25, 27]] = 1
_RIM_LENGTHS[[21, 33]] = sqrt(2)
_RIM_LENGTHS[[13, 23]] = (1 + sqrt(2)) / 2
# Four times what each 2x2 pattern adds to the Euler number, with 8-connected objects.
_CELL_EULER = np.array([0, 1, 1, 0, 1, 0, -2, -1, 1, -2, 0, -1, 0, -1, -1, 0])


def shape(region: Region) -> dict[str, float]:
    """Sizes in millimetres are NaN without a scale."""
    inside, (height, width) = region.inside, region.image.pixel_size
    mm = 1.0 if region.image.spacing_mm else nan
    cells = mesh_cells(inside)
    area = cells @ CELL_AREA * height * width
    perimeter = (
        cells @ _CELL_SLANTS * hypot(height, width) / 2
        + (cells[3] + cells[12]) * width
        + (cells[5] + cells[10]) * height
    )
    hull = convex_hull(inside)
    major, minor = axis_lengths(inside, (height, width))
    features = {
        "area_px": region.values.size,
        "area_mm2": area * mm,
        "perimeter_mm": perimeter * mm,
        "diameter_mm": longest_chord(hull, (height, width)) * mm,
        "major_axis_mm": major * mm,
        "minor_axis_mm": minor * mm,
        "elongation": ratio(minor, major),
        "circularity": 2 * sqrt(pi * area) / perimeter,
        "solidity": area / (cv2.contourArea(hull) * height * width),
        "extent": area / (inside.size * height * width),
        "height_to_width": inside.shape[0] * height / (inside.shape[1] * width),
    }
    return named("shape", features, features.values())


def mesh_cells(mask: Mask) -> Array:
    """How often each of the 16 patterns of 2x2 pixels occurs."""
    framed = cv2.copyMakeBorder(mask.view(np.uint8), 1, 0, 1, 0, cv2.BORDER_CONSTANT)
    codes = cv2.filter2D(framed, -1, _CELL_WEIGHTS, anchor=(0, 0), borderType=cv2.BORDER_CONSTANT)
    return cv2.calcHist([codes], [0], None, [16], [0, 16]).ravel().astype(float)


def convex_hull(mask: Mask) -> Array:
    """The corners of the mesh's convex hull, as (x, y) in pixels."""
    contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    centres = cv2.convexHull(np.concatenate(contours)).astype(np.float32)
    return cv2.convexHull((centres + _EDGE_MIDDLES).reshape(-1, 2)).reshape(-1, 2)


def longest_chord(hull: Array, spacing: tuple[float, float]) -> float:
    x, y = hull.T * np.array(spacing)[::-1, None]
    return sqrt(((x - x[:, None]) ** 2 + (y - y[:, None]) ** 2).max())


def axis_lengths(mask: Mask, spacing: tuple[float, float]) -> tuple[float, float]:
    """The major and minor axes of the ellipse that has the mask's second moments."""
    moments = cv2.moments(mask.view(np.uint8))
    height, width = spacing
    xx, yy = moments["mu20"] * width**2, moments["mu02"] * height**2
    gap = hypot(xx - yy, 2 * moments["mu11"] * width * height)
    major, minor = (sqrt(8 * max(xx + yy + d, 0) / moments["m00"]) for d in (gap, -gap))
    return major, minor


def radial(region: Region) -> dict[str, float]:
    """Sixteen classical measures of a mass's form, in pixels, several of them from its radii."""
    mask = _on_square_pixels(region)
    area = np.count_nonzero(mask)
    rim = _rim(mask)
    codes: Array = cv2.filter2D(rim, -1, _RIM_CODES, borderType=cv2.BORDER_CONSTANT)
    perimeter = _RIM_LENGTHS[codes[rim > 0]].sum()
    radii = np.linalg.norm(np.argwhere(rim) - np.argwhere(mask).mean(axis=0), axis=1)
    longest, shortest = radii.max(), radii.min()
    shares = np.histogram(radii / longest, 10, (0, 1))[0] / len(radii)
    major, minor = axis_lengths(mask, (1, 1))
    cells = mesh_cells(mask)
    features = {
        "area_px": area,
        "perimeter_px": perimeter,
        "max_radius_px": longest,
        "min_radius_px": shortest,
        "euler_number": cells @ _CELL_EULER / 4,
        "eccentricity": sqrt(1 - (minor / major) ** 2),
        "solidity": cells @ CELL_AREA / cv2.contourArea(convex_hull(mask)),
        "entropy": entropy(shares),
        "equivalent_diameter_px": sqrt(4 * area / pi),
        "elongatedness": area / (2 * longest) ** 2,
        "area_circularity": sqrt(area / pi) / longest,
        "radius_circularity": sqrt(shortest / longest),
        "compactness": ratio(2 * sqrt(pi * area), perimeter),
        "dispersion_per_px": longest / area,
        "thinness": ratio(4 * pi * area, perimeter**2),
        "shape_index": perimeter / (2 * longest),
    }
    return named("radial", features, features.values())


def _on_square_pixels(region: Region) -> Mask:
    """The mask, stretched along the axis whose pixels are longer."""
    spacing = np.array(region.image.pixel_size)
    rows, columns = (region.inside.shape * spacing / spacing.min()).round().astype(int).tolist()
    return resized_mask(region.inside, (rows, columns))


def _rim(mask: Mask) -> Array:
    solid = mask.view(np.uint8)
    return solid - cv2.erode(solid, _CROSS, borderType=cv2.BORDER_CONSTANT, borderValue=(0,))
