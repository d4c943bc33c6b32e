"""The Lab's background work. Each function takes data, never widgets.

Imports inside functions bring in scikit-learn, the kernels or the report's libraries, for which
the page should not wait.
"""

import re
import shutil
from contextlib import suppress
from pathlib import Path

from cadgui.data.cases import Case, CaseList
from cadgui.data.roles import NAMED_ROLES, Roles
from cadgui.data.sheets import read_sheet
from cadgui.data.sources import read_data
from cadgui.errors import InputError
from cadgui.files import replacing
from cadgui.guard import guard_file
from cadgui.gui.lab.state import Preview, file_stamps
from cadgui.learn.arms import REGISTRIES, Arm
from cadgui.model.shipped import SUFFIX
from cadgui.model.storage import load_model
from cadgui.own.method import OwnMethod
from cadgui.progress import ProgressCallback
from cadgui.study.dataset import Dataset
from cadgui.study.external import Validation
from cadgui.study.plan import StudyPlan
from cadgui.study.preparing import prepare
from cadgui.study.results import StudyResults
from cadgui.study.storage import check_folder
from cadgui.workflows.study import IS_MODEL, save_arm


def send_preview(path: Path, roles: Roles, report: ProgressCallback, recipe: str = "") -> None:
    """Report the data as a `Preview`. Of data that cannot be read, report its columns and raise."""
    stamps = file_stamps(
        [path, roles.label_table, roles.table, Path(recipe) if recipe.endswith(".toml") else None]
    )
    try:
        data = read_data(path, roles, report)
    except InputError:
        columns = []
        with suppress(InputError, OSError):
            columns = read_sheet(path).columns
        named = {name: NAMED_ROLES[role] for role, name in roles.named}
        report(Preview(None, dict.fromkeys(columns, "") | named))
        raise
    for case in data.cases if isinstance(data, CaseList) else ():
        # A folder's time changes when a file is added to it.
        folders = [folder for folder in case.path.parents if folder.is_relative_to(path)]
        stamps |= file_stamps(it for it in (*case.files, case.mask, *folders) if it not in stamps)
    report(Preview(data, data.column_roles, stamps))


def with_field_names(message: str) -> str:
    """Reword a message that names the command line's options, which are fields here."""
    message = message.replace("with --with", "in the Columns tab")
    message = message.replace(": its name, or “last”", "")
    message = message.replace("with --table", "in the Second table field")
    message = re.sub(r"with --(label|patient|positive)\b", r"in the --\1", message)
    return re.sub(
        r"(?:the )?--(label|patient|positive)\b", lambda m: f"the {m[1].title()} field", message
    )


def prepare_data(plan: StudyPlan, report: ProgressCallback) -> Dataset:
    assert plan.data
    send_preview(plan.data, plan.roles, report, plan.recipe)
    return prepare(plan, report)


def import_methods(arm: Arm, report: ProgressCallback) -> None:
    for registry in REGISTRIES:
        for entry in (*registry.values(), registry[getattr(arm, registry.kind)]):
            entry.parameters()


def own_methods(path: Path, kind: str, report: ProgressCallback) -> list[OwnMethod]:
    from cadgui.learn.own_methods import methods_in

    return methods_in(path, kind)


def pilot(
    plan: StudyPlan, dataset: Dataset, workers: int | None, report: ProgressCallback
) -> float:
    """Estimate the seconds that the study will take."""
    from cadgui.study.pilot import estimate_seconds

    return estimate_seconds(plan, dataset, workers, report)


def resumes(results: StudyResults, plan: StudyPlan, dataset: Dataset) -> bool:
    """Return whether `plan` on `dataset` only finishes the study of `results` or adds to it."""
    try:
        whole = check_folder(results.folder, plan)
    except InputError:
        return False
    return len(whole.arms) == len(plan.arms) and results.dataset.fingerprint == dataset.fingerprint


def model_file_name(arm: str) -> str:
    return re.sub(r"[^\w+(), -]", "_", arm)[:80] + SUFFIX


def save_model(results: StudyResults, arm: str, path: Path, report: ProgressCallback) -> None:
    guard_file(path, IS_MODEL, [results.plan.data, results.model_path])
    save_arm(results, arm, path, report)


def arm_model(results: StudyResults, arm: str, report: ProgressCallback) -> Path:
    """Save an arm's model in the study's folder, and return its path.

    Each gets a file of its own, because Review goes on using it after the study has grown.
    """
    place = [each.name for each in results.plan.arms].index(arm) + 1
    path = results.folder / "models" / f"{place} {model_file_name(arm)}"
    ready = results.written_up and results.model_path.is_file()
    if ready and load_model(results.model_path).card.arm == arm:
        guard_file(path, IS_MODEL)
        with replacing(path) as draft:
            shutil.copyfile(results.model_path, draft)
    else:
        save_model(results, arm, path, report)
    return path


def methods_text(results: StudyResults, report: ProgressCallback) -> str:
    from cadgui.report.methods import methods_paragraph

    return methods_paragraph(results)


def cases_of_rows(results: StudyResults, rows: list[int], report: ProgressCallback) -> list[Case]:
    """Read the study's data again, and return these rows' cases, unless they have changed."""
    plan, dataset = results.plan, results.dataset
    data = read_data(plan.data, plan.roles, report) if plan.data else None
    listed = {(it.name, it.label): it for it in data.cases} if isinstance(data, CaseList) else {}
    wanted = [
        (dataset.description.cases[row], dataset.classes[dataset.labels[row]]) for row in rows
    ]
    if not listed.keys() >= set(wanted):
        raise InputError(f"{plan.data} no longer lists these cases with the study's labels.")
    return [listed[case] for case in wanted]


def validate_externally(
    model: str | tuple[StudyResults, str] | None, data: Path, roles: Roles, report: ProgressCallback
) -> Validation:
    """`model` is a saved model's name or file, or a study with the name of one of its arms."""
    from cadgui.workflows.external import run_validation

    if model is None:
        raise InputError("No study is open. Choose a saved model.")
    if isinstance(model, tuple):
        if data.resolve() == model[0].plan.data:
            raise InputError("The arm was fitted on this data. Choose cases from elsewhere.")
        model = str(arm_model(*model, report))
    send_preview(data, roles, report)
    return run_validation(data, model, None, roles, report)


def save_validation(validation: Validation, folder: Path) -> None:
    from cadgui.workflows.external import export_validation

    export_validation(validation, folder)


def with_breakdowns(results: StudyResults, report: ProgressCallback) -> StudyResults:
    """Compute the results' comparisons, subgroups and classes, which they then keep."""
    _ = results.comparisons, results.subgroups, results.class_metrics
    return results
