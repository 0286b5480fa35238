"""What is said of an evaluation, in the window and on the command line."""

from collections import Counter

from device.messages import Message, sentences
from engine.models.assessment import score_and_threshold
from engine.models.evaluation import Case, Evaluation, Outcome
from engine.reports.document import Table
from engine.studies.metrics import RATES


def headline(evaluation: Evaluation) -> str:
    counted, results = evaluation.counted, evaluation.having(Outcome.RESULT)
    if not counted:
        return Message("evaluation.nothing_counts")
    if not results:
        return Message("evaluation.no_results", count=len(counted))
    return sentences(
        Message("evaluation.results", results=len(results), count=len(counted)),
        Message("evaluation.wrong", count=len(evaluation.wrong)),
    )


def figures_table(evaluation: Evaluation) -> list[list[str]]:
    """The headings, and then a row for each rate, with its interval."""
    both, claimed = (evaluation.in_use, evaluation.every_call), evaluation.card.estimates
    rates = [
        [title, *(each.overall[rate].describe(rate) for each in both), claimed[rate].describe(rate)]
        for rate, title in RATES.items()
    ]
    return [
        [
            "",
            Message("evaluation.in_use"),
            Message("evaluation.every_call"),
            Message("evaluation.claimed"),
        ],
        *rates,
        [Message("evaluation.samples"), *(f"{len(each.cases):,}" for each in both), ""],
        [Message("evaluation.subjects"), *(f"{each.subjects:,}" for each in both), ""],
    ]


def without_result(evaluation: Evaluation, most: int = 5) -> list[str]:
    """How many samples are inconclusive, and the commonest reasons for a refusal."""
    lines: list[str] = []
    if count := len(evaluation.having(Outcome.INCONCLUSIVE)):
        lines.append(Message("evaluation.inconclusive", count=count))
    refused = evaluation.having(Outcome.REFUSED)
    # Reasons of one kind differ in their figures, so the first of each kind speaks for it.
    kinds = [getattr(case.call.reason, "code", case.call.reason) for case in refused]
    for kind, count in Counter(kinds).most_common(most):
        first = refused[kinds.index(kind)]
        lines.append(
            Message(
                "evaluation.refused", count=count, name=first.sample.name, reason=first.call.reason
            )
        )
    return lines


def cases_table(evaluation: Evaluation, cases: list[Case]) -> Table:
    """A sample without a result shows no call: nobody would have been told it."""

    def cells(case: Case) -> list[str]:
        call, score = case.call, evaluation.score(case)
        result = (
            evaluation.predicted(case)
            if call.outcome is Outcome.RESULT
            else Message(f"evaluation.outcome.{call.outcome}")
        )
        shown = (
            "" if score is None or call.reason else score_and_threshold(evaluation.card, score)[0]
        )
        reason = Message(f"evaluation.why.{case.left_out}") if case.left_out else call.reason
        return [case.sample.name[-60:], evaluation.truth(case), result, shown, reason or ""]

    headings: list[str] = [
        Message("evaluation.sample"),
        Message("evaluation.truth"),
        Message("analysis.scoring.result"),
        Message("analysis.scoring.score"),
        Message("evaluation.reason"),
    ]
    rows = list(map(cells, cases))
    return Table(headings if any(row[-1] for row in rows) else headings[:-1], rows)
