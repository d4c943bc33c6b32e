"""Each row's label and patient, from a table's own columns or from a table of labels."""

import re
from dataclasses import dataclass

from cadgui.data.columns import find_column, has_role, tidy_labels, tidy_patients
from cadgui.data.label_tables import JoinKey, join_labels
from cadgui.data.roles import Roles
from cadgui.data.sheets import Sheet
from cadgui.errors import InputError

_PYRADIOMICS_COLUMN = re.compile("diagnostics_|general_info_|original_(shape|firstorder|gl|ngtdm)")


@dataclass(frozen=True)
class RowLabels:
    labels: list[str]
    """Empty where unknown, as are the patients."""
    patients: list[str]
    column_roles: dict[str, str]
    notes: tuple[str, ...]


def read_labels(
    sheet: Sheet, roles: Roles, name_column: str | None, paths: list[str] | None = None
) -> RowLabels:
    """`name_column` stands in for the patient where a pattern cuts it, or where it repeats.

    `paths` are the files that it names, in a manifest.
    """
    label, notes = (None, ()) if roles.label_table else _label_column(sheet, roles.label)
    patient = find_column(sheet.columns, "patient", roles.patient)
    given = list(filter(None, sheet.text(name_column)))
    if patient is None and (roles.patient_pattern or len(set(given)) < len(given)):
        patient = name_column
    if roles.patient_pattern and patient is None:
        raise InputError("Name the column that the patient pattern cuts, with --patient.")
    labels = tidy_labels(sheet.text(label))
    patients = tidy_patients(sheet.text(patient), roles.patient_pattern)
    if roles.label_table:
        keys = [
            JoinKey(c, ("id", "image"), paths if paths and c == name_column else sheet.text(c))
            for c in sheet.columns
            if c == name_column or has_role(c, "id", "image")
        ]
        stands_in = patient == name_column and not (roles.patient or roles.patient_pattern)
        if patient and not stands_in:
            keys.append(JoinKey(patient, ("patient",), patients))
        joined = join_labels(roles.label_table, keys)
        labels, notes = joined.labels, (joined.note,)
        if stands_in or not patient:
            patients = [
                theirs or own for theirs, own in zip(joined.patients, patients, strict=True)
            ]
    column_roles = {c: role for c, role in [(label, "label"), (patient, "patient")] if c}
    return RowLabels(labels, patients, column_roles, notes)


def _label_column(sheet: Sheet, named: str | None) -> tuple[str | None, tuple[str, ...]]:
    """Return the column of classes, and a note on any that was passed over for it."""
    if named:
        return find_column(sheet.columns, "label", named), ()
    candidates = sheet.declared_labels or [c for c in sheet.columns if has_role(c, "label")]
    if sheet.declared_labels and len(candidates) == 1:
        return candidates[0], ()
    if mask_label := next((c for c in candidates if _is_mask_label(sheet, c, candidates)), None):
        label = find_column([c for c in candidates if c != mask_label], "label")
        if mask_label != "Label" and label:
            raise InputError(
                f"Both {mask_label!r} and {label!r} could be the label. Name one with --label."
            )
        note = "'Label' is taken as PyRadiomics' value in the mask. If it is the class, name it"
        return label, (f"{note} with --label.",)
    label = find_column(candidates, "label")
    if others := [c for c in candidates if c != label]:
        return label, (f"The label is {label!r}. If it is {others[0]!r}, name that with --label.",)
    return label, ()


def _is_mask_label(sheet: Sheet, column: str, candidates: list[str]) -> bool:
    """In PyRadiomics' tables, `Label` is the region's value in the mask: a whole number from 1."""
    if column.lower() != "label":
        return False
    if not all(re.fullmatch(r"([1-9]\d*(\.0)?)?", cell) for cell in sheet.text(column)):
        return False
    is_batch = column == "Label" and {"Image", "Mask"} <= set(sheet.columns)
    return is_batch or (len(candidates) > 1 and any(map(_PYRADIOMICS_COLUMN.search, sheet.columns)))
