"""The case on screen, as an immutable value that the session replaces."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from pathlib import Path

from cadgui.imaging.image import UNSTATED_MODALITIES, Image
from cadgui.imaging.roi import Box, Roi
from cadgui.imaging.voxels import is_volume, voxel_size
from cadgui.review.assessing import CandidateModels
from cadgui.review.display import DisplayFrame
from cadgui.review.editing import extended, extent, is_among, redrawn, same_place
from cadgui.review.reading import Finding, may_show_breast
from cadgui.review.records import CaseReview, FileContent, Lesion, Outline, StoredCase

Click = tuple[float, float, bool]
"""x, y, and whether the point belongs to the lesion."""
_MOST_GAP_MM = 30
_NO_CASE = CaseReview(StoredCase("", Path(), content_hash=""), (Lesion(),))
_NO_MODELS = CandidateModels()


class CaseState(Enum):
    NONE = auto()
    OPENING = auto()
    OPEN = auto()
    FAILED = auto()


@dataclass(frozen=True)
class Draft:
    """An outline that awaits Enter, and the gestures that asked for it."""

    outline: Outline
    box: Box | None = None
    clicks: tuple[Click, ...] = ()
    later_clicks: tuple[tuple[int, float, float, bool], ...] = ()
    """In a volume, those on other slices than the outline's own, each after its frame."""

    def clicked(self, frame: int, click: Click) -> "Draft":
        if frame == self.outline.frame:
            return replace(self, clicks=(*self.clicks, click))
        return replace(self, later_clicks=(*self.later_clicks, (frame, *click)))


@dataclass(frozen=True)
class Proposals:
    """What the search for masses gave. Empty while it runs."""

    found: tuple[Outline, ...] = ()
    """Likeliest first."""
    note: str = ""
    refusal: str = ""
    """Why the image cannot be searched."""


@dataclass(frozen=True)
class CurrentCase:
    """Every part can be read in every state. With no case, there is a blank one with id 0."""

    state: CaseState = CaseState.NONE
    review: CaseReview = _NO_CASE
    candidates: CandidateModels = _NO_MODELS
    selected: int = 0
    """The id of the lesion that the reader chose."""
    file: FileContent | None = None
    """Present while the case is open."""
    frame: DisplayFrame | None = None
    """The slice on screen, of an open image."""
    draft: Draft | None = None
    search: Proposals | None = None
    """None until a search has begun."""
    error: str = ""
    """Why it failed to open."""

    @property
    def case(self) -> StoredCase:
        return self.review.case

    @property
    def lesion(self) -> Lesion:
        """The selected lesion, or else the first."""
        lesions = self.review.lesions
        return next((lesion for lesion in lesions if lesion.id == self.selected), lesions[0])

    @property
    def image(self) -> Image | None:
        """All the frames of an open image."""
        return self.file.content if self.file and isinstance(self.file.content, Image) else None

    @cached_property
    def proposals(self) -> tuple[Outline, ...]:
        """The masses that were found, and that the reader has neither outlined nor dismissed."""
        if not (self.search and self.frame) or self.review.blinded or self.draft:
            return ()
        return tuple(
            found
            for found in self.search.found
            if found.frame == self.frame.index
            and not is_among(extent(found.roi, self.frame.image.shape), self.case.dismissed)
            and not any(same_place(found, outline) for outline in self.review.outlines)
        )

    @cached_property
    def corrected(self) -> Outline | None:
        """The outline that the draft replaces, because its mass was boxed again."""
        draft = self.draft
        if not (draft and self.image and (draft.box or draft.clicks)):
            return None
        return redrawn(self.review.outlines, draft.outline, self.image.shape)

    @property
    def lexicon(self) -> str:
        """The modality whose terms describe a finding on it. Most bare pictures are ultrasound."""
        results = (it.result for it in (self.lesion, *self.review.lesions))
        found = (*(it.modality for it in results if it), self.case.modality)
        return next((it for it in found if it not in UNSTATED_MODALITIES), "US")

    @property
    def takes_finding(self) -> bool:
        """Whether it is an open image that may be of a breast, but for a thermogram."""
        if not (image := self.image):
            return False
        is_breast = bool(self.lesion.result and self.lesion.result.is_breast)
        is_used = bool(self.lesion.reading.category) or self.lesion.reading.finding != Finding()
        return is_used or (is_breast and image.modality != "TG") or may_show_breast(image)

    @property
    def suggestions(self) -> dict[str, str]:
        """The model's terms, and the stated side, where the reader has given none."""
        is_open = self.case.side and not self.lesion.reading.finding.side
        terms = self.lesion.suggestions if self.candidates.has_assessed(self.lesion) else {}
        return terms | ({"side": self.case.side} if is_open else {})

    @property
    def is_volume(self) -> bool:
        return bool(self.image and is_volume(self.image))

    def with_slice(self, frame: int, roi: Roi) -> Outline | None:
        """The selected outline with `roi` as a further slice, if that plainly continues it."""
        if not (self.image and self.is_volume and self.lesion.outline):
            return None
        return extended(self.lesion.outline, frame, roi, _MOST_GAP_MM / voxel_size(self.image)[0])

    @property
    def unassessed(self) -> list[Lesion]:
        return [it for it in self.review.lesions if not self.candidates.has_assessed(it)]
