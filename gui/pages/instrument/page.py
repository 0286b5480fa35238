"""The Instrument page: the profile in use and its revisions, beside each sensor's drift."""

from dataclasses import dataclass

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from device.profile import Profile, Sensor, profile_text, read_profile
from engine.base.progress import Progress
from engine.base.saving import write_whole
from engine.base.text import counted
from engine.lab.control_charts import Chart, chart
from engine.lab.profiles import save_profile
from engine.records.entries import Control, FiledModel, Revision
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

_PROFILE_FILES = "Profiles (*.json)"
_BARRED = " is from another revision, and gives no result until a comparison is accepted."
_NO_RUNS = (
    "Run blank air and a reference gas regularly, such as each morning. Each sensor's level and "
    "response are then charted here, within control limits."
)


@dataclass(frozen=True)
class _History:
    revisions: list[Revision]
    charts: dict[Sensor, dict[Control, Chart]]
    barred: FiledModel | None
    """The model in use, if it may not score on the latest revision."""


def _describe(profile: Profile) -> str:
    phases = " + ".join(f"{profile.seconds(phase):g}" for phase in profile.phases)
    valve = (
        "the PC switches the valves"
        if profile.commands.sample
        else "the operator connects the breath"
    )
    return (
        f"{counted(len(profile.sensors), 'sensor')} at {profile.rate_hz:g} Hz. "
        f"{KIND_TITLES[profile.wire.kind]}, {profile.port.baud} baud. A test takes {phases} s, and "
        f"{valve}."
    )


class InstrumentPage(QWidget):
    port_wanted = Signal()
    """The set-up needs it, so the Test page must let go."""
    control_wanted = Signal(object)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._history = _History([], {}, None)
        self.banner = Banner()
        self._loading, self.job = Job(self, lambda _: session.poll()), Job(self, self.banner.error)
        self.setup, self.acceptance, self.ask = (
            InstrumentSetup(session, self),
            Acceptance(session, self),
            Ask(self),
        )
        self.profile = Choice(lambda: session.profiles.choose(self.profile.value or ""))
        self._about, self.verdict = label(role="muted", wrap=True), label(wrap=True)
        restyle(self.verdict, tone="warn")
        self.revisions, self.sensors = (
            Rows("No.", "Since", "Change"),
            Rows("Sensor", "Blank air", "Reference gas"),
        )
        self.new = button("Set up a new one…", lambda: self._set_up(None))
        self.edit = button("Edit…", lambda: self._set_up(session.profiles.chosen))
        self.log = button("Log a replaced sensor or other change…", self._log)
        self.compare = button("Compare before and after…", self._compare, "primary")
        self.runs = {
            kind: button(f"Run {kind}", lambda kind=kind: self.control_wanted.emit(kind))  # type: ignore[misc]
            for kind in Control
        }
        self.chart, self._drift = Canvas(), QStackedWidget()
        self._lay_out()
        self.sensors.chosen.connect(self._draw)
        for signal in (session.profiles.changed, session.records_changed, session.models_changed):
            signal.connect(self._load)

    def _lay_out(self) -> None:
        files = menu_button(
            "File",
            {"Add a profile's file…": self._add_file, "Save this one as a file…": self._save_file},
        )
        profile = column(
            label("PROFILE", "caption"), self.profile, self._about, row(self.new, self.edit, files)
        )
        revisions = column(
            label("REVISIONS", "caption"), self.revisions, self.verdict, self.compare, self.log
        )
        left = card(column(profile, revisions, spacing=22, grow=revisions))
        left.setFixedWidth(372)
        self.sensors.setFixedWidth(300)
        self._drift.addWidget(Placeholder("No control runs on this revision", _NO_RUNS))
        self._drift.addWidget(holder(row(self.sensors, self.chart)))
        heading = row(label("Drift", "title"), STRETCH, *self.runs.values())
        body = row(left, card(column(heading, self._drift)), spacing=12)
        lay_out_page(self, column(self.banner, body, grow=body))

    def showEvent(self, event: QShowEvent) -> None:
        self._load()

    def _load(self) -> None:
        session, profiles = self._session, self._session.profiles
        if not (session.is_open and self.isVisible()):
            return
        profile = profiles.current
        self.profile.offer(
            profiles.all,
            profiles.chosen,
            "" if profile else "Choose…",
            lambda s: profiles.all[s].name,
        )
        self._about.setText(
            "\n\n".join([_describe(profile) if profile else "", *profiles.problems]).strip()
        )
        for action in (self.edit, self.log, *self.runs.values()):
            action.setEnabled(profile is not None)
        if profile:
            self._loading.start(lambda _: self._read_history(profile), self._show)

    def _read_history(self, profile: Profile) -> _History:
        station = self._session.lab
        instruments, model = station.records.instruments, station.scorer.model_in_use()
        own = instruments.revisions_of(profile, station.keeper.preferences.station)
        if not own:
            return _History([], {}, None)
        latest, runs = own[-1], instruments.control_runs()
        charts = {
            sensor: {kind: chart(runs, latest, kind, sensor.name) for kind in Control}
            for sensor in profile.sensors
            if not sensor.climate
        }
        allowed = not model or instruments.may_score(model.id, model.card, latest)
        return _History(own, charts, None if allowed else model)

    def _show(self, history: _History) -> None:
        self._history, before = history, self.sensors.current()
        self.revisions.fill(
            reversed(history.revisions),
            lambda r: [str(r.number), f"{r.began_at.astimezone():%Y-%m-%d}", r.reason],
        )
        show_text(self.verdict, history.barred.card.name + _BARRED if history.barred else None)
        self.compare.setVisible(history.barred is not None)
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
            self.banner.tell("A test is running. Do this when it has ended.", "warn")
        return not self._session.testing

    def _set_up(self, editing: str | None) -> None:
        if self._is_free():
            self.port_wanted.emit()
            self.setup.begin(editing)

    def _log(self) -> None:
        session, profile = self._session, self._session.profiles.current
        if profile and self._is_free():
            self.ask.begin(
                "Begin a new revision",
                "A model then gives no result until someone accepts a comparison of before and "
                "after.",
                lambda what, _: session.records.instruments.log_change(profile, what),
                lambda _: session.records_changed.emit(),
                "What was changed, such as: replaced TGS826",
            )

    def _compare(self) -> None:
        if self._history.barred:
            self.acceptance.begin(self._history.barred, self._history.revisions[-1])

    def _add_file(self) -> None:
        def work(_: Progress) -> str:
            assert path
            return save_profile(session.home, read_profile(path))

        session = self._session
        if self._is_free() and (
            path := session.files.ask_file(self, "Add a profile", _PROFILE_FILES)
        ):
            self.job.start(work, session.profiles.choose)

    def _save_file(self) -> None:
        session = self._session
        if (profile := session.profiles.current) and (
            path := session.files.ask_new_file(
                self, "Save the profile", f"{profile.name}.json", _PROFILE_FILES
            )
        ):
            text = profile_text(profile)
            self.banner.report_saving(path, lambda path: write_whole(path, text))
