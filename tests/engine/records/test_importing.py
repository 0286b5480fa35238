import shutil
from contextlib import closing
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from device.errors import UserError
from engine.base.dates import read_date
from engine.base.home import Home
from engine.base.progress import Progress
from engine.datasets.dataset import ImportOptions
from engine.datasets.io.recording_file import recording_csv
from engine.datasets.reader import read_dataset
from engine.lab.cohort import Cohort
from engine.records.patient import Consent, Patient, Sex, Smoking
from tests.filing import breath, enrol, file_test, plan_import
from tests.signed_in import signed_in_lab

CLEAN = """study code,name,sex,birth date,consent,smoking,pack-years,diagnosis
007,Zoë Müller,female,1961-04-23,given,former,12.5,lung cancer
P2,,male,1950-01-02,,never,,
"""
EXPECTED = [
    Patient(
        "007",
        "Zoë Müller",
        Sex.FEMALE,
        date(1961, 4, 23),
        Consent.GIVEN,
        Smoking.FORMER,
        12.5,
        diagnosis="lung cancer",
        id="",
    ),
    Patient("P2", "", Sex.MALE, date(1950, 1, 2), smoking=Smoking.NEVER, id=""),
]


@pytest.fixture
def plan(tmp_path):
    with closing(signed_in_lab(Home(tmp_path / "home"))) as station:

        def of(content, name="list.csv"):
            if content:
                (tmp_path / name).write_bytes(
                    content if isinstance(content, bytes) else content.encode()
                )
            return plan_import(station, tmp_path / name)

        yield of


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        CLEAN.replace(",", "\t").encode("utf-16"),
        "Screening list 2026\n\n" + CLEAN.replace("\nP2", "\n,,,,,,,\nP2") + "\n\n",
        "Code;Name;Gender;DOB;Consent;Smoking history;Pack years;Diagnosis\r\n"
        "007; Zoë  Müller;F;23/04/1961;Yes;Ex-smoker;12,5;lung cancer\r\n"
        "P2;;M;02/01/1950;?;Non-smoker;n/a;unknown\r\n",
        CLEAN.replace("1961-04-23", "4/23/1961").replace("1950-01-02", "1/2/1950"),
        CLEAN.replace("1961-04-23", "23 Apr 1961").replace("1950-01-02", "2.1.1950"),
    ],
)
def test_a_list_as_people_save_it(plan, saved):
    assert [replace(patient, id="") for patient in plan(saved).new] == EXPECTED


def test_a_workbook(plan, tmp_path):
    rows = [[p.study_code, p.birth_date, p.pack_years] for p in EXPECTED]
    pd.DataFrame(rows, columns=["ID", "Date of birth", "Pack-years"]).to_excel(
        tmp_path / "l.xlsx", index=False
    )
    assert [[p.study_code, p.birth_date, p.pack_years] for p in plan(None, "l.xlsx").new] == rows


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("1961-04-23", "04/05/1961", "row 2, column birth date.*day or the month"),
        ("1961-04-23", "23/04/61", "is no date"),
        ("female", "2", "'2' is none of female and male"),
        ("P2", "007", "row 3: 007 stands above with another sex"),
        ("P2", "", "row 3: Enter a study code"),
        ("Zoë", '"Zoë', "row 2: a quote is left open"),
        ("study code,name", "code,patient id", "what becomes of 'code' and 'patient id'"),
        ("study code", "who", "the column that holds the study code"),
    ],
)
def test_a_doubtful_list_says_where(plan, old, new, complaint):
    with pytest.raises(UserError, match=complaint):
        plan(CLEAN.replace(old, new))


@given(st.dates(date(1900, 1, 1), date(2100, 1, 1)), st.text(max_size=14))
def test_a_date_is_read_rightly_or_refused(day, noise):
    for form in ("%Y-%m-%d", "%Y%m%d", "%d.%m.%Y", "%b %d, %Y", "%Y年%m月%d日", "%Y/%m/%d 08:00"):
        assert read_date(day.strftime(form)) == day
    for text in (day.strftime("%d/%m/%Y"), day.strftime("%m/%d/%Y"), noise):
        try:
            assert read_date(text) == day or text is noise
        except ValueError as error:
            assert "year, month, day" in str(error)


def test_a_list_fills_gaps_and_overwrites_nothing(station, tmp_path):
    known = enrol(station, "007", "asthma")
    (path := tmp_path / "list.csv").write_text(CLEAN, "utf-8")
    plan = plan_import(station, path)
    assert "The records say otherwise, and are kept: 007 (reference diagnosis)." in plan.notes
    station.imports.carry_out(plan, Progress())
    assert station.records.patients.with_id(known.id) == replace(
        EXPECTED[0], diagnosis="asthma", id=known.id
    )
    assert plan_import(station, path).is_empty
    path.write_text(CLEAN.replace("Zoë", "Hans"), "utf-8")
    with pytest.raises(UserError, match="another name"):
        plan_import(station, path)


def test_real_recordings_come_in_once_and_go_out_the_same(station, public_data, tmp_path):
    source = shutil.copytree(public_data / "enose/copd-breath", tmp_path / "copd")
    sheet = pd.read_csv(source / "samples.csv").iloc[[0, 1, 2, -3, -2, -1]][
        ["file", "label", "subject"]
    ]
    sheet.assign(consent="yes", date="2020-02-03").to_csv(source / "samples.csv", index=False)
    station.imports.carry_out(plan_import(station, source), Progress())
    assert plan_import(station, source).is_empty
    assert {test.when for test in station.records.tests.all()} == {"2020-02-03"}
    station.cohorts.export(Cohort(), tmp_path / "out", Progress())
    cohort = station.cohorts.read(Cohort(), ImportOptions(), Progress())
    first, *others = (
        sorted((s.subject, s.label, v.tobytes()) for s, v in zip(d.samples, d.values, strict=True))
        for d in (read_dataset(source), cohort, read_dataset(tmp_path / "out"))
    )
    assert others == [first, first]


def test_a_tests_own_export_is_not_imported_as_a_second_test(station, tmp_path):
    file_test(station, enrol(station, "A"), breath(1))
    patient = enrol(station, "B")
    for seed in (1, 2):
        (tmp_path / f"{seed}.csv").write_text(recording_csv(breath(seed)), "utf-8")
    plan = station.imports.preview_files(
        [tmp_path / "1.csv", tmp_path / "2.csv"], patient, Progress()
    ).plan
    ((_, recording, _),) = plan.tests
    assert np.array_equal(recording.values, breath(2).values) and "1.csv" in plan.notes[0]


def test_readings_under_two_patients_go_to_neither_and_consent_is_asked_for(station, tmp_path):
    (folder := tmp_path / "old").mkdir()
    for name, seed in zip("abc", (1, 1, 2), strict=True):
        (folder / f"{name}.csv").write_text(recording_csv(breath(seed)), "utf-8")
    (folder / "samples.csv").write_text("file,subject,age\na.csv,A,50\nb.csv,B,60\nc.csv,C,70\n")
    plan = plan_import(station, folder)
    assert [test.ticket.patient_id for test in plan.tests] == [plan.new[2].id]
    for said in ("different patients: a.csv = b.csv", "consent of 3 new"):
        assert said in " ".join(plan.notes)


def test_every_row_counts_and_a_cell_keeps_its_lines(plan):
    new = plan(
        'code,pack-years,notes,diagnosis\nA,n/a,"5\n10 days",pending\nB,10,,\nC,,,\n#4\n'
    ).new
    assert [patient.study_code for patient in new] == ["A", "B", "C", "#4"]
    assert (new[0].notes, new[0].diagnosis) == ("5\n10 days", "")


def test_a_disputed_diagnosis_brings_no_stage(station, tmp_path):
    enrol(station, "A", "healthy control")
    (tmp_path / "l.csv").write_text("code,diagnosis,stage\nA,lung cancer,IV\n")
    assert plan_import(station, tmp_path / "l.csv").is_empty
