"""The one-page report of a breath test."""

from dataclasses import replace

from device.messages import Message, sentences
from engine import VERSION
from engine.records.definition import StudyDefinition
from engine.records.entries import FiledTest
from engine.records.patient import PARTICULARS, in_words
from engine.reports.document import Blanks, Block, Facts, Figure, Heading, Paragraph, Report, Style
from engine.reports.result_text import caveat, detail, headline, hours, source_of, validation_facts

_LONGEST_TEXT, _LONGEST_FACT = 300, 100
_IDENTITY = ("name", "birth_date")
_PARTICULARS = ("study_code", *_IDENTITY, "age", "sex", "smoking", "lung_disease")
"""Not the reference diagnosis, which could be taken for the result."""


def _facts(test: FiledTest, named: bool) -> Facts:
    patient, titles = replace(test.patient, age=test.age), {"age": Message("reports.test.age")}
    who = {
        titles.get(name, PARTICULARS[name].title): in_words(getattr(patient, name))
        for name in _PARTICULARS
        if named or name not in _IDENTITY
    }
    how: dict[str, str] = {
        Message("reports.test.number"): str(test.number),
        Message("reports.test.tested"): test.when,
        Message("reports.test.operator"): test.operator,
        Message("reports.test.station"): test.station,
        Message("reports.test.source"): source_of(test),
        Message("reports.test.fasting"): hours(test.conditions.hours_fasting),
        Message("reports.test.last_cigarette"): hours(test.conditions.hours_since_cigarette),
    }
    return Facts([{k: v[:_LONGEST_FACT] or "–" for k, v in side.items()} for side in (who, how)])


def breath_test_report(test: FiledTest, study: StudyDefinition, named: bool = True) -> Report:
    """One that is not `named` also lacks the reason for voiding, which is free text."""
    result = test.result
    blocks: list[Block] = []
    if test.voided:
        warning = Message("reports.test.voided", reason=test.voided[:_LONGEST_TEXT])
        blocks.append(
            Paragraph(warning if named else Message("reports.test.voided_unnamed"), Style.WARNING)
        )
    blocks += [
        Heading(Message("reports.test.facts")),
        _facts(test, named),
        Heading(Message("reports.test.result")),
        Paragraph(headline(result)[0], Style.RESULT),
        Paragraph(sentences(*detail(result))[:_LONGEST_TEXT]),
    ]
    if result.model and result.assessment.result:
        name, facts = result.model.name[:_LONGEST_FACT], validation_facts(result.model)
        blocks.append(Paragraph(Message("reports.test.model", name=name, **facts), Style.MUTED))
    blocks += [
        Paragraph(caveat(test), Style.WARNING),
        Heading(Message("reports.test.recording")),
        Paragraph(sentences(*test.findings)[:_LONGEST_TEXT] or Message("reports.test.sound")),
        Figure("traces"),
        Blanks(
            [Message(f"reports.test.{each}") for each in ("signed_by", "signed_on", "signature")]
        ),
    ]
    footer = Message(
        "reports.test.footer",
        version=VERSION,
        code=test.patient.study_code[:32],
        number=test.number,
    )
    letterhead = list(filter(None, [study.hospital, study.name]))
    return Report(Message("reports.test.title"), footer, blocks, letterhead, one_page=True)
