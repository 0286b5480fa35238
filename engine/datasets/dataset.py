"""A dataset: samples of one shape, with their labels, subjects and other metadata."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Self

import numpy as np

from device.messages import Message, listed
from device.recording import Origin
from engine.datasets.io.layout import Layout
from engine.signals.grid import Grid

PATIENT_COLUMN = "patient_id"
"""Metadata of data from the records: the patient's id there, which says nothing about them."""
TEST_COLUMN, REVISION_COLUMN = "test_id", "instrument_revision"
UNREADABLE = Message("datasets.left_out.unreadable")
"""Only the user leaves files out for this reason, and each of them is named."""


class Kind(StrEnum):
    RECORDINGS = "recordings"
    SPECTRA = "spectra"
    TABLE = "table"


@dataclass(frozen=True)
class ImportOptions:
    """The user's choices for reading. Without any, the reader goes by the usual names, or asks."""

    label: str | None = None
    subject: str | None = None
    channels: tuple[str, ...] | None = None
    features: str | None = None
    """FIRST:LAST, as column names or positions."""
    kind: Kind | None = None
    average_replicates: bool = False
    grid: Grid | None = None
    """That of another dataset, which these recordings are to match."""
    layout: Layout | None = None
    skip_unreadable: bool = False


@dataclass(frozen=True)
class Sample:
    name: str
    label: str
    """Empty where it is not known."""
    subject: str
    metadata: dict[str, str]
    series: str = ""
    """Shared by samples whose names or values show them to be replicates."""
    held_out: bool = False
    """From a second dataset, which is only tested on."""
    flawed: bool = False
    """A recording that fails the quality checks, so that a model would give it no result."""
    polarity: str = ""
    """Of a spectrum whose file states it: `positive` or `negative`."""
    replicates: Sequence[str] = ()
    """Of a mean: the checksums of the samples that went into it."""


@dataclass(frozen=True, eq=False)
class Dataset:
    kind: Kind
    values: np.ndarray
    """float32: a table's (samples, features), or recordings as `on_grid` gives them."""
    columns: tuple[str, ...]
    """The names of the sensors or features; for spectra, rising m/z values."""
    samples: tuple[Sample, ...]
    grid: Grid | None = None
    peak_lists: bool = False
    """Spectra only: their values are picked peaks, with nothing in between."""
    averaged: bool = False
    origin: Origin = Origin.MEASURED
    label_column: str | None = None
    subject_column: str | None = None
    notes: tuple[str, ...] = ()
    left_out: tuple[tuple[str, str], ...] = ()
    """(name, reason) of each file or row that is not among the samples."""
    absent: tuple[tuple[str, tuple[str, ...]], ...] = ()
    """Each channel that was dropped from all, with the samples that lack it."""

    def __len__(self) -> int:
        return len(self.samples)

    @cached_property
    def axis(self) -> np.ndarray:
        """Each column's m/z, or else its place counted from 1."""
        if self.kind is Kind.SPECTRA:
            return np.array(self.columns, float)
        return np.arange(1.0, len(self.columns) + 1)

    @property
    def class_counts(self) -> dict[str, int]:
        return dict(sorted(Counter(s.label for s in self.samples if s.label).items()))

    @property
    def subject_count(self) -> int:
        return len({sample.series or sample.subject for sample in self.samples})

    @property
    def metadata_columns(self) -> list[str]:
        return list(self.samples[0].metadata) if self.samples else []

    def checksums(self) -> list[set[str]]:
        """Those by which each sample is known: its own, and its replicates'."""
        pairs = zip(self.samples, self.values, strict=True)
        return [{checksum(values), *sample.replicates} for sample, values in pairs]

    def all_notes(self) -> list[str]:
        by_reason: dict[str, list[str]] = {}
        for name, reason in self.left_out:
            by_reason.setdefault(reason, []).append(name)
        notes = []
        for reason, names in by_reason.items():
            count = len(names)
            shown = listed(names, count if reason == UNREADABLE else 6)
            notes.append(Message("datasets.note.left_out", count=count, reason=reason, names=shown))
        return [*notes, *self.notes]

    def only(self, kept: Sequence[bool], reason: str) -> Self:
        if all(kept):
            return self
        pairs = list(zip(self.samples, kept, strict=True))
        return replace(
            self,
            values=self.values[np.array(kept)],
            samples=tuple(sample for sample, keep in pairs if keep),
            left_out=(*self.left_out, *((s.name, reason) for s, keep in pairs if not keep)),
        )

    def describe(self) -> str:
        count = len(self.columns)
        if self.grid:
            samples = Message("datasets.count.recordings", count=len(self))
            sensors = Message("datasets.count.sensors", count=count)
            shape = Message("datasets.shape", sensors=sensors, count=self.grid.steps)
        else:
            samples = Message("datasets.count.samples", count=len(self))
            unit = "mz" if self.kind is Kind.SPECTRA else "features"
            shape = Message(f"datasets.count.{unit}", count=count)
        return Message("datasets.summary", samples=samples, count=self.subject_count, shape=shape)


def checksum(values: np.ndarray) -> str:
    """A hash of one sample's readings, which says nothing about whose they are."""
    return hashlib.sha256(np.ascontiguousarray(values, "<f4").tobytes()).hexdigest()[:32]
