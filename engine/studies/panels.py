"""The features that each method selected: their frequency, stability and overlap."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from engine.datasets.dataset import Dataset, Kind
from engine.signals.mz_axis import MATRIX_REGION_END, mz_name
from engine.studies.summary import Summary

_MOST_PAIRED_SPLITS = 30


@dataclass(frozen=True)
class SelectedFeature:
    position: float
    """Its m/z, or its place among a table's features."""
    name: str
    times: int
    mean_rank: float
    in_matrix_region: bool


def panels(summary: Summary) -> dict[str, list[np.ndarray]]:
    """For each method that selects, each split's features by position, most important first."""
    return {
        method: [result.outcomes[method].details["selected"] for result in summary.results]
        for method in summary.methods
        if "selected" in summary.details(method)
    }


def feature_namer(dataset: Dataset) -> Callable[[float], str]:
    """A column's name as it was read; a bin, which is no column, goes by its m/z."""
    names = dict(zip(dataset.axis.tolist(), dataset.columns, strict=True))
    return lambda position: names.get(position) or mz_name(position)


def selected_features(summary: Summary, method: str) -> list[SelectedFeature]:
    """Those selected most often first, and among these the best ranked."""
    dataset, ranks = summary.study.task.dataset, defaultdict(list)
    for selected in panels(summary).get(method, []):
        for rank, position in enumerate(selected.tolist(), 1):
            ranks[position].append(rank)
    name, spectra = feature_namer(dataset), dataset.kind is Kind.SPECTRA
    found = [
        SelectedFeature(at, name(at), len(r), sum(r) / len(r), spectra and at < MATRIX_REGION_END)
        for at, r in ranks.items()
    ]
    return sorted(found, key=lambda feature: (-feature.times, feature.mean_rank))


def _jaccard(first: set[float], second: set[float]) -> float:
    return len(first & second) / len(first | second) if first or second else 0.0


def overlaps(summary: Summary) -> tuple[list[str], np.ndarray]:
    """Mean Jaccard indices: of two methods on the same split, and on the diagonal of one method
    between splits, which is its stability. NaN with a single split."""
    sets = {
        m: [set(s.tolist()) for s in each[:_MOST_PAIRED_SPLITS]]
        for m, each in panels(summary).items()
    }
    table = np.full((len(sets), len(sets)), np.nan)
    for row, ours in enumerate(sets.values()):
        for column, theirs in enumerate(sets.values()):
            pairs = list(combinations(ours, 2) if row == column else zip(ours, theirs, strict=True))
            if pairs:
                table[row, column] = np.mean([_jaccard(*pair) for pair in pairs])
    return list(sets), table
