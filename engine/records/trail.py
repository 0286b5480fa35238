"""Reads the audit trail: filtered in the database, newest first, a page at a time."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, date, datetime, time
from itertools import batched, chain, product
from typing import Any

import sqlalchemy as sa

from device.messages import Message, from_text
from engine.records.actions import action_from, concerning, from_stored, stored_forms
from engine.records.db.database import MOST_VARIABLES, Database
from engine.records.db.schema import changes, events, patients
from engine.records.entries import Change, Event, TrailFilter
from engine.records.patient import PARTICULARS

_RECENT = 2000
_HIDDEN = Change(Message("audit.hidden"), "", "")
_NEWEST_FIRST = events.c.at.desc(), events.c.id.desc()


def _stored(day: date, moment: time) -> str:
    """Of this PC's day. Windows knows no time zone before 1970."""
    local = datetime.combine(min(max(day, date(1971, 1, 1)), date(2999, 1, 1)), moment)
    return local.astimezone(UTC).isoformat(timespec="microseconds")


def _person(who: str) -> str:
    """Releases up to 0.2.1 wrote the system's account after the typed name."""
    return re.sub(r" \([^()]*\)$", "", who)


class Trail:
    """`hidden` names the fields whose values the reader may neither see nor search."""

    def __init__(self, database: Database, hidden: Collection[str] = ()) -> None:
        self._database, self._hidden = database, stored_forms(*hidden)

    def _distinct(self, column: sa.Column[str]) -> list[str]:
        """Hops along the index, which SQLite's DISTINCT would read whole."""
        found, least = list[str](), sa.select(sa.func.min(column))
        with self._database.reading() as connection:
            while value := connection.scalar(least.where(column > (found[-1] if found else ""))):
                found.append(value)
        return found

    def people(self) -> list[str]:
        return sorted(set(map(_person, self._distinct(events.c.who))), key=str.casefold)

    def actions(self) -> list[str]:
        return sorted(set(map(action_from, self._distinct(events.c.action))))

    def _conditions(self, wanted: TrailFilter) -> Iterator[sa.ColumnElement[bool]]:
        if wanted.since:
            yield events.c.at >= _stored(wanted.since, time.min)
        if wanted.until:
            yield events.c.at <= _stored(wanted.until, time.max)
        if wanted.patient_id:
            yield concerning(wanted.patient_id)

    def _forms(self, wanted: TrailFilter) -> list[sa.ColumnElement[bool]]:
        """Each stored form of the person and the action. Alone, each follows an index in order."""
        people: list[Any] = [sa.true()]
        actions: list[Any] = [sa.true()]
        if wanted.who:
            names = self._distinct(events.c.who)
            people = [events.c.who == who for who in names if wanted.who in (who, _person(who))]
        if wanted.action:
            actions = [events.c.action == action for action in stored_forms(wanted.action)]
        return [sa.and_(*pair) for pair in product(people, actions)]

    def _holding(self, text: str, connection: sa.Connection) -> sa.Select[Any]:
        """The ids of the events that have the text in a value, or in a field's name."""
        # SQLite's LIKE ignores case by itself, and is twice as quick without lower().
        like = "contains" if connection.dialect.name == "sqlite" else "icontains"
        columns = changes.c.what, changes.c.old, changes.c.new
        titles = [p.title for p in PARTICULARS.values() if text.casefold() in p.title.casefold()]
        holds = [getattr(column, like)(text, autoescape=True) for column in columns]
        return sa.select(changes.c.event_id).where(
            sa.or_(*holds, changes.c.what.in_(stored_forms(*titles))),
            changes.c.what.not_in(self._hidden),
        )

    def page(self, wanted: TrailFilter, size: int, after: Event | None = None) -> list[Event]:
        def newest(count: int) -> list[str]:
            found = (connection.execute(query.where(form).limit(count)).all() for form in forms)
            return [row.id for row in sorted(chain(*found), key=tuple, reverse=True)[:count]]

        query = sa.select(events.c.at, events.c.id).where(*self._conditions(wanted))
        query, forms = query.order_by(*_NEWEST_FIRST), self._forms(wanted)
        if after:
            at = after.at.isoformat(timespec="microseconds")
            query = query.where(events.c.at <= at, (events.c.at < at) | (events.c.id < after.id))
        with self._database.reading() as connection:
            if not wanted.text:
                return self._events(connection, newest(size))
            # A common text soon fills the page. A rare one is found by one pass over all values.
            holding, ids = self._holding(wanted.text, connection), list[str]()
            recent = newest(_RECENT)
            for part in batched(recent, MOST_VARIABLES, strict=False):
                found = set(connection.scalars(holding.where(changes.c.event_id.in_(part))))
                ids += [each for each in part if each in found]
            if len(ids) < size and len(recent) == _RECENT:
                query = query.where(sa.or_(*forms), events.c.id.in_(holding))
                ids = [row.id for row in connection.execute(query.limit(size))]
            return self._events(connection, ids[:size])

    def all(self, wanted: TrailFilter, at_once: int = 20_000) -> Iterator[Event]:
        page = self.page(wanted, at_once)
        yield from page
        while len(page) == at_once:
            yield from (page := self.page(wanted, at_once, page[-1]))

    def _events(self, connection: sa.Connection, ids: Sequence[str]) -> list[Event]:
        with_code = sa.select(events, patients.c.study_code).outerjoin(
            patients, patients.c.id == events.c.patient_id
        )
        rows, changed = dict[str, sa.Row[Any]](), defaultdict(list)
        for part in batched(ids, MOST_VARIABLES, strict=False):
            rows |= {r.id: r for r in connection.execute(with_code.where(events.c.id.in_(part)))}
            theirs = changes.select().where(changes.c.event_id.in_(part))
            for row in connection.execute(theirs.order_by(changes.c.place)):
                changed[row.event_id].append(row)
        return [self._event(rows[each], changed[each]) for each in ids]

    def _event(self, row: sa.Row[Any], changed: list[sa.Row[Any]]) -> Event:
        # One mark stands for all that is hidden: that a stage was entered would tell enough.
        shown = [each for each in changed if not row.patient_id or each.what not in self._hidden]
        values = [Change(from_stored(c.what), from_text(c.old), from_text(c.new)) for c in shown]
        return Event(
            datetime.fromisoformat(row.at),
            row.who,
            row.station,
            action_from(row.action),
            (*values, *[_HIDDEN] * (len(shown) < len(changed))),
            row.study_code or (Message("audit.patient_gone") if row.patient_id else ""),
            row.id,
        )
