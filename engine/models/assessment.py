"""A test's assessment: a result, or the reason why there is none. Never a diagnosis."""

from dataclasses import dataclass

from device.messages import Message, sentences
from device.recording import Recording
from engine.base.origins import is_simulated
from engine.base.saving import csv_text
from engine.models.card import Card
from engine.signals.quality import Finding, inspect

INCONCLUSIVE = "inconclusive"
"""A result that names no class: the recording is sound, and the evidence thin."""


@dataclass(frozen=True)
class Assessment:
    result: str | None = None
    score: float | None = None
    """The positive class's probability or share of the votes; of more classes, the winner's."""
    votes: dict[str, int] | None = None
    reason: str | None = None
    seen_in_training: bool = False

    @property
    def is_refusal(self) -> bool:
        """Having no model that may score, or no records, is no fault of the test."""
        return self.result is None and self not in (NO_MODEL, UNFILED, OTHER_REVISION)


def refusal(findings: list[Finding]) -> Assessment:
    return Assessment(reason=sentences(*(finding.message for finding in findings)))


NO_MODEL = Assessment(reason=Message("models.none_in_use"))
UNFILED = Assessment(reason=Message("models.unfiled"))
OTHER_REVISION = Assessment(reason=Message("models.other_revision"))


def without_model(recording: Recording, if_sound: Assessment = NO_MODEL) -> Assessment:
    findings = inspect(recording)
    return refusal(findings) if findings else if_sound


Assessed = list[tuple[str, Assessment]]
"""By the name of each file, or row of a table."""


def assessments_csv(card: Card, assessed: Assessed) -> str:
    rows = [
        (name, each.result, each.score, None if each.score is None else card.threshold)
        for name, each in assessed
    ]
    return csv_text([("file", "result", "score", "threshold"), *rows])


def score_and_threshold(card: Card, score: float, style: str = "f") -> tuple[str, str]:
    """As text, with as many digits as it takes to see which is the greater."""
    fewest = 2 if style == "f" else 0
    for digits in range(fewest, fewest + 5):
        texts = [f"{n:.{digits}{style}}" if n is not None else "" for n in (score, card.threshold)]
        if texts[0] != texts[1] or score == card.threshold:
            break
    return texts[0], texts[1]


def cautions(card: Card, assessed: Assessed) -> list[str]:
    """What must be said beside these results."""
    seen = sum(assessment.seen_in_training for _, assessment in assessed)
    scores_anything = not card.response_range and all(p.refused is None for p in card.performances)
    claim = card.performances[0]
    said = {
        claim.validation: claim.tested == 0,
        Message("models.caution_seen", count=seen): seen,
        Message("models.caution_averaged"): card.averaged,
        Message("models.caution_earlier_release"): scores_anything and not card.transfer,
        Message("models.caution_simulated"): is_simulated(card.origin),
    }
    return [text for text, holds in said.items() if holds and any(a.result for _, a in assessed)]
