"""The model file: the card and each step's parameters as JSON, its learned state as arrays."""

from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.pipeline import make_pipeline

from device.errors import UserError
from device.messages import Message
from device.profile import MAX_SENSORS
from engine.base.archive import Arrays, Format
from engine.base.saving import check_writable, write_whole
from engine.datasets.io.files import File
from engine.datasets.recordings import MAX_STEPS
from engine.estimators.trees.forest import Forest
from engine.methods.registry import METHODS, STEPS
from engine.models.card import Card
from engine.models.model import Model
from engine.models.novelty import NoveltyDetector, ProbabilisticPCA
from engine.studies.metrics import RATES

FORMAT = Format("model", 4)
_TYPES = {name: step.estimator for name, step in STEPS.items()} | {
    "Novelty": NoveltyDetector,
    "Gaussian": ProbabilisticPCA,
}
"""By storage name, which stays when a class is renamed."""
_NAMES = {estimator: name for name, estimator in _TYPES.items()}
_STORED_PARAMETERS = {"pos_label": "disease"}
_PARAMETERS = {stored: name for name, stored in _STORED_PARAMETERS.items()}


def check_destination(path: Path) -> None:
    """An earlier model may be replaced, but no other file."""
    check_writable(path)
    if path.exists() and path.stat().st_size:
        try:
            FORMAT.read(path)
        except UserError as error:
            raise UserError(Message("estimators.not_a_model", path=path)) from error


def save_model(model: Model, path: Path) -> None:
    write_whole(path, model_file(model))


def _described(step: BaseEstimator, path: str, arrays: Arrays) -> dict[str, Any]:
    """Its arrays go into `arrays`, under its path."""
    lists, members = {}, {}
    for name, state in vars(step).items():
        if not name.endswith("_") or name == "n_features_in_":  # the card has the columns
            continue
        if not isinstance(state, list):
            arrays[f"{path}/{name}"] = state
        elif state and isinstance(state[0], BaseEstimator):
            members[name] = [
                _described(each, f"{path}.{name}{n}", arrays) for n, each in enumerate(state)
            ]
        else:
            lists[name] = len(state)
            arrays |= {f"{path}/{name}/{n}": array for n, array in enumerate(state)}
    return {
        "type": _NAMES[type(step)],
        "parameters": {_STORED_PARAMETERS.get(k, k): v for k, v in step.get_params().items()},
        "lists": lists,
        "members": members,
    }


def model_file(model: Model) -> bytes:
    arrays: Arrays = {}
    steps = [_described(step, str(n), arrays) for n, (_, step) in enumerate(model.pipeline.steps)]
    novelty = model.novelty and _described(model.novelty, "novelty", arrays)
    return FORMAT.pack({"card": model.card.to_dict(), "steps": steps, "novelty": novelty}, arrays)


def load_model(path: Path) -> Model:
    return model_in(File.at(path, str(path)).read(), path)


def model_in(content: bytes, name: object) -> Model:
    """The model, checked and warmed up."""
    version, description, arrays = FORMAT.unpack(content, name)
    try:
        card = Card.from_dict(description["card"])
        steps = [_restored(str(n), step, arrays) for n, step in enumerate(description["steps"])]
        _check(card, steps)
        stored = description["novelty"] if version >= 3 else None
        novelty = stored and _restored("novelty", stored, arrays)
        model = Model(card, make_pipeline(*steps), novelty)
        model.warm_up()
    except (ValueError, KeyError, TypeError, IndexError, AttributeError, RuntimeError) as error:
        raise UserError(Message("estimators.unsound_model", name=name, cause=error)) from error
    return model


def _restored(place: str, stored: dict[str, Any], arrays: Arrays) -> BaseEstimator:
    parameters = {_PARAMETERS.get(k, k): v for k, v in stored["parameters"].items()}
    step = _TYPES[stored["type"]](**parameters)
    learned: dict[str, Any] = {
        key.split("/")[1]: array for key, array in arrays.items() if key.startswith(f"{place}/")
    }
    for name, count in stored["lists"].items():
        learned[name] = [arrays[f"{place}/{name}/{n}"] for n in range(count)]
    for name, members in stored.get("members", {}).items():
        learned[name] = [
            _restored(f"{place}.{name}{n}", each, arrays) for n, each in enumerate(members)
        ]
    for name, state in learned.items():
        if name.startswith("_") or not name.endswith("_"):
            raise ValueError(f"'{name}' is no learned state")
        setattr(step, name, state)
    return step


def _check(card: Card, steps: list[BaseEstimator]) -> None:
    if list(map(type, steps)) != [s.estimator for s in METHODS[card.method].steps_for(card.kind)]:
        raise ValueError(Message("estimators.unsound_steps", method=card.method))
    if (
        not np.array_equal(steps[-1].classes_, range(len(card.classes)))
        or RATES.keys() - card.estimates
    ):
        raise ValueError(Message("estimators.unsound_card"))
    grid = card.grid
    if grid and (
        grid.steps > MAX_STEPS or len(grid.sensors) > MAX_SENSORS or grid.sensors != card.columns
    ):
        raise ValueError(Message("estimators.unsound_grid"))
    for step in steps:
        _check_trees(step, len(card.classes))


def _check_trees(step: BaseEstimator, classes: int) -> None:
    if isinstance(step, Forest):
        step.check_trees(classes)
    for member in (*getattr(step, "members_", ()), *getattr(step, "extractors_", ())):
        _check_trees(member, classes)
