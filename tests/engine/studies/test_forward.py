"""Forward validation: the order of a column's values, and the steps made from it."""

import csv
from datetime import date, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from device.errors import UserError
from device.messages import code_of
from engine.base.progress import Progress
from engine.checks import refitting, review
from engine.datasets.dataset import Dataset, Kind, Sample
from engine.datasets.task import make_task
from engine.lab import studies
from engine.lab.cohort import Cohort
from engine.reports.methods_section import methods_section
from engine.studies.design import Design
from engine.studies.forward import plan_forward
from engine.studies.lifecycle import begin_study, run_study
from engine.studies.splits import Scheme, Validation
from engine.studies.study import open_study
from engine.studies.time_order import in_time_order
from engine.studies.workers import IN_THIS_PROCESS
from tests.filing import breath, enrol, file_test

FORWARD = Design(("raw+lda",), Validation(Scheme.FORWARD, 0, "Day"))


def task_of(days, labels=None, subjects=None):
    labels = np.arange(len(days)) % 2 if labels is None else np.array(labels)
    subjects = range(len(days)) if subjects is None else subjects
    samples = tuple(
        Sample(f"s{row}", ["control", "cancer"][label], f"P{subject}", {"day": str(day)})
        for row, (day, label, subject) in enumerate(zip(days, labels, subjects, strict=True))
    )
    values = np.random.default_rng(0).normal(size=(len(days), 3)) + 2 * labels[:, None]
    return make_task(Dataset(Kind.TABLE, values.astype("f4"), ("a", "b", "c"), samples))


@pytest.mark.parametrize(
    "ordered",
    [
        "-3|0.5|2|10", "0,25|0,5|1", "1,200|1,000,000", "batch2|Batch 9|batch10", "run A|run B",
        "day -7|day 0|day 14", "plate2-run10|plate10-run1", "Q4 2019|Q1 2020", "2019-12|2020-1",
        "12/2019|01/2020", "Dec 2019|April 2020", "2019 Dec|2020 Apr", "12.2019|03.2020",
        "31/01/2020|01/02/2020", "01/31/2020|02/01/2020", "02.01.2020|01.02.2020",
        "01/03/2020|01/04/2020", "5 Mar 2020|2020-03-06|April 1, 2020", "20191231|20200101",
        "31122019|01012020", "31/12/98|01/02/99", "2020年2月3日|2020年10月1日",
        "2020-03-05 9:30|2020-03-05 10:15",
    ],
)  # fmt: skip
def test_values_come_in_order_of_time(ordered):
    assert list(in_time_order(ordered.split("|")[::-1], "when")) == ordered.split("|")


@pytest.mark.parametrize(
    ("values", "why"),
    [
        ("01/02/2020|02/01/2020", "ambiguous"), ("03/04/21|02/05/21", "ambiguous"),
        ("3/4|2/5", "ambiguous"), ("900|1,200", "ambiguous"),
        ("early|late", "no_order"), ("Jun|Jul", "no_order"),
        ("1|2|pilot", "no_order"), ("2020-01-02|2020-13-45", "no_dates"),
        ("13/01/2020|01/13/2020|02/03/2020", "mixed_dates"),
    ],
)  # fmt: skip
def test_an_unclear_order_is_refused(values, why):
    with pytest.raises(UserError) as raised:
        in_time_order(values.split("|"), "when")
    assert code_of(str(raised.value)) == f"studies.forward.{why}"


@given(
    st.lists(st.dates(date(1990, 1, 1), date(2060, 1, 1)), min_size=2, max_size=6, unique=True),
    st.sampled_from(
        "%Y-%m-%d|%d/%m/%Y|%m/%d/%Y|%d.%m.%Y|%d %b %Y|%y-%m-%d|%d-%b-%y|%m/%d/%y|%Y%m%d".split("|")  # noqa: SIM905
    ),
)
def test_dates_are_ordered_rightly_or_not_at_all(days, spelling):
    texts = [day.strftime(spelling) for day in sorted(days)]
    try:
        assert list(in_time_order(texts, "when")) == texts
    except UserError:
        assert "/" in spelling or "%y" in spelling


@given(st.integers(0, 10_000), st.sampled_from([3, 8, 300]))
def test_neither_the_future_nor_a_tested_subject_is_trained_on(seed, span):
    rng = np.random.default_rng(seed)
    subjects, days = np.r_[0:90, rng.integers(90, size=30)], rng.integers(span, size=120)
    texts = [date(2020, 1, 1) + timedelta(int(day)) for day in days]
    steps = plan_forward(task_of(texts, subjects % 2, subjects), "day").steps
    assert 2 <= len(steps) < 10
    for step in steps:
        assert days[step.train].max() < days[step.test].min()
        assert set(subjects[step.train]).isdisjoint(subjects[step.test])
    tested = np.concatenate([step.test for step in steps])
    assert sorted(tested) == list(np.flatnonzero(days >= days[tested].min()))


def test_early_steps_and_empty_cells_are_told():
    days = [1] * 4 + [2] * 4 + [3] * 4 + [""] * 2
    plan = plan_forward(task_of(days, [0] * 4 + [0, 1] * 5), "day")
    (step,) = plan.steps
    assert (step.name, list(step.train), list(step.test)) == ("3", [*range(8)], [*range(8, 12)])
    told = " ".join(plan.notes)
    assert "Step 2 is not tested" in told and "s12 and s13" in told


def test_subjects_who_all_come_back_leave_nothing_to_train_on():
    with pytest.raises(UserError, match="besides those who are tested"):
        plan_forward(task_of([1] * 8 + [2] * 8, subjects=[*range(8)] * 2), "day")


def test_a_study_writes_each_step_and_its_checks_never_see_the_future(tmp_path, monkeypatch):
    days = np.repeat([10, 2, 1], [20, 20, 4])
    summary = run_study(begin_study(tmp_path, "data", task_of(days), FORWARD), IN_THIS_PROCESS)
    steps, calls = (
        list(csv.DictReader((tmp_path / name).read_text().splitlines()))
        for name in ("forward.csv", "predictions.csv")
    )
    assert [(s["split"], s["training_subjects"]) for s in steps] == [("2", "4"), ("10", "24")]
    for step in steps:
        right = [c["truth"] == c["predicted"] for c in calls if c["split"] == step["split"]]
        assert float(step["accuracy_low"]) < float(step["accuracy"]) == np.mean(right)
    assert "The order is 1, 2 and 10." in methods_section(open_study(tmp_path))["Validation"]

    used, confounders, fit_split = [], review.confounders, refitting.fit_split
    monkeypatch.setattr(
        review, "confounders", lambda t, s, *a: used.extend(s) or confounders(t, s, *a)
    )
    monkeypatch.setattr(
        refitting, "fit_split", lambda w, n, s: used.append(s) or fit_split(w, n, s)
    )
    review.review_study(summary, None, review.OptionalChecks(permutations=19), IN_THIS_PROCESS)
    assert len(used) > 20 and all(days[s.train].max() < days[s.test].min() for s in used)


def test_a_cohort_of_the_records_goes_by_the_day_of_its_tests(station):
    for n in range(10):
        patient = enrol(station, f"P{n}", ["control", "cancer"][n % 2])
        file_test(
            station, patient, breath(n, n % 2), started_at=f"2024-0{1 + n // 6}-05T12:00:00+00:00"
        )
    reading = studies.read(station.connection, studies.Request(Cohort()), None, Progress())
    design = Design(("response+lda",), Validation(Scheme.FORWARD, 0, "date"))
    study = studies.begin(station.home, reading, design, None, Progress())
    (step,) = studies.run(station.connection, study, IN_THIS_PROCESS, Progress()).by_step(
        "response+lda"
    )
    assert (step.name[:7], step.training_subjects, step.subjects) == ("2024-02", 6, 4)
