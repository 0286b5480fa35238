from PySide6.QtCore import Qt

from engine.lab.preferences import Preferences


def pick(choice, text):
    (place,) = [n for n in range(choice.count()) if choice.itemText(n).endswith(text)]
    choice.setCurrentIndex(place)
    choice.activated.emit(place)


def test_a_list_waits_for_its_encoding_and_columns_and_they_are_remembered(
    open_window, qtbot, click, tmp_path
):
    window = open_window()
    importer, station = window.page("patients").importer, window.session.lab

    def settle():
        qtbot.waitUntil(lambda: not importer.job.running)

    def take(wanted):
        importer.decodings.choose(wanted)
        qtbot.keyClick(importer.decodings, Qt.Key.Key_Return)
        settle()

    (path := tmp_path / "list.csv").write_text("Номер,name\nA1,Ольга Юдина\n", "cp1251")
    importer.read(path)
    settle()
    assert importer.decodings.isVisible() and not importer.confirm.isEnabled()
    take(lambda each: each.sample == "Ольга Юдина · Номер")
    assert "study code" in importer.problem.text() and not importer.confirm.isEnabled()
    pick(importer.columns.choices[0], "Study code")
    settle()
    assert station.records.patients.everyone() == []
    click(importer.confirm)
    settle()
    assert station.records.patients.with_code("A1").name == "Ольга Юдина"
    assert Preferences.load(station.home).list_encoding == "cp1251"

    path.write_text("Номер,name\nA2,Юрий\n", "cp1251")
    importer.read(path)
    settle()
    assert not importer.confirm.isEnabled()
    take(lambda _: True)  # the last encoding leads
    assert importer.summary.text() == "This brings 1 new patient."
