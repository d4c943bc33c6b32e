"""A case's outline: its mask, or else the automatic outline in its box."""

from cadgui.arrays import Mask
from cadgui.data.cases import Case, open_case
from cadgui.imaging.image import Image
from cadgui.segment.outline import outline


def open_outlined(case: Case) -> tuple[Image, Mask | None]:
    """The case's frame with its mask or, failing that, the automatic outline in its box."""
    image, mask = open_case(case)
    if mask is None and case.box is not None:
        mask = outline(image, case.box)
    return image, mask
