"""Searching and opening a patient among 100,000, in the encrypted file and on a server."""

import random
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np

from engine.base.home import Home
from engine.base.progress import Progress
from engine.lab.lab import Lab
from engine.records.entries import Filter, Order
from tests.filing import breath, file_test, plan_import
from tests.servers import PASSWORD, DatabaseServer
from tests.signed_in import signed_in_lab


def timed(title: str, work) -> None:
    began, used = time.perf_counter(), time.process_time()
    work()
    print(f"{title}: {time.perf_counter() - began:.1f} s (CPU {time.process_time() - used:.1f} s)")


def write_list(path: Path, count: int) -> None:
    rng = random.Random(0)

    def word() -> str:
        return "".join(rng.choices(["an", "zé", "li", "mor", "张", "tu", "kes", "王", "do"], k=4))

    diagnoses = ["", "lung cancer", "healthy control"]
    rows = (
        f"P{n},{word()} {word()},19{n % 60 + 30}-01-02,yes,{diagnoses[n % 3]},{'a note ' * 20}\n"
        for n in range(count)
    )
    path.write_text("code,name,birth date,consent,diagnosis,notes\n" + "".join(rows), "utf-8")


def time_queries(station: Lab) -> None:
    records = station.records
    patient = records.patients.with_code("P77")

    def open_patient() -> None:
        records.tests.recording(records.tests.of(patient)[0].id)
        records.audit.history(patient.id)

    def median(work, rounds: int = 5) -> tuple[float, float]:
        marks = [(time.perf_counter(), time.process_time())]
        for _ in range(rounds):
            work()
            marks.append((time.perf_counter(), time.process_time()))
        return tuple(1000 * np.median(np.diff(marks, axis=0), axis=0))

    def show(title: str, taken: tuple[float, float]) -> None:
        print(f"  {title}: {taken[0]:.0f} ms (CPU {taken[1]:.0f} ms)")

    station.connection.close()
    records = station.records
    show("the first search", median(lambda: records.patients.find("nobody"), 1))
    texts = ("", "p", "P77", "mor zé", "张王", "nobody")
    times = {
        (only, order, text): median(lambda: records.patients.find(text, only, order))  # noqa: B023
        for only in Filter
        for order in Order
        for text in texts
    }
    plain = max(times[Filter.ALL, Order.NEWEST, text] for text in texts)
    only, order, text = worst = max(times, key=times.get)
    show(f"search, slowest of {len(texts)} texts", plain)
    show(f"with any filter and order ({only}, {order}, '{text}')", times[worst])
    show("open a patient", median(open_patient))


def main(toy: bool) -> None:
    count = 80 if toy else 100_000
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(signed_in_lab(Home(Path(folder)))) as station,
    ):
        write_list(path := Path(folder, "list.csv"), count)
        records = station.records
        timed(
            f"import {count:,} patients",
            lambda: station.imports.carry_out(plan_import(station, path), Progress()),
        )
        for n in range(77, 78 if toy else 277):
            file_test(station, records.patients.with_code(f"P{n}"), breath(n))
        station.close()
        timed("SQLite: open and check", lambda: station.records)
        time_queries(station)
        timed("  back up", station.backups.make)
        with DatabaseServer() as mysql:
            server = mysql.new_database()
            timed(
                "server: copy and check",
                lambda: station.settings.move_to(server, PASSWORD, True, Progress()),
            )
            time_queries(station)
            timed("  back up", station.backups.make)
