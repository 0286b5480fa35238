"""A model's assessments of what is in a file."""

from pathlib import Path

import numpy as np

from device.errors import UserError
from engine.datasets.feature_table import sample_names
from engine.datasets.files import File
from engine.datasets.layout import read_table
from engine.datasets.recording_file import read_recording
from engine.models.assessment import Assessment
from engine.models.model import Model
from engine.words import fold, listed

_MOST_MISSING = 0.1


def assess_file(model: Model, path: Path) -> list[tuple[str, Assessment]]:
    """One for a recording; for a table, one for each row, named FILE:SAMPLE."""
    if path.is_dir():
        raise UserError(f"{path} is a folder. Name the files in it.")
    file = File.at(path, str(path))
    if model.card.grid:
        return [(file.name, model.assess(read_recording(file)))]
    table = read_table(file, model.card.columns[:3])
    position = {key: column for column, key in enumerate(table.keys)}
    if lacking := [name for name in model.card.columns if fold(name) not in position]:
        raise UserError(f"{path} lacks features that the model needs: {listed(lacking)}.")
    values = table.numbers([position[fold(name)] for name in model.card.columns]).astype(np.float32)
    too_empty = Assessment(reason=f"More than {_MOST_MISSING:.0%} of its features are empty.")
    return [
        (f"{path}:{name}", too_empty if np.isnan(row).mean() > _MOST_MISSING else assessment)
        for name, row, assessment in zip(
            sample_names(table), values, model.score(values), strict=True
        )
    ]
