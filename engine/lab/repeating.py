"""The use case of running a stored study again from the command line, where no lab is open."""

__lazy_modules__ = ["engine.lab.lab"]

from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from device.errors import UserError
from device.messages import Message
from engine.base.home import Home
from engine.base.origins import is_simulated
from engine.lab.lab import Lab
from engine.lab.studies import clear_for_export
from engine.records.entries import Stage
from engine.studies.listing import FROM_RECORDS
from engine.studies.study import Study, open_study


def open_to_repeat(folder: Path, out: Path, ask: Callable[[], tuple[str, str] | None]) -> Study:
    """A stored study that is to run again in `out`. `ask` gives a name and password, if it can."""
    study = open_study(folder)
    if study.source == FROM_RECORDS:
        home = Home.locate(is_simulated(study.task.dataset.origin))
        with closing((lab := Lab(home)).connection) as connection:
            if not connection.preferences.has_records:
                raise UserError(Message("analysis.needs_its_lab"))
            if not home.demo:
                if lab.entrance.stage() is not Stage.SIGN_IN:
                    raise UserError(Message("accounts.study_needs_account"))
                if not (credentials := ask()):
                    raise UserError(Message("accounts.study_needs_terminal"))
                lab.entrance.sign_in(*credentials)
            clear_for_export(connection, study, out)
    return study
