"""The station's name and data folder, blinded mode, and the lab's own audit trail."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialog, QLineEdit, QWidget

from device.errors import UserError
from engine.base.progress import Progress
from engine.base.text import tidy
from engine.records.entries import Event
from gui.jobs import Job
from gui.session import Session
from gui.widgets.banner import Banner
from gui.widgets.buttons import button
from gui.widgets.dialog import Ask
from gui.widgets.history import History
from gui.widgets.labels import label
from gui.widgets.layouts import STRETCH, column, form, lay_out_page, row

_BLINDING = (
    "Results are stored but hidden on every station, so that they cannot sway the reference "
    "diagnosis. Unblinding, of one patient or of all, takes a reason and is audited."
)
_RENAMING = (
    "Rename {} to {}? Its instruments' history stays with the old name: the drift charts begin "
    "anew, and models give no result here until they are accepted on the Instrument page."
)


class LabForm(QWidget):
    folder_moved = Signal()

    def __init__(self, session: Session, banner: Banner) -> None:
        super().__init__()
        self._session = session
        self.job, self.ask = Job(self, banner.error), Ask(self)
        self.station = QLineEdit(maxLength=100)
        self.station.editingFinished.connect(self._rename)
        self.blinding, self.blind = label(wrap=True), button("", self._toggle_blinding)
        self.history, self._trail = History(), QDialog(self)
        self._trail.setWindowTitle("Audit trail of the lab")
        self._trail.resize(1000, 520)
        lay_out_page(self._trail, column(self.history))
        home = session.home
        access = "Shared by this PC's accounts" if home.shared else "Private to this account"
        share = button("Share with this PC's other accounts…", self._ask_folder, "link")
        if home.shared or home.demo:
            share.hide()
        self.setLayout(
            column(
                label("Lab", "title"), form({"This station": self.station}), 8,
                label("BLINDED MODE", "caption"), self.blinding, label(_BLINDING, "muted", True),
                row(self.blind, STRETCH), 8,
                label("DATA FOLDER", "caption"), label(f"{access}.", wrap=True),
                label(str(home.root), "muted", True), share, 8,
                label("AUDIT TRAIL", "caption"),
                label("Each patient's own is on the Patients page.", "muted", True),
                button("Models, restores and erasures…", self._show_trail, "link"), STRETCH,
            )
        )  # fmt: skip
        self.station.setText(session.lab.keeper.preferences.station)
        session.status_changed.connect(self._show)
        self._show()
        self._show()

    def _show(self) -> None:
        blinded = self._session.blinded
        self.blinding.setText("On: results are hidden." if blinded else "Off: results are shown.")
        self.blind.setText("Unblind all…" if blinded else "Begin blinded mode…")

    def _rename(self) -> None:
        def rename(*_: object) -> None:
            keeper.change(station=name)

        def show(_: None) -> None:
            self.station.setText(name)

        def has_history(_: Progress) -> bool:
            return any(r.station == old for r in keeper.records.instruments.revisions())

        def go_on(must_ask: bool) -> None:
            if must_ask:
                self.ask.begin("Rename", _RENAMING.format(old, name), rename, show, prompt="")
            else:
                self.job.start(rename, show)

        keeper = self._session.lab.keeper
        old, name = keeper.preferences.station, tidy(self.station.text())
        self.station.setText(old)
        if name not in ("", old):
            self.job.start(has_history, go_on)

    def _toggle_blinding(self) -> None:
        session = self._session
        if session.blinded:
            self.ask.begin(
                "Unblind all",
                "End blinded mode, and show every result on every station?",
                lambda reason, _: session.records.blinding.end(reason),
                lambda _: session.reload(),
            )
        else:
            self.ask.begin(
                "Begin blinded mode",
                "Hide all results, earlier ones too, on every station?",
                lambda *_: session.records.blinding.begin(),
                lambda _: session.reload(),
                prompt="",
            )

    def _show_trail(self) -> None:
        def show(events: list[Event]) -> None:
            self.history.show_events(events)
            self._trail.open()

        self.job.start(lambda _: self._session.records.audit.history(None), show)

    def _ask_folder(self) -> None:
        if folder := self._session.files.ask_folder(self, "A folder that every account can use"):
            self.share(folder)

    def share(self, folder: Path) -> None:
        session = self._session

        def work(_: str, __: Progress) -> None:
            if session.testing:
                raise UserError("A test is running. Move the data when it has ended.")
            session.lab.keeper.share_folder(folder)

        effect = (
            f"Use the data in {folder}? This account's own stay in {session.home.root}, unused."
            if session.home.is_joined_at(folder)
            else f"Move all data to {folder}? Whoever may open that folder can read the records."
        )
        text = (
            f"{effect} Breathprint then closes. Start it again, and choose the same folder in "
            "each other account."
        )
        self.ask.begin("Share and close", text, work, lambda _: self.folder_moved.emit(), prompt="")
