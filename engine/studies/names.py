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


def parts(method: str) -> tuple[str, str]:
    """Its features and its classifier."""
    features, _, classifier = method.partition("+")
    return features, classifier


def method_title(method: str) -> str:
    features, classifier = parts(method)
    return f"{FEATURE_TITLES[features]} + {CLASSIFIER_TITLES[classifier]}"
