"""A table of audit events, with a row for each changed value."""

from device.messages import Message
from engine.base.dates import to_the_minute
from engine.base.text import tidy
from engine.records.entries import Change, Event
from gui.widgets.table import Rows

_COLUMNS = ("when", "who", "station", "event", "patient", "what", "before", "after")


class History(Rows):
    def __init__(self, of_one_patient: bool = True) -> None:
        super().__init__(*(Message(f"patients.history.{name}") for name in _COLUMNS))
        self.setColumnHidden(_COLUMNS.index("patient"), of_one_patient)

    def show_events(self, events: list[Event]) -> None:
        rows = []
        for event in events:
            head = [to_the_minute(event.at), event.who, event.station, event.action, event.patient]
            for change in event.changes or [Change("", "", "")]:
                rows.append([*head, change.what, tidy(change.old), tidy(change.new)])
                head = [""] * len(head)
        self.fill(rows, lambda cells: cells)
