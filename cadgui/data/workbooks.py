"""The sheet of data in a workbook, as the text that a CSV file would hold."""

from pathlib import Path

from python_calamine import CalamineWorkbook, SheetVisibleEnum

from cadgui.errors import InputError
from cadgui.formats import open_unpacked
from cadgui.limits import check_table
from cadgui.text.cells import Cells, gather_cells


def read_workbook(path: Path) -> tuple[Cells, tuple[str, ...]]:
    """The largest visible sheet, and a note if there are others."""
    with open_unpacked(path) as file:
        book = CalamineWorkbook.from_filelike(file)
    sheets = {}
    for about in book.sheets_metadata:
        if about.visible == SheetVisibleEnum.Visible:
            sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
            check_table(sheet.total_height, sheet.total_width)
            rows = enumerate(sheet.to_python(skip_empty_area=False), 1)
            cells = gather_cells((line, list(map(_text, row))) for line, row in rows)
            if cells.text.size:
                sheets[about.name] = cells
    if not sheets:
        raise InputError("The workbook is empty.")
    name = max(sheets, key=lambda name: sheets[name].text.size)
    chosen = sheets.pop(name)
    for other, cells in sheets.items():
        if cells.text[0].tolist() == chosen.text[0].tolist():
            raise InputError(
                f"Sheets {name!r} and {other!r} have the same columns. Put all cases on one sheet."
            )
    return chosen, (f"Only the largest sheet, {name!r}, is read.",) * bool(sheets)


def _text(value: object) -> str:
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else repr(value)
    return str(value)
