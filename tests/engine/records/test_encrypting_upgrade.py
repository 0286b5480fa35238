"""An earlier release's lab is encrypted whole. BREATHPRINT_KILLS sets the number of kills."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from engine.base.home import Home
from engine.base.progress import Progress
from engine.lab.lab import Lab
from engine.records.backup.files import reading, wrap_of
from engine.records.db import schema
from tests.engine.records.upgrade_until_killed import upgraded
from tests.on_disk import in_the_clear, kept_inside
from tests.signed_in import RECOVERY_KEY

ROOT = Path(__file__).parents[3]
LABS = {"0.1.0": "0.1.0/home", "0.2.0": "0.2.0/lab", "0.2.1": "0.2.1/lab"}
SECRETS = "Zoë ", "测试", "1961-04-23", "SQLite format 3"
KILLS = int(os.environ.get("BREATHPRINT_KILLS", "4"))
ASIDE, DAMAGED = (f"unusable 2026-01-0{day} 120000 records.sqlite" for day in (1, 2))


def old_lab(folder, release):
    """With all that an old release may have left lying about."""
    shutil.copytree(ROOT / "tests/stored" / LABS[release], folder)
    whole = (folder / "records.sqlite").read_bytes()
    for name, content in {
        ASIDE: whole,
        DAMAGED: bytes(4096) + whole[4096:],
        f"{DAMAGED}-journal": bytes(512) + whole,
        "unusable 2026-01-03 120000 records.sqlite-journal": whole,
        "records.sqlite-journal": bytes(512) + whole,
        "backups/records 20260101T000000000000Z before an upgrade.sqlite": whole,
        "backups/.0123456789ab.partial": whole,
        "tmp12345678/records.sqlite": whole,
    }.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)
    return Home(folder)


def names_in(path):
    with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as connection:
        return set(connection.execute("SELECT id, name FROM patients"))


def check_upgraded(home, release):
    original = ROOT / "tests/stored" / LABS[release] / "records.sqlite"
    patients = schema.patients.select().with_only_columns(*schema.patients.c["id", "name"])
    with closing(upgraded(home)) as lab:
        assert lab.catch_up().outage == ""
        assert set(lab.records.database.rows(patients)) == names_in(original)
        tests, keys = lab.records.tests, lab.connection.keys
        sums = sorted(float(tests.recording(test.id).values.sum()) for test in tests.all())
        assert in_the_clear(home.root, *SECRETS) == []
        for leftovers in ("**/.*.sqlite.partial*", "backups/.*", ".keys*", "tmp*"):
            assert not list(home.root.glob(leftovers))
        assert not list(home.root.rglob("*.sqlite-*"))
        assert all(wrap_of(path) == keys.recovery for path in lab.backups.copies())
        for path in (home.root / ASIDE, lab.backups.all()[-1].path):
            with reading(path, keys) as rows:
                assert set(rows.execute(patients)) == names_in(original)
    assert (
        kept_inside(home.root / DAMAGED, keys.key)[DAMAGED][4096:] == original.read_bytes()[4096:]
    )
    return sums


@pytest.mark.parametrize("release", LABS)
def test_the_upgrade_leaves_nothing_plain_and_loses_nothing(tmp_path, release):
    home = old_lab(tmp_path / "lab", release)
    assert in_the_clear(home.root, "1961-04-23")
    assert check_upgraded(home, release)


@pytest.mark.soak
@pytest.mark.parametrize("release", LABS)
def test_killing_the_upgrade_at_any_point(tmp_path, release):
    command = [sys.executable, "-m", "tests.engine.records.upgrade_until_killed"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen(command, cwd=ROOT, **pipes) as process:

        def upgrade(home, *steps):
            print(*steps, home.root, file=process.stdin)
            return process.stdout.readline().split()

        file_steps, sql_steps = map(int, upgrade(home := old_lab(tmp_path / "0", release), 0, 0))
        expected = check_upgraded(home, release)
        points = [(step, 0) for step in range(1, file_steps + 1)]
        points += [(0, int(step)) for step in np.linspace(1, 0.95 * sql_steps, 5 * KILLS)]
        for steps in points:
            home = old_lab(tmp_path / f"{steps}", release)
            assert upgrade(home, *steps) == ["killed"]
            assert check_upgraded(home, release) == expected
            shutil.rmtree(home.root)
        print(f"\n{release}: {len(points)} kills")


def test_a_save_that_the_old_release_left_half_done_is_rolled_back(tmp_path):
    (home := old_lab(tmp_path / "lab", "0.2.1")).database.copy(source := tmp_path / "open")
    with closing(sqlite3.connect(source, autocommit=True)) as connection:
        connection.executescript(
            "PRAGMA cache_size = 1; BEGIN; UPDATE patients SET name = 'half'; DELETE FROM pieces"
        )
        assert source.read_bytes() != home.database.read_bytes()
        for end in ("", "-journal"):
            shutil.copy(f"{source}{end}", f"{home.database}{end}")
    assert check_upgraded(home, "0.2.1")


def test_damaged_plain_records_stay_untouched_until_a_restore_puts_them_away(tmp_path):
    home = old_lab(tmp_path / "lab", "0.2.1")
    home.database.write_bytes(damaged := home.database.read_bytes()[:-20_000])
    with closing(upgraded(home)) as lab:
        assert "damaged" in lab.catch_up().outage and home.database.read_bytes() == damaged
        lab.backups.restore(lab.backups.all()[-1].path, Progress())
        assert lab.records.patients.find("zoe") and in_the_clear(home.root, *SECRETS) == []


@pytest.mark.soak
def test_backups_on_a_disk_that_was_away_are_encrypted_when_it_is_back(tmp_path):
    home, disk = old_lab(tmp_path / "lab", "0.2.1"), tmp_path / "disk"
    with closing(upgraded(home)) as lab:
        lab.catch_up()
        lab.connection.change(backup_folder=str(disk / "backups"))
        shutil.copytree(ROOT / "tests/stored/0.2.1/lab/backups", disk / "backups")
        lab.backups.make()
        oldest = lab.backups.all()[-1].path
    assert in_the_clear(disk, *SECRETS) == []
    with closing(Lab(Home(tmp_path / "new"))) as lab:
        lab.keys.restore_on_new_pc(oldest, RECOVERY_KEY, Progress())
        assert lab.records.patients.with_code("P0")
