"""The user's corrections to what was read: layout, label, subject, classes and channels."""

from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from device.errors import Question
from device.messages import Message
from engine.base.text import natural_order
from engine.datasets.dataset import Kind
from engine.datasets.io.layout import Layout
from engine.datasets.task import MAX_CLASSES
from engine.lab.cohort import Cohort
from engine.lab.studies import Reading, Request
from gui.pages.analysis.preprocessing_form import PreprocessingForm
from gui.widgets.inputs import Choice, MultiChoice
from gui.widgets.layouts import column, form

_MOST_COLUMNS = 300
LAYOUTS: dict[str, str] = {
    Layout.USUAL: Message("analysis.layout.usual"),
    Layout.TRANSPOSED: Message("analysis.layout.transposed"),
    Layout.SIDE_BY_SIDE: Message("analysis.layout.side_by_side"),
}


class DataForm(QWidget):
    requested = Signal(object)
    """A new `Request`."""

    def __init__(self) -> None:
        super().__init__()
        self._request: Request | None = None
        self._columns: list[str] = []
        self.kind = Choice(
            lambda: self._change_options(kind=self.kind.value and Kind(self.kind.value))
        )
        self.arrangement = Choice(
            lambda: self._change_options(
                layout=self.arrangement.value and Layout(self.arrangement.value),
                label=None, subject=None, channels=None, features=None,
            )
        )  # fmt: skip
        self.label = Choice(lambda: self._change_options(label=self.label.value))
        self.subject = Choice(lambda: self._change_options(subject=self.subject.value))
        self.features = QLineEdit()
        self.features.editingFinished.connect(
            lambda: self._change_options(features=self.features.text().strip() or None)
        )
        self.channels, self.classes = (MultiChoice(Message("analysis.data.none")) for _ in range(2))
        self.positive = MultiChoice(Message("analysis.data.none_chosen"), None)
        self.channels.edited.connect(
            lambda: self._change_options(channels=self.channels.ticked or None)
        )
        self.classes.edited.connect(lambda: self._change(classes=self.classes.ticked, positive=()))
        self.positive.edited.connect(lambda: self._change(positive=self.positive.ticked))
        self._form = form(
            {
                Message("analysis.data.read_as"): self.kind,
                Message("analysis.data.layout"): self.arrangement,
                Message("analysis.data.label"): self.label,
                Message("analysis.data.subject"): self.subject,
                Message("analysis.data.features"): self.features,
                Message("analysis.data.channels"): self.channels,
                Message("analysis.data.classes"): self.classes,
                Message("analysis.data.positive"): self.positive,
            }
        )
        self.preprocessing = PreprocessingForm()
        self.preprocessing.edited.connect(self._change_preprocessing)
        self.setLayout(column(self._form, self.preprocessing))

    def skip_unreadable(self) -> None:
        self._change_options(skip_unreadable=True)

    def _change_preprocessing(self) -> None:
        if self._request:
            averaged = self.preprocessing.replicates.isChecked()
            options = replace(self._request.options, average_replicates=averaged)
            self._change(options=options, preprocessing=self.preprocessing.assignments())

    def _change(self, **changes: object) -> None:
        if self._request and (request := replace(self._request, **changes)) != self._request:  # type: ignore[arg-type]
            self._request = request
            self.requested.emit(request)

    def _change_options(self, **changes: object) -> None:
        if self._request:
            options = replace(self._request.options, **changes)  # type: ignore[arg-type]
            before = self._request.options
            relabelled = (options.label, options.layout) != (before.label, before.layout)
            afresh: dict[str, object] = {"classes": (), "positive": ()} if relabelled else {}
            if (options.kind, options.layout) != (before.kind, before.layout):
                afresh["preprocessing"] = None
            self._change(options=options, **afresh)

    def show_reading(self, reading: Reading) -> None:
        if not self._request or reading.request.source != self._request.source:
            self._columns = []
        self.preprocessing.show_request(reading.request)
        self._request = reading.request
        self._offer_columns(reading)
        self._offer_inputs(reading)
        self._offer_classes(reading)

    def _offer_columns(self, reading: Reading) -> None:
        dataset, options, problem = reading.dataset, reading.request.options, reading.problem
        asked = problem.columns if isinstance(problem, Question) else []
        known = (dataset.metadata_columns if dataset else []) or asked
        # After a wrong answer nothing is read, and the columns must stay on offer to undo it.
        self._columns = list(filter(None, known))[:_MOST_COLUMNS] or self._columns
        code = f"found_as.{dataset.kind}" if dataset and not options.kind else "as_found"
        kinds = {kind: Message(f"analysis.data.kind.{kind}") for kind in Kind}
        self.kind.offer(kinds, options.kind, Message(f"analysis.data.{code}"))
        self.arrangement.offer(LAYOUTS, options.layout, Message("analysis.data.as_found"))
        label = dataset.label_column if dataset else options.label
        subject = dataset.subject_column if dataset else options.subject
        self.label.offer(self._columns, label, "" if label else Message("analysis.data.choose"))
        was_found = subject and not options.subject
        self.subject.offer(
            self._columns, subject, "" if was_found else Message("analysis.data.not_given")
        )
        from_files = not isinstance(reading.request.source, Cohort)
        for field in (self.kind, self.arrangement):
            self._form.setRowVisible(field, from_files)
        for field in (self.label, self.subject):
            self._form.setRowVisible(field, from_files and bool(self._columns))

    def _offer_inputs(self, reading: Reading) -> None:
        """What the methods may see: channels, features, or the preprocessed spectrum."""
        dataset, options = reading.dataset, reading.request.options
        kind, grid = (dataset.kind, dataset.grid) if dataset else (None, None)
        whole = dataset and f"{dataset.columns[0]}:{dataset.columns[-1]}"
        self.features.setPlaceholderText(whole or Message("analysis.data.feature_range"))
        self.features.setText(options.features or "")
        unread_table = kind is None and bool(self._columns)
        self._form.setRowVisible(
            self.features, kind is Kind.TABLE or unread_table or bool(options.features)
        )
        if grid:
            self.channels.offer(
                sorted(grid.sensors + grid.unused_sensors, key=natural_order), grid.sensors
            )
        self._form.setRowVisible(self.channels, bool(grid or options.channels))
        self.preprocessing.setVisible(kind is Kind.SPECTRA or options.average_replicates)

    def _offer_classes(self, reading: Reading) -> None:
        classes = list(reading.dataset.class_counts) if reading.dataset else []
        used = reading.request.classes or classes
        self.classes.offer(classes[: 2 * MAX_CLASSES], used)
        evident = [reading.task.positive or ""] if reading.task else []
        self.positive.single = len(used) == 2
        self.positive.offer(used[:MAX_CLASSES], reading.request.positive or evident)
        self._form.setRowVisible(self.classes, len(classes) > 2)
        self._form.setRowVisible(self.positive, len(classes) > 1)
