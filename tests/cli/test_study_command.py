import csv
import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from engine.methods.registry import method_title

QUICK = ("--set", "updates=30", "--set", "points=90")


def rows(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def table(tmp_path):
    def write(name, subjects, features=("f1", "f2")):
        rng = np.random.default_rng(len(name))
        lines = [
            f"=s{n},{'<b>ill</b>' if n % 2 else 'healthy'},p{n},"
            + ",".join(str(rng.normal(6 * (n % 2) * (feature == "f1"))) for feature in features)
            for n in subjects
        ]
        (tmp_path / name).write_text(
            "\n".join([f"sample,label,subject,{','.join(features)}", *lines])
        )
        return tmp_path / name

    return write


def test_the_summary_follows_from_the_predictions(breathprint, public_data, tmp_path):
    data = public_data / "enose/copd-breath"
    breathprint(
        "study",
        data,
        "--methods",
        "gru-ae+msep,pca+adaboost",
        "--split-by",
        "fold_a",
        "--out",
        tmp_path,
        *QUICK,
    )
    predictions, summary = rows(tmp_path / "predictions.csv"), rows(tmp_path / "summary.csv")
    assert ",".join(predictions[0]) == "method,split,sample,subject,truth,predicted,score,threshold"
    assert ",".join(summary[0]).startswith(
        "method,accuracy,balanced_accuracy,sensitivity,specificity,ppv,npv,auc,features,seconds,"
    )
    folds = {row["file"]: row["fold_a"] for row in rows(data / "samples.csv")}
    for line in summary:
        own = [row for row in predictions if row["method"] == line["method"]]
        assert {row["sample"]: row["split"] for row in own} == folds
        truth, called, score = (
            [row[key] for row in own] for key in ("truth", "predicted", "score")
        )
        assert float(line["balanced_accuracy"]) == pytest.approx(
            balanced_accuracy_score(truth, called)
        )
        assert float(line["auc"]) == pytest.approx(
            roc_auc_score(np.equal(truth, "copd"), np.array(score, float))
        )


@pytest.mark.soak
def test_a_second_dataset_a_report_and_a_rerun(breathprint, table, tmp_path):
    first, second = table("first.csv", range(40)), table("second.csv", range(36, 60), ("f2", "f1"))
    out = tmp_path / "out"
    done = breathprint(
        "study", first, "--test", second, "--methods", "raw+msep", "--out", out, "--pdf"
    )
    assert "not trained on: 4 subjects" in done.stderr
    predictions = rows(out / "predictions.csv")
    assert len(predictions) == 24 and all(row["truth"] == row["predicted"] for row in predictions)
    text = subprocess.check_output(["pdftotext", out / "report.pdf", "-"], text=True)
    assert "<b>ill</b>" in text and "second dataset" in text and "Confusion" in text
    first.unlink()
    breathprint("study", out / "study.json", "--out", tmp_path / "again")
    assert rows(tmp_path / "again/predictions.csv") == predictions


@pytest.mark.soak
def test_a_table_model_scores_rows_and_names_are_no_formulas(breathprint, table, tmp_path):
    data = table("first.csv", range(40))
    breathprint("study", data, "--methods", "pca+mep", "--folds", 2, "--out", tmp_path / "out")
    assert "'=s0" in {row["sample"] for row in rows(tmp_path / "out/predictions.csv")}
    breathprint("train", data, "--out", tmp_path / "model")
    lines = breathprint(
        "predict", tmp_path / "model", table("new.csv", [0, 1], ("f2", "f1"))
    ).stdout
    assert [line.split(",")[1] for line in lines.splitlines()] == [
        "result",
        "healthy",
        "<b>ill</b>",
    ]


@pytest.mark.soak
def test_a_killed_study_leaves_no_workers_and_resumes(
    breathprint, start_program, wait_until, cohort, tmp_path
):
    words = ("study", cohort, "--methods", "raw+msep", "--splits", 40, "--out", tmp_path / "out")
    process = start_program(*words)
    wait_until(lambda: any(tmp_path.glob("out/splits/[0-9]*")))
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    process.kill()

    def is_alive(pid):
        try:
            return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
        except OSError:
            return False

    assert len(children) >= 2
    wait_until(lambda: not any(map(is_alive, children)))
    assert "Resuming" in breathprint(*words).stderr
    assert len({row["split"] for row in rows(tmp_path / "out/predictions.csv")}) == 40


def test_an_unclear_positive_class_is_asked_for(breathprint, public_data, tmp_path):
    data = public_data / "enose/home-activity"
    done = breathprint("study", data, "--methods", "breath", "--out", tmp_path / "out", status=2)
    assert "banana or wine" in done.stderr and not (tmp_path / "out").exists()


@pytest.mark.soak
def test_spectra_studies_side_by_side(breathprint, spectra, tmp_path):
    breathprint("study", spectra, "--methods", "spectra", "--out", tmp_path / "a", "--pdf")
    breathprint(
        "study", spectra, "--methods", "sfs,nsc", "--set", "bin_width=20", "--out", tmp_path / "b"
    )
    assert {row["split"] for row in rows(tmp_path / "a/predictions.csv")} == {"1", "2", "3"}
    text = subprocess.check_output(["pdftotext", tmp_path / "a/report.pdf", "-"], text=True)
    best = json.loads((tmp_path / "a/checks.json").read_text())["checks"][4]["figures"]["best"]
    assert f"{method_title(best)}, by class" in text and f"score of {method_title(best)} " in text
    assert "total ion current" in text
    done = breathprint("compare", tmp_path / "a", tmp_path / "b", "--pdf", tmp_path / "both.pdf")
    first, second, mean, *rest = csv.DictReader(done.stdout.splitlines())
    assert second["balanced_accuracy"] == rows(tmp_path / "b/summary.csv")[0]["balanced_accuracy"]
    assert (first["method"], mean["study"], len(rest)) == ("sfs", "mean", 3)
    assert (tmp_path / "both.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize("cells", ["1,1", "{n},7"], ids=["constant", "one useful feature"])
@pytest.mark.soak
def test_the_smallest_and_dullest_data_get_through_every_method(breathprint, tmp_path, cells):
    lines = [f"{['control', 'cancer'][n % 2]},{cells.format(n=n)},{n}e-30" for n in range(6)]
    (tmp_path / "t.csv").write_text("\n".join(["label,f1,f2,f3", *lines]))
    done = breathprint(
        "study",
        tmp_path / "t.csv",
        "--methods",
        "breath,spectra",
        "--folds",
        3,
        "--out",
        tmp_path / "out",
        "--pdf",
    )
    summary = rows(tmp_path / "out/summary.csv")
    assert len(summary) == 32 and all(0 <= float(row["auc"]) <= 1 for row in summary)
    assert "Warning" not in done.stderr
