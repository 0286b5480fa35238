"""A study's methods section, written from what was actually done."""

from collections.abc import Iterable

from device.messages import Message, sentences
from engine.base.origins import is_simulated
from engine.datasets.dataset import Kind
from engine.methods.preprocessing import SPECTRA_SETTINGS
from engine.methods.registry import BREATH_CLASSIFIERS, METHODS
from engine.methods.row import Row
from engine.methods.table import CLASSIFIERS, COMMITTEES, FEATURES, SPECTRA_METHODS
from engine.studies.design import INNER_FOLDS
from engine.studies.splits import Scheme
from engine.studies.study import Study


def methods_section(study: Study) -> dict[str, str]:
    """Paragraphs by heading."""
    kind, facts = study.task.dataset.kind, _facts(study)
    methods = [METHODS[name] for name in study.design.methods]
    used = {row for method in methods for row in method.rows_for(kind)}

    def paragraph(rows: Iterable[Row]) -> str:
        """A sentence that several rows share is said once."""
        return sentences(
            *dict.fromkeys(s for row in rows if row in used for s in row.describe(facts))
        )

    preprocessing = (row for method in methods for row in method.rows[0].preprocessing[kind])
    untouched = "" if kind is Kind.RECORDINGS else Message("methods.section.untouched")
    paragraphs = {
        Message("methods.heading.data"): _data(study),
        Message("methods.heading.preprocessing"): paragraph(preprocessing) or untouched,
        Message("methods.heading.features"): paragraph(FEATURES.values()),
        Message("methods.heading.classifiers"): paragraph(CLASSIFIERS.values()),
        Message("methods.heading.other"): paragraph(COMMITTEES.values()),
        Message("methods.heading.selection"): paragraph(SPECTRA_METHODS.values()),
        Message("methods.heading.validation"): _validation(
            study, not used.isdisjoint(BREATH_CLASSIFIERS.values())
        ),
        Message("methods.heading.figures"): _figures(
            study, not used.isdisjoint(SPECTRA_METHODS.values())
        ),
    }
    return {heading: text for heading, text in paragraphs.items() if text}


def _facts(study: Study) -> dict[str, object]:
    """What a row's sentences may quote, and be chosen by."""
    used, grid = study.settings_used, study.task.dataset.grid
    return {
        **used,
        "recordings": grid is not None,
        "multiclass": not study.task.positive,
        "downsampled": grid is not None and grid.steps > int(used.get("points") or 0),
        "unprocessed": all(used.get(setting.name) is None for setting in SPECTRA_SETTINGS),
    }


def _data(study: Study) -> str:
    dataset = study.task.dataset
    said: list[str] = [
        Message(
            "methods.section.data", data=dataset.describe(), classes=study.task.describe_classes()
        )
    ]
    if held_out := sum(sample.held_out for sample in dataset.samples):
        said.append(Message("methods.section.second_dataset", count=held_out))
    if is_simulated(dataset.origin):
        said.append(Message("methods.section.simulated"))
    if not dataset.left_out:
        said.append(Message("methods.section.none_left_out"))
    return sentences(*said, *dataset.all_notes())


def _validation(study: Study, pruned: bool) -> str:
    design = study.design
    scheme = design.validation.describe()
    if design.validation.scheme is Scheme.COLUMN:
        scheme = Message("methods.section.counted_splits", scheme=scheme, count=study.split_count)
    said: list[str] = [Message("methods.section.validation", scheme=scheme, seed=design.seed)]
    if study.forward:
        said.append(Message("methods.section.forward"))
        said += study.forward.notes
    if study.results:
        said.append(study.describe_tested())
    if pruned:
        said.append(Message("methods.section.pruning_part"))
    if design.budget > 1:
        said.append(Message("methods.section.search", budget=design.budget, folds=INNER_FOLDS))
    elif pruned:
        said.append(Message("methods.section.no_search"))
    return sentences(*said)


def _figures(study: Study, centroids: bool) -> str:
    positive = study.task.positive
    return sentences(
        Message("methods.section.pooled"),
        Message("methods.section.auc_of_centroids" if centroids else "methods.section.auc"),
        Message("methods.section.positive", name=positive)
        if positive
        else Message("methods.section.macro_means"),
        Message("methods.section.intervals"),
        Message("methods.section.version", version=study.program_version),
    )
