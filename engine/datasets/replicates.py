"""One sample for each subject and class: the mean of its replicates."""

from dataclasses import replace

import numpy as np

from device.errors import UserError
from engine.datasets.dataset import Dataset, Sample


def average_replicates(dataset: Dataset) -> Dataset:
    if dataset.subject_column is None:
        raise UserError("Replicates cannot be averaged without a subject column. Name one.")
    members: dict[tuple[str, str], list[int]] = {}
    for row, sample in enumerate(dataset.samples):
        members.setdefault((sample.subject or sample.name, sample.label), []).append(row)
    several_classes = len(members) > len({subject for subject, _ in members})
    samples, means = [], []
    for (subject, label), rows in members.items():
        first, *others = (dataset.samples[row].metadata for row in rows)
        shared = {
            key: value if all(o[key] == value for o in others) else ""
            for key, value in first.items()
        }
        samples.append(
            Sample(f"{subject} ({label})" if several_classes else subject, label, subject, shared)
        )
        means.append(np.ma.masked_invalid(dataset.values[rows]).mean(0).filled(np.nan))
    note = f"Replicates are averaged: {len(dataset):,} samples became {len(samples):,}."
    return replace(
        dataset,
        values=np.array(means, np.float32),
        samples=tuple(samples),
        averaged=True,
        notes=(*dataset.notes, note),
    )
