"""Dark and light looks. What paints itself asks `theme.colour` and follows `theme.changed`."""

import tomllib
from functools import cache
from pathlib import Path
from string import Template
from typing import cast

import qtawesome
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from cadgui.gui.settings import settings
from cadgui.paths import RESOURCES
from cadgui.report.palette import series

_FOLDER = RESOURCES / "theme"
_PALETTE = {
    "Window": "window",
    "WindowText": "text",
    "Base": "field",
    "AlternateBase": "panel",
    "Text": "text",
    "PlaceholderText": "muted",
    "Button": "raised",
    "ButtonText": "text",
    "Highlight": "selection",
    "HighlightedText": "text",
    "Accent": "accent",
    "Link": "accent",
    "ToolTipBase": "raised",
    "ToolTipText": "text",
}


def application() -> QApplication:
    return cast(QApplication, QApplication.instance())


@cache
def _icon_font() -> qtawesome.IconicFont:
    """Left to itself, qtawesome loads all its fonts and, on Windows, installs them."""
    folder = Path(qtawesome.__file__).parent / "fonts"
    glyphs, names = (next(folder.glob(f"materialdesignicons6*.{end}")) for end in ("ttf", "json"))
    font = qtawesome.IconicFont()
    font.load_font("mdi6", glyphs.name, names.name, str(folder))
    return font


class Theme(QObject):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._themes = tomllib.loads((_FOLDER / "colours.toml").read_text(encoding="utf-8"))
        self._colours = {k: QColor(v) for k, v in self._themes["dark"].items()}
        self.name = "dark"

    def colour(self, name: str, alpha: int = 255) -> QColor:
        """One of the names in resources/theme/colours.toml."""
        colour = QColor(self._colours[name])
        colour.setAlpha(alpha)
        return colour

    def series(self, index: int, alpha: int = 255) -> QColor:
        """The colour of the arm or class at `index`: the same in both themes and in reports."""
        colour = QColor(series(index))
        colour.setAlpha(alpha)
        return colour

    def icon(self, name: str, colour: str = "text") -> QIcon:
        """A Material Design icon that follows the theme."""
        shades = {"color": self._colours[colour], "color_disabled": self._colours["disabled"]}
        return _icon_font().icon(f"mdi6.{name}", **shades)

    def restore(self) -> None:
        self.apply("light" if settings().value("theme") == "light" else "dark")

    def toggle(self) -> None:
        self.apply("light" if self.name == "dark" else "dark")
        settings().setValue("theme", self.name)

    def apply(self, name: str) -> None:
        self.name = name
        colours = self._themes[name]
        for key, value in colours.items():
            # Changed in place, because icons keep these very objects.
            self._colours[key].setRgba(QColor(value).rgba())
        palette = QPalette(self.colour("raised"), self.colour("window"))
        for role, key in _PALETTE.items():
            palette.setColor(QPalette.ColorRole[role], self.colour(key))
            if key == "text":
                disabled = QPalette.ColorGroup.Disabled
                palette.setColor(disabled, QPalette.ColorRole[role], self.colour("disabled"))
        sheet = Template((_FOLDER / "style.qss").read_text(encoding="utf-8"))
        application().setStyle("Fusion")
        application().setPalette(palette)
        application().setStyleSheet(sheet.substitute(colours, folder=_FOLDER.as_posix()))
        self.changed.emit()


theme = Theme()
