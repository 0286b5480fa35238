"""The user's corrections to what was read: label, subject, classes and channels."""

from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from device.errors import Question
from engine.datasets.dataset import Kind
from engine.datasets.task import MAX_CLASSES
from engine.words import natural_order
from gui.analysis.inputs import Choice, Ticks
from gui.analysis.preprocessing_form import PreprocessingForm
from gui.analysis.reading import Reading, Request
from gui.widgets import column, form

_MOST_COLUMNS = 300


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
        self.label = Choice(lambda: self._change_options(label=self.label.value))
        self.subject = Choice(lambda: self._change_options(subject=self.subject.value))
        self.features = QLineEdit(placeholderText="first column:last column")
        self.features.editingFinished.connect(
            lambda: self._change_options(features=self.features.text().strip() or None)
        )
        self.channels, self.classes = Ticks("All {}", "None"), Ticks("All {}", "None")
        self.positive = Ticks("", "None chosen")
        self.channels.edited.connect(
            lambda: self._change_options(channels=self.channels.ticked or None)
        )
        self.classes.edited.connect(lambda: self._change(classes=self.classes.ticked, positive=()))
        self.positive.edited.connect(lambda: self._change(positive=self.positive.ticked))
        self._form = form(
            {
                "Read as": self.kind, "Label": self.label, "Subject": self.subject,
                "Features": self.features, "Channels": self.channels,
                "Classes": self.classes, "Positive": self.positive,
            }
        )  # fmt: skip
        self.preprocessing = PreprocessingForm()
        self.preprocessing.edited.connect(self._change_preprocessing)
        self.setLayout(column(self._form, self.preprocessing))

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
            relabelled = options.label != self._request.options.label
            self._change(options=options, **({"classes": (), "positive": ()} if relabelled else {}))

    def show_reading(self, reading: Reading) -> None:
        request, dataset, problem = reading.request, reading.dataset, reading.problem
        if not self._request or request.path != self._request.path:
            self._columns = []
            self.preprocessing.reset()
        self._request, options = request, request.options
        asked = list(problem.columns) if isinstance(problem, Question) else []
        # After a wrong answer nothing is read, and the columns must stay on offer to undo it.
        known = dataset.metadata_columns if dataset and dataset.metadata_columns else asked
        self._columns = list(filter(None, known))[:_MOST_COLUMNS] or self._columns
        label = dataset.label_column if dataset else options.label
        subject = dataset.subject_column if dataset else options.subject
        found = f"As found: {dataset.kind}" if dataset and not options.kind else "As found"
        self.kind.offer(Kind, options.kind, found, str.capitalize)
        self.label.offer(self._columns, label, "" if label else "Choose…")
        self.subject.offer(
            self._columns, subject, "" if subject and not options.subject else "Not given"
        )
        grid = dataset.grid if dataset else None
        evident = (
            f"{dataset.columns[0]}:{dataset.columns[-1]}" if dataset else "first column:last column"
        )
        self.features.setPlaceholderText(evident)
        self.features.setText(options.features or "")
        if grid:
            self.channels.offer(
                sorted(grid.sensors + grid.unused_sensors, key=natural_order), grid.sensors
            )
        spectra = bool(dataset and dataset.kind is Kind.SPECTRA)
        self.preprocessing.setVisible(spectra or options.average_replicates)
        classes = list(dataset.class_counts) if dataset else []
        used = request.classes or classes
        self.classes.offer(classes[: 2 * MAX_CLASSES], used)
        evident_positive = [reading.task.positive or ""] if reading.task else []
        self.positive.single = len(used) == 2
        self.positive.offer(used[:MAX_CLASSES], request.positive or evident_positive)
        one_file = bool(
            asked
            or options.kind
            or options.features
            or (dataset and (not grid or len(dataset) == 1))
        )
        for field, shown in (
            (self.label, bool(self._columns)),
            (self.subject, bool(self._columns)),
            (self.features, one_file and not grid and (not spectra or bool(options.features))),
            (self.channels, bool(grid or options.channels)),
            (self.classes, len(classes) > 2),
            (self.positive, len(classes) > 1),
        ):
            self._form.setRowVisible(field, shown)
