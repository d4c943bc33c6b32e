import highdicom
import numpy as np
import pytest
from pydicom import dcmread, examples

from cadgui.errors import InputError
from cadgui.imaging.image import Image
from cadgui.imaging.masks import read_mask
from cadgui.imaging.reading import read_image
from cadgui.imaging.roi import Roi
from cadgui.report.dicom_seg import write_seg
from cadgui.review.records import Outline


def lesions_on(image, frames):
    rng = np.random.default_rng(0)
    masks = rng.random((len(frames), *image.shape[1:])) < 0.2
    lesions = [
        Outline(f"Läsion\\{n} 良性", frame, Roi.from_mask(mask))
        for n, (frame, mask) in enumerate(zip(frames, masks, strict=True), 1)
    ]
    return lesions, masks


@pytest.mark.parametrize(("example", "frames"), [("ct", [0, 0]), ("ybr_color", [7, 2])])
def test_highdicom_reads_back_the_same_pixels(example, frames, tmp_path):
    source = dcmread(examples.get_path(example))
    image = read_image(examples.get_path(example))
    lesions, masks = lesions_on(image, frames)
    write_seg(tmp_path / "seg.dcm", image, lesions)

    seg = highdicom.seg.segread(tmp_path / "seg.dcm")
    assert (seg.PatientID, seg.StudyInstanceUID) == (source.PatientID, source.StudyInstanceUID)
    assert seg.get_segment_description(2).segment_label == "Läsion/2 良性"
    if example == "ct":
        found = seg.get_pixels_by_source_instance([source.SOPInstanceUID])[[0, 0]]
    else:
        found = seg.get_pixels_by_source_frame(source.SOPInstanceUID, [n + 1 for n in frames])
    assert np.array_equal(found[[0, 1], :, :, [0, 1]], masks)


def test_a_real_series_gets_its_outline_back_on_the_right_slice(real_data, tmp_path):
    image = read_image(real_data / "ct" / "abdomen-series")
    lesions, masks = lesions_on(image, [13])
    write_seg(tmp_path / "seg.dcm", image, lesions)
    found = read_mask(tmp_path / "seg.dcm", image)
    assert np.array_equal(found[13], masks[0]) and found.sum() == masks.sum()


def test_an_image_that_is_not_dicom_is_refused(tmp_path):
    image = Image(np.zeros((8, 8)))
    with pytest.raises(InputError, match="as PNG"):
        write_seg(tmp_path / "seg.dcm", image, lesions_on(image, [0])[0])
