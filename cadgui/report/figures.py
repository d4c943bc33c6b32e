"""A study's figures: which there are, and how they are saved or rendered."""

import logging
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from textwrap import fill

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from cadgui.arrays import Array
from cadgui.files import replacing
from cadgui.phrases import counted
from cadgui.report import charts
from cadgui.report.captions import measured, ranked, warning
from cadgui.report.fonts import families
from cadgui.report.palette import INK, MUTED, RULE, SERIES, WARNING
from cadgui.study.results import ArmResult, StudyResults

MOST_CURVES = len(SERIES)
_MOST_FEATURES = 15
_STAGE_TITLES = {"select": "Feature selection", "tune": "Tuning"}
_STYLE = {
    "font.size": 7,
    "text.color": INK,
    "text.parse_math": False,
    "axes.titlesize": 8,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.labelcolor": INK,
    "axes.edgecolor": MUTED,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": RULE,
    "grid.linewidth": 0.4,
    "lines.linewidth": 1.2,
    "lines.markersize": 4,
    "legend.frameon": False,
    "legend.handletextpad": 0.3,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    # Journals ask for text that can be edited.
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
}
# Only where no installed font has the character. It is drawn as a box, and stays text in the SVG.
warnings.filterwarnings("ignore", "Glyph .* missing from font")
logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)
_drawing = threading.Lock()  # matplotlib's style is shared by all threads.


@dataclass(frozen=True)
class FigurePanel:
    title: str
    draw: Callable[[Axes], None]
    width: float = 3.4
    """Inches, like `height`, when it is saved alone."""
    height: float = 3.0
    omitted: int = 0
    """How many arms have no curve in it."""


def panels(results: StudyResults) -> dict[str, FigurePanel]:
    """The charts that these results have something to show in, by file name."""
    arms = list(enumerate(ranked(results)))
    leading, best = arms[:MOST_CURVES], arms[0][1]
    classes, rest = results.dataset.classes, len(arms) - len(leading)
    auc = partial(charts.auc_intervals, arms=arms, measured=measured(results))
    counts = partial(charts.confusion, counts=best.predictions.confusion(), classes=classes)
    found = {
        "auc": FigurePanel("", auc, 6.85, 0.6 + 0.16 * len(arms)),
        "roc": FigurePanel("ROC", partial(charts.roc, arms=leading), omitted=rest),
        "calibration": FigurePanel(
            "Calibration", partial(charts.calibration, arms=leading), omitted=rest
        ),
        "decision": FigurePanel(
            "Decision curve", partial(charts.decision, arms=leading), omitted=rest
        ),
        "confusion": FigurePanel(
            charts.shortened(best.name, 30), counts, 3.4, 1.3 + min(len(classes), 10) / 5
        ),
    }
    for stage, title in _STAGE_TITLES.items():
        if searching := [(place, arm) for place, arm in arms if arm.searches(stage)]:
            draw = partial(charts.convergence, arms=searching[:MOST_CURVES], stage=stage)
            found[f"convergence-{stage}"] = FigurePanel(
                title, draw, omitted=len(searching[MOST_CURVES:])
            )
    if selecting := [arm for _, arm in arms if arm.stability is not None]:
        # What random search happened to keep says little about the features.
        leader = min(selecting, key=lambda arm: arm.arm.selector == "random")
        found["selection"] = _selection(leader, results.dataset.description.feature_names)
    return found


def export_figures(results: StudyResults, folder: Path) -> list[Path]:
    """Save every chart as SVG, PDF and 300 dpi PNG, and return the files."""
    paths = []
    with _styled(results):
        for name, panel in panels(results).items():
            omitted = f" Not shown: {counted(panel.omitted, 'arm')} of lower AUC."
            note = (warning(results) + omitted * bool(panel.omitted)).strip()
            figure = _figure([panel], panel.width, panel.height, note)
            for suffix in ("png", "svg", "pdf"):
                paths.append(folder / f"{name}.{suffix}")
                with replacing(paths[-1]) as draft:
                    figure.savefig(draft, dpi=300)
                figure.set_layout_engine("none")  # Once is enough.
    return paths


def render(results: StudyResults, row: list[FigurePanel], width: float, height: float) -> Array:
    """Panels side by side, as RGB pixels. Sizes are in inches."""
    with _styled(results):
        canvas = FigureCanvasAgg(_figure(row, width, height))
        canvas.draw()
        return np.asarray(canvas.buffer_rgba())[..., :3]


def _selection(arm: ArmResult, names: tuple[str, ...]) -> FigurePanel:
    frequency = arm.selection_frequency
    top = np.argsort(-frequency, kind="stable")[: min(_MOST_FEATURES, np.count_nonzero(frequency))]
    draw = partial(charts.selection, names=[names[i] for i in top], frequency=frequency[top])
    return FigurePanel(charts.shortened(arm.name), draw, 6.85, 0.8 + 0.14 * len(top))


def _figure(row: list[FigurePanel], width: float, height: float, note: str = "") -> Figure:
    """The legend and the note add to the height."""
    figure = Figure(dpi=240, layout="constrained")
    legend: dict[str, Line2D] = {}
    for axes, panel in zip(figure.subplots(1, len(row), squeeze=False)[0], row, strict=True):
        panel.draw(axes)
        axes.set_title(panel.title)
        lines, labels = axes.get_legend_handles_labels()
        legend.update(zip(labels, lines, strict=True))
    if legend:
        columns = max(1, int(width / (0.5 + 0.058 * max(map(len, legend)))))
        figure.legend(handles=list(legend.values()), loc="outside lower center", ncols=columns)
        height += 0.1 + 0.15 * -(-len(legend) // columns)
    if note:
        note = fill(note, int(width * 17))
        figure.suptitle(note, x=0.01, ha="left", size=7, color=WARNING)
        height += 0.13 * len(note.splitlines())
    figure.set_size_inches(width, height)
    return figure


@contextmanager
def _styled(results: StudyResults) -> Iterator[None]:
    description = results.dataset.description
    names = [*description.classes, *description.feature_names, *(a.name for a in results.arms)]
    style = _STYLE | {"font.family": families("".join(names))}
    with _drawing, matplotlib.style.context(style, after_reset=True):
        yield
