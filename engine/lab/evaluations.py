"""Use cases of evaluation: a frozen model against labelled files, or a cohort of the records."""

__lazy_modules__ = [
    "engine.models.evaluation",
    "engine.models.evaluation_tables",
    "engine.models.labelled",
    "engine.models.storage",
]

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from device.errors import UserError
from device.messages import Message, sentences
from engine.base.progress import Progress
from engine.base.saving import make_folder
from engine.datasets.dataset import TEST_COLUMN
from engine.datasets.sheet import Sheet
from engine.lab.cohort import Cohort, Exclusion, Reason, Selection
from engine.lab.locked_set import check_unlocked, note_use
from engine.lab.records_connection import RecordsConnection
from engine.lab.scoring import Scorer
from engine.lab.use_cases import UseCases
from engine.models.assessment import OTHER_REVISION
from engine.models.evaluation import Evaluation, evaluate
from engine.models.evaluation_tables import write_evaluation
from engine.models.labelled import Labelled, gather_labelled, read_labelled
from engine.models.storage import model_in
from engine.records.entries import FiledModel, FiledTest, Role

if TYPE_CHECKING:
    from engine.lab.studies import Request
    from engine.models.model import Model


@dataclass(frozen=True, eq=False)
class Attempt:
    """A request's data and evaluation, as far as they could be made, and the problem if any."""

    request: Request
    labelled: Labelled | None = None
    evaluation: Evaluation | None = None
    problem: UserError | None = None


class EvaluationUseCases(UseCases):
    def __init__(self, connection: RecordsConnection, scorer: Scorer) -> None:
        super().__init__(connection)
        self._scorer = scorer

    def run(
        self,
        model: Model | FiledModel,
        request: Request,
        earlier: Attempt | None,
        progress: Progress,
    ) -> Attempt:
        """`earlier` is of the same model. Its files are read again only for other options."""
        if isinstance(model, FiledModel) or isinstance(request.source, Cohort):
            self._require(Role.INVESTIGATOR)
        source, options, labelled = request.source, request.options, None
        same = earlier and (earlier.request.source, earlier.request.options) == (source, options)
        try:
            loaded = self._loaded(model)
            if isinstance(source, Cohort):
                assert isinstance(model, FiledModel)
                labelled = self._read_cohort(model.id, loaded, source, progress)
            else:
                labelled = earlier.labelled if earlier and same else None
                labelled = labelled or read_labelled(loaded, source, options, progress)
            check_unlocked(self._connection, labelled.dataset)
            found = evaluate(
                loaded, labelled, request.classes, request.positive, options.average_replicates
            )
            note_use(self._connection, labelled.dataset)
        except UserError as error:
            return Attempt(request, labelled, problem=error)
        return Attempt(request, labelled, found)

    def export(self, attempt: Attempt, folder: Path) -> None:
        """Of a cohort, consent and blinding are asked again, and an erasure can name the copy."""
        evaluation, request = attempt.evaluation, attempt.request
        assert evaluation
        if isinstance(request.source, Cohort):
            ids = {case.sample.metadata[TEST_COLUMN] for case in evaluation.cases}
            tests = [test for test in self._select(request.source).tests if test.id in ids]
            if len(tests) < len(ids):
                raise UserError(Message("evaluation.records_changed"))
            self._records.audit.note_export(tests, folder)
        make_folder(folder)
        write_evaluation(evaluation, folder)

    def _loaded(self, model: Model | FiledModel) -> Model:
        if isinstance(model, FiledModel):
            return model_in(self._records.models.content(model.id), model.card.name)
        return model

    def _select(self, cohort: Cohort) -> Selection:
        """Flawed tests stay, as refusals. Under blinding, only those whose result is shown."""
        self._require(Role.INVESTIGATOR)
        records, view = self._records, self._view
        blinded = records.is_blinded()

        def is_hidden(test: FiledTest) -> bool:
            shown = any(result.assessment.result for result in test.results)
            return any(result.blinded for result in test.results) or (blinded and not shown)

        tests = [replace(view.test(test), findings=()) for test in records.tests.all()]
        selection = cohort.select(tests, records.demo)
        taken = [test for test in selection.tests if not is_hidden(test)]
        hidden = Counter[Reason]({Exclusion.BLINDED: len(selection.tests) - len(taken)})
        return replace(selection, tests=taken, left_out=selection.left_out + hidden)

    def _read_cohort(
        self, model_id: str, model: Model, cohort: Cohort, progress: Progress
    ) -> Labelled:
        records, selection = self._records, self._select(cohort)
        if not (tests := selection.tests):
            raise UserError(
                sentences(Message("evaluation.no_tests"), selection.describe_left_out())
            )
        revisions = {test.revision for test in tests if test.revision}
        foreign = {
            r for r in revisions if not records.instruments.may_score(model_id, model.card, r)
        }
        progress.begin(Message("lab.reading"), len(tests))
        inputs = []
        for test in tests:
            found = model.input_of(records.tests.recording(test.id))
            if test.revision in foreign and not found.refusal:
                found = replace(found, refusal=OTHER_REVISION.reason)
            inputs.append(found)
            progress.advance()
        # The model may know a patient by a test that is not in this cohort.
        ids = {test.id for test in tests}
        others = {test.patient.id for test in records.tests.all() if test.id not in ids}
        patients = [patient for patient in selection.patients if patient.id in others]
        known = {p.study_code for p in patients if self._scorer.was_trained_on(model, p)}
        notes = list(filter(None, [selection.describe_left_out()]))
        labelled = gather_labelled(
            model.card,
            Sheet(selection.samples(self._records.definition()), None, None, notes),
            inputs,
        )
        return replace(labelled, trained_subjects=known)
