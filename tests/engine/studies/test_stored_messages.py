"""Studies, checks and cards keep their messages as values, and no names inside them."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from device.errors import UserError
from device.messages import Message, code_of, listed, sentences
from engine.checks.check import Check, CheckKind, read_checks, write_checks
from engine.datasets.dataset import Dataset, Kind, Sample
from engine.datasets.task import make_task
from engine.models.storage import model_file, model_in
from engine.models.training import train
from engine.studies.design import Design
from engine.studies.lifecycle import begin_study
from engine.studies.splits import Scheme, Validation
from engine.studies.study import open_study
from engine.studies.workers import IN_THIS_PROCESS

NAMES = [
    f"{first} {last}" for first in ("Ada", "Bo", "Cy", "Di") for last in ("Quill", "Roe", "Sage")
]
NOTE, REASON = Message("checks.no_giveaway"), Message("studies.undefined")


def cohort(polarity="", **fields):
    samples = tuple(
        Sample(f"{name}.csv", ["control", "cancer"][n % 2], name, {"name": name}, polarity=polarity)
        for n, name in enumerate(NAMES)
    )
    values = np.random.default_rng(0).normal(size=(len(NAMES), 3)).astype(np.float32)
    return Dataset(Kind.TABLE, values, ("a", "b", "c"), samples, subject_column="name", **fields)


def begin(folder, dataset):
    design = Design(("raw+lda",), Validation(Scheme.FOLDS, 2))
    return begin_study(folder, "", make_task(dataset), design)


def test_a_study_keeps_its_notes_as_values_and_no_name_in_them(tmp_path):
    nested = sentences(NOTE, Message("checks.samples", names=listed(NAMES[:2])))
    unspoken = Message("checks.no_giveaway", file="Eve Thorn.csv")
    dataset = cohort(
        notes=(NOTE, nested, unspoken, "An old sentence."),
        left_out=(("Eve Thorn.csv", REASON),),
        absent=(("d", ("Ada Roe.csv",)),),
    )
    begin(tmp_path, dataset)
    stored = open_study(tmp_path).task.dataset
    assert list(map(code_of, stored.notes)) == [NOTE.code, None]
    assert code_of(stored.left_out[0][1]) == REASON.code
    assert stored.absent == (("d", ("sample 2",)),)
    content = b"".join(path.read_bytes() for path in tmp_path.glob("*.*"))
    assert not [name for name in (*NAMES, "Thorn") if name.encode() in content]


def test_a_study_is_the_same_whatever_its_notes_and_polarity(tmp_path):
    begin(tmp_path, cohort(notes=("As it was once worded.",)))
    again = begin(tmp_path, cohort("positive", notes=(NOTE,)))
    assert again.task.dataset.notes == ("As it was once worded.",)
    with pytest.raises(UserError, match="other data"):
        begin(tmp_path, replace(cohort(), values=cohort().values + 1))


def test_checks_are_plain_for_other_programs_and_values_for_this_one(tmp_path):
    write_checks(path := tmp_path / "c.json", [Check(CheckKind.GIVEAWAYS, NOTE, table=[[REASON]])])
    (plain,), (check,) = json.loads(path.read_bytes())["checks"], read_checks(path)
    assert (plain["kind"], plain["text"], plain["table"]) == ("giveaways", NOTE, [["undefined"]])
    assert (code_of(check.text), code_of(check.table[0][0])) == (NOTE.code, REASON.code)


def test_a_card_keeps_its_texts_as_values():
    content = model_file(train(make_task(cohort()), "m", "raw+lda", {}, jobs=IN_THIS_PROCESS))
    card = model_in(content, "m").card
    assert code_of(card.performances[0].validation) == "models.validation.by_subject"
    assert card.checks and all(code_of(check.text) for check in card.checks)
    assert b"Quill" not in content


def test_cards_and_assessments_load_no_heavy_library_even_without_lazy_imports():
    code = (
        "import sys; sys.set_lazy_imports_filter(lambda *_: False);"
        "import engine.models.assessment;"
        "print(*{'scipy', 'sklearn', 'numba', 'sqlalchemy'} & sys.modules.keys())"
    )
    root = Path(__file__).parents[3]
    assert not subprocess.check_output([sys.executable, "-c", code], cwd=root).strip()
