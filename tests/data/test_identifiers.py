import numpy as np
import pytest

from cadgui.data.sources import read_data
from cadgui.files import write_csv

COUNT = 40


def whole(low, high):
    return lambda rng: rng.integers(low, high, COUNT)


def dates(form):
    parts = whole(1935, 1995), whole(1, 13), whole(1, 29)
    return lambda rng: [form.format(*day) for day in zip(*(p(rng) for p in parts), strict=True)]


@pytest.fixture
def read(tmp_path):
    def read(columns, seed=0):
        rng = np.random.default_rng(seed)
        columns = {"a": rng.normal(size=COUNT)} | {c: make(rng) for c, make in columns.items()}
        write_csv(tmp_path / "t.csv", [{c: v[i] for c, v in columns.items()} for i in range(COUNT)])
        return read_data(tmp_path / "t.csv")

    return read


IDENTIFIERS = {
    "Hospital Number": whole(10**7, 10**8),
    "HospitalNo.": whole(100, 900),
    "Chart #": whole(1000, 9000),
    "NHS No (new)": whole(9 * 10**9, 10**10),
    "Phone": whole(7 * 10**9, 8 * 10**9),
    "ZIP": whole(1000, 9999),
    "Fallnummer": whole(10**5, 10**8),
    "NHC": whole(10**4, 10**5),
    "UR": lambda rng: [f"{n:06}" for n in whole(1, 5000)(rng)],
    "Akte": lambda rng: [f"{n}.0" if n % 9 else "" for n in whole(10**6, 10**7)(rng)],
    "Dossier": lambda rng: whole(10**6, 10**7)(rng)[:10].repeat(4),
    "Record": lambda rng: [n if n % 5 else f"X{n}" for n in whole(10**5, 10**6)(rng)],
    "Lfd": lambda rng: rng.permutation(COUNT) + 1,
    "DOB": whole(9000, 33000),
    "Year of birth": whole(1935, 1995),
    "Date of surgery": lambda rng: rng.uniform(43000, 45000, COUNT),
    "Geburtstag": dates("{0}{1:02}{2:02}"),
    "nacimiento": dates("{2}{1:02}{0}"),
    "SPSS": lambda rng: 86400 * whole(130_000, 150_000)(rng),
    "Acquired": lambda rng: 20200101 + whole(0, 28)(rng) + whole(80000, 170000)(rng) / 1e6,
    "Two sites": lambda rng: whole(10**5, 15 * 10**4)(rng) + 10**8 * (np.arange(COUNT) < 8),
    "Aktennummer": whole(1000, 9000),
    "住院号": whole(1000, 9000),
    "fecha_nac": whole(5000, 33000),
    "redcap_repeat_instance": whole(1, 4),
    "T2_diagnostics_Mask-original_VoxelNum": whole(100, 900),
    "ADC general_info_VolumeNum": whole(1, 4),
}
MEASUREMENTS = {
    "age": whole(30, 90),
    "original_firstorder_Energy": whole(10**8, 10**9),
    "shape_area_px": whole(10**6, 3 * 10**6),
    "VoxelNum": whole(10**4, 10**5),
    "Number of nodules": whole(1, 200),
    "lymph node number": whole(0, 30),
    "shape_euler_number": whole(-300, 2),
    "Platelets": whole(150_000, 450_000),
    "Thrombozyten": lambda rng: 1000 * whole(150, 450)(rng),
    "Viruslast": lambda rng: rng.lognormal(13, 2, COUNT).round(),
    "numero de leucocitos": whole(4000, 11000),
    "Birth weight": whole(2500, 4500),
    "Age at first birth": whole(18, 40),
    "mobile": whole(0, 2),
    "glcm_Id": lambda rng: rng.random(COUNT),
    "NHS": lambda rng: rng.normal(800, 90, COUNT),
    "Zellen (per ml)": whole(10**6, 10**7),
    "f7": whole(10**6, 10**7),
}


@pytest.mark.parametrize("seed", range(10))
def test_identifiers_are_left_out_and_measurements_kept(read, seed):
    assert read(IDENTIFIERS | MEASUREMENTS, seed).feature_names == ["a", *MEASUREMENTS]


def test_each_is_given_its_reason(read):
    table = read({name: IDENTIFIERS[name] for name in ("Hospital Number", "NHC", "DOB")})
    assert list(table.column_roles.values())[1:] == [
        "not used: identifier",
        "not used: looks like an ID",
        "not used: date",
    ]
    assert "'NHC'. To keep a measurement, name it with --with" in table.notes[0]


def test_a_matrix_of_counts_is_kept(read):
    genes = dict.fromkeys((f"ACT{letter}" for letter in "ABCDEFGHIJKL"), whole(10**5, 10**6))
    assert read(genes | {"Lab no": whole(10**5, 10**6)}).feature_names == ["a", *genes]


def test_a_saved_model_still_gets_a_column_that_it_learnt_from(read):
    table = read({"NHC": lambda _: 10_001 + 7 * np.arange(COUNT), "note": lambda _: "x" * COUNT})
    wider = table.including(["nhc", "a", "note"])
    assert (wider.feature_names, wider.values[1, 1]) == (["a", "NHC"], 10_008)
