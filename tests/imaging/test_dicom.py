import threading
from functools import partial

import imagecodecs
import numpy as np
import pydicom
import pytest
from pydicom import uid
from pydicom.pixels import apply_voi_lut, convert_color_space
from pydicom.pixels.encoders import RLELosslessEncoder

from cadgui.errors import InputError
from cadgui.imaging.reading import read_image
from cadgui.imaging.scanning import scan
from tests.imaging.dicom_files import item, write_dicom, write_series

RNG = np.random.default_rng(0)
SIGNED_13 = RNG.integers(-4096, 4096, (2, 20, 30)).astype(np.int16)
GREY_12 = RNG.integers(0, 4096, (20, 30)).astype(np.uint16)
RGB = RNG.integers(0, 256, (16, 24, 3)).astype(np.uint8)
RAMP = np.add.outer(np.arange(32), np.arange(48)) * 3
SMOOTH_RGB = np.dstack([RAMP, 240 - RAMP, RAMP // 2]).astype(np.uint8)

j2k = partial(imagecodecs.jpeg2k_encode, reversible=True, codecformat="J2K")
lossless_jpeg = partial(imagecodecs.jpeg8_encode, lossless=True)


def low_13_bits(frame):
    return frame.view(np.uint16) & 0x1FFF


def run_length(frame):
    return RLELosslessEncoder.encode(
        frame,
        rows=frame.shape[0],
        columns=frame.shape[1],
        samples_per_pixel=3 if frame.ndim == 3 else 1,
        planar_configuration=0,
        photometric_interpretation="RGB" if frame.ndim == 3 else "MONOCHROME2",
        bits_allocated=8 * frame.itemsize,
        bits_stored=8 * frame.itemsize,
        pixel_representation=int(frame.dtype.kind == "i"),
        number_of_frames=1,
    )


SIGNED_ENCODINGS = {
    "implicit": (uid.ImplicitVRLittleEndian, None),
    "big endian": (uid.ExplicitVRBigEndian, None),
    "deflated": (uid.DeflatedExplicitVRLittleEndian, None),
    "RLE": (uid.RLELossless, run_length),
    "JPEG 2000": (uid.JPEG2000Lossless, partial(j2k, bitspersample=13)),
    "JPEG 2000 unsigned": (uid.JPEG2000Lossless, lambda f: j2k(low_13_bits(f), bitspersample=13)),
    "HTJ2K": (uid.HTJ2KLossless, partial(imagecodecs.htj2k_encode, reversible=True)),
    "JPEG-LS": (uid.JPEGLSLossless, lambda f: imagecodecs.jpegls_encode(low_13_bits(f))),
    "JPEG": (uid.JPEGLosslessSV1, lambda f: lossless_jpeg(low_13_bits(f), bitspersample=13)),
}


@pytest.fixture
def opened(tmp_path):
    names = iter(range(100))
    return lambda *a, **k: read_image(write_dicom(tmp_path / f"IM{next(names)}", *a, **k))


@pytest.mark.parametrize("name", SIGNED_ENCODINGS)
def test_13_bit_signed_frames_equal_their_uncompressed_twin(opened, name):
    image = opened(SIGNED_13, *SIGNED_ENCODINGS[name], BitsStored=13)
    assert np.array_equal(image.values, SIGNED_13)


@pytest.mark.parametrize(
    ("syntax", "encode", "photometric"),
    [
        (uid.RLELossless, run_length, "RGB"),
        (uid.JPEG2000Lossless, j2k, "YBR_RCT"),
        (uid.JPEG2000Lossless, partial(j2k, mct=False), "RGB"),
        (uid.JPEGLSLossless, imagecodecs.jpegls_encode, "RGB"),
        (uid.JPEGLosslessSV1, lossless_jpeg, "RGB"),
    ],
)
def test_lossless_colour_is_exact(opened, syntax, encode, photometric):
    image = opened(RGB, syntax, encode, PhotometricInterpretation=photometric)
    assert np.array_equal(image.colour, RGB)


@pytest.mark.parametrize(
    ("syntax", "encode"),
    [
        (uid.ExplicitVRLittleEndian, None),
        (uid.RLELossless, run_length),
        (uid.JPEG2000Lossless, partial(j2k, mct=False)),
        (uid.JPEGLSLossless, imagecodecs.jpegls_encode),
    ],
)
def test_ybr_becomes_rgb_once(opened, syntax, encode):
    ybr = convert_color_space(RGB, "RGB", "YBR_FULL")
    image = opened(ybr, syntax, encode, PhotometricInterpretation="YBR_FULL")
    assert abs(image.colour.astype(int) - RGB).max() <= 2


@pytest.mark.parametrize(("photometric", "space"), [("YBR_FULL_422", "YCbCr"), ("RGB", "RGB")])
def test_baseline_jpeg_keeps_its_colours(opened, photometric, space):
    encode = partial(imagecodecs.jpeg8_encode, level=98, outcolorspace=space)
    image = opened(SMOOTH_RGB, uid.JPEGBaseline8Bit, encode, PhotometricInterpretation=photometric)
    assert abs(image.colour.astype(int) - SMOOTH_RGB).max() <= 6


def test_12_bit_extended_jpeg(opened):
    ramp = (RAMP * 16).astype(np.uint16)
    encode = partial(imagecodecs.jpeg8_encode, level=100, bitspersample=12)
    image = opened(ramp, uid.JPEGExtended12Bit, encode, BitsStored=12)
    assert abs(image.pixels.astype(int) - ramp).max() <= 2


def test_a_jpeg_that_stops_early_is_refused_not_filled_in(opened):
    with pytest.raises(InputError, match="cut short"):
        opened(RGB, uid.JPEGBaseline8Bit, lambda frame: imagecodecs.jpeg8_encode(frame)[:-200])


def test_video_is_refused_by_name(opened):
    with pytest.raises(InputError, match="MPEG"):
        opened(RGB, uid.MPEG2MPML, lambda frame: b"film")


def test_other_threads_run_while_a_frame_is_decoded(tmp_path, monkeypatch):
    noise = RNG.integers(0, 4096, (700, 700)).astype(np.uint16)
    path = write_dicom(tmp_path / "big", noise, uid.JPEG2000Lossless, j2k)
    decode, turns, during = imagecodecs.jpeg2k_decode, [0], []

    def watched(*arguments, **options):
        before = turns[0]
        result = decode(*arguments, **options)
        during.append(turns[0] - before)
        return result

    monkeypatch.setattr(imagecodecs, "jpeg2k_decode", watched)
    reader = threading.Thread(target=read_image, args=[path])
    reader.start()
    while reader.is_alive():
        reader.join(0.001)
        turns[0] += 1
    assert during[0] > 1


@pytest.mark.parametrize("rescale", [{}, {"RescaleSlope": 2, "RescaleIntercept": 10}])
def test_monochrome_1_and_2_give_the_same_values_and_display(opened, rescale):
    top = 4095 * rescale.get("RescaleSlope", 1) + 2 * rescale.get("RescaleIntercept", 0)
    common = {"BitsStored": 12, "WindowWidth": 600, **rescale}
    plain = opened(GREY_12, WindowCenter=1000, **common)
    inverse = opened(
        4095 - GREY_12,
        PhotometricInterpretation="MONOCHROME1",
        PresentationLUTShape="INVERSE",
        WindowCenter=top + 1 - 1000,
        **common,
    )
    assert np.array_equal(plain.pixels, inverse.pixels)
    assert vars(plain.header.windows[0]) == vars(inverse.header.windows[0])


def test_rescale_gives_hounsfield_units_and_padding_is_not_measured(opened):
    stored = np.array([[-2000, 0, 1024, 1124]], np.int16)
    image = opened(
        stored, Modality="CT", RescaleSlope=1, RescaleIntercept=-1024, PixelPaddingValue=-2000
    )
    assert image.unit == "HU"
    assert image.pixels[image.measured].tolist() == [-1024, 0, 100]


def test_modality_table_changes_values_and_voi_table_only_the_display(tmp_path):
    def table(entries, first):
        result = item()
        result.add_new("LUTDescriptor", "US", [len(entries), first, 8])
        result.add_new("LUTData", "US", entries)
        return [result]

    stored = np.array([[0, 10, 11, 12, 99]], np.uint8)
    image = read_image(
        write_dicom(tmp_path / "a", stored, ModalityLUTSequence=table([5, 50, 200], 10))
    )
    assert image.pixels.tolist() == [[5, 5, 50, 200, 200]]
    path = write_dicom(tmp_path / "b", stored, VOILUTSequence=table([0, 51, 255], 10))
    image = read_image(path)
    window = image.header.windows[0]
    shown = np.interp(stored, np.linspace(window.low, window.high, 3), window.curve) * 255
    assert np.array_equal(image.pixels, stored)
    assert np.allclose(shown, apply_voi_lut(stored, pydicom.dcmread(path)))


def ultrasound(*deltas):
    return {
        "SequenceOfUltrasoundRegions": [
            item(
                RegionSpatialFormat=1,
                PhysicalUnitsXDirection=3,
                PhysicalUnitsYDirection=3,
                PhysicalDeltaX=x,
                PhysicalDeltaY=y,
            )
            for x, y in deltas
        ]
    }


MAGNIFIED = {"ImagerPixelSpacing": [0.09, 0.12], "EstimatedRadiographicMagnificationFactor": 1.5}
DISTANCES = {"DistanceSourceToDetector": 660, "DistanceSourceToPatient": 600}


@pytest.mark.parametrize(
    ("attributes", "spacing", "source"),
    [
        ({"PixelSpacing": [0.5, 0.8]}, (0.5, 0.8), "pixel spacing"),
        (MAGNIFIED, (0.06, 0.08), "magnification 1.5"),
        (MAGNIFIED | {"PixelSpacing": [0.09, 0.12]}, (0.06, 0.08), "magnification 1.5"),
        (MAGNIFIED | {"PixelSpacing": [0.05, 0.07]}, (0.05, 0.07), "calibrated"),
        (DISTANCES | {"ImagerPixelSpacing": [0.11, 0.11]}, (0.1, 0.1), "magnification 1.1"),
        ({"ImagerPixelSpacing": [0.1, 0.1]}, (0.1, 0.1), "detector"),
        (ultrasound((0.01, 0.02)), (0.2, 0.1), "ultrasound region"),
        (ultrasound((0.01, 0.01), (0.02, 0.02)), None, ""),
        ({"PixelSpacing": [0, 0]}, None, ""),
        ({}, None, ""),
    ],
)
def test_sizes_are_at_the_patient_with_their_source(opened, attributes, spacing, source):
    image = opened(GREY_12, **attributes)
    assert image.spacing_mm == (spacing and pytest.approx(spacing))
    assert source in image.spacing_source
    assert bool(source) == bool(image.spacing_source)


def test_non_square_pixels_keep_their_shape_without_a_spacing(opened):
    image = opened(GREY_12, PixelAspectRatio=[4, 2])
    assert (image.spacing_mm, image.pixel_size) == (None, (2, 1))


def test_side_markers_appear_only_where_the_file_gives_them(opened, tmp_path):
    assert opened(GREY_12).header.markers is None
    assert opened(GREY_12, PatientOrientation=["A", "FR"]).header.markers == ("P", "HL", "A", "FR")
    assert read_image(write_series(tmp_path / "ct")).header.markers == ("R", "A", "L", "P")


def test_each_frame_of_an_enhanced_object_has_its_own_rescale(opened):
    groups = [
        item(PixelValueTransformationSequence=[item(RescaleSlope=s, RescaleIntercept=0)])
        for s in (1, 3)
    ]
    shared = [item(PixelMeasuresSequence=[item(PixelSpacing=[0.3, 0.4])])]
    image = opened(
        SIGNED_13, PerFrameFunctionalGroupsSequence=groups, SharedFunctionalGroupsSequence=shared
    )
    assert np.array_equal(image.values, SIGNED_13 * [[[1]], [[3]]])
    assert image.spacing_mm == (0.3, 0.4)


@pytest.mark.parametrize("implicit", [True, False])
def test_a_file_without_preamble_meta_or_extension(tmp_path, implicit):
    dataset = pydicom.dcmread(write_dicom(tmp_path / "whole.dcm", GREY_12))
    dataset.preamble = None
    del dataset.file_meta
    dataset.save_as(tmp_path / "bare", implicit_vr=implicit)
    assert np.array_equal(read_image(tmp_path / "bare").pixels, GREY_12)


@pytest.mark.parametrize("series_uid", ["1.2.3.9", ""])
def test_slices_are_ordered_by_position(tmp_path, series_uid):
    folder = write_series(tmp_path / "ct", [4, 0, 2, 6], SeriesInstanceUID=series_uid)
    for file in folder.iterdir():
        file.rename(folder / f"IM{file.name}")
    image = read_image(folder)
    assert image.values[:, 0, 0].tolist() == [0, 2, 4, 6]
    assert image.notes == ()
    assert read_image(image.header.files[2]).pixels[0, 0] == 4


@pytest.mark.parametrize(("heights", "note"), [([0, 2, 6], "gaps"), ([0, 2, 2, 4], "repeat")])
def test_gaps_and_repeats_are_flagged(tmp_path, heights, note):
    assert note in read_image(write_series(tmp_path, heights)).notes[0]


def test_two_series_in_one_folder_stay_apart(tmp_path):
    write_series(tmp_path, [0, 2, 4])
    write_series(tmp_path, [1, 3], SeriesInstanceUID="1.2.3.4")
    found = scan([tmp_path]).images
    assert [read_image(f.files).values[:, 0, 0].tolist() for f in found] == [[0, 2, 4], [1, 3]]
    with pytest.raises(InputError, match="2 images or series"):
        read_image(tmp_path)


def test_a_series_opens_by_its_headers_and_a_bad_slice_costs_only_itself(tmp_path):
    damaged = sorted(write_series(tmp_path).iterdir())[0]
    damaged.write_bytes(damaged.read_bytes()[:-20])
    image = read_image(tmp_path)
    assert image.frame(0).pixels[0, 0] == 0
    with pytest.raises(InputError, match=f"{damaged.name}.*cut short"):
        image.frame(5)


def test_a_header_past_the_limit_is_refused(opened):
    with pytest.raises(InputError, match="limit"):
        opened(GREY_12, Rows=60_000, Columns=60_000)
