"""How a study's report, figures and methods order its arms and caption its results."""

from cadgui.errors import InputError
from cadgui.phrases import counted, joined
from cadgui.study.results import ArmResult, StudyResults


def ranked(results: StudyResults) -> list[ArmResult]:
    """Complete arms first, each kind by falling AUC."""
    if not results.arms:
        raise InputError("No fold has finished, so there is nothing to report. Run the study.")
    return sorted(results.arms, key=lambda a: (not a.complete, -(a.metrics["auc"].value or 0)))


def measured(results: StudyResults) -> str:
    return "Optimistic" if results.not_held_out else "Held-out"


def warning(results: StudyResults) -> str:
    """What must be said wherever the numbers appear. Empty for a finished, held-out study."""
    return f"{results.not_held_out} {'Unfinished study.' * (not results.complete)}".strip()


def data_summary(results: StudyResults) -> str:
    dataset = results.dataset
    classes = joined(f"{count:,} {name}" for name, count in dataset.class_counts.items())
    patients = dataset.description.patients
    source = f" from {counted(len(set(patients)), 'patient')}" if patients else ""
    features = counted(dataset.values.shape[1], "feature")
    return f"{counted(len(dataset.labels), 'case')} ({classes}){source}, with {features}"
