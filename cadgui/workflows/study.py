"""A whole study: from the data to a folder with tables, a report and a model."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from cadgui.errors import InputError
from cadgui.features.recipes import load_recipe
from cadgui.guard import (
    adopt_outputs,
    check_outputs,
    containing,
    guard_file,
    guard_folder,
    has_digests,
)
from cadgui.learn.arms import check_arm
from cadgui.learn.frozen import NOT_STORABLE
from cadgui.model.card import Estimate
from cadgui.model.model import Model
from cadgui.model.predictor import recalibrate
from cadgui.model.storage import load_model, save_model
from cadgui.progress import Progress, ProgressCallback, silent
from cadgui.study.arm_inputs import ArmInputs
from cadgui.study.cautions import arm_cautions, data_cautions
from cadgui.study.cross_validation import MissingFolds, adopt_folds
from cadgui.study.dataset import Dataset
from cadgui.study.events import Started
from cadgui.study.export import TABLE_FILES, write_tables
from cadgui.study.external import Validation
from cadgui.study.folds import outer_folds
from cadgui.study.parallel import start_workers
from cadgui.study.plan import StudyPlan
from cadgui.study.preparing import prepare
from cadgui.study.results import MODEL_FILE, ArmResult, StudyResults
from cadgui.study.storage import (
    PLAN,
    Checkpoints,
    check_folder,
    claim_folder,
    has_started,
    load_results,
    locked,
    mark_written_up,
)

IS_MODEL = containing(b"model.json")
METHODS_FILE = "methods.txt"
_REPORT = "report.pdf"
_OUTPUTS = (*TABLE_FILES, _REPORT)


def run_study(
    plan: StudyPlan,
    folder: Path | str,
    jobs: int | None = None,
    scheduler: str | None = None,
    report: ProgressCallback = silent,
    dataset: Dataset | None = None,
    earlier: StudyResults | None = None,
) -> StudyResults:
    """Run whatever `folder` lacks of the plan. `dataset` is `prepare(plan)`, if that is at hand.

    Where only the sensitivity target differs from the `earlier` study, its folds are taken over.
    """
    folder, plan = Path(folder), plan.reread()
    whole = check_folder(folder, plan)
    plan = plan.changed(recipe=whole.recipe)
    check_arms(plan)
    check_study_outputs(folder, plan)
    if not scheduler:
        start_workers(jobs, plan.folds * plan.repeats * len(plan.arms))
    dataset = dataset or prepare(whole, report)
    for arm in plan.arms:
        check_arm(arm, ArmInputs.of(arm, dataset).tensor_shape)
    for repeat in range(plan.repeats):
        outer_folds(plan, dataset, repeat)  # Refuses a wrong design before the folder is touched.
    with locked(folder):
        plan = claim_folder(folder, plan, dataset)
        adopt_outputs(folder, "study", _OUTPUTS)
        if earlier:
            adopt_folds(earlier, Checkpoints(folder, plan, dataset))
        return _run(plan, folder, dataset, jobs, scheduler, report)


def _run(
    plan: StudyPlan,
    folder: Path,
    dataset: Dataset,
    jobs: int | None,
    scheduler: str | None,
    report: ProgressCallback,
) -> StudyResults:
    missing = MissingFolds(folder, plan, dataset)
    report(Started(load_results(folder), len(missing)))
    missing.run(jobs, scheduler, report)
    report(Progress("Computing intervals"))
    results = load_results(folder)
    assert results.best, "every arm is complete"
    if plan.shuffled_control:
        best = [arm for arm in plan.arms if arm == results.best.arm]  # With its code, if any.
        control = MissingFolds(folder, plan.changed(arms=best), dataset, True)
        control.run(jobs, scheduler, report)
        results = load_results(folder)
    with guard_folder(folder, "study", TABLE_FILES, _inputs(plan)) as draft:
        write_tables(results, draft)
    model = _save_models(plan, results, report)
    report(Progress("Writing the report"))
    from cadgui.report.study_report import write_study_report  # Brings in matplotlib.

    with guard_folder(folder, "study", [_REPORT], _inputs(plan)) as draft:
        write_study_report(results, draft / _REPORT, model)
    return mark_written_up(results)


def _save_models(plan: StudyPlan, results: StudyResults, report: ProgressCallback) -> Model | None:
    """Save and return the best arm's. Those of users' methods are fitted while `plan` has code."""
    from cadgui.study.final_model import build_model  # Brings in the kernels.

    checkpoints = Checkpoints(results.folder, results.plan, results.dataset)
    for arm, result in zip(plan.arms, results.arms, strict=True):
        path = checkpoints.own_model(arm)
        is_missing = arm.own_methods and result.is_storable and not path.exists()
        if is_missing and (arm.may_run or result is results.best):
            save_model(build_model(arm, plan, results.dataset, arm.name, {}, "", report), path)
    if results.best and not results.best.is_storable:
        guard_file(results.model_path, IS_MODEL)
        results.model_path.unlink(missing_ok=True)  # It is of an arm that is no longer the best.
        return None
    save_arm(results, None, results.model_path, report)
    return load_model(results.model_path)


def study_of(path: Path, model: Model) -> StudyResults | None:
    """The finished study in whose folder a model lies, if it is one of that study's models."""
    card = model.card
    own = _without_intervals(card.performance, card.validation)
    for folder in filter(has_started, path.resolve().parents[:2]):
        with suppress(InputError):
            results = load_results(folder)
            quoted = [
                _without_intervals(*_performance(results, arm))
                for arm in results.arms
                if arm.name == card.arm
            ]
            if results.written_up and own in quoted:
                return results
    return None


def _without_intervals(metrics: dict[str, Estimate], validation: str) -> object:
    """Intervals are worked out on opening, so a later release may give others."""
    return {name: estimate.value for name, estimate in metrics.items()}, validation


def keep_with_study(results: StudyResults, validation: Validation, data: Path) -> Validation:
    """Store the validation of an arm's model, and write the study's tables and report again."""
    from cadgui.report.study_report import write_study_report

    folder, plan = results.folder, results.plan
    arm = next(arm for arm in plan.arms if arm.name == validation.model)
    try:
        with locked(folder):
            adopt_outputs(folder, "study", _OUTPUTS)
            with guard_folder(folder, "study", _OUTPUTS, _inputs(plan)) as draft:
                validation = Checkpoints(folder, plan, results.dataset).keep(arm, validation, data)
                results = load_results(folder)
                write_tables(results, draft)
                write_study_report(results, draft / _REPORT, _final_model(results))
    except (InputError, OSError) as error:  # The result itself is sound.
        problem = f"The study's folder could not be brought up to date: {error}"
        return validation.model_copy(update={"cautions": (*validation.cautions, problem)})
    return validation


def _final_model(results: StudyResults) -> Model | None:
    return (
        load_model(results.model_path)
        if results.written_up and results.model_path.is_file()
        else None
    )


def _performance(results: StudyResults, arm: ArmResult) -> tuple[dict[str, Estimate], str]:
    """What the arm's model quotes, and how that was measured."""
    if arm is results.best and (count := sum(each.complete for each in results.arms)) > 1:
        lowered = f" Lowered to allow for its being the best of {count} arms."
        return results.quoted, results.validation + lowered
    return arm.metrics, results.validation


def save_arm(
    results: StudyResults, name: str | None, path: Path, report: ProgressCallback = silent
) -> None:
    """Fit an arm, by default the best, as a final model, and save it."""
    guard_file(path, IS_MODEL, _inputs(results.plan))
    is_a_studys = path.name == MODEL_FILE and (path.parent / PLAN).exists()
    if is_a_studys and not path.parent.samefile(results.folder):
        raise InputError(f"{path} is the model of a different study. Write somewhere else.")
    complete = {arm.name: arm for arm in results.arms if arm.complete}
    arm = results.best if name is None else complete.get(name)
    if arm is None:
        raise InputError(f"Only a finished arm can be saved: {', '.join(complete) or 'none is'}.")
    performance, validation = _performance(results, arm)
    model = _fitted_model(results, arm, report)
    labels, held_out, _ = arm.predictions.pooled()
    calibration = model.predictor.calibration
    if not results.dataset.description.columns.split:  # That model stays as it was tested.
        calibration = recalibrate(calibration, held_out, labels)
    notes = (*model.card.notes, *arm_cautions(results, arm), *data_cautions(results.dataset))
    facts = {"notes": notes, "optimistic": bool(results.not_held_out)}
    facts |= {"performance": performance, "validation": validation, "credit": results.plan.credit}
    card = model.card.model_copy(update=facts)
    predictor = replace(model.predictor, calibration=calibration)
    save_model(replace(model, card=card, predictor=predictor), path)


def _fitted_model(results: StudyResults, arm: ArmResult, report: ProgressCallback) -> Model:
    from cadgui.study.final_model import build_model  # Brings in the kernels.

    if not arm.is_storable:
        raise InputError(f"{arm.name}: {NOT_STORABLE} Write the classifier as a Method to get one.")
    if not arm.arm.own_methods:
        return build_model(arm.arm, results.plan, results.dataset, arm.name, {}, "", report)
    path = Checkpoints(results.folder, results.plan, results.dataset).own_model(arm.arm)
    if not path.exists():
        raise InputError(f"The model of {arm.name} needs your own code. Run the study to its end.")
    return load_model(path)


def export_study(results: StudyResults, folder: Path) -> None:
    """Figures as SVG, PDF and PNG, the tables, the report and the methods paragraph."""
    from cadgui.report.figures import export_figures, figure_files
    from cadgui.report.methods import methods_paragraph
    from cadgui.report.paper_tables import PAPER_TABLES, write_paper_tables
    from cadgui.report.study_report import write_study_report

    if folder.resolve() == results.folder.resolve():
        adopt_outputs(folder, "study", _OUTPUTS)
    elif (folder / PLAN).exists():
        raise InputError(f"{folder} holds a different study. Choose a new folder.")
    names = [*_OUTPUTS, *figure_files(results), *PAPER_TABLES, METHODS_FILE]
    model = _final_model(results)
    with guard_folder(folder, "study", names, _inputs(results.plan)) as draft:
        write_tables(results, draft)
        export_figures(results, draft)
        write_paper_tables(results, model, draft)
        write_study_report(results, draft / _REPORT, model)
        (draft / METHODS_FILE).write_text(methods_paragraph(results) + "\n", encoding="utf-8")


def check_study_outputs(folder: Path, plan: StudyPlan) -> None:
    """Refuse, before any work, a study folder whose tables, report or model may not be replaced."""
    guard_file(folder / MODEL_FILE, IS_MODEL, _inputs(plan))
    if has_digests(folder, "study"):  # The first release kept none, and its outputs are adopted.
        check_outputs(folder, "study", _OUTPUTS, _inputs(plan))


def _inputs(plan: StudyPlan) -> list[Path | None]:
    recipes = (Path(name) for name in (plan.recipe, *(arm.recipe for arm in plan.arms)) if name)
    return [plan.data, plan.roles.label_table, plan.roles.table, *recipes]


def check_arms(plan: StudyPlan) -> None:
    """Refuse wrong or repeated arms before the features are extracted."""
    names = [arm.name for arm in plan.arms]
    for arm in plan.arms:
        check_arm(arm, load_recipe(arm.recipe or plan.recipe).tensor_shape)
        if names.count(arm.name) > 1:
            raise InputError(f"Two arms are called {arm.name}. Give each its own label.")
