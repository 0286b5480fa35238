"""One split of a study: an independent task, for whichever core takes it."""

from dataclasses import dataclass

import numpy as np

from engine.numerics import one_thread
from engine.studies.fitting import Data, Fitted, Fitter
from engine.studies.methods import effective_settings
from engine.studies.outcomes import Outcome, SplitResult
from engine.studies.search import best_settings
from engine.studies.settings import Settings
from engine.studies.splits import Split


@dataclass(frozen=True)
class Work:
    """What all splits of a study share."""

    data: Data
    methods: tuple[str, ...]
    settings: Settings
    seed: int
    budget: int = 1
    """Candidate settings to try in each split; 1 is no search."""


def fit_split(work: Work, number: int, split: Split) -> tuple[Fitter, dict[str, Settings]]:
    """A fitter for the split, and each method's settings."""
    seed = int(np.random.SeedSequence([work.seed, number, 1]).generate_state(1)[0])
    chosen = best_settings(work.data, split.train, work.methods, work.settings, work.budget, seed)
    return Fitter(work.data, split.train, split.test, seed), chosen


def run_split(work: Work, numbered: tuple[int, Split]) -> SplitResult:
    number, split = numbered
    outcomes = {}
    with one_thread():
        fitter, chosen = fit_split(work, number, split)
        for method, settings in chosen.items():
            outcomes[method] = _outcome(work, method, settings, fitter.fit(method, settings))
    return SplitResult(split.name, split.test, outcomes)


def _outcome(work: Work, method: str, settings: Settings, fitted: Fitted) -> Outcome:
    used = effective_settings([method], work.data.kind, settings)
    searched = {k: v for k, v in settings.items() if k in used and k not in work.settings}
    return Outcome(*fitted.predict(), fitted.features.train[0].size, fitted.seconds, searched)
