"""Suggested BI-RADS descriptors of a mass on ultrasound, each by a linear rule on its features."""

from collections.abc import Mapping
from functools import cache

import numpy as np
from pydantic import TypeAdapter

from cadgui.model.card import Record
from cadgui.paths import RESOURCES

RULES = RESOURCES / "descriptors.json"


class DescriptorRule(Record):
    terms: tuple[str, ...]
    features: tuple[str, ...]
    typical: tuple[float, ...]
    """By feature. It is subtracted, and stands in for an unknown value."""
    weights: tuple[tuple[float, ...], ...]
    """By term, then feature."""
    offsets: tuple[float, ...]

    def term(self, features: Mapping[str, float]) -> str:
        values = np.nan_to_num(np.subtract([features[n] for n in self.features], self.typical))
        return self.terms[int(np.argmax(np.dot(self.weights, values) + self.offsets))]


RULE_BOOK = TypeAdapter(dict[str, DescriptorRule])


def suggest_descriptors(features: Mapping[str, float]) -> dict[str, str]:
    """A term for each descriptor whose rule finds its features here, such as the shape."""
    return {
        descriptor: rule.term(features)
        for descriptor, rule in _rules().items()
        if features.keys() >= set(rule.features)
    }


@cache
def _rules() -> dict[str, DescriptorRule]:
    return RULE_BOOK.validate_json(RULES.read_bytes())
