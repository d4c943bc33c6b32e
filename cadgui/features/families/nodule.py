"""A lung nodule on CT in a radiologist's terms: size, density, calcium, form and margin.

Its surroundings are measured within its own slices, so where the image ends changes nothing.
"""

import cv2
import numpy as np

from cadgui.arrays import Array, Mask
from cadgui.errors import CannotAssess
from cadgui.features.families.shape import convex_hull
from cadgui.features.measurements import slice_diameters
from cadgui.features.region import Region
from cadgui.segment.volume.nodule import LUNG_HU
from cadgui.segment.volume.stack import depth_in

_NEAR_MM, _FAR_MM = 1.5, 4.5
_SOLID_HU, _CALCIUM_HU = -300, 200
_CORE_HU = (100, 400)
"""Below this range a core is soft tissue, and above it plainly calcified."""
_NOISE_MM = 0.7
_LEAST_LUNG = 0.05
_ROOM_AIR_HU = -970
"""Around every nodule of LIDC, a quarter of the lung is above -930."""
_LEAST_RISE_HU = 40
"""Half of that by which LIDC's faintest nodule exceeds its lung."""
_LARGEST_MM = 90


def nodule(region: Region) -> dict[str, float]:
    """Refuses a region that has no aerated lung around it, or is no denser than that."""
    slice_mm, row_mm, column_mm = region.spacing
    if not np.isfinite(region.spacing).all():
        raise CannotAssess("A nodule is judged by its size. Give the image's spacing.")
    values, inside = _with_surroundings(region, int(_FAR_MM / min(row_mm, column_mm)) + 1)
    pixel_mm = np.sqrt(row_mm * column_mm)
    depth_mm = np.array([depth_in(plane) for plane in inside]) * pixel_mm
    known = region.image.are_measured(values)
    around = values[known & (-depth_mm > _NEAR_MM) & (-depth_mm < _FAR_MM)]
    lung = around[(around > LUNG_HU[0]) & (around < LUNG_HU[1])]
    if len(lung) <= _LEAST_LUNG * len(around) or np.percentile(lung, 75) < _ROOM_AIR_HU:
        raise CannotAssess("There is no aerated lung around this outline, so it is no lung nodule.")
    if region.values.mean() < lung.mean() + _LEAST_RISE_HU:
        raise CannotAssess("The outline is no denser than the lung around it. Check the outline.")
    longest, perpendicular = slice_diameters(inside, (row_mm, column_mm))
    if longest > _LARGEST_MM:
        raise CannotAssess(f"The outline is {longest:.0f} mm long, far too large for a nodule.")

    own, areas = region.values, inside.sum(axis=(1, 2))
    largest = areas.argmax()
    plane = np.where(known[largest], values[largest], np.median(own)).astype(np.float32)
    smooth = cv2.GaussianBlur(plane, (0, 0), _NOISE_MM / pixel_mm)
    core = smooth[depth_mm[largest] >= depth_mm[largest].max() / 2]
    volume = len(own) * slice_mm * row_mm * column_mm
    return {
        "nodule_log_volume": float(np.log(volume)),
        "nodule_log_diameter": float(np.log(longest)),
        "nodule_log_perpendicular": float(np.log(perpendicular)),
        "nodule_convexity": float(areas.max() / cv2.contourArea(convex_hull(inside[largest]))),
        "nodule_median_hu": float(np.median(own)),
        "nodule_upper_hu": float(np.percentile(own, 90)),
        "nodule_solid_share": float(np.mean(own > _SOLID_HU)),
        "nodule_calcified_share": float(np.mean(own > _CALCIUM_HU)),
        "nodule_central_calcium": float(np.clip(core.max(), *_CORE_HU)),
        "nodule_contact_share": 1 - len(lung) / len(around),
        "nodule_halo_hu": float(lung.mean() - np.percentile(lung, 20)),
    }


def _with_surroundings(region: Region, margin: int) -> tuple[Array, Mask]:
    frames, *sides = region.box
    box = frames, *(slice(max(side.start - margin, 0), side.stop + margin) for side in sides)
    return region.image.block(box), region.mask[box]
