"""The exports' work, off the window's thread. Each imports its writer when it runs."""

from pathlib import Path

from cadgui.arrays import Array
from cadgui.progress import ProgressCallback
from cadgui.review.exports import unchanged_image, without_stale_results
from cadgui.review.records import Reading


def write_report(
    path: Path,
    reading: Reading,
    pictures: dict[int, Array],
    identifiers: bool,
    report: ProgressCallback,
) -> Path:
    from cadgui.report.case_report import write_case_report

    write_case_report(path, reading, unchanged_image(reading.case), pictures, identifiers)
    return path


def write_list(
    path: Path, readings: list[Reading], identifiers: bool, report: ProgressCallback
) -> Path:
    from cadgui.report.reading_list import write_reading_list

    write_reading_list(path, map(without_stale_results, readings), identifiers)
    return path


def write_segmentation(path: Path, reading: Reading, report: ProgressCallback) -> Path:
    from cadgui.report.dicom_seg import write_seg

    image = unchanged_image(reading.case)
    assert image, "only images have outlines"
    write_seg(path, image, reading.lesions)
    return path
