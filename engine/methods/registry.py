"""Every method, setting and step by its name, as they follow from the table."""

from itertools import product

from device.messages import Message, listed
from engine.methods.row import Method
from engine.methods.table import CLASSIFIERS, COMMITTEES, FEATURES, SPECTRA_METHODS

_ROWS = {
    **{name: (row,) for name, row in COMMITTEES.items()},
    **{f"{f.name}+{c.name}": (f, c) for f, c in product(FEATURES.values(), CLASSIFIERS.values())},
    **{name: (row,) for name, row in SPECTRA_METHODS.items()},
    **{name: (FEATURES["raw"], row) for name, row in CLASSIFIERS.items() if row.alone},
}
METHODS = {name: Method(name, rows) for name, rows in _ROWS.items()}
_PREPROCESSING = [
    row for f in FEATURES.values() for rows in f.preprocessing.values() for row in rows
]
SETTINGS = {
    setting.name: setting
    for rows in (
        COMMITTEES.values(),
        _PREPROCESSING,
        FEATURES.values(),
        CLASSIFIERS.values(),
        SPECTRA_METHODS.values(),
    )
    for row in rows
    for setting in row.settings
}
GRID = {name: setting.grid for name, setting in SETTINGS.items() if setting.grid}
STEPS = {
    step.storage_name: step
    for method in METHODS.values()
    for kind in method.kinds
    for step in method.steps_for(kind)
}
BREATH_CLASSIFIERS = {name: row for name, row in CLASSIFIERS.items() if row.family == "breath"}
SWEPT = {name: row.swept for name, row in CLASSIFIERS.items() if row.swept}


def parts(method: str) -> tuple[str, str]:
    """Its features and its classifier; the latter is empty for a method of one name."""
    features, _, classifier = method.partition("+")
    return features, classifier


def method_title(method: str) -> str:
    return METHODS[method].title


def is_the_breath_papers(method: str) -> bool:
    return METHODS[method].family == "breath"


def gives_probabilities(method: str) -> bool:
    rows = METHODS[method].rows
    return rows[-1].calibrated and not rows[0].supervised


def describe_methods() -> str:
    """The names that `--methods` takes."""
    return Message(
        "methods.choices",
        single=listed((name for name in METHODS if not parts(name)[1]), 99),
        features=listed(FEATURES, 99),
        classifiers=listed(CLASSIFIERS, 99),
        families=listed(sorted({method.family for method in METHODS.values()} - {""})),
    )
