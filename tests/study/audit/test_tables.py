import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_digits, load_iris, load_wine

from cadgui.data.roles import Roles
from cadgui.data.sources import read_data
from cadgui.data.tables import FeatureTable
from cadgui.files import write_csv
from cadgui.study.audit.checks import audit
from cadgui.study.audit.shortcuts import acquisition_columns, shortcuts


def table(values, labels, names=None, patients=None, columns=None):
    count, width = values.shape
    return FeatureTable(
        names=names or [f"row {row}" for row in range(count)],
        labels=[str(label) for label in labels],
        patients=patients,
        feature_names=columns or [f"f{column}" for column in range(width)],
        values=values.astype(float),
        column_roles={},
        problems=["empty" * int(np.isnan(row).all()) for row in values],
    )


def kinds(found):
    return {finding.kind: finding for finding in found.findings}


def visits(patients, each, noise, width=30, seed=0):
    """Each patient's rows scatter about a point of their own; labels are random by patient."""
    rng = np.random.default_rng(seed)
    owner = rng.permutation(np.arange(patients).repeat(each))
    values = rng.normal(size=(patients, width))[owner] + rng.normal(0, noise, (len(owner), width))
    return values, owner % 2, owner


def same_partition(a, b):
    return len(set(zip(a, b, strict=True))) == len(set(a)) == len(set(b))


def test_copies_are_joined_with_their_patients_and_conflicts_are_named():
    values, labels, _ = visits(40, 1, 0)
    values[3, 0] = np.nan
    values[[10, 21]], labels[[3, 10, 20, 21]] = values[[3, 20]], (0, 0, 0, 1)
    patients = [f"secret{row}" for row in range(40)]
    patients[11], patients[30:32] = patients[10], ["", ""]
    found = audit(table(values, labels, patients=patients))
    assert found.groups[3] == found.groups[10] == found.groups[11]
    assert len(set(found.groups)) == 37
    assert {kind: finding.rows for kind, finding in kinds(found).items()} == {
        "conflicting labels": (20, 21),
        "no patient column": (30, 31),
        "repeated patients": (10, 11),
        "duplicates": (3, 10, 20, 21),
    }
    assert found.findings[0].serious
    assert "secret" not in found.model_dump_json()


def test_a_rounded_copy_is_a_near_duplicate():
    values, labels = load_breast_cancer(return_X_y=True)
    values[100] = [float(f"{value:.2g}") for value in values[7]]
    assert kinds(audit(table(values, labels)))["near duplicates"].rows == (7, 100)


@pytest.mark.parametrize(("patients", "each", "width"), [(56, 20, 54), (30, 2, 12), (20, 5, 3000)])
def test_near_identical_frames_share_a_fold_without_any_patient_column(patients, each, width):
    values, labels, owner = visits(patients, each, 0.05, width)
    found = audit(table(values, labels))
    assert same_partition(found.groups, owner)
    assert "each row is treated as a patient" in kinds(found)["no patient column"].text


@pytest.mark.parametrize(
    "pattern", ["{0:06}_{1:05}_0000.nii", "{2}/P{0}v{1}", "scan{1}-of-P{0}", "{0:04}{1:03}"]
)
def test_a_stem_in_the_names_is_a_patient_only_if_the_values_bear_it_out(pattern):
    values, labels, owner = visits(60, 3, 0.8)
    classes = np.array(["benign", "malignant"])[labels]
    names = [pattern.format(p, row, classes[row]) for row, p in enumerate(owner)]
    assert same_partition(audit(table(values, classes, names)).groups, owner)
    strangers = visits(180, 1, 0)[0] + 2 * labels[:, None]
    assert len(set(audit(table(strangers, classes, names)).groups)) == 180


@pytest.mark.parametrize("load", [load_breast_cancer, load_wine, load_digits, load_iris])
def test_public_tables_of_distinct_cases_are_left_apart(load):
    values, labels = load(return_X_y=True)
    assert len(set(audit(table(values, labels)).groups)) >= len(np.unique(values, axis=0))


@pytest.mark.parametrize("seed", range(3))
def test_rows_that_are_alike_by_chance_or_by_class_are_left_apart(seed):
    rng = np.random.default_rng(seed)
    labels = np.arange(400) % 20 == 0
    for values in (
        rng.integers(3, size=(400, 5)),
        rng.normal(size=(400, 2)) @ rng.normal(size=(2, 10)),
        rng.normal(size=(400, 40)) + 20 * labels[:, None],
        np.ones((400, 3)),
    ):
        assert len(set(audit(table(values, labels)).groups)) == 400


def test_empty_rows_and_tiny_tables():
    values = np.array([[np.nan, np.nan], [1, 2], [np.nan, np.nan]])
    found = audit(table(values, "aba"))
    assert (found.groups, kinds(found)["unreadable"].rows) == ((0, 1, 2), (0, 2))
    assert audit(table(values[:1], "a")).groups == (0,)


def test_a_column_about_the_acquisition_can_be_a_shortcut_but_a_measurement_cannot():
    values, labels, _ = visits(80, 1, 0, width=3)
    values[:, :2] = labels[:, None]
    found = audit(table(values, labels, columns=["Scanner", "size", "age"]))
    assert [(f.auc, "'Scanner'" in f.text) for f in found.findings if f.auc] == [(1, True)]


def test_a_tables_site_column_is_tested_though_it_is_no_feature(tmp_path):
    values, labels, _ = visits(40, 1, 0, width=1)
    lines = [
        f"{value[0]},{'AB'[label]},{label}" for value, label in zip(values, labels, strict=True)
    ]
    (tmp_path / "table.csv").write_text("\n".join(["size,Site,label", *lines]))
    assert "the column 'Site'" in audit(read_data(tmp_path / "table.csv")).findings[0].text


def test_dates_keep_their_order_however_they_are_written():
    (days,) = acquisition_columns(
        {"Study date": ["31/12/2012", "01/01/2019", "15/06/2015"]}
    ).values()
    assert days.ravel().tolist() == [0, 2, 1]


def test_small_sets_raise_no_false_alarms_even_with_many_frames_a_patient():
    rng = np.random.default_rng(0)
    owner = np.arange(16).repeat(10)
    suspects = {str(trial): rng.normal(size=(16, 2))[owner] for trial in range(300)}
    assert len(list(shortcuts(suspects, (owner % 2).astype(str), owner))) <= 1


def test_the_repeated_rows_of_panorama_are_found_from_the_values_alone(real_data):
    data = read_data(real_data / "tables" / "pancreas-panorama.xlsx")
    patients = [name[:6] for name in data.names]
    assert same_partition(audit(data).groups, patients)
    assert same_partition(audit(table(data.values, data.labels)).groups, patients)


def audited(tmp_path, columns, count=60):
    """The audit of a table of noise with these further columns."""
    noise = np.random.default_rng(0).normal(size=(count, 3))
    columns = {"label": np.arange(count) % 2} | dict(zip("abc", noise.T, strict=True)) | columns
    write_csv(tmp_path / "t.csv", [{c: v[i] for c, v in columns.items()} for i in range(count)])
    return audit(read_data(tmp_path / "t.csv"))


ILL = np.arange(60) % 2
SPREAD = np.random.default_rng(1).random(60)
LEAKS = {
    "a code": ILL,
    "a code with two errors": np.where(np.arange(60) < 2, 1 - ILL, ILL),
    "codes in no order": np.where(ILL, 20, np.where(SPREAD > 0.5, 10, 30)),
    "a dose that only the ill get": ILL * (1 + SPREAD),
    "a score": SPREAD - ILL,
    "a value that only the ill have": np.where(ILL, SPREAD, np.nan),
    "text": np.where(ILL, "surgery", np.where(SPREAD > 0.5, "watch", "discharge")),
    "text that only the ill have": [
        f"report {x:.5f}" * ill for x, ill in zip(SPREAD, ILL, strict=True)
    ],
}


@pytest.mark.parametrize("kind", LEAKS)
def test_a_column_that_gives_the_label_away_is_named(tmp_path, kind):
    leak = kinds(audited(tmp_path, {"after": LEAKS[kind]}))["leak"]
    assert ("'after'" in leak.text, leak.serious) == (True, "text" not in kind)
    shuffled = np.random.default_rng(0).permutation(LEAKS[kind])
    assert "leak" not in kinds(audited(tmp_path, {"after": shuffled}))


def test_a_clinical_leak_is_found_among_negative_numbers(tmp_path):
    scores = np.linspace(-30, 10, 60).round(1)
    noise = np.random.default_rng(0).normal(size=60)
    rows = zip(scores, noise, strict=True)
    write_csv(tmp_path / "t.csv", ({"label": "BM"[int(s < -8)], "x": x, "t": s} for s, x in rows))
    table = read_data(tmp_path / "t.csv", Roles(clinical=["t"]))
    assert "'t'" in kinds(audit(table))["leak"].text


def test_good_measurements_and_wide_noise_are_no_leaks():
    assert "leak" not in kinds(audit(table(*load_breast_cancer(return_X_y=True))))
    rng = np.random.default_rng(0)
    for values in rng.normal(size=(12, 5000)), rng.integers(2, size=(12, 2000)):
        assert "leak" not in kinds(audit(table(values, np.arange(12) % 2)))


@pytest.mark.parametrize("column", ["patient", "id"])
@pytest.mark.parametrize(
    "forms",
    [
        ("Mass-Training_P_{:05}_LEFT_CC", "Calc-Test_P_{:05}_RIGHT_MLO_1"),
        ("W{}L", "W{}R"),
        ("CC-{:03}", "MLO-{:03}"),
        ("{:04} links", "{:04} rechts"),
        ("P{:03}", "P{:03}_followup"),
        ("P{:03}-1", "P{:03}-2"),
    ],
)
def test_views_of_one_patient_share_a_fold(tmp_path, column, forms):
    ids = [forms[row % 2].format(row // 2) for row in range(60)]
    assert same_partition(audited(tmp_path, {column: ids}).groups, np.arange(60) // 2)


@pytest.mark.parametrize("form", ["100{}-00{}", "site{}_P{}", "TCGA-5{}-A{}X", "TCGA-AO-A0{}{}"])
def test_patients_of_one_site_stay_apart(tmp_path, form):
    ids = [form.format(row // 6, row % 6 if "TCGA" not in form else row) for row in range(60)]
    assert len(set(audited(tmp_path, {"patient": ids}).groups)) == 60


@pytest.mark.parametrize(
    "columns",
    [
        {"Hospital Number": 4_100_003 + 977 * (np.arange(60) // 2)},
        {"patient": [f"P{row}" * (1 - row % 2) for row in range(60)]},
        {"case": [f"{row // 2}.png" + " #2" * (row % 2) for row in range(60)]},
    ],
    ids=["an unused ID", "merged cells saved as CSV", "two outlines on one image"],
)
def test_other_signs_of_one_patient(tmp_path, columns):
    assert same_partition(audited(tmp_path, columns).groups, np.arange(60) // 2)


def test_a_column_of_candidates_ids_is_no_date(tmp_path):
    ids = [f"C{row // 2 * 7919 % 1000}" for row in range(60)]
    for name in ("hospital_id", "candidate_id"):
        assert any(name in finding.text for finding in audited(tmp_path, {name: ids}).findings)
