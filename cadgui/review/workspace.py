"""The reader's work. Every method that changes it has reached the disk when it returns."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import astuple, replace
from datetime import date
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from cadgui.data.cases import ImageCalibration
from cadgui.paths import data_folder
from cadgui.review.database import Database
from cadgui.review.history import History
from cadgui.review.records import (
    NO_LESION,
    CaseReview,
    FileContent,
    Imported,
    Lesion,
    Outline,
    Reading,
    Result,
    State,
    StoredCase,
)

SUFFIX = ".cadwork"
_CASE, _RESULT = TypeAdapter(StoredCase), TypeAdapter(Result)


def default_workspace() -> Path:
    return data_folder() / f"workspace{SUFFIX}"


def today() -> str:
    return date.today().isoformat()


class Workspace:
    """Use it from one thread. A failed write raises `InputError` and changes nothing."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._database = Database(path)
        self._run = self._database.run
        self._load()

    def close(self) -> None:
        self._database.close()

    @property
    def second_reader(self) -> bool:
        return bool(self.settings.get("second_reader"))

    def review(self, case_id: int) -> CaseReview:
        """Return a case as the reader may see it, in the window and in every export.

        A second reader sees no assessment before giving a verdict on each of its lesions.
        """
        if case_id not in self._reviews:
            outlines: list[Outline | None] = [*self._history(case_id).outlines()]
            lesions = tuple(self._lesion(case_id, outline) for outline in outlines or [None])
            self._reviews[case_id] = CaseReview(self.cases[case_id], lesions)
        review = self._reviews[case_id]
        if not self.second_reader or all(lesion.reading.verdict for lesion in review.lesions):
            return review
        return CaseReview(review.case, tuple(map(_blinded, review.lesions)), blinded=True)

    def reviews(self, case_ids: Iterable[int] | None = None) -> list[CaseReview]:
        return list(map(self.review, self.cases if case_ids is None else case_ids))

    def thumbnail(self, case_id: int) -> bytes:
        return self._run("SELECT thumbnail FROM cases WHERE id = ?", case_id)[0][0]

    def can_step(self, case_id: int, undo: bool) -> bool:
        return bool(self._history(case_id).next_step(undo))

    def set(self, name: str, value: object) -> None:
        with self._changing():
            self._run("REPLACE INTO settings VALUES (?, ?)", name, json.dumps(value))
            self.settings[name] = value
            if name == "second_reader" and not value:
                for case_id in self.cases:
                    self._note_model_shown(case_id)

    def add(self, imported: Iterable[Imported]) -> list[int]:
        """Store cases and return their ids. One that is here already gains only what it lacks."""
        with self._changing():
            by_place = {(c.path, c.members, c.row): c for c in self.cases.values()}
            by_content = {(c.content_hash, c.row): c for c in self.cases.values()}
            ids = []
            for item in imported:
                case = item.case
                place = (case.path, case.members, case.row)
                known, twin = by_place.get(place), by_content.get((case.content_hash, case.row))
                if not known and twin and not twin.files[0].exists():
                    known = replace(twin, path=case.path, members=case.members)
                    del by_content[case.content_hash, case.row]
                case = self._store(_completed(known, case)) if known else self._insert(item)
                by_place[place] = case
                history = self._history(case.id)
                for outline in item.outlines:
                    if not history.has_held(outline):
                        self._record(case.id, outline)
                ids.append(case.id)
            return ids

    def remove(self, case_ids: Iterable[int]) -> None:
        with self._changing():
            for case_id in case_ids:
                self._run("DELETE FROM cases WHERE id = ?", case_id)
                del self.cases[case_id]
                self._reviews.pop(case_id, None)

    def update(self, case_id: int, **facts: Any) -> None:
        """Change a case. Other content or another calibration takes its results with it."""
        with self._changing():
            self._store(replace(self.cases[case_id], **facts))

    def relink(self, moved: Iterable[StoredCase]) -> None:
        with self._changing():
            for case in moved:
                if case.id in self.cases:
                    self._store(replace(self.cases[case.id], path=case.path))

    def note_changed_file(self, case_id: int, file: FileContent) -> None:
        """Take the file's new content for the case's, which is then no longer done."""
        case = self.cases[case_id]
        state: State = "in progress" if case.state == "done" else case.state
        thumbnail = file.frame.thumbnail() if file.frame else b""
        with self._changing():
            self._store(replace(case, content_hash=file.content_hash, state=state))
            self._run("UPDATE cases SET thumbnail = ? WHERE id = ?", thumbnail, case_id)

    def save_outline(self, case_id: int, outline: Outline, deleted: bool = False) -> int:
        """Add a lesion (id 0), or revise or delete one. Returns its id."""
        with self._changing():
            self._note_work(case_id)
            return self._record(case_id, outline, deleted)

    def step(self, case_id: int, undo: bool) -> int:
        """Undo or redo an edit of the case's outlines, and return the id of its lesion."""
        with self._changing():
            self._note_work(case_id)
            self._reviews.pop(case_id, None)
            return self._history(case_id).step(undo)

    def set_reading(self, case_id: int, lesion_id: int, **parts: str) -> None:
        """Set the `verdict` or `notes` of a lesion, or with lesion 0 of a case without any."""
        with self._changing():
            reading = replace(self._reading(case_id, lesion_id), **parts)
            if not self.cases[case_id].model_shown:
                reading = replace(reading, unaided=reading.verdict)
            self._store_reading(case_id, lesion_id, reading)
            self._note_work(case_id)
            self._note_model_shown(case_id)

    def save_results(self, reviews: Iterable[CaseReview]) -> None:
        """Keep the results of these cases, unless the image has since changed or gone."""
        with self._changing():
            for review in reviews:
                then, now = review.case, self.cases.get(review.case.id)
                if not now or _conditions(then) != _conditions(now):
                    continue
                for lesion in review.lesions:
                    if lesion.result and not lesion.result.hidden:
                        revision = lesion.outline.revision if lesion.outline else 0
                        result = _RESULT.dump_json(lesion.result).decode()
                        self._run("REPLACE INTO results VALUES (?, ?, ?)", now.id, revision, result)
                self._reviews.pop(now.id, None)
                self._note_model_shown(now.id)

    def _history(self, case_id: int) -> History:
        return History(self._database, case_id)

    def _load(self) -> None:
        self._reviews: dict[int, CaseReview] = {}
        self.settings = {k: json.loads(v) for k, v in self._run("SELECT * FROM settings")}
        self.cases = {
            case_id: _CASE.validate_python(json.loads(facts))
            for case_id, facts in self._run("SELECT id, facts FROM cases")
        }

    @contextmanager
    def _changing(self) -> Iterator[None]:
        cases, settings = dict(self.cases), dict(self.settings)
        try:
            with self._database.transaction():
                yield
        except BaseException:
            self.cases, self.settings, self._reviews = cases, settings, {}
            raise

    def _insert(self, item: Imported) -> StoredCase:
        query = "INSERT INTO cases (facts, thumbnail) VALUES ('', ?) RETURNING id"
        case = replace(item.case, id=self._run(query, item.thumbnail)[0][0])
        return self._store(replace(case, name=case.name or case.alias))

    def _store(self, case: StoredCase) -> StoredCase:
        facts = json.dumps(_CASE.dump_python(case), default=str)
        self._run("UPDATE cases SET facts = ? WHERE id = ?", facts, case.id)
        old = self.cases.get(case.id, case)
        if (old.content_hash, old.calibration) != (case.content_hash, case.calibration):
            self._run("DELETE FROM results WHERE case_id = ?", case.id)
            self._reviews.pop(case.id, None)
        elif case.id in self._reviews:
            self._reviews[case.id] = replace(self._reviews[case.id], case=case)
        self.cases[case.id] = case
        return case

    def _record(self, case_id: int, outline: Outline, deleted: bool = False) -> int:
        first = self.review(case_id).lesions[0]
        lesion_id = self._history(case_id).record(outline, deleted)
        if not first.outline:  # What was said before any outline is about the first.
            reading = first.reading
            if reading.verdict == NO_LESION:
                reading = Reading(notes=reading.notes)
            self._store_reading(case_id, lesion_id, reading)
        self._reviews.pop(case_id, None)
        return lesion_id

    def _lesion(self, case_id: int, outline: Outline | None) -> Lesion:
        lesion_id, revision = (outline.lesion_id, outline.revision) if outline else (0, 0)
        query = "SELECT result FROM results WHERE case_id = ? AND revision = ?"
        result = None
        for (stored,) in self._run(query, case_id, revision):
            with suppress(ValidationError):  # From another release: it will be computed again.
                result = _RESULT.validate_json(stored)
        return Lesion((outline,) if outline else (), self._reading(case_id, lesion_id), result)

    def _reading(self, case_id: int, lesion_id: int) -> Reading:
        query = "SELECT verdict, notes, unaided FROM opinions WHERE case_id = ? AND lesion_id = ?"
        rows = self._run(query, case_id, lesion_id)
        return Reading(*rows[0]) if rows else Reading()

    def _store_reading(self, case_id: int, lesion_id: int, reading: Reading) -> None:
        row = (case_id, lesion_id, *astuple(reading))
        self._run("REPLACE INTO opinions VALUES (?, ?, ?, ?, ?)", *row)
        self._reviews.pop(case_id, None)

    def _note_work(self, case_id: int) -> None:
        case = self.cases[case_id]
        state: State = "in progress" if case.state == "unread" else case.state
        self._store(replace(case, state=state, read_on=today()))

    def _note_model_shown(self, case_id: int) -> None:
        case = self.cases[case_id]
        if not case.model_shown and any(it.assessment for it in self.review(case_id).lesions):
            self._store(replace(case, model_shown=True))


def _blinded(lesion: Lesion) -> Lesion:
    if not (lesion.result and lesion.result.assessment):
        return lesion
    return replace(lesion, result=replace(lesion.result, assessment=None, hidden=True))


def _completed(known: StoredCase, again: StoredCase) -> StoredCase:
    """A manifest may follow the bare image."""
    calibration = (
        again.calibration if known.calibration == ImageCalibration() else known.calibration
    )
    patient, label = known.patient or again.patient, known.label or again.label
    notes = tuple(dict.fromkeys((*known.notes, *again.notes)))
    return replace(known, calibration=calibration, patient=patient, label=label, notes=notes)


def _conditions(case: StoredCase) -> tuple[object, ...]:
    return case.content_hash, case.calibration, case.model
