import csv
import io
import sys
import zipfile

import numpy as np
import pytest

import cadgui
from cadgui.cli.main import main
from cadgui.files import write_csv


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
