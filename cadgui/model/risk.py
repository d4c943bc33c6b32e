"""How an assessment is put into words, alike in the window, the reports and the terminal."""

from bisect import bisect_left
from dataclasses import dataclass
from typing import Literal

from cadgui.model.assessment import Assessment
from cadgui.model.card import Card

RiskLevel = Literal["reassuring", "neutral", "raised", "high"]
_KINDS = {"US": "ultrasound", "MG": "mammograms"}
BAND_EDGES = (0.02, 0.10, 0.50, 0.95)
"""The upper limits of the bands, which correspond to BI-RADS categories 3, 4A, 4B and 4C."""
_BANDS = (
    "probably benign (up to 2%)",
    "suspicious, low (over 2%, up to 10%)",
    "suspicious, moderate (over 10%, up to 50%)",
    "suspicious, high (over 50%, up to 95%)",
    "highly suggestive of malignancy (over 95%)",
)
_MALIGNANCY = "risk of malignancy"
_BANDED_MODELS = ("breast-ultrasound", "breast-mammography")


@dataclass(frozen=True)
class Risk:
    """An assessment in words: the probability first, and the threshold's verdict second."""

    percent: str
    of: str
    """What follows the percentage, such as "risk of malignancy"."""
    level: RiskLevel
    """Nothing above 2% is reassuring, whatever the verdict."""
    verdict: str
    band: str = ""
    basis: str = ""
    """The prevalence that the band assumes."""

    @property
    def title(self) -> str:
        return f"{self.percent} {self.of}"

    def __str__(self) -> str:
        return self.band or self.title


def assumed_prevalence(card: Card) -> float | None:
    """Return the share of cancers that a breast imaging model assumes. None for any other."""
    counts = card.class_counts
    if card.name not in _BANDED_MODELS or not counts.get("malignant"):
        return None
    return counts["malignant"] / sum(counts.values())


def describe_risk(assessment: Assessment, prevalence: float | None = None) -> Risk:
    """Word an assessment that has a verdict. With a `prevalence`, it also gets a band."""
    chances, threshold, subject = assessment.probabilities, assessment.threshold, assessment.subject
    probability = chances[subject]
    if threshold is None:
        others = (f"{k} {percentages(p, None)[0]}" for k, p in chances.items() if k != subject)
        verdict = f"The model's verdict is {assessment.verdict}. Others: {', '.join(others)}."
        return Risk(
            percentages(probability, None)[0], f"probability of {subject}", "neutral", verdict
        )
    edges = BAND_EDGES[: 1 if prevalence is None else None]
    percent, limit = percentages(probability, threshold, edges)
    is_flagged, band = assessment.verdict == subject, bisect_left(BAND_EDGES, probability)
    side = "At or above" if is_flagged else "Below"
    verdict = f"{side} the model's threshold of {limit}, so its verdict is {assessment.verdict}."
    if not is_flagged and band:
        verdict += " That rules nothing out."
    level: RiskLevel = "neutral" if band else "reassuring"
    if prevalence is None:
        of = _MALIGNANCY if subject.casefold() == "malignant" else f"probability of {subject}"
        return Risk(percent, of, "high" if is_flagged else level, verdict)
    if band or is_flagged:
        level = "high" if band > 1 else "raised"
    basis = f"Assumes that {prevalence:.0%} of such masses are cancers, as in its training set."
    return Risk(percent, _MALIGNANCY, level, verdict, _BANDS[band], basis)


def track_record(card: Card, assessment: Assessment) -> str:
    """What the model's measured performance means for this verdict; empty if it has none."""
    figures = {name: it.value for name, it in card.performance.items() if it.value is not None}
    tested = "In an optimistic test, not held out," if card.optimistic else "On held-out patients"
    if assessment.threshold is None or not {"sensitivity", "specificity"} <= figures.keys():
        accuracy = figures.get("accuracy")
        return "" if accuracy is None else f"{tested} it was right in {accuracy:.0%} of cases."
    positive = assessment.subject
    negative = next(name for name in assessment.probabilities if name != positive)
    found, cleared = figures["sensitivity"], figures["specificity"]
    if assessment.verdict == positive:
        return (
            f"{tested} it gave this verdict to {found:.0%} of {positive} cases (sensitivity), "
            f"but also to {1 - cleared:.0%} of {negative} ones."
        )
    return (
        f"{tested} it gave this verdict to {cleared:.0%} of {negative} cases (specificity), "
        f"but also to {1 - found:.0%} of {positive} ones."
    )


def modality_caveat(card: Card, modality: str) -> str:
    """What a verdict takes for granted where the file does not state its modality."""
    if not card.modalities or modality in card.modalities:
        return ""
    kinds = " or ".join(_KINDS.get(code, code) for code in card.modalities)
    return f"For {kinds} only. The file states no modality."


def percentages(
    probability: float, threshold: float | None, edges: tuple[float, ...] = ()
) -> tuple[str, str]:
    """Both, with enough decimals to see on which side of the threshold and `edges` it lies."""
    limits = [it for it in (threshold, *edges) if it is not None and it != probability]
    for decimals in range(7):
        texts = f"{probability:.{decimals}%}", f"{threshold or 0:.{decimals}%}"
        if all(texts[0] != f"{limit:.{decimals}%}" for limit in limits):
            break
    # Rounding must not claim certainty.
    return {"0%": "<1%", "100%": ">99%"}.get(texts[0], texts[0]), texts[1]
