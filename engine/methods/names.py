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
OWN_FEATURE_TITLES = {"response": "Response", "rocket": "Rocket"}
OWN_CLASSIFIER_TITLES = {"lda": "LDA", "svm": "LS-SVM", "extra-trees": "Extra trees"}
OWN_TITLES = {"auto": "Auto", "panel": "Panel"}
ALL_FEATURE_TITLES = FEATURE_TITLES | OWN_FEATURE_TITLES
ALL_CLASSIFIER_TITLES = CLASSIFIER_TITLES | OWN_CLASSIFIER_TITLES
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
    """Its features and its classifier; the latter is empty for a method of one name."""
    features, _, classifier = method.partition("+")
    return features, classifier


def method_title(method: str) -> str:
    features, classifier = parts(method)
    if not classifier:
        return (SPECTRA_TITLES | OWN_TITLES)[method]
    return f"{ALL_FEATURE_TITLES[features]} + {ALL_CLASSIFIER_TITLES[classifier]}"


def is_the_breath_papers(method: str) -> bool:
    features, classifier = parts(method)
    return features in FEATURE_TITLES and classifier in CLASSIFIER_TITLES


def gives_probabilities(method: str) -> bool:
    """Panel's are not calibrated: its held-out subjects took part in choosing its features."""
    return method == "auto" or parts(method)[1] in OWN_CLASSIFIER_TITLES
