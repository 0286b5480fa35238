"""What methods are called on screen and in reports. Importing this loads no estimator."""

FEATURE_TITLES = {"raw": "Raw", "pca": "PCA", "kpca": "Kernel PCA", "gru-ae": "GRU-AE"}
CLASSIFIER_TITLES = {
    "msep": "MSEP",
    "mep": "MEP",
    "umep": "UMEP",
    "mdep": "MDEP",
    "sdacc": "SDAcc",
    "bagging": "Complete",
    "adaboost": "AdaBoost",
}
SPECTRA_TITLES = {
    "centroid": "No selection",
    "pca-centroid": "PCA",
    "pca-lda": "PCA/LDA",
    "sfs": "SFS",
    "sbs": "SBS",
    "p-test": "P-test",
    "t-test": "t-test",
    "ks-test": "KS-test",
    "nsc": "Shrunken",
    "boosted": "Boosted",
    "boosted-fe": "Boosted FE",
}


def parts(method: str) -> tuple[str, str]:
    """Its features and its classifier; the latter is empty for a spectra method."""
    features, _, classifier = method.partition("+")
    return features, classifier


def method_title(method: str) -> str:
    features, classifier = parts(method)
    return (
        SPECTRA_TITLES.get(method)
        or f"{FEATURE_TITLES[features]} + {CLASSIFIER_TITLES[classifier]}"
    )
