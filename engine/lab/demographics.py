"""The patients' demographics, by reference diagnosis: Table 2 of the breath paper."""

from collections.abc import Sequence
from statistics import mean, stdev

from device.messages import Message
from engine.base.text import natural_order, unify
from engine.lab.clinical_terms import CUT, clinical_part
from engine.records.entries import FiledTest
from engine.records.patient import PARTICULARS, Patient, in_words

_COUNTED = ("sex", "smoking", "lung_disease", "histology", "stage")


def _average(values: Sequence[float | None]) -> str:
    known = [value for value in values if value is not None]
    if not known:
        return "–"
    average = f"{mean(known):.1f} ({stdev(known):.1f})" if len(known) > 1 else f"{known[0]:.1f}"
    return f"{average}, n = {len(known):,}" if len(known) < len(values) else average


def demographics(
    patients: Sequence[Patient], tests: Sequence[FiledTest], own_terms: Sequence[str] = ()
) -> list[list[str]]:
    """Headings, then rows. Age is at the first of these tests; `tests` are oldest first."""
    ages = {test.patient.id: test.age for test in reversed(tests) if test.age is not None}
    groups: dict[str, list[int]] = {}
    for place, diagnosis in enumerate(unify([patient.diagnosis for patient in patients])):
        groups.setdefault(diagnosis or Message("lab.demographics.no_diagnosis"), []).append(place)
    columns = [groups[name] for name in sorted(groups)]
    rows = [["", "", *(f"{name} (n = {len(groups[name]):,})" for name in sorted(groups))]]
    numbers: dict[str, list[float | None]] = {
        Message("lab.demographics.age"): [
            ages.get(patient.id, patient.age) for patient in patients
        ],
        PARTICULARS["pack_years"].title: [patient.pack_years for patient in patients],
    }
    measure, unknown = Message("lab.demographics.mean"), Message("lab.demographics.unknown")
    for title, values in numbers.items():
        rows.append([title, measure, *(_average([values[n] for n in c]) for c in columns)])
    for name in _COUNTED:
        typed = [in_words(getattr(patient, name)) for patient in patients]
        texts = unify(
            [(clinical_part(t, own_terms) if name in CUT else t) or unknown for t in typed]
        )
        levels = sorted(set(texts), key=lambda text: (text == unknown, natural_order(text)))
        for level in levels:
            counts = [sum(texts[n] == level for n in column) for column in columns]
            cells = (f"{k:,} ({k / len(c):.1%})" for k, c in zip(counts, columns, strict=True))
            rows.append([PARTICULARS[name].title if level == levels[0] else "", level, *cells])
    return rows
