"""The two other planes through a volume, linked to the pane that is being read."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen
from PySide6.QtWidgets import QWidget

from cadgui.gui.jobs import JobRunner
from cadgui.gui.viewer import annotations
from cadgui.gui.viewer.live_pane import LivePane
from cadgui.gui.viewer.pane import Pane, Scene
from cadgui.gui.viewer.shapes import draw_text
from cadgui.gui.viewer.tools import Gestures, LocateTool
from cadgui.gui.viewer.view import Viewport
from cadgui.gui.widgets import column
from cadgui.imaging.image import Image
from cadgui.review.display import DisplayFrame
from cadgui.review.records import Outline
from cadgui.review.reslicing import OutlineBlock, axes_across, plane_name, reslice

_CROSS = QPen(QColor(255, 215, 94, 130), 1)
_CROSS_GAP = 14
_UPRIGHT = {("R", "H"), ("A", "H"), ("R", "A")}
"""The markers at the left and top of a coronal, a sagittal and an axial view."""


class PlanePane(LivePane):
    """Its volume is in memory, so it shows any slice at once."""

    def __init__(self, axis: int, parent: QWidget) -> None:
        gestures = Gestures(parent)
        super().__init__(gestures)
        self.axis, self.located, self.status = axis, gestures.located, ""
        self.is_tagged = False
        self.use(LocateTool(self, gestures))

    def show_volume(self, image: Image, like: Scene) -> None:
        scene = Scene("", image, _frame(image, 0, like), like.display, _upright(image))
        self.set_scene(scene)

    def show_frame(self, index: int) -> None:
        if index != self.shown.frame.index:
            self.shown.frame = _frame(self.shown.image, index, self.shown)

    def _annotate(self, painter: QPainter, scene: Scene, area: QRectF, legend: str) -> None:
        image = scene.frame.image
        name = plane_name(image) or ("Across the rows", "Across the columns")[self.axis - 1]
        annotations.draw_corners(painter, area, [name, "", annotations.position_of(image)])
        if markers := self.markers():
            annotations.draw_markers(painter, area, markers)

    def _paint_blank(self, painter: QPainter, area: QRectF) -> None:
        draw_text(painter, area, Qt.AlignmentFlag.AlignCenter, self.status)


class Planes(QWidget):
    """All three planes pass through one voxel, which a cross marks in each."""

    def __init__(
        self, main: LivePane, gestures: Gestures, show_frame: Callable[[int], None]
    ) -> None:
        super().__init__()
        self._main, self._show_frame = main, show_frame
        self.panes = PlanePane(1, self), PlanePane(2, self)
        self.reader = JobRunner(self)
        self._image: Image | None = None
        self._voxel = [0, 0, 0]
        self._blocks: list[OutlineBlock] = []
        self._cut: dict[int, object] = {}
        self._followed: object = None
        self._crosses: dict[int, QPointF] = {}
        self._zoom = 1.0
        self.setLayout(column(*self.panes, spacing=2))
        main.painting.connect(partial(self._paint_cross, main, 0))
        gestures.located.connect(partial(self._locate, 0))
        for pane in self.panes:
            pane.setFocusProxy(main)
            pane.painting.connect(partial(self._paint_cross, pane, pane.axis))
            pane.located.connect(partial(self._locate, pane.axis))
            pane.scrolled.connect(partial(self._scroll, pane.axis))
            pane.looked.connect(partial(self._share_display, pane))

    def show_volume(self, image: Image | None) -> None:
        """Read every slice in the background. None hides the planes, and frees their memory."""
        if image is not self._image:
            self._image, self._blocks, self._cut, self._followed = image, [], {}, None
            self._zoom = 1.0
            self.reader.drop()
            self._set_status("Reading every slice…")
            if image:
                self._voxel = [size // 2 for size in image.shape]
                self.reader.start(partial(reslice, image), self._on_read, self._set_status)
        self.setVisible(image is not None)

    def refresh(self) -> None:
        """Follow the main pane's slice, window and outlines."""
        if not (led := self._main.scene) or not self.panes[0].scene:
            return
        self._voxel[0] = self._main.wanted_frame
        self._follow_outlines(led)
        for pane in self.panes:
            scene, index = pane.shown, self._voxel[pane.axis]
            pane.show_frame(index)
            if self._cut.get(pane.axis) != (cut := (index, self._blocks)):
                self._cut[pane.axis] = cut
                outlines = [block.cut(pane.axis, index) for block in self._blocks]
                scene.preview = outlines.pop().roi if led.draft else None
                scene.outlines = tuple(outlines)
            self._keep_in_view(pane, led.view.zoom)
            scene.display, scene.selected = led.display, led.selected
            pane.overlays_shown, pane.is_filled = self._main.overlays_shown, self._main.is_filled
            pane.update()
        self._zoom = led.view.zoom

    def _keep_in_view(self, pane: PlanePane, zoom: float) -> None:
        """Zoom with the main pane, about the cross, and pan if the cross moves out of sight."""
        scene, cross = pane.shown, self._cross(pane.axis)
        _, rows, columns = scene.image.shape
        centre = cross.x() / columns, cross.y() / rows
        has_moved, self._crosses[pane.axis] = cross != self._crosses.get(pane.axis), cross
        if zoom != self._zoom:
            scene.view = replace(scene.view, zoom=zoom, centre=centre if zoom > 1 else (0.5, 0.5))
        elif has_moved and not QRectF(pane.rect()).contains(pane.transform.map(cross)):
            scene.view = replace(scene.view, centre=centre)

    def _cross(self, axis: int) -> QPointF:
        _, down, across = axes_across(axis)
        return QPointF(self._voxel[across] + 0.5, self._voxel[down] + 0.5)

    def _follow_outlines(self, led: Scene) -> None:
        """The cross goes to a lesion when it is selected or newly outlined."""
        known = {_identity(block.outline): block for block in self._blocks}
        outlines = [*led.outlines, *([led.draft] if led.draft else [])]
        self._blocks = [
            known.get(_identity(it)) or OutlineBlock(it, led.image.shape) for it in outlines
        ]
        chosen = [
            it for it in self._blocks if it.outline.lesion_id in (led.selected, 0) and it.size
        ]
        followed = chosen and (chosen[-1].outline.lesion_id, bool(chosen[-1].outline.other_slices))
        if followed and followed != self._followed:
            self._voxel[1:] = chosen[-1].centre
            self._main.update()
        self._followed = followed

    def _on_read(self, images: list[Image]) -> None:
        for pane, image in zip(self.panes, images, strict=True):
            pane.show_volume(image, self._main.shown)
        self._move_to(self._voxel[1:], self._main.wanted_frame)

    def _set_status(self, status: str) -> None:
        for pane in self.panes:
            pane.status = status
            pane.set_scene(None)

    def _locate(self, axis: int, point: QPointF) -> None:
        voxel, (_, down, across) = self._voxel.copy(), axes_across(axis)
        voxel[down], voxel[across] = int(point.y()), int(point.x())
        self._move_to(voxel[1:], voxel[0])

    def _scroll(self, axis: int, slices: int) -> None:
        voxel = self._voxel.copy()
        voxel[axis] += slices
        self._move_to(voxel[1:], voxel[0])

    def _move_to(self, pixel: list[int], frame: int) -> None:
        if self._image:
            self._voxel[1:] = np.clip(pixel, 0, np.subtract(self._image.shape[1:], 1)).tolist()
            self._show_frame(frame)
            self.refresh()
            self._main.update()

    def _share_display(self, pane: PlanePane) -> None:
        if self._main.shown.display != pane.shown.display:
            self._main.shown.display = pane.shown.display
            self._main.looked.emit()

    def _paint_cross(self, pane: Pane, axis: int, painter: QPainter) -> None:
        """With a gap in the middle, so that it hides nothing of a small lesion."""
        if not self.panes[0].scene or not pane.overlays_shown:
            return
        centre = pane.transform.map(self._cross(axis))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setClipRect(pane.transform.mapRect(QRectF(0, 0, *pane.shown.image.shape[:0:-1])))
        painter.setPen(_CROSS)
        for way in (QPointF(1, 0), QPointF(-1, 0), QPointF(0, 1), QPointF(0, -1)):
            painter.drawLine(QLineF(centre + way * _CROSS_GAP, centre + way * 10_000))
        painter.setClipping(False)


def _identity(outline: Outline) -> tuple[int, int]:
    """Comparing the voxels themselves would take longer than a frame."""
    return outline.revision, 0 if outline.revision else id(outline)


def _frame(image: Image, index: int, like: Scene) -> DisplayFrame:
    frame = image.frame(index)
    values = np.ascontiguousarray(frame.pixels)
    values = (
        np.nan_to_num(values, nan=like.display.window.low) if values.dtype.kind == "f" else values
    )
    return replace(like.frame, index=index, image=frame, pyramid=(values,), error="")


def _upright(image: Image) -> Viewport:
    """The flips and turns that show a plane as radiologists read it."""
    views = [Viewport(), Viewport().flipped()]
    for _ in range(6):
        views.append(views[-2].rotated())
    markers = tuple(marker[0] for marker in image.header.markers or ())
    return next((it for it in views if markers and it.edges(markers)[:2] in _UPRIGHT), views[0])
