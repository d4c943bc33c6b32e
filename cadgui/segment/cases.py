"""A case's outline: its mask, or else the automatic outline in its box."""

from dataclasses import replace

import numpy as np

from cadgui.data.cases import Case
from cadgui.data.loading import OutlinedImage, load_case
from cadgui.imaging.image import Image
from cadgui.segment.outline import outline


def load_outlined(case: Case, image: Image | None = None) -> OutlinedImage:
    """As `load_case`, with a box outlined on its frame."""
    loaded = load_case(case, image)
    if loaded.mask is not None or case.box is None:
        return loaded
    mask = np.zeros(loaded.image.shape, bool)
    mask[loaded.frame] = outline(loaded.image.frame(loaded.frame), case.box)
    return replace(loaded, mask=mask)
