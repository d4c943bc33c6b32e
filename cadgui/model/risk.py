"""How an assessment is put into words, alike in the window, the reports and the terminal."""

from cadgui.model.assessment import Assessment
from cadgui.model.card import Card

_KINDS = {"US": "ultrasound", "MG": "mammograms"}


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


def percentages(probability: float, threshold: float | None) -> tuple[str, str]:
    """Both, with as many decimals as it takes to see which is the larger."""
    for decimals in range(7):
        texts = f"{probability:.{decimals}%}", f"{threshold or 0:.{decimals}%}"
        if threshold is None or texts[0] != texts[1] or probability == threshold:
            break
    # Rounding must not claim certainty.
    return {"0%": "<1%", "100%": ">99%"}.get(texts[0], texts[0]), texts[1]
