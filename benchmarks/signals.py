"""Real recordings for the autoencoder benchmark, prepared without the product's own code.

Each is resampled to 675 points, less its starting level, and standardised per sensor on the
120 training recordings. Held-out recordings come from other subjects.
"""

import os
from pathlib import Path

import numpy as np
import pandas as pd

DATA = Path(os.environ.get("BREATHPRINT_DATA", "../shared/data"))
STEPS = 675
TRAINING_SIZE = 120
SETS = {"breath+vapours": ("copd-breath", "vapours"), "wine": ("wine",)}


def _read(folder: str, file: str) -> np.ndarray:
    path = DATA / "enose" / folder / file
    values = np.loadtxt(path)[:, 2:] if folder == "wine" else pd.read_csv(path).to_numpy()[:, -8:]
    grid = np.linspace(0, len(values) - 1, STEPS)
    signal = np.column_stack([np.interp(grid, np.arange(len(values)), v) for v in values.T])
    return signal - signal[0]


def training_and_held_out(name: str) -> tuple[np.ndarray, np.ndarray]:
    sheet = pd.concat(
        pd.read_csv(DATA / "enose" / folder / "samples.csv").assign(folder=folder)
        for folder in SETS[name]
    )
    order = np.random.default_rng(0).permutation(sorted(set(sheet.subject)))
    sheet = sheet.set_index("subject").loc[order].reset_index()
    signals = np.stack([_read(row.folder, row.file) for row in sheet.itertuples()])
    train = signals[:TRAINING_SIZE]
    held_out = signals[~sheet.subject.isin(sheet.subject[:TRAINING_SIZE])]
    mean, scale = train.mean((0, 1)), train.std((0, 1))
    return ((train - mean) / scale).astype("f4"), ((held_out - mean) / scale).astype("f4")
