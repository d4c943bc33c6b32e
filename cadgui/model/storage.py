"""The `.cadmodel` file: a zip of JSON and plain arrays. Loading runs no code from it."""

import hashlib
import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from cadgui.arrays import Array
from cadgui.errors import InputError
from cadgui.features.recipes import Recipe
from cadgui.files import replacing
from cadgui.learn.frozen import Frozen
from cadgui.model.assessment import QUANTILES
from cadgui.model.card import Card, Record
from cadgui.model.covariates import Covariates
from cadgui.model.model import Model
from cadgui.model.predictor import PlattScaling, Predictor
from cadgui.model.shipped import model_path
from cadgui.model.training_cases import TrainingCases
from cadgui.versions import check_format

FORMAT = 1
TOLERANCE = 1e-4
_LARGEST_UNPACKED = 4 * 2**30
_JSON_FIELDS = ("card", "recipe", "classes", "feature_names", "selected", "covariates")
_MODEL_ARRAYS = ("quantiles", "limits")
_PREDICTOR_ARRAYS = ("fill", "centre", "scale", "projection")
_CLASSIFIER = "classifier/"


class _Description(Record):
    format: int
    card: Card
    recipe: Recipe | None
    classes: tuple[str, ...]
    feature_names: tuple[str, ...]
    selected: tuple[str, ...]
    classifier_kind: str
    classifier_settings: dict[str, Any]
    calibration: PlattScaling
    covariates: Covariates = Covariates()
    digest: str | None = None
    """Of everything else in the file. The first release wrote none."""


def save_model(model: Model, path: Path | str) -> None:
    predictor = model.predictor
    description = _Description(
        format=FORMAT,
        **{name: getattr(model, name) for name in _JSON_FIELDS},
        classifier_kind=predictor.classifier.kind,
        classifier_settings=predictor.classifier.settings,
        calibration=predictor.calibration,
    )
    noise = np.random.default_rng(0).normal(size=(4, len(model.selected)))
    check_rows = predictor.centre + predictor.scale * noise
    arrays = {
        **{name: getattr(predictor, name) for name in _PREDICTOR_ARRAYS},
        **{name: getattr(model, name) for name in _MODEL_ARRAYS},
        **model.training.arrays,
        "check_rows": check_rows,
        "check_probabilities": predictor.probabilities(check_rows),
    } | {_CLASSIFIER + name: array for name, array in predictor.classifier.arrays.items()}
    present = {name: array for name, array in arrays.items() if array is not None}
    fields = json.loads(description.model_dump_json())
    fields["digest"] = _digest(fields, present)
    with replacing(Path(path)) as draft:
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
            # Members opened by name carry no time stamp, so equal models are equal files.
            with archive.open("model.json", "w") as member:
                member.write(json.dumps(fields, indent=1).encode())
            for name, array in present.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.save(member, array, allow_pickle=False)
        load_model(draft)


def load_model(name_or_path: Path | str) -> Model:
    """Open a shipped model by name, or a model file."""
    path = model_path(name_or_path)
    try:
        with zipfile.ZipFile(path) as archive:
            return _read(archive, path)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path.name} cannot be read: {error.strerror or error}.") from error
    except Exception as error:  # A damaged archive raises every kind.
        raise InputError(f"{path.name} is not a cadgui model, or is damaged or edited.") from error


def _read(archive: zipfile.ZipFile, path: Path) -> Model:
    if sum(member.file_size for member in archive.infolist()) > _LARGEST_UNPACKED:
        raise InputError(f"{path.name} unpacks to more than the 4 GB that a model may have.")
    fields = json.loads(archive.read("model.json"))
    check_format(path, fields["format"], FORMAT)
    description = _Description.model_validate(fields)
    arrays: dict[str, Array] = {
        name.removesuffix(".npy"): np.load(archive.open(name), allow_pickle=False)
        for name in archive.namelist()
        if name != "model.json"
    }
    classifier = Frozen(
        description.classifier_kind,
        description.classifier_settings,
        {n.removeprefix(_CLASSIFIER): a for n, a in arrays.items() if n.startswith(_CLASSIFIER)},
    )
    steps: dict[str, Any] = {name: arrays.get(name) for name in _PREDICTOR_ARRAYS}
    predictor = Predictor(**steps, classifier=classifier, calibration=description.calibration)
    parts = {name: getattr(description, name) for name in _JSON_FIELDS}
    parts |= {name: arrays[name] for name in _MODEL_ARRAYS}
    training = TrainingCases(**{name: arrays.get(name) for name in TrainingCases().arrays})
    model = Model(**parts, predictor=predictor, training=training)
    answers = predictor.probabilities(arrays["check_rows"])
    if not (
        description.digest in (None, _digest(fields, arrays))
        and np.allclose(answers, arrays["check_probabilities"], rtol=0, atol=TOLERANCE)
        and answers.shape[1] == len(model.classes)
        and _is_consistent(model)
    ):
        raise InputError(
            f"{path.name} fails its self-check: it was changed after it was saved. "
            "Save it again from its study."
        )
    return model


def _digest(fields: dict[str, Any], arrays: dict[str, Array]) -> str:
    """Depends on the content alone, so a file may be repacked or its JSON reformatted."""
    digest = hashlib.sha256(json.dumps(fields | {"digest": None}, sort_keys=True).encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.str} {array.shape}".encode() + array.tobytes())
    return digest.hexdigest()


def _is_consistent(model: Model) -> bool:
    """Whether the parts agree with each other, which is all that guards a file without a digest."""
    classes, width, chosen = len(model.classes), len(model.selected), set(model.selected)
    combat = model.covariates.harmonisation
    return (
        len(set(model.classes)) == classes
        and tuple(model.card.class_counts or model.classes) == model.classes
        and (model.threshold is not None) == (classes == 2)
        and tuple(name for name in model.feature_names if name in chosen) == model.selected
        and (model.recipe is None) == (model.card.unit is None)
        and model.predictor.fill.shape == (width,)
        and model.quantiles.shape == (classes, width, len(QUANTILES))
        and model.limits.shape == (2, width)
        and (
            not combat or np.shape([combat.gains, combat.offsets]) == (2, len(combat.sites), width)
        )
        and bool((model.limits[0] <= model.limits[1]).all())
    )
