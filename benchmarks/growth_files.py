"""The readers and the audit."""

import csv
from collections.abc import Callable, Iterator
from pathlib import Path

import nibabel
import numpy as np
import openpyxl

from benchmarks.files import texture, write_cases, write_dicom, write_picture, write_series
from benchmarks.inputs import synthetic, write_table
from benchmarks.measuring import Setup, growth
from benchmarks.rows import Growth
from cadgui.arrays import Array
from cadgui.data.sources import read_data
from cadgui.imaging.reading import read_image
from cadgui.imaging.scanning import scan
from cadgui.study.audit.checks import audit

SHAPES = (480, 640), (1518, 2024)
COLUMNS = "100 rows; 2,500, 25,000 columns"
SLICES = "150, 1,500 slices"


def readers(setup: Setup) -> Iterator[Growth]:
    writers: dict[str, Callable[[Path, Array], object]] = {
        "picture.png": write_picture,
        "picture.bmp": write_picture,
        "picture.jpg": write_picture,
        "picture.tif": write_picture,
        "thermal.txt": lambda path, values: np.savetxt(path, 25 + 12 * values, "%.2f"),
        "plain.dcm": lambda path, values: write_dicom(path, values, "MG"),
        "jpeg2000.dcm": lambda path, values: write_dicom(path, values, "MG", packed=True),
    }
    for name, write in writers.items():
        paths = [setup.folder / f"{rows}-{name}" for rows, _ in SHAPES]
        for path, shape in zip(paths, SHAPES, strict=True):
            write(path, texture(*shape))
        yield growth(f"Read {name}", "640×480, 2,024×1,518", _decode, *paths)

    series = [write_series(setup.folder / str(slices), slices) for slices in (150, 1500)]
    yield growth("Scan a DICOM series", SLICES, lambda path: scan([_as_new(path)]), *series)
    yield growth("Read a DICOM series", SLICES, lambda path: _decode(_as_new(path)), *series)
    yield growth("Read a NIfTI volume", SLICES, _decode, *map(_as_nifti, series))
    yield growth("Read a CSV table", COLUMNS, read_data, *_tables(setup, 2500, 25_000))
    workbooks = map(_as_workbook, _tables(setup, 250, 2500))
    yield growth("Read a workbook", "100 rows; 250, 2,500 columns", read_data, *workbooks)


def audits(setup: Setup) -> Iterator[Growth]:
    cases = [read_data(write_cases(setup.folder / str(count), count)) for count in (250, 2500)]
    yield growth("Audit of images", "250, 2,500 images", audit, *cases)
    yield growth("Audit of a table", COLUMNS, audit, *map(read_data, _tables(setup, 2500, 25_000)))


def _decode(path: Path) -> object:
    return read_image(path).values


def _as_new(series: Path) -> Path:
    """Make the reader forget these headers: a first reading is what a user waits for."""
    for path in series.iterdir():
        path.touch()
    return series


def _tables(setup: Setup, *widths: int) -> list[Path]:
    return [write_table(setup.folder / f"{d}.csv", synthetic(100, d)) for d in widths]


def _as_nifti(series: Path) -> Path:
    volume = read_image(series).values.astype(np.int16).T
    nibabel.save(nibabel.Nifti1Image(volume, np.eye(4)), series.with_suffix(".nii"))
    return series.with_suffix(".nii")


def _as_workbook(table: Path) -> Path:
    headings, *rows = csv.reader(table.read_text().splitlines())
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in [headings, *([label, *map(float, values)] for label, *values in rows)]:
        sheet.append(row)
    book.save(table.with_suffix(".xlsx"))
    return table.with_suffix(".xlsx")
