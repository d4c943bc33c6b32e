from dataclasses import replace
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.figure import Figure
from skimage.color import deltaE_cie76, rgb2lab, rgb2xyz

from cadgui.report.figures import export_figures, figure_files, panels, render
from cadgui.report.palette import series


def drawn(results, name):
    axes = Figure((6, 3)).subplots()
    panels(results)[name].draw(axes)
    axes.figure.draw_without_rendering()
    return axes


def test_colours_do_not_repeat_and_show_on_paper_and_on_the_dark_theme():
    assert len({series(index) for index in range(200)}) == 200
    rgb = np.array([list(bytes.fromhex(series(index)[1:])) for index in range(42)], np.uint8)
    assert min(deltaE_cie76(a, b) for a, b in combinations(rgb2lab(rgb), 2)) > 12
    luminance = rgb2xyz(rgb)[:, 1] + 0.05
    assert (1.05 / luminance).min() >= 3 and (luminance / 0.065).min() >= 3


def test_an_arms_colour_follows_its_place_in_the_plan_not_its_rank(make_results):
    results = make_results(arms=5)
    for name in ("roc", "calibration", "decision", "convergence-select"):
        lines, labels = drawn(results, name).get_legend_handles_labels()
        colours = {label.strip(): it.get_color() for it, label in zip(lines, labels, strict=True)}
        assert colours == {f"arm {place}": series(place) for place in range(5)}


def test_the_roc_is_square_in_a_wide_figure(make_results):
    box = drawn(make_results(), "roc").get_window_extent()
    assert box.width == pytest.approx(box.height)


@pytest.mark.parametrize("count", [1, 3])
def test_nothing_around_a_square_plot_is_cut_off(make_results, count):
    results = make_results(arms=12)
    pixels = render(results, [panels(results)["roc"]] * count, 6.85, 2.2)
    assert all((edge == 255).all() for edge in (pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]))


def test_convergence_keeps_every_arm_and_names_the_best_optimiser_despite_its_auc(make_results):
    results = make_results(arms=20)
    worst = min(results.arms, key=lambda arm: arm.metrics["auc"].value)
    steps = tuple(replace(step, best_cost=0.01) for step in worst.folds[0].steps["select"])
    lowest = replace(worst, folds=tuple(replace(f, steps={"select": steps}) for f in worst.folds))
    results = replace(results, arms=tuple(lowest if a is worst else a for a in results.arms))
    axes = drawn(results, "convergence-select")
    labels = [label.strip() for label in axes.get_legend_handles_labels()[1]]
    assert len(axes.lines) == 20 and not axes.collections
    assert labels[0] == lowest.name and results.best.name in labels and "12 other arms" in labels


def test_each_arms_range_has_a_panel_of_its_own(make_results, tmp_path):
    results = make_results(arms=5)
    assert [path.name for path in export_figures(results, tmp_path)] == figure_files(results)
    text = " ".join(
        ElementTree.parse(tmp_path / "convergence-tune-by-arm.svg").getroot().itertext()
    )
    assert all(arm.name in text for arm in results.arms)
