"""One DICOM file, as far as its header tells."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import numpy as np
from pydicom import Dataset
from pydicom.uid import UID

from cadgui.arrays import Array
from cadgui.errors import InputError
from cadgui.formats import errors_about
from cadgui.imaging.dicom.datasets import (
    frame_count,
    frame_group,
    frame_plane,
    number,
    read_dataset,
    text,
)
from cadgui.imaging.dicom.decoding import check_syntax
from cadgui.imaging.dicom.spacing import Scale, read_aspect, read_scale
from cadgui.imaging.dicom.transforms import frame_transform, padding_range
from cadgui.imaging.dicom.windows import file_windows
from cadgui.imaging.geometry import edge_markers, markers_of
from cadgui.imaging.header import Header
from cadgui.limits import MAX_FRAMES, check_shape

OUTLINE_MODALITIES = ("SEG", "RTSTRUCT")


@dataclass(frozen=True)
class Instance:
    modality: str
    not_an_image: str = ""
    """What it is instead. The other fields then say nothing."""
    header: Header = field(default_factory=Header)
    shape: tuple[int, int, int] = (0, 0, 0)
    unit: str = ""
    scale: Scale = field(default_factory=Scale)
    series_number: float = 0
    number: float = 0


def read_instance(path: Path) -> Instance:
    with errors_about(path):
        status = path.stat()
        return _read(path, status.st_mtime_ns, status.st_size)


@lru_cache(MAX_FRAMES)
def _read(path: Path, modified: int, size: int) -> Instance:
    """Cached, because a series is scanned, grouped and then opened."""
    dataset = read_dataset(path, pixels=False)
    modality = text(dataset, "Modality")
    if modality in OUTLINE_MODALITIES:
        return Instance(
            modality, f"It is a DICOM {modality}: open its images, then load it as a mask."
        )
    if "Rows" not in dataset:
        stated = text(dataset, "SOPClassUID") or text(dataset.file_meta, "MediaStorageSOPClassUID")
        kind = UID(stated).name
        if not kind or "Image" in kind:
            raise InputError("Its header is damaged or cut short. Copy or export it again.")
        return Instance(modality, f"It is a DICOM file without an image ({kind}).")
    check_syntax(dataset.file_meta.TransferSyntaxUID)
    shape = frame_count(dataset), int(dataset.Rows), int(dataset.Columns)
    check_shape(*shape)
    return Instance(
        modality,
        header=_header(dataset, path),
        shape=shape,
        unit=frame_transform(dataset, 0).unit,
        scale=read_scale(dataset),
        series_number=number(dataset, "SeriesNumber", 0),
        number=number(dataset, "InstanceNumber", 0),
    )


def _header(dataset: Dataset, path: Path) -> Header:
    frames = range(frame_count(dataset))
    each = [plane for frame in frames if (plane := frame_plane(dataset, frame)) is not None]
    planes = np.array(each) if len(each) == len(frames) else None
    transform = frame_transform(dataset, 0)
    date = re.fullmatch(
        r"(\d{4})\.?(\d\d)\.?(\d\d)", text(dataset, "StudyDate", "SeriesDate", "ContentDate")
    )
    anatomy = frame_group(dataset, 0, "FrameAnatomySequence")
    return Header(
        f"DICOM, {dataset.file_meta.TransferSyntaxUID.name}",
        patient_id=text(dataset, "PatientID"),
        patient_name=" ".join(text(dataset, "PatientName").replace("^", " ").split()),
        study_uid=text(dataset, "StudyInstanceUID"),
        study=text(dataset, "StudyDescription"),
        series_uid=text(dataset, "SeriesInstanceUID"),
        series=text(dataset, "SeriesDescription"),
        date="-".join(date.groups()) if date else "",
        scanner=f"{text(dataset, 'Manufacturer')} {text(dataset, 'ManufacturerModelName')}".strip(),
        laterality=text(dataset, "ImageLaterality", "Laterality")
        or text(anatomy, "FrameLaterality"),
        view=text(dataset, "ViewPosition"),
        markers=_markers(dataset, planes),
        windows=file_windows(dataset, transform),
        padding=padding_range(dataset, transform),
        aspect=read_aspect(dataset),
        files=(path,) * len(frames),
        instances=tuple((text(dataset, "SOPInstanceUID"), frame) for frame in frames),
        planes=planes,
        frame_of_reference=text(dataset, "FrameOfReferenceUID"),
    )


def _markers(dataset: Dataset, planes: Array | None) -> tuple[str, str, str, str] | None:
    if planes is not None:
        return markers_of(planes[0])
    stated = np.atleast_1d(dataset.get("PatientOrientation") or []).tolist()
    known = len(stated) == 2 and all(re.fullmatch("[RLAPFH]{1,3}", side) for side in stated)
    return edge_markers(*stated) if known else None
