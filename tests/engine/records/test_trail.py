"""The audit trail: what enters it, and how it is filtered, exported and verified."""

import shutil
from contextlib import closing
from dataclasses import replace
from datetime import date, timedelta

import openpyxl
import pytest

from device.messages import Message
from device.profile import load_profile
from engine.base import workbook
from engine.base.home import Home
from engine.base.progress import Progress
from engine.lab.profiles import save_profile
from engine.records import seals, trail
from engine.records.audit import reason_given
from engine.records.entries import Change, NotAllowed, Role, TrailFilter
from engine.records.patient import Consent
from tests.conftest import ROOT
from tests.filing import enrol
from tests.signed_in import act_as, signed_in_lab


def found(station, **wanted):
    return [(event.action, event.patient) for event in station.trail.page(TrailFilter(**wanted))]


def test_each_filter_finds_its_events(station):
    first = enrol(act_as(station, name="Ann"), "A", "lung cancer", name="100% Zoë")
    enrol(act_as(station, name="Bo"), "B", name="Zoe", birth_date=date(1950, 1, 2))
    station.patients.edit(first, replace(first, notes="a_b"))
    both, today = [("Registered", "B"), ("Registered", "A")], date.today()
    people, actions = station.trail.choices()
    assert people == ["Ann", "Bo"] and actions == ["Edited", "Registered"]
    assert found(station, who="Ann") == both[1:]
    assert found(station, action=actions[1], since=today, until=today) == both
    assert found(station, since=today + timedelta(1)) == found(station, until=date.min) == []
    assert found(station, patient_id=first.id) == [("Edited", "A"), both[1]]
    assert found(station, text="zo") == both and found(station, text="birth DATE") == both[:1]
    assert found(station, text="%") == both[1:] and found(station, text="z_e") == []
    with pytest.raises(NotAllowed):
        found(act_as(station, Role.OPERATOR))


def test_pages_lose_and_double_nothing_even_within_one_moment(station, monkeypatch):
    monkeypatch.setattr(trail, "_RECENT", 5)
    with station.records.audit.acting() as act:
        for n in range(30):
            act.note("Counted", None, [Change("n", "", "rare" if n % 7 == 0 else "common")])
            act.events[-1]["at"] = f"2020-01-0{1 + n // 12}T00:00:00.000000+00:00"
    reader = trail.Trail(station.records.database)
    for text, count in (("", 30), ("rare", 5), ("common", 25)):
        events = list(reader.all(TrailFilter(action="Counted", text=text), at_once=3))
        keys = [(event.at, event.id) for event in events]
        assert keys == sorted(set(keys), reverse=True) and len(keys) == count


def test_a_blinded_reader_can_neither_see_nor_search_nor_export_a_diagnosis(station, tmp_path):
    patient = enrol(station, "A", "sarcoma", stage="IIIA")
    station.records.audit.note("Edited", reason_given("a sarcoma"), patient_id=patient.id)
    station.blinding.begin()
    assert len(found(act_as(station, Role.INVESTIGATOR), text="sarcoma")) == 2
    act_as(station, Role.ADMINISTRATOR)
    assert found(station, text="sarcoma") == found(station, text="stage") == []
    station.trail.export(TrailFilter(), tmp_path / "trail.xlsx", Progress())
    exported = list(openpyxl.load_workbook(tmp_path / "trail.xlsx").active.values)
    shown = f"{exported} {act_as(station, Role.OPERATOR).trail.of(patient)}"
    assert "hidden while blinded" in shown and not any(w in shown for w in ("sarcoma", "Stage"))


def test_the_export_keeps_text_is_audited_and_is_named_by_an_erasure(
    station, tmp_path, monkeypatch
):
    patient = enrol(station, "007", name="=1+1", notes="<r>x</r>")
    monkeypatch.setattr(workbook, "MOST_ROWS", 4)
    station.trail.export(TrailFilter(), path := tmp_path / "trail.xlsx", Progress())
    sheets = openpyxl.load_workbook(path).worksheets
    cells = [cell for sheet in sheets for cell in sheet["G"][1:] + sheet["H"][1:]]
    values = {cell.value for cell in cells if cell.data_type == "s"}
    assert values >= {"007", "=1+1", "<r>x</r>", str(path)} and len(sheets) == 2
    later = enrol(station, "later", consent=Consent.REFUSED)
    assert str(path) not in str(station.erasure.erase(later, "later"))
    patient = station.patients.edit(patient, replace(patient, consent=Consent.WITHDRAWN))
    assert str(path) in str(station.erasure.erase(patient, "007"))
    assert found(station, text="=1+1") == [] and ("Erased", "(removed)") in found(station)


def test_a_backup_is_audited_and_makes_no_other_due(station):
    enrol(station, "A")
    paths = [station.backups.make(), station.backups.make(by_request=True)]
    noted = station.trail.page(TrailFilter(action=Message("audit.backed_up")))
    assert [event.changes[1].new for event in noted] == list(map(str, paths[::-1]))
    station.backups.make_if_behind()
    assert station.backups.latest().path == paths[1]
    enrol(station, "B")
    station.backups.make_if_behind()
    assert station.backups.latest().path != paths[1]
    station.backups.restore(paths[0], Progress())
    assert [action for action, _ in found(station)[:2]] == ["Restored a backup", "Made a backup"]


def test_every_change_of_a_profile_is_audited_once_however_it_was_made(station):
    usual = load_profile()
    stem = station.instruments.save_profile(own := replace(usual, name="Own"))
    sensors = (replace(usual.sensors[0], name="Other"), *usual.sensors[1:])
    save_profile(station.home, replace(own, sensors=sensors), stem)
    station.catch_up()
    station.catch_up()
    (station.home.profiles / f"{stem}.json").unlink()
    station.catch_up()
    lost, changed, added = station.trail.page(TrailFilter(text="Own"))
    assert (added.action, lost.action) == ("Added a profile", "Lost a profile")
    assert changed.changes[1] == Change("sensors.1.name", usual.sensors[0].name, "Other")
    assert "outside the window" in changed.changes[2].new and len(added.changes) == 2


def test_the_verdict_counts_events_and_finds_a_forged_one(station, monkeypatch):
    monkeypatch.setattr(seals, "_AT_ONCE", 2)
    for code in "ABCDE":
        enrol(station, code)
    station.backups.make()
    verdict = station.trail.verify(Progress())
    assert (verdict.sealed - verdict.compared, verdict.unsealed, verdict.breaks) == (1, 0, [])
    with station.records.database.writing() as connection:
        connection.exec_driver_sql(
            "INSERT INTO events (id, at, who, station, action, previous, digest, seal) "
            "VALUES ('x', '2020-01-01T00:00:00', 'Eve', '', 'Edited', '', '', 'forged')"
        )
    (only,) = station.trail.verify(Progress()).breaks
    assert only.code == "audit.break.altered" and len(found(station, text="changed outside")) == 1


@pytest.mark.parametrize("release", ["0.2.0", "0.2.1"])
def test_an_earlier_releases_events_meet_the_same_filters(release, tmp_path):
    shutil.copytree(ROOT / "tests/stored" / release / "lab", tmp_path / "lab")
    with closing(signed_in_lab(Home(tmp_path / "lab"))) as station:
        enrol(station, "NEW")
        people, actions = station.trail.choices()
        assert all(isinstance(action, Message) for action in actions)
        assert not any("(" in name for name in people) and found(station, who=people[0])
        registered = found(station, action=Message("audit.registered"))
        assert len(registered) > 2 and registered[0] == ("Registered", "NEW")
        assert station.trail.verify(Progress()).breaks == []
        assert found(station, text="cancer") and found(station, action=Message("audit.backed_up"))
        assert "cancer" not in str(act_as(station, Role.ADMINISTRATOR).trail.page(TrailFilter()))
