"""The regions of a DICOM SEG or RTSTRUCT, on the frames that they were drawn on."""

from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np
from pydicom import Dataset

from cadgui.arrays import Mask
from cadgui.errors import InputError
from cadgui.formats import errors_about
from cadgui.imaging.dicom.datasets import (
    frame_count,
    frame_group,
    frame_plane,
    items,
    number,
    numbers,
    read_dataset,
    text,
)
from cadgui.imaging.dicom.decoding import stored_values
from cadgui.imaging.dicom.instance import OUTLINE_MODALITIES, read_instance
from cadgui.imaging.geometry import normal_of, to_pixels
from cadgui.imaging.image import Image
from cadgui.imaging.mask_regions import MaskRegion, NotedMask, with_unique_names
from cadgui.imaging.placement import NO_OVERLAP, Placement, partial_note
from cadgui.imaging.roi import fill_polygon
from cadgui.limits import check_shape


def read_outlines(path: Path, image: Image, frame: int | None) -> list[MaskRegion] | None:
    """None if the file is an ordinary image. `frame` is as for `read_masks`."""
    dataset = read_dataset(path)
    modality = text(dataset, "Modality")
    if modality not in OUTLINE_MODALITIES:
        return None
    read = _segments if modality == "SEG" else _structures
    return with_unique_names(read(dataset, _Sources(dataset, image, frame)))


def drawn_on(outlines: Path, series: list[tuple[Path, ...]]) -> list[tuple[Path, ...]]:
    """Those of these DICOM images and series whose instances a SEG or RTSTRUCT names."""
    with errors_about(outlines):
        named = _named_instances(read_dataset(outlines, pixels=False))
    return [
        files
        for files in series
        if any(uid in named for file in files for uid, _ in read_instance(file).header.instances)
    ]


def _named_instances(dataset: Dataset) -> set[str]:
    """The images that it lists as a whole, and those that its frames or contours name."""
    references = [*items(dataset, "SourceImageSequence")]
    for path in (
        "ReferencedSeries ReferencedInstance",
        "PerFrameFunctionalGroups DerivationImage SourceImage",
        "ReferencedFrameOfReference RTReferencedStudy RTReferencedSeries ContourImage",
        "ROIContour Contour ContourImage",
    ):
        level = [dataset]
        for name in path.split():
            level = [child for parent in level for child in items(parent, f"{name}Sequence")]
        references += level
    return {text(item, "ReferencedSOPInstanceUID") for item in references} - {""}


class _Sources:
    """Matches the instances that an outline names with an image's frames."""

    def __init__(self, dataset: Dataset, image: Image, frame: int | None) -> None:
        self.image, self.frame = image, frame
        self._frames: dict[str, list[int]] = defaultdict(list)
        for index, (uid, _) in enumerate(image.header.instances):
            self._frames[uid].append(index)
        self._frames.pop("", None)
        named = _named_instances(dataset)
        self._listed = [index for uid in named for index in self._frames.get(uid, [])]
        self._names_others = bool(named and self._frames and not self._listed)

    def frames(self, references: list[Dataset]) -> list[int] | None:
        """The frames that these items name. None if they name only slices that are missing."""
        found = []
        references = [item for item in references if text(item, "ReferencedSOPInstanceUID")]
        for item in references:
            own = self._frames.get(text(item, "ReferencedSOPInstanceUID"), [])
            wanted = (numbers(item, "ReferencedFrameNumber") - 1).tolist()
            found += [i for i in own if not wanted or self.image.header.instances[i][1] in wanted]
        return None if references and self._listed and not found else found

    def placement(self, frame_of_reference: str) -> Placement:
        """Some writers invent a frame of reference, but still name the slices that they drew on."""
        spaces = {frame_of_reference, self.image.header.frame_of_reference} - {""}
        if len(spaces) > 1 and not self._listed:
            raise InputError("It was drawn on another scan. Open the series that it belongs to.")
        placement = Placement(self.image, self.frame, listed=self._listed)
        if self._names_others:
            if self.frame is None:
                raise InputError(
                    "It names other images than these, so it was drawn on another series or "
                    "phase. Open that one, or give a `frame` to use it here by its position."
                )
            placement.notes.append("The outline was drawn on other images, and goes by position.")
        return placement


def _segments(dataset: Dataset, sources: _Sources) -> list[MaskRegion]:
    check_shape(1, dataset.Rows, dataset.Columns)
    is_label_map = dataset.SegmentationType == "LABELMAP"
    frames = defaultdict(list)
    for frame in range(len(dataset.PerFrameFunctionalGroupsSequence)):
        group = frame_group(dataset, frame, "SegmentIdentificationSequence")
        frames[group.get("ReferencedSegmentNumber")].append(frame)

    def build(segment: int) -> NotedMask:
        own = range(frame_count(dataset)) if is_label_map else frames[segment]
        masks = {i: mask for i in own if (mask := _segment_pixels(dataset, i, segment)).any()}
        mask, notes = _place_frames(dataset, masks, sources)
        if dataset.SegmentationType == "FRACTIONAL":
            notes += ("The segment holds fractions, which were cut at one half.",)
        return NotedMask(mask, notes)

    return [
        MaskRegion(text(item, "SegmentLabel"), partial(build, segment), (str(segment),))
        for item in dataset.SegmentSequence
        if (segment := item.SegmentNumber)
    ]


def _segment_pixels(dataset: Dataset, frame: int, segment: int) -> Mask:
    if dataset.BitsAllocated == 1 and not dataset.file_meta.TransferSyntaxUID.is_encapsulated:
        # Frames of single bits follow one another without starting on a byte.
        size = dataset.Rows * dataset.Columns
        start, skip = divmod(frame * size, 8)
        packed = np.frombuffer(dataset.PixelData[start : start + size // 8 + 2], np.uint8)
        bits = np.unpackbits(packed, bitorder="little")[skip : skip + size]
        return bits.reshape(dataset.Rows, dataset.Columns).astype(bool)
    stored = stored_values(dataset, frame)
    if dataset.SegmentationType == "LABELMAP":
        return stored == segment
    return stored > number(dataset, "MaximumFractionalValue", 1) / 2


def _place_frames(dataset: Dataset, masks: dict[int, Mask], sources: _Sources) -> NotedMask:
    """On the frames that each names: by position where both have one, else pixel for pixel."""
    image = sources.image
    placed = np.zeros(image.shape, bool)
    if not masks:
        return NotedMask(placed)
    named = [
        sources.frames(
            items(frame_group(dataset, i, "DerivationImageSequence"), "SourceImageSequence")
        )
        for i in masks
    ]
    planes = [plane for frame in masks if (plane := frame_plane(dataset, frame)) is not None]
    if len(planes) == len(masks) and image.header.planes is not None:
        placement = sources.placement(text(dataset, "FrameOfReferenceUID"))
        placement.is_partial = None in named
        for mask, plane, frames in zip(masks.values(), planes, named, strict=True):
            if frames is not None:
                placement.add_slice(mask, plane, frames)
        return placement.result()
    if not any(named) or (dataset.Rows, dataset.Columns) != image.shape[1:]:
        raise InputError(NO_OVERLAP)
    for mask, frames in zip(masks.values(), named, strict=True):
        if frames and len(frames) > 1:
            if sources.frame not in frames:
                raise InputError("It does not say which frame it was drawn on. Give its `frame`.")
            frames = [sources.frame]
        placed[frames or []] |= mask
    return NotedMask(placed, () if all(named) else (partial_note(len(placed), sources.frame),))


def _structures(dataset: Dataset, sources: _Sources) -> list[MaskRegion]:
    if sources.image.header.planes is None:
        raise InputError(
            "Its image has no position in the patient. Open the series it was drawn on."
        )
    contours: dict[int, list[Dataset]] = defaultdict(list)
    for item in dataset.ROIContourSequence:
        contours[item.ReferencedROINumber] += items(item, "ContourSequence")
    return [
        MaskRegion(
            text(roi, "ROIName"),
            partial(_structure, roi, contours[roi.ROINumber], sources),
            (str(roi.ROINumber),),
        )
        for roi in dataset.StructureSetROISequence
        if any(map(_is_closed, contours[roi.ROINumber]))
    ]


def _is_closed(contour: Dataset) -> bool:
    return text(contour, "ContourGeometricType").startswith("CLOSED")


def _structure(roi: Dataset, contours: list[Dataset], sources: _Sources) -> NotedMask:
    placement = sources.placement(text(roi, "ReferencedFrameOfReferenceUID"))
    if left_out := sum(not _is_closed(contour) for contour in contours):
        placement.notes.append(f"Points and open lines that the structure leaves out: {left_out}.")
    by_plane = defaultdict(list)
    for contour in filter(_is_closed, contours):
        points = numbers(contour, "ContourData").reshape(-1, 3)
        named = sources.frames(items(contour, "ContourImageSequence"))
        placement.is_partial |= named is None
        if named is not None and (frame := placement.frame_at(points, named)) is not None:
            plane = placement.planes[frame]
            pixels = to_pixels(points, plane)
            placement.check_inside(pixels, slack=1.5)
            offset = round(float((points[0] - plane[0]) @ normal_of(plane)) * 4 / placement.step)
            by_plane[frame, offset].append(np.vstack([pixels, pixels[:1]])[:, ::-1] + 0.5)
    is_xor = any(text(contour, "ContourGeometricType").endswith("XOR") for contour in contours)
    for (frame, _), loops in by_plane.items():
        # Even-odd, so that a keyhole keeps its hole whichever way the inner loop turns.
        filled = [fill_polygon(loop, *placement.mask.shape[1:], even_odd=True) for loop in loops]
        placement.mask[frame] |= np.logical_xor.reduce(filled) if is_xor else _nested(filled)
    return placement.result()


def _nested(filled: list[Mask]) -> Mask:
    """A contour inside another is a hole. One that only overlaps it, or repeats it, adds to it."""
    region = np.zeros_like(filled[0])
    larger: list[Mask] = []
    for mask in sorted(filled, key=np.count_nonzero, reverse=True):
        if not any(np.array_equal(mask, other) for other in larger):
            depth = sum(bool(mask.any() and other[mask].mean() > 0.95) for other in larger)
            region[mask] = depth % 2 == 0
            larger.append(mask)
    return region
