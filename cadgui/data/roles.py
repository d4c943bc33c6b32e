"""Which columns are the label and the patient, and which class is the positive one."""

import re
from collections.abc import Iterable
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from cadgui.errors import InputError

_POSITIVE = re.compile(
    r"malig\w*|m|sick|ill|cancer\w*|\w*carcinoma|tumou?r\w*|disease\w*|abnormal|positive|pos"
    r"|pdac|case|yes|y|true|1"
)
_NEGATIVE = re.compile(
    r"benign\w*|b|healthy|normal|control|negative|neg|n|false|0|(no|non|not)( .*)?|non\w+"
    r"|without .*|.* free"
)
# These say nothing alone: 1 beside 2, or M beside F, has no positive class.
_ONLY_BESIDE_A_NEGATIVE = {"1", "m", "y", "case"}


class Roles(BaseModel):
    """What the user says of the data. Whatever is left out is taken from the names."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    label: str | None = None
    patient: str | None = None
    positive: str | None = None
    patient_pattern: str | None = None
    """A regular expression whose first group, or whole match, is the patient's ID."""

    @property
    def label_table(self) -> Path | None:
        """`label` may name a second table in place of a column."""
        path = Path(self.label or "")
        return path if path.suffix and path.is_file() else None


class PositiveClassNeeded(InputError):
    def __init__(self, choices: tuple[str, ...]) -> None:
        super().__init__(choices)
        self.choices = choices

    def __str__(self) -> str:
        names = " or ".join(map(repr, self.choices))
        return f"Which class is the positive one, {names}? Name it with --positive."


def order_classes(labels: Iterable[str], positive: str | None = None) -> tuple[str, ...]:
    """The distinct labels, with the positive one last. Empty labels are left out.

    Among three or more classes none need be positive.
    """
    classes = sorted({label for label in labels if label})
    if positive is not None:
        chosen = [name for name in classes if name.casefold() == positive.strip().casefold()]
        if not chosen:
            known = ", ".join(map(repr, classes[:10]))
            raise InputError(f"No case has the positive class {positive!r}. The labels: {known}.")
    else:
        chosen = _evidently_positive(classes)
        if len(chosen) != 1 and len(classes) == 2:
            raise PositiveClassNeeded(tuple(classes))
    return tuple(sorted(classes, key=lambda name: [name] == chosen))


def is_class_name(word: str) -> bool:
    """Whether it is a usual name of a class, such as "benign"."""
    text = word.casefold()
    return text.isalpha() and bool(_POSITIVE.fullmatch(text) or _NEGATIVE.fullmatch(text))


def _evidently_positive(classes: list[str]) -> list[str]:
    plain = {name: re.sub(r"[\s_]+|(?<=\w)-", " ", name.casefold()) for name in classes}
    negative = [
        name
        for name, text in plain.items()
        if _NEGATIVE.fullmatch(text) or text == "-1" or "benign" in text.split()
    ]
    ignored = set() if len(classes) == 2 and negative else _ONLY_BESIDE_A_NEGATIVE
    return [
        name
        for name, text in plain.items()
        if name not in negative and any(map(_POSITIVE.fullmatch, set(text.split()) - ignored))
    ]
