"""What a study assumed or could not do reaches the terminal, report, tables and card."""

import numpy as np
import pytest
from pypdf import PdfReader

from cadgui.cli.study_output import print_results
from cadgui.data import loading
from cadgui.learn.arms import Arm
from cadgui.model.storage import load_model
from cadgui.report.methods import methods_paragraph
from cadgui.study.cautions import cautions, data_cautions
from cadgui.study.storage import load_results
from cadgui.workflows.phantoms import write_ultrasound_phantoms
from cadgui.workflows.study import run_study
from tests.datasets import planted, quick_plan


def everywhere(results, capsys):
    print_results(results)
    pages = PdfReader(results.folder / "report.pdf").pages
    places = [
        capsys.readouterr().out,
        " ".join(page.extract_text() for page in pages),
        (results.folder / "warnings.csv").read_text(encoding="utf-8-sig"),
        " ".join(load_model(results.model_path).card.notes),
    ]
    return [" ".join(text.split()) for text in places]


def test_an_images_warning_is_passed_on_without_its_files_name(tmp_path, capsys, monkeypatch):
    def read_with_a_note(files):
        return read(files).replace(notes=(f"The unit of {files[0].name} was guessed.",))

    read = loading.read_image
    monkeypatch.setattr(loading, "read_image", read_with_a_note)
    manifest = write_ultrasound_phantoms(tmp_path / "images", 12, 7700)
    for _ in range(2):  # The second time, from the cache.
        run_study(quick_plan(data=manifest), tmp_path / "study", jobs=1)
    for text in everywhere(load_results(tmp_path / "study"), capsys):
        assert "In 12 of 12 cases: The unit of a file was guessed." in text


def test_an_unreachable_target_is_reported_as_unreached(tmp_path, capsys):
    results = run_study(quick_plan(decision=0.99), tmp_path, jobs=1, dataset=planted())
    for text in [*everywhere(results, capsys), methods_paragraph(results)]:
        assert "99% sensitivity cannot be reached" in text and "at most 95.2%" in text


def test_whatever_was_filled_in_or_cut_down_is_said(tmp_path):
    dataset = planted(rows=12)
    dataset.values[:3, 2], dataset.values[:, 3] = np.nan, 1
    arms = (
        Arm(classifier="knn", classifier_parameters={"k": 50}),
        Arm(tuner="pso", classifier_parameters={"C": 1, "gamma": 1}),
    )
    results = run_study(quick_plan(*arms, folds=10), tmp_path, jobs=1, dataset=dataset)
    said = " ".join(cautions(results))
    for words in ("3 of 12 cases", "never vary", "there are 6", "than k", "nothing to tune"):
        assert words in said
    for arm in results.arms:
        balanced = (arm.metrics["fnr"].value + arm.metrics["fpr"].value) / 2
        assert results.verdict_cost(arm) == pytest.approx(balanced)


def test_sizes_without_a_scale_are_not_said_to_be_imputed():
    dataset = planted()
    dataset.values[:, 0] = np.nan
    (caution,) = data_cautions(dataset)
    assert "no effect: 1 of" in caution
