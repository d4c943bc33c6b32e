"""What the reader can say about an image: its scale, its palette, or the meaning of its counts."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QComboBox

from cadgui.data.cases import ImageCalibration
from cadgui.gui.actions import Command
from cadgui.gui.review import background
from cadgui.gui.review.dialogs import Form, number, tick_box
from cadgui.gui.review.session import Session
from cadgui.gui.viewer.drawing import AutoTool, ColourBarTool, RulerTool
from cadgui.gui.viewer.viewer import Viewer
from cadgui.imaging.image import CELSIUS, PALETTE_LEVEL
from cadgui.imaging.roi import Box
from cadgui.imaging.thermal.conversion import Conversion
from cadgui.imaging.thermal.palettes import PALETTES


class Calibrator(QObject):
    def __init__(self, session: Session, viewer: Viewer) -> None:
        super().__init__(session)
        self._session, self._viewer = session, viewer
        self._runner = session.runner()
        # The next picture is usually from the same camera.
        self._range, self._unit, self._count_scale = (20.0, 37.0), "C", (0.04, -273.15)
        viewer.gestures.bar_marked.connect(self._ask_for_palette)
        session.leaving.connect(self._runner.drop)

    def commands(self) -> list[Command]:
        session = self._session

        def may_convert(from_palette: bool) -> bool:
            if not session.opened or not session.opened.picture:
                return False
            image, made = session.opened.picture.image, session.case.calibration.conversion
            if made != Conversion():
                return from_palette == (made.count_scale is None)
            if image.unit == CELSIUS or image.header.instances:
                return False
            return from_palette == (image.colour is not None or image.pixels.dtype == "uint8")

        def is_calibrated() -> bool:
            return bool(session.case_id) and session.case.calibration != ImageCalibration()

        has_palette, has_counts = partial(may_convert, True), partial(may_convert, False)
        mark_bar = partial(self._viewer.use, ColourBarTool)
        rows: list[tuple[str, str, Callable[[], object], str, Callable[[], bool]]] = [
            (
                "scale",
                "Set the scale…",
                self._ask_for_scale,
                "Shift+M",
                lambda: bool(session.image),
            ),
            ("palette", "Thermal palette and range…", self._ask_for_palette, "", has_palette),
            ("bar", "Mark the thermal colour bar", mark_bar, "", has_palette),
            ("counts", "Convert raw counts to °C…", self._ask_for_counts, "", has_counts),
        ]
        return [
            *(
                Command(f"calibrate.{name}", "Tools", title, callback, key, enabled=enabled)
                for name, title, callback, key, enabled in rows
            ),
            Command(
                "forget.calibration",
                "Tools",
                "Forget my calibration",
                partial(self._apply, spacing_mm=None, spacing_source="", conversion=Conversion()),
                enabled=is_calibrated,
            ),
        ]

    def _ask_for_scale(self) -> None:
        ruler, spacing = self._viewer.pane.tool, self._viewer.pane.shown.image.pixel_size
        if not isinstance(ruler, RulerTool) or not (measured := ruler.length(spacing)):
            self._viewer.use(RulerTool)
            self._session.tell("Drag the ruler along a known length, then press Shift+M.")
            return
        length = number(10, 0.01, 10_000, 2, "mm")
        length.selectAll()

        def apply() -> None:
            down, across = (step * length.value() / measured for step in spacing)
            self._apply(spacing_mm=(down, across), spacing_source="ruler")

        text = "Sizes and features of this case will follow the new scale."
        Form("Set the scale", text, [("The ruler's true length", length)], "Set", apply)

    def _ask_for_palette(self, marked: Box | None = None) -> None:
        if marked:
            self._viewer.use(AutoTool)
        old, image = self._session.case.calibration.conversion, self._viewer.pane.shown.image
        choices = {name: Conversion(name) for name in PALETTES}
        if bar := marked or old.colour_bar:
            choices = {"the marked colour bar": Conversion(colour_bar=bar)} | choices
        elif not old.palette and image.unit in (PALETTE_LEVEL, CELSIUS):
            choices = {"as recognised": Conversion()} | choices
        palette = QComboBox()
        palette.addItems(list(choices))
        palette.setCurrentText("" if marked else old.palette)
        known = tick_box("known", "I know the temperatures at its ends", True)
        cold, hot = (number(it, -100, 500, 1) for it in old.temperature_range or self._range)
        unit = QComboBox()
        for title, letter in (("°C", "C"), ("°F", "F"), ("K", "K")):
            unit.addItem(title, letter)
        unit.setCurrentIndex(max(unit.findData(old.temperature_unit.upper() or self._unit), 0))
        for field in (cold, hot, unit):
            known.toggled.connect(field.setEnabled)

        def apply() -> None:
            self._range, self._unit = (cold.value(), hot.value()), unit.currentData()
            chosen = choices[palette.currentText()]
            if known.isChecked():
                chosen = replace(chosen, temperature_range=self._range, temperature_unit=self._unit)
            self._apply(conversion=chosen)

        fields = [("Palette", palette), ("", known), ("Cold end", cold), ("Hot end", hot)]
        text = "Read both ends from the picture's colour bar. Without them, values are not in °C."
        Form("Thermal palette", text, [*fields, ("Unit", unit)], "Apply", apply)

    def _ask_for_counts(self) -> None:
        old = self._session.case.calibration.conversion.count_scale or self._count_scale
        gain, offset = number(old[0], -1000, 1000, 6), number(old[1], -10_000, 10_000, 3, "°C")

        def apply() -> None:
            self._count_scale = (gain.value(), offset.value())
            self._apply(conversion=Conversion(count_scale=self._count_scale))

        text = "°C = gain × count + offset. The camera's manual gives both."
        Form("Raw counts", text, [("Gain", gain), ("Offset", offset)], "Apply", apply)

    def _apply(self, **parts: Any) -> None:
        """Only a calibration under which the image opens is kept."""
        session = self._session
        case = replace(session.case, calibration=replace(session.case.calibration, **parts))

        def keep(_: object) -> None:
            with session.saving() as workspace:
                workspace.update(case.id, calibration=case.calibration)
                session.choose(case.id)

        self._runner.start(partial(background.open_case, case), keep, session.fail)
