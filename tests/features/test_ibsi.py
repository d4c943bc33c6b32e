"""Features and filters against the consensus values of IBSI 1 and IBSI 2."""

import csv
import json
import re

import nibabel
import numpy as np
import pytest
from pydantic import TypeAdapter

from cadgui.data.cases import Case
from cadgui.data.loading import load_case
from cadgui.features.extraction import extract
from cadgui.features.families.registry import FAMILIES
from cadgui.features.filters import Filter
from cadgui.features.recipes import Recipe, load_recipe
from cadgui.features.region import Region
from cadgui.features.separable import along_axes
from cadgui.imaging.image import Image

ALL_IN_3D = {family: {} for family in (*load_recipe("ibsi-3d").families, "autocorrelation")}
LUNG = {"resegment_from": -1000, "resegment_to": 400}
INVARIANT = {"name": "wavelet", "rotation_invariant": True}


def rows_of(path, **dialect):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file, **dialect))


def by_tag(rows, tag, aggregations):
    pairs = ((re.sub(f"_({aggregations})$", "", row[tag]), row) for row in rows)
    return {name: (float(row["value"]), float(row["tolerance"])) for name, row in pairs}


def outside_tolerance(ours, reference):
    """The consensus is published to three significant digits."""
    return {
        name: (value, reference[name])
        for name, value in ours.items()
        if min(abs(each - reference[name][0]) for each in (value, float(f"{value:.3g}")))
        > reference[name][1] * (1 + 1e-9)
    }


@pytest.fixture
def digital_phantom(real_data):
    phantom = json.loads((real_data / "ibsi" / "digital-phantom.json").read_text())
    rows = rows_of(real_data / "ibsi" / "reference-values.csv")
    rows = [row for row in rows if row["configuration"] == "digital_phantom"]
    return np.array(phantom["image"]), np.array(phantom["mask"], bool), rows


@pytest.fixture
def measure_ct(real_data):
    folder = real_data / "ibsi"
    loaded = load_case(Case("", folder / "ct-phantom.nii.gz", folder / "ct-phantom_mask.nii.gz"))

    def measure(**settings):
        recipe = Recipe(name="test", unit="HU", dimensions=3, **settings)
        return extract(loaded.image, loaded.mask, recipe)

    return measure


def test_the_digital_phantom_in_2d(digital_phantom):
    def measured(family, pixels, mask):
        # Its values are whole numbers from 1, so bins of width 1 leave them as they are.
        return FAMILIES[family].load()(Region(Image(pixels), mask, bin_width=1))

    volume, mask, rows = digital_phantom
    ours = {}
    for family in load_recipe("ibsi").families.keys() - {"shape"} | {"gldzm"}:
        if family in ("intensity", "histogram"):
            ours |= measured(family, np.vstack(volume), np.vstack(mask))
        else:
            slices = [measured(family, *pair) for pair in zip(volume, mask, strict=True)]
            ours |= {name: np.mean([s[name] for s in slices]) for name in slices[0]}
    assert outside_tolerance(ours, by_tag(rows, "ibsi_tag", "2D|2D_avg")) == {}
    assert len(ours) == 136


def test_the_digital_phantom_in_3d(digital_phantom):
    volume, mask, rows = digital_phantom
    recipe = Recipe(name="test", unit="HU", dimensions=3, bin_width=1, families=ALL_IN_3D)
    ours = extract(Image(volume, "HU", (2, 2, 2)), mask, recipe)
    assert outside_tolerance(ours, by_tag(rows, "ibsi_tag", "3D|3D_avg")) == {}
    assert len(ours) == 161


@pytest.mark.parametrize(
    ("configuration", "settings"),
    [
        ("C", {"bin_width": 25, **LUNG}),
        ("D", {"outlier_sd": 3}),
        ("E", {"interpolation": "cubic", "outlier_sd": 3, **LUNG}),
    ],
)
def test_the_ct_phantom(real_data, measure_ct, configuration, settings):
    rows = rows_of(real_data / "ibsi" / "ct-reference-values.csv")
    rows = [row for row in rows if row["configuration"] == configuration]
    ours = measure_ct(resample_mm=2, families=ALL_IN_3D, **settings)
    assert outside_tolerance(ours, by_tag(rows, "tag", "3D|3D_avg")) == {}


@pytest.mark.parametrize(
    ("test", "phantom", "settings"),
    [
        ("1_a_1", "checkerboard", {"name": "mean", "size": 15, "boundary": "zero"}),
        ("1_a_2", "checkerboard", {"name": "mean", "size": 15, "boundary": "nearest"}),
        ("1_a_3", "checkerboard", {"name": "mean", "size": 15, "boundary": "periodic"}),
        ("1_a_4", "checkerboard", {"name": "mean", "size": 15}),
        ("1_b_1", "impulse", {"name": "mean", "size": 15, "boundary": "zero", "by_slice": True}),
        ("2_a", "impulse", {"name": "log", "sigma_mm": 3, "boundary": "zero"}),
        ("2_b", "checkerboard", {"name": "log", "sigma_mm": 5}),
        ("2_c", "checkerboard", {"name": "log", "sigma_mm": 5, "by_slice": True}),
        (
            "5_a_1",
            "impulse",
            {"name": "wavelet", "wavelet": "db2", "band": "LHL", "boundary": "zero"},
        ),
        ("5_a_2", "impulse", {**INVARIANT, "wavelet": "db2", "band": "LHL", "boundary": "zero"}),
        ("6_a_1", "sphere", {"name": "wavelet", "band": "HHL", "boundary": "periodic"}),
        ("6_a_2", "sphere", {**INVARIANT, "band": "HHL", "boundary": "periodic"}),
        ("7_a_1", "checkerboard", {**INVARIANT, "wavelet": "haar", "band": "LLL", "level": 2}),
        ("7_a_2", "checkerboard", {**INVARIANT, "wavelet": "haar", "band": "HHH", "level": 2}),
    ],
)
def test_filter_maps(real_data, test, phantom, settings):
    files = (real_data / "ibsi" / "filters" / f"{name}.nii.gz" for name in (phantom, test))
    values, expected = (nibabel.load(file).get_fdata().T for file in files)
    whole = tuple(slice(0, size) for size in values.shape)
    terms = TypeAdapter(Filter).validate_python(settings).matrices(whole, values.shape, (2, 2, 2))
    response = sum(along_axes(term, values, whole) for term in terms)
    assert abs(response - expected).max() <= 0.01 * np.ptp(expected)


@pytest.mark.parametrize("configuration", ["A", "B"])
def test_filtered_features_of_the_ct_phantom(real_data, measure_ct, configuration):
    flat = configuration == "A"
    filters = {
        2: {"name": "mean", "size": 5},
        3: {"name": "log", "sigma_mm": 1.5},
        6: {**INVARIANT, "wavelet": "db3", "band": "LLH"[flat:]},
        7: {**INVARIANT, "wavelet": "db3", "band": "HHH"[flat:], "level": 2},
    }
    ours = measure_ct(
        filters=[settings | {"by_slice": flat} for settings in filters.values()],
        families={"intensity": {}},
        **({} if flat else {"resample_mm": 1, "interpolation": "cubic"}),
        **LUNG,
    )
    rows = rows_of(real_data / "ibsi" / "filters" / "reference-values.csv", delimiter=";")
    reference = {
        (row["filter_id"], row["feature_tag"]): (
            float(row["consensus_value"]),
            float(row["tolerance"]),
        )
        for row in rows
        if row["tolerance"]
    }
    tags = [name for name in ours if name.startswith("stat_")]
    keys = [(f"{number}.{configuration}", tag) for number in (1, *filters) for tag in tags]
    assert outside_tolerance(dict(zip(keys, ours.values(), strict=True)), reference) == {}
