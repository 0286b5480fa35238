"""One check with its answer, and checks.json. Importing this loads no estimator."""

import json
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum, auto
from pathlib import Path
from typing import Any, Self

from device.messages import Message, from_json, listed, sentences, to_json
from engine.base.saving import write_whole

FORMAT = 2
CHECKS_FILE = "checks.json"
SIGNIFICANT = 0.002
"""Many things are checked, and clean data should seldom raise even one concern."""


class CheckKind(StrEnum):
    DUPLICATES = auto()
    GIVEAWAYS = auto()
    MISSING = auto()
    CONFOUNDERS = auto()
    COMPARISON = auto()
    SELECTION = auto()
    CALIBRATION = auto()
    SUBGROUPS = auto()
    PREVALENCE = auto()
    PERMUTATION = auto()
    LEARNING_CURVE = auto()


@dataclass(frozen=True)
class Check:
    kind: CheckKind
    text: str
    concern: bool = False
    figures: dict[str, Any] = field(default_factory=dict)
    table: list[list[str]] = field(default_factory=list)
    """Headings, then rows."""
    samples: list[str] = field(default_factory=list)
    """Their names stand only here, so that a model's card can do without."""

    @property
    def title(self) -> str:
        return Message(f"checks.title.{self.kind}")

    @property
    def full_text(self) -> str:
        if not self.samples:
            return self.text
        return sentences(self.text, Message("checks.samples", names=listed(self.samples)))

    def anonymous(self) -> Self:
        return replace(self, samples=[])

    def to_dict(self) -> dict[str, Any]:
        """Other programs read `text` and `table`; `messages` holds the same as values."""
        figures = {
            k: None if isinstance(v, float) and math.isnan(v) else v
            for k, v in self.figures.items()
        }
        messages = to_json({"text": self.text, "table": self.table})
        return asdict(self) | {"figures": figures, "messages": messages}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        fields = stored | {"kind": CheckKind(stored["kind"])}
        messages = from_json(fields.pop("messages", {}))
        return cls(**(fields | messages))


def verdict(checks: Sequence[Check]) -> str:
    if concerns := [check.title for check in checks if check.concern]:
        return Message("checks.concerns", count=len(concerns), checks=listed(concerns))
    return Message("checks.no_concern")


def p_text(p: float) -> str:
    return "p<0.001" if p < 0.001 else f"p={p:.2g}"


def write_checks(path: Path, checks: list[Check]) -> None:
    content = {"format": FORMAT, "checks": [check.to_dict() for check in checks]}
    write_whole(path, json.dumps(content, indent=1, ensure_ascii=False))


def read_checks(path: Path) -> list[Check]:
    """They can be made again, so a file that is absent or unreadable holds none."""
    try:
        return list(map(Check.from_dict, json.loads(path.read_bytes())["checks"]))
    except OSError, ValueError, KeyError, TypeError:
        return []
