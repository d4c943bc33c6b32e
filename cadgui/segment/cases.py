"""A case's outline: its mask, or else the automatic outline in its box."""

from dataclasses import replace

import numpy as np

from cadgui.data.cases import Case
from cadgui.data.loading import OutlinedImage, load_case
from cadgui.imaging.image import Image
from cadgui.imaging.voxels import is_volume, voxel_size
from cadgui.segment.outline import outline
from cadgui.segment.volume.growing import grow
from cadgui.segment.volume.nodule import is_in_lung


def load_outlined(case: Case, image: Image | None = None, volume: bool = False) -> OutlinedImage:
    """As `load_case`, with a box outlined on its frame or, as a `volume`, grown from there."""
    loaded = load_case(case, image)
    if loaded.mask is not None or case.box is None:
        return loaded
    if volume:
        return replace(loaded, mask=grow(loaded.image, loaded.frame, case.box))
    mask = np.zeros(loaded.image.shape, bool)
    mask[loaded.frame] = outline(loaded.image.frame(loaded.frame), case.box)
    return replace(loaded, mask=mask)


def boxes_nodule(case: Case, image: Image) -> bool:
    """Whether its box is round a lung nodule, which is assessed as a volume."""
    if case.mask or not case.box or case.frame is None or case.frame >= image.shape[0]:
        return False
    return is_volume(image) and is_in_lung(image, voxel_size(image), case.frame, case.box)
