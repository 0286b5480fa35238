"""Who the patients are, by reference diagnosis: Table 2 of the breath paper."""

from collections.abc import Sequence
from statistics import mean, stdev

from engine.base.text import natural_order, unify
from engine.records.entries import FiledTest
from engine.records.patient import PARTICULARS, Patient, as_text

_COUNTED = ("sex", "smoking", "lung_disease", "histology", "stage")
_UNKNOWN = "unknown"


def _average(values: Sequence[float | None]) -> str:
    known = [value for value in values if value is not None]
    if not known:
        return "–"
    spread = f" ({stdev(known):.1f})" if len(known) > 1 else ""
    return f"{mean(known):.1f}{spread}" + f", n = {len(known):,}" * (len(known) < len(values))


def demographics(patients: Sequence[Patient], tests: Sequence[FiledTest]) -> list[list[str]]:
    """Headings, then rows. Age is at the first of these tests; `tests` are oldest first."""
    ages = {test.patient.id: test.age for test in reversed(tests) if test.age is not None}
    groups: dict[str, list[int]] = {}
    for place, diagnosis in enumerate(unify([patient.diagnosis for patient in patients])):
        groups.setdefault(diagnosis or "no diagnosis", []).append(place)
    columns = [groups[name] for name in sorted(groups)]
    rows = [["", "", *(f"{name} (n = {len(groups[name]):,})" for name in sorted(groups))]]
    numbers: dict[str, list[float | None]] = {
        "Age at first test": [ages.get(patient.id, patient.age) for patient in patients],
        "Pack-years": [patient.pack_years for patient in patients],
    }
    for title, values in numbers.items():
        rows.append([title, "mean (SD)", *(_average([values[n] for n in c]) for c in columns)])
    for name in _COUNTED:
        texts = unify([as_text(getattr(patient, name)) or _UNKNOWN for patient in patients])
        levels = sorted(set(texts), key=lambda text: (text == _UNKNOWN, natural_order(text)))
        for level in levels:
            counts = [sum(texts[n] == level for n in column) for column in columns]
            cells = (f"{k:,} ({k / len(c):.1%})" for k, c in zip(counts, columns, strict=True))
            rows.append([PARTICULARS[name].title * (level == levels[0]), level, *cells])
    return rows
