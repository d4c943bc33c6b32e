"""A study's PDF report. It names no case, patient, file or folder."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from reportlab.lib.units import inch
from reportlab.platypus import Flowable, KeepTogether

from cadgui.model.card import Estimate
from cadgui.phrases import counted
from cadgui.report.captions import data_summary, measured, ranked, warning
from cadgui.report.document import WIDTH, PdfPicture, notice, section, table, text, tiles, write_pdf
from cadgui.report.figures import FigurePanel, panels, render
from cadgui.report.methods import methods_paragraph
from cadgui.study.cautions import cautions
from cadgui.study.results import ArmResult, StudyResults
from cadgui.study.statistics.bootstrap import Difference
from cadgui.study.statistics.metrics import METRICS

_HEADLINE = ("auc", "accuracy", "sensitivity", "specificity")
_MOST_PAIRS = 15


def write_study_report(results: StudyResults, path: Path) -> None:
    charts = panels(results)
    parts = [
        *_opening(results),
        *_audit(results),
        *_cautions(results),
        *_columns(results),
        *_leaderboard(results, charts),
        *_differences(results),
        *_curves(results, charts),
        *_searches(results, charts),
        section("Methods", text(methods_paragraph(results))),
        *_other_metrics(results),
    ]
    write_pdf(path, "Study report", parts, warning(results))


def _opening(results: StudyResults) -> Iterator[Flowable]:
    classes = results.dataset.classes
    positive = f" The positive class is {classes[1]}." if len(classes) == 2 else ""
    yield text("Study report", "title")
    yield text(f"{data_summary(results)}.{positive} {results.validation}", "muted")
    if results.plan.summary:
        yield text(results.plan.summary, "muted")
    if not results.best:
        return
    rivals = _pairs_with_best(results)
    yield text(f"Highest AUC: {results.best.name}" if rivals else results.best.name, "heading")
    yield tiles([_tile(metric, results.quoted[metric]) for metric in _HEADLINE])
    allowance = ", lowered to allow for this arm's being picked as the best" if rivals else ""
    yield text(f"{measured(results)} figures with 95% intervals{allowance}.", "caption")
    if rivals:
        yield text(results.lead)
    if control := results.control:
        yield text(f"On shuffled labels its AUC was {control.metrics['auc']}; chance is 0.5.")


def _pairs_with_best(results: StudyResults) -> list[Difference]:
    best = results.best and results.best.name
    return [pair for pair in results.differences if best in (pair.first, pair.second)]


def _tile(metric: str, estimate: Estimate) -> tuple[str, str, str]:
    value, _, interval = str(estimate).partition(" ")
    return METRICS[metric].title, value, interval.strip("()")


def _audit(results: StudyResults) -> Iterator[Flowable]:
    audit = results.dataset.description.audit
    if audit and audit.findings:
        found = [notice(f.text) if f.serious else text(f.text) for f in audit.findings]
        yield section("What the audit of the data found", *found)


def _cautions(results: StudyResults) -> Iterator[Flowable]:
    if found := cautions(results):
        yield section("Warnings", *map(text, found))


def _columns(results: StudyResults) -> Iterator[Flowable]:
    if lines := results.dataset.description.columns_described:
        roles = (text(line[0].upper() + line[1:], "caption") for line in lines)
        yield section("Columns of the data", *roles)


def _leaderboard(results: StudyResults, charts: dict[str, FigurePanel]) -> Iterator[Flowable]:
    yield text(f"{measured(results)} results", "heading")
    yield _metrics_table(results, _HEADLINE)
    if len(results.arms) > 1:
        yield _picture(results, [charts["auc"]], charts["auc"].height)


def _differences(results: StudyResults) -> Iterator[Flowable]:
    pairs = list(results.differences)
    if not pairs:
        return
    caption = f"Intervals and p allow for comparing {counted(len(pairs), 'pair')}."
    if len(pairs) > _MOST_PAIRS:
        caption += " Only the best arm's pairs are shown."
        pairs = _pairs_with_best(results)
    rows = [
        (
            d.first,
            d.second,
            d.conclusion,
            str(d.estimate),
            f"{d.p:.3f}" if d.p >= 0.001 else "<0.001",
        )
        for d in pairs
    ]
    header = ("First arm", "Second arm", "Conclusion", "First − second", "p")
    listing = table(header, rows, (22, 22, 26, 23, 7), numbers=(3, 4))
    yield section("Differences in AUC", text(caption, "caption"), listing)


def _curves(results: StudyResults, charts: dict[str, FigurePanel]) -> Iterator[Flowable]:
    caption = "Dotted lines: chance; perfect calibration; treating everyone or no one."
    if len(results.dataset.classes) > 2:
        caption += " Each class is set against the rest: averaged for the ROC, otherwise pooled."
    if results.plan.repeats > 1:
        caption += " The ROC is the mean of the repeats' curves, so its area is the table's AUC."
    row = [charts[name] for name in ("roc", "calibration", "decision")]
    title = f"{measured(results)} predictions"
    yield section(title, _picture(results, row, 2.2), text(caption, "caption"))
    counts = charts["confusion"]
    caption = "The leading arm's verdicts, shaded by their share of each true class."
    if results.plan.repeats > 1:
        caption += " Each case counts once in every repeat."
    matrix = _picture(results, [counts], counts.height, counts.width)
    yield section("Confusion matrix", text(caption, "caption"), matrix)


def _searches(results: StudyResults, charts: dict[str, FigurePanel]) -> Iterator[Flowable]:
    tested = f"{measured(results)} cost"
    header = (
        "Arm",
        "Features",
        "Stability",
        "Evaluations",
        "Search cost",
        tested,
        "Verdicts' cost",
    )
    rows = [
        (
            _name(arm),
            f"{arm.mean('n_features'):,.1f}",
            _number(arm.stability),
            f"{arm.mean('evaluations'):,.0f}",
            _number(arm.mean("search_cost")),
            _number(arm.mean("held_out_cost")),
            _number(results.verdict_cost(arm)),
        )
        for arm in ranked(results)
    ]
    caption = (
        "Means over folds. Search cost is what the optimiser minimised on the rows it could see; "
        f"it is no estimate of performance. {tested} is the same measure, without the size "
        "penalty, on the test folds, at the classifier's own boundary. The verdicts, which the "
        "metrics count, come from calibrated probabilities and a threshold, so their cost can "
        "differ. Stability is Nogueira's index: 1 where every fold selects "
        "the same features, 0 for random picks."
    )
    listing = table(header, rows, (25, 10, 10, 13, 13, 15, 14), numbers=range(1, 7))
    yield section("Searches", text(caption, "caption"), listing)
    if row := [panel for name, panel in charts.items() if name.startswith("convergence")]:
        caption = "The mean over folds of the best search cost so far. A dot marks its end."
        yield KeepTogether([_picture(results, row, 2.6), text(caption, "caption")])
    if chosen := charts.get("selection"):
        yield section("Features selected most often", _picture(results, [chosen], chosen.height))


def _other_metrics(results: StudyResults) -> Iterator[Flowable]:
    others = [metric for metric in METRICS if metric not in _HEADLINE]
    title = f"Other {measured(results).lower()} metrics"
    yield section(title, _metrics_table(results, others[:4]))
    yield KeepTogether([_metrics_table(results, others[4:])])
    if spreads := [arm for arm in ranked(results) if arm.spread]:
        header = ("Arm", *(METRICS[metric].title for metric in _HEADLINE))
        rows = [(_name(arm), *(_number(arm.spread[m]) for m in _HEADLINE)) for arm in spreads]
        listing = table(header, rows, (1,) * 5, numbers=range(1, 5))
        yield section("Standard deviation across repeats", listing)
    yield text(" ".join(f"{m.title}: {m.meaning}" for m in METRICS.values()), "caption")


def _metrics_table(results: StudyResults, metrics: Sequence[str]) -> Flowable:
    header = ("Arm", *(METRICS[metric].title for metric in metrics))
    rows = [(_name(arm), *(str(arm.metrics[m]) for m in metrics)) for arm in ranked(results)]
    return table(header, rows, (1,) * len(header), numbers=range(1, len(header)))


def _picture(
    results: StudyResults, row: list[FigurePanel], height: float, width: float = WIDTH / inch
) -> Flowable:
    return PdfPicture(render(results, row, width, height), width * inch)


def _name(arm: ArmResult) -> str:
    return arm.name if arm.complete else f"{arm.name} (only {counted(len(arm.folds), 'fold')})"


def _number(value: float | None) -> str:
    return "–" if value is None or value != value else f"{value:z.3f}"
