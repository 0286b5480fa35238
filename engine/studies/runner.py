"""Runs one split of a study, as an independent task for whichever core takes it."""

from dataclasses import dataclass

import numpy as np

from engine.estimators.numerics import one_thread
from engine.methods.pipelines import effective_settings
from engine.methods.settings import Settings
from engine.studies.design import Design
from engine.studies.details import SplitDetails
from engine.studies.fitting import Data, Fitter
from engine.studies.outcomes import Outcome, SplitResult
from engine.studies.search import best_settings
from engine.studies.splits import Split


@dataclass(frozen=True)
class Work:
    """The data and design that all splits of a study share."""

    data: Data
    design: Design


def fit_split(work: Work, number: int, split: Split) -> tuple[Fitter, dict[str, Settings]]:
    """A fitter for the split, and each method's settings."""
    design = work.design
    seed = int(np.random.SeedSequence([design.seed, number, 1]).generate_state(1)[0])
    chosen = best_settings(work.data, split.train, design, seed)
    return Fitter(work.data, split.train, split.test, seed), chosen


def run_split(work: Work, numbered: tuple[int, Split]) -> SplitResult:
    number, split = numbered
    with one_thread():
        fitter, chosen = fit_split(work, number, split)
        details = SplitDetails(fitter, split, number)
        outcomes = {}
        for method, settings in chosen.items():
            fitted = fitter.fit(method, settings)
            used = effective_settings([method], work.data.kind, settings)
            outcomes[method] = Outcome(
                *fitted.predict(),
                features=fitted.feature_count,
                seconds=fitted.seconds,
                searched={
                    k: v for k, v in settings.items() if k in used and k not in work.design.settings
                },
                details=details.of(method, settings, fitted),
            )
    return SplitResult(split.name, split.test, outcomes)
