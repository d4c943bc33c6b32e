"""The regions of a DICOM SEG or RTSTRUCT, on an image's pixel grid."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import numpy as np
from pydicom import Dataset

from cadgui.arrays import Array, Mask
from cadgui.errors import InputError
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
from cadgui.imaging.geometry import frames_through, place_slices, require_overlap, to_pixels
from cadgui.imaging.image import Image
from cadgui.imaging.roi import Roi
from cadgui.limits import check_shape

Builders = dict[str, Callable[[], Mask]]


def read_outlines(path: Path, image: Image) -> Builders | None:
    """What builds each region, by name. None if the file is an ordinary image."""
    dataset = read_dataset(path)
    modality = text(dataset, "Modality")
    if modality == "SEG":
        return _segments(dataset, image)
    return _structures(dataset, image) if modality == "RTSTRUCT" else None


def _segments(dataset: Dataset, image: Image) -> Builders:
    check_shape(1, dataset.Rows, dataset.Columns)
    is_label_map = dataset.SegmentationType == "LABELMAP"
    frames = defaultdict(list)
    for frame in range(len(dataset.PerFrameFunctionalGroupsSequence)):
        group = frame_group(dataset, frame, "SegmentIdentificationSequence")
        frames[group.get("ReferencedSegmentNumber")].append(frame)

    def build(segment: int) -> Mask:
        own = range(frame_count(dataset)) if is_label_map else frames[segment]
        return _place_frames(dataset, {i: _segment_pixels(dataset, i, segment) for i in own}, image)

    return _by_unique_name(
        (text(item, "SegmentLabel"), item.SegmentNumber, partial(build, item.SegmentNumber))
        for item in dataset.SegmentSequence
        if item.SegmentNumber
    )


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


def _place_frames(dataset: Dataset, masks: dict[int, Mask], image: Image) -> Mask:
    """By position where both have one, and otherwise by the frame that each was drawn on."""
    placed = np.zeros(image.shape, bool)
    masks = {frame: mask for frame, mask in masks.items() if mask.any()}
    if not masks:
        return placed
    planes = [plane for frame in masks if (plane := frame_plane(dataset, frame)) is not None]
    if len(planes) == len(masks) and image.header.planes is not None:
        _check_frame_of_reference(dataset, text(dataset, "FrameOfReferenceUID"), image)
        return place_slices(zip(masks.values(), planes, strict=True), image)
    index = {instance: frame for frame, instance in enumerate(image.header.instances)}
    for frame, mask in masks.items():
        group = frame_group(dataset, frame, "DerivationImageSequence")
        for source in items(group, "SourceImageSequence"):
            key = (
                text(source, "ReferencedSOPInstanceUID"),
                int(number(source, "ReferencedFrameNumber", 1)) - 1,
            )
            if key in index and mask.shape == image.shape[1:]:
                placed[index[key]] |= mask
    return require_overlap(placed)


def _structures(dataset: Dataset, image: Image) -> Builders:
    planes = image.header.planes
    if planes is None:
        raise InputError(
            "Its image has no position in the patient. Open the series it was drawn on."
        )
    contours = {
        item.ReferencedROINumber: [
            contour
            for contour in items(item, "ContourSequence")
            if text(contour, "ContourGeometricType").startswith("CLOSED")
        ]
        for item in dataset.ROIContourSequence
    }

    def build(roi: Dataset) -> Mask:
        _check_frame_of_reference(dataset, text(roi, "ReferencedFrameOfReferenceUID"), image)
        return _fill(contours[roi.ROINumber], image, planes)

    return _by_unique_name(
        (text(roi, "ROIName"), roi.ROINumber, partial(build, roi))
        for roi in dataset.StructureSetROISequence
        if contours.get(roi.ROINumber)
    )


def _fill(contours: list[Dataset], image: Image, planes: Array) -> Mask:
    """A contour inside another is a hole."""
    placed = np.zeros(image.shape, bool)
    for contour in contours:
        points = numbers(contour, "ContourData").reshape(-1, 3)
        for frame in frames_through(points, planes):
            corners = to_pixels(points, planes[frame])[:, ::-1] + 0.5
            placed[frame] ^= Roi.polygon(corners).mask(image.shape)
    return require_overlap(placed)


def _check_frame_of_reference(dataset: Dataset, frame_of_reference: str, image: Image) -> None:
    """Some writers invent a frame of reference, but still name the slices that they drew on."""
    if len({frame_of_reference, image.header.frame_of_reference} - {""}) < 2:
        return
    named = {e.value for e in dataset.iterall() if e.keyword == "ReferencedSOPInstanceUID"}
    if named.isdisjoint(instance for instance, _ in image.header.instances):
        raise InputError("It was drawn on another scan. Open the series that it belongs to.")


def _by_unique_name(regions: Iterable[tuple[str, int, Callable[[], Mask]]]) -> Builders:
    """Each region's number tells it from others of the same name."""
    builders: Builders = {}
    for name, region_number, build in regions:
        taken = not name or name.casefold() in map(str.casefold, builders)
        builders[f"{name} {region_number}".strip() if taken else name] = build
    return builders
