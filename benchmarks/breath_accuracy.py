"""Balanced accuracy of the breath methods on the public e-nose sets, as Markdown."""

import pandas as pd

from benchmarks.program import print_markdown, study
from benchmarks.signals import DATA

RECORDINGS = {
    "copd-breath": [],
    "home-activity": ["--positive", "banana"],
    "vapours": [],
    "wine": [],
    "drinks": [],
}
TABLES = {
    "drift": [],
    "lung-cancer-table": [
        "--label",
        "Group_name",
        "--features",
        "S1_T1:S6_T3",
        "--positive",
        "LC group",
    ],
}


def main(toy: bool) -> None:
    columns = {}
    for name, options in list((RECORDINGS | TABLES).items())[-1 if toy else 0 :]:
        summary, seconds = study(
            DATA / "enose" / name, "--methods", "breath", "--splits", 2 if toy else 50, *options
        )
        columns[name] = summary.balanced_accuracy
        width = (summary.balanced_accuracy_high - summary.balanced_accuracy_low).median()
        print(f"{name}: {seconds:.0f} s; a typical 95% interval is ±{width / 2:.2f}")
    print_markdown(pd.DataFrame(columns).loc[next(iter(columns.values())).index])
