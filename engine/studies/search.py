"""Random search over the paper's Table A1, inside a training part."""

import numpy as np

from device.errors import UserError
from device.messages import Message
from engine.methods.pipelines import effective_settings
from engine.methods.registry import GRID
from engine.methods.settings import Settings
from engine.studies.design import INNER_FOLDS, Design
from engine.studies.fitting import Data, Fitter
from engine.studies.splits import folds


def candidates(fixed: Settings, budget: int, rng: np.random.Generator) -> list[Settings]:
    """The defaults, then draws from the grid. What the user has set is not searched."""
    free = [name for name in GRID if name not in fixed]
    if fixed.get("recipe") != "published" and "epochs" in free:
        free.remove("epochs")  # the fast recipe needs a tenth of the grid's fewest
    draws = [
        {name: GRID[name][int(rng.integers(len(GRID[name])))] for name in free}
        for _ in range(budget - 1)
    ]
    return [fixed, *(draw | fixed for draw in draws)]


def best_settings(data: Data, train: np.ndarray, design: Design, seed: int) -> dict[str, Settings]:
    """For each method, the first candidate with the best balanced accuracy over inner folds."""
    methods, fixed = design.methods, design.settings
    options = candidates(fixed, design.budget, np.random.default_rng(seed))
    if len(options) == 1 or not GRID.keys() & effective_settings(methods, data.kind, fixed):
        return dict.fromkeys(methods, fixed)
    y = data.y[train]
    try:
        inner = folds(y, data.groups[train], INNER_FOLDS, seed)
    except UserError as error:
        raise UserError(Message("design.too_few_to_search")) from error
    weight = 1 / np.bincount(y)[y]
    accuracy = np.zeros((len(methods), len(options)))
    for held in inner:
        for place, settings in enumerate(options):
            fitter = Fitter(data, train[~held], train[held], seed)
            for row, method in enumerate(methods):
                try:
                    predicted = fitter.fit(method, settings).predict()[0]
                    accuracy[row, place] += weight[held] @ (predicted == y[held])
                except UserError:  # it diverged, as deep ReLU networks can
                    accuracy[row, place] = -np.inf
    return {
        method: options[row.round(9).argmax()]
        for method, row in zip(methods, accuracy, strict=True)
    }
