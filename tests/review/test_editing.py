import numpy as np
import pytest

from cadgui.imaging.roi import Roi
from cadgui.review.editing import area, loops, moved, overlap, painted

SHAPE = (30, 44)


def any_roi(rng):
    """Some reach beyond the image."""
    corners = rng.uniform(-8, 50, (5, 2))
    kind = rng.choice(["polygon", "ellipse", "rectangle", "pixels"])
    if kind in ("ellipse", "rectangle"):
        return getattr(Roi, kind)(corners[:2].ravel())
    roi = Roi.polygon(corners)
    return roi if kind == "polygon" else Roi.from_mask(roi.mask(SHAPE))


@pytest.mark.parametrize("seed", range(40))
def test_local_edits_equal_edits_of_whole_masks(seed):
    rng = np.random.default_rng(seed)
    roi, stroke = any_roi(rng), any_roi(rng)
    mask, paint = roi.mask(SHAPE), stroke.mask(SHAPE)
    assert (painted(roi, stroke, SHAPE, erase=False).mask(SHAPE) == mask | paint).all()
    assert (painted(roi, stroke, SHAPE, erase=True).mask(SHAPE) == mask & ~paint).all()
    assert overlap(roi, stroke, SHAPE) == (mask & paint).any()
    assert area(roi, SHAPE) == mask.sum()
    assert all(map(np.array_equal, loops(roi), roi.contours()))


def test_pixels_move_across_then_down_and_fall_off_the_edge():
    block = Roi.from_mask(Roi.rectangle((2, 4, 8, 10)).mask(SHAPE))
    assert (moved(block, -4.2, 3).mask(SHAPE) == Roi.rectangle((0, 7, 4, 13)).mask(SHAPE)).all()
