"""The screen before the pages: one form at a time, beside the prompts of a running test."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QIcon, QKeySequence, QShortcut
from PySide6.QtWidgets import QWidget

import resources
from device.messages import Message
from engine.base.key_file import NAMES
from engine.base.progress import Progress
from engine.lab.bench_state import Action, BenchState, Step
from engine.records.entries import Stage
from gui.entrance.form import Form
from gui.entrance.forms import Join, ReachServer, Recover, Restore, SetUp, SignIn
from gui.jobs import Job
from gui.pages.bench.guide import Guide
from gui.session import Session
from gui.widgets.buttons import button
from gui.widgets.labels import label
from gui.widgets.layouts import STRETCH, card, column, holder, lay_out_page, row, scrolling


class Entrance(QWidget):
    def __init__(self, session: Session, bench: BenchState, take: Callable[[Action], None]) -> None:
        super().__init__()
        self._session, self._bench = session, bench
        self.sign_in, self.set_up, self.join = SignIn(session), SetUp(session), Join(session)
        self.recover, self.restore = Recover(session), Restore(session)
        self.reach = ReachServer(session)
        self._forms = self.sign_in, self.set_up, self.join, self.recover, self.restore, self.reach
        self._asking = Job(self, self._show_unreachable)
        self.guide = Guide(take)
        self.prompts = card(column(self.guide), 16)
        self.prompts.setFixedSize(336, 280)
        self._space = QShortcut(QKeySequence("Space"), self)
        self._space.setAutoRepeat(False)
        self._space.activated.connect(self.guide.press_if_primary)
        self._timer = QTimer(self, interval=100)
        self._timer.timeout.connect(self._follow_test)
        ways = {
            self.recover: Message("accounts.link.recover"),
            self.join: Message("accounts.link.join"),
            self.restore: Message("accounts.restore.title"),
        }
        self.links = {
            way: button(text, partial(self.show_form, way), "link") for way, text in ways.items()
        }
        self.back = button(Message("accounts.link.back"), self._show_first, "link")
        self.guest = button(Message("accounts.link.guest"), self._enter_as_guest, "link")
        self._lay_out()
        for each in (self.sign_in, self.set_up, self.join, self.recover):
            each.finished.connect(session.admit)
        self.join.folder_joined.connect(self._ask_restart)
        self.restore.finished.connect(self._restored)
        self.reach.finished.connect(self._ask_stage)
        self.set_up.job.failed.connect(self._ask_stage)  # another station may have come first
        session.opened.connect(self._ask_stage)
        session.told.connect(self._tell_of_start)
        # A guess, so that one can type while the lab loads.
        has_key = any((session.home.root / name).exists() for name in NAMES)
        self._stage: Stage | None = Stage.SIGN_IN if has_key else Stage.NEW
        self.form: Form = self.sign_in

    def _lay_out(self) -> None:
        logo = label()
        logo.setPixmap(QIcon(str(resources.ICON)).pixmap(32, 32))
        brand = row(logo, label("Breathprint", "brand"), STRETCH)
        links = row(4, self.back, *self.links.values(), STRETCH, self.guest, 4, spacing=16)
        middle = row(
            STRETCH,
            column(brand, *self._forms, links, spacing=10),
            self.prompts,
            STRETCH,
            spacing=24,
        )
        middle.setAlignment(self.prompts, Qt.AlignmentFlag.AlignVCenter)
        lay_out_page(self, column(scrolling(holder(column(STRETCH, middle, STRETCH)))))

    def begin(self) -> None:
        self.prompts.setVisible(self._session.testing)
        self._show_first()
        self._follow_test()
        self._timer.start()
        if self._session.is_open:
            self._ask_stage()

    def ask_name(self) -> None:
        self.sign_in.name.setFocus()
        self.sign_in.name.selectAll()

    def end(self) -> None:
        self._timer.stop()
        self._asking.disown()
        for each in self._forms:
            each.forget()
        if self._session.who:
            self._stage = Stage.SIGN_IN
            self.recover.backup_row.hide()

    def _first(self) -> Form:
        forms = {Stage.SIGN_IN: self.sign_in, Stage.RECOVER: self.recover, None: self.reach}
        return forms.get(self._stage, self.set_up)

    def _show_first(self) -> None:
        self.show_form(self._first())
        if self._stage is Stage.RECOVER:
            self.recover.backup_row.show()
            self.recover.tell(Message("base.key_file_lost", folder=self._session.home.root), "warn")

    def show_form(self, form: Form) -> None:
        if self.form.job.running:  # its outcome must be seen
            return
        self.form.forget()
        self.form = form
        for each in self._forms:
            each.setVisible(each is form)
        self._offer_links()
        form.begin()

    def _offer_links(self) -> None:
        offered: dict[Stage | None, list[Form]] = {
            Stage.NEW: [self.join, self.restore],
            Stage.SIGN_IN: [self.recover],
            Stage.RECOVER: [self.restore],
        }
        is_first = self.form is self._first()
        for way, link in self.links.items():
            link.setVisible(is_first and way in offered.get(self._stage, []))
        self.back.setVisible(not is_first)

    def _ask_stage(self) -> None:
        def ask(_: Progress) -> tuple[Stage, bool]:
            return entrance.stage(), entrance.lacks_server_password()

        def show(found: tuple[Stage, bool]) -> None:
            first, self._stage = self._first(), found[0]
            self.sign_in.server_row.setVisible(found[1])
            if self._stage is Stage.UPGRADE:
                self.set_up.say_upgrade()
            if first is not self._first():
                problem = self.form.problem.text() if self.form is self.set_up else ""
                self._show_first()
                if problem:
                    self.form.tell(problem, "warn")
            self._offer_links()

        entrance = self._session.lab.entrance
        self._asking.start(ask, show)

    def _show_unreachable(self, problem: str) -> None:
        if server := self._session.lab.settings.server:
            self._stage = None
            self._show_first()
            self.reach.server.fill(server)
        self.form.tell(problem)

    def _tell_of_start(self, problem: str) -> None:
        """Why the lab cannot open. Later news may name a patient."""
        if not self._session.is_open:
            self.form.tell(problem)

    def _ask_restart(self) -> None:
        self.join.tell(Message("accounts.join.restart"), "good")
        self.setEnabled(False)

    def _restored(self) -> None:
        self._stage = Stage.SIGN_IN
        self._show_first()
        self.sign_in.tell(Message("accounts.restore.done"), "good")

    def _enter_as_guest(self) -> None:
        if not self.form.job.running:
            self._session.admit_guest()

    def _follow_test(self) -> None:
        """Only its prompts, which name nobody."""
        link, testing = self._bench.link, self._session.testing
        ended = Message("accounts.test_ended"), Message("accounts.sign_in_to_see")
        step = self._bench.step if testing else Step(*ended, Action.NEXT_PATIENT, enabled=False)
        self.guide.show_step(step)
        self.guide.button.setVisible(testing)
        self.guide.show_progress(link.profile if link else None, link.test if link else None, False)
        is_typing = self.sign_in.password.text() or not self.sign_in.password.hasFocus()
        self._space.setEnabled(step.allows(Action.BEGIN_SAMPLE) and not is_typing)
        self.guest.setVisible(not testing)
        self.guest.setEnabled(self._session.is_open)
