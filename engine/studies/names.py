"""What methods are called on screen and in reports. Importing this loads no estimator."""

FEATURE_TITLES = {"raw": "Raw", "pca": "PCA", "kpca": "Kernel PCA", "gru-ae": "GRU-AE"}
CLASSIFIER_TITLES = {
    "msep": "MSEP",
    "mep": "MEP",
    "umep": "UMEP",
    "mdep": "MDEP",
    "sdacc": "SDAcc",
    "bagging": "Complete ensemble",
    "adaboost": "AdaBoost",
}


def method_title(method: str) -> str:
    features, _, classifier = method.partition("+")
    return f"{FEATURE_TITLES[features]} + {CLASSIFIER_TITLES[classifier]}"
