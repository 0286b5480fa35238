"""The station's name and data folder, blinded mode, and the lab's own audit trail."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from device.messages import Message, sentences
from engine.base.progress import Progress
from engine.base.text import tidy
from engine.records.entries import Role
from gui.jobs import Job
from gui.pages.settings.trail import TrailDialog
from gui.session import Session
from gui.widgets.banner import Banner
from gui.widgets.buttons import button
from gui.widgets.dialog import Ask
from gui.widgets.labels import label
from gui.widgets.layouts import STRETCH, column, form, row


class LabForm(QWidget):
    folder_moved = Signal()

    def __init__(self, session: Session, banner: Banner) -> None:
        super().__init__()
        self._session = session
        self.job, self.ask = Job(self, banner.error), Ask(self)
        self.station = QLineEdit(maxLength=100)
        self.station.editingFinished.connect(self._rename)
        self.blinding, self.blind = label(wrap=True), button("", self._toggle_blinding)
        self.trail = TrailDialog(session, self)
        home = session.home
        access = Message("settings.folder_shared" if home.shared else "settings.folder_private")
        share = button(Message("settings.ask_share"), self._ask_folder, "link")
        self.station.setEnabled(session.may(Role.ADMINISTRATOR))
        if home.shared or home.demo or not session.may(Role.ADMINISTRATOR):
            share.hide()
        self.setLayout(
            column(
                label(Message("settings.lab"), "title"),
                form({Message("settings.station"): self.station}), 8,
                label(Message("settings.blinding_caption"), "caption"), self.blinding,
                label(Message("settings.blinding_hint"), "muted", True),
                row(self.blind, STRETCH), 8,
                label(Message("settings.folder_caption"), "caption"), label(access, wrap=True),
                label(str(home.root), "muted", True), share, 8,
                label(Message("settings.trail_caption"), "caption"),
                label(Message("settings.trail_hint"), "muted", True),
                button(Message("settings.show_trail"), self.trail.begin, "link"), STRETCH,
            )
        )  # fmt: skip
        self.station.setText(session.lab.settings.station)
        session.status_changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        blinded = self._session.status.blinded
        self.blinding.setText(
            Message("settings.blinding_on" if blinded else "settings.blinding_off")
        )
        self.blind.setText(Message("settings.ask_unblind_all" if blinded else "settings.ask_blind"))
        self.blind.setEnabled(not blinded or self._session.may(Role.ADMINISTRATOR))

    def _rename(self) -> None:
        def rename(*_: object) -> None:
            settings.rename_station(name)

        def show(_: None) -> None:
            self.station.setText(name)

        def go_on(must_ask: bool) -> None:
            if must_ask:
                text = Message("settings.rename_question", old=old, name=name)
                self.ask.begin(Message("settings.rename"), text, rename, show, prompt="")
            else:
                self.job.start(rename, show)

        settings = self._session.lab.settings
        old, name = settings.station, tidy(self.station.text())
        self.station.setText(old)
        if name not in ("", old):
            self.job.start(lambda _: settings.has_instrument_history(), go_on)

    def _toggle_blinding(self) -> None:
        def done(_: None) -> None:
            self._session.reload()

        blinding = self._session.lab.blinding
        if self._session.status.blinded:
            action, text = Message("settings.unblind_all"), Message("settings.unblind_all_question")
            self.ask.begin(
                action,
                text,
                lambda reason, _: blinding.end(reason, self.ask.given_password),
                done,
                with_password=not self._session.home.demo,
            )
        else:
            action, text = Message("settings.blind"), Message("settings.blind_question")
            self.ask.begin(action, text, lambda *_: blinding.begin(), done, prompt="")

    def _ask_folder(self) -> None:
        if folder := self._session.files.ask_folder(self, Message("settings.name_shared_folder")):
            self.share(folder)

    def share(self, folder: Path) -> None:
        session = self._session

        def work(_: str, __: Progress) -> None:
            session.lab.settings.share_folder(folder)

        joins = session.home.is_joined_at(folder)
        code = "join" if joins else "share"
        effect = Message(f"settings.{code}_question", folder=folder, own=session.home.root)
        text = sentences(effect, Message("settings.share_closes"))
        self.ask.begin(
            Message("settings.share"), text, work, lambda _: self.folder_moved.emit(), prompt=""
        )
