"""The paragraphs of a methods section that concern spectra and feature selection."""

from device.messages import listed
from engine.methods.settings import Settings

_PREPROCESSING = {
    "mz_min": "m/z below {:g} was cut",
    "mz_max": "m/z above {:g} was cut",
    "smoothing": (
        "spectra were smoothed by a quadratic Savitzky-Golay filter of half-width {} points"
    ),
    "background": "the baseline was removed by SNIP with a half-width of {} points",
    "normalise": "each spectrum was scaled by its total ion current",
    "align": "each m/z axis was stretched by up to {:g}% to fit the training spectra's mean",
    "bin_width": "intensities were averaged in bins of {:g} Da",
    "peaks": "peaks were picked where the training spectra's mean stood {:g} times above the noise",
}
_FILTERS = {"p-test": "the P-test", "t-test": "the t statistic", "ks-test": "the KS statistic"}


def preprocessing_paragraph(used: Settings) -> str:
    steps = [
        text.format(used[name]) for name, text in _PREPROCESSING.items() if used[name] is not None
    ]
    return f"In this order, {listed(steps, 9)}." if steps else "The spectra were not preprocessed."


def selection_paragraph(methods: list[str], used: Settings) -> str:
    delta = used.get("delta")
    shrinkage = (
        "the largest best threshold among 0.5, 1, …, 10"
        if delta is None
        else f"a threshold of {delta:g}"
    )
    rounds = f"until the training error was zero or for {used.get('rounds')} rounds"
    sentences = {
        "centroid": "With no selection it used all features.",
        "pca-centroid": "PCA gave it min(samples, features) − 2 principal components.",
        "pca-lda": (
            "PCA/LDA gave it Fisher's discriminant of min(samples, features) − 2 components."
        ),
        "sfs": "SFS added the best feature until the inner score stopped rising.",
        "sbs": (
            "SBS went round the features, from the least relevant by KS, and dropped each whose "
            "loss did not lower the inner score."
        ),
        "nsc": f"Shrunken centroids used {shrinkage}.",
        "boosted": f"Boosting reweighted the centroids {rounds}.",
        "boosted-fe": f"Boosted feature extraction took one feature a round, {rounds}.",
    }
    text = [
        "Samples went to the nearest class centroid under L1 distance (Levner, BMC Bioinformatics "
        "6:68, 2005).",
        *(sentence for method, sentence in sentences.items() if method in methods),
    ]
    if filters := [name for method, name in _FILTERS.items() if method in methods]:
        text.append(
            f"Ranking by {listed(filters)} kept the shortest prefix with the best inner score."
        )
    if filters or {"sfs", "sbs", "nsc"} & set(methods):
        text.append(
            "The inner score was the exact balanced accuracy of leaving out each training subject "
            "in turn, over all features."
        )
    return " ".join(text)
