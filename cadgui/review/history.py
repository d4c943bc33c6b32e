"""A case's outlines as a list of revisions, which undo and redo walk along."""

from cadgui.imaging.roi import Roi
from cadgui.review.database import Database
from cadgui.review.outline_kinds import LESION, OUTLINE_KINDS
from cadgui.review.records import Outline

_KINDS = (LESION, *OUTLINE_KINDS)


class History:
    """Its methods write within the caller's transaction."""

    def __init__(self, database: Database, case_id: int) -> None:
        self._run, self._case_id = database.run, case_id

    def outlines(self) -> list[Outline]:
        rows = self._run(
            "SELECT lesion_id, max(revision), name, frame, roi, breasts, label FROM revisions"
            " WHERE case_id = ? AND NOT undone GROUP BY lesion_id ORDER BY lesion_id",
            self._case_id,
        )
        return [
            Outline(name, frame, Roi.from_json(roi), _KINDS[kind], label, lesion_id, revision)
            for lesion_id, revision, name, frame, roi, kind, label in rows
            if roi
        ]

    def has_held(self, outline: Outline) -> bool:
        """Whether this very outline was ever here, even if the reader has since changed it."""
        query = "SELECT 1 FROM revisions WHERE case_id = ? AND frame = ? AND roi = ?"
        return bool(self._run(query, self._case_id, outline.frame, outline.roi.to_json()))

    def record(self, outline: Outline, deleted: bool = False) -> int:
        """Add a revision and return its lesion's id: the number of that lesion's first."""
        self._run("DELETE FROM revisions WHERE case_id = ? AND undone", self._case_id)
        roi = None if deleted else outline.roi.to_json()
        [(revision,)] = self._run(
            "INSERT INTO revisions (case_id, lesion_id, name, frame, roi, breasts, label)"
            " VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING revision",
            *(self._case_id, outline.lesion_id, outline.name, outline.frame, roi),
            *(_KINDS.index(outline.kind), outline.label),
        )
        if not outline.lesion_id:
            self._run("UPDATE revisions SET lesion_id = revision WHERE revision = ?", revision)
        return outline.lesion_id or revision

    def next_step(self, undo: bool) -> int | None:
        """The revision that undo, or redo, would act on."""
        query = f"SELECT {'max' if undo else 'min'}(revision) FROM revisions"
        return self._run(f"{query} WHERE case_id = ? AND undone != ?", self._case_id, undo)[0][0]

    def step(self, undo: bool) -> int:
        """Undo or redo one edit, and return the id of its lesion; 0 if there was none."""
        query = "UPDATE revisions SET undone = ? WHERE revision = ? RETURNING lesion_id"
        rows = self._run(query, undo, self.next_step(undo))
        return rows[0][0] if rows else 0
