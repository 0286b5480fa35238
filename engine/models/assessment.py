"""What a test came to: a result, or the reason why there is none. Never a diagnosis."""

from dataclasses import dataclass

from device.recording import Recording
from engine.breath.quality import Finding, inspect


@dataclass(frozen=True)
class Assessment:
    result: str | None = None
    score: float | None = None
    """The positive class's share of the votes; with more than two classes, the winner's."""
    votes: dict[str, int] | None = None
    reason: str | None = None
    seen_in_training: bool = False


def refusal(findings: list[Finding]) -> Assessment:
    return Assessment(reason=" ".join(finding.message for finding in findings))


NO_MODEL = Assessment(reason="No model is in use. The recording is sound.")


def without_model(recording: Recording) -> Assessment:
    findings = inspect(recording)
    return refusal(findings) if findings else NO_MODEL
