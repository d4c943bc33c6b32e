"""Each row's label and patient, from its own table or joined by ID from another."""

from collections.abc import Sequence
from pathlib import Path

from cadgui.data.columns import find_column, tidy_labels, tidy_patients
from cadgui.data.roles import Roles
from cadgui.data.sheets import Sheet, read_sheet
from cadgui.errors import InputError
from cadgui.formats import errors_about
from cadgui.imaging.scanning import bare_name


def read_labels(
    sheet: Sheet, roles: Roles, name_column: str | None
) -> tuple[list[str], list[str], dict[str, str]]:
    """Return each row's label and patient, empty where unknown, and the roles of their columns.

    `name_column` stands in for the patient where a pattern cuts it, or where it repeats.
    """
    label = None if roles.label_table else find_column(sheet.columns, "label", roles.label)
    patient = find_column(sheet.columns, "patient", roles.patient)
    given = list(filter(None, sheet.text(name_column)))
    if patient is None and (roles.patient_pattern or len(set(given)) < len(given)):
        patient = name_column
    if roles.patient_pattern and patient is None:
        raise InputError("Name the column that the patient pattern cuts, with --patient.")
    labels = tidy_labels(sheet.text(label))
    patients = tidy_patients(sheet.text(patient), roles.patient_pattern)
    if roles.label_table:
        labels, joined = join_labels(roles.label_table, sheet.text(name_column), patients)
        patients = patients if any(patients) else joined
    return labels, patients, {c: role for c, role in [(label, "label"), (patient, "patient")] if c}


def join_labels(
    path: Path, names: Sequence[str], patients: Sequence[str]
) -> tuple[list[str], list[str]]:
    """Labels and patients from the table at `path`, matched by ID and never by row order."""
    with errors_about(path):
        sheet = read_sheet(path)
        label, patient = (find_column(sheet.columns, role) for role in ("label", "patient"))
        if label is None:
            raise InputError("It has no column of labels. Call that column `label`.")
        for ours in (list(map(_key, names)), list(map(_key, patients))):
            for column in (column for column in sheet.columns if column != label):
                theirs = list(map(_key, sheet.text(column)))
                if 2 * len(set(ours) & set(theirs) - {""}) > len(set(ours)):
                    labels = _look_up(ours, theirs, tidy_labels(sheet.text(label)))
                    return labels, _look_up(ours, theirs, tidy_patients(sheet.text(patient), None))
        raise InputError("None of its columns has the cases' IDs. Check for lost leading zeros.")


def _look_up(ours: list[str], theirs: list[str], cells: list[str]) -> list[str]:
    found: dict[str, str] = {}
    for key, cell in zip(theirs, cells, strict=True):
        if key and found.setdefault(key, cell) != cell:
            raise InputError(f"The ID {key!r} is listed as both {found[key]!r} and {cell!r}.")
    return [found.get(key, "") for key in ours]


def _key(name: str) -> str:
    """A file matches by its name, without folder or extension."""
    return bare_name(Path(name.replace("\\", "/"))).casefold()
