"""Builds a method's estimators from its row and the settings."""

import zlib
from collections.abc import Iterable

import numpy as np
from sklearn.base import BaseEstimator

from engine.datasets.dataset import Kind
from engine.estimators.features.gru_autoencoder import PUBLISHED
from engine.methods.registry import METHODS, SETTINGS
from engine.methods.row import Step
from engine.methods.settings import Settings


def build_steps(
    method: str, kind: Kind, settings: Settings, seed: int = 0
) -> dict[Step, BaseEstimator]:
    """Unfitted. A step's seed depends on `seed` and the step alone, not on other methods."""
    if settings.get("recipe") == "published":
        settings = {**PUBLISHED, **settings}
    steps = {step: step.estimator() for step in METHODS[method].steps_for(kind)}
    for step, estimator in steps.items():
        own_seed = np.random.SeedSequence([seed, zlib.crc32(step.storage_name.encode())])
        values = {**METHODS[method].rows[0].parameters, **settings}
        values |= {"random_state": int(own_seed.generate_state(1)[0])}
        estimator.set_params(**{n: values[n] for n in estimator.get_params() if n in values})
    return steps


def effective_settings(methods: Iterable[str], kind: Kind, settings: Settings) -> Settings:
    """Every setting that these methods use, defaults included."""
    steps = [step for method in methods for step in build_steps(method, kind, settings).values()]
    return {k: v for step in steps for k, v in step.get_params().items() if k in SETTINGS}


def default_settings(kind: Kind) -> Settings:
    """Of every method that takes this kind of data."""
    defaults = effective_settings((m.name for m in METHODS.values() if kind in m.kinds), kind, {})
    return defaults | ({} if kind is Kind.SPECTRA else {"recipe": "fast"})
