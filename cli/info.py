"""`breathprint info`."""

import json
from argparse import Namespace

from cli.data import import_options
from cli.progress import TerminalProgress
from engine.datasets.reader import read_dataset
from engine.datasets.task import with_classes


def run(arguments: Namespace) -> None:
    dataset = read_dataset(arguments.data, import_options(arguments), TerminalProgress())
    dataset = with_classes(dataset, arguments.classes, arguments.positive)
    shape: dict[str, object] = {"features": len(dataset.columns)}
    if grid := dataset.grid:
        shape = {"channels": len(grid.sensors), "steps": grid.steps, "sensors": grid.sensors}
    report = {
        "kind": dataset.kind,
        "samples": len(dataset),
        "subjects": dataset.subject_count,
        "classes": dataset.class_counts,
        **shape,
        "origin": dataset.origin,
        "notes": dataset.all_notes(),
    }
    print(json.dumps(report, indent=2, ensure_ascii=False))
