"""The report of studies side by side."""

from device.messages import Message
from engine.reports.document import Block, Figure, Heading, Paragraph, Report
from engine.reports.study_tables import comparison_table, measure_title
from engine.studies.comparison import MEASURES, Comparison


def comparison_report(comparison: Comparison) -> Report:
    blocks: list[Block] = []
    for name, summary in comparison.summaries.items():
        task, validation = summary.study.task, summary.study.design.validation.describe()
        data, classes = task.dataset.describe(), task.describe_classes()
        facts = Message(
            "reports.comparison.study", data=data, classes=classes, validation=validation
        )
        blocks.append(Paragraph(facts, lead=Message("reports.lead", title=name)))
    for measure in MEASURES:
        blocks += [Heading(measure_title(measure)), comparison_table(comparison, measure)]
    blocks += [Heading(measure_title("balanced_accuracy"), new_page=True), Figure("comparison")]
    return Report(Message("reports.comparison.title"), Message("reports.comparison.footer"), blocks)
