"""Inferring patients where no column names them: from the rows' names, or as slices of a scan."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.stats import norm, poisson

from cadgui.arrays import Array
from cadgui.study.audit.groups import by_key, by_pairs, first_rows, nearest, repeated

_FEWEST_GROUPS = 8
"""Fewer are more likely sites or batches than patients."""
_LEAST_WINS = 0.75
_FALSE_ALARMS = 1e-4
_STRANGERS = 20
_MOST_GROUPS_TRIED = 300
_MOST_ROWS_TRIED = 20
_NEIGHBOURS = 4
_REACH = 3
"""Rows this far apart may be linked, so that a stray picture does not break the chain."""
_LEAST_CORRELATION = 0.5
_VIEW = re.compile(
    r"(?<![a-z])(left|right|[lr]?(cc|mlo))(?![a-z])|(?<=\d)[\W_]?[lr]t?(?![a-z\d])"
    r"|(mass|calc)-(training|test)_"  # CBIS-DDSM lists one woman under several of these.
)
_FEWEST_SHARING_A_SUFFIX = 3
_MOST_VIEWS = 16
_LONGEST_GAP = 10


def by_id_without_view(ids: list[str]) -> Array:
    """Group IDs that differ only in a side, view or visit, as P017_LEFT_CC and P017_LEFT_MLO do.

    That is a word for one, or whatever follows the ID's longest number in many patients' IDs.
    """
    by_word = {name: _without_view_words(name) for name in set(ids) - {""}}
    by_suffix = {name: _without_suffix(*parts) for name, parts in by_word.items()}
    stems_with = Counter(view for _, view in set(by_suffix.values()) if view)
    recurring = sum(count for count in stems_with.values() if count >= _FEWEST_SHARING_A_SUFFIX)
    parts = by_suffix if 2 * recurring > stems_with.total() else by_word
    views = Counter(stem for stem, _ in set(parts.values()))
    stems = {name: stem for name, (stem, _) in parts.items() if 1 < views[stem] <= _MOST_VIEWS}
    return by_key(map(stems.get, ids))


def _without_view_words(name: str) -> tuple[str, str]:
    """Split "P17_LEFT_CC_2" into "p17 2" and "left cc"."""
    text = name.casefold()
    views = [found[0] for found in _VIEW.finditer(text)]
    return " ".join(re.findall(r"[^\W_]+", _VIEW.sub(" ", text))), " ".join(views)


def _without_suffix(stem: str, view: str) -> tuple[str, str]:
    """Move what follows the longest number into the view."""
    words = stem.split()
    digits = [max(map(len, re.findall(r"\d+", word)), default=0) for word in words]
    end = len(words) - digits[::-1].index(max(digits)) if words else 0
    # In a trial's 1001-003, the last number is the patient within a site.
    while end < len(words) and re.fullmatch(r"\d\d+", words[end]):
        end += 1
    return " ".join(words[:end]), " ".join([*words[end:], view]).strip()


def by_row_above(patients: list[str]) -> Array:
    """Group rows without a patient with the row above, as merged cells leave them in a CSV file.

    Only where the first row has a patient, no patient is written twice, and the gaps are short.
    """
    rows = np.arange(len(patients))
    given = [row for row in rows if patients[row]]
    if not patients[0] or len(set(patients) - {""}) < len(given):
        return rows
    above = np.array(given)[np.searchsorted(given, rows, side="right") - 1]
    return above if max(rows - above) <= _LONGEST_GAP else rows


def by_name_affix(names: list[str], classes: list[str], points: Array, identical: Array) -> Array:
    """Group names that start or end alike (P017_left, P017_right), if the rows' values agree.

    The shortest affix that passes wins, as a patient's visits belong in one fold.
    """
    words = [_words(name, label) for name, label in zip(names, classes, strict=True)]
    labels = np.unique(classes, return_inverse=True)[1]
    spellings: list[Sequence[Sequence[str]]] = [words, [name[::-1] for name in words]]
    if len(set(map(len, names))) == 1:  # IDs of a fixed width need no separators.
        spellings.append(names)
    for spelling in spellings:
        for groups in _by_prefixes(spelling):
            if _values_agree(groups, labels, points, identical):
                return groups
    return np.arange(len(names))


def _words(name: str, label: str) -> tuple[str, ...]:
    """Runs of digits or letters, without the class's name: a patient can be in two classes."""
    words = re.findall(r"\d+|[^\W\d_]+", name.casefold())
    return tuple(word for word in words if word.isdigit() or word != label.casefold())


def _by_prefixes(names: Sequence[Sequence[str]]) -> Iterator[Array]:
    """Each different way in which the names' beginnings group the rows, coarsest first."""
    known = _FEWEST_GROUPS - 1
    for length in range(1, max(map(len, names))):
        groups = by_key(name[:length] for name in names)
        if (count := len(np.unique(groups))) > known:
            known = count
            yield groups


def _values_agree(groups: Array, labels: Array, points: Array, identical: Array) -> bool:
    """Whether a row is closer to another of its group than to strangers of that one's class."""
    rng = np.random.default_rng(0)
    distinct = first_rows(identical) == np.arange(len(identical))
    classes = [np.flatnonzero(labels == label) for label in range(labels.max() + 1)]
    wins = []
    for rows in repeated(groups)[:_MOST_GROUPS_TRIED]:
        rows = rng.permutation(rows[distinct[rows]])[:_MOST_ROWS_TRIED]
        # No row is in two pairs, so that the pairs are independent.
        for row, mate in zip(rows[::2], rows[1::2], strict=False):
            others = rng.choice(classes[labels[mate]], _STRANGERS)
            others = others[groups[others] != groups[row]]
            distances = np.linalg.norm(points[[mate, *others]] - points[row], axis=1)
            if len(others):
                wins.append(np.mean(distances[0] < distances[1:]))
    if not wins or np.mean(wins) < _LEAST_WINS:
        return False
    # By chance each share is uniform from 0 to 1, with a variance of about 1/12.
    return norm.sf((np.mean(wins) - 0.5) * np.sqrt(12 * len(wins))) < _FALSE_ALARMS


def consecutive_slices(signatures: Array, labels: Array) -> Array:
    """Group rows that resemble the rows beside them, if that is far too common for chance."""
    count = len(signatures)
    rows = np.arange(count)
    if count <= 2 * _NEIGHBOURS:
        return rows
    distances, neighbours = nearest(signatures, _NEIGHBOURS)
    close = 1 - distances**2 / 2 >= _LEAST_CORRELATION
    gaps = abs(neighbours - rows[:, None])
    # Rows come sorted by class, so chance alone gives each class about two such neighbours.
    # Halved, as one pair can count for both its rows.
    adjacent = np.count_nonzero(close[:, 0] & (gaps[:, 0] == 1)) / 2
    if poisson.sf(adjacent - 1, len(set(labels.tolist()))) > _FALSE_ALARMS:
        return rows
    first, place = np.nonzero(close & (gaps <= _REACH))
    return by_pairs(count, first, neighbours[first, place])
