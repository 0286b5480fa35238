"""`breathprint train`."""

import textwrap
from argparse import Namespace

from cli.checks import optional_checks, print_checks
from cli.data import announce, import_options
from cli.progress import TerminalProgress
from device.errors import UserError
from device.messages import Message
from engine.base.origins import is_simulated
from engine.checks.check import CHECKS_FILE, write_checks
from engine.datasets.reader import read_dataset
from engine.datasets.task import Task, make_task
from engine.methods.options import check_settings_apply, parse_settings, resolve_methods
from engine.methods.settings import Settings
from engine.methods.table import DEFAULT_METHOD
from engine.models.card import Card
from engine.models.model import Model
from engine.models.storage import check_destination, save_model
from engine.models.training import train
from engine.models.transfer import train_transferred
from engine.models.transfer_set import read_transfer_set
from engine.studies.design import with_usual_preprocessing
from engine.studies.metrics import RATES


def _trained(task: Task, method: str, settings: Settings, arguments: Namespace) -> Model:
    name, progress = arguments.name or arguments.out.stem, TerminalProgress()
    how = (arguments.seed, arguments.jobs, progress, optional_checks(arguments))
    if not arguments.transfer:
        announce(task)
        return train(task, name, method, settings, *how)
    options = import_options(arguments)
    transfer = read_transfer_set(task, arguments.transfer, options, settings, progress)
    announce(transfer.both)
    return train_transferred(task, transfer, name, method, settings, *how)


def _print_card(card: Card) -> None:
    claim, *others = card.performances
    if card.transfer:
        samples = card.transfer.describe(card.classes)
        print(textwrap.fill(Message("cli.transferred", samples=samples), 100))
    if claim.tested == 0:
        print(textwrap.fill(claim.describe(), 100))
        return
    how = Message("cli.performance", method=card.method, performance=claim.describe())
    print(textwrap.fill(how, 100))
    for rate, title in RATES.items():
        print(f"  {title:18} {claim.estimates[rate].describe(rate)}")
    for other in others:
        print(textwrap.fill(other.as_aside(), 100, subsequent_indent="  "))


def run(arguments: Namespace) -> None:
    settings = parse_settings(arguments.set)
    dataset = read_dataset(arguments.data, import_options(arguments), TerminalProgress())
    task = make_task(dataset, arguments.classes, arguments.positive)
    method, *more = resolve_methods(
        [arguments.method or DEFAULT_METHOD[dataset.kind]], dataset.kind
    )
    if more:
        raise UserError(Message("cli.one_method", method=method))
    settings = with_usual_preprocessing(dataset, settings)
    check_settings_apply([method], dataset.kind, settings)
    check_destination(arguments.out)
    model = _trained(task, method, settings, arguments)
    save_model(model, arguments.out)
    _print_card(model.card)
    print_checks(model.card.checks)
    write_checks(
        arguments.out.with_name(f"{arguments.out.stem}.{CHECKS_FILE}"), list(model.card.checks)
    )
    if is_simulated(model.card.origin):
        print(Message("cli.simulated"))
    print(Message("cli.model_saved", path=arguments.out))
