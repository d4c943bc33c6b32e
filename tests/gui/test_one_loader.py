"""Review, the Lab and the command line make the same of an awkward manifest."""

import csv

import nibabel
import numpy as np
import pytest

import cadgui
from cadgui.cli.main import main
from cadgui.files import write_csv
from cadgui.gui.window import LAB, MainWindow
from cadgui.review.opening import open_case
from tests.readings import speckle, square, write_picture, write_series

SQUARE = square(10, 20).roi.mask((48, 64))
OUTLINED = {
    "plain": {"mask": "square.png"},
    "described": {"mask": "square.png", "region": "left"},
    "label": {"mask": "labels.png", "region": "2"},
    "boxed": {"box": "8 8 34 34"},
    "mask_and_box": {"mask": "square.png", "box": "40 8 60 30"},
    "scaled": {"mask": "square.png", "spacing_mm": "0,5"},
    "volume": {"mask": "slice2.nii"},
    "volume_framed": {"mask": "slice2.nii", "frame": "2"},
    "series_boxed": {"box": "8 8 34 34", "frame": "3"},
    "series_flat": {"mask": "square.png", "frame": "1"},
}
REFUSED = {
    "several": ({"mask": "labels.png"}, "several regions"),
    "no_such_label": ({"mask": "labels.png", "region": "9"}, "no region '9'"),
    "outside": ({"box": "70 8 90 34"}, "outside the image"),
    "bad_cell": ({"box": "8 8"}, "must be x0 y0 x1 y1"),
    "lost": ({"mask": "absent.png"}, "no such file"),
    "series_unframed": ({"box": "8 8 34 34"}, "has 4 frames"),
    "series_flat_unframed": ({"mask": "square.png"}, "Give the mask's `frame`"),
    "volume_off": ({"mask": "slice2.nii", "frame": "0"}, "marks nothing on frame 0"),
    "volume_beyond": ({"mask": "slice2.nii", "frame": "7"}, "no frame 7"),
}


def write_volume(path, values):
    nibabel.save(nibabel.Nifti1Image(np.array(values, np.uint8).T, np.eye(4)), path)
    return path


def write_image(folder, name, seed):
    """Each has a bright square, and the slices of a volume differ."""
    frames = [speckle(seed=4 * seed + frame) // 4 + np.uint8(150) * SQUARE for frame in range(4)]
    if name.startswith("volume"):
        return write_volume(folder / f"{name}.nii", frames)
    if name.startswith("series"):
        return write_series(folder / name, PatientID=name, Modality="MR")
    return write_picture(folder / f"{name}.png", frames[0])


@pytest.fixture
def manifest(tmp_path):
    write_picture(tmp_path / "square.png", SQUARE)
    write_picture(tmp_path / "labels.png", np.uint8(2) * SQUARE + SQUARE[:, ::-1])
    write_volume(tmp_path / "slice2.nii", [SQUARE * (frame == 2) for frame in range(4)])
    rows = OUTLINED | {name: cells for name, (cells, _) in REFUSED.items()}
    write_csv(
        tmp_path / "cases.csv",
        (
            {"case": name, "image": write_image(tmp_path, name, seed).name}
            | {"label": ("benign", "malignant")[seed % 2], **cells}
            for seed, (name, cells) in enumerate(rows.items())
        ),
    )
    return tmp_path / "cases.csv"


def from_command_line(manifest):
    out = manifest.with_name("features.csv")
    with pytest.raises(SystemExit):
        main(["extract", str(manifest), "--recipe", "ibsi", "--out", str(out)])
    rows = list(csv.reader(out.read_text("utf-8-sig").splitlines()))
    first = rows[0].index("reason") + 1
    measured = [row for row in rows[1:] if row[first - 2] == "ok"]
    return (
        {row[0]: [float(cell or "nan") for cell in row[first:]] for row in measured},
        {row[0]: row[first - 1] for row in rows[1:] if row not in measured},
    )


def from_lab(window, manifest, qtbot):
    window.tabs.setCurrentIndex(LAB)
    lab = window.lab.controller
    lab.open(manifest)
    qtbot.waitUntil(lambda: bool(lab.data.dataset or lab.data.problem), timeout=200_000)
    assert not lab.data.problem
    about = lab.data.dataset.description
    features = dict(zip(about.cases, lab.data.dataset.values, strict=True))
    return features, {it.case: it.reason for it in about.left_out}


def from_review(window, manifest, qtbot):
    session = window.review.session
    window.open_paths([manifest])
    qtbot.waitUntil(lambda: not session.imports.jobs, timeout=200_000)
    features = {}
    for review in session.workspace.reviews():
        for outline in review.outlines:
            image = open_case(review.case).content
            mask = outline.roi.mask(image.shape)
            values = cadgui.extract(image.frame(outline.frame), mask, "ibsi").values()
            features[review.case.path.stem] = list(values)
    return features, [it.reason for it in session.not_imported]


def test_every_front_end_agrees_on_each_outline_and_refusal(manifest, show, qtbot, tmp_path):
    window = show(MainWindow(tmp_path / "work.cadwork"))
    features, reasons = from_command_line(manifest)
    assert features.keys() == OUTLINED.keys() and reasons.keys() == REFUSED.keys()
    assert all(cause in reasons[name] for name, (_, cause) in REFUSED.items())
    assert {features[name][0] for name, row in OUTLINED.items() if "mask" in row} == {SQUARE.sum()}

    review_features, review_reasons = from_review(window, manifest, qtbot)
    np.testing.assert_equal(review_features, features)
    assert len(review_reasons) == len(reasons)
    # Review lists the file's name in a column of its own.
    assert all(reason.endswith(tuple(review_reasons)) for reason in reasons.values())

    lab_features, lab_reasons = from_lab(window, manifest, qtbot)
    np.testing.assert_equal(lab_features, features)
    assert lab_reasons == reasons
