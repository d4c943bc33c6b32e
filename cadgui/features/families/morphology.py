"""IBSI's morphology of a volume, in millimetres. What needs an unknown voxel size is NaN."""

from math import dist, isnan, nan, pi, prod, sqrt

import numpy as np

from cadgui.arrays import Array, Mask
from cadgui.features.families.compiling import kernel
from cadgui.features.families.formulas import named, ratio
from cadgui.features.families.hull import corners_of, diameter, hull_volume_and_area
from cadgui.features.families.mesh import Mesh
from cadgui.features.region import Region


def morphology(region: Region) -> dict[str, float]:
    outline, values = np.ascontiguousarray(region.drawn[region.box]), region.values
    is_scaled = not isnan(sum(region.spacing))
    sizes = region.spacing if is_scaled else (1.0, 1.0, 1.0)
    spacing, mesh = np.array(sizes), Mesh.of(outline)
    volume, area = mesh.volume_and_area(spacing)
    corners = corners_of(mesh)
    hull_volume, hull_area = hull_volume_and_area(mesh, corners, spacing)
    voxels, centre, covariance = moments(outline, spacing)
    least, minor, major = axis_lengths(covariance * (voxels / max(voxels - 1, 1)))
    total, *sums = _weighted_sums(region.inside, values)
    weighted_centre = [ratio(each, total) * mm for each, mm in zip(sums, sizes, strict=True)]
    x, y, z = (side * mm for side, mm in zip(outline.shape, sizes, strict=True))
    a, b, c = major / 2, minor / 2, least / 2
    sphericity = (36 * pi * volume**2) ** (1 / 3) / area
    features = {
        "volume": volume,
        "vol_approx": voxels * prod(sizes),
        "area_mesh": area,
        "av": area / volume,
        "comp_1": volume / sqrt(pi * area**3),
        "comp_2": sphericity**3,
        "sph_dispr": 1 / sphericity,
        "sphericity": sphericity,
        "asphericity": 1 / sphericity - 1,
        "com": dist(centre.tolist(), weighted_centre),
        "diam": diameter(corners, spacing),
        "pca_maj_axis": major,
        "pca_min_axis": minor,
        "pca_least_axis": least,
        "pca_elongation": ratio(minor, major),
        "pca_flatness": ratio(least, major),
        "vol_dens_aabb": volume / (x * y * z),
        "area_dens_aabb": area / (2 * (x * y + y * z + z * x)),
        "vol_dens_aee": ratio(volume, 4 / 3 * pi * a * b * c),
        "area_dens_aee": ratio(area, _ellipsoid_area(a, b, c)),
        "vol_dens_conv_hull": volume / hull_volume,
        "area_dens_conv_hull": area / hull_area,
        "integ_int": volume * total / len(values),
    }
    return named("morph", features, features.values() if is_scaled else [nan] * len(features))


def _ellipsoid_area(a: float, b: float, c: float) -> float:
    """IBSI's series of Legendre polynomials, for semi-axes from the longest."""
    first, second = 1 - ratio(b, a) ** 2, 1 - ratio(c, a) ** 2
    total, term, earlier = 0.0, 1.0, 0.0
    for n in range(21):
        total += term / (1 - 4 * n * n)
        following = (n + 0.5) * (first + second) * term - n * first * second * earlier
        term, earlier = following / (n + 1), term
    return 4 * pi * a * b * total


def moments(mask: Mask, spacing: Array) -> tuple[int, Array, Array]:
    """A 3D mask's number of voxels, its centre, and the population covariance of its voxels."""
    sums = _products(mask.view(np.uint8))
    voxels, sums = int(sums[0, 0]), sums / sums[0, 0]
    centre = sums[0, 1:]
    covariance = (sums[1:, 1:] - centre * centre[:, None]) * spacing * spacing[:, None]
    return voxels, centre * spacing, covariance


def axis_lengths(covariance: Array) -> list[float]:
    """Along the principal axes, shortest first. A flat region's shortest is exactly 0."""
    variances = np.linalg.eigvalsh(covariance).tolist()
    return [4 * sqrt(each) if each > 1e-10 * variances[-1] else 0.0 for each in variances]


@kernel
def _products(mask: Array) -> Array:
    """(4, 4) sums of the products of 1, z, y and x over the marked voxels."""
    sums = np.zeros((4, 4), np.int64)
    for z in range(mask.shape[0]):
        for y in range(mask.shape[1]):
            plain = first = second = 0
            for x in range(mask.shape[2]):
                at = x if mask[z, y, x] else 0
                plain, first, second = plain + (mask[z, y, x] > 0), first + at, second + at * at
            row = (1, z, y)
            for i in range(3):
                for j in range(3):
                    sums[i, j] += plain * row[i] * row[j]
                sums[i, 3] = sums[3, i] = sums[i, 3] + first * row[i]
            sums[3, 3] += second
    return sums


@kernel
def _weighted_sums(mask: Mask, weights: Array) -> tuple[float, float, float, float]:
    """Of 1, z, y and x over the marked voxels, each of which has a weight."""
    total = along_z = along_y = along_x = 0.0
    done = np.uint64(0)
    for z in range(mask.shape[0]):
        for y in range(mask.shape[1]):
            row = 0.0
            for x in range(mask.shape[2]):
                if mask[z, y, x]:
                    row, along_x = row + weights[done], along_x + weights[done] * x
                    done += np.uint64(1)
            total, along_z, along_y = total + row, along_z + row * z, along_y + row * y
    return total, along_z, along_y, along_x


def autocorrelation(region: Region) -> dict[str, float]:
    """Moran's I and Geary's C, with every pair of voxels weighted by its inverse distance."""
    from scipy.signal import fftconvolve

    inside, values = region.inside, region.values
    offsets = np.ix_(*(np.arange(1 - n, n) * mm for n, mm in zip(inside.shape, region.spacing)))  # noqa: B905
    distances = np.sqrt(sum(offset**2 for offset in offsets))
    weights = 1 / np.where(distances == 0, np.inf, distances)
    centred = np.zeros(inside.shape)
    centred[inside] = deviations = values - values.mean()
    reach, pull = (fftconvolve(each, weights, "same")[inside] for each in (inside * 1.0, centred))
    scale, products = reach.sum() * (deviations @ deviations), deviations @ pull
    return {
        "morph_moran_i": ratio(len(values) * products, scale),
        "morph_geary_c": ratio((len(values) - 1) * (deviations**2 @ reach - products), scale),
    }
