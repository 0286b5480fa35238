"""Balanced accuracy of the breath methods on the public e-nose sets, as Markdown."""

import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.program import breathprint
from benchmarks.signals import DATA

RECORDINGS = {
    "copd-breath": [],
    "home-activity": ["--positive", "banana"],
    "vapours": [],
    "wine": [],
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


def study(data: Path, *options: object) -> tuple[pd.DataFrame, float]:
    with tempfile.TemporaryDirectory() as out:
        seconds, _ = breathprint("study", data, *options, "--out", out)
        return pd.read_csv(Path(out, "summary.csv"), index_col="method"), seconds


def over_prepared_folds(data: Path, *options: object) -> pd.Series:
    runs = [study(data, *options, "--split-by", column)[0] for column in ("fold_a", "fold_b")]
    return sum(run.balanced_accuracy for run in runs) / len(runs)


def print_markdown(table: pd.DataFrame) -> None:
    print("| method |", " | ".join(table.columns), "|")
    print("|---" * (1 + len(table.columns)) + "|")
    for name, row in table.iterrows():
        print(f"| {name} |", " | ".join("–" if pd.isna(v) else f"{v:.3f}" for v in row), "|")
    print(flush=True)


def main() -> None:
    columns = {}
    for name, options in (RECORDINGS | TABLES).items():
        summary, seconds = study(DATA / "enose" / name, "--methods", "breath", *options)
        columns[name] = summary.balanced_accuracy
        width = (summary.balanced_accuracy_high - summary.balanced_accuracy_low).median()
        print(f"{name}: {seconds:.0f} s; a typical 95% interval is ±{width / 2:.2f}")
    print_markdown(pd.DataFrame(columns).loc[columns["copd-breath"].index])
    folds = pd.DataFrame(
        {
            name: over_prepared_folds(DATA / "enose" / name, "--methods", "gru-ae+msep", *options)
            for name, options in RECORDINGS.items()
        }
    )
    print_markdown(folds.assign(**{"mean error": 1 - folds.mean(axis=1)}))


if __name__ == "__main__":
    main()
