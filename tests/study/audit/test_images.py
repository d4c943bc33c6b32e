import csv
from dataclasses import replace

import cv2
import numpy as np
import pytest

from cadgui.data.cases import Case, CaseList
from cadgui.data.sources import read_data
from cadgui.errors import Cancelled
from cadgui.files import write_csv
from cadgui.study.audit import images
from cadgui.study.audit.checks import audit
from tests.imaging.dicom_files import write_dicom


def scene(seed, shape=(150, 180)):
    """Tissue with both coarse and fine structure."""
    noise = np.random.default_rng(seed).normal(size=shape)
    layers = (width * cv2.GaussianBlur(noise, (0, 0), width) for width in (1, 3, 8))
    return 120 + 40 * sum(layers)


@pytest.fixture
def saved(tmp_path):
    """Writes pictures as cases, benign and malignant in turn unless `labels` says otherwise."""

    def save(pictures, labels=None, suffixes=(".png",)):
        cases = []
        for row, picture in enumerate(pictures):
            path = tmp_path / f"{row}{suffixes[row % len(suffixes)]}"
            cv2.imwrite(str(path), np.clip(picture, 0, 255).astype(np.uint8))
            label = labels[row] if labels else ("benign", "malignant")[row % 2]
            cases.append(Case(path.name, path, label=label))
        return cases

    return save


def findings(cases, kind):
    return [finding for finding in audit(CaseList(cases)).findings if finding.kind == kind]


def test_edited_copies_join_their_original_and_nothing_else(saved):
    originals = [scene(seed) for seed in range(14)]
    turn = cv2.getRotationMatrix2D((90, 75), 10, 1)
    edits = [
        lambda a: a,
        lambda a: a[8:-4, 14:],
        lambda a: cv2.resize(a, (400, 300)),
        lambda a: a[:, ::-1],
        np.rot90,
        lambda a: cv2.warpAffine(a, turn, (180, 150)),
        lambda a: 16 * np.sqrt(a.clip(0)),
        lambda a: cv2.putText(a.clip(0, 255).astype(np.uint8), "+ RT", (60, 80), 0, 0.5, 255),
    ]
    copies = [edit(picture) for edit, picture in zip(edits, originals, strict=False)]
    cases = saved(
        originals + copies, suffixes=(".png", ".bmp", ".png", ".jpg", ".png", ".png", ".bmp")
    )
    found = audit(CaseList(cases))
    assert found.groups == (*range(14), *range(8))
    assert [(f.kind, f.rows[:2]) for f in found.findings[1:]] == [
        ("duplicates", (0, 14)),
        ("near duplicates", (1, 15)),
    ]


def test_a_shared_screen_layout_joins_no_one(saved):
    screens = [np.kron(scene(99, (50, 60)) > 130, np.full((4, 4), 255.0)) for _ in range(20)]
    for seed, screen in enumerate(screens):
        screen[30:170, 40:200] = scene(seed, (140, 160))
    assert len(set(audit(CaseList(saved(screens))).groups)) == 20


def test_two_outlines_on_one_image_share_a_fold_and_may_differ_in_label(saved):
    first, other = saved([scene(0), scene(1)])
    benign = replace(first, box=(0, 0, 20, 20))
    malignant = replace(first, box=(50, 50, 90, 90), label="malignant")
    found = audit(CaseList([benign, malignant, other]))
    assert found.groups == (0, 0, 1)
    assert [finding.kind for finding in found.findings] == ["no patient column"]
    relabelled = replace(benign, label="malignant")
    assert findings([benign, other, relabelled], "conflicting labels")[0].rows == (0, 2)


def scan(seed, slices):
    """Slices that drift from one scene to the next, each with noise of its own."""
    coarse = [cv2.GaussianBlur(scene(100 * seed + i), (0, 0), 4) for i in range(slices + 5)]
    noise = np.random.default_rng(seed).normal(0, 25, (slices, 150, 180))
    return [sum(coarse[i : i + 5]) - 480 + noise[i] for i in range(slices)]


def test_consecutive_slices_share_a_fold_and_one_scan_a_class_is_named(saved):
    labels = ["normal"] * 18 + ["tumour"] * 18
    several = audit(CaseList(saved([s for seed in range(6) for s in scan(seed, 6)], labels)))
    assert several.groups == tuple(np.arange(6).repeat(6))
    assert not any(finding.serious for finding in several.findings)
    (alarm,) = findings(saved(scan(0, 18) + scan(1, 18), labels), "one scan per class")
    assert alarm.serious
    assert "apparently one scan per class" in alarm.text


def test_size_type_background_and_date_are_each_named_as_a_shortcut(saved):
    def named(cases):
        return [finding.text.split(" alone")[0] for finding in findings(cases, "shortcut")]

    plain = [scene(seed, (48, 48)) for seed in range(30)]
    assert named(saved(plain)) == []
    assert named(saved(plain, suffixes=(".png", ".bmp"))) == ["Shortcut: the file's type"]
    sized = [scene(seed, (48, 48 + seed % 2 * 9)) for seed in range(30)]
    assert named(saved(sized)) == ["Shortcut: the image's size"]
    framed = [np.pad(p[6:-6, 6:-6], 6, constant_values=i + i % 2 * 40) for i, p in enumerate(plain)]
    assert named(saved(framed)) == ["Shortcut: the background at the image's edge"]
    dated = [
        replace(
            case, columns={"date": f"{2010 + row % 2 * 8}-01-{row + 1:02}", "birads": case.label}
        )
        for row, case in enumerate(saved(plain))
    ]
    assert named(dated) == ["Shortcut: the column 'date'"]


def test_unreadable_cases_are_passed_over(saved):
    cases = saved([scene(0), scene(1), scene(2), scene(0), np.zeros((1, 1))])
    cases[1].path.write_bytes(b"\x89PNG")
    cases[2].path.unlink()
    assert audit(CaseList(cases)).groups == (0, 1, 2, 0, 3)
    assert findings(cases, "unreadable")[0].rows == (1, 2)
    assert audit(CaseList(cases[1:3])).groups == (0, 1)


def test_a_second_audit_decodes_nothing(saved, monkeypatch):
    data = CaseList(saved([scene(0), scene(1), scene(0)[5:]]))
    first = audit(data)
    monkeypatch.delattr(images, "load_case")
    assert audit(data) == first


def test_an_audit_can_be_stopped(saved):
    def stop(event):
        if event.done:
            raise Cancelled

    with pytest.raises(Cancelled):
        audit(CaseList(saved([scene(0), scene(1)])), stop)


def test_the_listed_repeats_of_busi_and_no_others(real_data):
    data = read_data(real_data / "busi-sample")
    with (real_data / "busi-sample-duplicates.csv").open() as file:
        listed = {row["image"]: row["same_scene"] for row in csv.DictReader(file)}
    scenes = [listed[name.split(" #")[0]] for name in data.names]
    found = audit(data)
    assert len(set(zip(scenes, found.groups, strict=True))) == len(set(scenes))
    assert len(set(found.groups)) == len(set(scenes))
    assert {scenes[row] for row in found.findings[0].rows} == {"g399", "g433"}


def test_one_scan_a_class_in_the_confounded_pancreas_set(real_data):
    found = audit(read_data(real_data / "ct" / "pancreas-confounded"))
    assert found.findings[0].kind == "one scan per class"


def test_no_two_patients_of_breast_usg_are_joined(real_data):
    found = audit(read_data(real_data / "breast-usg" / "cases.csv"))
    assert (len(set(found.groups)), found.findings) == (252, ())


def test_the_room_predicts_the_label_in_dmr_ir(real_data):
    every_fifth = read_data(real_data / "dmr-ir" / "cases.csv").cases[::5]
    assert any("background" in finding.text for finding in findings(every_fifth, "shortcut"))


def test_headers_join_patients_and_show_dates_but_are_never_cached(tmp_path, monkeypatch):
    monkeypatch.setenv("CADGUI_HOME", str(tmp_path / "home"))
    rows = []
    for row in range(64):
        woman, ill = f"SECRET{row // 2:03}", row // 2 % 2
        tags = {"StudyDate": f"{2011 + 7 * ill}0315", "StudyInstanceUID": f"1.2.{row}"}
        tags["PatientID"] = f"{woman}_{('CC', 'MLO')[row % 2]}"
        write_dicom(tmp_path / f"{row}.dcm", scene(row, (32, 32)).astype(np.uint8), **tags)
        rows.append({"image": f"{row}.dcm", "label": ill})
    write_csv(tmp_path / "cases.csv", [*rows, rows[-1]])
    data = read_data(tmp_path / "cases.csv")
    found = audit(data)
    assert found.groups == (*np.arange(64) // 2, 31)
    assert "the date in the file" in found.findings[0].text
    assert audit(data) == found
    for path in (tmp_path / "home").rglob("*.npz"):
        with np.load(path) as kept:
            texts = {name for name in kept if kept[name].dtype.kind == "U"}
        assert texts == {"digest", "outline", "file_type"}
