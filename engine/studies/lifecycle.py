"""Begins a study, and runs the splits that it still lacks."""

from dataclasses import replace
from pathlib import Path

from device.errors import UserError
from device.messages import Message
from engine import VERSION
from engine.base.progress import Progress
from engine.datasets.task import Task
from engine.methods.options import check_suitable
from engine.methods.pipelines import effective_settings
from engine.studies.design import Design
from engine.studies.fitting import Data
from engine.studies.identifiers import without_identifiers
from engine.studies.runner import Work, run_split
from engine.studies.splits import make_splits
from engine.studies.study import Study, save_or_reopen
from engine.studies.summary import Summary, summarise
from engine.studies.tables import write_tables
from engine.studies.workers import Workers, run_each


def begin_study(folder: Path, source: str, task: Task, design: Design) -> Study:
    check_suitable(task, design.methods, design.settings)
    splits = make_splits(task, design.validation, design.seed)
    task = without_identifiers(task, design.validation.column)
    used = effective_settings(design.methods, task.dataset.kind, design.settings)
    return save_or_reopen(Study(folder, source, task, design, used, len(splits)))


def run_study(study: Study, jobs: Workers = None, progress: Progress | None = None) -> Summary:
    """Each split is saved as it ends. The tables are written once all have."""
    progress, design = progress or Progress(), study.design
    if not study.finished:
        if study.program_version != VERSION:
            raise UserError(Message("studies.other_version", version=study.program_version))
        splits = make_splits(study.task, design.validation, design.seed)
        # A split's name may be a site's or a person's, and workers get none.
        lacking = [(n, replace(s, name="")) for n, s in enumerate(splits) if n not in study.results]
        progress.begin(Message("studies.running_splits"), study.split_count, len(study.results))
        work = Work(Data.of(study.task), design)
        for place, result in run_each(run_split, work, lacking, jobs, progress):
            number = lacking[place][0]
            study.keep(number, replace(result, name=splits[number].name))
    summary = summarise(study)
    write_tables(summary, study.folder)
    return summary
