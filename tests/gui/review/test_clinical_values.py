import csv

from PySide6.QtTest import QTest

from cadgui.data.sources import read_data
from cadgui.files import write_csv
from cadgui.gui.widgets.forms import Choice, TextField
from cadgui.learn.arms import Arm
from cadgui.model.storage import save_model
from cadgui.progress import silent
from cadgui.review.exports import export_masks
from cadgui.study.final_model import build_model
from cadgui.study.preparing import prepare
from cadgui.workflows.diagnose import assess_all
from cadgui.workflows.phantoms import write_ultrasound_phantoms
from tests.datasets import quick_plan
from tests.gui.mouse import LEFT


def test_the_reader_or_the_manifest_gives_the_values_that_a_model_needs(reader, tmp_path):
    manifest = write_ultrasound_phantoms(tmp_path / "scans", 12)
    with manifest.open() as file:
        rows = list(csv.DictReader(file))
    more = [{"age": 40 + i + 25 * (i % 2), "lump": ("no", "yes")[i % 3 == 0]} for i in range(12)]
    write_csv(manifest, map(dict.__or__, rows, more))
    arm = Arm(classifier="logistic", columns=["clinical"])
    plan = quick_plan(arm, data=manifest, roles={"clinical": ["age", "lump"]})
    model = build_model(arm, plan, prepare(plan), "clinical", {}, "")
    save_model(model, tmp_path / "clinical.cadmodel")
    reader.drop(manifest.parent / rows[0]["image"], manifest.parent / rows[0]["mask"])
    reader.page.use_model(tmp_path / "clinical.cadmodel")
    reader.wait()
    assert reader.tab.title.text() == "Clinical values needed"
    assert reader.tab.clinical.isVisible() and reader.tab.isAncestorOf(reader.tab.clinical)

    for age in (70, 45):
        QTest.mouseClick(reader.tab.clinical, LEFT)
        form = reader.form()
        form.findChild(TextField).put("old")
        QTest.mouseClick(form.button, LEFT)
        assert "'old' is not a number" in form.banner.text()
        form.findChild(TextField).put(str(age))
        form.findChild(Choice).put("yes")
        reader.confirm()
        expected = model.assess({"age": age, "lump": "yes"})
        assert reader.current.lesion.assessment.probabilities == expected.probabilities

    reader.drop(manifest)
    assert reader.current.lesion.assessment.probabilities == expected.probabilities
    reader.press("PgDown")
    expected = model.assess(more[1])
    assert reader.current.lesion.assessment.probabilities == expected.probabilities
    QTest.mouseClick(reader.tab.clinical, LEFT)
    assert reader.form().findChild(TextField).value() == str(more[1]["age"])
    reader.confirm()

    masks = export_masks(tmp_path / "out", [reader.current.review], identifiers=True)
    [again] = assess_all(read_data(masks / "cases.csv"), model, silent)
    assert again.probabilities == expected.probabilities
