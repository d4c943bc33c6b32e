"""Labels, patients or whole rows from a second table, joined on an ID and never by row order."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from unicodedata import normalize

from cadgui.column_names import plain_name
from cadgui.data.columns import find_column, has_role, tidy_labels, tidy_patients
from cadgui.data.identifiers import is_named_as_identifier
from cadgui.data.sheets import Sheet, read_sheet
from cadgui.errors import InputError
from cadgui.formats import errors_about
from cadgui.imaging.scanning import bare_name
from cadgui.text.numbers import is_number

_NO_IDS = (
    "None of its columns has the cases' IDs; row numbers do not count. Call the IDs `id` in both "
    "tables, and check for lost leading zeros and for other folders in paths. Transpose a table "
    "that has a column for each case."
)


@dataclass(frozen=True, eq=False)
class JoinKey:
    """One way to name each case."""

    title: str
    """Its column, or what it is in words."""
    roles: tuple[str, ...]
    """The roles that a column of such names has."""
    names: Sequence[str]
    """IDs or paths."""


_Pairs = list[tuple[JoinKey, str]]
"""Each a key, and a column of the table of labels that might hold it."""


@dataclass(frozen=True)
class JoinedLabels:
    key: JoinKey
    labels: list[str]
    """Empty for a case that the table lacks."""
    patients: list[str]
    note: str


def join_labels(path: Path, keys: Sequence[JoinKey]) -> JoinedLabels:
    """Join on the column that is most clearly an ID. Refuses where two such columns disagree."""
    with errors_about(path):
        sheet = read_sheet(path)
        label = _label_column(sheet)
        labels = tidy_labels(sheet.text(label))
        patients = tidy_patients(sheet.text(find_column(sheet.columns, "patient")), None)
        joined = _join(path, sheet, keys, label, labels, patients)
        return replace(joined, note=f"Labels are from {joined.note}")


def join_rows(path: Path, keys: Sequence[JoinKey]) -> tuple[dict[str, list[str]], str]:
    """Return each column's cell for each case, joined as labels are, and a note of how."""
    with errors_about(path):
        sheet = read_sheet(path)
        rows = list(zip(*map(sheet.text, sheet.columns), strict=True))
        # A row is labelled by its line, so that an ID with two different rows is refused.
        line_of = {row: f"line {line}" for row, line in zip(rows, sheet.cells.lines, strict=True)}
        joined = _join(path, sheet, keys, None, [line_of[row] for row in rows], [""] * len(rows))
    row_on = {line: row for row, line in line_of.items()} | {"": ("",) * len(sheet.columns)}
    cells = zip(*(row_on[line] for line in joined.labels), strict=True)
    columns = dict(zip(sheet.columns, map(list, cells), strict=True))
    return columns, f"Further columns are from {joined.note}"


def _join(
    path: Path,
    sheet: Sheet,
    keys: Sequence[JoinKey],
    label: str | None,
    labels: list[str],
    patients: list[str],
) -> JoinedLabels:
    faults = []

    def joins(pairs: _Pairs) -> dict[str, JoinedLabels]:
        """Each column's join, with the first key that fits it."""
        found = {}
        for key, column in pairs:
            ids = sheet.text(column)
            try:
                if column not in found and (matches := _matching_rows(key.names, ids)):
                    theirs = _look_up(matches, ids, labels), _look_up(matches, ids, patients)
                    note = _note(path, key, column, matches, len(ids))
                    found[column] = JoinedLabels(key, *theirs, note)
            except InputError as error:
                faults.append(error)
        return found

    pairs = [(k, c) for k in keys if any(k.names) for c in sheet.columns if c != label]
    namesakes = [(k, c) for k, c in pairs if plain_name(k.title) == plain_name(c)]
    alike = [(k, c) for k, c in pairs if has_role(c, *k.roles) or (k, c) in namesakes]
    by_patient = joins([(k, c) for k, c in alike if "patient" in k.roles])
    by_case = joins([(k, c) for k, c in namesakes if "patient" not in k.roles])
    by_case = by_case or joins([(k, c) for k, c in alike if "patient" not in k.roles])
    if by_case or by_patient:
        # Patients are a check on the cases' own IDs, which tell their lesions apart.
        checks = {c: join for c, join in by_patient.items() if c not in by_case}
        return _agreed(by_case or by_patient, checks)
    if not faults and (others := joins(_unlike_pairs(sheet, pairs, alike))):
        return _agreed(others, {})
    raise next(iter(faults), InputError(_NO_IDS))


def _label_column(sheet: Sheet) -> str:
    named = [column for column in sheet.columns if has_role(column, "label")]
    named = sheet.declared_labels or [c for c in named if plain_name(c) == "label"] or named
    if len(named) != 1:
        cause = f"Both {named[0]!r} and {named[1]!r} could be" if named else "No column is named as"
        raise InputError(f"{cause} the label. Call that column `label`.")
    return named[0]


def _unlike_pairs(sheet: Sheet, pairs: _Pairs, alike: _Pairs) -> _Pairs:
    """Keys and columns that neither name nor role connects.

    Text does not match by accident, but small numbers do. So a column of numbers must look like
    IDs, and neither it nor the key may have had a better partner.
    """
    numeric = {c for c in sheet.columns if all(map(is_number, filter(None, sheet.text(c)[:100])))}
    ids = {c for c in sheet.columns if has_role(c, "id", "image", "patient")}
    ids = ids or {c for c in numeric if not has_role(c) and _may_hold_ids(c, sheet.text(c))}
    taken = {each for pair in alike for each in pair}
    return [(k, c) for k, c in pairs if c not in numeric or (c in ids and not {k, c} & taken)]


def _may_hold_ids(column: str, cells: list[str]) -> bool:
    """Whole numbers that are long, or else distinct and named as IDs, but do not count the rows."""
    if not all(map(str.isdecimal, cells)):
        return False
    numbers = sorted(map(int, cells))
    counts_rows = numbers[0] <= 2 and numbers[-1] - numbers[0] < len(cells)
    is_named = len(set(cells)) == len(cells) and is_named_as_identifier(column)
    return min(map(len, cells)) >= 4 or (is_named and not counts_rows)


def _matching_rows(ours: Sequence[str], theirs: Sequence[str]) -> list[list[int]] | None:
    """Return the table's rows for each case, or None if most names on both sides are unmatched.

    A row belongs to the name that shares the longest end of its path, which must include a folder
    where both have one. The extension only settles ties.
    """
    names = [_path_parts(name) for name in ours]
    by_end = defaultdict(set)
    for name in set(names):
        for _, end in _ends(name):
            by_end[end].add(name)
    best: dict[tuple[str, ...], dict[tuple[int, bool], list[int]]] = defaultdict(dict)
    ambiguous = []
    for row, cell in enumerate(theirs):
        path = _path_parts(cell)
        for (length, exact), end in _ends(path):
            found = [n for n in by_end.get(end, ()) if length >= min(2, len(n), len(path))]
            if found:
                ambiguous += [cell] * (len(found) > 1)
                best[found[0]].setdefault((length, exact), []).append(row)
                break
    if 2 * len(best) <= min(len(set(names) - {()}), len(set(theirs) - {""})):
        return None
    if ambiguous:
        raise InputError(f"The ID {ambiguous[0]!r} fits several files. Give each file's folder.")
    return [best[name][max(best[name])] if name in best else [] for name in names]


def _path_parts(name: str) -> tuple[str, ...]:
    text = re.sub(r"^(\d+)\.0$", r"\1", normalize("NFC", name).casefold())
    return tuple(part for part in re.split(r"[/\\]", text) if part not in ("", ".", ".."))


def _ends(path: tuple[str, ...]) -> Iterator[tuple[tuple[int, bool], tuple[str, ...]]]:
    """The ends of a path, longest first, each with and then without its extension."""
    for length in range(len(path), 0, -1):
        yield (length, True), (*path[-length:], "exact")
        yield (length, False), (*path[-length:-1], bare_name(Path(path[-1])), "bare")


def _look_up(matches: list[list[int]], ids: list[str], cells: list[str]) -> list[str]:
    found = []
    for rows in matches:
        first, *others = sorted({cells[row] for row in rows} - {""}) or [""]
        if others:
            name = ids[rows[0]]
            raise InputError(f"The ID {name!r} is listed as both {first!r} and {others[0]!r}.")
        found.append(first)
    return found


def _agreed(joins: dict[str, JoinedLabels], checks: dict[str, JoinedLabels]) -> JoinedLabels:
    """The join that labels most cases, provided that no other gives one of them another label."""
    chosen = max(joins, key=lambda column: sum(map(bool, joins[column].labels)))
    for column, other in (joins | checks).items():
        if any(a and b and a != b for a, b in zip(joins[chosen].labels, other.labels, strict=True)):
            raise InputError(
                f"Its columns {chosen!r} and {column!r} both hold the cases' IDs, but give "
                "different labels. Remove the one that is not the ID."
            )
    return joins[chosen]


def _note(path: Path, key: JoinKey, column: str, matches: list[list[int]], rows: int) -> str:
    unused = rows - len({row for found in matches for row in found})
    return (
        f"{path.name}, by matching its column {column!r} to the cases' "
        f"{key.title!r}: {sum(map(bool, matches))} of {len(matches)} cases are listed"
        + (f", and {unused} of its rows fit no case." if unused else ".")
    )
