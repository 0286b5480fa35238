"""A study's results, in tabs. Only the tab in view is drawn."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QStackedWidget, QTabBar, QWidget

from device.messages import Message, paragraphs, sentences
from engine.checks.check import verdict
from engine.datasets.overview import Overview
from engine.methods.registry import method_title
from engine.reports.methods_section import methods_section
from engine.reports.study import figure_names, figure_title
from engine.reports.study_tables import class_table, error_table, summary_table
from engine.studies.panels import panels
from engine.studies.summary import Summary
from gui.pages.analysis.biomarkers import Biomarkers
from gui.pages.analysis.checks_tab import ChecksTab
from gui.pages.analysis.sample_browser import SampleBrowser
from gui.plots.canvas import Canvas
from gui.plots.export import Draw
from gui.plots.study_figures import FIGURES
from gui.widgets.banner import Banner
from gui.widgets.inputs import Choice
from gui.widgets.labels import label
from gui.widgets.layouts import STRETCH, column, holder, row, scrolling
from gui.widgets.table import Rows

_TABS = (
    "summary", "checks", "comparison", "over_time", "biomarkers", "overlap", "panel_size",
    "classifiers", "ranks", "sweeps", "roc", "confusion", "classes", "errors", "reliance",
    "map", "loss", "reconstruction", "methods",
)  # fmt: skip
_FIGURES = {figure.key: figure for figure in FIGURES}


def _title(tab: str) -> str:
    return figure_title(tab) if tab in _FIGURES else Message(f"analysis.tab.{tab}")


class Results(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._shown: tuple[Summary, Overview] | None = None
        self.tabs = QTabBar(drawBase=False, expanding=False)
        for tab in _TABS:
            self.tabs.setTabData(self.tabs.addTab(_title(tab)), tab)
        self.methods = Choice(self._refresh)
        self.methods.setFixedWidth(190)
        self.tabs.setFixedHeight(34)
        self.table, self.classes, self.canvas = Rows(), Rows(), Canvas()
        self.errors, self.biomarkers, self.checks = SampleBrowser(380), Biomarkers(), ChecksTab()
        self.headline = Banner(lasting=True)
        self.checks.checked.connect(self._show_headline)
        self.intervals = QCheckBox(Message("analysis.results.intervals"))
        self.text = label(wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.text.setMaximumWidth(860)
        self._views: dict[str, tuple[QWidget, Callable[[Summary, Overview], None]]] = {
            "summary": (
                holder(column(self.headline, self.table, self.intervals)),
                self._show_table,
            ),
            "checks": (self.checks, lambda s, _: self.checks.show_method(s, self.method)),
            "biomarkers": (self.biomarkers, self._show_biomarkers),
            "classes": (self.classes, self._show_classes),
            "errors": (self.errors, self._show_errors),
            "methods": (scrolling(holder(column(self.text, STRETCH), 8)), self._show_text),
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
        available = figure_names(summary, self.method)
        visible = {tab: tab in available for tab in _FIGURES} | {
            "biomarkers": bool(panels(summary))
        }
        for tab, wanted in visible.items():
            # A call that changes nothing makes Qt forget to close the gaps.
            if self.tabs.isTabVisible(_TABS.index(tab)) != wanted:
                self.tabs.setTabVisible(_TABS.index(tab), wanted)
        self.intervals.setEnabled(summary.complete)
        self._shown = (summary, curves)
        self.checks.show_method(summary, self.method)
        self._show_headline()
        self._refresh()

    def _show_headline(self) -> None:
        checks, text = self.checks.checks, ""
        if checks:
            best = [check.text for check in checks if check.kind == "comparison"]
            text = sentences(*best, Message("analysis.results.verdict", verdict=verdict(checks)))
        self.headline.tell(text, "warn" if any(check.concern for check in checks) else "")

    def drawing(self) -> tuple[str, Draw] | None:
        """The figure in view, and its title."""
        draw = {"errors": self.errors.draw, "biomarkers": self.biomarkers.draw}.get(self._tab())
        if self._shown and (figure := _FIGURES.get(self._tab())):
            return figure_title(figure.key), figure.of(self._shown[0], self.method)
        return (_title(self._tab()), draw) if draw else None

    def _refresh(self) -> None:
        if not self._shown:
            return
        figure = _FIGURES.get(self._tab())
        self.methods.setVisible(figure.by_method if figure else self._tab() != "methods")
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
        sections = methods_section(summary.study).items()
        self.text.setText(
            paragraphs(
                *(Message("analysis.results.paragraph", heading=h, text=t) for h, t in sections)
            )
        )
