"""Telling columns of IDs and dates from measurements, so that no model learns or stores them."""

import re
from collections.abc import Mapping
from datetime import datetime

import numpy as np

from cadgui.arrays import Array
from cadgui.column_names import spaced_name

ROW_NUMBER = "not used: row number"
DATE = "not used: date"
IDENTIFIER = "not used: identifier"
LIKE_IDENTIFIERS = "not used: looks like an ID"
"""Judged by the values alone."""

# These are matched against a name's words. Only the values can tell that "hospital_id" is an ID
# and "glcm_Id" a texture feature, or that "mobile" is a telephone and not a clinical sign.
_ID_NAME = re.compile(r"\b(id|uid)$|^id\b")
_DATE_NAME = re.compile(
    r"\b(date|dob|yob|born|birth ?(date|day|year)|(year|day) of birth|timestamp|fecha|\w*datum"
    r"|geburts(tag|jahr)|ddn|(an[nñ]?o|année|data) (d[ei] )?na(issance|s?cimi?ento|scita))\b"
    r"|日期|年月日"
)
_NUMBER_NAME = re.compile(
    r"#|\b(id|uid|no|nr|num|number|code|ref|reference|identifier|key|serial|barcode|record|chart"
    r"|mrn|nhs|ssn|accession|insurance|passport|(tele)?phone|mobile|zip|(zip|post)code|postal"
    r"|\w*nummer|n[uú]m[eé]ro(?! d[ei]\b)|номер)\b|号$"
)
_MEASUREMENT_NAME = re.compile(
    r"\b((no|num|number) of|count|reads?|(vox|pix)el|px|vol|volume|area|size|length|energy|sum"
    r"|total|mean|median|min|max|m(in|ax)imum|range|variance|intensity|signal|density|weight|dose"
    r"|level|load|cell|copy|copies|euler|ct number|hu|platelet|plt|wbc|rbc|duration|day|second"
    r"|cost|income|mm|ml|original|wavelet|firstorder|shape|gl[a-z]{2,3}|ngtdm)s?\b"
    r"|^([fgvx]|feat|feature|var) \d+$"
)
_PERSONAL_NAME = re.compile(
    r"\b(surname|forename|initials|mrn|ssn|accession|passport|(tele)?phone|e ?mail|address|dob"
    r"|birth ?(date|day)|date of birth|(first|last|full|given|family|patients?|patient s) ?name"
    r"|(patient|subject|case) ?(id|uid|no|number))$|^name$"
    r"|\b(nhs|accession|passport|(tele)?phone|record|chart) (no|number)$"
)
_WITH_UNIT = re.compile(r"[(\[].+[)\]]\s*$")
_DATE_FORMATS = {
    6: ("%y%m%d", "%d%m%y", "%m%d%y"),
    8: ("%Y%m%d", "%d%m%Y", "%m%d%Y"),
    12: ("%Y%m%d%H%M",),
    14: ("%Y%m%d%H%M%S",),
}
_FEWEST_VALUES = 5
_MOST_UNNAMED_IDS = 10
"""More columns of large whole numbers than this are counts, as from sequencing."""


def find_identifiers(columns: Mapping[str, tuple[Array, Array]], first: str) -> dict[str, str]:
    """Return the role of each column that is no measurement, given each one's text and numbers.

    `first` is the name of the table's first column.
    """
    roles = {}
    for name, (cells, values) in columns.items():
        if role := _role(name, cells, values, is_first=name == first):
            roles[name] = role
    if sum(role == LIKE_IDENTIFIERS for role in roles.values()) > _MOST_UNNAMED_IDS:
        return {name: role for name, role in roles.items() if role != LIKE_IDENTIFIERS}
    return roles


def is_named_as_identifier(name: str) -> bool:
    words = spaced_name(name)
    is_numbered = _NUMBER_NAME.search(words) and not _MEASUREMENT_NAME.search(words)
    return bool(is_numbered or _ID_NAME.search(words) or _DATE_NAME.search(words))


def names_a_person(name: str) -> bool:
    """Whether the column's name leaves no doubt that its cells identify patients."""
    return bool(_PERSONAL_NAME.search(spaced_name(name)))


def _role(name: str, cells: Array, values: Array, is_first: bool) -> str | None:
    known = np.isfinite(values)
    cells, values = cells[known], values[known]
    if np.any(values % 1):
        # A spreadsheet's dates are days since 1900, with the time as a fraction.
        is_named = values.min() > 1000 and _DATE_NAME.search(spaced_name(name))
        is_spelt = values.min() > 1e7 and _are_dates(np.unique(np.floor(values)))
        return DATE if is_named or is_spelt else None
    words, distinct = spaced_name(name), np.unique(values)
    is_measured = bool(_MEASUREMENT_NAME.search(words))
    is_unique = len(distinct) == len(values) >= 10
    if is_unique and np.all(np.diff(values if is_measured else distinct) == 1):
        return ROW_NUMBER
    if _DATE_NAME.search(words) or _are_dates(distinct) or _are_midnights(distinct):
        return DATE
    if _ID_NAME.search(words):
        return IDENTIFIER
    if is_measured or distinct[0] < 0:
        return None
    if _NUMBER_NAME.search(words) and (is_unique or np.median(values) >= 100):
        return IDENTIFIER
    if len(distinct) < _FEWEST_VALUES or _WITH_UNIT.search(name):
        return None
    is_padded = any(re.fullmatch(r"0\d{3,}", cell) for cell in cells[:1000].tolist())
    only_rises = is_first and is_unique and np.array_equal(values, distinct)
    return LIKE_IDENTIFIERS if is_padded or only_rises or _are_serial_numbers(distinct) else None


def _are_dates(distinct: Array) -> bool:
    """Whether they all spell a date in one format, such as 19620315, perhaps less a first zero."""
    if len(distinct) < _FEWEST_VALUES or not 1e4 <= distinct[0] <= distinct[-1] < 1e14:
        return False
    width = len(f"{distinct[-1]:.0f}")
    width += width % 2
    texts = [f"{value:0{width}.0f}" for value in distinct[:: len(distinct) // 50 + 1]]
    return any(all(_is_date(t, form) for t in texts) for form in _DATE_FORMATS.get(width, ()))


def _are_midnights(distinct: Array) -> bool:
    """Whether they are whole days in seconds over years, as SPSS and Unix count dates."""
    is_long = len(distinct) >= _FEWEST_VALUES and np.median(abs(distinct)) > 1e8
    return bool(is_long and not np.any(distinct % 86400))


def _is_date(text: str, form: str) -> bool:
    try:
        return 1890 < datetime.strptime(text, form).year < 2100
    except ValueError:
        return False


def _are_serial_numbers(distinct: Array) -> bool:
    """Long, exact to the last digit, and without the long tails that sizes and counts have."""
    low, median, high = np.percentile(distinct, (10, 50, 90))
    is_long = median >= 1e5 or 1e4 <= low <= distinct[-1] < 1e5
    # A second hospital's longer numbers make an upper tail, but the lower half stays compact.
    is_compact = high < 3.5 * median or (median < 2 * low and high > 10 * median)
    return bool(is_long and is_compact and np.any(distinct % 10))
