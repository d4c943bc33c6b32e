"""What a model must be told beside the measured features: clinical values, and the site."""

from collections.abc import Mapping

import numpy as np
from pydantic import FiniteFloat

from cadgui.arrays import Array
from cadgui.column_names import match_columns
from cadgui.data.clinical import ClinicalColumn, find_category
from cadgui.data.roles import Roles
from cadgui.errors import CannotAssess
from cadgui.model.assessment import NEEDS_VALUES
from cadgui.model.card import Record
from cadgui.phrases import joined

Clinical = Mapping[str, object]
"""One case's values, as numbers or text, by the names of their columns."""


class Harmonisation(Record):
    """ComBat as it was fitted. At each site, a feature's value becomes value * gain + offset."""

    column: str
    sites: tuple[str, ...]
    gains: tuple[tuple[FiniteFloat, ...], ...]
    """By site, then by selected feature, like the offsets."""
    offsets: tuple[tuple[FiniteFloat, ...], ...]

    def apply(self, values: Array, site: str) -> Array:
        if (place := find_category(self.column, site, self.sites)) < 0:
            raise CannotAssess(f"The model harmonises by {self.column}, and this case has none.")
        return values * self.gains[place] + self.offsets[place]


class Covariates(Record):
    clinical: tuple[ClinicalColumn, ...] = ()
    """Those with a selected feature."""
    harmonisation: Harmonisation | None = None

    @property
    def asked(self) -> tuple[ClinicalColumn, ...]:
        """Everything that a case must come with, the site last."""
        if not (combat := self.harmonisation):
            return self.clinical
        return (*self.clinical, ClinicalColumn(name=combat.column, categories=combat.sites))

    @property
    def feature_names(self) -> set[str]:
        return {name for column in self.clinical for name in column.feature_names}

    def within(self, roles: Roles) -> Roles:
        """Return the roles under which data is read for this model."""
        clinical = tuple(column.name for column in self.clinical)
        site = self.harmonisation.column if self.harmonisation else None
        return roles.model_copy(update={"clinical": clinical, "harmonise": site})

    def complete(
        self, selected: tuple[str, ...], measured: Mapping[str, float], given: Clinical
    ) -> Array:
        """Return one case's `selected` features: the clinical ones, and the measured harmonised."""
        names = [column.name for column in self.asked]
        found = match_columns(names, given)
        cells = {name: "" if given[c] is None else str(given[c]) for name, c in found.items()}
        if absent := [name for name in names if name not in cells]:
            raise CannotAssess(f"{NEEDS_VALUES} {joined(absent)}.")
        features = dict(measured)
        for column in self.clinical:
            encoded = column.encode([cells[column.name]])[0]
            features.update(zip(column.feature_names, encoded, strict=True))
        values = np.array([features[name] for name in selected])
        combat = self.harmonisation
        return combat.apply(values, cells[combat.column]) if combat else values
