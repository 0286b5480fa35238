"""A study in its folder: frozen when it begins, saved split by split, and opened again unchanged.

study.json            the design, and each sample with its label and checksum
data.safetensors      the values that were read
splits/N.safetensors  each finished split
"""

import json
from dataclasses import asdict, dataclass, field, fields
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from device.errors import UserError
from device.messages import Message, from_json, to_json
from device.recording import Origin
from engine import VERSION
from engine.base.archive import Format
from engine.base.saving import write_whole
from engine.datasets.dataset import Dataset, Kind, Sample, checksum
from engine.datasets.io.files import STUDY_FILE
from engine.datasets.task import Task
from engine.methods.settings import Settings
from engine.signals.grid import Grid
from engine.studies.design import Design
from engine.studies.forward import ForwardPlan
from engine.studies.outcomes import SplitResult, read_result, write_result
from engine.studies.splits import forward_plan

FORMAT = 3
_DATA = Format("study's data file", FORMAT)
DATA_FILE = "data.safetensors"


@dataclass(frozen=True, eq=False)
class Study:
    folder: Path
    source: str
    task: Task
    design: Design
    settings_used: Settings
    """Defaults included."""
    split_count: int
    created_at: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    program_version: str = VERSION
    results: dict[int, SplitResult] = field(default_factory=dict)

    @property
    def finished(self) -> bool:
        return len(self.results) == self.split_count

    @cached_property
    def forward(self) -> ForwardPlan | None:
        """Its steps in time, if it tests forward."""
        return forward_plan(self.task, self.design.validation)

    def describe_tested(self) -> str:
        rows = np.concatenate([result.test for result in self.results.copy().values()])
        samples, subjects = self.task.dataset.samples, self.task.dataset.subject_count
        tested = len({samples[row].series or samples[row].subject for row in np.unique(rows)})
        if tested >= subjects:
            return Message("studies.tested", count=tested)
        return Message("studies.partly_tested", count=tested, untested=subjects - tested)

    def description(self) -> dict[str, Any]:
        """What study.json holds."""
        dataset = self.task.dataset
        samples = [
            asdict(sample) | {"group": int(group), "checksum": checksum(values)}
            for sample, group, values in zip(
                dataset.samples, self.task.groups, dataset.values, strict=True
            )
        ]
        described = {
            "format": FORMAT,
            **{name: getattr(self, name) for name in _PLAIN_FIELDS},
            "design": asdict(self.design),
            "classes": self.task.classes,
            **{name: getattr(dataset, name) for name in _DATASET_FIELDS},
            "notes": to_json(dataset.notes),
            "left_out": to_json(dataset.left_out),
            "grid": dataset.grid and asdict(dataset.grid),
            "samples": samples,
        }
        return dict(json.loads(json.dumps(described)))

    def keep(self, number: int, result: SplitResult) -> None:
        write_result(_split_path(self.folder, number), result)
        self.results[number] = result


_PLAIN_FIELDS = ("source", "created_at", "program_version", "split_count", "settings_used")
_DATASET_FIELDS = [f.name for f in fields(Dataset) if f.name not in ("values", "samples", "grid")]


def _split_path(folder: Path, number: int) -> Path:
    return folder / "splits" / f"{number + 1}.safetensors"


def _identity(description: dict[str, Any]) -> list[Any]:
    """What makes two studies the same. Releases differ in notes, and in what a sample holds."""
    samples = [sample | {"polarity": "", "replicates": []} for sample in description["samples"]]
    return [samples, *(description[key] for key in ("design", "classes", "columns"))]


def save_or_reopen(study: Study) -> Study:
    """Save a new study; or, where its folder already holds this very study, open that."""
    folder, description = study.folder, study.description()
    if (folder / STUDY_FILE).exists():
        earlier = open_study(folder)
        if _identity(earlier.description()) != _identity(description):
            raise UserError(Message("studies.folder_of_other_study", folder=folder))
        return earlier
    if any(folder.glob("splits/*")) or any(
        (folder / n).exists() for n in ("summary.csv", "predictions.csv")
    ):
        raise UserError(Message("studies.folder_of_other_results", folder=folder))
    (folder / "splits").mkdir(parents=True, exist_ok=True)
    # The checksummed copy of the description is the one that is read back.
    _DATA.write(folder / DATA_FILE, {"study": description}, {"values": study.task.dataset.values})
    write_whole(folder / STUDY_FILE, json.dumps(description, indent=1, ensure_ascii=False))
    return study


def open_study(folder: Path, with_results: bool = True) -> Study:
    if not (folder / DATA_FILE).exists():
        raise UserError(Message("studies.no_study", folder=folder, file=DATA_FILE))
    _, content, arrays = _DATA.read(folder / DATA_FILE)
    stored = content["study"]
    samples = tuple(
        Sample(**{f.name: s[f.name] for f in fields(Sample) if f.name in s})
        for s in stored["samples"]
    )
    converted = {
        "kind": Kind(stored["kind"]),
        "origin": Origin(stored["origin"]),
        "columns": tuple(stored["columns"]),
        "notes": tuple(from_json(stored["notes"])),
        "left_out": tuple(map(tuple, from_json(stored["left_out"]))),
        "absent": tuple((name, tuple(lacking)) for name, lacking in stored.get("absent", ())),
    }
    dataset = Dataset(
        values=arrays["values"],
        samples=samples,
        grid=stored["grid"] and Grid.from_dict(stored["grid"]),
        **{name: (stored | converted)[name] for name in _DATASET_FIELDS},
    )
    groups = np.array([sample["group"] for sample in stored["samples"]])
    paths = {
        number: _split_path(folder, number)
        for number in range(stored["split_count"] * with_results)
    }
    return Study(
        folder=folder,
        task=Task(dataset, tuple(stored["classes"]), groups),
        design=Design.from_dict(stored["design"]),
        results={number: read_result(path) for number, path in paths.items() if path.exists()},
        **{name: stored[name] for name in _PLAIN_FIELDS},
    )
