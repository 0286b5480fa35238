"""`breathprint evaluate`."""

import sys
from argparse import Namespace

from cli.data import import_options, private_files
from cli.progress import TerminalProgress
from cli.table import print_table
from device.messages import Message, listed
from engine.models.evaluation import evaluate
from engine.models.evaluation_tables import check_folder, write_evaluation
from engine.models.labelled import read_labelled
from engine.models.storage import load_model
from engine.reports.evaluation import figures_table, headline, without_result


@private_files()
def run(arguments: Namespace) -> None:
    model, options = load_model(arguments.model), import_options(arguments)
    check_folder(arguments.out)
    labelled = read_labelled(model, arguments.data, options, TerminalProgress())
    evaluation = evaluate(
        model, labelled, arguments.classes, arguments.positive, options.average_replicates
    )
    write_evaluation(evaluation, arguments.out)
    for note in evaluation.notes:
        print(Message("cli.note", note=note), file=sys.stderr)
    print(headline(evaluation), *without_result(evaluation), sep="\n")
    if evaluation.counted:
        print_table(figures_table(evaluation))
    if wrong := [case.sample.name for case in evaluation.wrong]:
        print(Message("evaluation.wrong_names", names=listed(wrong, 12)))
    print(Message("evaluation.saved", folder=arguments.out))
