"""A test's result with its votes and the model behind it, or the reason why it has none."""

from PySide6.QtWidgets import QWidget

from device.messages import Message, sentences
from device.recording import Origin
from engine.base.origins import is_simulated
from engine.methods.registry import gives_probabilities
from engine.models.assessment import INCONCLUSIVE, score_and_threshold
from engine.models.card import Card
from engine.records.entries import FiledTest, Result
from gui.widgets.labels import label, restyle, show_text
from gui.widgets.layouts import STRETCH, column, row

_ORIGIN_BADGES = {
    Origin.SIMULATED: Message("bench.simulated_badge"),
    Origin.REPLAYED: Message("bench.replayed_badge"),
}
_MOST_DOTS = 15


def headline(result: Result) -> tuple[str, str]:
    """The outcome in a few words, and its tone."""
    said, positive = result.assessment.result, result.model and result.model.positive
    if result.blinded:
        return Message("bench.blinded"), "accent"
    if said is None:
        return (
            (Message("bench.no_result"), "warn")
            if result.is_refusal
            else (Message("bench.recorded"), "")
        )
    if said == INCONCLUSIVE:
        return Message("bench.inconclusive"), "warn"
    if not positive:
        return Message("bench.indicates", name=said), "accent"
    return (
        (Message("bench.positive", name=said), "bad")
        if said == positive
        else (Message("bench.negative", name=said), "good")
    )


def detail(result: Result) -> str:
    assessment, card = result.assessment, result.model
    if not (card and assessment.result):
        return sentences(assessment.reason, Message("bench.readings_saved"))
    name = card.positive or assessment.result
    if not card.positive and name == INCONCLUSIVE:
        name = Message("bench.likeliest_class")
    likely = gives_probabilities(card.method)
    score, threshold = score_and_threshold(card, assessment.score or 0, "%" if likely else "f")
    lines = [
        Message("bench.probability", name=name, score=score)
        if likely
        else Message("bench.score", name=name, score=score)
    ]
    if threshold:
        lines.append(Message("bench.threshold", threshold=threshold))
    if assessment.result == INCONCLUSIVE:
        lines.insert(0, Message("bench.thin_evidence"))
    if votes := assessment.votes:
        won, total = votes[assessment.result], sum(votes.values())
        lines.insert(0, Message("bench.votes", won=won, total=total, result=assessment.result))
    if assessment.seen_in_training:
        lines.append(Message("bench.seen_in_training"))
    return "\n".join(lines)


def caveat(test: FiledTest) -> str:
    if is_simulated(test.origin):
        return Message("bench.simulated_caveat")
    return Message("bench.caveat")


def source_of(test: FiledTest) -> str:
    instrument = test.revision.title if test.revision else test.instrument
    if test.origin in _ORIGIN_BADGES:
        return Message(f"bench.source.{test.origin.name.lower()}")
    return instrument or Message("bench.source.imported")


def validated(card: Card) -> str:
    sensitivity, specificity = (
        card.estimates[r].describe(r) for r in ("sensitivity", "specificity")
    )
    count = card.performances[0].tested
    if card.positive:
        basis = Message("bench.validated", count=count)
    else:
        basis = Message("bench.validated_means", count=count)
    return Message(
        "bench.validation", sensitivity=sensitivity, specificity=specificity, basis=basis
    )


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
        self.detail.setText(detail(result))
        show_text(self.model, card.name if card else None)
        show_text(self.validation, validated(card) if card else None)
        show_text(self.caveat, caveat(test) if card else None)
        earlier = [
            Message("bench.result_by", result=headline(r)[0], model=r.model.name)
            for r in test.results[1:]
            if r.model
        ]
        show_text(
            self.earlier,
            "\n".join([Message("bench.earlier_results"), *earlier]) if earlier else None,
        )
