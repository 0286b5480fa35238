"""What a model refuses: of real samples like its training data, and of drifted ones."""

import numpy as np
import pandas as pd

from benchmarks.program import print_markdown
from benchmarks.signals import DATA
from device.simulator.sensor_array import simulate_recording
from engine.datasets.dataset import ImportOptions
from engine.datasets.reader import read_dataset
from engine.datasets.task import make_task
from engine.models.assessment import INCONCLUSIVE
from engine.models.training import train
from engine.signals.quality import inspect
from engine.studies.design import with_usual_preprocessing

SETS = (
    "enose/lung-cancer-table", "enose/copd-breath", "enose/home-activity", "enose/vapours",
    "enose/wine", "enose/drinks", "enose/drift", "enose/drift-months/batch1.csv",
    "spectra/ovarian", "spectra/arcene", "spectra/prostate-peaks",
)  # fmt: skip
_OPTIONS = {SETS[0]: ImportOptions(label="Group_name", features="S1_T1:S6_T3")}
_POSITIVE = {SETS[0]: ["LC group"], "enose/home-activity": ["banana"]}


def trained(name: str):
    dataset = read_dataset(DATA / name, _OPTIONS.get(name))
    task = make_task(dataset, (), _POSITIVE.get(name, ()))
    return train(task, name, "auto", with_usual_preprocessing(dataset, {}))


def held_out(name: str) -> dict[str, float]:
    """From the card's validation by subject."""
    own = next(p for p in trained(name).card.performances if "by subject" in p.validation)
    wrong = (1 - own.estimates["accuracy"].value) * (1 - own.refused - own.inconclusive)
    return {"refused": own.refused, "inconclusive": own.inconclusive, "wrong": wrong}


def drifted(model, batch: int) -> dict[str, float]:
    later, shares = read_dataset(DATA / f"enose/drift-months/batch{batch}-rest.csv"), {}
    alone = [model.score(row[None])[0] for row in later.values]
    for how, said in (("as a batch", model.score(later.values)), ("one by one", alone)):
        pairs = list(zip(said, later.samples, strict=True))
        shares[f"refused {how}"] = np.mean([not a.result for a in said])
        shares[f"wrong {how}"] = np.mean(
            [a.result not in (None, INCONCLUSIVE, sample.label) for a, sample in pairs]
        )
    return shares


def main(toy: bool) -> None:
    print_markdown(pd.DataFrame({name: held_out(name) for name in SETS[: 1 if toy else None]}).T)
    model, blanks = trained("enose/drift-months/batch1.csv"), 5 if toy else 1000
    batches = (4,) if toy else (2, 3, 4, 5, 8)
    print_markdown(pd.DataFrame({f"batch {n}": drifted(model, n) for n in batches}).T)
    rng = np.random.default_rng(0)
    refused = sum(bool(inspect(simulate_recording(rng, None))) for _ in range(blanks))
    print(f"simulated blanks refused: {refused} of {blanks}")
