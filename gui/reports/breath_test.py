"""The dialog that prints a breath test's report, or saves it as a PDF."""

from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtGui import QImage
from PySide6.QtPrintSupport import QPrintDialog, QPrinter
from PySide6.QtWidgets import QCheckBox, QWidget

from device.errors import UserError
from device.messages import Message
from device.recording import Recording
from engine.records.entries import FiledTest
from engine.reports.document import Report
from gui.plots.export import figure_image
from gui.plots.traces import Traces
from gui.reports.pdf import draw_pages, write_pdf
from gui.session import Session
from gui.widgets.banner import Banner
from gui.widgets.buttons import button
from gui.widgets.dialog import Dialog
from gui.widgets.labels import label

_UNNAMED = "reports without the name"


def traces_image(recording: Recording) -> QImage:
    """On the window's thread only."""
    return figure_image(lambda traces: traces.show_recording(recording), Traces, QSize(760, 470))


class ReportDialog(Dialog):
    def __init__(self, session: Session, banner: Banner, parent: QWidget) -> None:
        super().__init__(parent, Message("reports.dialog.title"), Message("reports.dialog.print"))
        self._session, self._banner = session, banner
        self._test: FiledTest
        self._images: dict[str, QImage] = {}
        self._which = label(role="heading", wrap=True)
        self.unnamed = QCheckBox(Message("reports.dialog.unnamed"))
        self.unnamed.setChecked(bool(session.memory.value(_UNNAMED, False, bool)))
        self.unnamed.toggled.connect(lambda ticked: session.memory.setValue(_UNNAMED, ticked))
        self.save = button(Message("reports.dialog.save"), self._save)
        self.lay_out(460, self._which, self.unnamed, others=(self.save,))

    def begin(self, test: FiledTest, recording: Recording) -> None:
        self._test, self._images = test, {"traces": traces_image(recording)}
        self._which.setText(
            Message("reports.dialog.which", number=test.number, patient=test.patient.title)
        )
        self.tell("")
        self.open()

    def _save(self) -> None:
        def write(path: Path) -> Path:
            write_pdf(path, session.lab.hand_over.report(test, named, path), self._images)
            return path

        def done(path: Path) -> None:
            self.accept()
            self._banner.tell_saved(path)

        session, test, named = self._session, self._test, not self.unnamed.isChecked()
        title, kinds = Message("patients.test.name_report"), Message("analysis.filter.pdf")
        name = f"{test.patient.study_code} {test.when.replace(':', '')}.pdf"
        if not self.job.running and (path := session.files.ask_new_file(self, title, name, kinds)):
            self.run(lambda _: write(path), done)

    def act(self) -> None:
        printer = QPrinter(QPrinter.PrinterMode.HighResolution)
        dialog = QPrintDialog(printer, self)
        dialog.setOption(QPrintDialog.PrintDialogOption.PrintPageRange, False)
        wanted = dialog.exec()
        dialog.deleteLater()
        if wanted:
            self.print_on(printer)

    def print_on(self, printer: QPrinter) -> None:
        def draw(report: Report) -> None:
            printer.setDocName(report.footer)
            try:
                draw_pages(printer, report, self._images)
            except UserError as error:
                self.tell(str(error))
            else:
                self.accept()
                self._banner.tell(Message("reports.dialog.sent", to=to))

        test, named, file = self._test, not self.unnamed.isChecked(), printer.outputFileName()
        to = Path(file) if file else printer.printerName()
        self.run(lambda _: self._session.lab.hand_over.report(test, named, to), draw)
