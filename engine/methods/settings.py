"""What `--set NAME=VALUE` may change. Each name is a parameter of the steps that use it."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import pywt

from device.errors import UserError
from device.messages import listed

Value = int | float | str | None
Settings = dict[str, Value]

SPECTRA_PREPROCESSING = (
    "mz_min",
    "mz_max",
    "smoothing",
    "background",
    "normalise",
    "align",
    "bin_width",
    "peaks",
)
MAX_BUDGET, INNER_FOLDS = 1000, 3
SWEPT_VALUES = {"theta": [n / 10 for n in range(-10, 1)], "alpha": [n / 10 for n in range(11)]}
SWEPT_SETTING = {"msep": "theta", "mdep": "alpha"}
"""By classifier: the setting whose effect a study plots, as in the paper's Table A2."""
GRID: dict[str, Sequence[Value]] = {
    "components": range(30, 141, 2),
    "sigma": [10.0**power for power in range(1, -6, -1)],
    "units": range(30, 141, 2),
    "layers": (1, 2, 3),
    "activation": ("sigmoid", "relu", "tanh"),
    "epochs": range(1500, 3001, 100),
    "theta": SWEPT_VALUES["theta"],
    "alpha": SWEPT_VALUES["alpha"],
}
"""What a search draws from: the paper's Table A1."""


@dataclass(frozen=True)
class Setting:
    name: str
    meaning: str
    allowed: Sequence[str] | tuple[int, int] | tuple[float, float]
    """The choices, or the least and the greatest number."""
    optional: bool = False

    def describe_allowed(self) -> str:
        low, high = self.allowed[0], self.allowed[-1]
        if isinstance(low, str):
            text = f"one of {listed(map(str, self.allowed))}"
        else:
            text = f"a {'whole ' * isinstance(low, int)}number from {low:g} to {high:g}"
        return text + ", or none" * self.optional

    def parse(self, text: str) -> Value:
        text = text.strip().lower()
        if self.optional and text == "none":
            return None
        low, high = self.allowed[0], self.allowed[-1]
        if isinstance(low, str) or isinstance(high, str):
            if text in self.allowed:
                return text
        else:
            with suppress(ValueError):
                if low <= (number := type(low)(text.replace(",", "."))) <= high:
                    return number
        raise UserError(f"{self.name} must be {self.describe_allowed()}; not '{text}'.")


# The universal threshold takes noise to be alike on every level, as only orthogonal ones leave it.
_ORTHOGONAL = [name for family in ("db", "sym", "coif") for name in pywt.wavelist(family)]
_WAVELETS = list(dict.fromkeys(["db4", "haar", "sym8", "coif3", *_ORTHOGONAL]))
SETTINGS = {
    setting.name: setting
    for setting in (
        Setting("sensitivity", "The sensitivity that auto's threshold aims at", (0.5, 0.999), True),
        Setting("panel_size", "The most features of a panel", (1, 20)),
        Setting("baseline", "Baseline correction", ["difference", "ratio", "fractional"]),
        Setting("wavelet", "Orthogonal wavelet of the noise filter", _WAVELETS, optional=True),
        Setting("wavelet_levels", "Levels of the noise filter", (1, 10)),
        Setting("points", "Longer recordings are averaged down to this many steps", (2, 10_000)),
        Setting("components", "PCA and kernel PCA components", (1, 1000)),
        Setting("sigma", "Kernel PCA's coefficient; none is 1 / features", (1e-12, 1e3), True),
        Setting("recipe", "Our defaults, or the papers' conditions", ["fast", "published"]),
        Setting("units", "GRU units", (1, 512)),
        Setting("layers", "GRU layers", (1, 3)),
        Setting("activation", "GRU activation", ["tanh", "sigmoid", "relu"]),
        Setting("frames", "Recurrent steps; none is one per point", (1, 10_000), True),
        Setting("frame_components", "Principal components of a frame", (1, 1000), True),
        Setting("schedule", "Learning rate schedule", ["one-cycle", "decay"]),
        Setting("learning_rate", "Adam's highest learning rate", (1e-6, 1.0)),
        Setting("batch_size", "Recordings in a batch", (1, 10_000)),
        Setting("epochs", "Epochs; none goes by updates", (1, 100_000), True),
        Setting("updates", "Updates, where epochs is none", (1, 1_000_000)),
        Setting("trees", "Trees in the pool", (1, 2001)),
        Setting("draw", "Share of the training part that a tree draws", (0.01, 1.0)),
        Setting("keep", "Trees kept by pruning", (1, 2001)),
        Setting("theta", "Margin threshold of MSEP and MEP", (-1.0, 0.0)),
        Setting("alpha", "MDEP's weight of margin against diversity", (0.0, 1.0)),
        Setting("mz_min", "Lowest m/z to use", (0.0, 1e7), True),
        Setting("mz_max", "Highest m/z to use", (0.0, 1e7), True),
        Setting("smoothing", "Half-width of the Savitzky-Golay filter, in points", (2, 500), True),
        Setting("background", "Half-width of SNIP baseline removal, in points", (1, 2000), True),
        Setting("normalise", "Scale each spectrum by its total ion current", ["tic"], True),
        Setting("align", "Greatest m/z shift to correct, in percent", (0.001, 5.0), True),
        Setting("bin_width", "Width of a bin, in Da", (1e-4, 1e4), True),
        Setting("peaks", "Pick peaks that stand this many times above the noise", (0.1, 1e4), True),
        Setting("delta", "Shrinkage of the centroids; none is chosen inside", (0.0, 100.0), True),
        Setting("rounds", "Boosting rounds", (1, 2000)),
    )
}


def parse_settings(assignments: Iterable[str]) -> Settings:
    settings: Settings = {}
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        name = name.strip().lower().replace("-", "_")
        if not equals or name not in SETTINGS:
            raise UserError(f"'{assignment}' is no NAME=VALUE of: {listed(SETTINGS, 99)}.")
        settings[name] = SETTINGS[name].parse(text)
    return settings
