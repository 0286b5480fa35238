"""A test's result in words, for the window and for the report."""

from device.messages import Message, sentences
from device.recording import Origin
from engine.base.origins import is_simulated
from engine.methods.registry import gives_probabilities
from engine.models.assessment import INCONCLUSIVE, score_and_threshold
from engine.models.card import Card
from engine.records.entries import FiledTest, Result


def headline(result: Result) -> tuple[str, str]:
    """The outcome in a few words, and its tone."""
    said, positive = result.assessment.result, result.model and result.model.positive
    if result.blinded:
        return Message("bench.blinded"), "accent"
    if result.is_refusal:
        return Message("bench.no_result"), "warn"
    if said is None:
        return Message("bench.recorded"), ""
    if said == INCONCLUSIVE:
        return Message("bench.inconclusive"), "warn"
    if not positive:
        return Message("bench.indicates", name=said), "accent"
    if said == positive:
        return Message("bench.positive", name=said), "bad"
    return Message("bench.negative", name=said), "good"


def detail(result: Result) -> list[str]:
    """The score and what it rests on, or why there is none, a line each."""
    assessment, card = result.assessment, result.model
    if not (card and assessment.result):
        return [sentences(assessment.reason, Message("bench.readings_saved"))]
    name = card.positive or assessment.result
    if not card.positive and name == INCONCLUSIVE:
        name = Message("bench.likeliest_class")
    likely = gives_probabilities(card.method)
    score, threshold = score_and_threshold(card, assessment.score or 0, "%" if likely else "f")
    lines: list[str] = [
        Message("bench.probability" if likely else "bench.score", name=name, score=score)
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
    return lines


def caveat(test: FiledTest) -> str:
    if is_simulated(test.origin):
        return Message("bench.simulated_caveat")
    return Message("bench.caveat")


def source_of(test: FiledTest) -> str:
    instrument = test.revision.title if test.revision else test.instrument
    if test.origin in (Origin.SIMULATED, Origin.REPLAYED):
        return Message(f"bench.source.{test.origin.name.lower()}")
    return instrument or Message("bench.source.imported")


def validation_facts(card: Card) -> dict[str, str]:
    """Its sensitivity, its specificity, and their basis."""
    count = card.performances[0].tested
    if count == 0:
        basis = Message("bench.not_validated")
    elif card.positive:
        basis = Message("bench.validated", count=count)
    else:
        basis = Message("bench.validated_means", count=count)
    rates = {rate: card.estimates[rate].describe(rate) for rate in ("sensitivity", "specificity")}
    return rates | {"basis": basis}


def validated(card: Card) -> str:
    return Message("bench.validation", **validation_facts(card))


def hours(value: float | None) -> str:
    return "–" if value is None else Message("reports.hours", hours=value)
