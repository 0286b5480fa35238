"""What the reports say, without drawing them."""

from dataclasses import replace
from datetime import date
from pathlib import Path

from device.recording import Origin
from engine.checks.check import read_checks
from engine.models.assessment import NO_MODEL
from engine.records.definition import StudyDefinition
from engine.records.entries import FiledTest, Result
from engine.records.patient import Patient, Sex
from engine.reports.breath_test import breath_test_report
from engine.reports.comparison import comparison_report
from engine.reports.document import Facts, Figure, Paragraph, Style, Table
from engine.reports.study import study_report
from engine.studies.comparison import compare
from engine.studies.study import open_study
from engine.studies.summary import summarise

SPECTRA = Path(__file__).parents[2] / "stored/0.2.0/studies/spectra"


def blocks(report, kind):
    return [block for block in report.blocks if isinstance(block, kind)]


def test_a_studys_report_leads_with_its_concerns_and_names_the_figures_that_apply():
    summary, checks = summarise(open_study(SPECTRA)), read_checks(SPECTRA / "checks.json")
    checks = [replace(check, concern=check is checks[2]) for check in checks]
    report = study_report(summary, summary.best_method, checks)
    first = next(paragraph for paragraph in blocks(report, Paragraph) if paragraph.lead)
    assert first == Paragraph(checks[2].text, Style.WARNING, "Missing in one class.")
    figures = {figure.name for figure in blocks(report, Figure)}
    assert {"data", "roc", "overlap"} <= figures and not {"loss", "sweeps"} & figures
    assert all(len(row) == len(t.headings) for t in blocks(report, Table) for row in t.rows)


def test_a_comparison_has_a_column_for_each_study():
    tables = blocks(comparison_report(compare([SPECTRA, SPECTRA])), Table)
    assert [len(table.headings) for table in tables] == [4, 4, 4]
    _, mean, first, second = tables[0].rows[0]
    assert first == second and mean == f"{first} ± 0.000"


def test_a_tests_report_leaves_out_the_reference_diagnosis():
    patient = Patient(
        study_code="P1", sex=Sex.FEMALE, birth_date=date(1960, 2, 3), diagnosis="asbestosis"
    )
    test = FiledTest(
        "1", patient, None, Origin.MEASURED, voided="a leak", results=(Result(NO_MODEL),)
    )
    report = breath_test_report(test, StudyDefinition())
    assert report.blocks[0] == Paragraph("Voided: a leak", Style.WARNING)
    who, _ = blocks(report, Facts)[0].columns
    assert (who["Birth date"], who["Name"]) == ("1960-02-03", "–")
    assert "asbestosis" not in repr(report)
