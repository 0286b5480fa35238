"""The table of methods. Each is a named pipeline of scikit-learn estimators."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from sklearn.base import BaseEstimator

from device.errors import UserError
from engine.breath.components import PCA, KernelPCA
from engine.breath.gru_autoencoder import PUBLISHED, GRUAutoencoder
from engine.breath.preprocessing import BaselineCorrection, Shorten, Standardise, WaveletFilter
from engine.datasets.dataset import Kind
from engine.ensembles.adaboost import AdaBoost
from engine.ensembles.pool import TreePool
from engine.ensembles.pruners import MDEP, MEP, MSEP, UMEP, Bagging, SDAcc
from engine.studies.names import CLASSIFIER_TITLES, FEATURE_TITLES
from engine.studies.settings import Settings

Steps = tuple[type[BaseEstimator], ...]

_PREPARATION: dict[Kind, Steps] = {
    Kind.RECORDINGS: (BaselineCorrection, WaveletFilter, Shorten, Standardise),
    Kind.TABLE: (Standardise,),
}
_FEATURES: dict[str, Steps] = {
    "raw": (),
    "pca": (PCA,),
    "kpca": (KernelPCA,),
    "gru-ae": (GRUAutoencoder,),
}
_CLASSIFIERS: dict[str, Steps] = {
    "msep": (TreePool, MSEP),
    "mep": (TreePool, MEP),
    "umep": (TreePool, UMEP),
    "mdep": (TreePool, MDEP),
    "sdacc": (TreePool, SDAcc),
    "bagging": (TreePool, Bagging),
    "adaboost": (AdaBoost,),
}


@dataclass(frozen=True)
class Method:
    name: str
    family: str
    steps: dict[Kind, Steps]
    """For each kind of data that it takes."""


METHODS = {
    method.name: method
    for method in (
        Method(
            f"{features}+{classifier}",
            "breath",
            {
                kind: (*preparation, *_FEATURES[features], *_CLASSIFIERS[classifier])
                for kind, preparation in _PREPARATION.items()
                if kind is Kind.RECORDINGS or features != "gru-ae"
            },
        )
        for features in FEATURE_TITLES
        for classifier in CLASSIFIER_TITLES
    )
}
DEFAULT_METHOD = {Kind.RECORDINGS: "gru-ae+msep", Kind.TABLE: "raw+msep"}
STEP_TYPES = {
    step.__name__: step for m in METHODS.values() for steps in m.steps.values() for step in steps
}


def resolve_methods(names: Iterable[str], kind: Kind) -> tuple[str, ...]:
    """A family's name stands for those of its methods that take this kind of data."""
    chosen: list[str] = []
    for name in (name.strip().lower() for name in names):
        meant = [method for method in METHODS.values() if name in (method.name, method.family)]
        if not meant:
            raise UserError(
                f"There is no method '{name}'. Say breath for all, or FEATURES+CLASSIFIER: "
                f"{', '.join(FEATURE_TITLES)} with {', '.join(CLASSIFIER_TITLES)}."
            )
        if not (fitting := [method.name for method in meant if kind in method.steps]):
            raise UserError(f"{name} takes {' or '.join(meant[0].steps)}; this is {kind} data.")
        chosen += fitting
    if not chosen:
        raise UserError("Choose at least one method.")
    return tuple(dict.fromkeys(chosen))


def build_steps(method: str, kind: Kind, settings: Settings, seed: int = 0) -> list[BaseEstimator]:
    """Unfitted. A step's seed depends on `seed` and the step alone, not on other methods."""
    if settings.get("recipe") == "published":
        settings = {**PUBLISHED, **settings}
    steps = [step() for step in METHODS[method].steps[kind]]
    for step in steps:
        own_seed = np.random.SeedSequence([seed, zlib.crc32(type(step).__name__.encode())])
        values = {**settings, "random_state": int(own_seed.generate_state(1)[0])}
        step.set_params(**{name: values[name] for name in step.get_params() if name in values})
    return steps


def effective_settings(methods: Iterable[str], kind: Kind, settings: Settings) -> Settings:
    """Every setting that these methods use, defaults included."""
    steps = [step for method in methods for step in build_steps(method, kind, settings)]
    return {k: v for step in steps for k, v in step.get_params().items() if k != "random_state"}


def default_settings(kind: Kind) -> Settings:
    """Of every method that takes this kind of data."""
    defaults = effective_settings((m.name for m in METHODS.values() if kind in m.steps), kind, {})
    return defaults | ({"recipe": "fast"} if kind is Kind.RECORDINGS else {})
