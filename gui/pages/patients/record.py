"""One patient: their tests, those overlaid, their particulars and their audit trail."""

from collections.abc import Callable

from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from device.errors import UserError
from device.messages import Message, sentences
from device.recording import Recording
from engine.base.progress import Progress
from engine.lab.view import CLINICAL
from engine.records.definition import Scope, StudyDefinition
from engine.records.entries import FiledTest, Role
from engine.records.patient import GROUPS, OF_A_WITHDRAWAL, PARTICULARS, Consent, Patient, in_words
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
from gui.widgets.layouts import STRETCH, card, column, even_row, facts, holder, row, scrolling


def _in_brief(patient: Patient, with_diagnosis: bool) -> str:
    sex = Message(f"patients.brief.sex.{patient.sex or 'unknown'}")
    consent = Message(f"patients.brief.consent.{patient.consent or 'unknown'}")
    diagnosis = patient.diagnosis or Message("patients.brief.no_diagnosis")
    return " · ".join([sex, patient.age_in_words, consent, *[diagnosis] * with_diagnosis])


def _particulars(patient: Patient, definition: StudyDefinition, with_diagnosis: bool) -> QWidget:
    parts = []
    for title, names in GROUPS.items():
        if names == CLINICAL and not with_diagnosis:
            continue
        known = {
            PARTICULARS[n].title: in_words(getattr(patient, n)) or "–"
            for n in names
            if n not in OF_A_WITHDRAWAL or patient.consent is Consent.WITHDRAWN
        }
        parts += [holder(column(label(title.upper(), "caption"), facts(known, 150)))]
    if values := definition.titled(Scope.PATIENT, patient.fields):
        known = {title: value or "–" for title, value in values.items()}
        caption = label(Message("records.study.name").upper(), "caption")
        parts.append(holder(column(caption, facts(known, 150))))
    halves = (column(*half, STRETCH, spacing=18) for half in (parts[:2], parts[2:]))
    return holder(even_row(*halves, spacing=22), 6)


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
        self.unblind = button(Message("patients.ask_unblind"), self._unblind)
        self.edit = button(Message("patients.ask_edit"), lambda: editor.edit(self.patient))
        session.restrict(self.edit, Role.OPERATOR, Role.INVESTIGATOR)
        others: dict[Message, Callable[[], object]] = {
            **session.only(
                {Message("patients.import.files"): lambda: importer.ask_files(self.patient)},
                Role.INVESTIGATOR,
            ),
            **session.only({Message("patients.ask_erase"): self.erase}, Role.ADMINISTRATOR),
        }
        self.tabs, self._views = QTabBar(drawBase=False, expanding=False), QStackedWidget()
        views: dict[str, QWidget] = {
            Message("patients.tab.tests"): self.tests_view,
            Message("patients.tab.overlay"): self.overlay,
            Message("patients.tab.particulars"): self._particulars,
            Message("patients.tab.history"): self.history,
        }
        for title, view in views.items():
            self.tabs.addTab(title)
            self._views.addWidget(view)
        self.tabs.currentChanged.connect(self._show_view)
        names = column(self._title, self._facts, spacing=2)
        more = menu_button(Message("patients.more"), others)
        heading = row(names, self.unblind, self.edit, more, grow=names)
        self.setLayout(column(card(column(heading, self.tabs, self._views, grow=self._views))))

    def show_patient(self, patient: Patient) -> None:
        def show(tests: list[FiledTest]) -> None:
            self.tests_view.show_tests(tests)
            self.unblind.setVisible(
                self._session.may(Role.ADMINISTRATOR)
                and any(r.blinded for t in tests for r in t.results if not t.locked)
            )
            self._show_view()

        if patient.id != self.patient.id:  # nothing of the last patient stands under this name
            self._loading.disown()
            self.tests_view.show_tests(None)
            self.overlay.clear()
            self.history.show_events([])
            self.unblind.hide()
        self.patient = patient
        self._title.setText(patient.title)
        self._facts.setText(_in_brief(patient, sees := self._session.sees_diagnoses))
        self._particulars.setWidget(_particulars(patient, self._session.status.definition, sees))
        self._listing.start(lambda _: self._session.lab.tests.of(patient), show)

    def _show_view(self) -> None:
        session, patient = self._session, self.patient
        tests = [test for test in self.tests_view.tests.entries if not test.voided]

        def recordings(_: Progress) -> list[tuple[str, Recording]]:
            shown = reversed(tests[:MOST_OVERLAID])
            return [(test.when, session.lab.tests.recording(test.id)) for test in shown]

        self._views.setCurrentIndex(self.tabs.currentIndex())
        if self._views.currentWidget() is self.overlay:
            self._loading.start(recordings, lambda named: draw_overlay(self.overlay, named))
        elif self._views.currentWidget() is self.history:
            self._loading.start(lambda _: session.lab.trail.of(patient), self.history.show_events)

    def _unblind(self) -> None:
        patient = self.patient
        text: str = Message("patients.unblind_question", patient=patient.title)
        if not patient.diagnosis and self._session.sees_diagnoses:
            text = sentences(text, Message("patients.unblind_caution"))
        self.ask.begin(
            Message("patients.unblind"),
            text,
            lambda reason, _: self._session.lab.blinding.unblind(
                patient, reason, self.ask.given_password
            ),
            lambda _: self._session.records_changed.emit(),
            with_password=not self._session.home.demo,
        )

    def erase(self) -> None:
        patient, session = self.patient, self._session

        def report(todos: list[str]) -> None:
            text = Message("patients.erased", code=patient.study_code)
            see_todos = Message("patients.see_todos") if todos else ""
            self._banner.tell(sentences(text, see_todos), "warn" if todos else "")
            session.poll()
            session.records_changed.emit()

        try:
            session.lab.erasure.check_may_erase(patient)
        except UserError as refusal:
            self._banner.tell(str(refusal), "warn")
            return
        self.ask.begin(
            Message("patients.erase"),
            Message("patients.erase_question", patient=patient.title),
            lambda typed, _: session.lab.erasure.erase(patient, typed, self.ask.given_password),
            report,
            Message("patients.type_code"),
            with_password=not session.home.demo,
        )
