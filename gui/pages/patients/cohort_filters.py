"""The form of a cohort's filters."""

from collections.abc import Callable, Mapping
from datetime import date
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QFrame, QLineEdit, QWidget

from device.errors import UserError
from device.messages import Message
from engine.base.dates import read_date
from engine.lab.cohort import Cohort
from engine.lab.cohorts import CohortSummary
from engine.lab.criteria import Attribute, Criterion
from gui.widgets.buttons import button
from gui.widgets.inputs import Choice, MultiChoice
from gui.widgets.labels import label
from gui.widgets.layouts import STRETCH, column, form, row

_ALL = Message("patients.cohort.all_diagnoses")


def day_in(field: QLineEdit) -> date | None:
    try:
        return read_date(text) if (text := field.text().strip()) else None
    except ValueError as error:
        raise UserError(error.args[0]) from error


class _KeyedChoice(Choice):
    """Of any keys, whatever their titles. One that is chosen stays on offer."""

    def __init__(self, edited: Callable[[], object]) -> None:
        super().__init__(edited)
        self._titles: dict[Any, str] = {}

    @property
    def key(self) -> Any:
        return None if self.value is None else list(self._titles)[int(self.value)]

    def offer_keys(self, titles: Mapping[Any, str], nothing: str) -> None:
        key = self.key
        kept = {} if key is None or key in titles else {key: self._titles[key]}
        self._titles = {**titles, **kept}
        chosen = None if key is None else str(list(self._titles).index(key))
        self.offer(
            {str(n): title for n, title in enumerate(self._titles.values())}, chosen, nothing
        )
        self.setToolTip(self.currentText())


class CriterionRow(QFrame):
    """A range for a number or a date, ticks for a few values, and otherwise a text to find."""

    def __init__(
        self, attribute: Attribute, choices: dict[str, str], filters: CohortFilters
    ) -> None:
        super().__init__()
        self._attribute, self._choices = attribute, choices
        hint = Message("patients.date_hint") if attribute.kind is date else ""
        self.low = QLineEdit(self, placeholderText=hint or Message("patients.cohort.at_least"))
        self.high = QLineEdit(self, placeholderText=hint or Message("patients.cohort.at_most"))
        self.text = QLineEdit(self, placeholderText=Message("patients.cohort.contains"))
        self.ticks = MultiChoice(_ALL)
        self.ticks.offer(list(choices), ())
        for field in (self.low, self.high, self.text):
            field.editingFinished.connect(filters.edited)
        self.ticks.edited.connect(filters.edited)
        self.remove = button(
            Message("patients.cohort.remove"), lambda: filters.remove(self), "link"
        )
        self.remove.setAutoDefault(False)
        heading = row(name := label(attribute.title, wrap=True), self.remove, grow=name)
        self.setLayout(column(heading, row(self.low, self.high, self.ticks, self.text), spacing=2))
        wanted: list[QWidget] = [self.ticks if choices else self.text]
        wanted = [self.low, self.high] if attribute.is_ordered else wanted
        for part in {self.low, self.high, self.ticks, self.text}.difference(wanted):
            part.hide()
        self.setFocusProxy(wanted[0])

    def criterion(self) -> Criterion:
        if self._attribute.is_ordered:
            return self._attribute.between(self.low.text(), self.high.text())
        among = tuple(self._choices[title] for title in self.ticks.ticked)
        return Criterion(self._attribute, among, self.text.text())


class CohortFilters(QWidget):
    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._diagnoses: list[str] = []
        self._attributes: dict[Attribute, dict[str, str]] = {}
        self.rows: list[CriterionRow] = []
        self.diagnoses = MultiChoice(_ALL)
        self.instrument, self.setup, self.source, self.test_set = (
            _KeyedChoice(self.edited.emit) for _ in range(4)
        )
        self.since, self.until = (
            QLineEdit(placeholderText=Message("patients.date_hint")) for _ in range(2)
        )
        self.treated = QCheckBox(Message("patients.cohort.include_treated"))
        self.add = _KeyedChoice(self._add)
        self._form = form(
            {
                Message("patients.cohort.diagnoses"): self.diagnoses,
                Message("patients.cohort.since"): self.since,
                Message("patients.cohort.until"): self.until,
                Message("patients.cohort.instrument"): self.instrument,
                Message("patients.cohort.setup"): self.setup,
                Message("patients.cohort.source"): self.source,
                Message("patients.cohort.test_set"): self.test_set,
            }
        )
        self._rows = column()
        self.setLayout(column(self._form, self.treated, self._rows, self.add, STRETCH))
        for signal in (
            self.diagnoses.edited, self.since.editingFinished, self.until.editingFinished,
            self.treated.toggled,
        ):  # fmt: skip
            signal.connect(self.edited)

    def cohort(self) -> Cohort:
        """Raises UserError for what cannot be read."""
        ticked = self.diagnoses.ticked
        return Cohort(
            ticked if len(ticked) < len(self._diagnoses) else (), day_in(self.since),
            day_in(self.until), self.treated.isChecked(), self.instrument.key, self.setup.key,
            self.source.key or "", self.test_set.key or "",
            tuple(each.criterion() for each in self.rows),
        )  # fmt: skip

    def offer(self, summary: CohortSummary, cohort: Cohort) -> None:
        """A filter shows only where there is something to choose."""
        offer = summary.offer
        self._diagnoses, self._attributes = offer.diagnoses, offer.attributes
        self.diagnoses.offer(offer.diagnoses, cohort.diagnoses or offer.diagnoses)
        for field, titles, nothing, fewest in (
            (self.instrument, offer.instruments, _ALL, 2),
            (self.setup, summary.selection.setups, Message("patients.cohort.commonest"), 2),
            (self.source, offer.sources, _ALL, 3),  # one import alone gives two
            (self.test_set, offer.test_sets, Message("patients.cohort.with_opened"), 1),
        ):
            field.offer_keys(titles, nothing)
            self._form.setRowVisible(field, len(titles) >= fewest or field.key is not None)
        names = {attribute: attribute.title for attribute in offer.attributes}
        self.add.offer_keys(names, Message("patients.cohort.add_filter"))

    def _add(self) -> None:
        if attribute := self.add.key:
            self.add.setCurrentIndex(0)
            self.rows.append(new := CriterionRow(attribute, self._attributes[attribute], self))
            self._rows.addWidget(new)
            new.setFocus()

    def remove(self, criterion: CriterionRow) -> None:
        self.rows.remove(criterion)
        criterion.hide()
        criterion.deleteLater()
        self.edited.emit()
