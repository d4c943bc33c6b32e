"""Matching columns by name, however they were capitalised, spaced or ordered."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache

# scikit-learn's "radius error" is the UCI repository's "radius_se".
_SYNONYMS = {"se": "error"}
# What is run together in names that have neither capitals nor separators, such as "studydate".
_PART = (
    "accession|acquisition|acq|biopsy|birth|code|content|ct|date|description|diagnosis|dx"
    "|examination|exam|followup|id|image|imaging|index|instance|label|mammo|mri|mr|name|no|nr"
    "|number|num|of|op|pet|point|scan|series|session|stamp|study|surgery|time|type|uid|us|visit|year"
)


@lru_cache(1 << 17)
def plain_name(name: str) -> str:
    """ "Patient ID" is "patientid". Only numbers stay apart."""
    return re.sub(r"(?<!\d) | (?!\d)", "", " ".join(_words(name)))


def column_key(name: str) -> str:
    """The same for "radius_mean", "Radius Mean" and "mean radius". Numbers keep their order."""
    words = [_SYNONYMS.get(word, word) for word in _words(name)]
    letters = sorted(word for word in words if not word.isdigit())
    return " ".join(letters + [word for word in words if word.isdigit()])


def spaced_name(name: str) -> str:
    """ "HospitalNo." is "hospital no"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name)
    return " ".join(re.findall(r"[^\W\d_]+|\d+|#", spaced.casefold()))


@lru_cache(1 << 17)
def name_words(name: str) -> tuple[str, ...]:
    """The word "date" is in "ScanDate", "scan_date" and "SCANDATE", but not in "candidate"."""
    words: list[str] = []
    for word in spaced_name(name).split():
        words += re.findall(_PART, word) if re.fullmatch(f"({_PART})+s?", word) else [word]
    return tuple(words)


def match_columns(wanted: Iterable[str], present: Iterable[str]) -> dict[str, str]:
    """Each wanted name's column: the exact one, else the only one that is spelt like it."""
    wanted, present = list(wanted), list(present)
    matches: dict[str, str] = {}
    for key in (str, plain_name, column_key):
        taken = set(matches.values())
        offered = _by_key((name for name in present if name not in taken), key)
        for shared, names in _by_key((n for n in wanted if n not in matches), key).items():
            if len(names) == len(offered[shared]) == 1:
                matches[names[0]] = offered[shared][0]
    return matches


def _by_key(names: Iterable[str], key: Callable[[str], str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for name in names:
        groups[key(name)].append(name)
    return groups


def _words(name: str) -> list[str]:
    # Signs tell CD4+ from CD4- and 45 from -45, but a hyphen between words is only a space.
    text = unicodedata.normalize("NFKC", name).casefold()
    return re.findall(r"[^\W_]+|[+%]|(?<=\w)-(?=_|$)|(?<![^\W_])-(?=\d)", text)
