"""From a plan's data to its dataset: reading, measuring and auditing."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cadgui.arrays import Array
from cadgui.data.cases import Case, CaseList
from cadgui.data.clinical import column_text
from cadgui.data.roles import order_classes
from cadgui.data.tables import FeatureTable
from cadgui.errors import InputError
from cadgui.features.families.registry import NETWORKS
from cadgui.features.recipes import Recipe
from cadgui.progress import Progress, ProgressCallback, silent
from cadgui.study.columns import (
    read_columns,
    size_in_table,
    size_of_outlines,
    unplaced,
)
from cadgui.study.dataset import (
    NO_LABEL,
    CaseWarning,
    Dataset,
    Description,
    LeftOut,
    RecipeFeatures,
    data_name,
    last_changed,
)
from cadgui.study.measuring.cases import CaseFeatures, extract_cases, feature_cache
from cadgui.study.plan import StudyPlan

MOST_CLASSES = 20
_NO_ICC = "The second reader's masks are not used, because no ICC filter is set."
_NETWORK_COLUMNS = (
    "Some columns are a shipped network's outputs. If its training images are among these cases, "
    "the figures are not held out. Study the images themselves to have that checked."
)


def prepare(plan: StudyPlan, report: ProgressCallback = silent) -> Dataset:
    """Read, measure and audit the plan's data. Each case that is left out gets a reason."""
    from cadgui.data.sources import read_data  # Slow to import; a stored study needs neither.
    from cadgui.study.audit.checks import audit

    if plan.data is None:
        raise InputError("The study names no data. Give a folder, a manifest or a feature table.")
    report(Progress("Reading the data"))
    data = read_data(plan.data, plan.roles, report)
    labels = require_labels(data)
    order_classes(labels, plan.roles.positive)  # Ask for the positive class before the long work.
    without_place = unplaced(data, plan.roles)
    labelled = [row for row, label in enumerate(labels) if label and row not in without_place]
    read_columns(data, plan.roles, labelled)  # Likewise for a wrong column.
    if isinstance(data, CaseList):
        recipe, names, outcomes = extract_cases(data.cases, plan.recipe, report)
        arm_recipes = _add_arm_recipes(plan, data.cases, recipe, names, outcomes, report)
    elif plan.icc or any(arm.recipe for arm in plan.arms):
        need = "The ICC filter" if plan.icc else "An arm with its own recipe"
        raise InputError(f"{need} needs images and outlines, and this is a table of features.")
    else:
        recipe, names, outcomes, arm_recipes = None, data.feature_names, _rows_of(data), {}
    for row, reason in without_place.items():
        outcomes[row] = InputError(reason)
    usable = {
        row: outcome
        for row, outcome in enumerate(outcomes)
        if isinstance(outcome, CaseFeatures) and labels[row]
    }
    case_names, patients = data.names, data.patients
    left_out = tuple(
        LeftOut(case=case_names[row], reason=str(outcome) if labels[row] else NO_LABEL)
        for row, outcome in enumerate(outcomes)
        if row not in usable
    )
    if len({labels[row] for row in usable}) < 2:
        example = f" {left_out[0].case}: {left_out[0].reason}" if left_out else ""
        raise InputError(f"Fewer than two classes have a usable case.{example}")
    classes = order_classes((labels[row] for row in usable), plan.roles.positive)
    found = audit(data, report)
    values = np.stack([outcome.values for outcome in usable.values()], axis=1)
    columns, clinical = read_columns(data, plan.roles, list(usable))
    sizes = np.array([outcome.size for outcome in usable.values()])
    values = np.dstack([values, np.tile(clinical, (len(values), 1, 1))])
    names = [*names, *columns.clinical_features]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"Two features are called {repeated[0]}. Rename the column.")
    size = size_of_outlines(sizes, recipe.is_3d) if recipe else size_in_table(names, values[0])
    description = Description(
        name=data_name(plan.data),
        date=last_changed(plan.data),
        columns=columns.model_copy(update={"comparators": columns.comparators + size}),
        arm_recipes=arm_recipes,
        feature_names=tuple(names),
        classes=classes,
        cases=tuple(case_names[row] for row in usable),
        source_rows=tuple(usable),
        patients=tuple(patients[row] for row in usable) if patients else None,
        column_roles={c: role for c, role in data.column_roles.items() if role != "feature"},
        notes=data.notes
        + _network_columns(recipe, names)
        + (_NO_ICC,) * bool(plan.roles.second_mask and not plan.icc),
        recipe=recipe,
        unit=_common_unit(list(usable.values())) or None,
        modalities=tuple(sorted({outcome.modality for outcome in usable.values()} - {""})),
        audit=found,
        left_out=left_out,
        warnings=tuple(
            CaseWarning(case=case_names[row], text=note)
            for row, outcome in usable.items()
            for note in outcome.notes
        ),
        seen_by_network=sum(outcome.seen_by_network for outcome in usable.values()),
    )
    hashes = [case.image_hashes for case in usable.values() if case.image_hashes is not None]
    return Dataset(
        description,
        values[0],
        np.array([classes.index(labels[row]) for row in usable]),
        np.unique(np.array(found.groups)[list(usable)], return_inverse=True)[1],
        values[1:] if len(values) > 1 else None,
        np.concatenate(hashes) if hashes else None,
        np.repeat(np.arange(len(hashes)), list(map(len, hashes))) if hashes else None,
        _retests(plan, data, description, report) if isinstance(data, CaseList) else None,
    )


def _add_arm_recipes(
    plan: StudyPlan,
    cases: list[Case],
    recipe: Recipe,
    names: list[str],
    outcomes: list[CaseFeatures | InputError],
    report: ProgressCallback,
) -> dict[str, RecipeFeatures]:
    """Extend `names` and `outcomes` by the arms' own recipes. A case must suit them all."""
    own = RecipeFeatures(recipe=recipe, start=0, stop=len(names))
    placed: dict[str, RecipeFeatures] = {}
    for source, name in {arm.recipe: arm.recipe_name for arm in plan.arms if arm.recipe}.items():
        if name in placed:
            raise InputError(f"Two recipes are called {name}. Rename one of their files.")
        other, more_names, more = extract_cases(cases, source, report)
        if other == recipe:
            placed[name] = own
            continue
        placed[name] = RecipeFeatures(recipe=other, start=len(names), stop=len(names + more_names))
        names += [f"{name}: {each}" for each in more_names]
        outcomes[:] = map(_side_by_side, outcomes, more)
    return placed


def _side_by_side(
    first: CaseFeatures | InputError, second: CaseFeatures | InputError
) -> CaseFeatures | InputError:
    if isinstance(first, InputError):
        return first
    if isinstance(second, InputError):
        return second
    rows = max(len(first.values), len(second.values))  # An arm takes only its own recipe's copies.
    values = [np.resize(each.values, (rows, each.values.shape[1])) for each in (first, second)]
    notes = tuple(dict.fromkeys(first.notes + second.notes))
    seen = first.seen_by_network or second.seen_by_network
    return replace(first, values=np.hstack(values), notes=notes, seen_by_network=seen)


def _retests(
    plan: StudyPlan, data: CaseList, about: Description, report: ProgressCallback
) -> Array | None:
    if not (plan.icc and plan.data):
        return None
    from cadgui.study.measuring.retests import measure_retests, second_outlines  # Brings in numba.

    cases: list[Case | None] = list(data.cases)
    if column := plan.roles.second_mask:
        folder = plan.data if plan.data.is_dir() else plan.data.parent
        cases = second_outlines(data.cases, column_text(data, column), folder)
    cases, retests = [cases[row] for row in about.source_rows], None
    for name in ("", *about.arm_recipes):
        recipe, places = about.measured_with(name)
        assert recipe
        measured = measure_retests(cases, recipe, not column, feature_cache(), report)
        if retests is None:
            retests = np.full((*measured.shape[:2], len(about.feature_names)), np.nan)
        retests[..., places] = measured
    return retests


def _network_columns(recipe: Recipe | None, names: Sequence[str]) -> tuple[str, ...]:
    """A note for a table of a network's outputs, whose images cannot be recognised."""
    from_network = any(name.partition("_")[0] in NETWORKS for name in names)
    return (_NETWORK_COLUMNS,) * (from_network and recipe is None)


def require_labels(data: CaseList | FeatureTable) -> list[str]:
    labels = data.labels
    if labels is None:
        how = ": its name, or “last”"
        if isinstance(data, CaseList):
            how = ", or keep each class's images in a folder of its own"
        raise InputError(f"The data has no labels. Name their column with --label{how}.")
    if (count := len(set(labels) - {""})) > MOST_CLASSES:
        raise InputError(
            f"The labels have {count} different values, and a study takes up to {MOST_CLASSES} "
            "classes. Name the column of classes with --label."
        )
    return labels


def _rows_of(table: FeatureTable) -> list[CaseFeatures | InputError]:
    return [
        InputError(problem) if problem else CaseFeatures(values[None])
        for values, problem in zip(table.values, table.problems, strict=True)
    ]


def _common_unit(cases: list[CaseFeatures]) -> str:
    units = Counter(case.unit for case in cases)
    if len(units) > 1:
        counts = ", ".join(f"{count} in {unit}" for unit, count in units.items())
        raise InputError(f"The images are in different units ({counts}). Study one kind at a time.")
    return cases[0].unit
