"""A study's results, in tabs. Only the tab in view is drawn."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QStackedWidget, QTabBar, QWidget

from engine.datasets.overview import Overview
from engine.methods.names import method_title
from engine.reports.study_tables import class_table, error_table, summary_table
from engine.studies.narrative import methods_section
from engine.studies.panels import panels
from engine.studies.summary import Summary
from gui.pages.analysis.biomarkers import Biomarkers
from gui.pages.analysis.browser import SampleBrowser
from gui.pages.analysis.checks_tab import ChecksTab
from gui.plots.canvas import Canvas
from gui.plots.export import Draw
from gui.plots.study_figures import FIGURES, Figure
from gui.widgets.banner import Banner
from gui.widgets.checks_view import verdict
from gui.widgets.inputs import Choice
from gui.widgets.labels import label
from gui.widgets.layouts import STRETCH, column, holder, row, scrolling
from gui.widgets.table import Rows

_TABS = (
    "Summary",
    "Checks",
    "Comparison",
    "Biomarkers",
    "Overlap",
    "Panel size",
    "Classifiers",
    "Ranks",
    "Sweeps",
    "ROC",
    "Confusion",
    "Classes",
    "Errors",
    "Reliance",
    "Map",
    "Loss",
    "Reconstruction",
    "Methods",
)
_FIGURES = {figure.title: figure for figure in FIGURES}


class Results(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._shown: tuple[Summary, Overview] | None = None
        self.tabs = QTabBar(drawBase=False, expanding=False)
        for title in _TABS:
            self.tabs.addTab(title)
        self.methods = Choice(self._refresh)
        self.methods.setFixedWidth(190)
        self.tabs.setFixedHeight(34)
        self.table, self.classes, self.canvas, self.errors = (
            Rows(),
            Rows(),
            Canvas(),
            SampleBrowser(380),
        )
        self.biomarkers, self.checks, self.headline = (
            Biomarkers(),
            ChecksTab(),
            Banner(lasting=True),
        )
        self.checks.checked.connect(self._show_headline)
        self.intervals = QCheckBox("Show 95% intervals instead of ± the spread over splits")
        self.text = label(wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.text.setMaximumWidth(860)
        self._views: dict[str, tuple[QWidget, Callable[[Summary, Overview], None]]] = {
            "Summary": (
                holder(column(self.headline, self.table, self.intervals)),
                self._show_table,
            ),
            "Checks": (
                self.checks,
                lambda summary, _: self.checks.show_method(summary, self.method),
            ),
            "Biomarkers": (
                self.biomarkers,
                self._show_biomarkers,
            ),
            "Classes": (self.classes, self._show_classes),
            "Errors": (self.errors, self._show_errors),
            "Methods": (scrolling(holder(column(self.text, STRETCH), 8)), self._show_text),
        }
        self._stack = QStackedWidget()
        self._stack.addWidget(self.canvas)
        for view, _ in self._views.values():
            self._stack.addWidget(view)
        self.setLayout(column(row(self.tabs, STRETCH, self.methods), self._stack, grow=self._stack))
        self.tabs.currentChanged.connect(self._refresh)
        self.intervals.toggled.connect(self._refresh)
        self.table.chosen.connect(self._choose_method)

    def _choose_method(self, place: int | None) -> None:
        if place is not None:
            self.methods.setCurrentIndex(place)

    @property
    def method(self) -> str:
        return self.methods.value or ""

    def _tab(self) -> str:
        return _TABS[self.tabs.currentIndex()]

    def show_summary(self, summary: Summary, curves: Overview) -> None:
        new = not self._shown or self._shown[0].study.folder != summary.study.folder
        follows_the_best = not self._shown or self.method == self._shown[0].best_method
        self._shown = None
        if new or follows_the_best:
            self.methods.offer(summary.methods, summary.best_method, title=method_title)
        if new:
            self.tabs.setCurrentIndex(0)
        for title, figure in _FIGURES.items():
            self.tabs.setTabVisible(_TABS.index(title), bool(figure.applies(summary, self.method)))
        self.tabs.setTabVisible(_TABS.index("Biomarkers"), bool(panels(summary)))
        self.intervals.setEnabled(summary.complete)
        self._shown = (summary, curves)
        self.checks.show_method(summary, self.method)
        self._show_headline()
        self._refresh()

    def _show_headline(self) -> None:
        checks = self.checks.checks
        best = [check.text for check in checks if check.kind == "comparison"]
        text = (
            " ".join([*best, f"Can I believe this? {verdict(checks)} See Checks."])
            if checks
            else ""
        )
        self.headline.tell(text, "warn" * any(check.concern for check in checks))

    def drawing(self) -> tuple[str, Draw] | None:
        """The figure in view, and its title."""
        if self._tab() == "Errors":
            return "Errors", self.errors.draw
        if self._tab() == "Biomarkers":
            return "Biomarkers", self.biomarkers.draw
        if self._shown and (figure := _FIGURES.get(self._tab())):
            return figure.title, figure.of(self._shown[0], self.method)
        return None

    def _refresh(self) -> None:
        if not self._shown:
            return
        figure: Figure | None = _FIGURES.get(self._tab())
        self.methods.setVisible(figure.by_method if figure else self._tab() != "Methods")
        if figure:
            self._stack.setCurrentWidget(self.canvas)
            self.canvas.clear()
            figure.draw(self.canvas, self._shown[0], self.method)
        else:
            view, show = self._views[self._tab()]
            self._stack.setCurrentWidget(view)
            show(*self._shown)

    def _show_table(self, summary: Summary, _: Overview) -> None:
        self.table.show_table(
            *summary_table(summary, summary.complete and self.intervals.isChecked())
        )
        self.table.setAutoScroll(False)  # a running study must not move what is being read
        self.table.choose(lambda place: place == self.methods.currentIndex())
        self.table.setAutoScroll(True)

    def _show_biomarkers(self, summary: Summary, curves: Overview) -> None:
        self.biomarkers.show_method(summary, curves, self.method)

    def _show_classes(self, summary: Summary, _: Overview) -> None:
        self.classes.show_table(*class_table(summary, self.method))

    def _show_errors(self, summary: Summary, curves: Overview) -> None:
        rows = [error[0] for error in summary.methods[self.method].errors()]
        self.errors.show_samples(
            summary.study.task.dataset, curves, error_table(summary, self.method), rows
        )

    def _show_text(self, summary: Summary, _: Overview) -> None:
        self.text.setText(
            "\n\n".join(
                f"{title}. {text}" for title, text in methods_section(summary.study).items()
            )
        )
