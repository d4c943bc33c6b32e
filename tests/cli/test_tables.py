import csv
import io
import sys
import zipfile

import numpy as np
import pytest

import cadgui
from cadgui.cli.main import main
from cadgui.files import write_csv
from cadgui.learn.arms import Arm
from cadgui.model.storage import save_model
from cadgui.study.final_model import build_model
from tests.datasets import planted, quick_plan


def succeed(*arguments):
    with pytest.raises(SystemExit, match="0"):
        main(list(map(str, arguments)))


def test_a_study_lists_its_columns_and_its_model_holds_no_identifier(tmp_path, capsys):
    rng = np.random.default_rng(0)
    numbers = rng.integers(10**7, 10**8, 30)
    rows = [
        {"label": i % 2, "size": rng.normal(i % 2), "Hospital Number": number}
        for i, number in enumerate(numbers)
    ]
    write_csv(tmp_path / "t.csv", rows)
    quick = "--select", "none", "--folds", 2, "--inner-folds", 2, "--jobs", 1
    succeed("study", tmp_path / "t.csv", "--out", tmp_path / "S", *quick)
    assert "features: size\n  not used: identifier: Hospital Number" in capsys.readouterr().err
    assert cadgui.load_model(tmp_path / "S/model.cadmodel").feature_names == ("size",)
    with zipfile.ZipFile(tmp_path / "S/model.cadmodel") as model:
        content = b"".join(map(model.read, model.namelist()))
    assert not any(b"%d" % n in content or np.float64(n).tobytes() in content for n in numbers)


def test_redirected_output_holds_any_name(tmp_path, monkeypatch):
    values = np.random.default_rng(0).normal(size=(20, 6))[[*range(20), 0]]
    rows = [{"id": f"Łucja{i}"} | dict(zip("abcdef", v, strict=True)) for i, v in enumerate(values)]
    write_csv(tmp_path / "t.csv", rows)
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(file := io.BytesIO(), "cp1252"))
    succeed("audit", tmp_path / "t.csv")
    assert "Łucja0, Łucja20" in file.getvalue().decode()


@pytest.mark.parametrize(("name", "encoding"), [("Zoe", "ascii"), ("Zoë", "utf-8-sig")])
def test_only_a_file_that_excel_would_garble_has_a_byte_order_mark(tmp_path, name, encoding):
    write_csv(tmp_path / "a.csv", [{"case": name}])
    assert (tmp_path / "a.csv").read_bytes() == f"case\r\n{name}\r\n".encode(encoding)
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.DictReader(file)) == [{"case": name}]


@pytest.fixture
def diagnosed(tmp_path, run):
    """The outcome and the rows of `diagnose` on a model's training table, with cells changed."""
    data = planted(rows=30, width=4)
    arm = Arm(selector="ig", selector_parameters={"features": 2})
    model = build_model(arm, quick_plan(), data, "test", {}, "")
    assert model.selected == ("f0", "f1")
    save_model(model, tmp_path / "m.cadmodel")

    def diagnose(changes, values=data.values):
        rows = [dict(zip(model.feature_names, row, strict=True)) for row in values]
        for (row, column), cell in changes.items():
            rows[row][column] = cell
        write_csv(tmp_path / "t.csv", [{"id": f"c{i}"} | row for i, row in enumerate(rows)])
        out = tmp_path / "out.csv"
        done = run("diagnose", tmp_path / "t.csv", "--model", tmp_path / "m.cadmodel", "--out", out)
        return done, out.exists() and list(csv.DictReader(out.read_text("utf-8-sig").splitlines()))

    return diagnose


def test_a_word_among_numbers_costs_only_its_row_and_only_if_the_model_needs_it(diagnosed):
    _, clean = diagnosed({})
    done, rows = diagnosed({(0, "f0"): "see note", (4, "f1"): "<0.5", (7, "f3"): "pending"})
    assert done.status == 0
    assert [i for i, row in enumerate(rows) if row != clean[i]] == [0, 4]
    assert [(rows[i]["status"], rows[i]["seen"]) for i in (0, 4)] == [("cannot assess", "")] * 2
    assert "In column 'f1', '<0.5' on line 6 is not a number" in rows[4]["reason"]


def test_a_short_tables_word_is_named_though_it_fills_the_column(diagnosed):
    _, rows = diagnosed({(0, "f1"): "high", (1, "f1"): "low"}, np.full((3, 4), 0.5))
    assert [row["status"] for row in rows] == ["cannot assess", "cannot assess", "ok"]
    assert "'high' on line 2 is not a number" in rows[0]["reason"]


def test_commas_that_could_be_thousands_still_stop_the_whole_table(diagnosed):
    done, rows = diagnosed({(0, "f0"): "see note", (1, "f0"): "1,234"}, np.ones((5, 4), int))
    assert done.status and not rows and "could be a decimal or thousands" in done.err
