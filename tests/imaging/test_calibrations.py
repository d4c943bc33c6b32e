"""Every calibration that a file states is applied, and what is assumed is said."""

from dataclasses import replace

import imagecodecs
import numpy as np
import openpyxl
import pytest
import tifffile
from pydicom import uid

from cadgui.data.loading import OutlinedImage
from cadgui.data.sources import read_data
from cadgui.errors import InputError
from cadgui.imaging.reading import read_image
from cadgui.imaging.thermal.conversion import Conversion, convert
from cadgui.imaging.thermal.palettes import palette_colours
from tests.imaging.dicom_files import item, write_dicom
from tests.imaging.flir_files import write_flir
from tests.imaging.test_labels import indexed
from tests.imaging.test_thermal import LEVELS, SKIN, matrix

STORED = np.arange(120, dtype=np.uint16).reshape(10, 12)


def mapping(first, last, unit="Cel", **form):
    own = item(MeasurementUnitsCodeSequence=[item(CodeValue=unit)], **form)
    own.add_new("RealWorldValueFirstValueMapped", "US", first)
    own.add_new("RealWorldValueLastValueMapped", "US", last)
    return own


@pytest.mark.parametrize("is_shared", [False, True])
def test_real_world_tables_and_lines_each_cover_their_range(tmp_path, is_shared):
    mappings = [
        mapping(10, 59, RealWorldValueLUTData=(20 + np.sqrt(np.arange(50))).tolist()),
        mapping(60, 119, RealWorldValueSlope=0.5, RealWorldValueIntercept=1.0),
        mapping(0, 119, "K", RealWorldValueSlope=9.0, RealWorldValueIntercept=0.0),
    ]
    tags = {"RealWorldValueMappingSequence": mappings}
    tags = {"SharedFunctionalGroupsSequence": [item(**tags)]} if is_shared else tags
    image = read_image(write_dicom(tmp_path / "a.dcm", STORED, **tags))
    expected = [np.nan] * 10 + [*20 + np.sqrt(np.arange(50)), *np.arange(60, 120) / 2 + 1]
    assert np.allclose(image.pixels.ravel(), expected, equal_nan=True)
    assert image.unit == "degC" and "several units" in image.notes[0]


def test_an_incomplete_mapping_is_refused(tmp_path):
    short = [mapping(0, 119, RealWorldValueLUTData=[1.0, 2.0])]
    with pytest.raises(InputError, match="incomplete"):
        read_image(write_dicom(tmp_path / "a.dcm", STORED, RealWorldValueMappingSequence=short))


@pytest.mark.parametrize(
    ("tags", "note"),
    [({"PresentationIntentType": "FOR PROCESSING"}, "raw"), ({"Modality": "CT"}, "no rescale")],
)
def test_dicom_values_that_may_mislead_have_a_note(tmp_path, tags, note):
    assert note in read_image(write_dicom(tmp_path / "a.dcm", STORED, **tags)).notes[0]


@pytest.mark.parametrize("padding", [bytes(300), b"\xff" * 300, b"scanner" * 40])
@pytest.mark.parametrize(
    ("syntax", "encode"),
    [(uid.JPEGLSLossless, imagecodecs.jpegls_encode), (uid.JPEG2000, imagecodecs.jpeg2k_encode)],
)
def test_padding_after_a_compressed_frame(tmp_path, padding, syntax, encode):
    path = write_dicom(tmp_path / "a.dcm", STORED, syntax, lambda it: bytes(encode(it)) + padding)
    assert np.array_equal(read_image(path).pixels, STORED)


def imagej(path, pixels, lines, **options):
    description = "\n".join(["ImageJ=1.54f", *lines.split(";"), ""])
    tifffile.imwrite(path, pixels, description=description, metadata=None, **options)
    return read_image(path)


@pytest.mark.parametrize(
    ("lines", "expected", "unit"),
    [
        ("cf=0;c0=-1024.0;c1=1.0;vunit=Gray Value", STORED - 1024.0, "HU"),
        ("cf=0;c0=-32768.0;c1=1.0;vunit=Gray Value", STORED - 32768.0, "grey"),
        ("cf=1;c0=1.0;c1=2.0;c2=0.5;vunit=mg/ml", 1 + 2 * STORED + STORED**2 / 2, "mg/ml"),
        ("cf=0;c0=300.15;c1=0.1;vunit=K", 27 + STORED / 10, "degC"),
        ("cf=0;c0=20;c1=0.1;vunit=\\u00B0C", 20 + STORED / 10, "degC"),
    ],
)
def test_imagejs_calibration(tmp_path, lines, expected, unit):
    image = imagej(tmp_path / "a.tif", STORED, lines)
    assert np.allclose(image.pixels, expected) and image.unit == unit


def test_a_calibration_that_is_not_understood_is_refused(tmp_path):
    with pytest.raises(InputError, match="calibration"):
        imagej(tmp_path / "a.tif", STORED, "cf=7;c0=1;c1=1;c2=1;c3=1")


def test_colour_tables_are_for_display(tmp_path):
    table = palette_colours("jet").astype(np.uint8)
    coloured = {"photometric": "palette", "colormap": table.T.astype("u2") * 257}
    for options in (coloured, {"photometric": "miniswhite"}):
        image = imagej(tmp_path / "a.tif", LEVELS, "min=0", **options)
        assert np.array_equal(image.pixels, LEVELS) and image.unit == "grey"
    for name in ("b.png", "b.tif"):
        image = read_image(indexed(tmp_path / name, LEVELS, table))
        assert np.array_equal(image.pixels, LEVELS) and np.array_equal(image.colour, table[LEVELS])
        degrees = convert(image, Conversion(temperature_range=(20, 45.5)))
        assert np.allclose(degrees.pixels, 20 + LEVELS / 10)


def test_a_dicom_palette_is_for_display(tmp_path):
    tags = {"PhotometricInterpretation": "PALETTE COLOR", "Modality": "NM"}
    dataset = item()
    for colour, entries in zip(("Red", "Green", "Blue"), palette_colours("jet").T, strict=True):
        dataset.add_new(f"{colour}PaletteColorLookupTableDescriptor", "US", [256, 0, 16])
        dataset.add_new(f"{colour}PaletteColorLookupTableData", "OW", bytes(entries.repeat(2)))
    tags |= {element.keyword: element.value for element in dataset}
    image = read_image(write_dicom(tmp_path / "a.dcm", LEVELS, **tags))
    assert np.array_equal(image.pixels, LEVELS) and image.colour is not None


def test_ome_pixel_size(tmp_path):
    sizes = {"PhysicalSizeX": 200, "PhysicalSizeY": 0.1, "PhysicalSizeYUnit": "mm"}
    tifffile.imwrite(tmp_path / "a.ome.tif", STORED, metadata=sizes)
    assert read_image(tmp_path / "a.ome.tif").spacing_mm == pytest.approx((0.1, 0.2))


@pytest.mark.parametrize("index", "<>")
@pytest.mark.parametrize("records", "<>")
def test_flir_in_either_byte_order(tmp_path, index, records):
    image = read_image(write_flir(tmp_path / "a.jpg", SKIN, index=index, records=records))
    assert abs(image.pixels - SKIN).max() < 0.01


@pytest.mark.parametrize(
    "text",
    [
        matrix() + "\n" + matrix(),
        "Frame 1\n" + matrix(separator=";") + "Frame 2\n" + matrix(separator=";"),
        "".join(
            f"Frame {n}" + "".join(f",{row}\n" for row in matrix(SKIN, ",").split()) for n in "12"
        ),
        matrix(np.vstack([np.column_stack([np.arange(12), SKIN])] * 2)),
    ],
)
def test_a_clip_is_not_one_tall_picture(tmp_path, text):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match="frames"):
        read_image(tmp_path / "a.csv")


@pytest.mark.parametrize(("title", "values"), [("", SKIN), ("Unit: °F", SKIN * 1.8 + 32)])
def test_a_matrix_in_a_workbook(tmp_path, title, values):
    book = openpyxl.Workbook()
    for row in ([title], *values.tolist()):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    for data in (tmp_path, tmp_path / "a.xlsx"):
        image = read_image(read_data(data).cases[0].path)
        assert np.allclose(image.pixels, SKIN) and bool(image.notes) == (not title)


def test_a_conversion_answers_only_the_notes_about_the_unit(tmp_path):
    (tmp_path / "a.txt").write_text(matrix(np.where(SKIN[3, 3] == SKIN, np.nan, SKIN)))
    image = read_image(tmp_path / "a.txt")
    assert "taken as °C" in image.notes[1]
    assert convert(image, Conversion(temperature_unit="C")).notes == image.notes[:1]


def test_padding_inside_a_region_is_counted_in_a_note(tmp_path):
    stored = np.where(STORED < 5, 0, STORED)
    image = read_image(write_dicom(tmp_path / "a.dcm", stored))
    image = image.replace(header=replace(image.header, padding=(0, 0)))
    frame, _ = OutlinedImage(image, 0, np.ones(image.shape, bool)).on_frame()
    assert frame.notes == ("Pixels of the region without a value, left out: 5.",)
