"""The final model: an arm fitted on all of a study's cases, with its card."""

from functools import partial

import numpy as np

from cadgui.arrays import Array
from cadgui.learn.arms import Arm
from cadgui.learn.fitting import FittedArm
from cadgui.model.assessment import QUANTILES
from cadgui.model.card import Card, Estimate
from cadgui.model.model import Model
from cadgui.model.storage import TOLERANCE
from cadgui.model.training_cases import TrainingCases
from cadgui.progress import Progress, ProgressCallback, silent
from cadgui.study.cross_validation import train
from cadgui.study.dataset import Dataset
from cadgui.study.events import subsample
from cadgui.study.folds import derive_seed
from cadgui.study.plan import StudyPlan

_HOLDS_ROWS = "The model holds features of training cases."


def build_model(
    arm: Arm,
    plan: StudyPlan,
    dataset: Dataset,
    name: str,
    performance: dict[str, Estimate],
    validation: str,
    report: ProgressCallback = silent,
) -> Model:
    """Fit on every row. `performance` is what the card quotes, and `validation` says how."""
    everyone = np.arange(len(dataset.labels))
    pulse = partial(report, Progress(f"Fitting {arm.name} on all cases"))
    pulse()
    fitted, predictor = train(arm, plan, dataset, everyone, derive_seed(plan.seed), pulse=pulse)
    values = dataset.values[:, fitted.support]
    scores = fitted.pipeline[-1].class_scores(fitted.pipeline[:-1].transform(dataset.values))
    expected = predictor.calibration.probabilities(scores)
    if not np.allclose(predictor.probabilities(values), expected, rtol=0, atol=TOLERANCE):
        raise RuntimeError(f"The stored form of {arm.name} does not reproduce its pipeline.")
    about = dataset.description
    first_search = [step for stage, step in fitted.steps if stage == fitted.steps[0][0]]
    card = Card(
        name=name,
        intended_input=about.recipe.summary if about.recipe else "A row of a feature table.",
        unit=about.unit,
        modalities=about.modalities,
        arm=arm.name,
        class_counts=dataset.class_counts,
        patients=dataset.patient_count,
        performance=performance,
        validation=validation,
        optimistic=plan.optimistic,
        findings=tuple(finding.text for finding in about.audit.findings) if about.audit else (),
        credit=plan.credit,
        notes=(_HOLDS_ROWS,) * predictor.classifier.holds_training_rows + fitted.notes,
        history=tuple(
            (s.evaluations, s.best_cost) for s in first_search and subsample(first_search)
        ),
    )
    quantiles, limits = _distributions(dataset, fitted)
    selected = tuple(np.array(about.feature_names)[fitted.support].tolist())
    return Model(
        card,
        about.recipe,
        about.classes,
        about.feature_names,
        selected,
        predictor,
        quantiles,
        limits,
        _training_cases(dataset, fitted.support),
    )


def _training_cases(dataset: Dataset, support: Array) -> TrainingCases:
    cases = TrainingCases.of_rows(dataset.values, support, dataset.groups)
    if dataset.image_hashes is None or dataset.image_rows is None:
        return cases
    return cases.with_images(dataset.image_hashes, dataset.groups[dataset.image_rows])


def _distributions(dataset: Dataset, fitted: FittedArm) -> tuple[Array, Array]:
    """The selected features' quantiles by class, and their range over all that was trained on."""
    values = dataset.values[:, fitted.support]
    values = np.where(np.isnan(values), fitted.frozen.fill, values)
    quantiles = [
        np.quantile(values[dataset.labels == c], QUANTILES, axis=0).T for c in fitted.classes
    ]
    if dataset.copies is not None:
        values = np.vstack([values, *dataset.copies[:, :, fitted.support]])
    return np.array(quantiles), np.array([np.nanmin(values, axis=0), np.nanmax(values, axis=0)])
