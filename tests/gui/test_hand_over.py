"""The audit trail, the workbook and the printed report, in the window."""

import subprocess

import openpyxl
from PySide6.QtGui import QPageSize
from PySide6.QtPrintSupport import QPrinter

from tests.filing import enrol, file_test


def test_a_report_is_printed_a_workbook_saved_and_the_trail_shows_both(
    open_window, qtbot, qtlog, click, monkeypatch, tmp_path
):
    window = open_window()
    lab, files = window.session.lab, window.session.files
    test = file_test(lab, enrol(lab, "007", name="张伟 Quist"))
    report = window.page("patients").record.tests_view.report_dialog

    def text_after(action, path):
        report.begin(test, lab.tests.recording(test.id))
        action()
        qtbot.waitUntil(lambda: not report.isVisible())
        return subprocess.check_output(["pdftotext", path, "-"], encoding="utf-8").split()

    monkeypatch.setattr(files, "ask_new_file", lambda *_: tmp_path / "saved")
    saved = text_after(report.save.click, tmp_path / "saved")
    assert {"张伟", "Quist", "Signature"} <= set(saved) and saved[-3:] == ["1", "of", "1"]
    assert not [record for record in qtlog.records if "Timer" in record.message]
    printer = QPrinter(QPrinter.PrinterMode.HighResolution)
    printer.setOutputFileName(str(tmp_path / "printed.pdf"))
    printer.setPageSize(QPageSize(QPageSize.PageSizeId.Letter))
    report.unnamed.setChecked(True)
    printed = text_after(lambda: report.print_on(printer), tmp_path / "printed.pdf")
    assert set(saved) - set(printed) == {"Name", "张伟", "Quist", "Birth", "date"}

    monkeypatch.setattr(files, "ask_new_file", lambda *_: tmp_path / "book.xlsx")
    (workbook := window.page("overview").workbook).begin()
    click(workbook.confirm)
    qtbot.waitUntil(lambda: "Patients in it: 1." in workbook.problem.text())
    assert openpyxl.load_workbook(tmp_path / "book.xlsx")["patients"]["A2"].value == "007"

    (trail := window.page("settings").lab.trail).begin()
    trail.text.setText(tmp_path.name)
    others = ("", "Made a backup")  # one may fall due meanwhile, in that folder too
    qtbot.waitUntil(
        lambda: [r[3] for r in trail.history.entries if r[3] not in others] == ["Exported"] * 3
    )
    click(trail.confirm)
    qtbot.waitUntil(lambda: "is intact" in trail.problem.text())
