"""The records, the loop to a model in use, and the settings, through the real window."""

import subprocess
from dataclasses import replace

import pytest
from PySide6.QtWidgets import QLabel

from device.recording import Origin
from device.simulator.simulator import Simulator
from device.simulator.sources import Replay
from engine.base.home import Home
from engine.lab.bench_state import Outcome
from engine.lab.passwords import forget_password
from engine.records.entries import Filter
from engine.records.patient import Consent
from gui.single_start import SingleStart
from tests.filing import FULL, breath, enrol, enrol_cohort, file_test
from tests.servers import PASSWORD, DatabaseServer
from tests.signed_in import act_as

LONG = 120_000


def words(widget):
    return " ".join(label.text() for label in widget.findChildren(QLabel) if label.isVisible())


@pytest.fixture
def look_up(qtbot):
    def find(window, code):
        page = window.page("patients")
        window.go_to("patients")
        page.search.setText(code)
        qtbot.waitUntil(lambda: page.record.patient.study_code == code)
        qtbot.waitUntil(page.record.tests_view.report.isEnabled)
        return page.record

    return find


@pytest.mark.soak
def test_from_diagnoses_to_a_model_in_use_and_back(
    open_window, qtbot, click, monkeypatch, tmp_path
):
    window = open_window(demo=True)
    station, page = window.session.lab, window.page("patients")
    enrol_cohort(station, 15, Origin.SIMULATED)
    late = enrol(station, "LATE")
    file_test(station, late, breath(50, origin=Origin.SIMULATED))
    window.go_to("patients")
    page.only.setCurrentText(Filter.UNDIAGNOSED)
    qtbot.waitUntil(page.search.hasFocus)
    qtbot.keyClicks(page.search, "late\r")  # Enter comes before the search has ended
    qtbot.waitUntil(page.editor.isVisible)
    assert page.patients.entries == [late]
    qtbot.keyClicks(page.editor.fields["diagnosis"], "lung cancer\r")
    qtbot.waitUntil(lambda: not page.editor.isVisible())
    click(window.page("analysis").from_records)
    qtbot.waitUntil(
        lambda: "16 tests of 16 patients" in window.page("patients").cohort.summary.text()
    )
    click(window.page("patients").cohort.compare)
    setup, view = window.page("analysis").setup, window.page("analysis").study_view
    qtbot.waitUntil(setup.run.isEnabled, timeout=LONG)
    assert "8 lung cancer (positive)" in setup.facts.text()
    setup.design_form.splits.setValue(2)
    click(setup.run)
    qtbot.waitUntil(view.train.isVisible, timeout=LONG)
    monkeypatch.setattr(window.session.files, "ask_new_file", lambda *_: tmp_path / "copy")
    view.export.tables.trigger()
    qtbot.waitUntil(lambda: not view.export.job.running, timeout=LONG)
    assert station.records.audit.exported_paths() == [tmp_path / "copy"]
    click(view.train)
    models = window.page("models")
    qtbot.waitUntil(lambda: models.isVisible() and len(models.models.entries) == 2, timeout=LONG)
    qtbot.waitUntil(lambda: "Nothing yet" in words(models))
    assert late.id in models.models.current().card.training_patients
    click(models.use, "Put in use")
    assert "Sensitivity" in models.ask.text.text()
    click(models.ask.confirm)
    qtbot.waitUntil(lambda: models.use.text() == "Stop using it", timeout=LONG)
    file_test(station, enrol(station, "NEW", "lung cancer"), breath(60, origin=Origin.SIMULATED))
    for name in ("bench", "models"):
        window.go_to(name)
    qtbot.waitUntil(lambda: "result: 1 lung cancer" in words(models))
    models.models.choose(lambda model: model.card.name == "Demo model")
    click(models.use, "Put in use")
    assert "Sensitivity" in models.ask.text.text()
    click(models.ask.confirm)
    qtbot.waitUntil(lambda: station.scorer.model_in_use().card.name == "Demo model", timeout=LONG)


def test_a_duplicate_and_another_persons_edit_are_shown_first(open_window, qtbot, click):
    window = open_window()
    patients, editor = window.session.lab.patients, window.page("patients").editor
    stored = patients.register(FULL)
    editor.register("A-01")
    click(editor.confirm)
    qtbot.waitUntil(lambda: "registered already: A-1" in editor.problem.text())
    click(editor.confirm, "Register anyway")
    qtbot.waitUntil(lambda: not editor.isVisible())
    editor.edit(stored)
    patients.edit(stored, replace(stored, stage="IV", comorbidities="gout"))
    editor.fields["stage"].setCurrentText("II")
    click(editor.confirm)
    qtbot.waitUntil(lambda: "Stage is now 'IV'" in editor.problem.text())
    assert patients.with_id(stored.id).stage == "IV"
    click(editor.confirm)
    qtbot.waitUntil(lambda: not editor.isVisible())
    assert patients.with_id(stored.id) == replace(stored, stage="II", comorbidities="gout")


@pytest.mark.soak
def test_blinding_hides_the_result_on_screen_and_on_paper(
    open_window, operator, qtbot, click, answer, look_up, monkeypatch, tmp_path
):
    window = open_window(demo=True)
    live, session = window.page("bench"), window.session
    act_as(window.session.lab, name="Jo")
    operator.register(live, "B-1", "<i>张伟</i> Zoë Šimůnková")
    qtbot.keyClicks(live.intake.conditions.fasting, "8,5")
    live.connection.speed.setCurrentText("50× speed")
    click(live.guide.button, "Start test")
    result = operator.result(live).result
    click(window.page("settings").lab.blind)
    answer(window.page("settings").lab.ask)
    qtbot.waitUntil(lambda: live.outcome.result.headline.text() == "Blinded")
    record = look_up(window, "B-1")
    monkeypatch.setattr(session.files, "ask_new_file", lambda *_: tmp_path / "test.pdf")

    def printed():
        click(record.tests_view.report)
        click(record.tests_view.report_dialog.save)
        qtbot.waitUntil(lambda: not record.tests_view.report_dialog.isVisible())
        return subprocess.check_output(["pdftotext", tmp_path / "test.pdf", "-"], encoding="utf-8")

    text = printed()
    assert result not in text + words(window) and window.bar.blinded.isVisible()
    for expected in ("<i>张伟</i> Zoë", "Šimůnková", "8.5 h", "Jo", "Blinded", "1 of 1"):
        assert expected in text
    click(record.unblind)
    answer(record.ask, "asked for by the clinic")
    qtbot.waitUntil(lambda: result in words(record))
    assert result in printed()
    record.tabs.setCurrentIndex(3)
    qtbot.waitUntil(lambda: any("asked for by the clinic" in row for row in record.history.entries))


@pytest.mark.soak
def test_move_void_overlay_and_erase(open_window, qtbot, answer, look_up):
    window = open_window()
    station = window.session.lab
    wrong, right = enrol(station, "W", consent=Consent.WITHDRAWN), enrol(station, "R")
    for seed, patient in enumerate([wrong, wrong, right]):
        file_test(station, patient, breath(seed))
    window.page("bench").intake.picker.choose(wrong)
    record = look_up(window, "W")
    view = record.tests_view
    view.move_test()
    view.new_owner.choose(right)
    answer(view.ask_move, "swapped")
    record.erase()
    answer(record.ask, "w")
    assert "W is erased" in window.page("patients").banner.message.text()
    qtbot.waitUntil(lambda: window.page("bench").intake.picker.patient is None)
    look_up(window, "R").tabs.setCurrentIndex(1)
    qtbot.waitUntil(lambda: len(record.overlay.ci.items) == 14)
    assert len(record.overlay.getItem(1, 0).listDataItems()) == 2
    view.void()
    answer(view.ask, "leak")
    qtbot.waitUntil(lambda: view.result.voided.text() == "Voided: leak")


def test_an_import_shows_its_plan_first(open_window, qtbot, click, tmp_path):
    window = open_window()
    importer, find = window.page("patients").importer, window.session.lab.patients.find
    (tmp_path / "list.csv").write_text("code;name;ward\nI-1;An;3\nI-2;Bo;4\n")
    importer.read(tmp_path / "list.csv")
    qtbot.waitUntil(importer.confirm.isEnabled)
    assert "2 new patients" in words(importer) and "ward" in words(importer) and find() == []
    click(importer.confirm)
    qtbot.waitUntil(lambda: len(find()) == 2)


@pytest.mark.soak
def test_on_a_server_that_goes_away_and_returns(open_window, operator, qtbot, click, answer):
    window = open_window()
    session, live, form = window.session, window.page("bench"), window.page("settings").database
    known = enrol(session.lab, "K-1")
    with DatabaseServer() as mysql, Simulator(Replay(breath()), speed=300) as simulator:
        server = mysql.new_database()
        for name in ("host", "user", "database"):
            getattr(form.server, name).setText(getattr(server, name))
        form.server.port.setValue(server.port)
        form.server.password.setText(PASSWORD)
        click(form.test)
        qtbot.waitUntil(lambda: "is empty" in form.verdict.text())
        click(form.use)
        answer(form.ask)
        qtbot.waitUntil(lambda: not (session.model_job.running or session.backup_job.running))
        click(window.page("settings").backups.now)
        qtbot.waitUntil(
            lambda: window.page("settings").backups.backups.current().occasion == "by request"
        )
        mysql.kill()
        session.poll()
        qtbot.waitUntil(lambda: "typed study code" in window.outage.message.text())
        operator.connect(live, simulator.port)
        for code in ("K-7", "k-1"):
            qtbot.keyClicks(live.intake.picker, f"{code}\r")
            click(live.guide.button, "Consent is given")
            click(live.guide.button, "Start test")
            qtbot.waitUntil(lambda: live.guide.title.text() == "Kept in the journal", timeout=LONG)
            if code == "K-7":
                click(live.guide.button, "Next patient")
        qtbot.waitUntil(lambda: not session._polling.running)
        mysql.start()
        session.poll()
        qtbot.waitUntil(lambda: not window.outage.isVisible())
        qtbot.waitUntil(lambda: live.guide.title.text() == "Test saved")
        assert len(session.lab.records.tests.of(known)) == 1
        click(window.page("patients").waiting, "File 1 waiting test…")
        window.page("patients").unmatched.owner.choose(known)
        click(window.page("patients").unmatched.confirm)
        qtbot.waitUntil(lambda: not window.page("patients").unmatched.isVisible())
        assert (
            len(session.lab.records.tests.of(known)) == 2
            and "Backed up" in window.bar.backup.text()
        )
        click(window.page("settings").backups.restore)
        qtbot.waitUntil(window.page("settings").backups.ask.isVisible)
        assert "2 tests" in window.page("settings").backups.ask.text.text()
        answer(window.page("settings").backups.ask)
        assert session.lab.records.tests.of(known) == []
        window.close()

        forget_password(server)
        window = open_window()
        assert "password" in window.outage.message.text()
        qtbot.keyClicks(window.page("settings").database.server.password, "wrong\r")
        qtbot.waitUntil(lambda: "wrong" in window.page("settings").database.verdict.text())
        window.page("settings").database.server.password.setText(PASSWORD)
        click(window.page("settings").database.use, "Connect")
        qtbot.waitUntil(lambda: not window.outage.isVisible())
        window.close()


def test_renaming_a_station_with_a_history_asks_first(open_window, qtbot, answer):
    window = open_window()
    station, lab = window.session.lab, window.page("settings").lab
    file_test(station, enrol(station, "A"))
    lab.station.clear()
    qtbot.keyClicks(lab.station, "Room 2\r")
    qtbot.waitUntil(lab.ask.isVisible)
    assert station.settings.station == lab.station.text() != "Room 2"
    answer(lab.ask)
    assert station.settings.station == lab.station.text() == "Room 2"


def test_hours_typed_ahead_stay_with_the_next_patient_only(open_window):
    window = open_window()
    intake, station = window.page("bench").intake, window.session.lab
    intake.conditions.fasting.setText("8")
    intake.picker.choose(None)
    intake.picker.choose(enrol(station, "A"))
    assert intake.conditions.conditions.hours_fasting == 8
    intake.picker.choose(enrol(station, "B"))
    assert intake.conditions.conditions.hours_fasting is None


def test_a_misspelt_diagnosis_is_queried_once(open_window, qtbot, click):
    window = open_window()
    editor, patient = window.page("patients").editor, enrol(window.session.lab, "A")
    editor.edit(patient)
    editor.fields["diagnosis"].setCurrentText("lung canser")
    click(editor.confirm)
    assert "Is 'lung cancer' meant?" in editor.problem.text() and not editor.job.running
    click(editor.confirm)
    qtbot.waitUntil(lambda: not editor.isVisible())


def test_no_long_name_widens_the_window(open_window, qtbot, look_up):
    window = open_window(demo=True)
    station = window.session.lab
    patient = enrol(station, "W" * 64, "W" * 200, name="W" * 200)
    test = file_test(station, patient, breath(origin=Origin.SIMULATED))
    window.page("bench").intake.picker.choose(patient)
    window.page("bench").state.outcome = Outcome(test, breath())
    window.page("bench").refresh()
    look_up(window, patient.study_code).tabs.setCurrentIndex(2)
    window.page("patients").banner.tell(patient.title)
    qtbot.wait(50)
    assert window.minimumSizeHint().width() <= 1366 >= window.width()


def test_what_an_erasure_leaves_to_do_outlasts_a_restart(open_window, qtbot, click, tmp_path):
    window = open_window()
    station = window.session.lab
    patient = enrol(station, "GONE", consent=Consent.WITHDRAWN)
    station.records.audit.note_export([file_test(station, patient)], tmp_path / "GONE 1.pdf")
    station.erasure.erase(patient, patient.study_code)
    window.close()
    page = open_window().page("patients")
    page.window().tabs.setCurrentIndex(1)
    click(page.todo, "⚠ 1 thing to do…")
    assert str(tmp_path / "* 1.pdf") in page.todo_list.items.current().text
    click(page.todo_list.confirm)
    qtbot.waitUntil(lambda: not page.todo.isVisible())
    assert page.window().session.lab.records.todos.open() == []


def test_a_lock_left_empty_by_a_power_cut_does_not_bar_the_window(tmp_path, qapp):
    (tmp_path / "window.lock").touch()
    first = SingleStart(Home(tmp_path))
    assert first.is_first() and not SingleStart(Home(tmp_path)).is_first()
