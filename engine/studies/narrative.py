"""A study's methods section, written from what was actually done."""

from device.messages import listed
from engine.base.origins import is_simulated
from engine.base.text import counted
from engine.datasets.dataset import Kind
from engine.methods.names import CLASSIFIER_TITLES, FEATURE_TITLES, SPECTRA_TITLES, parts
from engine.methods.settings import INNER_FOLDS
from engine.studies.narrative_own import own_methods_paragraph
from engine.studies.narrative_spectra import preprocessing_paragraph, selection_paragraph
from engine.studies.splits import Scheme
from engine.studies.study import Study

_BASELINES = {
    "difference": "the clean-air level was subtracted",
    "ratio": "readings were divided by the clean-air level",
    "fractional": "readings were taken as fractional changes from the clean-air level",
}


def methods_section(study: Study) -> dict[str, str]:
    """Paragraphs by heading."""
    spectra = [method for method in study.design.methods if method in SPECTRA_TITLES]
    halves = [parts(method) for method in study.design.methods]
    prepared = any(features in FEATURE_TITLES for features, _ in halves)
    breath = any(classifier in CLASSIFIER_TITLES for _, classifier in halves)
    paragraphs = {
        "Data": _data(study),
        "Preprocessing": _preprocessing(study, prepared),
        "Features": _features(study) if prepared else "",
        "Classifiers": _classifiers(study) if breath else "",
        "Other methods": own_methods_paragraph(study),
        "Feature selection": selection_paragraph(spectra, study.settings_used) if spectra else "",
        "Validation": _validation(study, breath),
        "Figures": _figures(study, spectra),
    }
    return {heading: text for heading, text in paragraphs.items() if text}


def _data(study: Study) -> str:
    dataset = study.task.dataset
    text = f"The study used {dataset.describe()}: {study.task.describe_classes()}."
    if held_out := sum(sample.held_out for sample in dataset.samples):
        text += f" Of these, {held_out:,} came from a second dataset and were only tested on."
    if is_simulated(dataset.origin):
        text += " The data are simulated, so the figures are no evidence about any real test."
    return " ".join(
        [text, *["No sample was left out."] * (not dataset.left_out), *dataset.all_notes()]
    )


def _preprocessing(study: Study, breath: bool) -> str:
    used, dataset = study.settings_used, study.task.dataset
    if (grid := dataset.grid) is None:
        scaled = (
            "For methods of features and a classifier, each feature was standardised by the mean "
            "and standard "
            "deviation of the training samples."
        )
        spectra = preprocessing_paragraph(used) if dataset.kind is Kind.SPECTRA else ""
        return (
            " ".join(filter(None, [spectra, scaled * breath]))
            or "The features were used as they are."
        )
    if not breath:
        return ""
    steps = [_BASELINES[str(used["baseline"])]]
    if used["wavelet"]:
        steps.append(
            f"noise was removed by soft universal thresholding of up to {used['wavelet_levels']} "
            f"levels of {used['wavelet']} wavelet details"
        )
    if grid.steps > int(used["points"] or 0):
        steps.append(f"the signal was averaged down to {used['points']} points")
    steps.append("it was standardised by the mean and standard deviation of the training samples")
    return f"For each sensor, {listed(steps)}."


def _autoencoder(study: Study) -> str:
    used = study.settings_used
    length = f"{used['epochs']} epochs" if used["epochs"] else f"about {used['updates']} updates"
    schedule = {
        "one-cycle": (
            f"a one-cycle learning rate peaking at {used['learning_rate']} and clipped gradients"
        ),
        "decay": f"a learning rate of {used['learning_rate']} with decay 1e-7",
    }[str(used["schedule"])]
    text = (
        f"GRU-AE features were the encoder's last state in a GRU autoencoder of "
        f"{counted(int(used['layers'] or 0), 'layer')} of {used['units']} units "
        f"({used['activation']}), "
        f"trained on the mean squared error by Adam for {length} in batches of up to "
        f"{used['batch_size']}, with {schedule}."
    )
    if not used["frames"]:
        return f"{text} It was fed one time point per step."
    projected = f", each projected on up to {used['frame_components']} principal components"
    return (
        f"{text} In a departure from Lu et al., who feed one time point per step, it was fed up "
        f"to {used['frames']} frames of consecutive "
        f"points{projected * bool(used['frame_components'])}."
    )


def _features(study: Study) -> str:
    used = study.settings_used
    components = f"up to {used.get('components')} components"
    sentences = {
        "raw": "Raw features were all the preprocessed values.",
        "pca": f"PCA kept {components}.",
        "kpca": f"Kernel PCA kept {components} under a Gaussian kernel with coefficient "
        f"{used.get('sigma') or '1 / features'}.",
    }
    chosen = {parts(method)[0] for method in study.design.methods}
    return " ".join(
        sentences.get(name) or _autoencoder(study) for name in FEATURE_TITLES if name in chosen
    )


def _classifiers(study: Study) -> str:
    used = study.settings_used
    chosen = {parts(method)[1] for method in study.design.methods} & CLASSIFIER_TITLES.keys()
    notes = {"msep": "theta", "mep": "theta", "mdep": "alpha"}
    pruners = [
        title + (f" ({notes[name]} {used[notes[name]]:g})" if name in notes else "")
        for name, title in CLASSIFIER_TITLES.items()
        if name in chosen - {"bagging", "adaboost"}
    ]
    sentences = []
    if chosen != {"adaboost"}:
        sentences.append(
            f"A pool of {used['trees']} CARTs was grown, each on a draw with replacement of "
            f"{used['draw']:.0%} of the training part."
        )
    if pruners:
        sentences.append(
            f"{listed(pruners)} kept {used['keep']} trees, chosen on the pruning part, to vote "
            "(Lu et al., Sensors 19:5333, 2019)."
        )
    if "msep" in chosen and not study.task.positive:
        sentences.append("With more than two classes MSEP has no bonus term, and equals MEP.")
    if "bagging" in chosen:
        sentences.append("In the complete ensemble every tree voted.")
    if "adaboost" in chosen:
        sentences.append(
            f"AdaBoost (SAMME) ran up to {used['rounds']} rounds of stumps on the training part."
        )
    return " ".join(sentences)


def _validation(study: Study, breath: bool) -> str:
    design = study.design
    splits = f" ({counted(study.split_count, 'split')})" * (
        design.validation.scheme is Scheme.COLUMN
    )
    text = (
        f"Validation was by {design.validation.describe()}{splits}, with seed {design.seed}. A "
        "subject's samples stayed on one side of each split, and every learned step was fitted "
        "without the test part."
    )
    if study.results:
        text += f" {study.describe_tested()}"
    if not breath:
        return text
    text += " Of the other subjects, 2/9 were the pruning part, which no tree saw."
    if design.budget == 1:
        return f"{text} No setting was searched."
    return (
        f"{text} The settings above were the first of {design.budget} candidates; the others were "
        f"drawn from Table A1 of Lu et al. In each split, {INNER_FOLDS}-fold cross-validation "
        "without the test part chose among them by balanced accuracy."
    )


def _figures(study: Study, spectra: list[str]) -> str:
    positive = study.task.positive
    classes = (
        f"The positive class is {positive}."
        if positive
        else "Sensitivity, specificity, PPV, NPV and AUC are means of each class against the rest."
    )
    distances = ", or for a nearest centroid from how much nearer one centroid is" * bool(spectra)
    return (
        "Figures pool all held-out predictions. AUC comes from the score: a probability or the "
        "share of votes"
        f"{distances}. {classes} "
        "Splits overlap, so the standard deviation over them is a spread, not a standard error; it "
        "leaves out splits in which a rate is undefined. The 95% intervals are Wilson's, with the "
        "variance from a jackknife over subjects, widened for the training data that splits share. "
        "The best of several methods looks better than it is. The study was run by Breathprint "
        f"{study.program_version}."
    )
