"""Which images may be views of one lesion, and the size that two such views give."""

import hashlib
from collections.abc import Iterable, Sequence
from itertools import combinations

from cadgui.review.reading import SIDES, Finding
from cadgui.review.records import CaseReview, LesionView, StoredCase


def is_same_patient(first: StoredCase, second: StoredCase) -> bool:
    """False also where nothing says either way."""
    if first.lesion and first.lesion == second.lesion:
        return True
    if _are_different_patients(first, second):
        return False
    if first.study_uid and first.study_uid == second.study_uid:
        return True
    if first.patient == first.patient_name:  # With no ID, a name alone may be a namesake's.
        is_known = bool(first.birth_date and second.birth_date)
    else:  # Patient 12 of one data set is not patient 12 of another.
        is_known = bool(first.study_uid and second.study_uid) or first.manifest == second.manifest
    return is_known and bool(first.patient) and first.patient == second.patient


def companion(review: CaseReview, cases: Iterable[StoredCase]) -> int:
    """Return the case that likeliest shows the same lesion, or 0 if its patient has no other."""
    own = review.case

    def distance(case: StoredCase) -> tuple[object, ...]:
        facts = ("lesion", "study_uid", "date", "modality", "side")
        differences = (getattr(case, fact) != getattr(own, fact) for fact in facts)
        return *differences, abs(case.id - own.id), case.id

    others = (it for it in cases if it.id != own.id and it.row is None and is_same_patient(own, it))
    nearest = min(others, key=distance, default=None)
    return next(iter(review.linked), nearest.id if nearest else 0)


def lesion_size(views: Sequence[LesionView]) -> tuple[float, float, float] | None:
    """Return length, width and height in mm, if the views can be taken for orthogonal ones.

    Each view has a longest diameter and one at right angles to it. One of the two is common to
    both views: on ultrasound the one that runs down, in depth, and on mammograms the one that
    runs across, from the chest wall to the nipple. Its greater value is the height. The other
    diameter of each view gives the length and the width.
    """
    own, common = [], []
    for view in views:
        measured = view.result and view.result.measurements
        if not measured or measured.length_unit != "mm" or measured.is_upright is None:
            return None
        diameters = measured.longest_diameter, measured.perpendicular_diameter or 0
        is_common = measured.is_upright != (view.case.modality == "MG")
        common.append(diameters[not is_common])
        own.append(diameters[is_common])
    cases = [view.case for view in views]
    is_one_examination = len({(case.modality, case.date) for case in cases}) == 1
    is_one_projection = all(case.view and case.view == cases[0].view for case in cases)
    if len(views) < 2 or not is_one_examination or is_one_projection:
        return None
    return max(own), min(own), max(common)


def why_not_one_lesion(cases: Sequence[StoredCase], findings: Sequence[Finding]) -> str:
    """A sentence, or nothing if all these images and findings may be of one lesion."""
    if any(
        not is_same_patient(*pair) if pair[0].blind_code else _are_different_patients(*pair)
        for pair in combinations(cases, 2)
    ):
        return "These images are of different patients, so their outlines are not linked."
    if any(_are_different_visits(*pair) for pair in combinations(cases, 2)):
        return "These images are from different visits, so each outline keeps its own opinion."
    if {case.side for case in cases} >= set(SIDES):
        return "These images are of different sides, so their outlines are not linked."
    if {finding.side for finding in findings} >= set(SIDES):
        return "You have recorded one as left and one as right, so they are not linked."
    return ""


def key_at_visit(lesion: str, case: StoredCase) -> str:
    """Return the key that a manifest's `lesion` shares with its views from this case's visit."""
    if not (lesion and case.visit):
        return lesion
    return f"{lesion}-{hashlib.sha256(ascii(sorted(case.visit.items())).encode()).hexdigest()[:8]}"


def _are_different_visits(first: StoredCase, second: StoredCase) -> bool:
    """Two studies are one visit only if their dates say so. Blinded copies have random UIDs."""
    one, other = first.visit, second.visit
    if stated := one.keys() & other.keys():
        return any(one[fact] != other[fact] for fact in stated)
    return len({first.study_uid, second.study_uid} - {""}) > 1 and not first.blind_code


def _are_different_patients(first: StoredCase, second: StoredCase) -> bool:
    """Anonymisers give many patients one ID, and a patient may change her name."""
    confirming = "birth_date" if first.birth_date and second.birth_date else "patient_name"
    pairs = ((getattr(first, it), getattr(second, it)) for it in ("patient", confirming))
    return any(one and other and one.casefold() != other.casefold() for one, other in pairs)
