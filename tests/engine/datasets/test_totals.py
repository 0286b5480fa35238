"""Rows of totals and averages are neither samples nor sensors."""

import pytest

from engine.datasets.reader import read_dataset
from tests.engine.datasets.test_layouts import VALUES, recording, save

TITLES = ["Total", "mean:", "Average (n=4)", "合计", "平均值"]


@pytest.mark.parametrize("title", TITLES)
@pytest.mark.parametrize("form", ["sample,label", "label,sample"])
def test_a_summary_is_no_sample(tmp_path, title, form):
    rows = [
        form.replace("sample", name).replace("label", label) + f",{n}.5,{n * n}"
        for n, (name, label) in enumerate(
            [("Max", "average"), ("SD", "average"), ("Total-1", "good"), ("P4", "good")]
        )
    ]
    path = save(tmp_path / "t.csv", [f"{form},f1,f2", *rows, f"{title},,8,14", "SD,,1,2"])
    dataset = read_dataset(path)
    assert [sample.name for sample in dataset.samples] == ["Max", "SD", "Total-1", "P4"]
    assert f"no samples: {title} and SD." in dataset.all_notes()[0]


@pytest.mark.parametrize("title", TITLES)
def test_a_summary_is_no_sensor(title):
    names, notes = ["MQ2", "Total VOC", "MQ7"], []
    series = {"time": range(12), **dict(zip(names, VALUES.T, strict=True)), title: VALUES.sum(1)}
    read = recording([",".join(map(str, [n, *row])) for n, row in series.items()], notes=notes)
    assert list(read.sensor_names) == names and read.values.tolist() == VALUES.tolist()
    assert any(title in note for note in notes)
