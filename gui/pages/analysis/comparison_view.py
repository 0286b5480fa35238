"""Several finished studies side by side."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QTabBar, QWidget

from device.messages import Message
from engine.base.saving import csv_text, write_csv
from engine.reports.study_tables import comparison_table, measure_title
from engine.studies.comparison import MEASURES, Comparison
from engine.studies.listing import FROM_RECORDS
from gui.jobs import Job
from gui.plots.canvas import Canvas
from gui.plots.comparison import draw_comparison
from gui.plots.export import save_figure
from gui.reports.comparison import write_comparison_report
from gui.session import Session
from gui.widgets.banner import Banner
from gui.widgets.buttons import button
from gui.widgets.labels import label
from gui.widgets.layouts import STRETCH, card, column, even_row, row
from gui.widgets.table import Rows

_KINDS = Message("analysis.filter.comparison")


class ComparisonView(QWidget):
    def __init__(self, session: Session, leave: Callable[[], object]) -> None:
        super().__init__()
        self._session = session
        self._comparison: Comparison | None = None
        self.banner, self.table, self.canvas = Banner(), Rows(), Canvas()
        self.job = Job(self, self.banner.error)
        self._tabs = QTabBar(drawBase=False, expanding=False)
        for figure in MEASURES:
            self._tabs.setTabData(self._tabs.addTab(measure_title(figure)), figure)
        self._tabs.currentChanged.connect(self._show_table)
        self.export = button(Message("analysis.comparison.export"), self._export)
        back = button(Message("analysis.back"), leave, "link")
        title = label(Message("analysis.comparison.title"), "title")
        heading = row(back, 6, title, STRETCH, self.export)
        body = even_row(column(self._tabs, self.table), self.canvas, spacing=16)
        self.setLayout(column(self.banner, card(column(heading, body, grow=body))))

    def show_comparison(self, comparison: Comparison) -> None:
        self._comparison = comparison
        self.banner.clear()
        draw_comparison(self.canvas, comparison)
        self._show_table()

    def _show_table(self) -> None:
        if self._comparison:
            figure = self._tabs.tabData(self._tabs.currentIndex())
            self.table.show_table(*comparison_table(self._comparison, figure))

    def _export(self) -> None:
        def audit(path: Path) -> None:
            if any(summary.study.source == FROM_RECORDS for summary in summaries):
                session.lab.hand_over.note_summary(Message("analysis.comparison.title"), path)

        assert self._comparison
        session, summaries = self._session, self._comparison.summaries.values()
        title, name = Message("analysis.export.title"), Message("analysis.file_name.comparison")
        if path := session.files.ask_new_file(self, title, name, _KINDS):
            self.job.start(
                lambda _: audit(path), lambda _: self.banner.report_saving(path, self._write)
            )

    def _write(self, path: Path) -> None:
        comparison = self._comparison
        assert comparison
        if path.suffix.lower() == ".csv":
            write_csv(path, csv_text(comparison.rows()))
        elif path.suffix.lower() in (".png", ".svg"):
            save_figure(lambda canvas: draw_comparison(canvas, comparison), path)
        else:
            write_comparison_report(path, comparison)
