"""Storing imported cases: what a known one keeps, and what it takes over."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from cadgui.data.cases import ImageCalibration
from cadgui.imaging.thermal.conversion import Conversion
from cadgui.review.editing import same_pixels, same_place
from cadgui.review.history import History
from cadgui.review.reading import Reading
from cadgui.review.records import DETECTED, Imported, Outline, StoredCase, free_name
from cadgui.review.store import CaseStore, reopened

KEPT_OUTLINE = "kept outline"
"""One that its file has changed, but that stays because the reader has worked on it."""


def add_cases(
    stored: CaseStore, imported: Iterable[Imported], on_corrected: Callable[[str], object]
) -> list[int]:
    """Store the new cases, correct the known ones, and return the ids of both."""
    by_place = {_place(case): case for case in stored.cases.values()}
    by_content = {(c.content_hash, c.row): c for c in stored.cases.values()}
    incomplete = [case for case in stored.cases.values() if case.incomplete]
    ids = []
    for item in imported:
        case = item.case
        known = by_place.get(_place(case)) or _completed_series(stored, incomplete, case)
        twin = by_content.get((case.content_hash, case.row))
        if not known and twin and not twin.files[0].exists():
            known = replace(twin, path=case.path, members=case.members)
            del by_content[case.content_hash, case.row]
        case_id = known.id if known else stored.insert(item)
        for fact in _correct(stored, known, item) if known else ():
            on_corrected(fact)
        by_place[_place(case)] = stored.cases[case_id]
        ids.append(case_id)
    return ids


def _completed_series(
    stored: CaseStore, incomplete: list[StoredCase], whole: StoredCase
) -> StoredCase | None:
    """Give a half-retrieved series the slices that have since arrived, and return its case."""
    places = {file: index for index, file in enumerate(whole.files)} if incomplete else {}
    if not (part := next((it for it in incomplete if places.keys() >= set(it.files)), None)):
        return None
    incomplete.remove(part)
    moved = {index: places[file] for index, file in enumerate(part.files)}
    stored.history(part.id).move_frames(moved)
    grown = replace(
        part,
        path=whole.path,
        members=whole.members,
        content_hash=whole.content_hash,
        frame=moved.get(part.frame, 0),
    )
    stored.store(reopened(grown))
    return stored.cases[part.id]


def _correct(stored: CaseStore, known: StoredCase, item: Imported) -> list[str]:
    """Bring a known case up to date, and return the names of the facts that were replaced."""
    history = stored.history(known.id)
    # The reader's own outlines and opinions, back from the Lab, are not facts about the case.
    is_echo = not item.case.manifest and _are_readers_own(history, item.outlines)
    case = known if is_echo else _corrected_case(known, item.case)
    facts = [*_corrected_facts(known, case), *_correct_outlines(history, item)]
    stored.forget(case.id, *(outline.link for outline in item.outlines))
    stored.store(reopened(case) if "outline" in facts else case)
    if item.thumbnail and case.calibration == item.case.calibration:
        stored.set_thumbnail(case.id, item.thumbnail)
    return list(dict.fromkeys(facts))


def _place(case: StoredCase) -> tuple[object, ...]:
    """A table's row is known by its name, because a corrected table may be in another order."""
    return case.path, case.members, case.row is not None and case.name


def _corrected_case(known: StoredCase, again: StoredCase) -> StoredCase:
    """A manifest's facts replace earlier ones. Without one, a case only gains what it lacks.

    An empty cell clears only what the same manifest gave before.
    """

    def chosen(old: str, new: str) -> str:
        if not again.manifest:
            return old or new
        return new if new or again.manifest == known.manifest else old

    case = replace(
        known,
        row=again.row,
        incomplete=again.incomplete,
        study_uid=again.study_uid,
        patient_name=again.patient_name,
        birth_date=again.birth_date,
        laterality=again.laterality,
        view=again.view,
        label=chosen(known.label, again.label),
        patient=chosen(known.patient, again.patient),
        folder_group=again.folder_group or known.folder_group,
        calibration=_calibration(known, again),
    )
    if case.calibration.modality != known.calibration.modality:
        case = replace(case, modality=again.modality)
    if not again.manifest:
        # Nothing outranks the folder that a file is in now, unless a manifest has spoken.
        return case if known.manifest else replace(case, label=again.label or known.label)
    name = (again.name or known.alias) if again.label else known.name
    case = replace(case, name=name, notes=again.notes, manifest=again.manifest)
    case = replace(case, lesion=again.lesion)
    given, values = again.given_calibration, again.manifest_values
    return replace(case, given_calibration=given, manifest_values=values)


def _corrected_facts(old: StoredCase, new: StoredCase) -> Iterator[str]:
    """Name the facts that had a value and now have another."""
    before, after = old.calibration, new.calibration
    pairs = {
        "label": (old.label, new.label),
        "patient": (old.patient, new.patient),
        "modality": (old.modality, new.modality),
        "scale": (before.spacing_mm, after.spacing_mm),
        "temperatures": (before.conversion != Conversion() and before.conversion, after.conversion),
    }
    return (name for name, (was, now) in pairs.items() if was and was != now)


def _correct_outlines(history: History, again: Imported) -> Iterator[str]:
    """Add, correct and withdraw imported outlines, and name what was replaced."""
    live = {outline.lesion_id: outline for outline in history.outlines()}
    for old, new in _paired(history.imported(), again):
        lesion_id = old.lesion_id if old else new and _drawn_lesion(history, new)
        now, label = live.get(lesion_id or 0), new.label if new else ""
        has_changed = old and not (new and old.slices == new.slices)
        if new and (not lesion_id or (has_changed and not now)):
            history.record(replace(new, name=free_name(history.outlines(), new.name)))
        if not now:
            continue
        may_relabel = (label and again.case.manifest) or (old and old.source in again.restates)
        if may_relabel and label != now.label:
            history.set_label(now.lesion_id, label)
            yield from ["label"] * bool(now.label)
            now = replace(now, label=label)
        # A link that the reader has made or undone stands.
        if old and new and again.case.manifest and new.link != now.link == old.link:
            now = replace(now, link=new.link)
            history.record(now)
            yield from ["linked views"] * bool(old.link)
        if not (old and has_changed):
            continue
        # Of what the first release stored, only a label shows that an outline was imported.
        is_readers = now.slices != old.slices or not (old.source or old.label)
        if is_readers or (not new and history.reading(now.lesion_id) != Reading()):
            yield KEPT_OUTLINE
        else:
            revised = replace(new or old, name=now.name, label=now.label, lesion_id=now.lesion_id)
            history.record(replace(revised, link=now.link), deleted=not new)
            yield "outline"


def _are_readers_own(history: History, outlines: Sequence[Outline]) -> bool:
    lesions = [it for it in outlines if it.source != DETECTED]
    return bool(lesions) and all(_drawn_lesion(history, outline) for outline in lesions)


def _drawn_lesion(history: History, outline: Outline) -> int:
    """Return the lesion that the reader has outlined with these very pixels, or 0."""
    drawn = (it for it in history.outlines() if not it.source)
    same = (it.lesion_id for it in drawn if same_pixels(it, outline))
    return next(same, 0) or history.drawn_lesion(outline)


def _paired(
    earlier: Sequence[Outline], again: Imported
) -> list[tuple[Outline | None, Outline | None]]:
    """Pair earlier imported outlines with those that restate or correct them.

    None stands first for an outline that is new, and second for one that has been withdrawn.
    """

    def corrects(old: Outline, new: Outline) -> bool:
        return bool(again.case.manifest or old.source == new.source) and same_place(old, new)

    rules: tuple[Callable[[Outline, Outline], bool], ...] = (
        lambda old, new: old.slices == new.slices,
        corrects,
    )
    left = list(earlier)
    matches: list[Outline | None] = [None] * len(again.outlines)
    for rule in rules:
        for place, new in enumerate(again.outlines):
            if not matches[place] and (old := next((it for it in left if rule(it, new)), None)):
                matches[place] = left.pop(left.index(old))
    withdrawn = [(old, None) for old in left if old.source in again.restates]
    return [*withdrawn, *zip(matches, again.outlines, strict=True)]


def _calibration(known: StoredCase, again: StoredCase) -> ImageCalibration:
    """The reader's own scale or palette stands until a manifest says something new about it."""
    kept, given, before = known.calibration, again.calibration, known.given_calibration
    is_same = bool(again.manifest) and again.manifest == known.manifest

    def is_new(value: object, old: object, empty: object) -> bool:
        return bool(again.manifest) and value != old and (value != empty or is_same)

    if not kept.spacing_mm or is_new(given.spacing_mm, before.spacing_mm, None):
        kept = replace(kept, spacing_mm=given.spacing_mm, spacing_source=given.spacing_source)
    if not kept.modality or is_new(given.modality, before.modality, ""):
        kept = replace(kept, modality=given.modality)
    if kept.conversion == Conversion() or is_new(given.conversion, before.conversion, Conversion()):
        kept = replace(kept, conversion=given.conversion)
    return kept
