"""A whole study: from the data to a folder with tables, a report and a model."""

from dataclasses import replace
from pathlib import Path

from cadgui.errors import InputError
from cadgui.features.recipes import load_recipe
from cadgui.files import replacing
from cadgui.guard import containing, guard_file, guard_folder
from cadgui.learn.arms import check_arm
from cadgui.model.predictor import recalibrate
from cadgui.model.storage import save_model
from cadgui.progress import Progress, ProgressCallback, silent
from cadgui.study.cautions import arm_cautions, data_cautions
from cadgui.study.cross_validation import MissingFolds
from cadgui.study.dataset import Dataset, prepare
from cadgui.study.events import Started
from cadgui.study.export import TABLE_FILES, is_study_table, write_tables
from cadgui.study.folds import outer_folds
from cadgui.study.plan import StudyPlan
from cadgui.study.results import StudyResults
from cadgui.study.storage import (
    PLAN,
    check_folder,
    claim_folder,
    load_results,
    locked,
    mark_written_up,
)

_IS_MODEL = containing(b"model.json")


def run_study(
    plan: StudyPlan,
    folder: Path | str,
    jobs: int | None = None,
    scheduler: str | None = None,
    report: ProgressCallback = silent,
    dataset: Dataset | None = None,
) -> StudyResults:
    """Run whatever `folder` lacks of the plan. `dataset` is `prepare(plan)`, if that is at hand."""
    folder = Path(folder)
    plan = plan.changed(recipe=check_folder(folder, plan).recipe)
    _check_arms(plan)
    _guard_own_files(folder, plan)
    dataset = dataset or prepare(plan, report)
    for arm in plan.arms:
        check_arm(arm, dataset.tensor_shape)
    outer_folds(plan, dataset, 0)  # Refuses too few patients before the folder is touched.
    with locked(folder):
        return _run(claim_folder(folder, plan, dataset), folder, dataset, jobs, scheduler, report)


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
        control = MissingFolds(folder, plan.changed(arms=(results.best.arm,)), dataset, True)
        control.run(jobs, scheduler, report)
        results = load_results(folder)
    _guard_own_files(folder, plan)  # Again, because hours may have passed.
    write_tables(results, folder)
    save_arm(results, None, results.model_path, report)
    report(Progress("Writing the report"))
    from cadgui.report.study_report import write_study_report  # Brings in matplotlib.

    write_study_report(results, folder / "report.pdf")
    return mark_written_up(results)


def save_arm(
    results: StudyResults, name: str | None, path: Path, report: ProgressCallback = silent
) -> None:
    """Fit an arm, by default the best, on all the cases, and save it as a model."""
    from cadgui.study.final_model import build_model  # Brings in the kernels.

    guard_file(path, _IS_MODEL, _inputs(results.plan))
    is_a_studys = path.name == results.model_path.name and (path.parent / PLAN).exists()
    if is_a_studys and not path.parent.samefile(results.folder):
        raise InputError(f"{path} is the model of a different study. Write somewhere else.")
    complete = {arm.name: arm for arm in results.arms if arm.complete}
    arm = results.best if name is None else complete.get(name)
    if arm is None:
        raise InputError(f"Only a finished arm can be saved: {', '.join(complete) or 'none is'}.")
    performance, validation = arm.metrics, results.validation
    if arm is results.best and len(complete) > 1:
        performance = results.quoted
        validation += f" Lowered to allow for its being the best of {len(complete)} arms."
    model = build_model(
        arm.arm, results.plan, results.dataset, arm.name, performance, validation, report
    )
    labels, held_out, _ = arm.predictions.pooled()
    calibration = recalibrate(model.predictor.calibration, held_out, labels)
    notes = (*model.card.notes, *arm_cautions(results, arm), *data_cautions(results.dataset))
    card = model.card.model_copy(update={"notes": notes, "optimistic": bool(results.not_held_out)})
    predictor = replace(model.predictor, calibration=calibration)
    save_model(replace(model, card=card, predictor=predictor), path)


def export_study(results: StudyResults, folder: Path) -> None:
    """Figures as SVG, PDF and PNG, the tables, the report and the methods paragraph."""
    from cadgui.report.figures import export_figures, figure_files
    from cadgui.report.methods import methods_paragraph
    from cadgui.report.study_report import write_study_report

    names = [*figure_files(results), "methods.txt"]
    if folder.resolve() == results.folder.resolve():
        _guard_own_files(folder, results.plan)
    elif (folder / PLAN).exists():
        raise InputError(f"{folder} holds a different study. Choose a new folder.")
    else:
        names += [*TABLE_FILES, "report.pdf"]
    with guard_folder(folder, names, _inputs(results.plan)):
        write_tables(results, folder)
        export_figures(results, folder)
        write_study_report(results, folder / "report.pdf")
        with replacing(folder / "methods.txt") as draft:
            draft.write_text(methods_paragraph(results) + "\n", encoding="utf-8")


def _guard_own_files(folder: Path, plan: StudyPlan) -> None:
    """A study's folder outlives kills and releases, so its files are known by their kind."""
    kinds = {"report.pdf": containing(b"ReportLab"), "model.cadmodel": _IS_MODEL}
    for name, kind in (dict.fromkeys(TABLE_FILES, is_study_table) | kinds).items():
        guard_file(folder / name, kind, _inputs(plan))


def _inputs(plan: StudyPlan) -> list[Path | None]:
    return [plan.data, plan.roles.label_table, Path(plan.recipe)]


def _check_arms(plan: StudyPlan) -> None:
    """Refuse wrong or repeated arms before the features are extracted."""
    tensor_shape = load_recipe(plan.recipe).tensor_shape
    names = [arm.name for arm in plan.arms]
    for arm in plan.arms:
        check_arm(arm, tensor_shape)
        if names.count(arm.name) > 1:
            raise InputError(f"Two arms are called {arm.name}. Give each its own label.")
