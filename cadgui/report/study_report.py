"""A study's PDF report, as a paper's methods and results. It names its data, but no case."""

from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path

from reportlab.platypus import CondPageBreak, Flowable, KeepTogether

from cadgui.features.glossary import describe
from cadgui.model.model import Model
from cadgui.phrases import counted, p_value
from cadgui.report import paper_tables
from cadgui.report.captions import data_summary, measured, ranked, warning
from cadgui.report.checklists import CHECKLISTS, answered
from cadgui.report.document import flow, section, table, text, write_pdf
from cadgui.report.external import validation_parts
from cadgui.report.figures import FigurePanel, panels
from cadgui.report.methods import methods_sections
from cadgui.report.parts import (
    CALIBRATION_NOTE,
    CURVE_MEASURES,
    HEADLINE,
    curve_measures,
    findings,
    headline,
    number,
    picture,
)
from cadgui.study.cautions import cautions
from cadgui.study.columns import LESION_SIZE
from cadgui.study.importance import importances
from cadgui.study.results import ArmResult, StudyResults
from cadgui.study.statistics.bootstrap import Difference
from cadgui.study.statistics.metrics import METRICS

_MOST_PAIRS = 15
_MOST_LISTED = 25
_ROOM_FOR_A_PART = 220


def write_study_report(results: StudyResults, path: Path, model: Model | None = None) -> None:
    """`model` is the study's final model, where it has one."""
    charts = panels(results)
    parts = [
        *_opening(results),
        *_audit(results),
        *_cautions(results),
        *_part("Methods"),
        *_methods(results),
        *_part("Results"),
        *_cohort(results),
        *_leaderboard(results, charts),
        *_comparators(results),
        *_differences(results),
        *_curves(results, charts),
        *_breakdowns(results),
        *_external(results),
        *(_final_model(results, model) if model else ()),
        *_part("Supplement"),
        *_other_metrics(results),
        *_searches(results, charts),
        *_columns(results),
        *_parameters(results),
        *_checklists(results, model),
    ]
    write_pdf(path, "Study report", parts, warning(results))


def _part(title: str) -> list[Flowable]:
    return [CondPageBreak(_ROOM_FOR_A_PART), text(title, "part")]


def _opening(results: StudyResults) -> Iterator[Flowable]:
    classes = results.dataset.classes
    positive = f" The positive class is {classes[1]}." if len(classes) == 2 else ""
    yield text("Study report", "title")
    if (about := results.dataset.description).name:
        yield text(
            f"Data: {about.name}, last changed on {about.date}. Written on {date.today()}.", "muted"
        )
    yield text(f"{data_summary(results)}.{positive} {results.validation}", "muted")
    if results.plan.summary:
        yield text(results.plan.summary, "muted")
    if not results.best:
        return
    rivals = _pairs_with_best(results)
    yield text(f"Highest AUC: {results.best.name}" if rivals else results.best.name, "heading")
    yield headline(results.quoted)
    allowance = ", lowered to allow for this arm's being picked as the best" if rivals else ""
    yield text(f"{measured(results)} figures with 95% intervals{allowance}.", "caption")
    if rivals:
        yield text(results.lead)
    if control := results.control:
        yield text(f"On shuffled labels its AUC was {control.metrics['auc']}; chance is 0.5.")
    yield from (text(each.summary) for each in results.comparisons if each.arm == results.best.name)
    for validation in results.external:
        auc, sensitivity, specificity = map(
            validation.metrics.get, ("auc", "sensitivity", "specificity")
        )
        yield text(
            f"In external validation, {validation.name} has an AUC of {auc}, a sensitivity of "
            f"{sensitivity} and a specificity of {specificity}."
        )


def _pairs_with_best(results: StudyResults) -> list[Difference]:
    best = results.best and results.best.name
    return [pair for pair in results.differences if best in (pair.first, pair.second)]


def _audit(results: StudyResults) -> Iterator[Flowable]:
    if found := list(findings(results.dataset.description.audit)):
        yield section("What the audit of the data found", *found)


def _cautions(results: StudyResults) -> Iterator[Flowable]:
    if found := cautions(results):
        yield section("Warnings", *map(text, found))


def _columns(results: StudyResults) -> Iterator[Flowable]:
    if lines := results.dataset.description.columns_described:
        roles = (text(line[0].upper() + line[1:], "caption") for line in lines)
        yield section("Columns of the data", *roles)


def _methods(results: StudyResults) -> Iterator[Flowable]:
    for heading, paragraph in methods_sections(results).items():
        yield from (text(heading, "subheading"), text(paragraph))


def _cohort(results: StudyResults) -> Iterator[Flowable]:
    yield section("Flow of cases", flow(paper_tables.case_flow(results)))
    header, *rows = paper_tables.cohort(results.dataset)
    caption = "Medians with their quartiles, or counts of cases with their shares."
    shares = [2.6] + [1] * (len(header) - 1)
    yield from _long_section("Cohort", caption, table(header, rows, shares, range(1, len(header))))
    total, missing = len(results.dataset.labels), paper_tables.missing_values(results.dataset)
    listing = [text("No feature lacks a value in any case.")]
    if missing:
        cells = [
            (name, f"{count:,} ({count / total:.0%})") for name, count in missing[:_MOST_LISTED]
        ]
        more = f" {len(missing) - len(cells):,} more lack as many or fewer." * (
            len(missing) > len(cells)
        )
        caption = f"The training median stood in for them.{more}"
        listing = [
            table(("Variable", "Cases without a value"), cells, (3, 1), (1,)),
            text(caption, "caption"),
        ]
    yield section("Missing values", *listing)


def _long_section(title: str, caption: str, listing: Flowable) -> list[Flowable]:
    """For a table that may go on over the page."""
    return [
        CondPageBreak(_ROOM_FOR_A_PART / 2),
        text(title, "heading"),
        text(caption, "caption"),
        listing,
    ]


def _comparators(results: StudyResults) -> Iterator[Flowable]:
    if not any(each.comparator.name == LESION_SIZE for each in results.comparisons):
        cause = (
            "it needs two classes" if len(results.dataset.classes) > 2 else "the data gives none"
        )
        yield text(
            f"No arm is compared with lesion size alone, because {cause}." * bool(results.best),
            "caption",
        )
    header = ("Arm", "Its AUC", "Conclusion", "Arm − comparator", "p")
    for comparator in dict.fromkeys(each.comparator for each in results.comparisons):
        own = [each for each in results.comparisons if each.comparator == comparator]
        rows = [
            (
                c.arm,
                number(c.arm_auc),
                c.difference.conclusion,
                str(c.difference.estimate),
                p_value(c.difference.p),
            )
            for c in own
        ]
        note = f" ({comparator.note})" * bool(comparator.note)
        caption = (
            f"On the {counted(own[0].cases, 'tested case')} that have it, {comparator.name}{note} "
            "has an AUC of "
            f"{own[0].auc}, with higher values taken as positive. Intervals and p allow for "
            f"{counted(len(own), 'arm')}."
        )
        listing = table(header, rows, (28, 10, 32, 23, 7), numbers=(3, 4))
        yield section(f"Against {comparator.name}", text(caption, "caption"), listing)


def _breakdowns(results: StudyResults) -> Iterator[Flowable]:
    best, shown = results.best.name if results.best else "", ("auc", "sensitivity", "specificity")
    titles, classes = [METRICS[name].title for name in shown], results.dataset.classes
    caption = f"Of {best}; the study's tables have every arm's."
    if by_class := results.class_metrics.get(best):
        rows = [
            (name, *(str(m[n]) for n in shown)) for name, m in zip(classes, by_class, strict=True)
        ]
        listing = table(("Class", *titles), rows, (1, 1, 1, 1), range(1, 4))
        yield section("Each class against the rest", text(caption, "caption"), listing)
    if groups := [each for each in results.subgroups if each.arm == best]:
        rows = [
            (
                f"{g.column}: {g.value}",
                " / ".join(map(str, g.class_counts)),
                *(str(g.metrics[n]) for n in shown),
            )
            for g in groups
        ]
        caption += (
            f" Cases are {' / '.join(classes)}. The intervals do not allow for the number of "
            "subgroups."
        )
        listing = table(("Subgroup", "Cases", *titles), rows, (25, 12, 21, 21, 21), range(1, 5))
        yield from _long_section("Subgroups", caption, listing)


def _external(results: StudyResults) -> Iterator[Flowable]:
    names = [arm.name for arm in results.plan.arms]
    for each in results.external:
        yield from validation_parts(
            each, f"External validation: {each.name}", names.index(each.model)
        )


def _final_model(results: StudyResults, model: Model) -> Iterator[Flowable]:
    found, card = importances(model, results), model.card
    about = (
        f"{card.arm}, fitted on {counted(sum(card.class_counts.values()), 'case')}, uses "
        f"{counted(len(model.selected), 'feature')}."
    )
    about += f" Its classifier is {card.classifier}." * bool(card.classifier)
    if model.threshold is not None:
        about += f" The verdict is {model.classes[1]} from a probability of {model.threshold:.3f}."
    if found.intercept is None:
        kind = "Importance"
        caption = (
            "Importance is the mean change in training cases' log-odds when the feature is "
            "replaced by its median."
        )
    else:
        kind = "Weight"
        caption = (
            f"The log-odds of {model.classes[1]} are {found.intercept:.3f}, plus each weight "
            "times its "
            "feature's z-score."
        )
    if len(model.selected) > _MOST_LISTED:
        caption += f" The first {_MOST_LISTED} are shown; an export has all in model-features.csv."
    names = [model.selected[column] for column in found.order[:_MOST_LISTED]]
    rows = [
        (name, "" if describe(name) == name else describe(name), number(found.values[column]))
        for name, column in zip(names, found.order, strict=False)
    ]
    listing = table(("Feature", "In plain words", kind), rows, (44, 44, 12), (2,))
    yield from (CondPageBreak(_ROOM_FOR_A_PART), text("Final model", "heading"), text(about))
    yield from (text(caption, "caption"), listing)


def _parameters(results: StudyResults) -> Iterator[Flowable]:
    caption = "Where an arm has a tuner, each fold's tuned values are in folds.csv."
    yield from _long_section(
        "Parameters", caption, table((), paper_tables.parameters(results), (1, 4))
    )


def _checklists(results: StudyResults, model: Model | None) -> Iterator[Flowable]:
    for checklist in CHECKLISTS:
        items = answered(checklist, results, model)
        rows = [(str(place), topic, answer or "☐") for place, topic, answer in items]
        caption = f"{checklist.credit} The items are reworded. Those marked ☐ are for the authors."
        listing = table(("Item", "Subject", "In this study"), rows, (5, 41, 54))
        yield from _long_section(f"{checklist.name} checklist", caption, listing)


def _leaderboard(results: StudyResults, charts: dict[str, FigurePanel]) -> Iterator[Flowable]:
    caption = "With 95% confidence intervals."
    yield from _long_section(
        f"{measured(results)} results", caption, _metrics_table(results, HEADLINE)
    )
    if len(results.arms) > 1:
        yield picture(results, [charts["auc"]], charts["auc"].height)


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
            p_value(d.p),
        )
        for d in pairs
    ]
    header = ("First arm", "Second arm", "Conclusion", "First − second", "p")
    listing = table(header, rows, (22, 22, 26, 23, 7), numbers=(3, 4))
    yield section("Differences in AUC", text(caption, "caption"), listing)


def _curves(results: StudyResults, charts: dict[str, FigurePanel]) -> Iterator[Flowable]:
    caption = (
        "Dotted lines: chance; the precision of a guess; perfect calibration; treating everyone "
        "or no one."
    )
    if len(results.dataset.classes) > 2:
        caption += " Each class is set against the rest: averaged for the ROC, otherwise pooled."
    if results.plan.repeats > 1:
        caption += " The ROC is the mean of the repeats' curves, so its area is the table's AUC."
    row = [charts[name] for name in ("roc", "precision-recall", "calibration", "decision")]
    title = f"{measured(results)} predictions"
    yield section(title, picture(results, row, 1.85), text(caption, "caption"))
    rows = [(_name(arm), *curve_measures(arm.predictions)) for arm in ranked(results)]
    listing = table(("Arm", *CURVE_MEASURES), rows, (1, 1, 1, 1), range(1, 4))
    yield KeepTogether([listing, text(CALIBRATION_NOTE, "caption")])
    counts = charts["confusion"]
    caption = "The leading arm's verdicts, shaded by their share of each true class."
    if results.plan.repeats > 1:
        caption += " Each case counts once in every repeat."
    matrix = picture(results, [counts], counts.height, counts.width)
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
            number(arm.stability),
            f"{arm.mean('evaluations'):,.0f}",
            number(arm.mean("search_cost")),
            number(arm.mean("held_out_cost")),
            number(results.verdict_cost(arm)),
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
        yield KeepTogether([picture(results, row, 2.6), text(caption, "caption")])
    if chosen := charts.get("selection"):
        yield section("Features selected most often", picture(results, [chosen], chosen.height))


def _other_metrics(results: StudyResults) -> Iterator[Flowable]:
    others = [metric for metric in METRICS if metric not in HEADLINE]
    title = f"Other {measured(results).lower()} metrics"
    yield section(title, _metrics_table(results, others[:4]))
    yield KeepTogether([_metrics_table(results, others[4:])])
    if spreads := [arm for arm in ranked(results) if arm.spread]:
        header = ("Arm", *(METRICS[metric].title for metric in HEADLINE))
        rows = [(_name(arm), *(number(arm.spread[m]) for m in HEADLINE)) for arm in spreads]
        listing = table(header, rows, (1,) * 5, numbers=range(1, 5))
        yield section("Standard deviation across repeats", listing)
    yield text(" ".join(f"{m.title}: {m.meaning}" for m in METRICS.values()), "caption")


def _metrics_table(results: StudyResults, metrics: Sequence[str]) -> Flowable:
    header = ("Arm", *(METRICS[metric].title for metric in metrics))
    rows = [(_name(arm), *(str(arm.metrics[m]) for m in metrics)) for arm in ranked(results)]
    return table(header, rows, (1,) * len(header), numbers=range(1, len(header)))


def _name(arm: ArmResult) -> str:
    return arm.name if arm.complete else f"{arm.name} (only {counted(len(arm.folds), 'fold')})"
