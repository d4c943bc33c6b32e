import nibabel
import numpy as np
import pytest

from cadgui.errors import CannotAssess
from cadgui.imaging.header import Header
from cadgui.imaging.image import Image
from cadgui.imaging.reading import read_image
from cadgui.imaging.voxels import is_volume, voxel_size


def stack(heights, lean=0.0):
    planes = np.array([[[0, lean * z, z], [0, 0.7, 0], [0.5, 0, 0]] for z in heights])
    return Image(np.zeros((len(planes), 4, 4)), spacing_mm=(0.7, 0.5), header=Header(planes=planes))


@pytest.mark.parametrize("step", [0.625, -0.625])
def test_rounded_positions_in_either_order_are_a_volume(step):
    assert voxel_size(stack((step * np.arange(41)).round(1))) == pytest.approx((0.625, 0.7, 0.5))


def test_an_array_is_a_volume_once_it_has_three_spacings():
    assert voxel_size(Image(np.zeros((3, 4, 4)), spacing_mm=(3, 0.7, 0.5))) == (3, 0.7, 0.5)
    assert not is_volume(Image(np.zeros((3, 4, 4)), spacing_mm=(0.7, 0.5)))


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (stack([0]), "one frame"),
        (stack([0, 0, 0]), "share a position"),
        (stack([0, 2, 4, 0, 2, 4]), "share a position"),
        (stack(np.delete(np.arange(500.0), 3)), "1 to 2 mm apart"),
        (stack([0, 4, 2, 6]), "out of order"),
        (stack([0, 2, 4, 6], lean=np.tan(np.radians(15))), "leans by 15°"),
    ],
)
def test_other_stacks_are_refused_with_the_cause(image, cause):
    assert not is_volume(image)
    with pytest.raises(CannotAssess, match=cause):
        voxel_size(image)


def test_an_even_part_of_an_uneven_series_has_its_own_size():
    assert voxel_size(stack([0, 5, 10, 11, 12, 13]), slice(2, 6))[0] == 1


@pytest.mark.parametrize(
    ("mean", "sd", "unit"), [(-750, 60, "HU"), (0, 800, "grey"), (400, 100, "grey")]
)
def test_a_crop_of_lung_without_air_is_still_ct(tmp_path, mean, sd, unit):
    values = np.random.default_rng(0).normal(mean, sd, (20, 20, 4)).astype(np.int16)
    values[:, :, 0] = 40
    nibabel.save(nibabel.Nifti1Image(values, np.diag([0.7, 0.7, 2, 1])), tmp_path / "crop.nii")
    assert read_image(tmp_path / "crop.nii").unit == unit
