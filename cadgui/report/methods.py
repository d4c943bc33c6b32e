"""A methods paragraph for a paper, written from what was run."""

from collections.abc import Iterator, Mapping

from cadgui.features.recipes import Recipe
from cadgui.learn.arms import Arm, SearchSettings
from cadgui.learn.catalogue import SELECTORS, TUNERS
from cadgui.learn.classifiers.registry import CLASSIFIERS
from cadgui.learn.costs import COSTS
from cadgui.phrases import counted, joined
from cadgui.registry import Registry
from cadgui.report.captions import data_summary, warning
from cadgui.study.cautions import design_cautions, target_shortfall
from cadgui.study.results import StudyResults
from cadgui.study.statistics.bootstrap import RESAMPLES
from cadgui.study.statistics.intervals import DRAWS

_COST_NAMES = {"auc": "1 − AUC", "weighted": "weighted error"}
_THRESHOLDS = {
    "balanced": "to weigh both classes equally",
    "accuracy": "at a probability of 0.5",
    "classifier": "at the classifier's own boundary",
}


def methods_paragraph(results: StudyResults) -> str:
    parts = (_data, _arms, _searches, _validation, _decision, _statistics, _software)
    sentences = [sentence for part in parts for sentence in part(results)]
    return " ".join([warning(results), *sentences]).strip()


def _data(results: StudyResults) -> Iterator[str]:
    description = results.dataset.description
    yield f"We analysed {data_summary(results)}."
    if description.left_out:
        yield f"We left out {counted(len(description.left_out), 'unusable case')}."
    if results.plan.credit:
        yield f"Data: {results.plan.credit.rstrip('.')}."
    if recipe := description.recipe:
        yield from _extraction(recipe)
        if recipe.copies:
            yield f"Each case had {counted(recipe.copies, 'augmented version')}, for training only."


def _extraction(recipe: Recipe) -> Iterator[str]:
    extracted = f"Features were extracted{' in 3D' * recipe.is_3d} with the {recipe.name}"
    if file := recipe.pyradiomics:
        classes, types = joined(file.features), joined(file.image_types)
        yield f"{extracted} parameter file, as pyradiomics 3.0.1 defines them ({classes}; {types})."
        return
    yield f"{extracted} recipe ({joined(recipe.families)})."
    steps = []
    if size := recipe.resample_mm:
        sizes = size if isinstance(size, tuple) else (size,)
        text = " × ".join(f"{mm:g}" if mm else "unchanged" for mm in sizes)
        steps.append(f"{recipe.interpolation} resampling to {text} mm")
    for side, limit in ("below", recipe.resegment_from), ("above", recipe.resegment_to):
        steps += [] if limit is None else [f"removal of values {side} {limit:g}"]
    if recipe.outlier_sd:
        steps.append(f"removal of values beyond {recipe.outlier_sd:g} SD")
    if recipe.normalise:
        steps.append(f"z-scores over the {recipe.normalise}")
    steps += [f"the filter {each.label}" for each in recipe.filters]
    if steps:
        yield f"The images were processed by {joined(steps)}."


def _arms(results: StudyResults) -> Iterator[str]:
    arms = [result.arm for result in results.arms]
    yield f"We {'evaluated' if len(arms) == 1 else 'compared'} {counted(len(arms), 'arm')}."
    for registry in (SELECTORS, TUNERS, CLASSIFIERS):
        kind = registry.kind
        steps = [(getattr(arm, kind), getattr(arm, f"{kind}_parameters")) for arm in arms]
        if any(name != "none" for name, _ in steps):
            described = dict.fromkeys(_step(name, registry, given) for name, given in steps)
            yield f"The {kind}{' was' if len(described) == 1 else 's were'} {joined(described)}."


def _step(name: str, registry: Registry, parameters: Mapping[str, object]) -> str:
    summary = registry[name].summary.removeprefix("Recommended: ")
    settings = "".join(f"; {key} = {value}" for key, value in parameters.items())
    return name if name == "none" else f"{name} [{summary}{settings}]"


def _searches(results: StudyResults) -> Iterator[str]:
    search = results.plan.search
    folds = f"{search.inner_folds} inner folds"
    if results.plan.optimistic:
        folds = f"{results.outer_folds} folds of all rows"
    selecting = [result.arm for result in results.arms if result.searches("select")]
    tuning = [result.arm for result in results.arms if result.searches("tune")]
    if any(arm.selector == "auto" for arm in selecting):
        # It reports the study's search cost, for comparison, but does not minimise it.
        yield f"The auto selector chose among ranked subsets by their AUC over {folds}."
        selecting = [arm for arm in selecting if arm.selector != "auto"]
    if costs := dict.fromkeys(_cost(arm, search) for arm in selecting + tuning):
        where = f"on one of {folds}" if search.holdout else f"over {folds}"
        yield f"Searches minimised {joined(costs)}{', by arm,' if len(costs) > 1 else ''} {where}."
    if selecting:
        yield f"A feature search was allowed {counted(search.evaluations, 'evaluation')}."
        if search.size_penalty:
            yield f"The share of features kept had a weight of {search.size_penalty:g} in its cost."
        if search.subset_classifier:
            yield f"Subsets were scored with {search.subset_classifier}."
    if tuning:
        tuners = dict.fromkeys(arm.tuner for arm in tuning)
        budgets = joined(f"{search.tuner_budget(tuner):,} for {tuner}" for tuner in tuners)
        yield f"The budget of evaluations for tuning was {budgets}."


def _cost(arm: Arm, search: SearchSettings) -> str:
    search = search.for_arm(arm)
    name = search.cost
    words = _COST_NAMES.get(name, name.replace("-", " "))
    if "weight" not in COSTS[name].parameters():
        return words
    weight = search.cost_weight
    return f"{words} ({weight:g} on false negatives)"


def _validation(results: StudyResults) -> Iterator[str]:
    plan = results.plan
    repeated = f", repeated {plan.repeats} times" if plan.repeats > 1 else ""
    folds = f"stratified {results.outer_folds}-fold cross-validation{repeated}"
    if plan.optimistic:
        yield (
            f"Features were selected and parameters tuned on all rows, before {folds}, split by "
            "row, so the results overstate the performance to expect on new patients."
        )
        return
    yield f"Performance was estimated by nested, {folds}, with the same folds for every arm."
    yield from design_cautions(results)
    if results.dataset.description.patients:
        yield "Each patient's cases, and any duplicates, were kept in one fold."
    else:
        yield "No patients were named, so each case, with any duplicates, was treated as one."
    yield (
        "Imputation, standardisation and any selection or tuning were fitted on the training "
        "folds alone."
    )


def _decision(results: StudyResults) -> Iterator[str]:
    classes, decision = results.dataset.classes, results.plan.decision
    rows = "the very rows that were tested" if results.plan.optimistic else "the training rows"
    yield f"Probabilities were calibrated by Platt scaling, on out-of-fold scores of {rows}."
    if len(classes) > 2:
        revised = all(a.folds[0].revision == results.plan.revision(a.arm, 3) for a in results.arms)
        rule = "most probable class"
        if decision == "balanced" and revised:
            rule = "class with the highest ratio of probability to training prevalence"
        yield (
            f"The verdict was the {rule}, and two-class metrics were averaged over the classes, "
            "each against the rest."
        )
        return
    aim = _THRESHOLDS.get(str(decision)) or f"aiming at {100 * float(decision):g}% sensitivity"
    yield f"The positive class was {classes[1]}, and the threshold was set on the same rows, {aim}."
    if results.best and (shortfall := target_shortfall(results, results.best)):
        yield shortfall


def _statistics(results: StudyResults) -> Iterator[str]:
    if results.best:
        yield (
            f"The 95% confidence intervals came from {DRAWS:,} draws of a Bayesian bootstrap of "
            "patients, with a worst-case and a best-case prior for the two limits; for a "
            "proportion of independent cases this is the Clopper-Pearson interval."
        )
    if results.differences:
        yield (
            f"Differences in AUC were tested on {RESAMPLES:,} paired bootstrap resamples of "
            "patients, corrected for all pairs by the max-T method. The best arm's quoted "
            "performance was corrected for its selection by scoring each resample's winner on the "
            "patients left out of that resample."
        )
    if results.control:
        yield "As a control, the best arm was run again on shuffled labels."


def _software(results: StudyResults) -> Iterator[str]:
    yield f"Every fold's random seed was derived from seed {results.plan.seed}."
    if results.versions:
        yield f"We used {joined(f'{name} {number}' for name, number in results.versions.items())}."
