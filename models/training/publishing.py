"""What every shipped model goes through: nested validation, the final fit, and its card."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from cadgui.arrays import Array
from cadgui.model.card import Estimate
from cadgui.model.model import Model
from cadgui.model.shipped import SUFFIX
from cadgui.model.storage import save_model
from cadgui.paths import MODELS
from cadgui.study.cross_validation import FitFinished, plan_fits, run_fit
from cadgui.study.dataset import Dataset
from cadgui.study.final_model import build_model
from cadgui.study.plan import StudyPlan
from cadgui.study.results import pool_folds
from cadgui.study.statistics.bootstrap import Bootstrap
from cadgui.study.statistics.curves import calibration_slope
from cadgui.study.statistics.metrics import Predictions

HEADLINE = ("AUC", "sensitivity", "specificity")
_BANDS = (0.02, 0.1, 0.5, 0.95)


def held_out(plan: StudyPlan, dataset: Dataset) -> Predictions:
    """Every row's prediction by the plan's one arm, fitted without that row's patient."""
    events: list[object] = []
    for fit in plan_fits(plan, dataset):
        run_fit(fit, events.append)
    folds = [event.result for event in events if isinstance(event, FitFinished)]
    return pool_folds(plan.arms[0], folds, plan, dataset).predictions


def only(predictions: Predictions, rows: Array) -> Predictions:
    return Predictions(
        predictions.labels[rows], predictions.probabilities[:, rows], predictions.verdicts[:, rows]
    )


def figures(predictions: Predictions, patients: Array | None = None) -> dict[str, Estimate]:
    """Each metric with its interval. Without `patients`, each row is a different one."""
    groups = np.arange(len(predictions.labels)) if patients is None else patients
    return Bootstrap({"": predictions}, groups).estimates("")


def calibration_in_words(predictions: Predictions) -> str:
    """The slope, and how many cases in each band of risk were malignant. Risk 0 is a refusal."""
    answered = only(predictions, np.flatnonzero(predictions.probabilities[0, :, 1]))
    bands = np.searchsorted(_BANDS, answered.probabilities[0, :, 1])
    names = [f"up to {_BANDS[0]:.0%}", *(f"{a:.0%}-{b:.0%}" for a, b in pairwise(_BANDS))]
    observed = (
        f"{name}, {answered.labels[bands == band].sum()} of {(bands == band).sum()}"
        for band, name in enumerate([*names, f"above {_BANDS[-1]:.0%}"])
    )
    return (
        f"Calibration slope {calibration_slope(answered):.2f}. "
        f"Malignant, by the risk given: {'; '.join(observed)}."
    )


def in_words(estimates: dict[str, Estimate]) -> str:
    return ", ".join(f"{words} {estimates[words.lower()]}" for words in HEADLINE)


def publish(
    name: str,
    plan: StudyPlan,
    dataset: Dataset,
    quoted: Predictions,
    notes: list[str],
    keeps_rows: bool = True,
    **card: Any,
) -> None:
    """Fit on every row, and write the model and its card. `card` replaces fields of the card.

    Without `keeps_rows`, the model knows its training cases by their images' hashes alone.
    """
    validation = (
        f"Held out by patient in nested {plan.folds}-fold cross-validation, "
        f"repeated {plan.repeats} times."
    )
    model = build_model(plan.arms[0], plan, dataset, name, figures(quoted), validation)
    aim = f"The threshold aims at {plan.decision:.0%} sensitivity, and is set on training folds."
    card["notes"] = (*notes, aim, *model.card.notes)
    model = replace(model, card=model.card.model_copy(update=card))
    if not keeps_rows:
        no_rows = dict.fromkeys(("fingerprints", "columns", "periods", "remainders"))
        model = replace(model, training=replace(model.training, **no_rows))
    save_model(model, MODELS / f"{name}{SUFFIX}")
    (MODELS / f"{name}.md").write_text(_card_page(model), encoding="utf-8")


def _card_page(model: Model) -> str:
    card = model.card
    counts = ", ".join(f"{count} {label}" for label, count in card.class_counts.items())
    sections = {
        "Intended input": [card.intended_input],
        "Data": [f"{card.patients} patients, whose cases are {counts}.", card.credit],
        "Model": [
            f"`{card.arm}`, which calls a case {model.classes[1]} from a probability of "
            f"{model.threshold:.3f}. It uses {len(model.selected)} of "
            f"{len(model.feature_names)} features: "
            + ", ".join(f"`{name}`" for name in model.selected)
            + "."
        ],
        "Held-out figures": [
            card.validation,
            "| Metric | Value (95% interval) |\n|---|---|\n"
            + "\n".join(f"| {words} | {card.performance[words.lower()]} |" for words in HEADLINE),
        ],
        "Notes": ["\n".join(f"- {note}" for note in card.notes)],
        "Audit": ["\n".join(f"- {finding}" for finding in card.findings) or "Nothing was found."],
    }
    paragraphs = [f"# {card.name}", f"For research use only. {card.caveat}".strip()]
    for title, texts in sections.items():
        paragraphs += [f"## {title}", *texts]
    return "\n\n".join(paragraphs) + "\n"
