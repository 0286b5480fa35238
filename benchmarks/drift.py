"""Real drift: what a few transfer samples mend, and what a reference gas does not."""

from functools import cache
from itertools import permutations

import numpy as np
import pandas as pd
from sklearn.metrics import recall_score

from benchmarks.program import print_markdown
from benchmarks.signals import DATA
from engine.datasets.dataset import Dataset, ImportOptions
from engine.datasets.external_set import joined
from engine.datasets.reader import read_dataset
from engine.datasets.task import make_task
from engine.models.transfer import train_transferred
from engine.models.transfer_set import transfer_set
from engine.studies.fitting import Data, Fitter
from engine.studies.workers import IN_THIS_PROCESS

BATCHES = (2, 3, 4, 5, 8)
_SENSORS = 16


@cache
def read(name: str) -> Dataset:
    return read_dataset(DATA / "enose" / name, ImportOptions())


def month(name: str) -> Dataset:
    return read(f"drift-months/batch{name}.csv")


def labels(dataset: Dataset) -> np.ndarray:
    return np.array([sample.label for sample in dataset.samples])


def part(dataset: Dataset, kept: np.ndarray) -> Dataset:
    return dataset.only(kept.tolist(), "")


def where(dataset: Dataset, column: str, value: str, wanted: bool = True) -> Dataset:
    values = np.array([sample.metadata[column] for sample in dataset.samples])
    return part(dataset, (values == value) == wanted)


def drawn(dataset: Dataset, count: int, seed: int) -> tuple[Dataset, Dataset]:
    """That many subjects of each class which has more, and the rest."""
    rng, subjects = np.random.default_rng(seed), np.array([s.subject for s in dataset.samples])
    by_class = (np.unique(subjects[labels(dataset) == name]) for name in dataset.class_counts)
    chosen = [rng.choice(own, count, replace=False) for own in by_class if len(own) > count]
    taken = np.isin(subjects, np.concatenate(chosen))
    return part(dataset, taken), part(dataset, ~taken)


def balanced(truth: np.ndarray, called: np.ndarray) -> float:
    return recall_score(truth, called, labels=np.unique(truth), average="macro")


def fitted(dataset: Dataset, method: str):
    """A function from readings to calls, with no transfer."""
    task, rows = make_task(dataset), np.arange(len(dataset))
    pipeline = Fitter(Data.of(task), rows, rows[:0], 0).fit(method, {}).pipeline
    return lambda values: np.array(task.classes)[pipeline.predict(values)]


def transferred(old: Dataset, new: Dataset, rest: Dataset, method: str = "auto") -> dict:
    task = make_task(old)
    new, rest = (part(each, np.isin(labels(each), task.classes)) for each in (new, rest))
    model = train_transferred(
        task, transfer_set(task, new, ""), "", method, {}, jobs=IN_THIS_PROCESS
    )
    said, truth = model.judge(rest.values), labels(rest)
    called, refused = np.array(task.classes)[said.labels], np.array(said.refusals, bool)
    given, claim = ~refused & said.conclusive, model.card.estimates["balanced_accuracy"]
    return {
        "old data alone": balanced(truth, fitted(old, method)(rest.values)),
        "both, pooled": balanced(truth, fitted(joined(old, new, "+"), method)(rest.values)),
        "transferred": balanced(truth, called),
        "refused": refused.mean(),
        "inconclusive": (~refused & ~said.conclusive).mean(),
        "wrong": (given & (called != truth)).mean(),
        "card": claim.value,
        "card too high": np.nan
        if np.isnan(claim.low) or not given.any()
        else float(claim.low > balanced(truth[given], called[given])),
        "old refused": np.array(model.judge(old.values).refusals, bool).mean(),
    }


def transfer_cases(toy: bool) -> dict[str, list[tuple]]:
    first = month("1")
    given = {n: (first, month(f"{n}-transfer"), month(f"{n}-rest")) for n in BATCHES}
    if toy:
        return {"batch 4": [given[4]]}
    drift, drinks = read("drift"), read("drinks")
    days = sorted({sample.metadata["date"] for sample in drinks.samples})
    by_day = [
        (where(drinks, "date", day, False), *drawn(where(drinks, "date", day), 1, seed))
        for day in days
        for seed in range(4)
    ]
    return {f"batch {n}": [case] for n, case in given.items()} | {
        "other draws": [(first, *drawn(given[n][2], 3, s)) for n in BATCHES for s in range(3)],
        "one of each gas": [(first, *drawn(given[n][2], 1, s)) for n in BATCHES for s in range(2)],
        "no ethanol among them": [
            (old, part(new, labels(new) != "ethanol"), rest) for old, new, rest in given.values()
        ],
        "drift, each batch to each": [
            (where(drift, "batch", a), *drawn(where(drift, "batch", b), 3, 0))
            for a, b in permutations("148", 2)
        ],
        "raw+msep": [(*case, "raw+msep") for case in given.values()],
        "drinks": by_day,
        "drinks, guided-gru-ae+msep": [(*case, "guided-gru-ae+msep") for case in by_day[::2]],
    }


def corrections(before: np.ndarray, after: np.ndarray) -> dict[str, np.ndarray]:
    """Logarithms of gains (sensors, features). A sensor's first feature is its steady response."""
    old, new = (np.median(np.log(np.abs(runs) + 1e-3), 0) for runs in (before, after))
    by_feature = (old - new).reshape(_SENSORS, -1)
    by_sensor = by_feature[:, :1] + 0 * by_feature
    found = {"none": 0 * by_feature, "one gain": np.median(by_sensor) + 0 * by_feature}
    for name, gains in (("sensor", by_sensor), ("feature", by_feature)):
        common = np.median(gains)
        found |= {
            f"each {name}": gains,
            f"each {name}, halfway to the common gain": (gains + common) / 2,
            f"each {name}, less the common gain": gains - common,
            f"each {name}, less the common gain, halved": (gains - common) / 2,
        }
    return found


def by_reference_gas(toy: bool) -> pd.DataFrame:
    """Each gas in turn is the reference, for a frozen model of the others."""
    first, rows = month("1"), []
    for gas in list(first.class_counts)[: 1 if toy else None]:
        call = fitted(part(first, labels(first) != gas), "auto")
        for n in BATCHES[2:3] if toy else BATCHES:
            runs, rest = month(f"{n}-transfer"), month(f"{n}-rest")
            if gas in runs.class_counts:
                rest = part(rest, labels(rest) != gas)
                found = corrections(*(each.values[labels(each) == gas] for each in (first, runs)))
                rows.append({
                    name: balanced(labels(rest), call(rest.values * np.exp(gains.ravel())))
                    for name, gains in found.items()
                })  # fmt: skip
    table = pd.DataFrame(rows)
    change = table.sub(table["none"], axis=0)
    return pd.DataFrame(
        {
            f"mean of {len(table)}": table.mean(),
            "better": (change > 0.02).sum(),
            "worse": (change < -0.02).sum(),
            "worst change": change.min(),
        }
    )


def main(toy: bool) -> None:
    means = {
        f"{name} ({len(cases)})": pd.DataFrame([transferred(*case) for case in cases]).mean()
        for name, cases in transfer_cases(toy).items()
    }
    print_markdown(pd.DataFrame(means).T)
    print_markdown(by_reference_gas(toy))
