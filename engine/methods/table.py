"""The table of methods. Each is a named pipeline of scikit-learn estimators."""

import math
import zlib
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import has_fit_parameter

from device.errors import Question, UserError
from device.messages import listed
from engine.datasets.dataset import Dataset, Kind
from engine.datasets.task import Task
from engine.estimators.centroid.boosting import BoostedCentroids, BoostedFeatures
from engine.estimators.centroid.centroid import NearestCentroid, ShrunkenCentroid
from engine.estimators.centroid.selectors import (
    BackwardSelection,
    ForwardSelection,
    KSTest,
    PTest,
    TTest,
)
from engine.estimators.committees.committee import Auto, Committee
from engine.estimators.committees.extra_trees import ExtraTrees
from engine.estimators.committees.ridge import LeastSquaresSVM, ShrinkageLDA
from engine.estimators.features.gru_autoencoder import PUBLISHED, GRUAutoencoder
from engine.estimators.features.panel import Panel, TablePanel
from engine.estimators.features.pca import PCA, KernelPCA
from engine.estimators.features.projections import FisherAxis, FullPCA
from engine.estimators.features.random_kernels import RandomKernels
from engine.estimators.features.response_features import ResponseFeatures
from engine.estimators.preprocessing.arcsinh import Soften
from engine.estimators.preprocessing.recordings import (
    BaselineCorrection,
    Shorten,
    Standardise,
    WaveletFilter,
)
from engine.estimators.preprocessing.spectra import Alignment, Cleaning, FillEmpty, Reduction
from engine.estimators.trees.adaboost import AdaBoost
from engine.estimators.trees.pool import TreePool
from engine.estimators.trees.pruners import MDEP, MEP, MSEP, UMEP, Bagging, SDAcc
from engine.methods.settings import GRID, SETTINGS, SPECTRA_PREPROCESSING, Settings
from engine.signals.mz_axis import mz_name
from engine.studies.design import Design

Steps = tuple[type[BaseEstimator], ...]

_FOR_PROFILES = ("smoothing", "background", "align", "peaks")
_SPECTRA_STEPS = (FillEmpty, Cleaning, Alignment, Reduction)
_BREATH_PREPARATION: dict[Kind, Steps] = {
    Kind.RECORDINGS: (BaselineCorrection, WaveletFilter, Shorten, Standardise),
    Kind.SPECTRA: (*_SPECTRA_STEPS, Standardise),
    Kind.TABLE: (Standardise,),
}
_SPECTRA_PREPARATION: dict[Kind, Steps] = {
    Kind.SPECTRA: _SPECTRA_STEPS,
    Kind.TABLE: (FillEmpty,),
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
_OWN_FEATURES: dict[str, Steps] = {"response": (ResponseFeatures,), "rocket": (RandomKernels,)}
"""They take a recording as it is, with its clean-air level."""
_OWN_CLASSIFIERS: dict[str, Steps] = {
    "lda": (ShrinkageLDA,),
    "svm": (LeastSquaresSVM,),
    "extra-trees": (ExtraTrees,),
}
_SPECTRA: dict[str, Steps] = {
    "centroid": (NearestCentroid,),
    "pca-centroid": (FullPCA, NearestCentroid),
    "pca-lda": (FullPCA, FisherAxis, NearestCentroid),
    "sfs": (ForwardSelection, NearestCentroid),
    "sbs": (BackwardSelection, NearestCentroid),
    "p-test": (PTest, NearestCentroid),
    "t-test": (TTest, NearestCentroid),
    "ks-test": (KSTest, NearestCentroid),
    "nsc": (ShrunkenCentroid,),
    "boosted": (BoostedCentroids,),
    "boosted-fe": (BoostedFeatures,),
}


@dataclass(frozen=True)
class Method:
    name: str
    family: str
    steps: dict[Kind, Steps]
    """For each kind of data that it takes."""


def _table() -> Iterator[Method]:
    for (features, extraction), (classifier, voting) in product(
        (_FEATURES | _OWN_FEATURES).items(), (_CLASSIFIERS | _OWN_CLASSIFIERS).items()
    ):
        kinds = list(Kind) if features in ("raw", "pca", "kpca") else [Kind.RECORDINGS]
        prepared = features in _FEATURES
        steps = {kind: _BREATH_PREPARATION[kind] * prepared + extraction + voting for kind in kinds}
        family = "breath" if prepared and classifier in _CLASSIFIERS else ""
        yield Method(f"{features}+{classifier}", family, steps)
    for name, own in _SPECTRA.items():
        yield Method(name, "spectra", {k: first + own for k, first in _SPECTRA_PREPARATION.items()})
    tabular = {kind: (*first, Soften, Auto) for kind, first in _SPECTRA_PREPARATION.items()}
    yield Method("auto", "", {Kind.RECORDINGS: (Auto,), **tabular})
    panels = {Kind.SPECTRA: Panel, Kind.TABLE: TablePanel}
    steps = {k: (*first, panels[k], Soften, Committee) for k, first in _SPECTRA_PREPARATION.items()}
    yield Method("panel", "", steps)


METHODS = {method.name: method for method in _table()}
DEFAULT_METHOD = {
    Kind.RECORDINGS: "gru-ae+msep",
    Kind.SPECTRA: "boosted-fe",
    Kind.TABLE: "raw+msep",
}
STEP_TYPES = {
    step.__name__: step for m in METHODS.values() for steps in m.steps.values() for step in steps
}


def resolve_methods(names: Iterable[str], kind: Kind) -> tuple[str, ...]:
    """A family's name stands for those of its methods that take this kind of data."""
    chosen: list[str] = []
    for name in (name.strip().lower() for name in names):
        meant = [
            method for method in METHODS.values() if name and name in (method.name, method.family)
        ]
        if not meant:
            raise UserError(
                f"There is no method '{name}'. Say auto, breath, or FEATURES+CLASSIFIER: "
                f"{', '.join(_FEATURES | _OWN_FEATURES)} with "
                f"{', '.join(_CLASSIFIERS | _OWN_CLASSIFIERS)}. Or say panel, spectra, or one "
                f"of {', '.join(_SPECTRA)}."
            )
        if not (fitting := [method.name for method in meant if kind in method.steps]):
            raise UserError(f"{name} takes {' or '.join(meant[0].steps)}; this is {kind} data.")
        chosen += fitting
    if not chosen:
        raise UserError("Choose at least one method.")
    return tuple(dict.fromkeys(chosen))


def _check_preprocessing(dataset: Dataset, settings: Settings) -> None:
    asked = [name for name in SPECTRA_PREPROCESSING if settings.get(name) is not None]
    if asked and dataset.kind is not Kind.SPECTRA:
        raise UserError(f"Only spectra take {listed(asked)}; this is {dataset.kind} data.")
    if dataset.peak_lists and (unfit := [n for n in asked if n in _FOR_PROFILES]):
        raise UserError(f"These are lists of peaks, and only profile spectra take {listed(unfit)}.")


def check_suitable(task: Task, methods: Collection[str], settings: Settings) -> None:
    _check_preprocessing(task.dataset, settings)
    classes = task.classes
    if settings.get("sensitivity") and (len(classes) > 2 or "auto" not in methods):
        raise UserError("Only auto takes a wanted sensitivity, and only for two classes.")
    if isinstance(wanted := settings.get("sensitivity"), float):
        # A training part holds two thirds of them at the least.
        needed = math.ceil(round(1.5 * wanted / (1 - wanted), 6))
        if (patients := len(set(task.groups[task.y == 1]))) < needed:
            raise UserError(
                f"A threshold for a sensitivity of {wanted:g} takes {needed} subjects of the class "
                f"'{classes[1]}', and there are {patients}. Ask for less."
            )
    if len(classes) > 2 and any(method in _SPECTRA for method in methods):
        raise Question(
            f"The spectra methods set diseased against healthy. Which of {listed(classes, 20)} "
            "form the positive, diseased class?",
            "--positive CLASS,...",
        )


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
    return {k: v for step in steps for k, v in step.get_params().items() if k in SETTINGS}


def check_settings_apply(design: Design, kind: Kind) -> None:
    """What would change nothing is refused, so that nobody reports it as done."""
    used = effective_settings(design.methods, kind, design.settings)
    overruled = {"wavelet_levels": not used.get("wavelet"), "updates": used.get("epochs")}
    has_recipe = "units" in used or kind is not Kind.RECORDINGS
    applicable = {name for name in used if not overruled.get(name)} | {"recipe" * has_recipe}
    if idle := [name for name in design.settings if name not in applicable]:
        raise UserError(
            f"{listed(idle)} would change nothing in {listed(design.methods, 4)} on {kind} data "
            "with these settings. Leave that out."
        )
    if design.budget > 1 and not (GRID.keys() & used) - design.settings.keys():
        raise UserError(f"There is no setting to search in {listed(design.methods, 4)}.")


def default_settings(kind: Kind) -> Settings:
    """Of every method that takes this kind of data."""
    defaults = effective_settings((m.name for m in METHODS.values() if kind in m.steps), kind, {})
    return defaults | ({} if kind is Kind.SPECTRA else {"recipe": "fast"})


def preprocessed(dataset: Dataset, settings: Settings) -> Dataset:
    """Spectra as the methods would see them, but fitted on all samples: for showing only."""
    _check_preprocessing(dataset, settings)
    values, mz = dataset.values, dataset.axis
    for step in build_steps("centroid", Kind.SPECTRA, settings)[:-1]:
        axis = {"mz": mz} if has_fit_parameter(step, "mz") else {}
        values, mz = step.fit(values, **axis).transform(values), getattr(step, "mz_", mz)
    return replace(dataset, values=values, columns=tuple(map(mz_name, mz)))
