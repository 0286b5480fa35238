"""The Overview page's figures for 100,000 patients, with few tests and with one for each."""

import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import median

from device.recording import Origin
from engine.base.home import Home
from engine.lab.lab import Lab
from engine.records.db import schema
from tests.filing import enrol_cohort
from tests.signed_in import signed_in_lab


def multiply(lab: Lab, table: str, count: int, keys: dict[str, str]) -> None:
    """Copies of the table's first row. Each of `keys` takes its prefix and the copy's number."""
    rows = schema.as_stored(schema.metadata.tables[table])
    with lab.records.database.writing() as connection:
        first = dict(connection.execute(rows.select()).mappings().all()[0])
        copies = [first | {k: f"{v}{n}" for k, v in keys.items()} for n in range(count)]
        connection.execute(rows.insert(), copies)


def report(title: str, lab: Lab) -> None:
    seconds = []
    for _ in range(3):
        began = time.process_time()
        lab.overview.get()
        seconds.append(time.process_time() - began)
    print(f"{title}: {median(seconds):.1f} s of processor time")


def main(toy: bool) -> None:
    count = 20 if toy else 100_000
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(signed_in_lab(Home(Path(folder), demo=True))) as lab,
    ):
        lab.catch_up()
        enrol_cohort(lab, 1, Origin.SIMULATED)
        multiply(lab, "patients", count, {"id": "p", "study_code": "C", "code_key": "c"})
        report(f"{count:,} patients", lab)
        multiply(lab, "tests", count, {"id": "t", "patient_id": "p"})
        multiply(lab, "results", count, {"id": "r", "test_id": "t"})
        report("each with a scored test", lab)
