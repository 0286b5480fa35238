"""Reads the methods and settings that a user asks for, and checks them against the data."""

import math
from collections.abc import Collection, Iterable
from numbers import Real

from sklearn.utils._param_validation import Interval, StrOptions, validate_parameter_constraints

from device.errors import Question, UserError
from device.messages import Message, listed
from engine.datasets.dataset import Dataset, Kind
from engine.datasets.task import Task
from engine.methods.pipelines import effective_settings
from engine.methods.preprocessing import SPECTRA_SETTINGS
from engine.methods.registry import GRID, METHODS, SETTINGS, describe_methods
from engine.methods.settings import Setting, Settings, Value


def _data(kind: Kind) -> str:
    return Message(f"methods.data.{kind}")


def resolve_methods(names: Iterable[str], kind: Kind) -> tuple[str, ...]:
    """A family's name stands for those of its methods that take this kind of data."""
    chosen: list[str] = []
    for name in (name.strip().lower() for name in names):
        meant = [each for each in METHODS.values() if name and name in (each.name, each.family)]
        if not meant:
            raise UserError(Message("methods.unknown", name=name, choices=describe_methods()))
        if not (fitting := [method.name for method in meant if kind in method.kinds]):
            kinds = listed(map(_data, meant[0].kinds))
            raise UserError(Message("methods.wrong_kind", name=name, kinds=kinds, kind=_data(kind)))
        chosen += fitting
    if not chosen:
        raise UserError(Message("methods.none_chosen"))
    return tuple(dict.fromkeys(chosen))


def _parsed(setting: Setting, text: str) -> Value:
    constraint = (
        StrOptions(set(setting.allowed))
        if setting.type is str
        else Interval(Real, *setting.allowed, closed="both")
    )
    try:
        value = None if text == "none" else setting.type(text.replace(",", "."))
        constraints = [constraint, None] if setting.optional else [constraint]
        validate_parameter_constraints({setting.name: constraints}, {setting.name: value}, "")
    except (ValueError, TypeError) as error:
        allowed = setting.describe_allowed()
        raise UserError(
            Message("methods.bad_value", name=setting.name, allowed=allowed, text=text)
        ) from error
    return value


def parse_settings(assignments: Iterable[str]) -> Settings:
    settings: Settings = {}
    for assignment in assignments:
        name, equals, text = assignment.lower().partition("=")
        name = name.strip().replace("-", "_")
        if not equals or name not in SETTINGS:
            raise UserError(
                Message("methods.bad_assignment", text=assignment, names=listed(SETTINGS, 99))
            )
        settings[name] = _parsed(SETTINGS[name], text.strip())
    return settings


def check_preprocessing(dataset: Dataset, settings: Settings) -> None:
    asked = [each for each in SPECTRA_SETTINGS if settings.get(each.name) is not None]
    if asked and dataset.kind is not Kind.SPECTRA:
        names = listed(each.name for each in asked)
        raise UserError(Message("methods.spectra_only", names=names, kind=_data(dataset.kind)))
    if dataset.peak_lists and (unfit := [each.name for each in asked if each.profiles_only]):
        raise UserError(Message("methods.profiles_only", names=listed(unfit)))


def check_suitable(task: Task, methods: Collection[str], settings: Settings) -> None:
    check_preprocessing(task.dataset, settings)
    classes = task.classes
    if isinstance(wanted := settings.get("sensitivity"), float):
        if len(classes) > 2 or "sensitivity" not in effective_settings(
            methods, task.dataset.kind, {}
        ):
            raise UserError(Message("methods.sensitivity_unfit"))
        # A training part holds two thirds of them at the least.
        needed = math.ceil(round(1.5 * wanted / (1 - wanted), 6))
        if (patients := len(set(task.groups[task.y == 1]))) < needed:
            raise UserError(
                Message(
                    "methods.too_few_patients",
                    wanted=wanted,
                    needed=needed,
                    name=classes[1],
                    patients=patients,
                )
            )
    if len(classes) > 2 and any(METHODS[method].rows[-1].binary for method in methods):
        question = Message("methods.which_positive", classes=listed(classes, 20))
        raise Question(question, "--positive CLASS,...")


def check_settings_apply(
    methods: Collection[str], kind: Kind, settings: Settings, budget: int = 1
) -> None:
    """What would change nothing is refused, so that nobody reports it as done."""
    used = effective_settings(methods, kind, settings)
    applicable = {name for name in used if SETTINGS[name].applies(used)}
    if "units" in used or kind is not Kind.RECORDINGS:
        applicable.add("recipe")
    if idle := [name for name in settings if name not in applicable]:
        raise UserError(
            Message(
                "methods.idle_settings",
                names=listed(idle),
                methods=listed(methods, 4),
                kind=_data(kind),
            )
        )
    if budget > 1 and not (GRID.keys() & used) - settings.keys():
        raise UserError(Message("methods.nothing_to_search", methods=listed(methods, 4)))
