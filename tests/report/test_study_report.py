from dataclasses import replace
from xml.etree import ElementTree

import pytest
from PIL import Image
from sklearn.metrics import roc_auc_score

from cadgui.errors import InputError
from cadgui.learn.arms import SearchSettings
from cadgui.report.checklists import CHECKLISTS, answered
from cadgui.report.figures import export_figures
from cadgui.report.methods import methods_paragraph
from cadgui.report.study_report import write_study_report

AWKWARD = ("<b>x</b>", "$x^$", "=1+1", "_a&b", "рак", "良性")


@pytest.fixture
def report(tmp_path, pdf_text):
    def pages(results):
        write_study_report(results, tmp_path / "report.pdf")
        return pdf_text(tmp_path / "report.pdf")

    return pages


def test_it_gives_every_figure_and_no_identifier(make_results, report, tmp_path):
    results = make_results(arms=3)
    text = " ".join(report(results))
    for arm in results.arms:
        assert all(str(estimate) in text for estimate in arm.metrics.values())
    assert f"Highest AUC: {results.best.name}" in text
    assert "no detectable difference" in text and "Dates tell." in text
    assert "ptimistic" not in text
    assert "SECRET" not in text and b"SECRET" not in (tmp_path / "report.pdf").read_bytes()


def test_it_says_what_became_of_each_column(make_results, report):
    results = make_results(arms=1)
    about = results.dataset.description.model_copy(
        update={"column_roles": {"<b>NHS No": "not used: identifier"}, "recipe": None}
    )
    text = " ".join(report(replace(results, dataset=replace(results.dataset, description=about))))
    assert f"Features: {about.feature_names[0]}" in text
    assert "Not used: identifier: <b>NHS No" in text


def test_forty_optimistic_arms_with_awkward_names(make_results, report):
    results = make_results(40, classes=AWKWARD, names=AWKWARD, optimistic=True, repeats=2)
    pages = report(results)
    assert all("These figures are not held out" in page for page in pages)
    text = " ".join(pages)
    assert "held-out" not in text.lower()
    assert all(arm.name in text for arm in results.arms)


def test_an_unfinished_study_says_so(make_results, report):
    results = make_results(arms=1)
    begun = replace(results.arms[0], folds=results.arms[0].folds[:1], complete=False)
    pages = report(replace(results, arms=(begun,), best=None, quoted={}))
    assert all("Unfinished study" in page for page in pages)
    assert "arm 0 (only 1 fold)" in " ".join(pages)
    with pytest.raises(InputError, match="No fold has finished"):
        report(replace(results, arms=()))


def test_figures_come_in_three_formats_and_keep_their_text(make_results, tmp_path):
    paths = export_figures(make_results(names=AWKWARD[1:], optimistic=True), tmp_path)
    assert sorted(paths) == sorted(tmp_path.glob("*.[sp]*")) and len(paths) == 11 * 3
    texts = {
        path.stem: " ".join(ElementTree.parse(path).getroot().itertext())
        for path in tmp_path.glob("*.svg")
    }
    assert all("Optimistic protocol" in text for text in texts.values())
    assert "$x^$" in texts["roc"] and "=1+1" in texts["roc"]
    assert "search cost" in texts["convergence-select"]
    assert "accuracy" not in texts["convergence-select"].lower()
    assert round(Image.open(tmp_path / "roc.png").info["dpi"][0]) == 300


def test_the_methods_follow_what_was_run(make_results):
    search = SearchSettings(evaluations=1234, inner_folds=4, cost="weighted", cost_weight=0.7)
    text = methods_paragraph(make_results(seed=17, repeats=2, decision=0.9, search=search))
    for fact in (
        "60 cases (30 benign and 30 malignant) from 30 patients",
        "1,234 evaluations",
        "weighted error (0.7 on false negatives) over 4 inner folds",
        "3-fold cross-validation, repeated 2 times",
        "90% sensitivity",
        "seed 17",
        "selected by binary grey wolf optimisation (bGWO2). Cases were classified by a support",
        "Python 3.11.7",
    ):
        assert fact in text
    assert "nested" not in methods_paragraph(make_results(optimistic=True))
    assert "threshold" not in methods_paragraph(make_results(classes=("a", "b", "c")))


def test_each_of_three_classes_has_its_own_auc(make_results):
    results = make_results(arms=1, classes=("a", "b", "c"))
    labels, (p,) = results.best.predictions.labels, results.best.predictions.probabilities
    aucs = [metrics["auc"].value for metrics in results.class_metrics["arm 0"]]
    assert aucs == pytest.approx([roc_auc_score(labels == c, p[:, c]) for c in range(3)])


def test_the_checklists_leave_open_what_only_the_authors_know(make_results):
    clear, metrics = (answered(each, make_results(), None) for each in CHECKLISTS)
    assert (len(clear), len(metrics)) == (58, 30)
    assert "Ethics" in clear[7][1] and not clear[7][2]
    assert "3-fold" in clear[14][2] and metrics[26][1:] == (
        "External testing",
        "Not done in this study.",
    )
