import shutil
from dataclasses import replace

import numpy as np
import pytest

from device.errors import UserError
from engine.base.progress import Cancelled, Progress
from engine.datasets.dataset import Kind
from engine.datasets.reader import read_dataset
from engine.datasets.task import make_task
from engine.lab.simulated_cohort import write_cohort
from engine.methods.options import resolve_methods
from engine.reports.methods_section import methods_section
from engine.studies import fitting, search
from engine.studies.design import Design
from engine.studies.fitting import Data, Fitter
from engine.studies.lifecycle import begin_study, run_study
from engine.studies.splits import Scheme, Validation
from engine.studies.study import open_study
from engine.studies.workers import IN_THIS_PROCESS

BREATH = resolve_methods(["breath"], Kind.RECORDINGS)
QUICK = {"updates": 30, "points": 90}


def run(folder, task, design, jobs=IN_THIS_PROCESS, progress=None):
    return run_study(begin_study(folder, "cohort", task, design), jobs, progress)


def predictions(folder):
    return (folder / "predictions.csv").read_text()


@pytest.fixture(scope="module")
def whole(cohort_task, tmp_path_factory):
    return run(
        tmp_path_factory.mktemp("study"), cohort_task, Design(BREATH, Validation(count=4), QUICK)
    )


def test_all_28_methods_learn_and_tables_take_21(whole):
    assert len(whole.methods) == 28 and len(resolve_methods(["breath"], Kind.TABLE)) == 21
    assert all(own.overall["accuracy"].value >= 0.75 for own in whole.methods.values())


def test_the_sweep_passes_through_the_method_itself(whole):
    for method, place in (("pca+msep", 0), ("gru-ae+mdep", 2)):
        own = whole.methods[method]
        assert own.sweep[place] == {rate: e.value for rate, e in own.overall.items()}


def test_rank_points_are_shared_out_within_each_kind_of_features(whole):
    points = whole.rank_points()
    assert sum(p for method, p in points.items() if method.startswith("raw")) == pytest.approx(28)
    best = max(BREATH[:7], key=lambda method: whole.methods[method].overall["auc"].value)
    assert whole.rank_points(("auc",))[best] == max(
        whole.rank_points(("auc",))[m] for m in BREATH[:7]
    )


@pytest.mark.soak
def test_predictions_depend_on_the_seed_but_not_on_cores_or_other_methods(whole, tmp_path):
    design = replace(whole.study.design, methods=("gru-ae+sdacc", "kpca+adaboost"))
    run(tmp_path / "two cores", whole.study.task, design, jobs=2)
    run(tmp_path / "other seed", whole.study.task, replace(design, seed=1))
    lines = set(predictions(whole.study.folder).splitlines())
    assert set(predictions(tmp_path / "two cores").splitlines()) < lines
    assert not set(predictions(tmp_path / "other seed").splitlines()) < lines


@pytest.mark.soak
def test_a_cancelled_study_resumes_to_the_same_end(whole, tmp_path):
    class AfterOneSplit(Progress):
        def advance(self):
            self.cancel()
            super().advance()

    with pytest.raises(Cancelled):
        run(tmp_path, whole.study.task, whole.study.design, progress=AfterOneSplit())
    assert not (tmp_path / "summary.csv").exists()
    first = (tmp_path / "splits/1.safetensors").read_bytes()
    assert list(open_study(tmp_path).results) == [0]
    run(tmp_path, whole.study.task, whole.study.design)
    assert predictions(tmp_path) == predictions(whole.study.folder)
    assert (tmp_path / "splits/1.safetensors").read_bytes() == first


def test_a_study_reopens_unchanged_elsewhere_and_is_never_overwritten(whole, tmp_path):
    copy = shutil.copytree(whole.study.folder, tmp_path / "copy")
    reopened = open_study(copy)
    assert reopened.description() == whole.study.description()
    run_study(reopened)
    assert (copy / "summary.csv").read_text() == (whole.study.folder / "summary.csv").read_text()
    changed = replace(whole.study.task.dataset, values=whole.study.task.dataset.values + 1)
    for task, seed in ((whole.study.task, 1), (make_task(changed), 0)):
        with pytest.raises(UserError, match="other data or settings"):
            begin_study(copy, "cohort", task, replace(whole.study.design, seed=seed))


def test_nothing_is_learned_from_the_test_part(cohort_task):
    data, train, test = Data.of(cohort_task), np.arange(24), np.arange(24, 30)
    spoiled = replace(data, values=data.values.copy(), y=np.r_[data.y[:24], 1 - data.y[24:]])
    spoiled.values[25:] *= 50
    fitters = [Fitter(each, train, test, seed=0) for each in (data, spoiled)]
    for method in BREATH:
        first, second = (fitter.fit(method, QUICK).predict()[1][0] for fitter in fitters)
        assert np.array_equal(first, second), method


def test_methods_share_their_steps(cohort_task):
    fitter = Fitter(Data.of(cohort_task), np.arange(24), np.arange(24, 30), seed=0)
    msep, umep = (fitter.fit(f"gru-ae+{name}", QUICK).stages for name in ("msep", "umep"))
    assert msep[:-1] == umep[:-1] and msep[-1] is not umep[-1]


def test_a_search_stays_inside_the_training_part_and_keeps_fixed_settings(cohort_task, monkeypatch):
    seen = []

    def spy(data, train, test, seed):
        seen.extend([*train, *test])
        return fitting.Fitter(data, train, test, seed)

    monkeypatch.setattr(search, "Fitter", spy)
    design = Design(("kpca+msep",), settings={"theta": -0.5, "points": 90}, budget=6)
    chosen = search.best_settings(Data.of(cohort_task), np.arange(24), design, seed=0)
    assert set(seen) == set(range(24)) and len(seen) == 24 * 3 * 6
    assert chosen["kpca+msep"]["theta"] == -0.5


def test_a_search_finds_a_better_setting_than_a_bad_default(cohort_task, monkeypatch):
    monkeypatch.setattr(search, "candidates", lambda *_: [{"sigma": 10.0}, {"sigma": 1e-4}])
    chosen = search.best_settings(Data.of(cohort_task), np.arange(30), Design(("kpca+bagging",)), 0)
    assert chosen == {"kpca+bagging": {"sigma": 1e-4}}


@pytest.mark.parametrize("effect", [0, 4], ids=["no effect", "shuffled labels"])
@pytest.mark.soak
def test_every_method_scores_at_chance_on_noise(effect, tmp_path):
    write_cohort(tmp_path / "data", effect=effect)
    dataset = read_dataset(tmp_path / "data")
    if effect:
        dataset = replace(dataset, values=np.random.default_rng(0).permutation(dataset.values))
    design = Design(BREATH, Validation(Scheme.FOLDS, 5), QUICK)
    summary = run(tmp_path / "study", make_task(dataset), design)
    scores = [own.overall["balanced_accuracy"].value for own in summary.methods.values()]
    # The standard error with 214 subjects is 0.034.
    assert max(abs(score - 0.5) for score in scores) < 0.11 and abs(np.mean(scores) - 0.5) < 0.05


def test_the_methods_text_follows_the_settings(whole, tmp_path):
    text = " ".join(methods_section(whole.study).values())
    for said in ("simulated", "departure from Lu", "30 updates", "down to 90 points", "4 random"):
        assert said in text
    design = Design(("gru-ae+mdep",), settings={"recipe": "published", "alpha": 0.7}, budget=5)
    task = make_task(whole.study.task.dataset.only([False] + [True] * 29, "as unwell"))
    text = " ".join(methods_section(begin_study(tmp_path, "cohort", task, design)).values())
    for said in ("1500 epochs", "alpha 0.7", "5 candidates", "1 left out, as unwell: S001.csv"):
        assert said in text
    assert "departure" not in text and "AdaBoost" not in text
