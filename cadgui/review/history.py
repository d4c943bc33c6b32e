"""A case's outlines and readings with their past, which undo and redo walk along."""

import json
from contextlib import suppress
from dataclasses import astuple, replace

from pydantic import TypeAdapter

from cadgui.review.database import Database
from cadgui.review.editing import same_place
from cadgui.review.outline_kinds import LESION, OUTLINE_KINDS
from cadgui.review.records import NO_LESION, Outline, Reading

_KINDS = (LESION, *OUTLINE_KINDS)
_OUTLINE = TypeAdapter(Outline)


class History:
    """Its methods write within the caller's transaction. Lesion 0 is the case as a whole."""

    def __init__(self, database: Database, case_id: int) -> None:
        self._run, self._case_id = database.run, case_id
        self.damaged = False
        """Whether a stored outline was left out because it cannot be read."""

    def outlines(self) -> list[Outline]:
        return self._latest("NOT undone")

    def imported(self) -> list[Outline]:
        """Return each imported lesion as it last arrived, whatever the reader has made of it."""
        # The first release kept no origins, so any lesion that it stored may have been imported.
        return self._latest("source != '' OR (source IS NULL AND revision = lesion_id)")

    def holder(self, outline: Outline) -> int:
        """Return the lesion that the reader has ever given this very outline, or 0."""
        rows = self._run(
            "SELECT lesion_id FROM revisions LEFT JOIN origins USING (revision)"
            " WHERE case_id = ? AND frame = ? AND roi = ? AND ifnull(source, '') = ''",
            *(self._case_id, outline.frame, _roi_json(outline)),
        )
        return rows[0][0] if rows else 0

    def reading(self, lesion_id: int) -> Reading:
        query = "SELECT verdict, notes, unaided FROM opinions WHERE case_id = ? AND lesion_id = ?"
        rows = self._run(query, self._case_id, lesion_id)
        return Reading(*map(str, rows[0])) if rows else Reading()

    def set_reading(self, lesion_id: int, reading: Reading, follows_edit: bool = False) -> None:
        """A new verdict is a step to undo, unless it only `follows_edit` of an outline."""
        if (before := self.reading(lesion_id).verdict) != reading.verdict:
            self._forget_undone()
            self._run(
                "INSERT INTO verdict_edits (case_id, lesion_id, revision, follows_edit, old, new)"
                " VALUES (?, ?, ?, ?, ?, ?)",
                *(self._case_id, lesion_id, self._revision(), follows_edit),
                *(before, reading.verdict),
            )
        self.store_reading(lesion_id, reading)

    def store_reading(self, lesion_id: int, reading: Reading) -> None:
        row = (self._case_id, lesion_id, *astuple(reading))
        self._run("REPLACE INTO opinions VALUES (?, ?, ?, ?, ?)", *row)

    def set_label(self, lesion_id: int, label: str) -> None:
        """In every revision, so that undo cannot bring back a label that was corrected."""
        query = "UPDATE revisions SET label = ? WHERE case_id = ? AND lesion_id = ?"
        self._run(query, label, self._case_id, lesion_id)

    def record(self, outline: Outline, deleted: bool = False) -> int:
        """Add a revision and return its lesion's id: the number of that lesion's first."""
        inherited = None if outline.lesion_id else self._inherited(outline)
        self._forget_undone()
        [(revision,)] = self._run(
            "INSERT INTO revisions (case_id, lesion_id, name, frame, roi, breasts, label)"
            " VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING revision",
            *(self._case_id, outline.lesion_id, outline.name, outline.frame),
            *(None if deleted else _roi_json(outline), _KINDS.index(outline.kind)),
            outline.label,
        )
        origin = (revision, outline.method, outline.source, json.dumps(outline.notes))
        self._run("INSERT INTO origins VALUES (?, ?, ?, ?, ?)", *origin, outline.overruled)
        if inherited:
            self._run("UPDATE revisions SET lesion_id = revision WHERE revision = ?", revision)
            self.store_reading(revision, inherited)
        if deleted:
            self._bequeath(outline)
        return outline.lesion_id or revision

    def can_step(self, undo: bool) -> bool:
        return bool(self._next_verdict(undo) or self._revision(undone=not undo))

    def step(self, undo: bool) -> int:
        """Undo or redo one edit, and return the id of its lesion."""
        if edit := self._next_verdict(undo):
            return self._step_verdicts(undo, "edit = ?", edit)
        revision = self._revision(undone=not undo)
        self._step_verdicts(undo, "follows_edit AND revision = ?", revision)
        query = "UPDATE revisions SET undone = ? WHERE revision = ? RETURNING lesion_id"
        rows = self._run(query, undo, revision)
        return rows[0][0] if rows else 0

    def _latest(self, condition: str) -> list[Outline]:
        """Return each lesion's last revision that meets the condition, unless it is a deletion."""
        rows = self._run(
            "SELECT lesion_id, max(revision), name, frame, roi, breasts, label, method, source,"
            " notes, overruled FROM revisions LEFT JOIN origins USING (revision)"
            f" WHERE case_id = ? AND ({condition}) GROUP BY lesion_id ORDER BY lesion_id",
            self._case_id,
        )
        parsed = [_parse(row) for row in rows if row[4]]
        self.damaged |= None in parsed
        return [outline for outline in parsed if outline]

    def _inherited(self, new: Outline) -> Reading:
        """What was said of a case without an outline, or of the lesion that is being redrawn."""
        live = {outline.lesion_id for outline in self.outlines()}
        gone = (it for it in reversed(self._latest("roi NOT NULL")) if it.lesion_id not in live)
        old = next((self.reading(it.lesion_id) for it in gone if same_place(it, new)), Reading())
        case = Reading() if live else self.reading(0)
        verdict = "" if case.verdict == NO_LESION else case.verdict or old.verdict
        return Reading(verdict, case.notes or old.notes, old.unaided or case.unaided)

    def _bequeath(self, deleted: Outline) -> None:
        """Pass its reading to its replacement or, but for the verdict, to the case."""
        reading, others = self.reading(deleted.lesion_id), self.outlines()
        if not others:
            self.set_reading(0, replace(reading, verdict=""), follows_edit=True)
        for heir in (it.lesion_id for it in others if same_place(it, deleted)):
            own = self.reading(heir)
            parts = own.verdict or reading.verdict, own.notes or reading.notes
            self.set_reading(heir, Reading(*parts, reading.unaided or own.unaided), True)

    def _revision(self, undone: bool = False) -> int:
        """Return the last revision in force, or the first that is undone; 0 if there is none."""
        query = f"SELECT {'min' if undone else 'max'}(revision) FROM revisions"
        rows = self._run(f"{query} WHERE case_id = ? AND undone = ?", self._case_id, undone)
        return rows[0][0] or 0

    def _next_verdict(self, undo: bool) -> int | None:
        """Return the verdict edit to undo or redo, unless an outline's edit comes first."""
        return self._run(
            f"SELECT {'max' if undo else 'min'}(edit) FROM verdict_edits"
            " WHERE case_id = ? AND revision = ? AND undone != ? AND NOT follows_edit",
            *(self._case_id, self._revision(), undo),
        )[0][0]

    def _step_verdicts(self, undo: bool, condition: str, value: int) -> int:
        query = (
            f"UPDATE verdict_edits SET undone = ? WHERE {condition} RETURNING lesion_id, old, new"
        )
        lesion_id = 0
        for lesion_id, old, new in self._run(query, undo, value):
            verdict = old if undo else new
            self.store_reading(lesion_id, replace(self.reading(lesion_id), verdict=verdict))
        return lesion_id

    def _forget_undone(self) -> None:
        for table in ("revisions", "verdict_edits"):
            self._run(f"DELETE FROM {table} WHERE case_id = ? AND undone", self._case_id)


def _roi_json(outline: Outline) -> str:
    """Further slices are an optional field, without which the first release shows the largest."""
    if not outline.other_slices:
        return outline.roi.to_json()
    others = [(frame, vars(roi)) for frame, roi in outline.other_slices]
    return json.dumps(vars(outline.roi) | {"other_slices": others}, separators=(",", ":"))


def _parse(row: tuple) -> Outline | None:
    lesion_id, revision, name, frame, roi, kind, label, method, source, notes, overruled = row
    with suppress(ValueError, TypeError, IndexError):
        shape = dict(json.loads(roi))
        outline = _OUTLINE.validate_python(
            {"other_slices": shape.pop("other_slices", ())}
            | {"name": name, "frame": frame, "roi": shape, "kind": _KINDS[kind]}
            | {"label": label, "lesion_id": lesion_id, "revision": revision}
            | {"overruled": bool(overruled)}
            | {"method": method or "", "source": source or "", "notes": json.loads(notes or "[]")}
        )
        if all(it.kind == "pixels" or len(it.points) > 1 for it in outline.slices.values()):
            return outline
    return None
