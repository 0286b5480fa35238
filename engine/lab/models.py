"""Use cases of the lab's models: adding one, putting one in use, and seeing how it has done."""

__lazy_modules__ = ["engine.models.storage"]

from collections import Counter
from pathlib import Path

import resources
from device.errors import UserError
from device.messages import Message
from engine.base.origins import model_refusal
from engine.base.saving import write_whole
from engine.datasets.io.files import File
from engine.lab.cohort import Exclusion, Reason
from engine.lab.track_record import TrackRecord, track_record
from engine.lab.use_cases import ScoringUseCases
from engine.models.storage import model_in
from engine.records import models
from engine.records.audit import file_named
from engine.records.entries import Change, FiledModel, Role
from engine.records.policies import MODEL, policy, set_policy


class ModelUseCases(ScoringUseCases):
    def all(self) -> list[FiledModel]:
        """Newest first."""
        self._require()
        return self._records.models.all()

    def track_record(self, model: FiledModel) -> TrackRecord:
        self._require()
        tests, view = self._records.tests.all(), self._view
        if not view.diagnoses:  # even the reasons for leaving a patient out would tell
            scored = {t.patient.id for t in tests if any(r.model_id == model.id for r in t.results)}
            return TrackRecord({}, {}, +Counter[Reason]({Exclusion.BLINDED: len(scored)}))
        return track_record(model, list(map(view.test, tests)), self._records.demo)

    def save(self, model: FiledModel, path: Path) -> None:
        self._require(Role.INVESTIGATOR)
        which = Change(Message("audit.field.model"), "", model.card.name)
        self._records.audit.note(Message("audit.model_saved"), which, file_named(path))
        write_whole(path, self._records.models.content(model.id))

    def add_file(self, path: Path) -> str:
        self._require(Role.INVESTIGATOR)
        return self.add(File.at(path).read(), path.name)

    def add(self, content: bytes, name: object) -> str:
        """Returns its id. Adding a model again mends a damaged copy."""
        self._require(Role.INVESTIGATOR)
        return self._add(content, name)

    def _add(self, content: bytes, name: object) -> str:
        card = model_in(content, name).card
        if card.grid is None:
            raise UserError(Message("lab.model_not_for_breath", name=name, kind=card.kind))
        if reason := model_refusal(self._records.demo, card.origin):
            raise UserError(reason)
        with self._records.audit.acting() as act:
            model_id, is_new = models.put(act, content, card)
            if is_new:
                change = Change(Message("audit.field.model"), "", card.name)
                act.note(Message("audit.model_added"), None, [change])
        return model_id

    def use(self, model_id: str | None) -> None:
        """With None, tests get no result. If the model does not load, the one in use stays."""
        self._require(Role.INVESTIGATOR)
        self._refuse_during_a_test(Message("lab.model_during_test"))
        with self._scorer.switching_to(model_id), self._records.audit.acting() as act:
            old, new = (models.name_of(act, m) for m in (policy(act.connection, MODEL), model_id))
            set_policy(act, MODEL, model_id)
            change = Change(Message("audit.field.model"), old, new)
            act.note(Message("audit.model_changed"), None, [change])

    def get_ready(self) -> list[str]:
        """Loads the model in use, and returns what went wrong. A new demo has one of its own."""
        home, problems = self._connection.home, []
        for path in (home.root / "models").glob("*.bpmodel"):  # where release 0.1.0 kept them
            try:
                self._add(path.read_bytes(), path)
                path.unlink()
            except UserError as error:
                problems.append(str(error))
        if home.demo and not self._scorer.model_in_use() and not self.all():
            self.use(self.add_file(resources.DEMO_MODEL))
        return [*problems, *filter(None, [self._scorer.follow()])]
