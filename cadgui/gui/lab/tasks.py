"""The Lab's background work. Each function takes data, never widgets.

Imports inside functions bring in scikit-learn, the kernels or the report's libraries, for which
the page should not wait.
"""

import re
import shutil
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from cadgui.data.cases import Case, CaseList
from cadgui.data.roles import Roles
from cadgui.data.sheets import read_sheet
from cadgui.data.sources import read_data
from cadgui.errors import InputError
from cadgui.files import replacing
from cadgui.gui.lab.state import Preview
from cadgui.learn.arms import Arm
from cadgui.learn.catalogue import SELECTORS, TUNERS
from cadgui.learn.classifiers.registry import CLASSIFIERS
from cadgui.model.shipped import SUFFIX
from cadgui.model.storage import load_model
from cadgui.progress import ProgressCallback
from cadgui.study.dataset import Dataset, prepare
from cadgui.study.plan import StudyPlan
from cadgui.study.results import StudyResults
from cadgui.study.storage import check_folder
from cadgui.workflows.study import save_arm

if TYPE_CHECKING:
    from cadgui.workflows.external import Validation

REGISTRIES = (SELECTORS, TUNERS, CLASSIFIERS)


def send_preview(path: Path, roles: Roles, report: ProgressCallback) -> None:
    """Report the data as a `Preview`. Of data that cannot be read, report its columns and raise."""
    try:
        data = read_data(path, roles, report)
    except InputError:
        columns = []
        with suppress(InputError, OSError):
            columns = read_sheet(path).columns
        report(Preview(None, dict.fromkeys(columns, "")))
        raise
    report(Preview(data, data.column_roles))


def prepare_data(plan: StudyPlan, report: ProgressCallback) -> Dataset:
    assert plan.data
    send_preview(plan.data, plan.roles, report)
    return prepare(plan, report)


def method_summaries(arm: Arm) -> list[str]:
    return [registry[getattr(arm, registry.kind)].summary for registry in REGISTRIES]


def import_methods(report: ProgressCallback) -> None:
    for registry in REGISTRIES:
        for entry in registry.values():
            entry.parameters()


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


def arm_model(results: StudyResults, arm: str, report: ProgressCallback) -> Path:
    """Save an arm's model in the study's folder, and return its path.

    Each gets a file of its own, because Review goes on using it after the study has grown.
    """
    place = [each.name for each in results.plan.arms].index(arm) + 1
    path = results.folder / "models" / f"{place} {model_file_name(arm)}"
    if results.written_up and results.best and arm == results.best.name:
        with replacing(path) as draft:
            shutil.copyfile(results.model_path, draft)
    else:
        save_arm(results, arm, path, report)
    return path


def methods_text(results: StudyResults, report: ProgressCallback) -> str:
    from cadgui.report.methods import methods_paragraph

    return methods_paragraph(results)


def cases_of_rows(results: StudyResults, rows: list[int], report: ProgressCallback) -> list[Case]:
    plan, wanted = results.plan, [results.dataset.description.cases[row] for row in rows]
    data = read_data(plan.data, plan.roles, report) if plan.data else None
    cases = {case.name: case for case in data.cases} if isinstance(data, CaseList) else {}
    if not cases.keys() >= set(wanted):
        raise InputError(f"{plan.data} no longer lists these cases.")
    return [cases[name] for name in wanted]


def validate_externally(
    model: str | tuple[StudyResults, str] | None, data: Path, roles: Roles, report: ProgressCallback
) -> "Validation":
    """`model` is a saved model's name or file, or a study with the name of one of its arms."""
    from cadgui.workflows.external import validate

    if model is None:
        raise InputError("No study is open. Choose a saved model.")
    if isinstance(model, tuple):
        if data.resolve() == model[0].plan.data:
            raise InputError("The arm was fitted on this data. Choose cases from elsewhere.")
        model = str(arm_model(*model, report))
    send_preview(data, roles, report)
    return validate(load_model(model), data, roles, report)
