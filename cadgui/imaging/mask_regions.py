"""What every reader of masks returns: a file's regions, each built when it is asked for."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from cadgui.arrays import Mask


class NotedMask(NamedTuple):
    mask: Mask
    """(frames, rows, columns)."""
    notes: tuple[str, ...] = ()
    """What was assumed, resampled or left out."""


class MaskRegion(NamedTuple):
    name: str
    """A label's name is its number."""
    build: Callable[[], NotedMask]
    aliases: tuple[str, ...] = ()
    """What else a manifest may call it, such as a segment's number."""
    is_listed: bool = True
    """If not, it is given only to those who name it, as a picture's background is."""


def with_unique_names(regions: list[MaskRegion]) -> list[MaskRegion]:
    """Number the regions that share a name, so that the name alone picks none of them."""
    counts = Counter(region.name.casefold() for region in regions)
    return [
        region
        if region.name and counts[region.name.casefold()] == 1
        else region._replace(name=f"{region.name} {position}".strip())
        for position, region in enumerate(regions, 1)
    ]
