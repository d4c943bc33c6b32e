"""Every case's region at a glance. Only the pictures in view are made, off the window's thread."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QSize, QTimer
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QListView

from cadgui.arrays import Array
from cadgui.data.cases import Case
from cadgui.features.recipes import Recipe
from cadgui.gui.jobs import JobRunner, ignore
from cadgui.gui.theme import theme
from cadgui.gui.viewer.raster import to_qimage
from cadgui.gui.widgets.table import Cell, TableModel
from cadgui.progress import ProgressCallback

_SIDE = 96
_AT_ONCE = 48


class ContactSheet(QListView):
    def __init__(self) -> None:
        super().__init__(uniformItemSizes=True)
        self.cases: TableModel[Case] = TableModel(self, self._cell)
        self.recipe: Recipe | None = None
        self.pictures: dict[Case, QPixmap] = {}
        self._wanted: dict[Case, None] = {}
        self._blank = QPixmap(_SIDE, _SIDE)
        self._blank.fill(theme.colour("muted", 40))
        self._job = JobRunner(self)
        self._timer = QTimer(self, singleShot=True, interval=30)
        self._timer.timeout.connect(self._make_wanted)
        self.setViewMode(QListView.ViewMode.IconMode)
        self.setMovement(QListView.Movement.Static)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setLayoutMode(QListView.LayoutMode.Batched)
        self.setIconSize(QSize(_SIDE, _SIDE))
        self.setGridSize(QSize(_SIDE + 8, _SIDE + self.fontMetrics().height() + 12))
        self.setModel(self.cases)

    def display(self, cases: Sequence[Case], recipe: Recipe | None, fresh: bool) -> None:
        """Unless `fresh`, these are among the cases shown before, and their pictures stand."""
        if recipe and recipe.region == "outline":
            recipe = None  # It measures the outline as given, which is drawn already.
        if fresh or recipe != self.recipe:
            self._job.drop()
            self.pictures.clear()
        self.recipe = recipe
        self.cases.set_rows(cases)
        self.viewport().update()

    def _cell(self, case: Case, _: int) -> Cell:
        if case not in self.pictures:
            self._wanted[case] = None
            if not self._timer.isActive():
                self._timer.start()
        tip, picture = f"{case.name}\n{case.problem}".strip(), self.pictures.get(case, self._blank)
        return Cell(case.label or "no label", tip=tip, picture=picture)

    def _make_wanted(self) -> None:
        if not self._job.busy:
            cases, self._wanted = list(self._wanted)[-_AT_ONCE:], {}
            work = partial(_make_tiles, cases, self.recipe, round(_SIDE * self.devicePixelRatioF()))
            self._job.start(work, self._on_made, ignore, self._on_tile)

    def _on_made(self, _: None) -> None:
        self._wanted.clear()  # Repainting asks again for what is still in view.
        self.viewport().update()

    def _on_tile(self, tile: tuple[Case, Array]) -> None:
        case, pixels = tile
        self.pictures[case] = QPixmap.fromImage(to_qimage(pixels))
        self.pictures[case].setDevicePixelRatio(len(pixels) / _SIDE)
        self._wanted.pop(case, None)
        self.viewport().update()


def _make_tiles(
    cases: list[Case], recipe: Recipe | None, side: int, report: ProgressCallback
) -> None:
    from cadgui.gui.lab.setup.tile import make_tile  # Brings in the readers and the kernels.

    for case in cases:
        report((case, make_tile(case, recipe, side)))
