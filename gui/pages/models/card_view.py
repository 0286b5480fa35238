"""A model's card: what it takes, what it was trained on, and how well it did."""

from PySide6.QtWidgets import QLayout, QLineEdit, QWidget

from device.errors import UserError
from device.messages import listed
from engine.base.origins import is_simulated
from engine.base.text import describe_classes
from engine.checks.prevalence import at_prevalence
from engine.datasets.dataset import Kind
from engine.lab.track_record import TrackRecord
from engine.methods.names import method_title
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
            return f"{len(card.columns):,} features"
        low, high = float(card.columns[0]), float(card.columns[-1])
        return f"{len(card.columns):,} m/z values from {low:z,.0f} to {high:,.0f}"
    length = f"over {card.grid.seconds:g} s" if card.grid.seconds else "over the whole sample"
    return f"{card.grid.steps:,} steps {length}, of {listed(card.columns, 20)}"


def _figures(estimates: dict[str, Estimate]) -> dict[str, str]:
    return {title: estimates[r].describe(r) for r, title in RATES.items() if r in estimates}


def _on_new_patients(card: Card, record: TrackRecord) -> QLayout:
    who = describe_classes(record.class_counts, card.positive)
    text = (
        f"Each patient counts once, with the first result: {who}."
        if who
        else "Nothing yet. Patients count here once it has scored them and their diagnosis is in."
    )
    left_out = listed((f"{count:,} {why}" for why, count in record.left_out.most_common()), 9)
    return column(
        label("ON PATIENTS THAT IT NEVER SAW", "caption"),
        label(text, wrap=True),
        facts(_figures(record.estimates)),
        label(left_out and f"Patients not counted: {left_out}.", "muted", True),
        STRETCH,
    )


def card_view(card: Card, record: TrackRecord | None = None) -> QWidget:
    classes = describe_classes(card.class_counts, card.positive)
    about = {
        "Method": method_title(card.method),
        "Trained on": f"{classes}, from {card.subjects:,} subjects",
        "Takes": _input(card),
        "Made": f"{card.trained_at[:10]}, by Breathprint {card.program_version}, seed {card.seed}",
        "Settings": ", ".join(
            f"{name}={value}".lower() for name, value in card.settings.items() if value is not None
        ),
    }
    claim, *others = card.performances
    how = f"{claim.describe()} In brackets are 95% intervals."
    heading = row(name := label(card.name, "title", True), grow=name)
    if is_simulated(card.origin):
        heading.addWidget(label("SIMULATED", "badge"))
        how += " The data are simulated, so these figures are no evidence."
    validation = column(
        label("VALIDATION", "caption"),
        label(how, wrap=True),
        facts(_figures(card.estimates)),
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
                at_prevalence(card.estimates, prevalence, "this model").text if prevalence else ""
            )
        except UserError as error:
            text.setText(str(error))

    field, text = QLineEdit(placeholderText="such as 2"), label(wrap=True)
    field.setFixedWidth(90)
    field.textChanged.connect(answer)
    return column(row(label("PPV and NPV at a prevalence of"), field, label("%"), STRETCH), text)


def _evidence(card: Card) -> list[Part]:
    parts: list[Part] = [_at_prevalence(card)] if card.positive else []
    if card.checks:
        parts += [4, label("CAN I BELIEVE THIS?", "caption"), checks_view(card.checks)]
    if card.reliance and card.grid:
        (canvas := Canvas()).setFixedHeight(340)
        draw_reliance(canvas, card.grid, card.reliance, "The model")
        parts += [12, label("WHAT CARRIES THE DECISION", "caption"), canvas]
    return parts
