import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QListView, QToolButton, QWidget

from cadgui.errors import InputError
from cadgui.gui.theme import theme
from cadgui.gui.widgets.forms import Choice, FormDialog, NumberField, TextField, TickBox, form
from cadgui.gui.widgets.table import Cell, TableModel


def test_a_list_keeps_its_selection_as_it_grows_and_skips_headings(qtbot, show):
    view = QListView()
    model = TableModel(view, lambda row, _: Cell(row.title()), str.islower)
    view.setModel(model)
    model.set_rows(["first", "HEADING", "second"])
    show(view).setCurrentIndex(model.index(0, 0))
    qtbot.keyClick(view, Qt.Key.Key_Down)
    assert not model.set_rows([*model.rows, "third"])
    assert view.currentIndex().data() == "Second"
    assert model.set_rows(model.rows[::-1])


def test_only_the_user_edits_a_form(qtbot, show):
    fields = NumberField(2, 0, 9, zero="all"), Choice({"a": ""}), TickBox("On"), TextField()
    edits, widget = [], QWidget()
    widget.setLayout(form(*(("Name", it) for it in fields), on_edited=lambda: edits.append(1)))
    for field, value in zip(fields, (2**40, "b", True, "text"), strict=True):
        field.put(value)
        assert field.value() == value
    assert not edits
    show(widget)
    fields[0].selectAll()
    qtbot.keyClicks(fields[0], "0")
    assert edits and fields[0].value() is None


def test_a_dialog_stays_open_until_its_values_are_valid(qtbot, show):
    show(QWidget())
    name, accepted = TextField(), []

    def check():
        if not name.value():
            raise InputError("Give a name.")

    dialog = FormDialog("Rename", "", [("Name", name)], "OK", lambda: accepted.append(1), check)
    qtbot.keyClick(dialog, Qt.Key.Key_Return)
    assert dialog.isVisible() and dialog.banner.text() == "Give a name." and not accepted
    qtbot.keyClicks(name, "mass")
    qtbot.keyClick(dialog, Qt.Key.Key_Return)
    assert accepted


@pytest.mark.parametrize("typed", ["5000", "0", "-3", "2,5", "1,000", "0.125", "ten", " "])
def test_a_number_that_a_field_cannot_take_is_refused_not_altered(qtbot, show, typed):
    show(QWidget())
    field, accepted = NumberField(10, 0.01, 1000, 2, "mm"), []
    dialog = FormDialog(
        "Scale", "", [("Length", field)], "Set", lambda: accepted.append(field.value())
    )
    for text in (typed, "2.5"):
        assert not accepted
        field.selectAll()
        qtbot.keyClicks(field, text)
        qtbot.keyClick(field, Qt.Key.Key_Return)
        assert "Length takes a number from 0.01 to 1000" in dialog.banner.text()
        assert field.text().strip() == f"{text} mm".strip()
    assert accepted == [2.5]


@pytest.mark.parametrize("name", ["dark", "light"])
def test_the_file_dialogs_arrows_stand_out(show, name):
    try:
        theme.apply(name)
        dialog = show(QFileDialog(options=QFileDialog.Option.DontUseNativeDialog))
        for button in ("backButton", "forwardButton", "toParentButton"):
            icon = dialog.findChild(QToolButton, button).icon().pixmap(24).toImage()
            pixels = (icon.pixelColor(x, y) for x in range(24) for y in range(24))
            ink = [pixel.lightness() for pixel in pixels if pixel.alpha() > 200]
            assert ink and all(abs(it - theme.colour("window").lightness()) > 80 for it in ink)
    finally:
        theme.apply("dark")
