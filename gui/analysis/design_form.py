"""Methods and validation, with the expert settings folded away."""

from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QFormLayout, QGridLayout, QLineEdit, QWidget

from device.errors import UserError
from engine.datasets.dataset import Dataset
from engine.studies.design import Design
from engine.studies.names import CLASSIFIER_TITLES, FEATURE_TITLES
from engine.studies.settings import MAX_BUDGET, SETTINGS, Settings, parse_settings
from engine.studies.splits import MAX_SPLITS, Scheme, Validation
from engine.studies.workers import core_count
from gui.analysis.inputs import Choice, form, number
from gui.session import Session
from gui.widgets import button, column, holder, label, row, show_text

DATA_FILES = "Data (*.zip *.csv *.tsv *.txt *.xlsx *.xls *.ods *.gz);;All files (*)"
_SCHEMES = {
    Scheme.RANDOM: "Random 7:2:1 splits",
    Scheme.FOLDS: "K-fold, in file order",
    Scheme.COLUMN: "Hold out by a column",
    Scheme.SECOND_DATASET: "Test on a second dataset",
}


def _boxes(titles: dict[str, str], per_row: int) -> tuple[dict[str, QCheckBox], QGridLayout]:
    boxes, grid = {}, QGridLayout()
    grid.setSpacing(3)
    for place, (name, title) in enumerate(titles.items()):
        boxes[name] = QCheckBox(title)
        boxes[name].setChecked(True)
        grid.addWidget(boxes[name], place // per_row, place % per_row)
    return boxes, grid


class DesignForm(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.second: Path | None = None
        self.features, feature_grid = _boxes(FEATURE_TITLES, 4)
        self.classifiers, classifier_grid = _boxes(CLASSIFIER_TITLES, 4)
        self.scheme, self.column = Choice(self._show_scheme), Choice()
        self.scheme.offer(_SCHEMES, Scheme.RANDOM, title=lambda scheme: _SCHEMES[Scheme(scheme)])
        self.splits, self.folds = (
            number(1, MAX_SPLITS, Validation().count),
            number(2, MAX_SPLITS, 5),
        )
        self._second_name = label(role="muted", wrap=True)
        second = row(
            button("Folder…", self._ask_second_folder), button("File…", self._ask_second_file)
        )
        self._scheme_fields: dict[Scheme, QWidget] = {
            Scheme.RANDOM: self.splits,
            Scheme.FOLDS: self.folds,
            Scheme.COLUMN: self.column,
            Scheme.SECOND_DATASET: holder(column(second, self._second_name, spacing=2)),
        }
        titles = ("Splits", "Folds", "Column", "Test data")
        self._validation = form(
            {"Scheme": self.scheme, **dict(zip(titles, self._scheme_fields.values(), strict=True))}
        )
        self._unfold = button("", self._toggle_expert, "link")
        self._expert = holder(self._expert_form())
        self.setLayout(
            column(
                label("FEATURES", "caption"), feature_grid, 4,
                label("CLASSIFIERS", "caption"), classifier_grid, 4,
                label("VALIDATION, ALWAYS BY SUBJECT", "caption"), self._validation, 2,
                self._unfold, self._expert, spacing=6,
            )
        )  # fmt: skip
        self._toggle_expert()
        self._show_scheme()

    def _expert_form(self) -> QFormLayout:
        self.seed, self.cores = (
            number(0, 2**31 - 1, 0),
            number(1, min(core_count(), 61), core_count()),
        )
        self.budget = number(1, MAX_BUDGET, 1, " settings tried")
        self.budget.setSpecialValueText("Off")
        self.budget.setToolTip(
            "Settings to try from the paper's Table A1, inside each training part"
        )
        self.settings = {name: QLineEdit() for name in SETTINGS}
        for name, field in self.settings.items():
            field.setToolTip(
                f"{SETTINGS[name].meaning}. It is {SETTINGS[name].describe_allowed()}."
            )
        return form(
            {"Seed": self.seed, "Cores": self.cores, "Search": self.budget, **self.settings}
        )

    def _toggle_expert(self) -> None:
        self._expert.setHidden(not self._expert.isHidden())
        self._unfold.setText(f"{'▸' if self._expert.isHidden() else '▾'} Expert settings")

    def _show_scheme(self) -> None:
        for scheme, field in self._scheme_fields.items():
            self._validation.setRowVisible(field, scheme == self.scheme.value)
        show_text(self._second_name, self.second.name if self.second else None)

    def _ask_second_folder(self) -> None:
        self.second = self._session.ask_folder(self, "The dataset to test on") or self.second
        self._show_scheme()

    def _ask_second_file(self) -> None:
        self.second = (
            self._session.ask_file(self, "The dataset to test on", DATA_FILES) or self.second
        )
        self._show_scheme()

    def adapt_to(self, dataset: Dataset, defaults: Settings) -> None:
        self.features["gru-ae"].setEnabled(dataset.grid is not None)
        fixed = (dataset.label_column, dataset.subject_column)
        self.column.offer(
            [c for c in dataset.metadata_columns if c not in fixed], self.column.value
        )
        layout = self._expert.layout()
        assert isinstance(layout, QFormLayout)
        for name, field in self.settings.items():
            layout.setRowVisible(field, name in defaults)
            field.setPlaceholderText(str(defaults.get(name)).lower())

    def design(self) -> Design:
        methods = tuple(
            f"{features}+{classifier}"
            for features, first in self.features.items()
            for classifier, second in self.classifiers.items()
            if first.isChecked() and first.isEnabled() and second.isChecked()
        )
        if not methods:
            raise UserError("Tick at least one kind of features and one classifier.")
        scheme = Scheme(self.scheme.value or "")
        if scheme is Scheme.COLUMN and not self.column.value:
            raise UserError("These data have no column to hold out by. Choose another scheme.")
        if scheme is Scheme.SECOND_DATASET and not self.second:
            raise UserError("Choose the dataset to test on.")
        validation = {
            Scheme.RANDOM: Validation(scheme, self.splits.value()),
            Scheme.FOLDS: Validation(scheme, self.folds.value()),
            Scheme.COLUMN: Validation(scheme, 0, self.column.value),
        }.get(scheme, Validation(scheme, 1))
        typed = (
            f"{name}={field.text()}"
            for name, field in self.settings.items()
            if field.text().strip()
        )
        return Design(
            methods, validation, parse_settings(typed), self.seed.value(), self.budget.value()
        )
