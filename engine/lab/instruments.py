"""Use cases of the instrument: its profiles, revisions and control charts."""

from contextlib import suppress

from device.errors import UserError
from device.messages import listed
from device.profile import Profile
from engine.lab.profiles import list_profiles, save_profile
from engine.lab.records_connection import RecordsConnection
from engine.lab.scoring import Scorer
from engine.records.entries import (
    Change,
)
from engine.signals.quality import cannot_fit

_RUN_FIRST = "Make a control run, then accept the comparison on the Instrument page."
_NEW_REVISION = "It scores once a comparison is accepted on the Instrument page."


class Instruments:
    def __init__(self, keeper: RecordsConnection, scorer: Scorer) -> None:
        self._keeper, self._scorer = keeper, scorer

    def why_no_result(self, profile: Profile) -> str:
        """What is known before a breath is spent: empty if the model in use could score it."""
        if not (model := self._scorer.model_in_use()) or not model.card.grid:
            return ""
        if finding := cannot_fit(profile, model.card.grid):
            return finding
        instruments, station = self._keeper.records.instruments, self._keeper.preferences.station
        revision, changes = instruments.current(profile, station)
        if changes and revision:
            return f"The profile has changed: {listed(changes)}. {_RUN_FIRST}"
        if revision is None and (model.card.revisions or instruments.revisions()):
            return f"The model has not met this instrument. {_RUN_FIRST}"
        if revision and not instruments.may_score(model.id, model.card, revision):
            return f"The model is from another revision of the instrument. {_NEW_REVISION}"
        return ""

    def save_profile(self, profile: Profile, replacing: str | None) -> str:
        """Returns the name of its file."""
        before = list_profiles(self._keeper.home)[0].get(replacing or "")
        stem = save_profile(self._keeper.home, profile, replacing)
        old, new = (before or profile).to_dict(), profile.to_dict()
        changed = [Change(k, str(old[k]), str(new[k])) for k in new if old[k] != new[k]]
        if changed and stem == replacing:
            # Without the records, the revision that its first use begins still tells.
            with suppress(UserError), self._keeper.records.audit.acting() as act:
                act.note("Changed a profile", None, [Change("Profile", "", profile.name), *changed])
        return stem
