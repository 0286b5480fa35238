"""A test's result with its votes and the model behind it, or the reason why it has none."""

from PySide6.QtWidgets import QWidget

from device.recording import Origin
from engine.base.origins import is_simulated
from engine.methods.names import gives_probabilities
from engine.models.assessment import INCONCLUSIVE, score_and_threshold
from engine.models.card import Card
from engine.records.entries import FiledTest, Result
from gui.widgets.labels import label, restyle, show_text
from gui.widgets.layouts import STRETCH, column, row

_ORIGIN_BADGES = {Origin.SIMULATED: "SIMULATED", Origin.REPLAYED: "REPLAYED FILE"}
_MOST_DOTS = 15


def headline(result: Result) -> tuple[str, str]:
    """The outcome in a few words, and its tone."""
    said, positive = result.assessment.result, result.model and result.model.positive
    if result.blinded:
        return "Blinded", "accent"
    if said is None:
        return ("No result", "warn") if result.is_refusal else ("Recorded", "")
    if said == INCONCLUSIVE:
        return "Inconclusive", "warn"
    if not positive:
        return f"Indicates {said}", "accent"
    return (f"Positive: {said}", "bad") if said == positive else (f"Negative: {said}", "good")


def detail(result: Result) -> str:
    assessment, card = result.assessment, result.model
    if not (card and assessment.result):
        return f"{assessment.reason} The readings are saved."
    name = card.positive or assessment.result.replace(INCONCLUSIVE, "the likeliest class")
    likely = gives_probabilities(card.method)
    score, threshold = score_and_threshold(card, assessment.score or 0, "%" if likely else "f")
    lines = [
        f"Probability of {name}: {score}, among people like those it was trained on."
        if likely
        else f"Score for {name}: {score}.",
        *[f"The threshold is {threshold}."] * bool(threshold),
    ]
    if assessment.result == INCONCLUSIVE:
        lines.insert(0, "The evidence is too thin for a call either way.")
    if votes := assessment.votes:
        won, total = votes[assessment.result], sum(votes.values())
        lines.insert(0, f"{won} of {total} trees vote {assessment.result}.")
    if assessment.seen_in_training:
        lines.append("The model was trained on this patient or recording: no independent result.")
    return "\n".join(lines)


def caveat(test: FiledTest) -> str:
    if is_simulated(test.origin):
        return "Breath and model are simulated: this says nothing about anyone."
    return "A screening indication for research, never a diagnosis."


def source_of(test: FiledTest) -> str:
    instrument = test.revision.title if test.revision else test.instrument
    return _ORIGIN_BADGES.get(test.origin, "").capitalize() or instrument or "Imported file"


def validated(card: Card) -> str:
    mean = "" if card.positive else " (means over classes)"
    return "\n".join(
        [
            *(
                f"{r.title()} {card.estimates[r].describe(r)}"
                for r in ("sensitivity", "specificity")
            ),
            f"Validated on {card.performances[0].tested:,} subjects{mean}, with 95% intervals",
        ]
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
                row(label("RESULT", "caption"), STRETCH, self.badge),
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
        show_text(self.voided, test.voided and f"Voided: {test.voided}")
        self.patient.setText(test.patient.title)
        votes = assessment.votes or {}
        won, total = votes.get(assessment.result or "", 0), sum(votes.values())
        show_text(self.dots, " ".join("●" * won + "○" * (total - won)) * (total <= _MOST_DOTS))
        self.detail.setText(detail(result))
        show_text(self.model, card.name if card else None)
        show_text(self.validation, validated(card) if card else None)
        show_text(self.caveat, caveat(test) if card else None)
        earlier = [f"{headline(r)[0]}, by {r.model.name}" for r in test.results[1:] if r.model]
        show_text(self.earlier, "\n".join(["Earlier results", *earlier]) if earlier else None)
