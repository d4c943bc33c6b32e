"""Turns the viewer's gestures into saved lesions, by way of a preview for automatic outlines."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import count

from PySide6.QtCore import QObject, QPointF
from PySide6.QtWidgets import QLineEdit

from cadgui.gui.actions import Command
from cadgui.gui.review import background
from cadgui.gui.review.dialogs import Form
from cadgui.gui.review.session import Session
from cadgui.gui.viewer.drawing import AutoTool, PolygonTool
from cadgui.gui.viewer.shapes import path_of
from cadgui.gui.viewer.viewer import Viewer
from cadgui.imaging.image import CELSIUS
from cadgui.imaging.roi import Box, Roi
from cadgui.progress import ProgressCallback
from cadgui.review.editing import is_empty
from cadgui.review.records import Lesion


@dataclass(frozen=True)
class Proposal:
    """An outline that awaits Enter, and the gestures that asked for it."""

    lesion: Lesion
    box: Box | None = None
    clicks: tuple[tuple[float, float, bool], ...] = ()


class Outliner(QObject):
    def __init__(self, session: Session, viewer: Viewer) -> None:
        super().__init__(session)
        self._session, self._viewer, self._pane = session, viewer, viewer.pane
        self._runner = session.runner()
        self.proposal: Proposal | None = None
        self._after_accepting: list[Callable[[], object]] = []
        gestures = viewer.gestures
        gestures.drawn.connect(self._on_drawn)
        gestures.revised.connect(self._save)
        gestures.picked.connect(session.select)
        gestures.boxed.connect(self._on_boxed)
        gestures.clicked.connect(self._on_clicked)
        session.leaving.connect(self._drop)
        viewer.pane.frame_shown.connect(self._drop)

    def commands(self) -> list[Command]:
        session, pane = self._session, self._pane

        def can_step(undo: bool) -> bool:
            history = session.workspace.history(session.case_id)
            return bool(pane.scene) and (bool(history.next_step(undo)) or (undo and is_open()))

        def is_open() -> bool:
            return bool(self.proposal or pane.tool.points)

        def has_lesion() -> bool:
            return bool(pane.scene and session.lesion)

        def has_scene() -> bool:
            return bool(pane.scene)

        def is_thermal() -> bool:
            return bool(pane.scene) and pane.shown.image.unit == CELSIUS

        undo, redo = partial(self._step, True), partial(self._step, False)
        can_undo, can_redo = partial(can_step, True), partial(can_step, False)
        rows: list[tuple[str, str, Callable[[], object], str, str, Callable[[], bool]]] = [
            ("edit.undo", "Undo", undo, "Ctrl+Z", "undo", can_undo),
            ("edit.redo", "Redo", redo, "Ctrl+Y", "redo", can_redo),
            ("preview.accept", "Accept the outline", self.accept, "Return", "check", is_open),
            ("preview.drop", "Drop the outline", self.cancel, "Esc", "close", has_scene),
            ("make.refine", "Refine inside the outline", self._refine, "Shift+A", "", has_lesion),
            ("make.whole", "Whole image", self._take_whole, "Shift+R", "", has_scene),
            ("make.breasts", "Find the breast regions", self._breasts, "Shift+B", "", is_thermal),
            ("lesion.next", "Next lesion", self._select_next, "Right", "", has_lesion),
            ("lesion.rename", "Rename…", self._rename, "F2", "pencil-outline", has_lesion),
            ("lesion.delete", "Delete", self._delete, "Del", "trash-can-outline", has_lesion),
        ]
        return [Command(row[0], "Outline", *row[1:]) for row in rows]

    def accept(self, then: Callable[[], object] = lambda: None) -> None:
        """Keep the open outline, waiting for it if need be. `then` follows unless that fails."""
        if isinstance(self._pane.tool, PolygonTool):
            self._pane.tool.close()
        if self._runner.busy:
            self._after_accepting.append(then)
        elif not self.proposal or self._save(self.proposal.lesion):
            then()

    def cancel(self) -> None:
        """Drop what is open or, with nothing open, return to the usual tool."""
        if not (self.proposal or self._pane.tool.points):
            self._viewer.use(AutoTool)
        self._pane.tool.cancel()
        self._drop()
        self._session.tell("")

    def _on_drawn(self, roi: Roi) -> None:
        self._save(self._new_lesion(roi))

    def _on_boxed(self, box: Box) -> None:
        self._drop()
        self._prompt(Proposal(self._new_lesion(Roi.rectangle(box)), box))

    def _on_clicked(self, point: QPointF) -> None:
        """A click outside the preview adds to it, and one inside takes away."""
        old = self.proposal
        if not old or not (old.box or old.clicks):
            old = Proposal(self._new_lesion(Roi("pixels")))
        click = (point.x(), point.y(), not path_of(old.lesion.roi).contains(point))
        self._prompt(replace(old, clicks=(*old.clicks, click)))

    def _prompt(self, proposal: Proposal) -> None:
        frame = self._pane.shown.picture.image
        self._propose(proposal, partial(background.outline, frame, proposal.box, proposal.clicks))

    def _refine(self) -> None:
        lesion, scene = self._session.lesion, self._pane.shown
        if lesion and lesion.frame == scene.picture.index:
            self._propose(Proposal(lesion), partial(background.refine, scene.image, lesion))
        elif lesion:
            self._session.tell(f"{lesion.name} is on slice {lesion.frame + 1}. Go there first.")

    def _propose(self, proposal: Proposal, work: Callable[[ProgressCallback], Roi]) -> None:
        def on_found(roi: Roi) -> None:
            self._show(replace(proposal, lesion=replace(proposal.lesion, roi=roi)))
            waiting, self._after_accepting = self._after_accepting, []
            for then in waiting:
                self.accept(then)

        def on_failed(message: str) -> None:
            self._drop()
            self._session.warn(message)

        self._runner.start(work, on_found, on_failed)
        self._show(proposal)

    def _take_whole(self) -> None:
        _, rows, columns = self._pane.shown.image.shape
        self._save(self._new_lesion(Roi.rectangle((0, 0, columns, rows)), "Whole image"))

    def _breasts(self) -> None:
        old = next((it for it in self._session.reading.lesions if it.breasts), None)

        def on_found(found: Lesion) -> None:
            self._save(replace(old, roi=found.roi, frame=found.frame) if old else found)

        self._drop()
        work = partial(background.find_breasts, self._pane.shown.picture)
        self._runner.start(work, on_found, self._session.warn)

    def _new_lesion(self, roi: Roi, name: str = "") -> Lesion:
        taken = {lesion.name for lesion in self._session.reading.lesions}
        name = name or next(it for n in count(1) if (it := f"Lesion {n}") not in taken)
        return Lesion(0, 0, name, self._pane.shown.picture.index, roi)

    def _save(self, lesion: Lesion) -> bool:
        self._drop()
        empty = is_empty(lesion.roi, self._pane.shown.image.shape)
        if empty and not lesion.id:
            self._session.warn("That outline holds no pixel of the image. Draw it again.")
            return False
        saved = self._session.save_lesion(lesion, deleted=empty)
        if not saved:  # Kept on screen, so that Enter can try again.
            self._show(Proposal(lesion))
        return saved

    def _step(self, undo: bool) -> None:
        if undo and isinstance(self._pane.tool, PolygonTool) and self._pane.tool.points:
            self._pane.tool.points.pop()
            self._pane.update()
        elif undo and self.proposal:
            self._drop()
        else:
            with self._session.saving() as workspace:
                self._session.select(workspace.step(self._session.case_id, undo))

    def _select_next(self) -> None:
        ids = [lesion.id for lesion in self._session.reading.lesions]
        self._session.select(ids[(ids.index(self._session.lesion_id) + 1) % len(ids)])

    def _rename(self) -> None:
        if lesion := self._session.lesion:
            field = QLineEdit(lesion.name, maxLength=64)
            field.selectAll()

            def save() -> None:
                self._session.save_lesion(replace(lesion, name=field.text().strip() or lesion.name))

            Form("Rename", "The name appears in exports.", [("Name", field)], "Rename", save)

    def _delete(self) -> None:
        if self.proposal:
            self._drop()
        elif lesion := self._session.lesion:
            self._session.save_lesion(lesion, deleted=True)

    def _drop(self) -> None:
        self._runner.drop()
        self._after_accepting = []
        self._show(None)

    def _show(self, proposal: Proposal | None) -> None:
        self.proposal = proposal
        if scene := self._pane.scene:
            scene.preview = proposal.lesion.roi if proposal else None
        self._pane.update()
        self._viewer.changed.emit()
