import numpy as np
import pytest

from cadgui.data.clinical import ClinicalColumn, column_text
from cadgui.data.roles import Roles
from cadgui.data.sources import read_data
from cadgui.errors import InputError
from cadgui.files import write_csv


@pytest.fixture
def table(tmp_path):
    rows = [
        {"id": f"c{i}", "label": i % 2, "x": i / 7, "site": i % 3, "Zellen": 200001 + i**3}
        for i in range(20)
    ]
    write_csv(tmp_path / "table.csv", rows)
    return tmp_path / "table.csv"


def test_numbers_and_categories_as_users_type_them():
    ages = ClinicalColumn.of("age", cells := ["61,5", "not available", " 40", "-999"])
    np.testing.assert_equal(ages.encode(cells)[:, 0], [61.5, np.nan, 40, np.nan])
    signs = ClinicalColumn.of("signs", cells := ["Lump", "lump ", "none", "N/A", "pain", "Lump"])
    assert signs.feature_names == ["signs = Lump", "signs = none", "signs = pain"]
    np.testing.assert_equal(signs.encode(cells)[1:4], [[1, 0, 0], [0, 1, 0], [np.nan] * 3])
    assert ClinicalColumn.of("sex", ["F", "M", "f"]).encode(["m", "F"]).tolist() == [[1], [0]]
    assert ClinicalColumn.of("type", ["1", "2.0", "3"] * 2, True).categories == ("1", "2", "3")
    with pytest.raises(InputError, match="not fitted on 'rash'"):
        signs.encode(["rash"])


def test_a_stray_word_among_numbers_and_a_column_of_names_are_refused():
    for oldest in (48, 60):
        cells = [*map(str, range(40, oldest)), ">89"]
        with pytest.raises(InputError, match="'>89' is not a number"):
            ClinicalColumn.of("age", cells).encode(cells)
    with pytest.raises(InputError, match="too many for categories"):
        ClinicalColumn.of("name", [f"person {i}" for i in range(20)])


def test_any_column_can_change_its_role(table):
    assert read_data(table).column_roles["Zellen"] == "not used: looks like an ID"
    roles = Roles(clinical=["zellen"], ignored=["x"]).assigning("Site", "subgroups")
    data = read_data(table, roles)
    assert not data.feature_names and column_text(data, "zellen")[1] == "200002"
    assert [data.column_roles[c] for c in ("Zellen", "site")] == ["clinical feature", "subgroup"]
    assert roles.assigning("X", None).ignored == ()


@pytest.mark.parametrize(
    "roles, message",
    [
        ({"clinical": ["site"], "hold_out": "Site"}, "cannot be a feature too"),
        ({"clinical": ["label"]}, "is the label"),
        ({"comparators": ["reader"]}, "no column 'reader'"),
        ({"clinical": ["xx"]}, "columns include x,"),
    ],
)
def test_a_wrong_role_is_refused(table, roles, message):
    with pytest.raises(InputError, match=message):
        read_data(table, Roles(**roles))


@pytest.mark.parametrize("name", ["Surname", "MRN", "NHS number", "DateOfBirth", "Patient's name"])
@pytest.mark.parametrize("role", ["clinical", "subgroups"])
def test_a_column_that_names_patients_takes_no_role(table, name, role):
    second = table.with_name("more.csv")
    write_csv(second, [{"id": f"c{i}", name: i % 4, "site name": i % 2} for i in range(20)])
    read_data(table, Roles(table=second, ignored=[name], **{role: ["site name"]}))
    with pytest.raises(InputError, match="identifies patients"):
        read_data(table, Roles(table=second, **{role: [name]}))


def test_the_data_keeps_its_own_column_in_any_spelling(table):
    second = table.with_name("more.csv")
    write_csv(second, [{"id": f"c{i}", "X": "other"} for i in range(20)])
    data = read_data(table, Roles(table=second, clinical=["X"]))
    assert column_text(data, "X")[7] == "1.0" and "X" not in data.column_roles


def test_a_second_table_is_joined_by_id_and_not_by_order(table):
    second, rows = table.with_name("more.csv"), [{"ID": f"C{i}", "age": 30 + i} for i in range(19)]
    write_csv(second, rows[::-1])
    roles = Roles(table=second, clinical=["age"])
    assert column_text(read_data(table, roles), "age") == [*map(str, range(30, 49)), ""]
    write_csv(second, [*rows, {"ID": "c3", "age": 80}])
    with pytest.raises(InputError, match="listed as both"):
        read_data(table, roles)


def test_grades_do_not_stop_a_table_from_being_read(tmp_path):
    grades = [2, 3, 3, "4a", 5] * 4
    write_csv(tmp_path / "t.csv", [{"x": i / 7, "birads": g} for i, g in enumerate(grades)])
    assert read_data(tmp_path / "t.csv").column_roles["birads"] == "not used: text"


def test_a_manifest_may_have_many_clinical_columns(tmp_path):
    clinical = {f"lab{k}": k / 7 for k in range(15)}
    (tmp_path / "a.png").touch()
    write_csv(tmp_path / "cases.csv", [{"image": "a.png"} | clinical])
    assert read_data(tmp_path / "cases.csv", Roles(clinical=list(clinical))).cases
