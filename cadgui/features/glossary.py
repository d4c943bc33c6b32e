"""Features' names in plain words. The words are in `resources/glossary.toml`."""

import re
import tomllib
from functools import cache

from cadgui.features.pyradiomics.names import CLASSES
from cadgui.paths import RESOURCES


def describe(name: str) -> str:
    """A short phrase for a feature. A name that is not ours, such as a table's, passes through."""
    family, _, rest = name.partition("_")
    for pattern, phrase in _glossary()["filters"].items():
        if match := re.fullmatch(pattern, family):
            group, _, feature = rest.partition("_")
            ours = CLASSES.get(group, {}).get(feature, rest)
            words = describe(ours)
            return name if words == ours else words + phrase.format(*match.groups())
    phrases = _glossary().get(family, {})
    if rest in phrases:
        return phrases[rest]
    for pattern, phrase in phrases.items():
        if match := re.fullmatch(pattern, rest):
            return phrase.format(*match.groups())
    return name


def meaning(name: str) -> str:
    """What a feature of a breast mass tells a reader, in a sentence or two; else empty."""
    return _glossary()["meanings"].get(name, "")


@cache
def _glossary() -> dict[str, dict[str, str]]:
    return tomllib.loads((RESOURCES / "glossary.toml").read_text(encoding="utf-8"))
