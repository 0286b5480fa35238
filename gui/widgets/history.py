"""Events of the audit trail, a row for each changed value."""

from engine.base.text import tidy
from engine.records.entries import Change, Event
from gui.widgets.table import Rows


class History(Rows):
    def __init__(self) -> None:
        super().__init__("When", "Who", "Station", "Event", "What", "Before", "After")

    def show_events(self, events: list[Event]) -> None:
        rows = []
        for event in events:
            head = [
                f"{event.at.astimezone():%Y-%m-%d %H:%M}",
                event.who,
                event.station,
                event.action,
            ]
            for change in event.changes or [Change("", "", "")]:
                rows.append([*head, change.what, tidy(change.old), tidy(change.new)])
                head = [""] * len(head)
        self.fill(rows, lambda cells: cells)
