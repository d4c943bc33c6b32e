"""The middle of the page: the open case in the viewer, under its toolbar."""

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from cadgui.data.cases import ImageCalibration
from cadgui.gui.actions import Command
from cadgui.gui.review.feature_maps import FeatureMaps
from cadgui.gui.review.pairs import PairTable
from cadgui.gui.review.session import Level, Session
from cadgui.gui.review.toolbar import Toolbar
from cadgui.gui.viewer.drawing import AutoTool
from cadgui.gui.viewer.pane import Scene
from cadgui.gui.viewer.viewer import Viewer
from cadgui.gui.widgets import Banner, ElidedLabel, EmptyState, button, column, row
from cadgui.review.records import Lesion

_FOOTER_HEIGHT = 31
_PREVIEW_HINT = "Enter accepts, Esc drops. A click outside the outline adds; one inside removes."


class Stage(QWidget):
    def __init__(
        self, session: Session, viewer: Viewer, maps: FeatureMaps, commands: list[Command]
    ) -> None:
        super().__init__()
        self._session, self._viewer, self._maps = session, viewer, maps
        self._selected: Lesion | None = None
        by_id = {command.id: command for command in commands}
        self._toolbar = Toolbar(commands)
        self._features = PairTable("Feature", "Value")
        self._relink = button("Find moved files…", by_id["workspace.relink"].run, "primary")
        self._reset = button("Forget my calibration", by_id["forget.calibration"].run)
        self.problem = EmptyState("This case cannot be opened", "", self._relink, self._reset)
        self._stack = QStackedWidget()
        for widget in (viewer, self._features, self.problem):
            self._stack.addWidget(widget)
        self.hint = ElidedLabel(role="muted")
        footer = row(self.hint, maps.opacity)
        footer.setStretch(0, 1)
        footer.addStrut(_FOOTER_HEIGHT)
        self.banner = Banner()
        self.banner.setParent(self)
        self.setLayout(column(self._toolbar, self._stack, footer, spacing=4))
        session.told.connect(self._on_told)
        viewer.gestures.boxed.connect(self.banner.clear)
        viewer.gestures.clicked.connect(self.banner.clear)
        self.setFocusProxy(viewer)
        session.leaving.connect(self._remember_slice)
        session.content_changed.connect(self._show_content)
        session.changed.connect(self._show_lesions)
        viewer.changed.connect(self._show_tool)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._place_banner()

    def _on_told(self, text: str, level: Level) -> None:
        self.banner.tell(text, level)
        self._place_banner()

    def _place_banner(self) -> None:
        """Over the hint and out of the layout, so that the image never jumps under the mouse."""
        height = max(self.banner.heightForWidth(self.width()), _FOOTER_HEIGHT)
        self.banner.setGeometry(0, self.height() - height, self.width(), height)
        self.banner.raise_()

    def _show_content(self) -> None:
        session, opened = self._session, self._session.opened
        scene = Scene.of(session.case.name, opened, session.reading.lesions) if opened else None
        self._viewer.set_scene(scene)
        if scene and (here := scene.visible_lesions) and session.lesion not in here:
            self._selected = here[0]
            session.select(here[0].id)
        self._selected = session.lesion
        if session.problem:
            self.problem.text.setText(session.problem)
            self._reset.setVisible(session.case.calibration != ImageCalibration())
            self._stack.setCurrentWidget(self.problem)
        elif opened and isinstance(opened.content, dict):
            self._features.fill((name, f"{value:.6g}") for name, value in opened.content.items())
            self._stack.setCurrentWidget(self._features)
        elif session.case_id and session.case.row is not None:
            self._features.fill(())
        else:
            self._stack.setCurrentWidget(self._viewer)

    def _show_lesions(self) -> None:
        session = self._session
        if scene := self._viewer.pane.scene:
            lesion, result = session.lesion, session.finding.result
            scene.lesions, scene.selected, scene.mirror = session.reading.lesions, 0, ()
            if lesion:
                scene.selected = lesion.id
                if result and (sides := result.asymmetry) and sides.mirror:
                    name = f"Mirror {sides.second - sides.first:+.1f} °C"
                    scene.mirror = (Lesion(0, 0, name, lesion.frame, sides.mirror),)
                if lesion != self._selected:
                    self._viewer.show_frame(lesion.frame)
            self._selected = lesion
            self._viewer.pane.update()
        self._maps.refresh()
        self._show_tool()

    def _show_tool(self) -> None:
        pane = self._viewer.pane
        self._toolbar.setEnabled(self._stack.currentWidget() is self._viewer)
        self._toolbar.refresh()
        if not pane.scene:
            self.hint.clear()
        elif not pane.overlays_shown:
            self.hint.setText("Outlines and text are hidden. Space shows them again.")
        elif pane.scene.preview:
            self.hint.setText(_PREVIEW_HINT)
        elif self._selected and self._selected.breasts and isinstance(pane.tool, AutoTool):
            self.hint.setText("Adjust the breast regions with the brush (B) and the eraser (X).")
        else:
            self.hint.setText(pane.tool.hint)

    def _remember_slice(self) -> None:
        session, scene = self._session, self._viewer.pane.scene
        is_listed = session.case_id in session.workspace.cases
        if scene and is_listed and scene.picture.index != session.case.frame:
            session.update(frame=scene.picture.index)
