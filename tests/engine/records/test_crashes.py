"""Nothing reported as saved is lost or doubled. BREATHPRINT_KILLS sets the number of rounds."""

import hashlib
import os
import random
import resource
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
import sqlalchemy as sa

from device.errors import UserError
from engine.base.home import Home
from engine.base.progress import Progress
from engine.lab.unfiled_tests import UnfiledTest, journal_paths
from engine.records.db.sqlcipher import is_plain
from engine.records.patient import Consent, Patient
from tests.engine.records.bench_until_killed import encrypted, encrypted_demo
from tests.servers import PASSWORD, DatabaseServer
from tests.signed_in import signed_in_lab

ROUNDS = int(os.environ.get("BREATHPRINT_KILLS", "4"))


@contextmanager
def bench(station, told, **options):
    """Its lines are added to `told`."""
    server = station.settings.server
    command = [sys.executable, "-m", "tests.engine.records.bench_until_killed", station.home.root]
    command += [server.account if server else "", PASSWORD]
    root = Path(__file__).parents[3]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, cwd=root, **options
    ) as process:

        def hear(*kinds):
            for line in process.stdout:
                told.append(line.split())
                if told[-1][0] in kinds:
                    return True
            return False

        try:
            assert hear("ready")
            yield hear
        finally:
            process.kill()
            hear()


def check(station, told):
    begun = {path.stem for path in journal_paths(station.home) if b"\n" in path.read_bytes()}
    frames = {
        p.stem: len(UnfiledTest.read(p).recording.values)
        for p in journal_paths(station.home)
        if p.stem in begun
    }
    station.close()
    status = station.catch_up()
    assert (status.outage, status.problems, journal_paths(station.home)) == ("", [], [])
    assert not is_plain(station.home.database)
    tests = station.records.tests
    values = {test.id: tests.recording(test.id).values for test in tests.all()}
    assert all(len(test.results) == 1 for test in tests.all())
    assert all(len(values[test_id]) >= count for test_id, count in frames.items())
    reported = {words[1]: words[2] for words in told if words[0] in ("saved", "kept")}
    digests = {name: hashlib.sha256(array.tobytes()).hexdigest() for name, array in values.items()}
    assert reported and reported.items() <= digests.items()
    whole = [digests[name] for name, array in values.items() if len(array) > 10]
    assert len(set(whole)) == len(whole)
    events = station.records.audit.history(station.records.patients.with_code("A").id)
    assert sum(event.action == "Filed a test" for event in events) == len(values)
    cut = sum(count < 1275 for count in frames.values())
    print(
        f"\n{len(reported)} reported, {len(values)} filed; from the journal {cut} cut short and "
        f"{len(frames) - cut} whole"
    )


@pytest.mark.soak
def test_killing_the_program_at_random_moments(open_station):
    station, told, rng = encrypted(open_station(demo=True)), [], random.Random(0)
    station.patients.register(Patient("A", consent=Consent.GIVEN))
    for turn in range(ROUNDS):
        with bench(station, told) as hear:
            assert hear("saved")
            earlier, began = set(journal_paths(station.home)), time.monotonic()
            # Every other round waits for a journal's closing line, so as to strike during a save.
            while turn % 2 and time.monotonic() - began < 10 and not _closed(station, earlier):
                pass
            time.sleep(rng.uniform(0, 0.015 if turn % 2 else 0.3))
    check(station, told)


def _closed(station, earlier):
    try:
        paths = set(journal_paths(station.home)) - earlier
        return any(path.read_bytes().endswith(b"null}\n") for path in paths)
    except FileNotFoundError:
        return True


@pytest.mark.soak
def test_killing_the_server_during_saves(tmp_path):
    told, rng = [], random.Random(0)
    with DatabaseServer() as mysql, closing(encrypted_demo(tmp_path)) as station:
        station.settings.move_to(mysql.new_database(), PASSWORD, False, Progress())
        station.patients.register(Patient("A", consent=Consent.GIVEN))
        for _ in range(max(ROUNDS // 10, 1)):
            with bench(station, told) as hear:
                assert hear("saved")
                earlier = set(journal_paths(station.home))
                while not _closed(station, earlier):
                    pass
                time.sleep(rng.uniform(0, 0.015))
                mysql.kill()
                assert hear("kept") and hear("kept")
            assert "does not answer" in station.catch_up().outage
            mysql.start()
        check(station, told)


def test_a_connection_lost_just_as_a_save_begins(tmp_path, mysql):
    with closing(signed_in_lab(Home(tmp_path))) as station:
        station.settings.move_to(mysql.new_database(), PASSWORD, False, Progress())
        database = station.records.database

        def cut(connection, *_):
            mysql.run(f"KILL {connection.thread_id()}")

        sa.event.listen(database._engine, "checkout", cut, once=True)
        with pytest.raises(UserError, match="does not answer"), database.writing():
            pass
        assert station.patients.register(Patient("A", consent=Consent.GIVEN)).study_code == "A"


@pytest.mark.parametrize("room", [60_000, 600_000])
@pytest.mark.soak
def test_a_full_disk(tmp_path, room):
    """No file may pass a size: first the journal reaches it, then the database."""

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    with closing(encrypted_demo(tmp_path)) as station:
        station.patients.register(Patient("A", consent=Consent.GIVEN))
        with bench(station, told := [], preexec_fn=limit) as hear:
            assert hear("kept") and hear("kept")
        check(station, told)
