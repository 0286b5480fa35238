"""Lists in other encodings and under other headings than our own."""

import csv
import tarfile
from contextlib import closing
from dataclasses import replace
from datetime import date, datetime

import pytest
import sqlalchemy as sa
from hypothesis import given
from hypothesis import strategies as st

from device.link.journal import Conditions
from engine.base.home import Home
from engine.base.progress import Progress
from engine.base.saving import from_spreadsheet_text, spreadsheet_text
from engine.datasets.dataset import ImportOptions
from engine.datasets.io.cells import WrongEncoding
from engine.datasets.io.recording_file import recording_csv
from engine.lab.cohort import Cohort
from engine.records.db import schema
from engine.records.db.upgrade import upgrade
from engine.records.imports.columns import FIELDS, LEFT_OUT
from engine.records.imports.headings import CODE_HEADINGS, meaning_of
from engine.records.imports.list_file import open_list
from engine.records.patient import Consent, Patient, Sex, Smoking
from tests.filing import FULL, breath, enrol, file_test, plan_import
from tests.signed_in import signed_in_lab


@pytest.fixture
def lab(tmp_path):
    with closing(signed_in_lab(Home(tmp_path / "lab"))) as station:
        yield station


@pytest.fixture
def preview(lab, tmp_path):
    def of(content, encoding=None, columns=()):
        path = tmp_path / "list.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return lab.imports.preview(path, Progress(), encoding, dict(columns).items())

    return of


def bring_in(station, path, **choices):
    plan = plan_import(station, path, **choices)
    station.imports.carry_out(plan, Progress())


def fields(preview):
    return [column.field for column in preview.columns]


def folder_with(tmp_path, sheet, *names):
    (folder := tmp_path / "old").mkdir()
    (folder / "samples.csv").write_bytes(sheet)
    for seed, name in enumerate(names):
        (folder / name).write_text(recording_csv(replace(breath(seed), profile=None)), "utf-8")
    return folder


def test_a_list_that_is_not_unicode_is_read_only_as_the_user_says(preview):
    for encoding, name in {
        "gb18030": "王堃", "cp950": "許功蓋", "cp932": "髙橋ソラ", "cp949": "김민준",
        "cp1250": "Łucja Dvořák", "cp1251": "Ольга Юдина", "cp1252": "Zoë Müller",
        "cp1253": "Ελένη", "cp1254": "Işıl Çağ", "mac_roman": "Renée", "cp850": "Søren",
    }.items():  # fmt: skip
        content = f"code,name\nA,{name}\n".encode(encoding)
        unasked = preview(content)
        assert unasked.plan is None and isinstance(unasked.problem, WrongEncoding)
        (right,) = [each for each in unasked.decodings if each.sample == name]
        assert preview(content, encoding=right.encoding).plan.new[0].name == name


def test_a_code_page_that_passes_for_unicode_can_be_overruled(preview):
    shown = preview("code,name\nA,郑伟\n".encode("gbk"))
    assert [(each.encoding, each.sample) for each in shown.decodings][1] == ("gb18030", "郑伟")


def test_the_sheet_of_recordings_needs_its_encoding_too(lab, tmp_path):
    sheet = "file,subject,label\nпроба.csv,A,рак лёгкого\n".encode("cp1251")
    folder = folder_with(tmp_path, sheet, "проба.csv")
    with pytest.raises(WrongEncoding):
        bring_in(lab, folder)
    bring_in(lab, folder, encoding="cp1251")
    assert [test.patient.diagnosis for test in lab.records.tests.all()] == ["рак лёгкого"]


def test_letters_that_were_lost_in_saving_are_refused(preview):
    for name in ("???", "Dvo?ak", "Zo\ufffd"):
        assert "row 2, column name" in str(preview(f"code,name\nA,{name}\n").problem)


def test_a_chinese_hospitals_list(preview):
    shown = preview(
        "序号,患者编号*,姓名 Name,性别,年龄(岁),知情同意,吸烟史,临床诊断,手术日期,化疗开始时间,床\n"
        "1,甲1,张三,男性,63岁,已签署,已戒烟,肺癌,2021年5月6日,2021/3/4,12\n"
        "2,甲2,李四,女,/,不同意,从不吸烟,,无,未治疗,13\n"
    )
    assert [replace(patient, id="") for patient in shown.plan.new] == [
        Patient(
            "甲1", "张三", Sex.MALE, None, Consent.GIVEN, Smoking.FORMER, diagnosis="肺癌",
            treatment_start=date(2021, 3, 4), age=63, id="",
        ),
        Patient("甲2", "李四", Sex.FEMALE, None, Consent.REFUSED, Smoking.NEVER, id=""),
    ]  # fmt: skip
    assert [each.heading for each in shown.columns if each.field == LEFT_OUT] == ["序号", "床"]


def test_totals_footers_and_repeated_headings_are_no_patients(preview):
    plan = preview(
        'code,age,smoker,dob\n="007",70,yes,1900-01-01\ncode,age,smoker,dob\nTotal-1,71,no,\nP 3\n'
        "合计,141\nPrinted by: ward 3\n-----\n"
    ).plan
    assert [(p.study_code, p.smoking, p.birth_date) for p in plan.new] == [
        ("007", Smoking.EVER, None),
        ("Total-1", Smoking.NEVER, None),
        ("P 3", None, None),
    ]
    assert "row 3 (code), row 6 (合计), row 7" in plan.notes[0]


def test_a_code_that_a_spreadsheet_has_rounded_is_refused(preview):
    assert "lost digits" in str(preview("code,age\n1.10101E+17,70\n").problem)


def test_the_headings_tell_the_separator(preview):
    assert [p.study_code for p in preview("study code\nP 1\nP 2\n").plan.new] == ["P 1", "P 2"]
    assert preview("code,comorbidities\nA,gout; asthma\n").plan.new[0].study_code == "A"


def test_headings():
    for name, particular in FIELDS.items():
        assert meaning_of(name) == meaning_of(particular.title) == name
    assert set(map(meaning_of, CODE_HEADINGS)) == {"study_code"}
    for heading in ("Treatment start date", "date_of_first_treatment", "TxStart", "开始治疗日期"):
        assert meaning_of(heading) == "treatment_start"
    for heading in ("Age (months)", "Treatment end date", "Consent sent", "MRN", "姓名 Sex"):
        assert meaning_of(heading) is None


def test_parts_of_a_name_and_a_heading_that_gives_the_order_of_a_date(preview):
    shown = preview("ID,First name,Surname,D.O.B. (dd/mm/yyyy)\nA,Ann,Li,04/05/1961\n")
    assert (shown.plan.new[0].name, shown.plan.new[0].birth_date) == ("Ann Li", date(1961, 5, 4))


def test_an_unknown_column_about_treatment_or_consent_must_be_decided(preview):
    text = "code,chemo cycle 1,ward,remarks\nA,2021-03-04,3,frail\n"
    unasked = preview(text)
    assert fields(unasked) == ["study_code", None, LEFT_OUT, "notes"] and unasked.plan is None
    (patient,) = preview(text, columns={1: "treatment_start", 2: "notes"}).plan.new
    assert (patient.treatment_start, patient.notes) == (date(2021, 3, 4), "ward: 3\nfrail")


def test_choices_are_remembered_but_do_not_redefine_a_known_heading_elsewhere(lab, preview):
    text = "Fall,id,date,consent\nA,1,1961-04-23,no\n"
    chosen = preview(text, columns={0: "study_code", 2: "birth_date", 3: LEFT_OUT})
    lab.imports.carry_out(chosen.plan, Progress())
    again = preview(text)
    assert fields(again) == fields(chosen) == ["study_code", LEFT_OUT, "birth_date", LEFT_OUT]
    other = preview("date,consent,fall\n2020-01-02,no,B\n")
    assert fields(other) == [LEFT_OUT, "consent", "study_code"]


def test_news_of_a_treatment_takes_tests_out_of_the_cohort(lab, preview):
    started = {"A": date(2021, 6, 1), "B": None, "C": None, "D": None}
    for seed, (code, day) in enumerate(started.items()):
        patient = enrol(lab, code, "x", treatment="none", treatment_start=day)
        file_test(
            lab, patient, breath(seed), started_at=datetime(2021, 3, 4, 8).astimezone().isoformat()
        )
    text = "code,treated,treatment start date\nA,,2021-03-04 17:00\nB,yes,\nC,no,\nD,yes,2021-03-05"
    lab.imports.carry_out(preview(text).plan, Progress())
    assert {test.patient.study_code for test in lab.cohorts.select(Cohort()).tests} == {"C", "D"}


def test_a_stated_age_reaches_the_cohort_without_a_birth_date(station, tmp_path):
    file_test(station, enrol(station, "A", "x"))
    (tmp_path / "list.csv").write_text("code,Age (years)\nA,63\nB,70 y\n")
    bring_in(station, tmp_path / "list.csv")
    assert station.records.patients.with_code("A").birth_date is None
    cohort = station.cohorts.read(Cohort(), ImportOptions(), Progress())
    assert cohort.samples[0].metadata["age"] == "63"
    assert station.imports.last()[1] == f"1 patient, imported on {date.today()}"


@pytest.mark.parametrize("age", ["631", "-1", "8 months", "inf"])
def test_what_is_no_age_in_years_is_refused(preview, age):
    assert "row 2, column age" in str(preview(f"code,age\nA,{age}\n").problem)


def test_our_own_export_comes_back_whole(lab, station, tmp_path):
    lab.connection.change(station="Room 2")
    patient = replace(FULL, study_code="-A", treatment="surgery", treatment_start=date(2021, 1, 1))
    patient = lab.patients.register(patient)
    for seed, day in enumerate(["2020-04-22", "2023-04-23"]):
        ticket = {"operator": "Ö", "conditions": Conditions(8, 0.5)}
        file_test(lab, patient, breath(seed), started_at=f"{day}T10:00:00+00:00", **ticket)
    everything = Cohort(after_treatment=True)
    lab.cohorts.export(everything, tmp_path / "first", Progress())
    bring_in(station, tmp_path / "first")
    station.cohorts.export(everything, tmp_path / "second", Progress())
    ids = dict.fromkeys(["patient_id", "test_id", "instrument_revision"])
    first, second = (
        [
            row | ids
            for row in csv.DictReader((tmp_path / name / "samples.csv").read_text().splitlines())
        ]
        for name in ("first", "second")
    )
    assert first == second and [row["age"] for row in second] == ["58", "62"]
    (untreated,) = station.cohorts.select(Cohort()).tests
    assert (untreated.patient.study_code, untreated.started_at) == ("-A", None)
    assert "12:00" not in str(station.records.audit.history(untreated.patient.id)[0].changes)


@given(st.text("'=+-@1a ", max_size=4).filter(lambda text: not text.startswith("'")))
def test_text_comes_back_from_a_spreadsheet(text):
    assert from_spreadsheet_text(spreadsheet_text(text)) == text


def test_an_upgrade_takes_back_the_noon_that_imports_gave_a_date(station, tmp_path):
    noon = datetime(2020, 2, 3, 12).astimezone()
    measured = file_test(station, enrol(station, "A"), breath(5), started_at=noon.isoformat())
    bring_in(station, folder_with(tmp_path, b"file,subject\na.csv,B\n", "a.csv"))
    database = station.records.database
    with database.migrating() as connection:
        connection.execute(schema.tests.update().values(started_at=noon.isoformat()))
        for column in ("patients DROP age", "patients DROP treatment", "tests DROP age"):
            connection.execute(sa.text(f"ALTER TABLE {column}"))
        connection.execute(sa.text("UPDATE alembic_version SET version_num = '0004'"))
    upgrade(database)
    stored = {test.id == measured.id: test for test in station.records.tests.all()}
    assert stored[True] == measured
    assert (stored[False].started_at, stored[False].day) == (None, date(2020, 2, 3))


def test_recordings_come_in_a_tar_archive(cohort, tmp_path):
    with tarfile.open(path := tmp_path / "tests.tar", "w") as archive:
        archive.add(cohort, "tests")
    with open_list(path) as opened:
        assert (opened.file.name, len(opened.beside)) == ("samples.csv", 30)
