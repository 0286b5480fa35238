"""A test's result with its votes and the model behind it, or the reason why it has none."""

from PySide6.QtWidgets import QWidget

from device.messages import Message
from device.recording import Origin
from engine.records.entries import FiledTest
from engine.reports.result_text import caveat, detail, headline, validated
from gui.widgets.labels import label, restyle, show_text
from gui.widgets.layouts import STRETCH, column, row

_ORIGIN_BADGES = {
    Origin.SIMULATED: Message("bench.simulated_badge"),
    Origin.REPLAYED: Message("bench.replayed_badge"),
}
_MOST_DOTS = 15


class ResultView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.badge, self.patient = label(role="badge"), label(role="muted", wrap=True)
        self.headline, self.detail = label(role="title", wrap=True), label(wrap=True)
        self.dots, self.voided = label(role="prompt"), label(wrap=True)
        restyle(self.voided, tone="warn")
        self.model = label(role="heading", wrap=True)
        self.validation, self.earlier = (label(role="muted", wrap=True) for _ in range(2))
        self.caveat = label(role="small", wrap=True)
        self.setLayout(
            column(
                row(label(Message("bench.result_caption"), "caption"), STRETCH, self.badge),
                self.patient, self.voided, self.headline, self.dots, self.detail, 6,
                self.model, self.validation, 2, self.caveat, 6, self.earlier, STRETCH, spacing=4,
            )
        )  # fmt: skip

    def show_test(self, test: FiledTest) -> None:
        result, assessment = test.result, test.assessment
        card = result.model if assessment.result else None
        text, tone = headline(result)
        self.headline.setText(text)
        for toned in (self.headline, self.dots):
            restyle(toned, tone="muted" if test.voided else tone)
        show_text(self.badge, _ORIGIN_BADGES.get(test.origin))
        show_text(self.voided, test.voided and Message("bench.voided", reason=test.voided))
        self.patient.setText(test.patient.title)
        votes = assessment.votes or {}
        won, total = votes.get(assessment.result or "", 0), sum(votes.values())
        show_text(self.dots, " ".join("●" * won + "○" * (total - won)) * (total <= _MOST_DOTS))
        self.detail.setText("\n".join(detail(result)))
        show_text(self.model, card.name if card else None)
        show_text(self.validation, validated(card) if card else None)
        show_text(self.caveat, caveat(test) if card else None)
        earlier = [
            Message("bench.result_by", result=headline(r)[0], model=r.model.name)
            for r in test.results[1:]
            if r.model
        ]
        show_text(
            self.earlier, "\n".join([Message("bench.earlier_results"), *earlier]) * bool(earlier)
        )
