"""Methods and validation, with the expert settings folded away."""

from collections.abc import Container
from itertools import product
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QFormLayout, QGridLayout, QLineEdit, QWidget

from device.errors import UserError
from engine.datasets.dataset import Dataset, Kind
from engine.methods.names import (
    ALL_CLASSIFIER_TITLES,
    ALL_FEATURE_TITLES,
    CLASSIFIER_TITLES,
    FEATURE_TITLES,
    OWN_FEATURE_TITLES,
    OWN_TITLES,
    SPECTRA_TITLES,
)
from engine.methods.settings import (
    MAX_BUDGET,
    SETTINGS,
    SPECTRA_PREPROCESSING,
    Settings,
    parse_settings,
)
from engine.studies.design import Design, k_fold, usual_validation
from engine.studies.splits import MAX_SPLITS, Scheme, Validation
from engine.studies.workers import MOST_WORKERS, Workers, core_count
from gui.pages.analysis.file_filters import DATA_FILES
from gui.session import Session
from gui.widgets.buttons import button
from gui.widgets.fold import Fold
from gui.widgets.inputs import Choice, number
from gui.widgets.labels import label, show_text
from gui.widgets.layouts import column, form, holder, row

_FAMILIES = {"breath": "Features and tree ensembles", "spectra": "Feature selection"}
_SCHEMES = {
    Scheme.RANDOM: "Random 7:2:1 splits",
    Scheme.SHUFFLED_FOLDS: "K-fold",
    Scheme.COLUMN: "Hold out by a column",
    Scheme.SECOND_DATASET: "Test on a second dataset",
}


def _boxes(
    titles: dict[str, str], per_row: int, ticked: Container[str]
) -> tuple[dict[str, QCheckBox], QGridLayout]:
    boxes, grid = {}, QGridLayout()
    grid.setSpacing(7)
    for place, (name, title) in enumerate(titles.items()):
        boxes[name] = QCheckBox(title)
        boxes[name].setChecked(name in ticked)
        grid.addWidget(boxes[name], place // per_row, place % per_row)
    return boxes, grid


class DesignForm(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.second: Path | None = None
        self.features, feature_grid = _boxes(ALL_FEATURE_TITLES, 4, FEATURE_TITLES)
        self.classifiers, classifier_grid = _boxes(ALL_CLASSIFIER_TITLES, 4, CLASSIFIER_TITLES)
        self.own, own_grid = _boxes(OWN_TITLES, 4, OWN_TITLES)
        self.own["auto"].setToolTip("A committee with no settings, whose score is a probability")
        self.own["panel"].setToolTip("At most 20 features")
        self.selectors, selector_grid = _boxes(SPECTRA_TITLES, 3, SPECTRA_TITLES)
        self._shape: object = None
        self.family = Choice(self._show_family)
        self._family_row = holder(form({"Compare": self.family}))
        self._grids = {
            "breath": holder(
                column(
                    label("Features", "muted"),
                    feature_grid,
                    label("Classifiers", "muted"),
                    classifier_grid,
                    spacing=7,
                )
            ),
            "spectra": holder(selector_grid),
        }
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
            Scheme.SHUFFLED_FOLDS: self.folds,
            Scheme.COLUMN: self.column,
            Scheme.SECOND_DATASET: holder(column(second, self._second_name, spacing=2)),
        }
        titles = ("Splits", "Folds", "Column", "Test data")
        self._validation = form(
            {"Scheme": self.scheme, **dict(zip(titles, self._scheme_fields.values(), strict=True))}
        )
        self._expert = self._expert_form()
        self.fold = Fold("Expert settings", self._expert)
        self.setLayout(
            column(
                label("METHODS", "caption"), own_grid, self._family_row,
                *self._grids.values(), 4,
                label("VALIDATION, ALWAYS BY SUBJECT", "caption"), self._validation, 2,
                self.fold, spacing=6,
            )
        )  # fmt: skip
        self.family.offer(_FAMILIES, "breath", title=_FAMILIES.__getitem__)
        self._show_family()

    def _expert_form(self) -> QFormLayout:
        self.seed, self.cores = (
            number(0, 2**31 - 1, 0),
            number(1, min(core_count(), MOST_WORKERS), core_count()),
        )
        self.cluster = QLineEdit(placeholderText="Dask scheduler, as host:8786")
        self.cluster.setToolTip("Its workers get the readings and the classes, and no names")
        self.budget = number(1, MAX_BUDGET, 1, " settings tried")
        self.budget.setSpecialValueText("Off")
        self.budget.setToolTip(
            "Settings to try from the paper's Table A1, inside each training part"
        )
        self.settings = {
            name: QLineEdit() for name in SETTINGS if name not in SPECTRA_PREPROCESSING
        }
        for name, field in self.settings.items():
            field.setToolTip(
                f"{SETTINGS[name].meaning}. It is {SETTINGS[name].describe_allowed()}."
            )
        return form(
            {
                "Seed": self.seed,
                "Cores": self.cores,
                "Cluster": self.cluster,
                "Search": self.budget,
                **self.settings,
            }
        )

    def _show_family(self) -> None:
        """With it comes the validation of its paper."""
        for family, grid in self._grids.items():
            grid.setVisible(family == self.family.value)
        usual = usual_validation(self._methods(), {})
        self.scheme.setCurrentIndex(list(_SCHEMES).index(usual.scheme))
        (self.splits if usual.scheme is Scheme.RANDOM else self.folds).setValue(usual.count)
        self._show_scheme()

    def _methods(self) -> tuple[str, ...]:
        def ticked(boxes: dict[str, QCheckBox]) -> list[str]:
            return [
                name for name, box in boxes.items() if box.isChecked() and box.isEnabledTo(self)
            ]

        pairs = map("+".join, product(ticked(self.features), ticked(self.classifiers)))
        return (
            *ticked(self.own),
            *(ticked(self.selectors) if self.family.value == "spectra" else pairs),
        )

    def _show_scheme(self) -> None:
        for scheme, field in self._scheme_fields.items():
            self._validation.setRowVisible(field, scheme == self.scheme.value)
        show_text(self._second_name, self.second.name if self.second else None)

    def _ask_second_folder(self) -> None:
        self.second = self._session.files.ask_folder(self, "The dataset to test on") or self.second
        self._show_scheme()

    def _ask_second_file(self) -> None:
        self.second = (
            self._session.files.ask_file(self, "The dataset to test on", DATA_FILES) or self.second
        )
        self._show_scheme()

    def adapt_to(self, dataset: Dataset, defaults: Settings) -> None:
        for name in ("gru-ae", *OWN_FEATURE_TITLES):
            self.features[name].setEnabled(dataset.grid is not None)
        self.own["panel"].setEnabled(dataset.grid is None)
        self._family_row.setVisible(dataset.grid is None)
        if self._shape != (shape := (dataset.kind, len(dataset.columns) > len(dataset))):
            self._shape = shape
            selecting = dataset.kind is Kind.SPECTRA or shape == (Kind.TABLE, True)
            self.family.setCurrentIndex(int(selecting))
            self._show_family()
        grouping = [
            title
            for title in dataset.metadata_columns
            if title not in (dataset.label_column, dataset.subject_column)
            and 1 < len({sample.metadata[title] for sample in dataset.samples}) < len(dataset)
        ]
        self.column.offer(grouping, self.column.value)
        for name, field in self.settings.items():
            self._expert.setRowVisible(field, name in defaults)
            field.setPlaceholderText(str(defaults.get(name)).lower())

    @property
    def workers(self) -> Workers:
        return self.cluster.text().strip() or self.cores.value()

    def design(self, preprocessing: tuple[str, ...] = ()) -> Design:
        if not (methods := self._methods()):
            raise UserError("Tick at least one method.")
        scheme = Scheme(self.scheme.value or "")
        if scheme is Scheme.COLUMN and not self.column.value:
            raise UserError("These data have no column to hold out by. Choose another scheme.")
        if scheme is Scheme.SECOND_DATASET and not self.second:
            raise UserError("Choose the dataset to test on.")
        typed = (
            f"{name}={field.text()}"
            for name, field in self.settings.items()
            if field.text().strip() and self._expert.isRowVisible(field)
        )
        settings = parse_settings([*typed, *preprocessing])
        validation = {
            Scheme.RANDOM: Validation(scheme, self.splits.value()),
            Scheme.SHUFFLED_FOLDS: k_fold(self.folds.value(), settings),
            Scheme.COLUMN: Validation(scheme, 0, self.column.value),
        }.get(scheme, Validation(scheme, 1))
        return Design(methods, validation, settings, self.seed.value(), self.budget.value())
