"""An instrument's revisions and control runs, and the revisions on which a model may score.

An instrument is a profile's name at one station: two units of one design are two instruments.
"""

import uuid
from datetime import datetime
from typing import Any

import numpy as np
import sqlalchemy as sa

from device.link.journal import Ticket
from device.messages import Message, listed, sentences
from device.profile import Phase, Profile
from device.recording import Recording
from device.wire import Kind
from engine.base.dates import now
from engine.models.card import Card
from engine.records.audit import Act, Audit, reason_given
from engine.records.db import pieces
from engine.records.db.schema import acceptances, control_runs, models, revisions, tests
from engine.records.entries import Change, Control, ControlRun, Revision
from engine.records.readings import pack_recording
from engine.signals.grid import clean_air
from engine.signals.quality import Flaw, inspect
from engine.signals.response import response

_NO_FLAWS_OF_A_BLANK = (Flaw.NO_BREATH, Flaw.LATE_ONSET, Flaw.UNSTEADY_BASELINE, Flaw.FLAT)


def _scales(profile: Profile) -> dict[str, list[Any]]:
    """All that turns a sensor's signal into its reading."""
    wire, place = profile.full_wire, profile.full_wire.fields.index
    packed = wire.kind in (Kind.BINARY, Kind.MODBUS)
    layout = [wire.types, wire.big_endian, wire.function, wire.register] * packed
    return {
        s.name: [place(s.field or s.name), s.unit, float(s.scale), float(s.offset), *layout]
        for s in profile.sensors
    }


def revision_in(row: sa.Row[Any]) -> Revision:
    began_at = datetime.fromisoformat(row.began_at)
    return Revision(row.id, row.station, row.instrument, row.number, began_at, row.reason)


def _of(station: str, instrument: str) -> sa.Select[Any]:
    mine = (revisions.c.station == station) & (revisions.c.instrument == instrument)
    return revisions.select().where(mine).order_by(revisions.c.number)


def _which(revision: Revision) -> Change:
    return Change(Message("audit.field.instrument"), "", revision.title)


def _begin(act: Act, station: str, profile: Profile, reason: str) -> Revision:
    number = len(act.connection.execute(_of(station, profile.name)).all()) + 1
    row = {"id": str(uuid.uuid4()), "station": station, "instrument": profile.name}
    row |= {"began_at": now(), "reason": reason}
    act.connection.execute(
        revisions.insert(), {**row, "number": number, "scales": _scales(profile)}
    )
    revision = revision_in(act.connection.execute(_of(station, profile.name)).all()[-1])
    changed = [_which(revision), Change(Message("audit.field.reason"), "", reason)]
    act.note(Message("audit.revision_began"), None, changed)
    return revision


class Instruments:
    def __init__(self, audit: Audit) -> None:
        self._audit, self._rows = audit, audit.database.rows

    def _differences(self, row: sa.Row[Any], profile: Profile) -> list[str]:
        """A revision's phases are those of its tests, so any will do until it has one."""
        scales, before = _scales(profile), row.scales
        changed = [name for name in {**before, **scales} if before.get(name) != scales.get(name)]
        query = sa.select(tests.c.profile).filter_by(revision_id=row.id)
        for (used,) in self._rows(query.order_by(tests.c.started_at.desc()).limit(1)):
            for phase in Phase:
                old, new = used[f"{phase.name.lower()}_seconds"], profile.seconds(phase)
                if old != new:
                    changed.append(
                        Message(f"records.phase_changed.{phase.name.lower()}", old=old, new=new)
                    )
        return changed

    def current(self, profile: Profile, station: str) -> tuple[Revision | None, list[str]]:
        """The latest revision, and how this profile differs from it. It changes nothing."""
        for row in self._rows(_of(station, profile.name))[-1:]:
            return revision_in(row), self._differences(row, profile)
        return None, []

    def revision_for(self, profile: Profile, station: str, as_of: str | None = None) -> Revision:
        """A first use, or scales or phases other than the last revision's, begin a new one."""
        rows, changed = self._rows(_of(station, profile.name)), []
        earlier = [row for row in rows if as_of is None or row.began_at <= as_of] or rows[:1]
        for row in [*earlier[-1:], *rows[len(earlier) :]]:
            if not (changed := self._differences(row, profile)):
                return revision_in(row)
        reason = Message("records.profile_changed", changes=listed(changed))
        with self._audit.acting() as act:
            return _begin(act, station, profile, reason if rows else Message("records.first_use"))

    def log_change(self, profile: Profile, reason: str) -> Revision:
        """Such as a replaced sensor."""
        self.revision_for(profile, self._audit.station)
        with self._audit.acting() as act:
            return _begin(act, act.station, profile, reason_given(reason).new)

    def revisions_of(self, profile: Profile, station: str) -> list[Revision]:
        return list(map(revision_in, self._rows(_of(station, profile.name))))

    def revisions(self) -> list[Revision]:
        """Of every instrument, oldest first."""
        query = revisions.select().order_by(revisions.c.number, revisions.c.began_at)
        return list(map(revision_in, self._rows(query)))

    def may_score(self, model_id: str, card: Card, revision: Revision) -> bool:
        """A model from files knows no revision, and holds until one begins after it was added."""
        accepted = acceptances.select().filter_by(model_id=model_id, revision_id=revision.id)
        if revision.id in card.revisions or self._rows(accepted):
            return True
        ((added_at,),) = self._rows(sa.select(models.c.added_at).where(models.c.id == model_id))
        first = min(self.revisions(), key=lambda each: each.began_at)
        unchanged = revision == first or revision.began_at <= datetime.fromisoformat(added_at)
        return not card.revisions and unchanged

    def accept(self, model_id: str, card: Card, revision: Revision, reason: str) -> None:
        changed = [Change(Message("audit.field.model"), "", card.name), _which(revision)]
        with self._audit.acting() as act:
            act.connection.execute(
                acceptances.insert(), {"model_id": model_id, "revision_id": revision.id}
            )
            act.note(Message("audit.revision_accepted"), None, [*changed, reason_given(reason)])

    def file_control(self, ticket: Ticket, recording: Recording, revision: Revision) -> ControlRun:
        """Blank air gives each sensor's level in clean air, and a reference gas its response."""
        kind = Control(ticket.control)
        blank = kind is Control.BLANK
        values = clean_air(recording) if blank else response(recording)
        expected = () if kind is Control.REFERENCE else _NO_FLAWS_OF_A_BLANK
        flaws = [finding.message for finding in inspect(recording) if finding.flaw not in expected]
        readings = pack_recording(recording)
        figures = zip(recording.sensors, values.tolist(), strict=True)
        row = {
            "id": ticket.test_id, "revision_id": revision.id, "kind": ticket.control,
            "started_at": ticket.started_at, "operator": ticket.operator,
            "flaws": sentences(*flaws), "checksum": pieces.digest(readings),
            "profile": recording.profile and recording.profile.to_dict(),
            "origin": recording.origin.value,
            "figures": {s.name: v for s, v in figures if np.isfinite(v) and not s.climate},
        }  # fmt: skip
        with self._audit.acting(ticket.operator) as act:
            if not act.connection.execute(control_runs.select().filter_by(id=row["id"])).first():
                act.connection.execute(control_runs.insert(), row)
                pieces.put(act.connection, ticket.test_id, readings)
                act.note(
                    Message("audit.control_filed"), None, [Change(kind.label, "", revision.title)]
                )
        return next(run for run in self.control_runs() if run.id == ticket.test_id)

    def control_runs(self) -> list[ControlRun]:
        """Oldest first."""
        return [
            ControlRun(
                row.id, row.revision_id, Control(row.kind), datetime.fromisoformat(row.started_at),
                row.figures, row.flaws,
            )
            for row in self._rows(control_runs.select().order_by(control_runs.c.started_at))
        ]  # fmt: skip
