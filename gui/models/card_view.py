"""A model's card: what it takes, what it was trained on, and how well it did."""

from PySide6.QtWidgets import QFormLayout, QWidget

from engine.datasets.dataset import Kind
from engine.models.card import Card
from engine.origins import is_simulated
from engine.studies.metrics import RATES
from engine.studies.names import method_title
from engine.words import describe_classes, listed
from gui.widgets import STRETCH, column, label, row


def _form(facts: dict[str, str]) -> QFormLayout:
    form = QFormLayout(horizontalSpacing=18, verticalSpacing=6)
    for title, text in facts.items():
        name = label(title, "muted")
        name.setFixedWidth(130)
        form.addRow(name, label(text, wrap=True))
    return form


def _input(card: Card) -> str:
    if card.grid is None:
        if card.kind is not Kind.SPECTRA:
            return f"{len(card.columns):,} features"
        low, high = float(card.columns[0]), float(card.columns[-1])
        return f"{len(card.columns):,} m/z values from {low:z,.0f} to {high:,.0f}"
    length = f"over {card.grid.seconds:g} s" if card.grid.seconds else "over the whole sample"
    return f"{card.grid.steps:,} steps {length}, of {listed(card.columns, 20)}"


def card_view(card: Card) -> QWidget:
    classes = describe_classes(card.class_counts, card.positive)
    facts = {
        "Method": method_title(card.method),
        "Trained on": f"{classes}, from {card.subjects:,} subjects",
        "Takes": _input(card),
        "Made": f"{card.trained_at[:10]}, by Breathprint {card.program_version}, seed {card.seed}",
        "Settings": ", ".join(f"{name}={value}".lower() for name, value in card.settings.items()),
    }
    figures = {title: card.estimates[rate].describe(rate) for rate, title in RATES.items()}
    how = f"By {card.validation}, with 95% intervals."
    heading = row(label(card.name, "title"), STRETCH)
    if is_simulated(card.origin):
        heading.addWidget(label("SIMULATED", "badge"))
        how += " The data are simulated, so these figures are no evidence."
    view = QWidget()
    view.setLayout(
        column(
            heading,
            4,
            _form(facts),
            12,
            label("VALIDATION", "caption"),
            label(how, wrap=True),
            _form(figures),
            STRETCH,
        )
    )
    return view
