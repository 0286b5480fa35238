"""The form for a study's methods and validation, with the expert settings folded away."""

import re
from itertools import product
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QFormLayout, QGridLayout, QLineEdit, QWidget

from device.errors import UserError
from device.messages import Message
from engine.datasets.dataset import PATIENT_COLUMN, TEST_COLUMN, Dataset, Kind
from engine.methods.options import parse_settings
from engine.methods.preprocessing import SPECTRA_SETTINGS
from engine.methods.registry import SETTINGS
from engine.methods.row import Row
from engine.methods.settings import Settings
from engine.methods.table import CLASSIFIERS, COMMITTEES, FEATURES, SPECTRA_METHODS
from engine.studies.design import MAX_BUDGET, Design, k_fold, usual_validation
from engine.studies.splits import MAX_SPLITS, Scheme, Validation
from engine.studies.time_order import in_time_order
from engine.studies.workers import MOST_WORKERS, Workers, core_count
from gui.pages.analysis.file_filters import DATA_FILES
from gui.session import Session
from gui.widgets.buttons import button
from gui.widgets.collapsible import Collapsible
from gui.widgets.inputs import Choice, number
from gui.widgets.labels import label, show_text
from gui.widgets.layouts import column, form, holder, row

_TIME = re.compile("date|day|month|batch|日期", re.IGNORECASE)
_FAMILIES = {"breath": Message("design.family.breath"), "spectra": Message("design.family.spectra")}
_SCHEMES = {
    Scheme.RANDOM: Message("design.scheme.random"),
    Scheme.SHUFFLED_FOLDS: Message("design.scheme.folds"),
    Scheme.COLUMN: Message("design.scheme.column"),
    Scheme.FORWARD: Message("design.scheme.forward"),
    Scheme.SECOND_DATASET: Message("design.scheme.second_dataset"),
}


def _boxes(rows: dict[str, Row], per_line: int) -> tuple[dict[str, QCheckBox], QGridLayout]:
    """The papers' methods and the committees are ticked."""
    boxes, grid = {}, QGridLayout()
    grid.setSpacing(7)
    for place, (name, method) in enumerate(rows.items()):
        boxes[name] = QCheckBox(method.title)
        boxes[name].setChecked(bool(method.family) or name in COMMITTEES)
        grid.addWidget(boxes[name], *divmod(place, per_line))
    return boxes, grid


class DesignForm(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.second: Path | None = None
        self.features, feature_grid = _boxes(FEATURES, 3)
        self.classifiers, classifier_grid = _boxes(CLASSIFIERS, 4)
        self.own, own_grid = _boxes(COMMITTEES, 4)
        for name, box in self.own.items():
            box.setToolTip(Message(f"methods.hint.{name}"))
        alone = {name: method for name, method in CLASSIFIERS.items() if method.alone}
        self.selectors, selector_grid = _boxes(SPECTRA_METHODS | alone, 3)
        self._shape: object = None
        self.family = Choice(self._show_family)
        self._family_row = holder(form({Message("design.compare"): self.family}))
        self._grids = {
            "breath": holder(
                column(
                    label(Message("design.features"), "muted"),
                    feature_grid,
                    label(Message("design.classifiers"), "muted"),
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
        self.time, self.order = Choice(self._show_order), label(role="muted", wrap=True)
        self._dataset: Dataset | None = None
        self._second_name = label(role="muted", wrap=True)
        second = row(
            button(Message("design.folder"), self._ask_second_folder),
            button(Message("design.file"), self._ask_second_file),
        )
        self._scheme_fields: dict[Scheme, QWidget] = {
            Scheme.RANDOM: self.splits,
            Scheme.SHUFFLED_FOLDS: self.folds,
            Scheme.COLUMN: self.column,
            Scheme.FORWARD: holder(column(self.time, self.order, spacing=2)),
            Scheme.SECOND_DATASET: holder(column(second, self._second_name, spacing=2)),
        }
        titles = (
            Message("design.splits"),
            Message("design.folds"),
            Message("design.column"),
            Message("design.time"),
            Message("design.test_data"),
        )
        self._validation = form(
            {
                Message("design.scheme"): self.scheme,
                **dict(zip(titles, self._scheme_fields.values(), strict=True)),
            }
        )
        self._expert = self._expert_form()
        self.fold = Collapsible(Message("design.expert_settings"), self._expert)
        self.setLayout(
            column(
                label(Message("design.methods"), "caption"), own_grid, self._family_row,
                *self._grids.values(), 4,
                label(Message("design.validation"), "caption"), self._validation, 2,
                self.fold, spacing=6,
            )
        )  # fmt: skip
        self.family.offer(_FAMILIES, "breath")
        self._show_family()

    def _expert_form(self) -> QFormLayout:
        self.seed, self.cores = (
            number(0, 2**31 - 1, 0),
            number(1, min(core_count(), MOST_WORKERS), core_count()),
        )
        self.cluster = QLineEdit(placeholderText=Message("design.cluster_example"))
        self.cluster.setToolTip(Message("design.cluster_hint"))
        self.budget = number(1, MAX_BUDGET, 1, Message("design.budget_suffix"))
        self.budget.setSpecialValueText(Message("design.no_search"))
        self.budget.setToolTip(Message("design.budget_hint"))
        self.settings = {n: QLineEdit() for n, s in SETTINGS.items() if s not in SPECTRA_SETTINGS}
        for name, field in self.settings.items():
            meaning, allowed = SETTINGS[name].meaning, SETTINGS[name].describe_allowed()
            field.setToolTip(Message("design.setting_hint", meaning=meaning, allowed=allowed))
        return form(
            {
                Message("design.seed"): self.seed,
                Message("design.cores"): self.cores,
                Message("design.cluster"): self.cluster,
                Message("design.search"): self.budget,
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
        self._show_order()

    def _show_order(self) -> None:
        """How the column's values were understood, before a study is spent on them."""
        text, title = "", self.time.value
        if self._dataset and title and self.scheme.value == Scheme.FORWARD:
            values = filter(None, (sample.metadata[title] for sample in self._dataset.samples))
            try:
                names = list(in_time_order(values, title))
                text = Message("design.order", first=names[0], last=names[-1])
            except UserError as error:
                text = str(error)
        show_text(self.order, text)

    def _ask_second_folder(self) -> None:
        self.second = (
            self._session.files.ask_folder(self, Message("design.ask_second")) or self.second
        )
        self._show_scheme()

    def _ask_second_file(self) -> None:
        self.second = (
            self._session.files.ask_file(self, Message("design.ask_second"), DATA_FILES)
            or self.second
        )
        self._show_scheme()

    def adapt_to(self, dataset: Dataset, defaults: Settings) -> None:
        for boxes, rows in (self.features, FEATURES), (self.own, COMMITTEES):
            for name, box in boxes.items():
                box.setEnabled(dataset.kind in rows[name].preprocessing)
        self._family_row.setVisible(dataset.grid is None)
        if self._shape != (shape := (dataset.kind, len(dataset.columns) > len(dataset))):
            self._shape = shape
            selecting = dataset.kind is Kind.SPECTRA or shape == (Kind.TABLE, True)
            self.family.setCurrentIndex(int(selecting))
            self._show_family()
        self._offer_columns(dataset)
        for name, field in self.settings.items():
            self._expert.setRowVisible(field, name in defaults)
            field.setPlaceholderText(str(defaults.get(name)).lower())

    def _offer_columns(self, dataset: Dataset) -> None:
        roles = (dataset.label_column, dataset.subject_column, PATIENT_COLUMN, TEST_COLUMN)
        levels = {
            title: len({sample.metadata[title] for sample in dataset.samples})
            for title in dataset.metadata_columns
            if title not in roles
        }
        varying = [title for title, count in levels.items() if count > 1]
        self.column.offer([t for t in varying if levels[t] < len(dataset)], self.column.value)
        chosen = self.time.value if self.time.value in varying else None
        self.time.offer(varying, chosen or next(filter(_TIME.search, varying), None))
        self._dataset = dataset
        self._show_order()

    @property
    def workers(self) -> Workers:
        return self.cluster.text().strip() or self.cores.value()

    def design(self, preprocessing: tuple[str, ...] = ()) -> Design:
        if not (methods := self._methods()):
            raise UserError(Message("design.no_method"))
        scheme = Scheme(self.scheme.value or "")
        if scheme is Scheme.COLUMN and not self.column.value:
            raise UserError(Message("design.no_column"))
        if scheme is Scheme.FORWARD and not self.time.value:
            raise UserError(Message("design.no_time"))
        if scheme is Scheme.SECOND_DATASET and not self.second:
            raise UserError(Message("design.no_second"))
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
            Scheme.FORWARD: Validation(scheme, 0, self.time.value),
        }.get(scheme, Validation(scheme, 1))
        return Design(methods, validation, settings, self.seed.value(), self.budget.value())
