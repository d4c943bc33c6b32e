from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListView, QWidget

from cadgui.errors import InputError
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
