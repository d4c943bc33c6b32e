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
    Finding,
    Imported,
    Lesion,
    Opinion,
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

    def reading(self, case_id: int) -> Reading:
        if case_id not in self._readings:
            lesions: list[Lesion | None] = [*self.history(case_id).lesions()]
            findings = tuple(self._finding(case_id, lesion) for lesion in lesions or [None])
            self._readings[case_id] = Reading(self.cases[case_id], findings)
        return self._readings[case_id]

    def history(self, case_id: int) -> History:
        return History(self._database, case_id)

    def thumbnail(self, case_id: int) -> bytes:
        return self._run("SELECT thumbnail FROM cases WHERE id = ?", case_id)[0][0]

    def hides_model(self, case_id: int) -> bool:
        """A second reader sees the model only after giving a verdict on every lesion."""
        if not self.settings.get("second_reader"):
            return False
        return not all(finding.opinion.verdict for finding in self.reading(case_id).findings)

    def set(self, name: str, value: object) -> None:
        with self._changing():
            self._run("REPLACE INTO settings VALUES (?, ?)", name, json.dumps(value))
            self.settings[name] = value
            if name == "second_reader" and not value:
                for case_id in self.cases:
                    self._note_model_shown(case_id)

    def add(self, arrivals: Iterable[Imported]) -> list[int]:
        """Store cases and return their ids. One that is here already gains only what it lacks."""
        with self._changing():
            by_place = {(c.path, c.members, c.row): c for c in self.cases.values()}
            by_content = {(c.content_hash, c.row): c for c in self.cases.values()}
            ids = []
            for arrival in arrivals:
                case = arrival.case
                place = (case.path, case.members, case.row)
                known, twin = by_place.get(place), by_content.get((case.content_hash, case.row))
                if not known and twin and not twin.files[0].exists():
                    known = replace(twin, path=case.path, members=case.members)
                    del by_content[case.content_hash, case.row]
                case = self._store(_completed(known, case)) if known else self._insert(arrival)
                by_place[place] = case
                history = self.history(case.id)
                for lesion in arrival.lesions:
                    if not history.has_held(lesion):
                        self._record(case.id, lesion)
                ids.append(case.id)
            return ids

    def remove(self, case_ids: Iterable[int]) -> None:
        with self._changing():
            for case_id in case_ids:
                self._run("DELETE FROM cases WHERE id = ?", case_id)
                del self.cases[case_id]
                self._readings.pop(case_id, None)

    def update(self, case_id: int, **facts: Any) -> None:
        """Change a case. Other content or another calibration takes its results with it."""
        with self._changing():
            self._store(replace(self.cases[case_id], **facts))

    def relink(self, moved: Iterable[StoredCase]) -> None:
        with self._changing():
            for case in moved:
                if case.id in self.cases:
                    self._store(replace(self.cases[case.id], path=case.path))

    def set_thumbnail(self, case_id: int, thumbnail: bytes) -> None:
        self._run("UPDATE cases SET thumbnail = ? WHERE id = ?", thumbnail, case_id)

    def save_lesion(self, case_id: int, lesion: Lesion, deleted: bool = False) -> int:
        """Add a lesion (id 0), or revise or delete one. Returns its id."""
        with self._changing():
            self._note_work(case_id)
            return self._record(case_id, lesion, deleted)

    def step(self, case_id: int, undo: bool) -> int:
        """Undo or redo an edit of the case's outlines, and return the id of its lesion."""
        with self._changing():
            self._note_work(case_id)
            self._readings.pop(case_id, None)
            return self.history(case_id).step(undo)

    def set_opinion(self, case_id: int, lesion_id: int, **parts: str) -> None:
        """Set the `verdict` or `notes` of a lesion, or with lesion 0 of a case without any."""
        with self._changing():
            opinion = replace(self._opinion(case_id, lesion_id), **parts)
            if not self.cases[case_id].model_shown:
                opinion = replace(opinion, unaided=opinion.verdict)
            self._store_opinion(case_id, lesion_id, opinion)
            self._note_work(case_id)
            self._note_model_shown(case_id)

    def save_results(self, readings: Iterable[Reading]) -> None:
        """Keep the results of these readings, unless the image has since changed or gone."""
        with self._changing():
            for reading in readings:
                then, now = reading.case, self.cases.get(reading.case.id)
                if not now or _conditions(then) != _conditions(now):
                    continue
                for finding in reading.findings:
                    if finding.result:
                        revision = finding.lesion.revision if finding.lesion else 0
                        result = _RESULT.dump_json(finding.result).decode()
                        self._run("REPLACE INTO results VALUES (?, ?, ?)", now.id, revision, result)
                self._readings.pop(now.id, None)
                self._note_model_shown(now.id)

    def _load(self) -> None:
        self._readings: dict[int, Reading] = {}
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
            self.cases, self.settings, self._readings = cases, settings, {}
            raise

    def _insert(self, arrival: Imported) -> StoredCase:
        query = "INSERT INTO cases (facts, thumbnail) VALUES ('', ?) RETURNING id"
        case = replace(arrival.case, id=self._run(query, arrival.thumbnail)[0][0])
        return self._store(replace(case, name=case.name or case.alias))

    def _store(self, case: StoredCase) -> StoredCase:
        facts = json.dumps(_CASE.dump_python(case), default=str)
        self._run("UPDATE cases SET facts = ? WHERE id = ?", facts, case.id)
        old = self.cases.get(case.id, case)
        if (old.content_hash, old.calibration) != (case.content_hash, case.calibration):
            self._run("DELETE FROM results WHERE case_id = ?", case.id)
            self._readings.pop(case.id, None)
        elif case.id in self._readings:
            self._readings[case.id] = replace(self._readings[case.id], case=case)
        self.cases[case.id] = case
        return case

    def _record(self, case_id: int, lesion: Lesion, deleted: bool = False) -> int:
        first = self.reading(case_id).findings[0]
        lesion_id = self.history(case_id).record(lesion, deleted)
        opinion = first.opinion
        if first.lesion is None:  # What was said before any outline is about the first.
            if opinion.verdict == NO_LESION:
                opinion = Opinion(notes=opinion.notes)
            self._store_opinion(case_id, lesion_id, opinion)
        self._readings.pop(case_id, None)
        return lesion_id

    def _finding(self, case_id: int, lesion: Lesion | None) -> Finding:
        lesion_id, revision = (lesion.id, lesion.revision) if lesion else (0, 0)
        query = "SELECT result FROM results WHERE case_id = ? AND revision = ?"
        result = None
        for (stored,) in self._run(query, case_id, revision):
            with suppress(ValidationError):  # From another release: it will be computed again.
                result = _RESULT.validate_json(stored)
        return Finding(lesion, self._opinion(case_id, lesion_id), result)

    def _opinion(self, case_id: int, lesion_id: int) -> Opinion:
        query = "SELECT verdict, notes, unaided FROM opinions WHERE case_id = ? AND lesion_id = ?"
        rows = self._run(query, case_id, lesion_id)
        return Opinion(*rows[0]) if rows else Opinion()

    def _store_opinion(self, case_id: int, lesion_id: int, opinion: Opinion) -> None:
        row = (case_id, lesion_id, *astuple(opinion))
        self._run("REPLACE INTO opinions VALUES (?, ?, ?, ?, ?)", *row)
        self._readings.pop(case_id, None)

    def _note_work(self, case_id: int) -> None:
        case = self.cases[case_id]
        state: State = "in progress" if case.state == "unread" else case.state
        self._store(replace(case, state=state, read_on=today()))

    def _note_model_shown(self, case_id: int) -> None:
        if self.cases[case_id].model_shown or self.hides_model(case_id):
            return
        if any(finding.answer for finding in self.reading(case_id).findings):
            self._store(replace(self.cases[case_id], model_shown=True))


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
