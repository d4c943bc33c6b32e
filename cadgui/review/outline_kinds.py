"""What an outline can stand for besides a lesion: anatomy that cadgui finds by itself."""

from collections.abc import Callable
from dataclasses import dataclass

from cadgui.arrays import Mask
from cadgui.imaging.image import Image
from cadgui.review import thermography

LESION = "lesion"


@dataclass(frozen=True)
class OutlineKind:
    title: str
    key: str
    """Finds it afresh."""
    use: str
    """A sentence for a reader who has chosen another outline."""
    suits: Callable[[Image], bool]
    detect: Callable[[Image], Mask | None]
    """Outlines it on an image that is being imported, if it is plainly there."""
    propose: Callable[[Image], tuple[Mask, str]]
    """Outlines it at the reader's request, with a warning if that is only a rough start."""
    matches: Callable[[Mask], bool]
    """Whether an imported mask is of this kind."""
    compare_sides: Callable[[Image, Mask], thermography.Asymmetry]
    """Takes the place of a lesion's measurements."""


OUTLINE_KINDS = {
    "breasts": OutlineKind(
        "Breast regions",
        "Shift+B",
        "A thermogram is assessed from its two breast regions.",
        thermography.is_thermogram,
        thermography.detect_breasts,
        thermography.propose_breasts,
        thermography.is_pair_of_breasts,
        thermography.compare_breasts,
    ),
}
"""By the name of the recipe region that takes it. Workspaces store its place, so only append."""
