"""The study's own fields, consent's particulars, and tests' numbers, notes and room air."""

from contextlib import closing
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from device.errors import UserError
from device.link.journal import Conditions, Journal, Ticket
from device.profile import Phase
from device.recording import Origin
from engine.base.home import Home
from engine.base.progress import Progress
from engine.datasets.dataset import ImportOptions
from engine.datasets.task import make_task
from engine.lab.bench_state import Start
from engine.lab.cohort import Cohort
from engine.records.backup.restoring import take_in
from engine.records.backup.restrictions import Restrictions
from engine.records.definition import BadValue, Field, Scope
from engine.records.entries import Control, NotAllowed, Role, Unreachable
from engine.records.patient import Consent
from engine.studies.metadata import columns_of
from tests.filing import breath, enrol, file_test, plan_import
from tests.signed_in import act_as, signed_in_lab
from tests.study_fields import ARM, BAG, COLLECTED, FIELDS, VOLUME, WRISTBAND, define

IN_A = {ARM.id: "A"}


@pytest.fixture
def lab(station):
    define(station, *FIELDS)
    return station


@pytest.fixture
def other_lab(tmp_path):
    with closing(signed_in_lab(Home(tmp_path / "other"))) as lab:
        yield lab


def run(lab, patient, values, note="", recording=None):
    """A test, on a link that writes a whole journal at once."""
    recording = recording or breath()

    def start_test(path, ticket):
        journal = Journal(path, ticket, recording.profile, recording.origin)
        for at, phase, row in zip(recording.time, recording.phase, recording.values, strict=True):
            journal.append(at, Phase(phase), row.tolist())
        journal.close(None)
        return SimpleNamespace(finished=SimpleNamespace(result=lambda: recording))

    link = SimpleNamespace(origin=Origin.MEASURED, start_test=start_test)
    return lab.bench.run(Start(link, patient, Conditions(), values, note))


def changes(lab, patient):
    return [(c.what, c.old, c.new) for c in lab.trail.of(patient)[0].changes]


@pytest.mark.parametrize(
    ("field", "text", "stored"),
    [
        (BAG, " 007 ", "007"), (BAG, "NA", "NA"), (VOLUME, "2,50 l", "2.5"), (VOLUME, "n/a", ""),
        (ARM, "na", "NA"), (ARM, "?", ""), (COLLECTED, "2026-03-04T09:05:59", "2026-03-04 09:05"),
        (COLLECTED, "25/3/2026 12:05 AM", "2026-03-25 00:05"),
    ],
)  # fmt: skip
def test_a_value_is_stored_in_one_form(field, text, stored):
    assert field.read(text) == stored


@pytest.mark.parametrize(
    ("field", "text"),
    [
        (VOLUME, "5.1"), (VOLUME, "1,000"), (VOLUME, "2 mL"), (ARM, "B"), (BAG, "x" * 201),
        (COLLECTED, "2026-03-04"), (COLLECTED, "2026-03-04 24:00"), (COLLECTED, "3/4/2026 9:00"),
    ],
)  # fmt: skip
def test_a_wrong_or_doubtful_value_is_refused(field, text):
    with pytest.raises(ValueError, match=r"'|characters"):
        field.read(text)


@given(st.sampled_from(FIELDS), st.text("0123456789-:., eLAn²", max_size=16))
def test_a_stored_value_reads_as_itself_and_is_found_by_itself(field, text):
    try:
        value = field.read(text)
    except ValueError:
        return
    assert field.read(value) == value and field.matches(value, value)


def test_stations_share_the_definition_and_none_overwrites_anothers(lab, open_station):
    second, seen = open_station("second"), lab.definition.get()
    assert second.definition.get().fields == FIELDS
    define(second, name="Night study", target=300)
    with pytest.raises(UserError, match="meanwhile"):
        lab.definition.define(seen, replace(seen, name="Day study"))
    for field, cause in (
        (Field("AGE", Scope.TEST), "already"),
        (Field("volume", Scope.TEST), "Two"),
    ):
        with pytest.raises(UserError, match=cause):
            define(lab, *FIELDS, field)
    with pytest.raises(NotAllowed):
        define(act_as(lab, Role.OPERATOR), name="Mine")


def test_no_change_of_a_field_loses_a_value(lab):
    patient = enrol(lab, "P1", fields={ARM.id: "NA", WRISTBAND.id: "W1"})
    file_test(lab, patient, fields={BAG.id: "B1", VOLUME.id: "4"})
    with pytest.raises(UserError, match="change their meaning"):
        define(lab, replace(VOLUME, unit="mL"))
    anew = Field("Bag number", Scope.TEST)
    changed = replace(BAG, name="Old bag"), replace(ARM, choices=("A", "B")), anew
    definition = define(lab, *changed, replace(VOLUME, highest=3))
    lab.patients.edit(patient, replace(patient, name="Ann"))
    (test,) = lab.tests.of(patient)
    lab.tests.correct(test, replace(test, note="Coughed"))
    (test,) = lab.tests.of(patient)
    assert definition.titled(Scope.TEST, test.fields) == {
        "Old bag": "B1", "Bag number": "", "Volume (L)": "4",
    }  # fmt: skip
    assert definition.titled(Scope.PATIENT, test.patient.fields) == {
        "Study arm": "NA", "Wristband": "W1",
    }  # fmt: skip


def test_required_and_unique_values_hold_before_a_registration_or_a_test(lab):
    with pytest.raises(BadValue, match="Study arm is required"):
        enrol(lab, "P1")
    patient = enrol(lab, "P1", fields=IN_A | {WRISTBAND.id: 'w𠮷"1'})
    with pytest.raises(BadValue, match="belongs to P1"):
        enrol(lab, "P2", fields=IN_A | {WRISTBAND.id: 'W𠮷"1'})
    with pytest.raises(BadValue, match="Bag number is required"):
        run(lab, patient, {})
    flat = replace(breath(), values=breath().values * 0)
    assert run(lab, patient, {BAG.id: "B1"}, recording=flat).test.result.is_refusal
    test = run(lab, patient, {BAG.id: "B1"}, " Second  try ").test  # the same bag, once more
    assert (test.number, test.fields, test.note) == (2, {BAG.id: "B1"}, "Second try")
    with pytest.raises(BadValue, match="belongs to P1"):
        run(lab, patient, {BAG.id: "b1"})


def test_values_outlast_an_outage_in_a_journal_that_identifies_nobody(lab, monkeypatch):
    def away(_):
        raise Unreachable("Away.")

    patient = enrol(lab, "Ann Smith", fields=IN_A)
    file_test(lab, patient, fields={BAG.id: "Bag of Ann"})
    lab.catch_up()
    values = {BAG.id: "Bag of Ann", VOLUME.id: "2"}
    with monkeypatch.context() as patch:
        patch.setattr(type(lab.connection), "records", property(away))
        assert lab.catch_up().definition.fields == FIELDS
        with pytest.raises(BadValue):
            run(lab, patient, {})
        for _ in range(2):
            assert run(lab, patient, values, "Ann coughed").why_unfiled
    intact, damaged = lab.home.folder("journal").iterdir()
    assert b"Ann" not in intact.read_bytes()
    damaged.write_bytes(damaged.read_bytes().replace(b'"sealed": "', b'"sealed": "00'))
    define(lab, *FIELDS, Field("Ward", Scope.TEST, required=True))
    status = lab.catch_up()
    whole, partial = sorted(status.filed, key=lambda test: -len(test.fields))
    assert (whole.fields, whole.note) == (values, "Ann coughed")
    assert partial.fields == {VOLUME.id: "2"} and "could not be read" in partial.note
    assert "needs correcting" in status.problems[0]


def test_a_correction_takes_a_reason_and_a_first_entry_none(lab):
    patient = enrol(lab, "P1", fields=IN_A)
    file_test(lab, patient, breath(1), fields={BAG.id: "B2"})
    test = file_test(lab, patient, fields={BAG.id: "B1"})
    for value, reason, cause in (
        ("B3", "", "reason"),
        ("B2", "x", "belongs"),
        ("", "x", "required"),
    ):
        with pytest.raises(UserError, match=cause):
            lab.tests.correct(test, replace(test, fields={BAG.id: value}), reason)
    lab.tests.correct(test, replace(test, fields={BAG.id: "B3"}), "Misread")
    assert changes(lab, patient)[1:] == [("Bag number", "B1", "B3"), ("Reason", "", "Misread")]
    with pytest.raises(UserError):  # it is no longer as it was seen
        lab.tests.correct(test, replace(test, note="Late"))
    patient = lab.patients.edit(patient, replace(patient, diagnosis="asthma"))
    for after in (replace(patient, diagnosis=""), patient.with_values({ARM.id: "NA"})):
        with pytest.raises(UserError, match="reason"):
            lab.patients.edit(patient, after)
    lab.patients.edit(patient, replace(patient, diagnosis="COPD"), "Spirometry")
    assert changes(lab, patient)[-1] == ("Reason", "", "Spirometry")


def test_diagnoses_come_from_the_list_and_stored_ones_stay(station, tmp_path):
    old = enrol(station, "P1", "asthma")
    define(station, diagnoses=("Lung cancer", "control", "lung  cancer", ""))
    assert station.definition.get().diagnoses == ("Lung cancer", "control")
    assert enrol(station, "P2", "lung CANCER").diagnosis == "Lung cancer"
    assert station.patients.edit(old, replace(old, name="Ann")).diagnosis == "asthma"
    with pytest.raises(UserError, match="not on the study"):
        enrol(station, "P3", "asthma")
    (path := tmp_path / "list.csv").write_text("code,diagnosis\nP1,asthma\nP4,flu\n")
    with pytest.raises(UserError, match=r"row 3.*flu"):
        plan_import(station, path)


def test_patients_are_found_by_their_own_and_their_tests_values(lab):
    first, second = enrol(lab, "P1", fields=IN_A), enrol(lab, "P2", fields={ARM.id: "NA"})
    file_test(lab, first, fields={BAG.id: "B17", VOLUME.id: "2", COLLECTED.id: "2026-03-04 09:00"})
    file_test(lab, second, fields={BAG.id: "B2"})
    for field, wanted, codes in (
        (ARM, "A", ["P1"]), (BAG, "b1", ["P1"]), (VOLUME, "< 10", ["P1"]), (VOLUME, ">2", []),
        (VOLUME, "", ["P2"]), (COLLECTED, "2026-03", ["P1"]), (COLLECTED, "> 2026-03-04", []),
    ):  # fmt: skip
        assert [p.study_code for p in lab.patients.find(having=(field, wanted))] == codes
    assert lab.patients.find("P2", having=(ARM, "A")) == []


def test_only_values_that_identify_nobody_reach_research_and_they_import_back(
    lab, other_lab, tmp_path
):
    for n in range(4):
        own = {ARM.id: ARM.choices[n % 2], WRISTBAND.id: f"secret {n}"}
        values = {
            BAG.id: f"secret {n}",
            VOLUME.id: f"{n + 1}.5",
            COLLECTED.id: f"2026-03-04 09:0{n}",
        }
        patient = enrol(
            lab, f"P{n}", ["cancer", "control"][n // 2], fields=own, consent_taken_by="secret"
        )
        file_test(lab, patient, breath(n), fields=values, note="secret")
    dataset = lab.cohorts.read(Cohort(), ImportOptions(), Progress())
    assert {"Study arm", "Volume (L)"} <= {each.name for each in columns_of(make_task(dataset))}
    lab.cohorts.export(Cohort(), folder := tmp_path / "export", Progress())
    assert "secret" not in repr(dataset.samples) + (folder / "samples.csv").read_text()
    define(other_lab, *FIELDS)
    plan = plan_import(other_lab, folder)
    assert any("missing" in note and "Bag number" in note for note in plan.notes)
    other_lab.imports.carry_out(plan, Progress())
    ours, theirs = (
        {t.patient.study_code: [t.value(f.id) for f in (ARM, VOLUME, COLLECTED)] for t in tests}
        for tests in (lab.records.tests.all(), other_lab.records.tests.all())
    )
    assert ours == theirs


def test_a_list_brings_values_and_the_particulars_of_consent(lab, tmp_path):
    known = enrol(lab, "P1", fields=IN_A)
    (path := tmp_path / "list.csv").write_text(
        "code,study_arm,Band,age,consent,Consent date,Date of withdrawal\n"
        "P1,NA,W1,,yes,2026-01-02,2026-02-03\nP2,a,W2,61,yes,2026-01-05,\n"
    )
    lab.imports.carry_out(plan_import(lab, path, choices=[(2, WRISTBAND.id)]), Progress())
    new, known = lab.patients.find("P2")[0], lab.patients.with_id(known.id)
    assert (new.fields, new.consent_date) == (IN_A | {WRISTBAND.id: "W2"}, date(2026, 1, 5))
    assert (known.fields, known.consent) == (IN_A | {WRISTBAND.id: "W1"}, Consent.WITHDRAWN)
    path.write_text("code,Wristband\nP3,w2\n")
    with pytest.raises(UserError, match="Two patients"):
        plan_import(lab, path)


def test_consent_is_dated_and_its_withdrawal_outlasts_a_restore(station):
    define(station, consent_form="2.1")
    patient = station.bench.record_consent(enrol(station, "P1", consent=None))
    assert (patient.consent_date, patient.consent_form) == (date.today(), "2.1")
    assert patient.consent_taken_by == station.connection.account.name
    station.backups.make(True, Progress())
    backup = station.backups.latest()
    gone = replace(patient.with_consent(Consent.WITHDRAWN, "", ""), withdrawal_reason="Moved")
    station.patients.edit(patient, gone)
    station.backups.restore(backup.path, Progress())
    assert station.patients.with_id(patient.id) == gone


def test_no_number_is_given_twice_after_a_restore_an_erasure_or_a_merge(station, other_lab):
    patient, leaver = enrol(station, "P1"), enrol(station, "P2", consent=Consent.WITHDRAWN)
    kept = file_test(station, patient)
    station.backups.make(True, Progress())
    backup = station.backups.latest()
    file_test(station, patient)
    station.backups.restore(backup.path, Progress())
    assert file_test(station, leaver, fields={BAG.id: "B1"}).number == 3
    station.erasure.erase(leaver, "P2")
    define(station, BAG, name="Ours")
    define(other_lab, BAG, VOLUME, name="Theirs", hospital="St Mary")
    theirs = file_test(other_lab, enrol(other_lab, "Q1"), fields={VOLUME.id: "2"}, note="Late")
    for _ in range(2):
        take_in(
            station.records.audit, other_lab.records.database, False, Restrictions(), Progress()
        )
    assert {test.id: test.number for test in station.records.tests.all()} == {
        kept.id: 1,
        theirs.id: 4,
    }
    merged = station.definition.get()
    assert (merged.name, merged.hospital, merged.fields) == ("Ours", "St Mary", (BAG, VOLUME))
    assert station.tests.with_id(theirs.id).fields == {VOLUME.id: "2"}


def test_a_breath_goes_with_the_nearest_room_air_of_its_day_or_a_chosen_one(station, tmp_path):
    def at(hours):
        return (datetime(2026, 3, 4).astimezone(UTC) + timedelta(hours=hours)).isoformat()

    instruments, air, patient = station.records.instruments, breath(5), enrol(station, "P1")
    revision = instruments.revision_for(air.profile, station.settings.station)
    early, late, _ = (
        instruments.file_control(Ticket(control="room air", started_at=at(h)), each, revision).id
        for h, each in ((8, air), (14, air), (13, replace(air, values=air.values * float("nan"))))
    )
    tests = [file_test(station, patient, started_at=at(hours)) for hours in (9, 13, 33)]
    assert [test.room_air_id for test in tests] == [early, late, None]
    for test, chosen in zip(tests, (late, None, late), strict=True):
        station.tests.correct(test, replace(test, room_air_id=chosen), "Other room")
        assert station.tests.with_id(test.id).room_air_id == chosen
    station.tests.export_room_air(tests[0], path := tmp_path / "air.csv")
    assert len(path.read_text().splitlines()) > len(air.values)
    assert run(station, Control.ROOM_AIR, {}).is_well
    assert all(
        Control.ROOM_AIR not in c for c in station.instruments.history(air.profile).charts.values()
    )
