import json
import shutil
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace

import pytest

from device.errors import UserError
from engine.base.home import Home
from engine.base.key_file import NAMES
from engine.base.keys import WrongSecret, new_recovery_key
from engine.base.progress import Progress
from engine.lab.lab import Lab
from engine.records.entries import (
    Account,
    NewPasswordNeeded,
    NotAllowed,
    OtherLab,
    Role,
    Stage,
    TrailFilter,
    Unreachable,
)
from engine.records.patient import Patient
from tests.servers import PASSWORD
from tests.signed_in import quick_wraps

RECOVERY, ANN, BO = new_recovery_key(), "ann's password", "bo's password"


@pytest.fixture
def start(tmp_path):
    """As the program starts: nobody is signed in."""
    with quick_wraps, ExitStack() as labs:
        yield lambda name="home": labs.enter_context(closing(Lab(Home(tmp_path / name))))


@pytest.fixture
def lab(start):
    """Ann has set it up, and Bo is an operator."""
    (lab := start()).entrance.set_up("Ann", ANN, RECOVERY)
    lab.accounts.add(Account("Bo", frozenset({Role.OPERATOR})), "temporary")
    lab.entrance.sign_in("Bo", "temporary", BO)
    lab.entrance.sign_in("Ann", ANN)
    return lab


def account(lab, name):
    return next(each for each in lab.accounts.all() if each.name == name)


def trail(lab):
    lab.catch_up()
    return [(e.who, e.action.code[6:]) for e in reversed(lab.trail.page(TrailFilter()))]


def refused(lab, name, password):
    with pytest.raises(WrongSecret):
        lab.entrance.sign_in(name, password)
    return True


def test_the_first_start_makes_one_account_with_every_role(start, tmp_path):
    lab = start()
    lab.catch_up()
    assert lab.entrance.stage() is Stage.NEW and not lab.home.database.exists()
    for name, password in (("", ANN), ("Ann", "short"), ("Ann Smith", "ann smith")):
        with pytest.raises(UserError):
            lab.entrance.set_up(name, password, RECOVERY)
    with pytest.raises(UserError, match="Beside the records"):
        lab.entrance.save_recovery_key(RECOVERY, tmp_path / "x/../home/key.txt")
    lab.entrance.set_up(" Ann ", ANN, RECOVERY)
    lab.patients.register(Patient("P1"))
    lab.close()
    again = start()
    with pytest.raises(UserError, match="accounts already"):
        again.entrance.set_up("Eve", "eve's password", new_recovery_key())
    with pytest.raises(NotAllowed):
        again.patients.find()
    again.entrance.sign_in("ann", ANN)
    assert again.connection.account.roles == set(Role)
    assert [each for each in trail(again) if each[1] != "backed_up"] == [
        ("Ann", action) for action in ("account_added", "signed_in", "registered", "signed_in")
    ]


def test_a_password_that_an_administrator_chose_is_replaced_at_once(lab):
    lab.accounts.change(account(lab, "Bo"), "another one")
    assert refused(lab, "Bo", BO)
    with pytest.raises(NewPasswordNeeded):
        lab.entrance.sign_in("Bo", "another one")
    assert lab.connection.operator == "Ann"
    lab.entrance.sign_in("Bo", "another one", "bo's second")
    with pytest.raises(WrongSecret):
        lab.accounts.change_password("a guess", "bo's third")
    lab.accounts.change_password("bo's second", "bo's third")
    lab.entrance.sign_in("Bo", "bo's third")
    assert lab.connection.operator == "Bo"


def test_wrong_passwords_are_slowed_across_restarts_and_audited_later(lab, start, monkeypatch):
    lab.close()
    monkeypatch.setattr("engine.lab.sign_in_log.time", clock := type("Clock", (), {}))
    clock.time = lambda: 1000
    assert all(refused(start(), "Ann", "a guess") for _ in range(3))
    assert refused(start(), BO, "in the wrong field")
    with pytest.raises(UserError, match="in 5 seconds"):
        start().entrance.sign_in("Ann", ANN)
    clock.time = lambda: 1006
    assert refused(start(), "Ann", "a guess")
    with pytest.raises(UserError, match="in 10 seconds"):
        start().entrance.sign_in("Ann", ANN)
    assert BO not in (lab.home.root / "sign-ins.json").read_text()
    clock.time = lambda: 1017
    (again := start()).entrance.sign_in("Ann", ANN)
    assert [who for who, action in trail(again) if action == "wrong_password"] == [
        "Ann", "Ann", "Ann", "?", "Ann",
    ]  # fmt: skip
    assert not again.trail.verify(Progress()).breaks


@pytest.mark.parametrize("junk", ["", "[1]", '{"wrong": 1}', '{"waiting": [[1]]}'])
def test_a_damaged_log_of_sign_ins_keeps_nobody_out(lab, junk):
    (lab.home.root / "sign-ins.json").write_text(junk)
    lab.entrance.sign_in("Bo", BO)
    assert lab.connection.operator == "Bo" and not lab.catch_up().outage


def test_the_last_administrator_stays_and_names_are_unique(lab):
    ann = account(lab, "Ann")
    for changed in (replace(ann, active=False), replace(ann, roles=frozenset({Role.OPERATOR}))):
        with pytest.raises(UserError, match="needs an administrator"):
            lab.accounts.change(changed)
    with pytest.raises(UserError, match="already an account"):
        lab.accounts.add(Account("BO", ann.roles), "temporary")
    lab.accounts.change(replace(account(lab, "Bo"), roles=ann.roles))
    lab.accounts.change(replace(ann, active=False))
    with pytest.raises(NotAllowed):
        lab.patients.find()
    assert refused(lab, "Ann", ANN)


def test_a_change_holds_at_once_for_someone_who_is_signed_in_elsewhere(lab, start):
    (other := start()).entrance.sign_in("Bo", BO)
    lab.accounts.change(replace(account(lab, "Bo"), roles=frozenset({Role.INVESTIGATOR})))
    with pytest.raises(NotAllowed):
        other.patients.register(Patient("P1"))


@pytest.mark.parametrize("records_lost", [False, True])
def test_a_restore_revives_no_account_or_password(lab, start, records_lost):
    backup = lab.backups.make(by_request=True)
    lab.accounts.change(replace(account(lab, "Bo"), active=False))
    lab.accounts.change_password(ANN, "ann's second")
    lab.accounts.add(Account("Cy", frozenset(Role)), "temporary")
    if records_lost:
        lab.connection.close()
        lab.home.database.write_bytes(b"damaged" * 1000)
        (lab := start()).entrance.sign_in("Ann", "ann's second")
    lab.backups.restore(backup, Progress(), "ann's second")
    assert [(a.name, a.active) for a in lab.accounts.all()] == [
        ("Ann", True),
        ("Bo", False),
        ("Cy", True),
    ]
    again = start()
    assert refused(again, "Bo", BO) and refused(again, "Ann", ANN)
    again.entrance.sign_in("Ann", "ann's second")


def test_an_old_key_file_revives_nothing(lab, start):
    old = (lab.home.root / NAMES[0]).read_bytes()
    lab.accounts.change(replace(account(lab, "Bo"), active=False))
    (lab.home.root / NAMES[0]).write_bytes(old)
    again = start()
    assert refused(again, "Bo", BO) and not again.connection.account


def test_a_new_pc_takes_the_latest_accounts_from_the_backups(lab, start, tmp_path):
    lab.patients.register(Patient("P1"))
    backup = lab.backups.make(by_request=True)
    lab.accounts.change(replace(account(lab, "Bo"), active=False))
    assert lab.backups.is_due()
    lab.backups.make()
    stick = shutil.copytree(backup.parent, tmp_path / "stick")
    (new := start("new PC")).entrance.restore(stick / backup.name, RECOVERY, Progress())
    assert not new.connection.account and refused(new, "Bo", BO)
    new.entrance.sign_in("Ann", ANN)
    assert len(new.patients.find()) == 1 and ("holder of the recovery key", "restored") in trail(
        new
    )


@pytest.mark.parametrize("loss", ["password", "key file", "records"])
def test_the_recovery_key_lets_an_administrator_back_in(lab, start, loss):
    backup = lab.backups.make(by_request=True)
    lab.close()
    for name in NAMES if loss == "key file" else ():
        (lab.home.root / name).unlink()
    if loss == "records":
        lab.home.database.write_bytes(b"damaged" * 1000)
    lab = start()
    assert lab.entrance.stage() is (Stage.RECOVER if loss == "key file" else Stage.SIGN_IN)
    with pytest.raises(WrongSecret):
        lab.entrance.recover(new_recovery_key(), "Ann", "ann's second")
    with pytest.raises(UserError, match="not an active administrator"):
        lab.entrance.recover(RECOVERY, "Bo", "bo's second")
    lab.entrance.recover(RECOVERY.lower(), "Ann", "ann's second")
    lab.backups.restore(backup, Progress(), "ann's second")
    assert {("?", "wrong_recovery_key"), ("Ann", "recovered")} <= set(trail(lab))
    again = start()
    assert refused(again, "Ann", ANN)
    again.entrance.sign_in("Bo", BO)


def test_another_login_of_the_pc_joins_a_shared_folder_without_a_lab_of_its_own(
    lab, start, tmp_path
):
    (shared := tmp_path / "shared").mkdir()
    with pytest.raises(UserError, match="No lab"):
        start("other").entrance.join_folder(shared)
    lab.settings.share_folder(shared)
    start("other").entrance.join_folder(shared)
    with closing(Lab(Home.locate())) as joined:
        joined.entrance.sign_in("Bo", BO)
        assert joined.home.root == shared and joined.patients.find() == []


@contextmanager
def outage(monkeypatch):
    def refuse(*_):
        raise Unreachable("away")

    with monkeypatch.context() as patch:
        patch.setattr("engine.records.db.database.OnServer.reading", refuse)
        yield


@pytest.mark.soak
def test_stations_share_accounts_and_sign_in_during_an_outage(lab, start, mysql, monkeypatch):
    server, second = mysql.new_database(), start("second")
    with pytest.raises(UserError, match="no accounts yet"):
        second.entrance.join(server, PASSWORD, "Bo", BO)
    lab.settings.move_to(server, PASSWORD, False, Progress())
    with pytest.raises(WrongSecret):
        second.entrance.join(server, PASSWORD, "Bo", "a guess")
    assert second.entrance.stage() is Stage.NEW
    second.entrance.join(server, PASSWORD, "Bo", BO)
    second.patients.register(Patient("P1"))
    lab.accounts.add(Account("Cy", frozenset({Role.OPERATOR})), "temporary")
    second.entrance.sign_in("Cy", "temporary", "cy's password")
    second.close()
    lab.accounts.change(replace(account(lab, "Bo"), active=False))
    with outage(monkeypatch):
        (second := start("second")).entrance.sign_in("Bo", BO)
        assert second.catch_up().outage and second.connection.account
    assert not second.catch_up().outage and not second.connection.account
    with outage(monkeypatch):
        assert refused(start("second"), "Bo", BO)
    assert trail(lab).count(("Bo", "signed_in")) == 2
    second.entrance.recover(RECOVERY, "Ann", "ann's second")
    assert refused(lab, "Ann", ANN)
    demo = Lab(Home(lab.home.root / "demo", demo=True))
    with closing(demo), pytest.raises(UserError, match="real lab's"):
        demo.settings.move_to(server, "", False, Progress())


@pytest.mark.soak
def test_two_labs_with_different_keys_meet_and_lose_nothing(lab, start, mysql):
    lab.patients.register(Patient("P1"))
    lab.settings.move_to(server := mysql.new_database(), PASSWORD, True, Progress())
    (other := start("other")).entrance.set_up("Di", "di's password", new_recovery_key())
    other.accounts.add(Account("Ann", frozenset(Role)), "a namesake's")
    other.patients.register(Patient("Q1"))
    backup = other.backups.make(by_request=True)
    for theirs in (None, ("Bo", BO)):
        with pytest.raises(OtherLab):
            other.settings.move_to(server, PASSWORD, True, Progress(), theirs)
    other.settings.move_to(server, PASSWORD, True, Progress(), ("Ann", ANN))
    assert other.connection.operator == "Ann" and len(other.patients.find()) == 2
    assert [(a.name, a.active) for a in other.accounts.all()] == [
        ("Ann", True),
        ("Bo", True),
        ("Di", False),
    ]
    lab.accounts.change(replace(account(lab, "Di"), active=True), "temporary")
    other.close()
    (other := start("other")).entrance.sign_in("Di", "temporary", "di's second")
    assert other.backups.preview_restore(backup) == ["1 patient"]


@pytest.mark.soak
def test_the_second_station_of_an_earlier_release_signs_in_instead(lab, start, mysql):
    lab.settings.move_to(mysql.new_database(), PASSWORD, True, Progress())
    settings = json.loads((lab.home.root / "settings.json").read_text())
    (start("second").home.folder() / "settings.json").write_text(json.dumps(settings))
    second = start("second")
    assert second.entrance.stage() is Stage.SIGN_IN
    second.entrance.sign_in("Bo", BO)
    assert second.connection.key == lab.connection.key
