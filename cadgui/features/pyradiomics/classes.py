"""pyradiomics' feature classes, from cadgui's families, with its departures from IBSI."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from math import floor, log2, nan, pi, prod, sqrt

import numpy as np

from cadgui.arrays import Array, Mask
from cadgui.errors import CannotAssess
from cadgui.features.families import matrices, texture
from cadgui.features.families.formulas import entropy, named, ratio
from cadgui.features.families.hull import corners_of, diameter, diameter_across
from cadgui.features.families.intensity import statistics
from cadgui.features.families.mesh import Mesh
from cadgui.features.families.morphology import axis_lengths, moments
from cadgui.features.families.shape import shape
from cadgui.features.pyradiomics.grid import check_size, prepare_image, resegmented
from cadgui.features.pyradiomics.image_types import IMAGE_TYPES
from cadgui.features.pyradiomics.names import CLASSES
from cadgui.features.pyradiomics.parameters import ExtractorSettings, ParameterFile
from cadgui.features.region import Region, directions, span_of
from cadgui.imaging.image import Image

_MOST_LEVELS = 2048
_PIVOT_CORNER = 6
_NO_ENTROPY = -log2(1 + 2**-52)  # It adds the machine epsilon inside each logarithm.


def measure(region: Region, parameters: ParameterFile) -> dict[str, float]:
    """Every column that the file asks for. One that pyradiomics would leave out is NaN."""
    settings, image_types, wanted = parameters.setting, parameters.image_types, parameters.features
    image = prepare_image(region, settings, is_filtered=list(image_types) != ["Original"])
    mask = resegmented(image, settings)
    check_size(mask, settings)
    outline = mask if settings.resegmentShape else image.mask
    outline = np.ascontiguousarray(outline[span_of(outline)])

    columns: dict[str, float] = {}

    def add(prefix: str, name: str, values: dict[str, float]) -> None:
        ours = CLASSES[name]
        for feature in wanted[name]:
            value = values.get(ours[feature], nan)
            is_certain = value == 0 and feature.endswith("Entropy")
            columns[f"{prefix}_{name}_{feature}"] = _NO_ENTROPY if is_certain else value

    if "shape" in wanted and mask.ndim == 3:
        add("original", "shape", _shape(outline, np.array(image.spacing)))
    if "shape2D" in wanted and (mask.ndim == 2 or settings.force2D):
        add("original", "shape2D", _flat_shape(outline, image.spacing, settings.force2Ddimension))
    box = span_of(mask)
    for image_type, own in image_types.items():
        binned = _Binned(Image(mask[box]), mask[box], settings=own, wanted=wanted.get("glcm", []))
        for prefix, values in IMAGE_TYPES[image_type](image, box, own):
            if values is not None:
                binned = binned.on(Image(values, spacing_mm=image.spacing))
            for name in wanted:
                if name in _FAMILIES:
                    add(prefix, name, {} if values is None else _FAMILIES[name](binned))
    return columns


@dataclass(frozen=True, eq=False, kw_only=True)
class _Binned(Region):
    """Bins start at multiples of their width, and one grey level is allowed."""

    settings: ExtractorSettings
    wanted: list[str]
    """The features of the class glcm."""

    @cached_property
    def level_count(self) -> int:
        low, high = (floor(value / self.settings.binWidth) for value in self.extremes)
        if self.settings.binCount:
            low, high = 1, int(self.discretise(np.array(self.extremes))[1])
        if high - low >= _MOST_LEVELS:
            raise CannotAssess(
                f"The file's bins give {high - low + 1:,} grey levels here; the limit is "
                f"{_MOST_LEVELS:,}. Widen binWidth, or lower binCount."
            )
        return high - low + 1

    def discretise(self, values: Array) -> Array:
        if count := self.settings.binCount:
            edges = np.histogram_bin_edges(np.array(self.extremes, self._stored.dtype), count)
            return edges[:-1].searchsorted(values, "right")
        width, count = self.settings.binWidth, self.level_count
        return (np.floor(values / width) + (1 - floor(self.extremes[0] / width))).astype(np.uint16)

    @cached_property
    def directions(self) -> Array:
        """Only those in which two voxels line up, and with `force2D` those in its plane."""
        every, inside = directions(self.mask.ndim), self.inside
        if self.settings.force2D and self.settings.force2Ddimension < inside.ndim:
            every = every[every[:, self.settings.force2Ddimension] == 0]
        return every[[_line_up(inside, step) for step in every.tolist()]]


def _line_up(mask: Mask, step: list[int]) -> bool:
    parts = {-1: slice(None, -1), 0: slice(None), 1: slice(1, None)}
    if (mask[tuple(parts[d] for d in step)] & mask[tuple(parts[-d] for d in step)]).any():
        return True
    voxels = np.argwhere(mask)
    lines = voxels - np.outer(voxels[:, step.index(1)], step)
    return len(np.unique(lines, axis=0)) < len(lines)


def _shape(outline: Mask, spacing: Array) -> dict[str, float]:
    if np.isnan(spacing).any():
        return {}
    mesh = Mesh.of(outline)
    volume, area = mesh.volume_and_area(spacing, _PIVOT_CORNER)
    voxels, _, covariance = moments(outline, spacing)
    least, minor, major = axis_lengths(covariance)
    sphericity = (36 * pi * volume**2) ** (1 / 3) / area
    features = {
        "volume": volume,
        "vol_approx": voxels * prod(spacing),
        "area_mesh": area,
        "av": area / volume,
        "sphericity": sphericity,
        "comp_1": volume / sqrt(pi * area**3),
        "comp_2": sphericity**3,
        "sph_dispr": 1 / sphericity,
        "diam": diameter(corners_of(mesh), spacing),
        "diam_axial": diameter_across(mesh, 0, spacing),
        "diam_coronal": diameter_across(mesh, 1, spacing),
        "diam_sagittal": diameter_across(mesh, 2, spacing),
        "pca_maj_axis": major,
        "pca_min_axis": minor,
        "pca_least_axis": least,
        "pca_elongation": ratio(minor, major),
        "pca_flatness": ratio(least, major),
    }
    return named("morph", features, features.values())


def _flat_shape(outline: Mask, spacing: tuple[float, ...], axis: int) -> dict[str, float]:
    if outline.ndim == 3:
        if outline.shape[axis] > 1:
            return {}
        outline, spacing = outline.squeeze(axis), spacing[:axis] + spacing[axis + 1 :]
    features = shape(Region(Image(outline, spacing_mm=spacing), outline))
    return features | {
        "shape_perimeter_to_area": features["shape_perimeter_mm"] / features["shape_area_mm2"],
        "shape_pixel_area_mm2": features["shape_area_px"] * prod(spacing),
        "shape_disproportion": 1 / features["shape_circularity"],
    }


def _first_order(region: _Binned) -> dict[str, float]:
    values, counts = region.tally
    features = statistics(values, counts)
    shares = np.bincount(region.discretise(values), counts) / region.values.size
    energy = float(counts @ (values + region.settings.voxelArrayShift) ** 2)
    features |= {
        "energy": energy,
        "total_energy": energy * prod(region.spacing),
        "rms": sqrt(energy / region.values.size),
        "sd": sqrt(features["var"]),
        "plain_kurt": features["kurt"] + 3 if features["var"] else 0,
        "entropy": float(entropy(shares)),
        "uniformity": float(shares @ shares),
    }
    return named("stat", features, features.values())


def _glcm(region: _Binned) -> dict[str, float]:
    shares = matrices.co_occurrence(region)
    if not len(shares[0]):
        return {}
    features = texture.glcm(region)
    if "MCC" in region.wanted:
        features["cm_max_corr"] = _maximal_correlation(shares[0])
    return features


def _maximal_correlation(joint: Array) -> float:
    """The second largest singular value of the pairs, scaled by their margins."""
    if joint.shape[1] < 2:
        return 1.0
    used = joint.any(axis=(0, 1))
    joint = joint[:, used][:, :, used]
    margins = np.sqrt(joint.sum(axis=2))
    scale = 1 / np.where(margins > 0, margins, np.inf)
    sizes = np.sort(abs(np.linalg.eigvalsh(joint * scale[:, None] * scale[:, :, None])))
    return float(sizes[:, -2].mean()) if used.sum() > 1 else 0.0


def _ngtdm(region: _Binned) -> dict[str, float]:
    """Voxels without neighbours count too."""
    voxels, differences, _ = matrices.neighbourhoods(region)
    return texture.tone_features(voxels.sum(axis=1), differences)


_FAMILIES: dict[str, Callable[[_Binned], dict[str, float]]] = {
    "firstorder": _first_order,
    "glcm": _glcm,
    "gldm": texture.ngldm,
    "glrlm": lambda region: texture.glrlm(region) if len(region.directions) else {},
    "glszm": texture.glszm,
    "ngtdm": _ngtdm,
}
