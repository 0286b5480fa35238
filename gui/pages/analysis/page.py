"""The Analysis page: from a start view, through the set-up, to a study."""

from pathlib import Path

from PySide6.QtGui import QDragEnterEvent, QDropEvent, QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from device.messages import Message
from engine.base.dates import to_the_minute
from engine.datasets.io.files import STUDY_FILE
from engine.lab.cohort import Cohort
from engine.lab.simulated_cohort import CANCERS, CONTROLS, demo_cohort
from engine.lab.studies import in_data_folder, reopen
from engine.records.entries import Role
from engine.studies.comparison import Comparison, compare
from engine.studies.listing import StudyEntry, source_title
from engine.studies.study import Study
from engine.studies.workers import Workers
from gui.jobs import Job
from gui.pages.analysis.comparison_view import ComparisonView
from gui.pages.analysis.file_filters import DATA_FILES
from gui.pages.analysis.scoring_view import ScoringView
from gui.pages.analysis.setup import Setup
from gui.pages.analysis.study_view import StudyView
from gui.session import Session
from gui.widgets.banner import Banner
from gui.widgets.buttons import button
from gui.widgets.labels import label
from gui.widgets.layouts import STRETCH, card, column, holder, lay_out_page, row
from gui.widgets.placeholder import Placeholder
from gui.widgets.table import Rows


def _cells(study: StudyEntry) -> list[str]:
    done, total = study.splits_done, study.split_count
    code = "finished" if done == total else "stopped"
    state = Message(f"analysis.list.{code}", done=done, total=total)
    return [to_the_minute(study.created_at), source_title(study.source), str(study.methods), state]


class AnalysisPage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__(acceptDrops=True)
        self._session = session
        self.banner = Banner()
        self._listing, self._opening = Job(self, self.banner.error), Job(self, self.banner.error)
        self.studies = Rows(
            Message("analysis.list.begun"),
            Message("analysis.list.data"),
            Message("analysis.list.methods"),
            Message("analysis.list.state"),
        )
        self._views = QStackedWidget()
        self._start = self._start_view()
        self._before_study: QWidget = self._start
        self.setup = Setup(session, lambda: self._go_to(self._start))
        self.study_view = StudyView(session, lambda: self._go_to(self._before_study))
        self.comparison = ComparisonView(session, lambda: self._go_to(self._start))
        self.scoring = ScoringView(session, lambda: self._go_to(self._start))
        for view in (self._start, self.setup, self.study_view, self.comparison, self.scoring):
            self._views.addWidget(view)
        lay_out_page(self, column(self.banner, self._views, grow=self._views))
        self.setup.begun.connect(self._begin)
        self.studies.activated.connect(self._open_selected)

    def _start_view(self) -> QWidget:
        session, files = self._session, self._session.files
        asking = Message("analysis.start.data_to_analyse")
        folder = button(
            Message("analysis.start.choose_folder"),
            lambda: self.open_path(files.ask_folder(self, asking)),
            "primary",
        )
        file = button(
            Message("analysis.start.choose_file"),
            lambda: self.open_path(files.ask_file(self, asking, DATA_FILES)),
        )
        self.from_records = button(
            Message("analysis.start.from_records"), session.cohort_wanted.emit
        )
        session.restrict(self.from_records, Role.INVESTIGATOR)
        self.studies.setSelectionMode(Rows.SelectionMode.ExtendedSelection)
        self.side_by_side = button(Message("analysis.start.side_by_side"), self._compare_selected)
        self.side_by_side.setToolTip(Message("analysis.start.side_by_side_tip"))
        self.studies.selectionModel().selectionChanged.connect(
            lambda: self.side_by_side.setEnabled(len(self.studies.selected()) > 1)
        )
        score = button(
            Message("analysis.start.apply_model"), lambda: self._go_to(self.scoring), "link"
        )
        simulate = button(Message("analysis.start.simulate"), self._simulate, "link")
        self.open = button(Message("analysis.list.open"), self._open_selected)
        caption = label(Message("analysis.list.caption"), "caption")
        self._earlier = card(
            column(caption, self.studies, row(STRETCH, self.side_by_side, self.open))
        )
        self._earlier.setFixedWidth(480)
        self._earlier.hide()
        title, hint = Message("analysis.start.title"), Message("analysis.start.hint")
        welcome = Placeholder(title, hint, folder, file, self.from_records)
        links = row(STRETCH, score, *[simulate] * session.home.demo, STRETCH, spacing=24)
        return holder(row(card(column(welcome, links)), self._earlier, spacing=12))

    def showEvent(self, event: QShowEvent) -> None:
        self._go_to(self._views.currentWidget() or self._start)

    def _go_to(self, view: QWidget) -> None:
        def show(studies: list[StudyEntry]) -> None:
            self._earlier.setVisible(bool(studies))
            self.studies.fill(studies, _cells)
            self.studies.choose()

        self.banner.clear()
        self._views.setCurrentWidget(view)
        if view is self._start:
            self._listing.start(lambda _: in_data_folder(self._session.lab.connection), show)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        if self._views.currentWidget() is self.scoring:
            self.scoring.score(paths)
        elif len(paths) > 1:
            self.banner.tell(Message("analysis.drop_one_thing"), "warn")
        else:
            self.open_path(paths[0])

    def open_path(self, path: Path | None) -> None:
        if path is None:
            return
        folder = path.parent if path.name == STUDY_FILE else path
        if (folder / STUDY_FILE).exists() and not self._is_busy():
            self._opening.start(
                lambda _: reopen(self._session.lab.connection, folder), self._reopen
            )
        else:
            self.open_source(path)

    def open_source(self, source: Path | Cohort) -> None:
        if not self._is_busy():
            self._opening.disown()
            self._go_to(self.setup)
            self.setup.open_source(source)

    def _is_busy(self) -> bool:
        if busy := self.study_view.job.running:
            self.banner.tell(Message("analysis.study_is_running"), "warn")
        return busy

    def _open_selected(self) -> None:
        if study := self.studies.current():
            self.open_path(study.folder)

    def _compare_selected(self) -> None:
        def show(comparison: Comparison) -> None:
            self._go_to(self.comparison)
            self.comparison.show_comparison(comparison)

        folders = [study.folder for study in reversed(self.studies.selected())]
        self._opening.start(lambda _: compare(folders), show)

    def _reopen(self, study: Study) -> None:
        self._before_study = self._start
        self._go_to(self.study_view)
        self.study_view.show_study(study)

    def _begin(self, study: Study, workers: Workers) -> None:
        self._before_study = self.setup
        self._go_to(self.study_view)
        self.study_view.show_study(study, workers, run=True)

    def _simulate(self) -> None:
        if not self._opening.running:
            self.banner.tell(Message("analysis.simulating", count=CANCERS + CONTROLS))
            self._opening.start(lambda _: demo_cohort(self._session.home), self.open_path)
