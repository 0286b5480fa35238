"""The audit trail at a million events, and the statistician's workbook of 100,000 patients."""

import tempfile
import time
import uuid
from contextlib import closing
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

from benchmarks.records import timed, write_list
from device.messages import Message
from device.recording import Origin
from engine.base.home import Home
from engine.base.progress import Progress
from engine.lab.lab import Lab
from engine.records.db import schema
from engine.records.entries import Change, TrailFilter
from tests.filing import breath, file_test, plan_import
from tests.servers import PASSWORD, DatabaseServer
from tests.signed_in import signed_in_lab

_FIRST_DAY = datetime(2020, 1, 1, tzinfo=UTC)


def add_events(station: Lab, count: int) -> None:
    """One a minute, by seven people. The first alone is by an eighth, and of its own kind."""
    ids = [patient.id for patient in station.records.patients.everyone()]
    for first in range(0, count, 20_000):
        with station.records.audit.acting() as act:
            for n in range(first, min(first + 20_000, count)):
                action = Message("audit.edited" if n else "audit.unblinded")
                changed = [Change(Message("records.field.notes"), "", f"seen on ward {n}.")]
                act.note(action, ids[n % len(ids)], changed)
                at = (_FIRST_DAY + timedelta(minutes=n)).isoformat(timespec="microseconds")
                act.events[-1] |= {"at": at, "who": f"Nurse {n % 7}" if n else "Founder"}


def time_trail(station: Lab) -> None:
    patient, edited = station.records.patients.with_code("P77"), Message("audit.edited")
    filters = {
        "no filter": TrailFilter(),
        "a month": TrailFilter(date(2020, 1, 1), date(2020, 1, 31)),
        "a busy person": TrailFilter(who="Nurse 3"),
        "a rare person": TrailFilter(who="Founder"),
        "a common event": TrailFilter(action=edited),
        "both, never together": TrailFilter(who="Founder", action=edited),
        "a patient": TrailFilter(patient_id=patient.id),
        "a common text": TrailFilter(text="a note"),
        "a rare text": TrailFilter(text="ward 7."),
    }
    works = {title: (station.trail.page, wanted) for title, wanted in filters.items()}
    for title, (work, *arguments) in {
        "people and events": (station.trail.choices,),
        **works,
    }.items():
        began = time.perf_counter()
        work(*arguments)
        print(f"  {title}: {1000 * (time.perf_counter() - began):.0f} ms", flush=True)
    timed("  verify", lambda: station.trail.verify(Progress()))


def copy_test(station: Lab) -> None:
    """Everyone gets the row and the result of one test, without its readings."""
    everyone = station.records.patients.everyone()
    file_test(station, everyone[0], breath(origin=Origin.SIMULATED))
    with station.records.database.writing() as connection:
        test, result = (
            dict(connection.execute(table.select()).mappings().one())
            for table in (schema.tests, schema.results)
        )
        tests = [test | {"id": str(uuid.uuid4()), "patient_id": each.id} for each in everyone[1:]]
        connection.execute(schema.tests.insert(), tests)
        results = [result | {"id": each["id"], "test_id": each["id"]} for each in tests]
        connection.execute(schema.results.insert(), results)


def main(toy: bool) -> None:
    patients, events = (80, 200) if toy else (100_000, 1_000_000)
    with tempfile.TemporaryDirectory() as name:
        write_list(path := (folder := Path(name)) / "list.csv", patients)
        with closing(signed_in_lab(Home(folder / "demo", demo=True))) as demo:  # it has a model
            demo.catch_up()
            demo.imports.carry_out(plan_import(demo, path), Progress())
            copy_test(demo)
            timed(
                f"workbook of {patients:,} patients, tests and results",
                lambda: demo.hand_over.workbook(folder / "study.xlsx", Progress()),
            )
            demo.connection.close()  # without a last backup
        with closing(signed_in_lab(Home(folder / "lab"))) as station:
            station.imports.carry_out(plan_import(station, path), Progress())
            add_events(station, events - patients)
            print(f"SQLite, {events:,} events")
            time_trail(station)
            month = TrailFilter(date(2020, 1, 1), date(2020, 1, 31))
            timed("  export a month", lambda: station.trail.export(month, folder / "a", Progress()))
            with DatabaseServer() as mysql:
                station.settings.move_to(mysql.new_database(), PASSWORD, True, Progress())
                print("server")
                time_trail(station)
                station.connection.close()
