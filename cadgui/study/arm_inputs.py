"""What one arm learns from: its recipe and columns, filtered and harmonised on training rows."""

from collections import Counter
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

import numpy as np

from cadgui.arrays import Array, Mask
from cadgui.errors import InputError
from cadgui.features.recipes import Recipe
from cadgui.learn.arms import Arm
from cadgui.model.covariates import Harmonisation
from cadgui.phrases import listed
from cadgui.study.dataset import Dataset
from cadgui.study.plan import CLINICAL, COMBINED, RADIOMIC, StudyPlan

_IBSI_TAGS = {
    "morphology": "morph", "intensity": "stat", "histogram": "ih", "glcm": "cm", "glrlm": "rlm",
    "glszm": "szm", "gldzm": "dzm", "ngtdm": "ngt", "ngldm": "ngl",
}  # fmt: skip
"""The families whose features' names start with a tag, and not with the family's own name."""
_NONE_PASSED = "No feature passed the ICC or the redundancy filter, so it was not applied."
_TENSORS_STAY_WHOLE = (
    "A tensor must stay whole, so the ICC and redundancy filters were not applied."
)


@dataclass(frozen=True, eq=False)
class ArmInputs:
    dataset: Dataset
    recipe: Recipe | None
    columns: Array
    """Indices into the dataset's features."""
    names: tuple[str, ...]
    """Of `columns`, as the recipe or the clinical column gives them."""
    tensor_shape: tuple[int, ...] | None
    gains: Array | None = None
    """(sites, columns), like the offsets, once ComBat has been fitted."""
    offsets: Array | None = None
    dropped: tuple[int, int] = (0, 0)
    """How many features went for a low ICC, and then as redundant."""
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, arm: Arm, dataset: Dataset) -> "ArmInputs":
        """The columns that the arm asks for. Refuses a group or a name that matches none."""
        about = dataset.description
        recipe, measured = about.measured_with(arm.recipe_name)
        prefix = f"{arm.recipe_name}: " * (measured.start > 0)
        names = {column: about.feature_names[column].removeprefix(prefix) for column in measured}
        first = len(about.feature_names) - len(about.columns.clinical_features)
        clinical = dict(enumerate(about.columns.clinical_features, first))
        groups = {RADIOMIC: names, CLINICAL: clinical, COMBINED: names | clinical}
        chosen: dict[int, str] = {}
        for wanted in arm.columns or [RADIOMIC if arm.needs_tensors else COMBINED]:
            found = groups.get(wanted.casefold())
            if found is None:
                found = {c: name for c, name in groups[COMBINED].items() if _fits(name, wanted)}
            if not found:
                known = [name for name, members in groups.items() if members]
                raise InputError(
                    f"The arm {arm.name} asks for the columns {wanted!r}, and there are none. "
                    f"Choose from {listed([*known, *feature_families(dataset)], 15)}, or name "
                    "clinical columns with --with."
                )
            chosen |= found
        columns = sorted(chosen)
        shape = recipe.tensor_shape if recipe and columns == list(measured) else None
        return cls(
            dataset, recipe, np.array(columns), tuple(map(chosen.__getitem__, columns)), shape
        )

    def fitted(self, arm: Arm, plan: StudyPlan, rows: Array) -> "ArmInputs":
        """Filter by ICC, harmonise, then drop redundant features, by `rows` alone and no label."""
        from cadgui.learn.combat import fit_combat
        from cadgui.learn.robustness import icc, without_redundant  # Brings in the kernels.

        inputs, retests = self, self.dataset.retests
        if arm.needs_tensors and (plan.icc or plan.redundancy):
            inputs = replace(inputs, notes=(_TENSORS_STAY_WHOLE,))
            plan = plan.changed(icc=None, redundancy=None)
        agreement = np.zeros(self.dataset.values.shape[1])
        if plan.icc:
            assert retests is not None, "the dataset was prepared for this plan"
            ratings = np.concatenate([self.dataset.values[None, rows], retests[:, rows]])
            agreement = icc(ratings)
            inputs = inputs._filtered(agreement[inputs.columns] >= plan.icc)
        unsteady = len(self.columns) - len(inputs.columns)
        if self.dataset.description.columns.harmonise and (measured := inputs._measured).any():
            sites = self._sites[rows]
            gains = np.ones((sites.max() + 1, len(measured)))
            offsets = np.zeros(gains.shape)
            gains[:, measured], offsets[:, measured] = fit_combat(
                inputs.values(rows)[:, measured], sites
            )
            inputs = replace(inputs, gains=gains, offsets=offsets)
        if plan.redundancy:
            steadiest_first = np.argsort(-agreement[inputs.columns], kind="stable")
            order = steadiest_first[inputs._measured[steadiest_first]]
            inputs = inputs._filtered(
                without_redundant(inputs.values(rows), plan.redundancy, order)
            )
        redundant = len(self.columns) - len(inputs.columns) - unsteady
        return replace(inputs, dropped=(unsteady, redundant))

    def values(self, rows: Array) -> Array:
        """(rows, columns), harmonised."""
        return self._harmonised(self.dataset.values[np.ix_(rows, self.columns)], rows)

    def copies(self, rows: Array) -> Array | None:
        """(copies, rows, columns), harmonised; None where the arm's features have no copies."""
        copies = self.dataset.copies
        if copies is None or not self._measured.any():
            return None
        if self.dataset.description.arm_recipes and self.recipe:
            copies = copies[: self.recipe.copies]
        return self._harmonised(copies[:, rows][..., self.columns], rows) if len(copies) else None

    def harmonisation(self, support: Mask) -> Harmonisation | None:
        """ComBat for the `support` among the columns, as a model keeps it."""
        sites = self.dataset.description.columns.harmonise
        if (
            not sites
            or self.gains is None
            or self.offsets is None
            or not self._measured[support].any()
        ):
            return None
        return Harmonisation(
            column=sites.column,
            sites=tuple(sites.names),
            gains=self.gains[:, support].tolist(),
            offsets=self.offsets[:, support].tolist(),
        )

    @property
    def _measured(self) -> Mask:
        """Clinical features are neither filtered nor harmonised."""
        about = self.dataset.description
        return self.columns < len(about.feature_names) - len(about.columns.clinical_features)

    @property
    def _sites(self) -> Array:
        sites = self.dataset.description.columns.harmonise
        assert sites
        return np.unique(sites.values, return_inverse=True)[1]

    def _harmonised(self, values: Array, rows: Array) -> Array:
        if self.gains is None or self.offsets is None:
            return values
        sites = self._sites[rows]
        return values * self.gains[sites] + self.offsets[sites]

    def _filtered(self, passed: Mask) -> "ArmInputs":
        kept = passed | ~self._measured
        if self._measured.any() and not passed[self._measured].any():
            return replace(self, notes=(*self.notes, _NONE_PASSED))
        names = tuple(name for name, stays in zip(self.names, kept, strict=True) if stays)
        gains, offsets = (
            None if each is None else each[:, kept] for each in (self.gains, self.offsets)
        )
        return replace(self, columns=self.columns[kept], names=names, gains=gains, offsets=offsets)


def feature_families(dataset: Dataset) -> list[str]:
    """The first words that several of the study's own measured features share, such as `glcm`."""
    about = dataset.description
    names = [about.feature_names[column] for column in about.measured_with("")[1]]
    starts = [name.removeprefix("original_").partition("_")[0] for name in names if "_" in name]
    families = {tag: family for family, tag in _IBSI_TAGS.items()}
    return [families.get(start, start) for start, count in Counter(starts).items() if count > 1]


def _fits(name: str, wanted: str) -> bool:
    """By the whole name, a pattern, its clinical column, or a word of it such as its family."""
    name, wanted = name.casefold(), wanted.casefold()
    if wanted in (name, name.partition(" = ")[0]) or fnmatchcase(name, wanted):
        return True
    is_tagged = f"_{_IBSI_TAGS.get(wanted, wanted)}_" in f"_{name}"
    return " = " not in name and (is_tagged or f"_{wanted}_" in f"_{name}_")
