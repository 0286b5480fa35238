"""Collects a split's arrays for the plots: sweeps, selected features, maps and losses."""

from dataclasses import replace

import numpy as np

from engine.base.archive import Arrays
from engine.estimators.committees.committee import AutoCommittee
from engine.estimators.features.gru_autoencoder import GRUAutoencoder
from engine.estimators.features.pca import PCA
from engine.methods.registry import SWEPT, parts
from engine.methods.settings import Settings
from engine.studies.fitting import Fitted, Fitter, Stage
from engine.studies.occlusion import reliance_of
from engine.studies.splits import Split


class SplitDetails:
    def __init__(self, fitter: Fitter, split: Split, number: int) -> None:
        self._fitter, self._split, self._number = fitter, split, number
        self._maps: dict[Stage, np.ndarray] = {}

    def of(self, method: str, settings: Settings, fitted: Fitted) -> Arrays:
        details: Arrays = {"threshold": np.array([fitted.threshold])}
        if setting := SWEPT.get(parts(method)[1]):
            swept = [
                self._fitter.fit(method, settings | {setting.name: v}).predict()
                for v in setting.grid
            ]
            details["sweep_predicted"], details["sweep_scores"] = map(
                np.stack, zip(*swept, strict=True)
            )
        if selection := fitted.selection:
            details["selected"] = selection.axis[selection.step.selected_]
            if hasattr(selection.step, "curve_"):
                details["curve"] = selection.step.curve_
        classifier, inputs = fitted.classifier, fitted.stages[0]
        if isinstance(classifier, AutoCommittee):
            details["conclusive"] = classifier.is_conclusive(
                classifier.evidence(fitted.stages[-2].test)
            )
        details |= reliance_of(fitted.pipeline, inputs.train, inputs.test, self._number)
        if self._number == 0:
            details |= self._pictures(fitted)
        return details

    def _pictures(self, fitted: Fitted) -> Arrays:
        """An autoencoder's are kept once, with the first method that uses it."""
        stage, selection = fitted.features, fitted.selection
        if (
            selection
            and selection.step is fitted.classifier
            and len(kept := selection.step.selected_)
        ):
            # The classifier itself selects, so its input still has every feature.
            stage = replace(stage, train=stage.train[:, kept], test=stage.test[:, kept])
        if is_new := stage not in self._maps:
            plane = PCA(2).fit(stage.train)
            points = np.vstack([plane.transform(stage.train), plane.transform(stage.test)])
            self._maps[stage] = np.pad(points, ((0, 0), (0, 2 - points.shape[1])))
        pictures = {
            "map": self._maps[stage],
            "map_rows": np.r_[self._split.train, self._split.test],
        }
        if is_new and isinstance(stage.step, GRUAutoencoder):
            signals = fitted.stages[fitted.stages.index(stage) - 1].test
            rebuilt = stage.step.reconstruct(signals)
            errors = ((rebuilt - signals) ** 2).mean((1, 2))
            typical = np.argsort(errors)[len(errors) // 2]
            pictures |= {
                "loss": stage.step.loss_curve_,
                "held_out_errors": errors,
                "example_row": self._split.test[[typical]],
                "example": np.stack([signals[typical], rebuilt[typical]]),
            }
        return pictures
