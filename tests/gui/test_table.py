"""The shared table and the list with check boxes."""

from PySide6.QtCore import Qt

from gui.widgets.inputs import MultiChoice
from gui.widgets.table import Rows


def test_filling_chooses_nothing_and_text_stays_text(qtbot):
    qtbot.addWidget(table := Rows("Name", "Note"))
    table.chosen.connect((heard := []).append)
    table.fill(["<b>a</b>", "b"], lambda name: [name])
    assert (table.cell(0).data(), table.cell(0, 1).data()) == ("<b>a</b>", None)
    table.choose(lambda name: name == "b")
    assert heard == table.selected() == ["b"]
    table.fill([], str)
    assert heard == ["b"] and table.current() is None
    table.choose()
    assert heard == ["b", None]


def test_a_click_ticks_a_name_and_the_button_says_which(qtbot):
    qtbot.addWidget(ticks := MultiChoice("None"))
    ticks.offer(["a", "b"], ["b"])
    first = ticks.list.model().index(0)
    assert ticks.text().strip() == "b"
    qtbot.mouseClick(
        ticks.list.viewport(), Qt.LeftButton, pos=ticks.list.visualRect(first).center()
    )
    assert ticks.ticked == ("a", "b") and ticks.text().strip() == "All 2"
    assert Qt.CheckState(first.data(Qt.CheckStateRole)) is Qt.Checked


def test_long_text_far_down_has_room(qtbot):
    qtbot.addWidget(table := Rows("Name", "Note"))
    table.fill(["a"] * 500 + [long := "long " * 12], lambda name: [name, ""])
    table.show()
    assert table.columnWidth(0) >= table.fontMetrics().horizontalAdvance(long)


def test_columns_that_fit_do_not_scroll(qtbot):
    qtbot.addWidget(table := Rows("Name", "No."))
    table.fill(["long " * 12], lambda name: [name, "1"])
    table.show()
    table.resize(table.columnWidth(0) + 70, 200)
    qtbot.wait(1)
    assert table.horizontalScrollBar().maximum() == 0
