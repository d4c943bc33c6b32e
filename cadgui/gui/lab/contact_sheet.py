"""Every case's region at a glance. Only the pictures in view are made, off the window's thread."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import QAbstractListModel, QSize, QTimer
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QListView

from cadgui.arrays import Array
from cadgui.data.cases import Case
from cadgui.features.recipes import Recipe
from cadgui.gui.jobs import JobRunner, ignore
from cadgui.gui.theme import theme
from cadgui.gui.viewer.raster import to_qimage
from cadgui.gui.widgets import tooltip
from cadgui.gui.widgets.table import _ROOT as ROOT
from cadgui.gui.widgets.table import Index, Role
from cadgui.progress import ProgressCallback

_SIDE = 96
_AT_ONCE = 48


class _Tiles(QAbstractListModel):
    def __init__(self, view: QListView) -> None:
        super().__init__(view)
        self.cases: Sequence[Case] = ()
        self.recipe: Recipe | None = None
        self.pictures: dict[Case, QPixmap] = {}
        self.job = JobRunner(self)
        self._view = view
        self._wanted: dict[Case, None] = {}
        self._timer = QTimer(self, singleShot=True, interval=30)
        self._timer.timeout.connect(self._make_wanted)

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.cases)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        case = self.cases[index.row()]
        if role == Role.DisplayRole:
            return case.label or "no label"
        if role == Role.ToolTipRole:
            return tooltip(f"{case.name}\n{case.problem}".strip())
        if role != Role.DecorationRole:
            return None
        if case in self.pictures:
            return self.pictures[case]
        self._wanted[case] = None
        if not self._timer.isActive():
            self._timer.start()
        blank = QPixmap(_SIDE, _SIDE)
        blank.fill(theme.colour("raised"))
        return blank

    def shut_down(self) -> None:
        self._timer.stop()
        self.job.shut_down()

    def _make_wanted(self) -> None:
        if not self.job.busy:
            cases, self._wanted = list(self._wanted)[-_AT_ONCE:], {}
            side = round(_SIDE * self._view.devicePixelRatioF())
            work = partial(_make_tiles, cases, self.recipe, side)
            self.job.start(work, self._on_made, ignore, self._on_tile)

    def _on_made(self, _: None) -> None:
        self._wanted.clear()  # Repainting asks again for what is still in view.
        self._view.viewport().update()

    def _on_tile(self, tile: tuple[Case, Array]) -> None:
        case, pixels = tile
        self.pictures[case] = QPixmap.fromImage(to_qimage(pixels))
        self.pictures[case].setDevicePixelRatio(len(pixels) / _SIDE)
        self._wanted.pop(case, None)
        self._view.viewport().update()


def _make_tiles(
    cases: list[Case], recipe: Recipe | None, side: int, report: ProgressCallback
) -> None:
    from cadgui.gui.lab.tile import make_tile  # Brings in the readers and the kernels.

    for case in cases:
        report((case, make_tile(case, recipe, side)))


class ContactSheet(QListView):
    def __init__(self) -> None:
        super().__init__(uniformItemSizes=True)
        self.tiles = _Tiles(self)
        self.setViewMode(QListView.ViewMode.IconMode)
        self.setMovement(QListView.Movement.Static)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setLayoutMode(QListView.LayoutMode.Batched)
        self.setIconSize(QSize(_SIDE, _SIDE))
        self.setGridSize(QSize(_SIDE + 8, _SIDE + self.fontMetrics().height() + 12))
        self.setModel(self.tiles)

    def display(self, cases: Sequence[Case], recipe: Recipe | None, fresh: bool) -> None:
        """Unless `fresh`, these are among the cases shown before, and their pictures stand."""
        tiles = self.tiles
        if recipe and recipe.region == "outline":
            recipe = None  # It measures the outline as given, which is drawn already.
        if fresh or recipe != tiles.recipe:
            tiles.job.drop()
            tiles.pictures.clear()
        tiles.beginResetModel()
        tiles.cases, tiles.recipe = cases, recipe
        tiles.endResetModel()
