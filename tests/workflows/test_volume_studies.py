"""Extracting, studying and assessing whole volumes."""

import csv

import nibabel
import numpy as np
import pytest

from cadgui.data.roles import Roles
from cadgui.files import write_csv
from cadgui.imaging.reading import read_image
from cadgui.model.storage import load_model
from cadgui.study.plan import StudyPlan
from cadgui.study.preparing import prepare
from cadgui.study.storage import check_folder, claim_folder
from cadgui.workflows.diagnose import diagnose
from cadgui.workflows.extract import extract_table
from cadgui.workflows.study import run_study


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    """Cylinders that differ only in their height, so no one slice tells them apart."""
    folder, rng, rows = tmp_path_factory.mktemp("volumes"), np.random.default_rng(0), []
    for number in range(12):
        x, y, z = np.ogrid[-8:8, -8:8, :12]
        mask = (x**2 + y**2 < 30) & (z > 0) & (z < (9 if number % 2 else 4) + number % 3)
        names = {"image": f"{number}.nii", "mask": f"{number}_mask.nii"}
        for name, array in zip(names.values(), (rng.normal(99, 20, mask.shape), mask), strict=True):
            volume = nibabel.Nifti1Image(array.astype(np.int16), np.diag([1, 1, 2, 1]))
            nibabel.save(volume, folder / name)
        rows.append(names | {"label": ("benign", "malignant")[number % 2]})
    write_csv(folder / "cases.csv", rows)
    write_csv(folder / "frames.csv", [row | {"frame": 2} for row in rows])
    return folder / "cases.csv"


def rows_of(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def plan_of(manifest, **settings):
    return StudyPlan.from_fields({"data": manifest, "folds": 2, "arms": [{}]} | settings)


def test_masks_that_span_slices_get_the_3d_recipe_unless_a_frame_is_named(manifest, tmp_path):
    out = tmp_path / "features.csv"
    extract_table(manifest, "auto", Roles(), out)
    assert float(rows_of(out)[0]["morph_vol_approx"]) == 97 * 3 * 2
    extract_table(manifest.with_name("frames.csv"), "auto", Roles(), out)
    assert float(rows_of(out)[0]["shape_area_px"]) == 97


def test_a_pyradiomics_table_is_known_as_a_result(manifest, tmp_path):
    types = "LoG: {sigma: [1, 1.5]}, Wavelet: {level: 2}, Square: , SquareRoot: , Logarithm: "
    text = f"imageType: {{Original: , {types}, Exponential: , Gradient: }}"
    (tmp_path / "Params.yaml").write_text(text)
    for _ in range(2):
        extract_table(manifest, str(tmp_path / "Params.yaml"), Roles(), tmp_path / "features.csv")
    assert float(rows_of(tmp_path / "features.csv")[0]["original_shape_VoxelVolume"]) == 97 * 3 * 2


def test_a_stored_study_keeps_its_recipe(manifest, tmp_path):
    flat = plan_of(manifest, recipe="ibsi")
    claim_folder(tmp_path, flat, prepare(flat))
    assert check_folder(tmp_path, plan_of(manifest)).recipe == "ibsi"


def test_a_model_of_volumes_assesses_volumes(manifest, tmp_path):
    results = run_study(plan_of(manifest), tmp_path / "study", jobs=1)
    assert results.plan.recipe == "ibsi-3d"
    model = load_model(results.model_path)
    diagnose(manifest, model, tmp_path / "assessed.csv")
    rows = rows_of(tmp_path / "assessed.csv")
    assert [row["verdict"] for row in rows] == ["benign", "malignant"] * 6
    assert all(row["stable"] and "slices" not in row["notes"] for row in rows)

    image, mask = (read_image(manifest.with_name(name)) for name in ("1.nii", "1_mask.nii"))
    assessment = model.diagnose(image, mask.values)
    assert assessment.probabilities["malignant"] == pytest.approx(float(rows[1]["p_malignant"]))
    assert assessment.seen
    assert "one frame" in model.diagnose(image.frame(2), mask.values[2]).reason


def test_mpca_projects_the_tensors_of_volumes(manifest):
    from cadgui.learn.mpca import MPCA

    dataset = prepare(plan_of(manifest, recipe="ct-tensor-3d"))
    projection = MPCA(dataset.tensor_shape, components=5).fit(dataset.values)
    assert len(projection.ranks_) == 4
    assert projection.transform(dataset.values).shape == (12, 5)
