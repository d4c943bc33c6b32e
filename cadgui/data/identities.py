"""Each row's label and patient, from its own table or joined by ID from another."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cadgui.data.columns import find_column, tidy_labels, tidy_patients
from cadgui.data.roles import Roles
from cadgui.data.sheets import Sheet, read_sheet
from cadgui.errors import InputError
from cadgui.formats import errors_about
from cadgui.imaging.scanning import bare_name


@dataclass(frozen=True)
class Identities:
    labels: list[str] | None
    patients: list[str] | None
    column_roles: dict[str, str]


def read_identities(sheet: Sheet, roles: Roles, name_column: str | None) -> Identities:
    """`name_column` stands in for the patient where a pattern cuts it, or where it repeats."""
    label = None if label_file(roles) else find_column(sheet.columns, "label", roles.label)
    patient = find_column(sheet.columns, "patient", roles.patient)
    names = sheet.text(name_column) if name_column else []
    given = list(filter(None, names))
    if patient is None and (roles.patient_pattern or len(set(given)) < len(given)):
        patient = name_column
    if roles.patient_pattern and patient is None:
        raise InputError("Name the column that the patient pattern cuts, with --patient.")
    labels = tidy_labels(sheet.text(label)) if label else []
    patients = tidy_patients(sheet.text(patient), roles.patient_pattern) if patient else []
    if path := label_file(roles):
        labels, joined = join_labels(path, names or patients, patients)
        patients = patients if any(patients) else joined
    column_roles = {
        column: role for column, role in [(label, "label"), (patient, "patient")] if column
    }
    return Identities(
        labels if any(labels) else None, patients if any(patients) else None, column_roles
    )


def label_file(roles: Roles) -> Path | None:
    """`label` may name a second table in place of a column."""
    path = Path(roles.label or "")
    return path if path.suffix and path.is_file() else None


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
                if ours and 2 * len(set(ours) & set(theirs) - {""}) > len(set(ours)):
                    labels = _look_up(ours, theirs, tidy_labels(sheet.text(label)))
                    owners = tidy_patients(sheet.text(patient), None) if patient else []
                    return labels, _look_up(ours, theirs, owners or [""] * len(theirs))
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
