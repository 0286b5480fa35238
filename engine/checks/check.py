"""One check and its answer. Importing this loads no estimator."""

import json
import math
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from device.messages import listed
from engine.base.saving import write_whole

FORMAT = 1
CHECKS_FILE = "checks.json"
SIGNIFICANT = 0.002
"""Many things are checked, and clean data should seldom raise even one concern."""
TITLES = {
    "duplicates": "Copies",
    "giveaways": "Give-aways",
    "missing": "Missing in one class",
    "confounders": "Confounders",
    "comparison": "Is the best really better?",
    "selection": "Picking the best",
    "calibration": "Calibration",
    "subgroups": "Subgroups",
    "prevalence": "At another prevalence",
    "permutation": "Permutation test",
    "learning_curve": "Learning curve",
}


@dataclass(frozen=True)
class Check:
    kind: str
    text: str
    concern: bool = False
    figures: dict[str, Any] = field(default_factory=dict)
    table: list[list[str]] = field(default_factory=list)
    """Headings, then rows."""
    samples: list[str] = field(default_factory=list)
    """Their names stand only here, so that a model's card can do without."""

    @property
    def title(self) -> str:
        return TITLES[self.kind]

    @property
    def full_text(self) -> str:
        return self.text + f" They are: {listed(self.samples)}." * bool(self.samples)

    def anonymous(self) -> Self:
        return replace(self, samples=[])

    def to_dict(self) -> dict[str, Any]:
        figures = {
            k: None if isinstance(v, float) and math.isnan(v) else v
            for k, v in self.figures.items()
        }
        return asdict(self) | {"figures": figures}


def p_text(p: float) -> str:
    return "p<0.001" if p < 0.001 else f"p={p:.2g}"


def write_checks(path: Path, checks: list[Check]) -> None:
    content = {"format": FORMAT, "checks": [check.to_dict() for check in checks]}
    write_whole(path, json.dumps(content, indent=1, ensure_ascii=False))


def read_checks(path: Path) -> list[Check]:
    """They can be made again, so a file that is absent or unreadable holds none."""
    try:
        checks = [Check(**each) for each in json.loads(path.read_bytes())["checks"]]
    except OSError, ValueError, KeyError, TypeError:
        return []
    return [check for check in checks if check.kind in TITLES]
