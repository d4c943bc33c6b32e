import struct
import subprocess
import sys

import cv2
import nibabel
import numpy as np
import PIL.Image
import PIL.ImageOps
import pytest
import tifffile

from cadgui.errors import InputError
from cadgui.imaging.image import Image
from cadgui.imaging.reading import read_image
from cadgui.imaging.scanning import scan

DEEP = np.random.default_rng(0).integers(0, 65536, (9, 13)).astype(np.uint16)
GREY = (DEEP >> 8).astype(np.uint8)


@pytest.mark.parametrize(
    ("suffix", "pixels"),
    [(s, GREY) for s in ("bmp", "png", "tif", "pgm")] + [(s, DEEP) for s in ("png", "tif", "pgm")],
)
def test_full_depth_whatever_the_name(tmp_path, suffix, pixels):
    path = tmp_path / "wrong näme.jpg"
    path.write_bytes(cv2.imencode(f".{suffix}", pixels)[1])
    assert np.array_equal(read_image(path).pixels, pixels)


@pytest.mark.parametrize("channels", [3, 4])
def test_16_bit_colour_png_keeps_16_bits(tmp_path, channels):
    cv2.imwrite(tmp_path / "a.png", np.dstack([DEEP] * channels))
    image = read_image(tmp_path / "a.png")
    assert np.array_equal(image.pixels, DEEP)
    assert image.colour is None


def test_12_bit_pgm_is_not_stretched(tmp_path):
    (tmp_path / "a.pgm").write_bytes(b"P5 13 9 4095\n" + (DEEP >> 4).astype(">u2").tobytes())
    assert np.array_equal(read_image(tmp_path / "a.pgm").pixels, DEEP >> 4)


def test_a_palette_picture_gives_its_greys_not_its_indices(tmp_path):
    picture = PIL.Image.fromarray(GREY).convert("P")
    picture.putpalette(np.arange(255, -1, -1).repeat(3).tolist())
    picture.save(tmp_path / "a.bmp")
    assert np.array_equal(read_image(tmp_path / "a.bmp").pixels, 255 - GREY)


@pytest.mark.parametrize("suffix", ["png", "tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_matches_pillow(tmp_path, orientation, suffix):
    picture = PIL.Image.fromarray(GREY)
    picture.getexif()[274] = orientation
    expected = np.array(PIL.ImageOps.exif_transpose(picture))
    picture.save(tmp_path / f"a.{suffix}", exif=picture.getexif())
    assert np.array_equal(read_image(tmp_path / f"a.{suffix}").pixels, expected)


def test_tiff_stacks_planes_inversion_and_calibration(tmp_path):
    stack = np.stack([DEEP, DEEP // 2])
    options = {"imagej": True, "resolution": (10, 5), "metadata": {"unit": "mm"}}
    tifffile.imwrite(tmp_path / "stack.tif", stack, **options)
    image = read_image(tmp_path / "stack.tif")
    assert np.array_equal(image.values, stack)
    assert image.spacing_mm == (0.2, 0.1)
    tifffile.imwrite(tmp_path / "white.tif", GREY, photometric="miniswhite", resolution=(300, 300))
    image = read_image(tmp_path / "white.tif")
    assert np.array_equal(image.pixels, 255 - GREY)
    assert image.spacing_mm is None
    planes = np.stack([GREY, GREY[::-1], GREY[:, ::-1]])
    tifffile.imwrite(tmp_path / "rgb.tif", planes, photometric="rgb", planarconfig="separate")
    assert np.array_equal(read_image(tmp_path / "rgb.tif").colour, np.moveaxis(planes, 0, 2))


@pytest.mark.parametrize("kind", [nibabel.Nifti1Image, nibabel.Nifti2Image])
@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz"])
def test_nifti_axes_scaling_and_units(tmp_path, kind, name):
    voxels = np.arange(60.0).reshape(5, 4, 3) * 20 - 1000
    volume = kind(voxels, np.diag([0.7, 0.9, 3, 1]), dtype=np.int16)
    volume.to_filename(tmp_path / name)
    image = read_image(tmp_path / name)
    assert np.allclose(image.values, voxels.T, atol=0.05)
    assert image.spacing_mm == pytest.approx((0.9, 0.7))
    assert (image.unit, image.header.markers) == ("HU", ("L", "P", "R", "A"))


def test_a_huge_picture_is_refused_from_its_header(tmp_path):
    data = bytearray(cv2.imencode(".bmp", GREY)[1])
    struct.pack_into("<ii", data, 18, 50_000, 50_000)
    (tmp_path / "a.bmp").write_bytes(data)
    with pytest.raises(InputError, match=r"a.bmp.*limit"):
        read_image(tmp_path / "a.bmp")


def test_a_scan_accounts_for_every_file(tmp_path):
    for name in ("10.png", "2.png", "2_mask.png", "lost_mask.png"):
        cv2.imwrite(tmp_path / name, GREY)
    np.savetxt(tmp_path / "heat.txt", GREY / 10 + 20, "%.1f")
    texts = {"empty.dcm": "", "page.jpg": "<html>", "notes.txt": "Dear all", "a.csv": "a,b\n1,2\n"}
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    found = scan([tmp_path, tmp_path / "gone.png"])
    assert [f.path.name for f in found.images] == ["2.png", "10.png", "heat.txt"]
    assert found.images[0].masks == (tmp_path / "2_mask.png",)
    assert {s.path.name: s.kind for s in found.skipped} == {
        "lost_mask.png": "mask",
        "a.csv": "table",
        "notes.txt": "other",
    } | dict.fromkeys(["empty.dcm", "page.jpg", "gone.png"], "unreadable")


def test_arrays_become_images():
    image = Image(np.stack([GREY, GREY // 2]), spacing_mm=(1, 2))
    assert np.array_equal(image.frame(1).pixels, GREY // 2)
    assert image.frame(1).spacing_mm == (1, 2)
    with pytest.raises(InputError, match="frames are 0 to 1"):
        image.frame(2)
    with pytest.raises(InputError, match="2D or 3D"):
        Image([1, 2, 3])


def test_a_png_in_a_manifest_opens_without_other_formats_libraries(tmp_path):
    cv2.imwrite(tmp_path / "a.png", GREY)
    (tmp_path / "cases.csv").write_text("image\na.png\n")
    code = (
        "import sys; from cadgui.data import loading, sources;"
        "loading.load_case(sources.read_data('cases.csv').cases[0]); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    heavy = {"pydicom", "nibabel", "pandas", "scipy", "tifffile", "flyr", "imagecodecs"}
    assert heavy.isdisjoint(loaded.split())


def test_reading_leaves_pillows_own_size_guard_on():
    assert PIL.Image.MAX_IMAGE_PIXELS


def test_a_misspelt_field_cannot_be_replaced():
    with pytest.raises(TypeError, match="'spacing'"):
        Image(np.zeros((4, 4))).replace(spacing=(1, 1))
