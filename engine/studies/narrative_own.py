"""The methods section's sentences on the methods that come from neither paper."""

from engine.methods.names import parts
from engine.studies.study import Study

_TABULAR = "shrinkage LDA, a least-squares SVM and extra trees, on asinh-scaled features"
_SENTENCES = {
    "response": (
        "Response features were each sensor's stretch means, extremes, spread and steepest slopes, "
        "in its typical responses and relative to clean air."
    ),
    "rocket": (
        "Rocket features came from 600 random kernels on signed mixes of sensors, after MiniRocket "
        "(Dempster et al., 2021)."
    ),
    "lda": "LDA was shrunken by the ridge penalty with the least error on left-out subjects.",
    "svm": "The least-squares SVM had a Gaussian kernel, and a penalty from left-out subjects.",
    "extra-trees": "Each of 200 extra trees grew on 80% of the training subjects.",
}


def _auto(study: Study) -> str:
    views = "six shrinkage LDAs, on response features and on five sets of random kernels"
    wanted = study.settings_used.get("sensitivity")
    return (
        f"Auto averaged the bounded margins of {views if study.task.dataset.grid else _TABULAR}, "
        "weighted and calibrated on training subjects that each had left out. Its figures count "
        "every call, inconclusive or not."
    ) + f" Its threshold was set on those subjects for a sensitivity of {wanted}." * bool(wanted)


def own_methods_paragraph(study: Study) -> str:
    panel = (
        f"Panel chose up to {study.settings_used.get('panel_size')} features by recursive "
        "elimination under a Gaussian kernel and by forward selection, for a committee of "
        f"{_TABULAR}."
    )
    sentences = {"auto": _auto(study), "panel": panel, **_SENTENCES}
    names = {part for method in study.design.methods for part in parts(method)}
    return " ".join(text for name, text in sentences.items() if name in names)
