"""The one-page report of a breath test."""

from device.messages import Message, sentences
from engine import VERSION
from engine.records.entries import FiledTest
from engine.records.patient import PARTICULARS, in_words
from engine.reports.document import Block, Facts, Figure, Heading, Paragraph, Report, Style
from engine.reports.result_text import caveat, detail, headline, hours, source_of, validation_facts

_LONGEST_TEXT, _LONGEST_FACT = 300, 100
_PARTICULARS = ("study_code", "name", "sex", "birth_date", "smoking", "lung_disease")
"""Not the reference diagnosis, which could be taken for the result."""


def _facts(test: FiledTest) -> Facts:
    who = {PARTICULARS[name].title: in_words(getattr(test.patient, name)) for name in _PARTICULARS}
    how: dict[str, str] = {
        Message("reports.test.tested"): test.when,
        Message("reports.test.operator"): test.operator,
        Message("reports.test.station"): test.station,
        Message("reports.test.source"): source_of(test),
        Message("reports.test.fasting"): hours(test.conditions.hours_fasting),
        Message("reports.test.last_cigarette"): hours(test.conditions.hours_since_cigarette),
    }
    return Facts([{k: v[:_LONGEST_FACT] or "–" for k, v in side.items()} for side in (who, how)])


def breath_test_report(test: FiledTest) -> Report:
    result = test.result
    blocks: list[Block] = []
    if test.voided:
        warning = Message("reports.test.voided", reason=test.voided[:_LONGEST_TEXT])
        blocks.append(Paragraph(warning, Style.WARNING))
    blocks += [
        Heading(Message("reports.test.facts")),
        _facts(test),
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
    ]
    footer = Message("reports.test.footer", version=VERSION, id=test.id[:8])
    return Report(Message("reports.test.title"), footer, blocks)
