"""Lays the chosen feature map over the selected lesion, or over the whole slice."""

import threading
from functools import partial

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QSlider

from cadgui.features.maps import MAPS
from cadgui.gui.actions import Command
from cadgui.gui.jobs import JobRunner
from cadgui.gui.review.session.session import Session
from cadgui.gui.viewer.live_pane import LivePane
from cadgui.gui.viewer.raster import Overlay
from cadgui.gui.widgets import Label, framed, row
from cadgui.imaging.roi import Roi
from cadgui.progress import ProgressCallback
from cadgui.review.display import DisplayFrame

MENU = "View/Feature map"
_computing = threading.Lock()


class FeatureMaps(QObject):
    def __init__(self, session: Session, pane: LivePane) -> None:
        super().__init__(session)
        self._session, self._pane, self._runner = session, pane, JobRunner(self)
        self._name = ""
        self._shown: object = None
        slider = QSlider(Qt.Orientation.Horizontal)
        slider.setMaximum(100)
        slider.setValue(round(100 * pane.opacity))
        slider.setAccessibleName("Opacity")
        slider.setFixedWidth(100)
        slider.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        slider.valueChanged.connect(self._on_opacity_changed)
        self.opacity = framed(row(Label("Opacity", "muted"), slider))
        self.opacity.hide()
        pane.frame_shown.connect(self._refresh)
        session.lesions_changed.connect(self._refresh)

    def commands(self) -> list[Command]:
        def choice(name: str, title: str) -> Command:
            choose = partial(self._choose, name)
            return Command(f"map.{name}", MENU, title, choose, checked=lambda: self._name == name)

        return [
            choice("", "None"),
            *(choice(name, entry.summary) for name, entry in MAPS.items()),
            Command("maps.next", MENU, "Next map", self._choose_next, "O"),
        ]

    def _refresh(self) -> None:
        scene, outline = self._pane.scene, self._session.current.lesion.outline
        here = outline.on(scene.frame.index) if scene and outline else None
        roi = here.roi if here else None
        wanted = (
            (self._name, scene.frame, roi) if scene and self._pane.can_draw and self._name else None
        )
        if wanted != self._shown:
            self._shown = wanted
            self._runner.drop()
            self._show(None)
            if wanted:
                self._runner.start(partial(_overlay, *wanted), self._show, self._session.warn)

    def _choose(self, name: str) -> None:
        self._name = name
        self.opacity.setVisible(bool(name))
        self._refresh()

    def _choose_next(self) -> None:
        names = ["", *MAPS]
        self._choose(names[(names.index(self._name) + 1) % len(names)])

    def _show(self, overlay: Overlay | None) -> None:
        if scene := self._pane.scene:
            scene.overlay = overlay
            self._pane.update()

    def _on_opacity_changed(self, percent: int) -> None:
        self._pane.opacity = percent / 100
        self._pane.update()


def _overlay(name: str, frame: DisplayFrame, roi: Roi | None, report: ProgressCallback) -> Overlay:
    with _computing:
        report(None)  # Ends the job, if the reader has scrolled on meanwhile.
        values = MAPS[name].load()(frame.image, roi and roi.mask(frame.image.shape))
    return Overlay.of(MAPS[name].summary, frame.index, values)
