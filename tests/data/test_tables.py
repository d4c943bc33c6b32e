import gzip

import numpy as np
import openpyxl
import pytest
from sklearn.datasets import load_breast_cancer

from cadgui.column_names import match_columns
from cadgui.data.roles import Roles
from cadgui.data.sources import read_data
from cadgui.errors import InputError
from cadgui.files import write_csv

CLEAN = "id,label,area,roundness\n007,bénin,1234.5,0.25\n7,malin,980,\n012,bénin,1001,-0.125\n"
VALUES = [[1234.5, 0.25], [980, np.nan], [1001, -0.125]]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
SAVED_AS = {
    "clean": CLEAN,
    "Windows": CLEAN.replace("\n", "\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "padded": CLEAN.replace(",", " , "),
    "European": EUROPEAN,
    "European thousands": EUROPEAN.replace("1234,5", "1.234,5").replace("1001", "1.001"),
    "French thousands": EUROPEAN.replace("1234,5", "1\xa0234,5"),
    "English thousands": CLEAN.replace("1234.5", '"1,234.5"').replace("1001", '"1,001"'),
    "separator hint": "sep=;\n" + EUROPEAN,
    "titles": "Lesions of 2024,,,\n,,,\n" + CLEAN,
    "totals": CLEAN + ",,,\nTotal,,3215.5,0.125\n",
    "empty edges": "".join(f",{line},\n" for line in CLEAN.splitlines()),
    "header twice": CLEAN.replace("012", "id,label,area,roundness\n012"),
    "missing in words": CLEAN.replace("980,", "980,N/A"),
    "missing in Spanish": CLEAN.replace("980,", "980,#¡DIV/0!"),
    "missing in German": EUROPEAN.replace("980;", "980;#NV"),
    "missing as a code": CLEAN.replace("980,", "980,-999"),
    "class in capitals": CLEAN.replace("012,bénin", "012,Bénin "),
    "units": CLEAN.replace("007", ",,mm2,-\n007"),
    "percent": CLEAN.replace("0.25", "25%"),
}


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **roles):
        (tmp_path / "table.csv").write_bytes(text.encode(encoding))
        return read_data(tmp_path / "table.csv", Roles(**roles))

    return read


def assert_clean(table):
    assert table.names == ["007", "7", "012"]
    assert table.labels == ["bénin", "malin", "bénin"]
    assert table.feature_names == ["area", "roundness"]
    assert np.array_equal(table.values, VALUES, equal_nan=True)


@pytest.mark.parametrize("form", SAVED_AS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_table_however_it_is_saved(read, form, encoding):
    assert_clean(read(SAVED_AS[form], encoding))


def test_packed_text_and_workbooks(tmp_path):
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    assert_clean(read_data(tmp_path / "a.csv.gz"))
    book = openpyxl.Workbook()
    book.active.append(["About these data"])
    sheet = book.create_sheet("Data")
    rows = [
        ["007", "bénin", 1234.5, 0.25],
        [7, "malin", 980, None],
        ["012", "bénin", 1001, "-0.125"],
    ]
    for row in [["id", "label", "area", "roundness"], *rows]:
        sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    assert_clean(read_data(tmp_path / "a.xlsx"))
    book.copy_worksheet(sheet)
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="same columns"):
        read_data(tmp_path / "a.xlsx")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("980", "98O"), "In column 'area', '98O' on line 3 is not a number"),
        (CLEAN.replace("1234.5", "1234,5"), "Line 2 has more cells than the header"),
        ("image,box,label\na.png,1,2,8,9,B\n", "Line 2 has more cells than the header"),
        (CLEAN.replace("1001,", ""), "Line 4 has 3 cells"),
        (CLEAN.replace("007,", '007,"'), "quotation mark on line 2"),
        (CLEAN.replace("roundness", "area"), "More than one column is called 'area'"),
        (CLEAN.replace("roundness", "target").replace("label", "class"), "--label"),
        ("id;label;area\na;B;1,234\nb;M;2,345\n", "'1,234' on line 2 could be a decimal or"),
        ("patient,label,a\n1.23E+11,B,1\n1.23E+11,M,2\n", "rounded the ID"),
        ("id,label,area\n", "no rows"),
        ("", "empty"),
        ("a," * 100_001 + "\n", "limit"),
    ],
    ids=lambda text: text[-20:],
)
def test_a_doubtful_table_names_its_cause(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_ids_and_bookkeeping_never_become_features(read):
    header = ",Patient ID,Diagnosis,diagnostics_Size,hospital_id,fold,counter,sex,glcm_Id,age"
    rows = [
        f"{i},{900 - i // 2},{i % 2},{i * i},{i % 3},{i % 5},{i + 1},F,0.{i},{50 + i % 7}"
        for i in range(12)
    ]
    table = read("\n".join([header, *rows]))
    assert table.feature_names == ["glcm_Id", "age"]
    assert table.patients[:3] == ["900", "900", "899"]
    assert table.column_roles["Diagnosis"] == "label"
    assert table.column_roles["sex"] == "not used: text"


def test_named_roles_and_a_patient_pattern(read):
    text = "scan,grade,label,a\nP01_left,1,0,0.5\nP01_right,2.0,1,0.7\nP02_left,2,1,0.1\n"
    table = read(text, label="Grade", patient="scan", patient_pattern=r"P(\d+)_")
    assert (table.labels, table.patients) == (["1", "2", "2"], ["01", "01", "02"])
    assert table.feature_names == ["a"]
    with pytest.raises(InputError, match="finds nothing in 'P01_right'"):
        read(text, patient_pattern="left")
    with pytest.raises(InputError, match="no column 'stage'"):
        read(text, label="stage")


def test_a_repeated_id_is_one_patient(read):
    assert read("id,label,a\nx,B,1\nx,M,2\ny,B,3\n").patients == ["x", "x", "y"]


def test_labels_from_a_second_table_are_joined_by_id(read, tmp_path):
    (tmp_path / "labels.csv").write_text("class,id\nM,7\nB,007\nB,99\n")
    table = read("id,a\n007,1.5\n7,2.5\n8,3.5\n", label=str(tmp_path / "labels.csv"))
    assert table.labels == ["B", "M", ""]


def test_row_names_as_r_writes_them(read):
    table = read('"label" "a" "b"\n"s1" "B" 1.5 2\n"s2" "M" 2.5 3\n"s3" "M" 0.5 1\n')
    assert (table.names, table.labels) == (["s1", "s2", "s3"], ["B", "M", "M"])
    assert table.values[:, 0].tolist() == [1.5, 2.5, 0.5]


@pytest.mark.parametrize("case", ["a.png", "=cmd"])
def test_extracted_features_read_back(tmp_path, case):
    common = {"patient": "-01", "label": "benign"}
    rows = [
        {"case": "b.png", **common, "status": "error", "reason": "The file is empty."},
        {"case": case, **common, "status": "ok", "reason": "", "mean": -1.5e-7, "glcm_id": 0.4},
    ]
    write_csv(
        tmp_path / "a.csv", [row | {f"f{i}": row.get("mean") for i in range(9)} for row in rows]
    )
    table = read_data(tmp_path / "a.csv")
    assert (table.names, table.patients) == (["b.png", case], ["-01", "-01"])
    assert table.values[1, -2:].tolist() == [-1.5e-7, 0.4]
    assert table.problems == ["The file is empty.", ""]


def test_a_table_that_names_its_images_is_still_a_table(read):
    names, values = ",".join(f"original_{i}" for i in range(14)), ",1.5" * 14
    assert read(f"Image,Mask,label,{names}\n/x/a.nii,/x/m.nii,B{values}\n").values.shape == (1, 14)
    assert read("file,label,a,b,c\na.png,B,1,2,3\n").values.shape == (1, 3)
    assert len(read("image,label,age,size,birads\na.png,B,1,2,3\n").cases) == 1


def test_numbered_columns_with_a_label_are_not_a_thermal_matrix(read):
    rows = [",".join(f"30.{i}{j}" for j in range(12)) + f",{i % 2}" for i in range(10)]
    table = read("\n".join([",".join(map(str, range(12))) + ",label", *rows]))
    assert (table.values.shape, table.labels[:2]) == ((10, 12), ["0", "1"])


def test_a_table_without_a_header(read):
    table = read("".join(f"{i * 7 + 1000},{i / 8},{'ab'[i % 2]},{i % 3}\n" for i in range(12)))
    assert (len(table.names), table.names[0], table.labels[:2]) == (12, "1000", ["a", "b"])
    assert table.feature_names == ["column 2", "column 4"]


@pytest.mark.parametrize("name", ["wdbc.data", "wdbc-kaggle.csv"])
def test_wdbc_equals_scikit_learns_copy(real_data, name):
    table, reference = read_data(real_data / "tables" / name), load_breast_cancer()
    matches = match_columns(reference.feature_names.tolist(), table.feature_names)
    assert list(map(matches.get, reference.feature_names)) == table.feature_names
    assert np.allclose(table.values, reference.data)
    assert table.labels == ["MB"[target] for target in reference.target]


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("pancreas-panorama.xlsx", (1262, 107)),
        ("worc-gist.csv.gz", (245, 1015)),
        ("colon-alon.csv.gz", (62, 2000)),
        ("breast-west.csv.gz", (49, 7129)),
    ],
)
def test_public_tables_have_their_published_size(real_data, name, shape):
    table = read_data(real_data / "tables" / name)
    assert table.values.shape == shape
    assert len(set(table.labels)) == 2


ROWS = [f"c{i},{'BM'[i // 4]},{i}.5" for i in range(8)]


@pytest.mark.parametrize(
    "totals",
    ["Total,B,8", "Subtotal,,8", ",B Total,8", "Mean (n = 4),B,2", "Mean,,2\nSD,,1\nMax,,3.5"],
)
def test_totals_are_left_out_wherever_they_stand(read, totals):
    table = read("\n".join(["id,label,a", *ROWS[:4], totals, *ROWS[4:], totals]))
    assert table.names == [f"c{i}" for i in range(8)]
    assert "totals or repeated headers: 6, " in table.notes[0]


def test_names_and_classes_that_resemble_totals_are_cases(read):
    assert read("label,a\nPR,1.5\nSD,2.5\nPR,0.5\nSD,3.5\n").labels == ["PR", "SD"] * 2
    assert read("name,a\nEva,1.5\nIda,2.5\nMax,3.5\n").names[-1] == "Max"
    assert len(read("density,a\n" + "high,1.5\nhigh,1.5\naverage,2.5\n" * 4).names) == 12


@pytest.mark.parametrize("word", ["not available", "Unknown", "not done", "n.d.", "#REF!"])
def test_words_for_a_missing_value_are_read_as_one_and_named(read, word):
    table = read(f"label,age,a\nB,51,0.5\nM,{word},0.5\n{word},{word},0.5\n")
    assert (table.labels, np.isnan(table.values[:, 0]).tolist()) == (["B", "M", ""], [0, 1, 1])
    assert table.notes == (f"Read as missing: 2 values ({word!r}).",)


@pytest.mark.parametrize(
    "text",
    [
        "image,spacing_mm,label,patient,notes\na.png,0.5,B,P1\nb.png,1,5,M,P2\n",
        "image,spacing_mm,label,patient,notes\na.png,0.5,0,P1\nb.png,1,5,1,P2\n",
        "image,spacing_mm,label,notes\na.png,0,5,benign\nb.png,1,5,malignant\n",
        "image,spacing_mm,label,notes\na.png,0.5,B,\nb.png,1,5,B\n",
        "image,label,spacing_mm,notes\na.png,B,0.5,\nb.png,M,1,5,\n",
        "id,label,a,b\nx,B,0.5,1.5\ny,M,1,5,\n",
    ],
)
def test_a_decimal_comma_never_shifts_a_row(read, text):
    with pytest.raises(InputError, match=",5 seems to be one number"):
        read(text)


def test_a_row_with_notes_where_others_stop_is_not_shifted(read):
    data = read("image,spacing_mm,label,patient,notes\na.png,0.5,0,P1\nb.png,1,1,P2,large\n")
    assert (data.labels, data.patients) == (["0", "1"], ["P1", "P2"])


def test_pyradiomics_label_is_the_value_in_the_mask(read):
    text = "ID,Label,outcome,original_glcm_Id\na,1,B,0.5\nb,2,M,0.25\nc,2,B,0.75\n"
    table = read(text)
    assert (table.labels, table.feature_names) == (["B", "M", "B"], ["original_glcm_Id"])
    assert read(text, label="Label").labels == ["1", "2", "2"]
    with pytest.raises(InputError, match="Both 'label' and 'outcome'"):
        read(text.replace("Label", "label"))
    coded = read(text.replace("a,1", "a,0"))
    assert coded.labels == ["0", "2", "2"]
    assert coded.notes == ("The label is 'Label'. If it is 'outcome', name that with --label.",)


@pytest.mark.parametrize(
    "label, encoding", [("норма", "cp1251"), ("良性", "gbk"), ("łagodny lub złośliwy", "cp1250")]
)
def test_another_code_page_is_refused_rather_than_garbled(read, label, encoding):
    text = CLEAN.replace("bénin", label)
    assert read(text).labels[0] == label
    with pytest.raises(InputError, match="Save it as UTF-8"):
        read(text, encoding)


def test_western_accents_are_not_taken_for_another_code_page(read):
    label = "lesão Größe ¿qué? æði 5 mm³ml"
    assert read(CLEAN.replace("bénin", label), "cp1252").labels[0] == label


def test_999_is_missing_only_far_from_the_other_values(read):
    rows = [f"{30.5 + i},{500.5 + 70 * i}" for i in range(12)]
    table = read("\n".join(["age,area", "999,999", *rows]))
    np.testing.assert_array_equal(table.values[0], [np.nan, 999])
    assert "'999'" in table.notes[0]
    assert read("age,area\n999,999").values.tolist() == [[999, 999]]


def test_a_pyradiomics_table_of_few_features_is_no_manifest(read):
    header = "Image,Mask,original_ngtdm_Busyness,original_shape2D_Perimeter,outcome"
    table = read(f"{header}\n/a/ct.nrrd,/a/m.nrrd,0.5,31.5,yes\n/b/ct.nrrd,/b/m.nrrd,0.7,20,no")
    assert table.values.tolist() == [[0.5, 31.5], [0.7, 20]]


@pytest.mark.parametrize("rows, scales", [(60, [1] * 10), (20, [1, 50, 0.1, 8] * 8)])
def test_bare_numbers_that_no_camera_wrote_are_a_table(read, rows, scales):
    values = (np.random.default_rng(0).normal(size=(rows, len(scales))) * scales).round(3)
    table = read("\n".join(",".join(map(str, row)) for row in values))
    np.testing.assert_array_equal(table.values, values)
