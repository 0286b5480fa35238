"""The dialog that saves the statistician's workbook."""

from datetime import date

from PySide6.QtWidgets import QWidget

from device.messages import Message, paragraphs
from gui.session import Session
from gui.widgets.dialog import Dialog
from gui.widgets.labels import label


class WorkbookDialog(Dialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent, Message("workbook.title"), Message("workbook.save"))
        self._session, self._text = session, label(wrap=True)
        self.cancel.setText(Message("audit.close"))
        self.lay_out(540, self._text)

    def begin(self) -> None:
        holds = Message("workbook.holds")
        lacks = Message("workbook.lacks")
        blinded = Message("workbook.blinded")
        self._text.setText(
            paragraphs(holds, lacks, blinded if self._session.status.blinded else "")
        )
        self.tell("")
        self.fit()
        self.open()

    def act(self) -> None:
        def done(counts: tuple[int, int]) -> None:
            size = Message("workbook.size", taken=counts[0], others=counts[1])
            self.tell(paragraphs(Message("widgets.saved", path=path), size), "good")

        session, title = self._session, Message("workbook.title")
        name = Message("workbook.file_name", day=date.today())
        if path := session.files.ask_new_file(self, title, name, Message("widgets.workbook_files")):
            self.run(lambda progress: session.lab.hand_over.workbook(path, progress), done)
