"""Shows a model's card: what it takes, what it was trained on, and how well it did."""

from PySide6.QtWidgets import QLayout, QLineEdit, QWidget

from device.errors import UserError
from device.messages import Message, listed, sentences
from engine.base.origins import is_simulated
from engine.base.text import describe_classes
from engine.checks.prevalence import at_prevalence
from engine.datasets.dataset import Kind
from engine.lab.cohort import describe_exclusions
from engine.lab.track_record import TrackRecord
from engine.methods.registry import method_title
from engine.models.card import Card
from engine.studies.metrics import RATES, Estimate
from gui.plots.canvas import Canvas
from gui.plots.occlusion import draw_reliance
from gui.widgets.checks_view import checks_view
from gui.widgets.inputs import read_prevalence
from gui.widgets.labels import label
from gui.widgets.layouts import STRETCH, Part, column, facts, holder, row


def _input(card: Card) -> str:
    if card.grid is None:
        if card.kind is not Kind.SPECTRA:
            return Message("models.takes_features", count=len(card.columns))
        low, high = float(card.columns[0]), float(card.columns[-1])
        return Message("models.takes_spectra", count=len(card.columns), low=low, high=high)
    grid, sensors = card.grid, listed(card.columns, 20)
    if grid.seconds:
        return Message(
            "models.takes_seconds", steps=grid.steps, seconds=grid.seconds, sensors=sensors
        )
    return Message("models.takes_whole_sample", steps=grid.steps, sensors=sensors)


def _figures(estimates: dict[str, Estimate]) -> dict[str, str]:
    return {title: estimates[r].describe(r) for r, title in RATES.items() if r in estimates}


def _on_new_patients(card: Card, record: TrackRecord) -> QLayout:
    who = describe_classes(record.class_counts, card.positive)
    text = Message("models.counted_once", who=who) if who else Message("models.nobody_counted")
    left_out = describe_exclusions(record.left_out)
    return column(
        label(Message("models.track_record_caption"), "caption"),
        label(text, wrap=True),
        facts(_figures(record.estimates)),
        label(left_out and Message("models.not_counted", left_out=left_out), "muted", True),
        STRETCH,
    )


def card_view(card: Card, record: TrackRecord | None = None) -> QWidget:
    classes = describe_classes(card.class_counts, card.positive)
    about = {
        Message("models.method"): method_title(card.method),
        Message("models.trained_on"): Message(
            "models.training_data", classes=classes, count=card.subjects
        ),
        Message("models.transferred_with"): card.transfer.describe(card.classes)
        if card.transfer
        else "",
        Message("models.takes"): _input(card),
        Message("models.made"): Message(
            "models.provenance",
            day=card.trained_at[:10],
            version=card.program_version,
            seed=card.seed,
        ),
        Message("models.settings"): ", ".join(
            f"{name}={value}".lower() for name, value in card.settings.items() if value is not None
        ),
    }
    claim, *others = card.performances
    tested = claim.tested != 0
    how = sentences(claim.describe(), Message("models.intervals") if tested else "")
    heading = row(name := label(card.name, "title", True), grow=name)
    if is_simulated(card.origin):
        heading.addWidget(label(Message("models.simulated_badge"), "badge"))
        how = sentences(how, Message("models.no_evidence"))
    validation = column(
        label(Message("models.validation_caption"), "caption"),
        label(how, wrap=True),
        facts(_figures(card.estimates) if tested else {}),
        *(label(other.as_aside(), "muted", True) for other in others),
        STRETCH,
    )
    figures = row(validation, *[_on_new_patients(card, record)] if record else [], spacing=28)
    for place in range(figures.count()):
        figures.setStretch(place, 1)
    about = {title: text for title, text in about.items() if text}
    return holder(column(heading, 4, facts(about), 12, figures, *_evidence(card), STRETCH))


def _at_prevalence(card: Card) -> QLayout:
    def answer() -> None:
        try:
            prevalence = read_prevalence(field.text())
            text.setText(
                at_prevalence(card.estimates, prevalence, Message("models.this_model")).text
                if prevalence
                else ""
            )
        except UserError as error:
            text.setText(str(error))

    field, text = (QLineEdit(placeholderText=Message("models.prevalence_hint")), label(wrap=True))
    field.setFixedWidth(90)
    field.textChanged.connect(answer)
    return column(row(label(Message("models.prevalence")), field, label("%"), STRETCH), text)


def _evidence(card: Card) -> list[Part]:
    parts: list[Part] = (
        [_at_prevalence(card)] if card.positive and card.performances[0].tested != 0 else []
    )
    if card.checks:
        parts += [4, label(Message("models.checks_caption"), "caption"), checks_view(card.checks)]
    if card.reliance and card.grid:
        (canvas := Canvas()).setFixedHeight(340)
        draw_reliance(canvas, card.grid, card.reliance, Message("models.the_model"))
        parts += [12, label(Message("models.reliance_caption"), "caption"), canvas]
    return parts
