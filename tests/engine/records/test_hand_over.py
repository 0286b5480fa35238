"""The statistician's workbook and the patient's report."""

import re
import zipfile
from dataclasses import replace
from datetime import date, datetime

import openpyxl
import pandas as pd
import pytest

from device.recording import Origin
from engine.base.progress import Cancelled, Progress
from engine.base.workbook import Sheet, write_workbook
from engine.lab.clinical_terms import clinical_part
from engine.lab.cohort import Cohort
from engine.lab.name_screen import WITHHELD, NameScreen
from engine.records import locked_set
from engine.records.definition import Field, FieldKind, Scope, StudyDefinition
from engine.records.entries import PUT_ASIDE, NotAllowed, Role
from engine.records.patient import Consent, Patient
from tests.filing import breath, enrol, file_test
from tests.signed_in import act_as

FIELDS = ARM, WEIGHT, WARD, KIN, BAG, TAKEN, AGE = (
    Field("Study arm", Scope.PATIENT, FieldKind.CHOICE, choices=("=A1", "01")),
    Field("体重", Scope.PATIENT, FieldKind.NUMBER, unit="kg", lowest=20),
    Field("2nd ward", Scope.PATIENT, identifies=False),
    Field("Next of kin", Scope.PATIENT),
    Field("Bag nº", Scope.TEST, identifies=False),
    Field("Taken", Scope.TEST, FieldKind.DATE_AND_TIME),
    Field("Score", Scope.TEST, FieldKind.NUMBER),
)
STUDY = StudyDefinition("St Mary's", "BREATHE", fields=FIELDS)


def simulated(seed):
    return breath(seed, origin=Origin.SIMULATED)


@pytest.fixture
def demo(open_station):
    """It has a model in use."""
    station = open_station(demo=True)
    station.catch_up()
    station.definition.define(station.definition.get(), STUDY)
    return station


def exported(station, folder):
    station.hand_over.workbook(path := folder / "study.xlsx", Progress())
    with zipfile.ZipFile(path) as archive:
        xml = "".join(archive.read(name).decode() for name in archive.namelist())
    return pd.read_excel(path, None, dtype=object, engine="openpyxl"), xml


def test_the_workbook_holds_the_study_and_nobodys_name(demo, tmp_path):
    patient = enrol(
        demo, "007", "lung cancer", name="Zoë Quist", birth_date=date(1961, 4, 23),
        notes="Secret note", comorbidities="Secret ill", histology="per Nurse Okafor",
        diagnosis_source="Dr Secret", stage="+IIIA", consent_taken_by="Secret Taker",
        fields={ARM.id: "=A1", WEIGHT.id: "70.5", WARD.id: "bed of QUIST", KIN.id: "Secret Kin"},
    )  # fmt: skip
    fields = {BAG.id: "0012", TAKEN.id: "2026-01-02 08:30"}
    good = file_test(
        demo, patient, simulated(1), fields=fields, note="Secret", operator="Nurse Okafor"
    )
    demo.tests.score_again(good)
    demo.tests.set_voided(file_test(demo, patient, simulated(2)), True, "Secret reason")
    file_test(demo, patient, replace(flat := simulated(3), values=0 * flat.values))
    enrol(demo, "untested", name="张伟", lung_disease="张伟的哮喘")
    file_test(demo, enrol(demo, "open"), simulated(4))
    file_test(demo, gone := enrol(demo, "Secret-1", "Secret disease"), simulated(5))
    demo.patients.edit(gone, replace(gone, consent=Consent.WITHDRAWN))
    file_test(demo, aside := enrol(demo, "Secret-2", "Secret disease"), simulated(6))
    with demo.records.audit.acting() as act:
        locked_set.add_mark(act, [aside.id], PUT_ASIDE)

    sheets, xml = exported(demo, tmp_path)
    assert not re.search("secret|quist|zoë|okafor|张伟|1961|>22394<|<f>", xml, re.IGNORECASE)
    first = sheets["patients"].iloc[0]
    assert [first.study_code, first.study_arm, first.stage] == ["007", "=A1", "+IIIA"]
    assert (first[f"field_{WEIGHT.id[:4]}"], first.diagnosis_source) == (70.5, "other")
    tests, results, card = sheets["tests"], sheets["results"], good.result.model
    assert tests[["voided", "failed", "in_cohort"]].to_numpy().tolist() == [
        [0, 0, 1], [1, 0, 0], [0, 1, 0], [0, 0, 0],
    ]  # fmt: skip
    assert (tests.bag_no[0], tests.taken[0]) == ("0012", datetime(2026, 1, 2, 8, 30))
    assert results.scoring.tolist() == [1, 2, 1, 1, 1] and results.outcome[3] == "refused"
    said = results.iloc[0]
    assert (said.test_number, said.predicted, said.in_training) == (
        good.number,
        good.assessment.result,
        0,
    )
    assert [said.score, said.threshold] == pytest.approx([good.assessment.score, card.threshold])
    assert sheets["exclusions"].reason.tolist() == [
        "locked", "no_consent", "voided", "flawed", "no_diagnosis", "no_test",
    ]  # fmt: skip
    codebook = sheets.pop("codebook")
    columns = [[name, column] for name, sheet in sheets.items() for column in sheet]
    assert codebook[["sheet", "column"]].to_numpy().tolist() == columns
    assert (
        codebook.column.str.fullmatch("[a-z][a-z0-9_]*").all()
        and codebook.description.notna().all()
    )
    assert "kg" in set(codebook.unit) and "=A1; 01" in set(codebook.choices)
    assert set(sheets["tests"]) & set(results) == {"study_code", "test_number"}
    assert {s.freeze_panes for s in openpyxl.load_workbook(tmp_path / "study.xlsx")} == {"A2"}
    assert demo.records.audit.exported_paths() == [tmp_path / "study.xlsx"]


def test_a_training_patient_is_marked_in_every_result_of_that_model(demo, tmp_path):
    own, other = enrol(demo, "A"), enrol(demo, "B")
    tests = [file_test(demo, patient, simulated(n)) for n, patient in enumerate([own, own, other])]
    with demo.records.database.writing() as connection:
        connection.exec_driver_sql(
            f"UPDATE results SET seen_in_training = 1 WHERE test_id = '{tests[1].id}'"
        )
    assert exported(demo, tmp_path)[0]["results"].in_training.tolist() == [1, 1, 0]


def test_blinding_and_roles_hold_in_the_workbook_and_the_report(demo, tmp_path):
    test = file_test(demo, patient := enrol(demo, "A"), simulated(1))
    demo.blinding.begin()
    demo.blinding.unblind(patient, "asked for")
    assert exported(demo, tmp_path)[0]["results"].outcome[0] == "result"
    said = exported(act_as(demo, Role.INVESTIGATOR), tmp_path)[0]["results"].iloc[0]
    assert said.outcome == "blinded" and said[["predicted", "score", "refusal"]].isna().all()
    report = act_as(demo, Role.OPERATOR).hand_over.report(test, True, "Ward 3")
    assert "Blinded" in str(report) and test.assessment.result not in str(report)
    with pytest.raises(NotAllowed):
        exported(demo, tmp_path)


def test_a_report_can_leave_the_name_out_and_an_erasure_names_its_print(demo):
    patient = enrol(demo, "A", name="Zoë Quist", birth_date=date(1961, 4, 23))
    demo.tests.set_voided(test := file_test(demo, patient, simulated(1)), True, "Quist coughed")
    named, unnamed = (demo.hand_over.report(test, each, "Ward 3") for each in (True, False))
    assert named.letterhead == ["St Mary's", "BREATHE"] and f"test {test.number}" in named.footer
    assert re.findall("Quist|1961", str(named)) == ["Quist", "Quist", "1961"]
    assert not re.search("Quist|1961", str(unnamed)) and "voided" in str(unnamed)
    assert demo.trail.of(patient)[0].changes[-1].new == "Ward 3"
    patient = demo.patients.edit(patient, replace(patient, consent=Consent.WITHDRAWN))
    assert "Destroy the report" in str(demo.erasure.erase(patient, "A"))


def test_names_are_withheld_and_medical_words_are_not():
    screen = NameScreen(["Wei Lung", "Al", "Jane Doe", "王芳", "Control 3"], ["lung cancer"])
    own = Patient("A", "Wei Lung", birth_date=date(1950, 1, 2))
    for text in ("lung cancer", "small cell", "腺癌", "control", ""):
        assert screen(text, own) == text
    for text in ("like DOE, Jane", "据王芳说", "Mr Wei's", "born 1950-01-02"):
        assert screen(text, own) == WITHHELD


def test_a_name_that_the_records_do_not_know_is_cut_off(demo, tmp_path):
    whole = "Non-small cell (NOS)|IIIA|ia2|pT2aN0M0|T1 N0|COPD, GOLD 2|右肺腺癌|ⅢB期|sarcoidosis|"
    for text in whole.split("|"):
        assert clinical_part(text) == text
    for text in ("Ivan", "Noël", "Tina", "Ida Small", "王芳", "Иванов", "23.04.1961"):
        assert clinical_part(text) == WITHHELD
        assert clinical_part(f"SCLC, {text}") == f"SCLC {WITHHELD}"
    assert clinical_part("Lungenkrebs", ["lungenkrebs"]) == "Lungenkrebs"
    patient = enrol(demo, "A", "lung cancer", histology="squamous per Dr Okafor")
    file_test(demo, patient, simulated(1))
    assert "Okafor" not in str(demo.cohorts.summarise(Cohort()).demographics)
    demo.cohorts.export(Cohort(), tmp_path / "research", Progress())
    for text in (exported(demo, tmp_path)[1], (tmp_path / "research/samples.csv").read_text()):
        assert f"squamous {WITHHELD}" in text and "Okafor" not in text


def test_a_cancelled_workbook_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "book.xlsx").write_text("old")
    (progress := Progress()).cancel()
    with pytest.raises(Cancelled):
        write_workbook(path, [Sheet("a", {"b": 1}, [["c"]])], progress)
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"
