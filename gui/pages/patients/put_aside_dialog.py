"""The dialog that puts some of a cohort's patients aside in the locked test set."""

from functools import partial

from PySide6.QtWidgets import QLineEdit, QWidget

from device.errors import UserError
from device.messages import Message, sentences
from engine.lab.cohort import Cohort
from engine.lab.locked_set import Proposal, Rule
from gui.jobs import Job
from gui.pages.patients.cohort_filters import day_in
from gui.session import Session
from gui.widgets.dialog import Dialog
from gui.widgets.inputs import Choice, number
from gui.widgets.labels import label, restyle, show_text
from gui.widgets.layouts import card, column, form
from gui.widgets.table import Rows

_DRAW, _DATE, _FILTER = "draw", "date", "filter"


class PutAsideDialog(Dialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent, Message("patients.aside.title"))
        self._session, self._cohort = session, Cohort()
        self.proposal: Proposal | None = None
        self._proposing = Job(self, self.tell)
        self.how = Choice(self._propose)
        ways = {
            _DRAW: Message("patients.aside.by_draw"),
            _DATE: Message("patients.aside.by_date"),
            _FILTER: Message("patients.aside.by_filter"),
        }
        self.how.offer(ways, _DRAW)
        self.percent, self.seed = number(1, 99, 25, " %"), number(0, 10**9, 0)
        self.since = QLineEdit(placeholderText=Message("patients.date_hint"))
        self._form = form(
            {
                Message("patients.aside.who"): self.how,
                Message("patients.aside.share"): self.percent,
                Message("patients.aside.seed"): self.seed,
                Message("patients.aside.since"): self.since,
            }
        )
        self.table = Rows(
            Message("patients.diagnosis"),
            Message("patients.aside.put_aside"),
            Message("patients.aside.remain"),
        )
        self.notes = label(wrap=True)
        restyle(self.notes, tone="warn")
        rule = Message("patients.aside.rule")
        body = card(column(self.table), 8)
        self.lay_out(520, label(rule, wrap=True), self._form, body, self.notes, grow=body)
        self.setMinimumHeight(480)
        self.confirm.setDefault(False)  # Enter in a field must not do what cannot be undone
        for action in (self.confirm, self.cancel):
            action.setAutoDefault(False)
        for signal in (self.percent.valueChanged, self.seed.valueChanged, self.since.textChanged):
            signal.connect(self._propose)

    def begin(self, cohort: Cohort) -> None:
        self._cohort = cohort
        self.open()
        self._propose()

    def _rule(self) -> Rule | None:
        if self.how.value == _DRAW:
            return Rule(self.percent.value(), self.seed.value())
        if self.how.value == _FILTER:
            return Rule()
        try:
            return Rule(since=day) if (day := day_in(self.since)) else None
        except UserError as error:
            self.tell(str(error), "muted")
            return None

    def _propose(self) -> None:
        for field, way in ((self.percent, _DRAW), (self.seed, _DRAW), (self.since, _DATE)):
            self._form.setRowVisible(field, self.how.value == way)
        self._proposing.disown()
        self.tell("")
        self._show(None)
        if rule := self._rule():
            propose = partial(self._session.lab.locked_set.propose, self._cohort, rule)
            self._proposing.start(propose, self._show)

    def _show(self, proposal: Proposal | None) -> None:
        self.proposal = proposal
        count = len(proposal.patients) if proposal else 0
        self.confirm.setEnabled(count > 0)
        self.confirm.setText(Message("patients.aside.lock", count=count))
        strata = proposal.strata.items() if proposal else ()
        self.table.fill(strata, lambda each: [each[0], *(f"{n:,}" for n in each[1])])
        notes = []
        if proposal and proposal.locked:
            notes.append(Message("patients.aside.joining", count=proposal.locked))
        if proposal and proposal.used:
            notes.append(Message("patients.aside.used", count=proposal.used))
        if proposal and proposal.scored:
            notes.append(Message("patients.aside.scored", count=proposal.scored))
        show_text(self.notes, sentences(*notes))

    def act(self) -> None:
        def done(_: None) -> None:
            self.accept()
            self._session.records_changed.emit()

        if proposal := self.proposal:
            self.run(lambda _: self._session.lab.locked_set.put_aside(proposal), done)
