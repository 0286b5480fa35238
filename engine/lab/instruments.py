"""Use cases of the instrument: its profiles, revisions and control charts."""

from contextlib import suppress
from dataclasses import dataclass

from device.errors import UserError
from device.messages import Message, listed, sentences
from device.profile import Profile, Sensor
from engine.lab.control_charts import Chart, Comparison, chart, compare_revisions
from engine.lab.profile_audit import audit_profiles
from engine.lab.profiles import save_profile
from engine.lab.use_cases import ScoringUseCases
from engine.records.entries import CHARTED, Control, FiledModel, Revision, Role
from engine.signals.quality import cannot_fit

_RUN_FIRST = Message("instruments.run_first")


@dataclass(frozen=True)
class History:
    """An instrument's revisions, and the control charts of the latest."""

    revisions: list[Revision]
    charts: dict[Sensor, dict[Control, Chart]]
    barred: FiledModel | None
    """The model in use, if it may not score on the latest revision."""


class InstrumentUseCases(ScoringUseCases):
    def why_no_result(self, profile: Profile) -> str:
        """What is known before a breath is spent: empty if the model in use could score it."""
        self._require()
        if not (model := self._scorer.model_in_use()) or not model.card.grid:
            return ""
        if finding := cannot_fit(profile, model.card.grid):
            return finding
        instruments, station = (self._records.instruments, self._connection.preferences.station)
        revision, changes = instruments.current(profile, station)
        if changes and revision:
            return sentences(
                Message("instruments.profile_changed", changes=listed(changes)), _RUN_FIRST
            )
        if revision is None and (model.card.revisions or instruments.revisions()):
            return sentences(Message("instruments.new_to_model"), _RUN_FIRST)
        if revision and not instruments.may_score(model.id, model.card, revision):
            return Message("instruments.other_revision")
        return ""

    def save_profile(self, profile: Profile, replacing: str | None = None) -> str:
        """Returns the name of its file."""
        self._require(Role.OPERATOR, Role.ADMINISTRATOR)
        home = self._connection.home
        with suppress(UserError, OSError):  # what was done before is not this person's doing
            audit_profiles(home, self._records.audit)
        stem = save_profile(home, profile, replacing)
        with suppress(UserError, OSError):  # after an outage it is found
            audit_profiles(home, self._records.audit, stem)
        return stem

    def history(self, profile: Profile) -> History:
        self._require()
        instruments, model = self._records.instruments, self._scorer.model_in_use()
        if not (own := instruments.revisions_of(profile, self._connection.preferences.station)):
            return History([], {}, None)
        latest, runs = own[-1], instruments.control_runs()
        charts = {
            sensor: {kind: chart(runs, latest, kind, sensor.name) for kind in CHARTED}
            for sensor in profile.sensors
            if not sensor.climate
        }
        allowed = not model or instruments.may_score(model.id, model.card, latest)
        return History(own, charts, None if allowed else model)

    def log_change(self, profile: Profile, reason: str) -> Revision:
        """Such as a replaced sensor. It begins a revision."""
        self._require(Role.OPERATOR, Role.ADMINISTRATOR)
        self._refuse_during_a_test(Message("instruments.test_running"))
        return self._records.instruments.log_change(profile, reason)

    def compare(self, model: FiledModel, revision: Revision) -> Comparison | None:
        self._require()
        return compare_revisions(self._records, model.card, revision)

    def accept(self, model: FiledModel, revision: Revision, reason: str) -> None:
        """Lets the model score on the revision."""
        self._require(Role.INVESTIGATOR)
        if not self.compare(model, revision):
            raise UserError(Message("instruments.nothing_to_compare"))
        self._records.instruments.accept(model.id, model.card, revision, reason)
