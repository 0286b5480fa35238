"""A test's result with its votes and the model behind it, or the reason why it has none."""

from PySide6.QtWidgets import QWidget

from device.recording import Origin
from engine.models.card import Card
from engine.records.entries import FiledTest
from gui.widgets import STRETCH, column, label, restyle, row, show_text

ORIGIN_BADGES = {Origin.SIMULATED: "SIMULATED", Origin.REPLAYED: "REPLAYED FILE"}
_MOST_DOTS = 15


def headline(test: FiledTest) -> tuple[str, str]:
    """The outcome in a few words, and its tone."""
    result, positive = test.assessment.result, test.model and test.model.positive
    if result is None:
        return ("No result", "warn") if test.assessment.is_refusal else ("Recorded", "good")
    if not positive:
        return f"Indicates {result}", "accent"
    return (f"Positive: {result}", "bad") if result == positive else (f"Negative: {result}", "good")


def validated(card: Card) -> str:
    mean = "" if card.positive else " (means over classes)"
    return "\n".join(
        [
            *(
                f"{r.title()} {card.estimates[r].describe(r)}"
                for r in ("sensitivity", "specificity")
            ),
            f"Validated on {card.subjects:,} subjects{mean}, with 95% intervals",
        ]
    )


class ResultView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.badge, self.patient = label(role="badge"), label(role="muted", wrap=True)
        self.headline, self.detail = label(role="title", wrap=True), label(wrap=True)
        self.dots = label(role="prompt")
        self.model, self.validation = (
            label(role="heading", wrap=True),
            label(role="muted", wrap=True),
        )
        self.caveat = label(role="small", wrap=True)
        self.setLayout(
            column(
                row(label("RESULT", "caption"), STRETCH, self.badge),
                self.patient, self.headline, self.dots, self.detail, 6,
                self.model, self.validation, 2, self.caveat, STRETCH, spacing=4,
            )
        )  # fmt: skip

    def show_test(self, test: FiledTest) -> None:
        assessment, card = test.assessment, test.model if test.assessment.result else None
        text, tone = headline(test)
        self.headline.setText(text)
        for toned in (self.headline, self.dots):
            restyle(toned, tone=tone)
        show_text(self.badge, ORIGIN_BADGES.get(test.origin))
        self.patient.setText(test.patient.title)
        dots, detail = "", f"{assessment.reason} The readings are saved."
        if card and assessment.votes:
            won, total = assessment.votes[assessment.result or ""], sum(assessment.votes.values())
            dots = " ".join("●" * won + "○" * (total - won)) if total <= _MOST_DOTS else ""
            detail = f"{won} of {total} trees vote {assessment.result}."
        if card:
            score = f"Score for {card.positive or assessment.result}: {assessment.score:.2f}."
            detail = f"{detail}\n{score}" if assessment.votes else score
        if assessment.seen_in_training:
            detail += "\nThe model was trained on this very recording."
        show_text(self.dots, dots)
        self.detail.setText(detail)
        show_text(self.model, card.name if card else None)
        show_text(self.validation, validated(card) if card else None)
        caveat = "A screening indication for research, never a diagnosis."
        if test.origin is Origin.SIMULATED:
            caveat = "Breath and model are simulated: this says nothing about anyone."
        show_text(self.caveat, caveat if card else None)
