"""The final model: an arm fitted on all of a study's training cases, with its card."""

from dataclasses import replace
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from cadgui.arrays import Array
from cadgui.errors import InputError
from cadgui.learn.arms import Arm
from cadgui.learn.classifiers.method import configure
from cadgui.learn.fitting import FittedArm
from cadgui.model.assessment import QUANTILES
from cadgui.model.card import Card, Estimate
from cadgui.model.covariates import Covariates
from cadgui.model.model import Model
from cadgui.model.storage import TOLERANCE
from cadgui.model.training_cases import TrainingCases
from cadgui.phrases import in_words
from cadgui.progress import Progress, ProgressCallback, silent
from cadgui.study.arm_inputs import ArmInputs
from cadgui.study.cross_validation import train
from cadgui.study.dataset import Dataset
from cadgui.study.events import subsample
from cadgui.study.folds import final_rows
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
    """Fit on every row but a fixed split's test rows.

    `performance` is what the card quotes, and `validation` says how.
    """
    rows, seed = final_rows(plan, dataset)
    pulse = partial(report, Progress(f"Fitting the final model of {arm.name}"))
    pulse()
    with threadpool_limits(1):  # As in the folds, so that a split's model is the one tested.
        inputs, fitted, predictor = train(arm, plan, dataset, rows, seed, pulse=pulse)
    values = inputs.values(rows)[:, fitted.support]
    scores = fitted.pipeline[-1].class_scores(fitted.pipeline[:-1].transform(inputs.values(rows)))
    expected = predictor.calibration.probabilities(scores)
    if not np.allclose(predictor.probabilities(values), expected, rtol=0, atol=TOLERANCE):
        raise RuntimeError(f"The stored form of {arm.name} does not reproduce its pipeline.")
    about, recipe = dataset.description, inputs.recipe
    counts = np.bincount(dataset.labels[rows], minlength=len(about.classes))
    if not counts.all():
        raise InputError(f"No training case is {about.classes[counts.argmin()]}. Add some.")
    method = configure(fitted.classifier, fitted.parameters)
    settings = method.model_dump(exclude=method.tuner_settings, exclude_none=True)
    first_search = [step for stage, step in fitted.steps if stage == fitted.steps[0][0]]
    card = Card(
        name=name,
        intended_input=recipe.summary if recipe else "A row of a feature table.",
        unit=about.unit,
        modalities=about.modalities,
        arm=arm.name,
        classifier=f"{fitted.classifier}: {in_words(settings)}",
        class_counts=dict(zip(about.classes, counts.tolist(), strict=True)),
        patients=len(set(dataset.groups[rows])),
        performance=performance,
        validation=validation,
        optimistic=plan.optimistic or about.seen_by_network > 0,
        findings=tuple(finding.text for finding in about.audit.findings) if about.audit else (),
        credit=plan.credit,
        notes=(_HOLDS_ROWS,) * predictor.classifier.holds_training_rows
        + inputs.notes
        + fitted.notes,
        history=tuple(
            (s.evaluations, s.best_cost) for s in first_search and subsample(first_search)
        ),
    )
    quantiles, limits = _distributions(inputs, rows, fitted)
    selected = tuple(np.array(inputs.names)[fitted.support].tolist())
    covariates = Covariates(
        clinical=tuple(c for c in about.columns.clinical if set(c.feature_names) & set(selected)),
        harmonisation=inputs.harmonisation(fitted.support),
    )
    training = _training_cases(inputs, rows, fitted.support)
    if covariates.feature_names >= set(selected):  # Another patient can have the same values.
        training = replace(training, fingerprints=None)
    return Model(
        card,
        recipe,
        about.classes,
        inputs.names,
        selected,
        predictor,
        quantiles,
        limits,
        training,
        covariates=covariates,
    )


def _training_cases(inputs: ArmInputs, rows: Array, support: Array) -> TrainingCases:
    """A table's rows are compared as they are, and one case's selected values once harmonised."""
    dataset = inputs.dataset
    groups = dataset.groups[rows]
    cases = TrainingCases.of_rows(dataset.values[np.ix_(rows, inputs.columns)], support, groups)
    if inputs.gains is not None:
        harmonised = TrainingCases.of_rows(inputs.values(rows), support, groups)
        cases = replace(cases, fingerprints=harmonised.fingerprints)
    clinical = set(dataset.description.columns.clinical_features)
    is_measured = np.array([name not in clinical for name in inputs.names])
    # A clinical value, such as an age, may have changed by the time that the row comes again.
    if cases.fingerprints is None or not is_measured[support].all():
        measured = dataset.values[np.ix_(rows, inputs.columns[is_measured])]
        cases = cases.with_whole_rows(measured, groups)
    if dataset.image_hashes is None or dataset.image_rows is None:
        return cases
    own = np.isin(dataset.image_rows, rows)
    return cases.with_images(dataset.image_hashes[own], dataset.groups[dataset.image_rows[own]])


def _distributions(inputs: ArmInputs, rows: Array, fitted: FittedArm) -> tuple[Array, Array]:
    """The selected features' quantiles by class, and their range over all that was trained on."""
    values, labels = inputs.values(rows)[:, fitted.support], inputs.dataset.labels[rows]
    values = np.where(np.isnan(values), fitted.frozen.fill, values)
    quantiles = [np.quantile(values[labels == c], QUANTILES, axis=0).T for c in fitted.classes]
    if (copies := inputs.copies(rows)) is not None:
        values = np.vstack([values, *copies[:, :, fitted.support]])
    return np.array(quantiles), np.array([np.nanmin(values, axis=0), np.nanmax(values, axis=0)])
