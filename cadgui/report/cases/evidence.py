"""A case's selected features beside the training classes, as a table with small drawings."""

from reportlab.graphics.shapes import Drawing, Line, Rect
from reportlab.lib.colors import HexColor
from reportlab.platypus import Flowable

from cadgui.features.glossary import describe
from cadgui.model.assessment import Assessment, Evidence
from cadgui.report.document import key, table, text
from cadgui.report.palette import INK, MUTED, series

_MOST_ROWS = 8
_RANGE_WIDTH, _PUSH_WIDTH = 120, 50


def evidence_parts(assessment: Assessment) -> list[Flowable]:
    shown = assessment.evidence[:_MOST_ROWS]
    rows = [
        (
            describe(item.feature),
            "unknown" if item.value is None else f"{item.value:.4g}",
            _ranges(item),
            _push(assessment.bar(item)),
            f"{item.push:+z.2f}",
        )
        for item in shown
    ]
    header = ("Feature", "Value", "Against training cases", "Contribution", "")
    caption = (
        "Boxes hold the middle half of a class and whiskers 90%; the black line is this case. "
        f"The contribution is the log-odds that the value adds towards {assessment.subject}."
    )
    if len(shown) < len(assessment.evidence):
        others = assessment.unlisted_push + sum(it.push for it in assessment.evidence[_MOST_ROWS:])
        caption += f" The features that are not shown add {others:+z.2f} together."
    return [
        table(header, rows, (44, 10, 26, 13, 7), numbers=(4,)),
        key([(series(index), name) for index, name in enumerate(assessment.probabilities)]),
        text(caption, "caption"),
    ]


def _ranges(item: Evidence) -> Drawing:
    values = [value for quantiles in item.quantiles.values() for value in quantiles]
    values += [] if item.value is None else [item.value]
    least, span = min(values), (max(values) - min(values)) or 1

    def x(value: float) -> float:
        return (value - least) / span * _RANGE_WIDTH

    drawing = Drawing(_RANGE_WIDTH, 5 * len(item.quantiles) + 1)
    for index, quantiles in enumerate(item.quantiles.values()):
        low, first, _, third, high = map(x, quantiles)
        y, colour = drawing.height - 3 - 5 * index, HexColor(series(index))
        drawing.add(Line(low, y, high, y, strokeColor=colour, strokeWidth=0.6))
        drawing.add(Rect(first, y - 1.7, third - first, 3.4, fillColor=colour, strokeColor=None))
    if item.value is not None:
        at = x(item.value)
        drawing.add(
            Line(at, -1, at, drawing.height + 1, strokeColor=HexColor(INK), strokeWidth=1.3)
        )
    return drawing


def _push(share: float) -> Drawing:
    middle, grey = _PUSH_WIDTH / 2, HexColor(MUTED)
    drawing = Drawing(_PUSH_WIDTH, 10)
    drawing.add(Rect(middle, 2.5, share * middle, 5, fillColor=grey, strokeColor=None))
    drawing.add(Line(middle, 0, middle, 10, strokeColor=grey, strokeWidth=0.4))
    return drawing
