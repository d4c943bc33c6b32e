import nibabel
import numpy as np

from cadgui.files import write_csv


def test_the_lab_measures_whole_volumes_until_a_2d_recipe_is_chosen(user, tmp_path):
    rng, rows = np.random.default_rng(0), []
    mask = np.pad(np.ones((6, 6, 3), np.uint8), 2)
    nibabel.save(nibabel.Nifti1Image(mask, np.diag([1, 1, 2, 1])), tmp_path / "mask.nii")
    for case in range(4):
        values = rng.normal(99, 20, mask.shape).astype(np.int16)
        nibabel.save(nibabel.Nifti1Image(values, np.diag([1, 1, 2, 1])), tmp_path / f"{case}.nii")
        label = ("benign", "malignant")[case % 2]
        rows.append({"image": f"{case}.nii", "mask": "mask.nii", "label": label})
    write_csv(tmp_path / "cases.csv", rows)

    user.lab.open(tmp_path / "cases.csv")
    user.wait(lambda: user.lab.data.dataset)
    assert user.form.fields["recipe"].currentText() == "auto"
    assert user.lab.data.dataset.description.recipe.name == "ibsi-3d"

    user.choose(user.form.fields["recipe"], "ibsi")
    user.wait(lambda: (it := user.lab.data.dataset) and it.description.recipe.name == "ibsi")
    assert "spans 3 slices" in user.lab.data.dataset.description.warnings[0].text
