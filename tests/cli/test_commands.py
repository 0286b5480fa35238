import json
import re
from contextlib import closing
from dataclasses import replace
from subprocess import PIPE, Popen

import pytest

import resources
from device.profile import load_profile, profile_text
from device.simulator.examples import in_style
from device.simulator.simulator import Simulator
from device.simulator.sources import Synthetic
from engine.base.home import Home
from engine.lab.lab import Lab
from tests.conftest import PROGRAM
from tests.on_disk import in_the_clear


@pytest.mark.soak
def test_selftest(breathprint, tmp_path):
    told = breathprint("selftest", "--keep", kept := tmp_path / "kept").stdout
    assert len(lines := told.splitlines()) >= 5 and all(line.startswith("ok") for line in lines)
    assert in_the_clear(kept, "Selftest Patient", "1961-04-23") == []
    with closing(Lab(Home(kept))) as lab:
        lab.entrance.sign_in("Selftest", re.search(r"password (\w+),", told)[1])
        assert lab.records.patients.find("Selftest Patient") and lab.backups.all()
    assert "not empty" in breathprint("selftest", "--keep", kept, status=2).stderr


@pytest.mark.soak
def test_the_cohort_has_the_papers_shape_and_is_marked(breathprint, tmp_path):
    breathprint("simulate", "cohort", tmp_path / "c")
    info = json.loads(breathprint("info", tmp_path / "c").stdout)
    del info["sensors"]
    assert info == {
        "kind": "recordings",
        "samples": 214,
        "subjects": 214,
        "classes": {"cancer": 98, "control": 116},
        "channels": 13,
        "steps": 675,
        "origin": "simulated",
        "notes": [],
    }
    assert "not empty" in breathprint("simulate", "cohort", tmp_path / "c", status=2).stderr


def test_record_and_predict_agree_and_nothing_is_overwritten(breathprint, start_program, tmp_path):
    port = start_program("simulate", "device", "--speed", 200).stdout.readline().strip()
    out = tmp_path / "breath.csv"
    live = breathprint("record", "--port", port, "--out", out, "--model", resources.DEMO_MODEL)
    assert live.stdout.splitlines()[1].split(",")[1] in ("cancer", "control")
    assert live.stdout == breathprint("predict", resources.DEMO_MODEL, out).stdout
    assert "simulated" in live.stderr and list(tmp_path.glob("*.journal")) == []
    assert (
        "never overwritten" in breathprint("record", "--port", port, "--out", out, status=2).stderr
    )


def test_a_killed_record_leaves_a_journal_that_can_be_read(
    breathprint, start_program, wait_until, tmp_path
):
    port = start_program("simulate", "device", "--speed", 20).stdout.readline().strip()
    recorder = start_program("record", "--port", port, "--out", tmp_path / "breath.csv")
    journal = tmp_path / "breath.csv.journal"
    wait_until(lambda: journal.exists() and journal.read_bytes().count(b"\n") > 200)
    recorder.kill()
    refused = breathprint("predict", resources.DEMO_MODEL, journal, status=2)
    assert "cut short" in refused.stderr and "closed during the test" in refused.stderr


def test_a_record_that_waits_for_enter_is_saved_when_the_cable_is_pulled(tmp_path):
    profile = replace(in_style(load_profile(), "csv"), baseline_seconds=0.5)
    (path := tmp_path / "profile.json").write_text(profile_text(profile), "utf-8")
    words = ["record", "--profile", path, "--out", tmp_path / "breath.csv", "--port"]
    with Simulator(Synthetic(0, profile)) as simulator:
        recorder = Popen([*PROGRAM, *words, simulator.port], stdin=PIPE, stderr=PIPE, text=True)
        assert any("Press Enter" in line for line in recorder.stderr)
    with recorder:
        assert recorder.wait(30) == 2 and (tmp_path / "breath.csv").exists()


def test_predict_scores_what_it_can_and_explains_the_rest(
    breathprint, copd_model, public_data, tmp_path
):
    whole = public_data / "enose/copd-breath/D01_1.csv"
    half = tmp_path / "half.csv"
    half.write_text("\n".join(whole.read_text().splitlines()[:1500]))
    done = breathprint("predict", copd_model, whole, half, status=2)
    header, first, second = (line.split(",") for line in done.stdout.splitlines())
    assert header == ["file", "result", "score", "threshold"] and first[1] in ("copd", "control")
    assert second == [str(half), "", "", ""] and "cut short" in done.stderr


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("info nowhere", "does not exist"),
        ("train {cohort} --out {tmp}/m --set units=many", "whole number from 1 to 512"),
        ("train {cohort} --out {tmp}/m --method magic", "no method 'magic'"),
        ("train {cohort} --out {tmp}/m --positive flu", "no class 'flu'"),
        ("train {cohort}", "--out"),
        ("train {cohort} --out {cohort}/samples.csv", "is no model"),
        ("predict {cohort}/samples.csv x", "not a Breathprint model"),
        ("record --port {tmp}/none --out {tmp}/r.csv", "Cannot open"),
    ],
)
def test_a_mistake_is_one_plain_line(breathprint, cohort, tmp_path, words, cause):
    done = breathprint(*words.format(cohort=cohort, tmp=tmp_path).split(), status=2)
    assert cause in done.stderr and done.stderr.count("\n") == 1 and not done.stdout
