"""The Instrument page: the profile in use and its revisions, beside each sensor's drift."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from device.messages import Message, paragraphs, sentences
from device.profile import Profile, Sensor, profile_text, read_profile
from engine.base.saving import write_whole
from engine.lab.instruments import History
from engine.records.entries import CHARTED, Role
from gui.jobs import Job
from gui.pages.instrument.acceptance import Acceptance
from gui.pages.instrument.setup import InstrumentSetup
from gui.pages.instrument.wire_form import KIND_TITLES
from gui.plots.canvas import Canvas
from gui.plots.control_chart import draw_control_charts
from gui.session import Session
from gui.widgets.banner import Banner
from gui.widgets.buttons import button, menu_button
from gui.widgets.dialog import Ask
from gui.widgets.inputs import Choice
from gui.widgets.labels import label, restyle, show_text
from gui.widgets.layouts import STRETCH, card, column, holder, lay_out_page, row
from gui.widgets.placeholder import Placeholder
from gui.widgets.table import Rows

_PROFILE_FILES = Message("instruments.profile_files")
_NO_RUNS = Message("instruments.how_to_chart")


def _describe(profile: Profile) -> str:
    phases = " + ".join(f"{profile.seconds(phase):g}" for phase in profile.phases)
    sensors = Message("instruments.sensors_at", count=len(profile.sensors), rate=profile.rate_hz)
    wire = Message("instruments.wire", kind=KIND_TITLES[profile.wire.kind], baud=profile.port.baud)
    if profile.commands.sample:
        return sentences(sensors, wire, Message("instruments.with_valves", phases=phases))
    return sentences(sensors, wire, Message("instruments.without_valves", phases=phases))


class InstrumentPage(QWidget):
    port_wanted = Signal()
    """The set-up needs it, so the Test page must let go."""
    control_wanted = Signal(object)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._history = History([], {}, None)
        self.banner = Banner()
        self._loading, self.job = Job(self, lambda _: session.poll()), Job(self, self.banner.error)
        self.setup = InstrumentSetup(session, self)
        self.acceptance = Acceptance(session, self)
        self.ask = Ask(self)
        self.profile = Choice(lambda: session.profiles.choose(self.profile.value or ""))
        self._about, self.verdict = label(role="muted", wrap=True), label(wrap=True)
        restyle(self.verdict, tone="warn")
        self.revisions = Rows(
            Message("instruments.number"),
            Message("instruments.since"),
            Message("instruments.change"),
        )
        self.sensors = Rows(
            Message("instruments.sensor"),
            Message("instruments.blank_air"),
            Message("instruments.reference_gas"),
        )
        self.new = button(Message("instruments.new_profile"), lambda: self._set_up(None))
        self.edit = button(
            Message("instruments.edit_profile"), lambda: self._set_up(session.profiles.chosen)
        )
        self.log = button(Message("instruments.log_change"), self._log)
        self.compare = button(Message("instruments.compare"), self._compare, "primary")
        self.runs = {
            kind: button(
                Message(f"instruments.run.{kind.name.lower()}"),
                partial(self.control_wanted.emit, kind),
            )
            for kind in CHARTED
        }
        self.chart, self._drift = Canvas(), QStackedWidget()
        self._lay_out()
        self.sensors.chosen.connect(self._draw)
        for signal in (session.profiles.changed, session.records_changed, session.models_changed):
            signal.connect(self._load)

    def _lay_out(self) -> None:
        files = menu_button(
            Message("instruments.file"),
            {
                Message("instruments.add_file"): self._add_file,
                Message("instruments.save_file"): self._save_file,
            },
        )
        for control in (self.new, self.edit, files, self.log):
            self._session.restrict(control, Role.OPERATOR, Role.ADMINISTRATOR)
        for control in self.runs.values():
            self._session.restrict(control, Role.OPERATOR)
        profile = column(
            label(Message("instruments.profile_caption"), "caption"),
            self.profile,
            self._about,
            row(self.new, self.edit, files),
        )
        revisions = column(
            label(Message("instruments.revisions_caption"), "caption"),
            self.revisions,
            self.verdict,
            self.compare,
            self.log,
        )
        left = card(column(profile, revisions, spacing=22, grow=revisions))
        left.setFixedWidth(372)
        self.sensors.setFixedWidth(300)
        self._drift.addWidget(Placeholder(Message("instruments.no_runs"), _NO_RUNS))
        self._drift.addWidget(holder(row(self.sensors, self.chart)))
        heading = row(label(Message("instruments.drift"), "title"), STRETCH, *self.runs.values())
        body = row(left, card(column(heading, self._drift)), spacing=12)
        lay_out_page(self, column(self.banner, body, grow=body))

    def showEvent(self, event: QShowEvent) -> None:
        self._load()

    def _load(self) -> None:
        session, profiles = self._session, self._session.profiles
        if not (session.is_open and self.isVisible()):
            return
        profile = profiles.current
        nothing = "" if profile else Message("instruments.choose")
        self.profile.offer(profiles.names, profiles.chosen, nothing)
        self._about.setText(paragraphs(_describe(profile) if profile else "", *profiles.problems))
        for action in (self.edit, self.log, *self.runs.values()):
            action.setEnabled(profile is not None)
        if profile:
            self._loading.start(lambda _: session.lab.instruments.history(profile), self._show)

    def _show(self, history: History) -> None:
        self._history, before = history, self.sensors.current()
        self.revisions.fill(
            reversed(history.revisions),
            lambda r: [str(r.number), f"{r.began_at.astimezone():%Y-%m-%d}", r.reason],
        )
        barred = history.barred
        show_text(
            self.verdict, Message("instruments.barred", model=barred.card.name) if barred else None
        )
        self.compare.setVisible(barred is not None and self._session.may(Role.INVESTIGATOR))
        self._drift.setCurrentIndex(
            any(c.runs for charts in history.charts.values() for c in charts.values())
        )
        self.sensors.fill(
            history.charts, lambda s: [s.name, *(c.state for c in history.charts[s].values())]
        )
        self.sensors.choose(lambda sensor: sensor == before)

    def _draw(self, sensor: Sensor | None) -> None:
        if sensor:
            draw_control_charts(self.chart, sensor, self._history.charts[sensor])

    def _is_free(self) -> bool:
        if self._session.testing:
            self.banner.tell(Message("instruments.test_running"), "warn")
        return not self._session.testing

    def _set_up(self, editing: str | None) -> None:
        if self._is_free():
            self.port_wanted.emit()
            self.setup.begin(editing)

    def _log(self) -> None:
        session, profile = self._session, self._session.profiles.current
        if profile and self._is_free():
            self.ask.begin(
                Message("instruments.begin_revision"),
                Message("instruments.revision_bars_model"),
                lambda what, _: session.lab.instruments.log_change(profile, what),
                lambda _: session.records_changed.emit(),
                Message("instruments.what_changed"),
            )

    def _compare(self) -> None:
        if self._history.barred:
            self.acceptance.begin(self._history.barred, self._history.revisions[-1])

    def _add_file(self) -> None:
        session = self._session
        if self._is_free() and (
            path := session.files.ask_file(self, Message("instruments.add_title"), _PROFILE_FILES)
        ):
            save = session.lab.instruments.save_profile
            self.job.start(lambda _: save(read_profile(path)), session.profiles.choose)

    def _save_file(self) -> None:
        session = self._session
        if (profile := session.profiles.current) and (
            path := session.files.ask_new_file(
                self, Message("instruments.save_title"), f"{profile.name}.json", _PROFILE_FILES
            )
        ):
            text = profile_text(profile)
            self.banner.report_saving(path, lambda path: write_whole(path, text))
