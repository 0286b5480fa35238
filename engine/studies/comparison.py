"""Finished studies side by side: Levner's Tables 3-5."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from device.errors import UserError
from device.messages import Message
from engine.base.origins import is_simulated
from engine.studies.listing import source_title
from engine.studies.study import open_study
from engine.studies.summary import MethodSummary, Summary, summarise


@dataclass(frozen=True, eq=False)
class Comparison:
    summaries: dict[str, Summary]
    """By a name for each study."""

    @property
    def methods(self) -> list[str]:
        """Those that every study ran, in the first one's order."""
        first, *others = self.summaries.values()
        return [m for m in first.methods if all(m in other.methods for other in others)]

    def across(self, method: str, figure: Callable[[MethodSummary], float]) -> list[float]:
        return [figure(summary.methods[method]) for summary in self.summaries.values()]

    def rows(self) -> Iterator[Sequence[object]]:
        yield ("method", "study", *MEASURES)
        for method in self.methods:
            figures = [self.across(method, figure) for figure in MEASURES.values()]
            yield from ((method, *row) for row in zip(self.summaries, *figures, strict=True))
            yield (method, "mean", *map(np.mean, figures))


MEASURES: dict[str, Callable[[MethodSummary], float]] = {
    "balanced_accuracy": lambda own: own.overall["balanced_accuracy"].value,
    "features": lambda own: own.features,
    "seconds": lambda own: round(own.seconds, 3),
}


def compare(folders: Sequence[Path]) -> Comparison:
    summaries: dict[str, Summary] = {}
    for folder in folders:
        study = open_study(folder)
        if not study.finished:
            raise UserError(Message("studies.unfinished", folder=folder))
        name = source_title(study.source)
        if is_simulated(study.task.dataset.origin):
            name = Message("studies.simulated_name", name=name)
        summaries[f"{name} #{len(summaries) + 1}" if name in summaries else name] = summarise(study)
    comparison = Comparison(summaries)
    if not comparison.methods:
        raise UserError(Message("studies.no_common_method"))
    return comparison
