"""Each command at the usual size and at ten times that, on inputs that nothing was tuned on."""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.program import breathprint
from engine.lab.simulated_cohort import write_cohort


def write_spectra(folder: Path, count: int, points: int) -> None:
    rng, mz = np.random.default_rng(3), np.linspace(700, 20_000, points)
    peaks = np.exp(-(((mz - rng.uniform(900, 19_000, (40, 1))) / 25) ** 2))
    for number in range(count):
        heights = rng.lognormal(1, 0.4, 40) + np.r_[np.full(3, 1.5 * (number % 2)), np.zeros(37)]
        path = folder / ["control", "cancer"][number % 2] / f"{number}.csv"
        path.parent.mkdir(parents=True, exist_ok=True)
        rows = zip(
            mz.tolist(), (heights @ peaks + rng.normal(5, 0.3, points)).tolist(), strict=True
        )
        path.write_text("m/z,intensity\n" + "".join(f"{a:.3f},{b:.3f}\n" for a, b in rows))


def write_table(path: Path, count: int) -> None:
    rng = np.random.default_rng(4)
    labels = rng.integers(2, size=count)
    values = rng.lognormal(0.3 * labels[:, None] * (np.arange(100) < 8), 1)
    header = "label," + ",".join(f"f{n}" for n in range(100))
    np.savetxt(path, np.column_stack([labels, values]), "%.5g", ",", header=header, comments="")


def commands(folder: Path, times: int, toy: bool) -> dict[str, list]:
    cohort, spectra, table, model = (
        folder / n for n in ("cohort", "spectra", "t.csv", "m.bpmodel")
    )
    size = 4 if toy else 107
    write_cohort(cohort, seed=11, cancers=size * times, controls=size * times)
    write_spectra(spectra, 8 if toy else 100, (100 if toy else 15_000) * times)
    write_table(table, (20 if toy else 1000) * times)
    two = ["--splits", 2, "--methods"]
    return {
        "recordings: info": ["info", cohort],
        "recordings: train": ["train", cohort, "--out", model],
        "recordings: predict all": ["predict", model, cohort],
        "recordings: auto, 2 splits": ["study", cohort, *two, "auto"],
        "recordings: 28 methods, 2 splits, PDF": ["study", cohort, *two, "breath", "--pdf"],
        "recordings: search of 3": ["study", cohort, *two, "gru-ae+msep", "--search", 3],
        "m/z points: info": ["info", spectra],
        "m/z points: 11 methods": ["study", spectra, "--methods", "spectra"],
        "m/z points: panel": ["study", spectra, "--methods", "panel"],
        "table rows: auto and panel": ["study", table, "--methods", "auto,panel"],
    }


def main(toy: bool) -> None:
    runs = []
    for times in (1,) if toy else (1, 10):
        with tempfile.TemporaryDirectory() as name:
            chosen = list(commands(Path(name), times, toy).items())[:: 6 if toy else 1]
            runs.append(
                {
                    title: breathprint(
                        *words, *["--out", Path(name, f"out{n}")] * (words[0] == "study")
                    )
                    for n, (title, words) in enumerate(chosen)
                }
            )
    print("| work | usual | ten times | time grows |\n|---|---|---|---|")
    for title in runs[0]:
        small, large = runs[0][title], runs[-1][title]
        cells = (f"{seconds:.1f} s, {peak:,.0f} MB" for seconds, peak in (small, large))
        print(f"| {title} |", " | ".join(cells), f"| {large[0] / small[0]:.1f}× |")
