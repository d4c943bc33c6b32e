import csv

from sklearn.datasets import load_breast_cancer

from cadgui.data.sources import read_data
from cadgui.imaging.reading import read_image
from cadgui.model.storage import load_model
from cadgui.workflows.demo import prepare_demo, run_demo
from cadgui.workflows.diagnose import diagnose


def test_the_demo_is_prepared_once_and_mended_if_a_part_goes(tmp_path):
    demo = prepare_demo(tmp_path)
    written = demo.phantoms.stat().st_mtime_ns
    assert prepare_demo(tmp_path).phantoms.stat().st_mtime_ns == written
    demo.table.unlink()
    table = read_data(prepare_demo(tmp_path).table)
    assert (table.values == load_breast_cancer().data).all()
    assert list(table.labels).count("malignant") == 212
    assert {read_image(path).modality for path in demo.cases[-1].iterdir()} == {"CT", "MR", "US"}
    summary = diagnose(demo.table, load_model("wdbc"), tmp_path / "assessments.csv")
    assert {case.status for case in summary.statuses} == {"ok"}


def test_without_a_display_it_assesses_and_runs_a_study(tmp_path):
    results = run_demo(folder=tmp_path)
    rows = list(csv.DictReader((results / "phantoms.csv").read_text("utf-8-sig").splitlines()))
    assert {row["verdict"] for row in rows} == {"benign", "malignant"}
    assert (results / "wdbc-study" / "report.pdf").is_file()
