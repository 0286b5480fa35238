"""One patient: their tests, those overlaid, their particulars and their audit trail."""

from datetime import date

from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from device.errors import UserError
from device.recording import Recording
from engine.base.progress import Progress
from engine.base.text import fold
from engine.records.entries import FiledTest
from engine.records.patient import GROUPS, PARTICULARS, Patient, as_text
from gui.jobs import Job
from gui.pages.patients.editor import PatientEditor
from gui.pages.patients.importer import Importer
from gui.pages.patients.tests_view import TestsView
from gui.plots.canvas import Canvas
from gui.plots.overlay import MOST_OVERLAID, draw_overlay
from gui.session import Session
from gui.widgets.banner import Banner
from gui.widgets.buttons import button, menu_button
from gui.widgets.dialog import Ask
from gui.widgets.history import History
from gui.widgets.labels import label
from gui.widgets.layouts import STRETCH, card, column, facts, holder, row, scrolling


def _in_brief(patient: Patient) -> str:
    age = patient.age_on(date.today())
    stated = "age unknown" if patient.age is None else f"{patient.age:g} years as stated"
    parts = [
        (patient.sex or "sex unknown").capitalize(),
        stated if age is None else f"{age} years",
        f"consent {patient.consent or 'unknown'}",
        patient.diagnosis or "no reference diagnosis yet",
    ]
    return " · ".join(parts)


def _particulars(patient: Patient) -> QWidget:
    parts = []
    for title, names in GROUPS.items():
        known = {PARTICULARS[n].title: as_text(getattr(patient, n)) or "–" for n in names}
        parts += [holder(column(label(title.upper(), "caption"), facts(known, 150)), 6)]
    return holder(column(*parts, STRETCH))


class PatientRecord(QWidget):
    def __init__(
        self, session: Session, banner: Banner, editor: PatientEditor, importer: Importer
    ) -> None:
        super().__init__()
        self._session, self._banner = session, banner
        self.patient = Patient("")
        self._listing, self._loading = Job(self, banner.error), Job(self, banner.error)
        self.ask = Ask(self)
        self._title, self._facts = label(role="title", wrap=True), label(role="muted", wrap=True)
        self.tests_view, self.overlay = TestsView(session, banner), Canvas()
        self._particulars, self.history = scrolling(QWidget()), History()
        self.unblind = button("Unblind…", self._unblind)
        self.edit = button("Edit…", lambda: editor.edit(self.patient))
        others = {
            "Import recordings of this patient…": lambda: importer.ask_files(self.patient),
            "Erase this patient…": self.erase,
        }
        self.tabs, self._views = QTabBar(drawBase=False, expanding=False), QStackedWidget()
        views: dict[str, QWidget] = {
            "Tests": self.tests_view,
            "Overlay": self.overlay,
            "Particulars": self._particulars,
            "History": self.history,
        }
        for title, view in views.items():
            self.tabs.addTab(title)
            self._views.addWidget(view)
        self.tabs.currentChanged.connect(self._show_view)
        names = column(self._title, self._facts, spacing=2)
        heading = row(names, self.unblind, self.edit, menu_button("More", others), grow=names)
        self.setLayout(column(card(column(heading, self.tabs, self._views, grow=self._views))))

    def show_patient(self, patient: Patient) -> None:
        def show(tests: list[FiledTest]) -> None:
            self.tests_view.show_tests(tests)
            self.unblind.setVisible(any(r.blinded for test in tests for r in test.results))
            self._show_view()

        if patient.id != self.patient.id:  # nothing of the last patient stands under this name
            self._loading.disown()
            self.tests_view.show_tests(None)
            self.overlay.clear()
            self.history.show_events([])
            self.unblind.hide()
        self.patient = patient
        self._title.setText(patient.title)
        self._facts.setText(_in_brief(patient))
        self._particulars.setWidget(_particulars(patient))
        self._listing.start(lambda _: self._session.records.tests.of(patient), show)

    def _show_view(self) -> None:
        session, patient = self._session, self.patient
        tests = [test for test in self.tests_view.tests.entries if not test.voided]

        def recordings(_: Progress) -> list[tuple[str, Recording]]:
            shown = reversed(tests[:MOST_OVERLAID])
            return [(test.when, session.records.tests.recording(test.id)) for test in shown]

        self._views.setCurrentIndex(self.tabs.currentIndex())
        if self._views.currentWidget() is self.overlay:
            self._loading.start(recordings, lambda named: draw_overlay(self.overlay, named))
        elif self._views.currentWidget() is self.history:
            self._loading.start(
                lambda _: session.records.audit.history(patient.id), self.history.show_events
            )

    def _unblind(self) -> None:
        patient = self.patient
        caution = " There is no reference diagnosis yet, and they could sway it."
        self.ask.begin(
            "Unblind",
            f"Show the results of {patient.title}?" + caution * (not patient.diagnosis),
            lambda reason, _: self._session.records.blinding.unblind(patient, reason),
            lambda _: self._session.records_changed.emit(),
        )

    def erase(self) -> None:
        patient, session = self.patient, self._session

        def work(typed: str, _: Progress) -> list[str]:
            from engine.lab.erasure import erase_patient

            if fold(typed) != fold(patient.study_code):
                raise UserError(f"To confirm, type {patient.study_code}.")
            return erase_patient(session.lab.keeper, patient)

        def report(traces: list[str]) -> None:
            text = f"{patient.study_code} is erased, also from the backups and studies."
            self._banner.tell(
                text + " See what is left to do." * bool(traces), "warn" * bool(traces)
            )
            session.poll()
            session.records_changed.emit()

        if not patient.objects:
            self._banner.tell("First record that consent is withdrawn: press Edit.", "warn")
        elif session.testing:
            self._banner.tell("A test is running. Erase the patient when it has ended.", "warn")
        else:
            text = (
                f"Erase {patient.title} for good, with all tests and results, also from the "
                "backups? Studies that hold this patient are deleted, all but their summary "
                "tables. The audit trail keeps that things happened, without their values. This "
                "cannot be undone."
            )
            self.ask.begin("Erase", text, work, report, "Type the study code to confirm")
