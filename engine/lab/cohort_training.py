"""The use case of training a model on a cohort, as `breathprint train` does by default."""

__lazy_modules__ = [
    "engine.datasets.task",
    "engine.lab.studies",
    "engine.methods.table",
    "engine.models.storage",
    "engine.models.training",
]

from datetime import datetime

from device.messages import Message
from engine.base.progress import Progress
from engine.base.text import unify
from engine.datasets.dataset import ImportOptions
from engine.datasets.task import evident_positive, make_task
from engine.lab.cohort import Cohort
from engine.lab.cohorts import CohortUseCases
from engine.lab.locked_set import note_use
from engine.lab.models import ModelUseCases
from engine.lab.studies import check_unchanged
from engine.lab.use_cases import ScoringUseCases
from engine.methods.table import DEFAULT_METHOD
from engine.models.storage import model_file
from engine.models.training import train


class TrainingUseCases(ScoringUseCases):
    def open_question(self, cohort: Cohort) -> list[str]:
        """The diagnoses among which the positive one must be chosen; none where that is plain."""
        patients = CohortUseCases(self._connection).select(cohort).patients
        names = sorted(set(unify([patient.diagnosis for patient in patients])))
        return names if len(names) > 1 and not evident_positive(names) else []

    def train(self, cohort: Cohort, positive: tuple[str, ...], progress: Progress) -> str:
        """Returns the model's id. It joins the lab's models, and is not put in use."""
        connection = self._connection
        dataset = CohortUseCases(connection).read(cohort, ImportOptions(), progress)
        task = make_task(dataset, positive=positive)
        name = Message("lab.cohort.model_name", when=f"{datetime.now():%Y-%m-%d %H:%M}")
        model = train(task, str(name), DEFAULT_METHOD[dataset.kind], {}, progress=progress)
        progress.check()
        check_unchanged(connection, task.dataset)  # training takes minutes
        note_use(connection, task.dataset)
        return ModelUseCases(connection, self._scorer).add(model_file(model), name)
