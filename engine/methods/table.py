"""The table of methods. Forms, `--set`, titles and the methods section derive from its rows.

Each row of FEATURES combines with each of CLASSIFIERS. Grids are Table A1 of Lu et al.
"""

from functools import partial

from engine.datasets.dataset import Kind
from engine.methods.preprocessing import (
    STANDARDISED,
    STANDARDISED_RECORDINGS,
    UNSCALED,
    UNTOUCHED_RECORDINGS,
)
from engine.methods.row import Row, Step, When
from engine.methods.settings import Setting


def _by_name(*rows: Row) -> dict[str, Row]:
    return {row.name: row for row in rows}


_breath = partial(Row, family="breath", reference="Lu et al., Sensors 19:5333, 2019")
_spectra = partial(
    Row,
    family="spectra",
    reference="Levner, BMC Bioinformatics 6:68, 2005",
    preprocessing=UNSCALED,
    binary=True,
    sentences=("nearest_centroid", "{name}"),
)

_COMPONENTS = Setting("components", (1, 1000), grid=range(30, 141, 2))
FEATURES = _by_name(
    _breath("raw", (), preprocessing=STANDARDISED),
    _breath("pca", (Step("PCA", "features.pca:PCA"),), (_COMPONENTS,), preprocessing=STANDARDISED),
    _breath(
        "kpca",
        (Step("KernelPCA", "features.pca:KernelPCA"),),
        settings=(
            _COMPONENTS,
            Setting("sigma", (1e-12, 1e3), True, [10.0**power for power in range(1, -6, -1)]),
        ),
        sentences=(When("sigma", "kpca", "kpca_default"),),
        preprocessing=STANDARDISED,
    ),
    _breath(
        "gru-ae",
        (Step("GRUAutoencoder", "features.gru_autoencoder:GRUAutoencoder"),),
        settings=(
            Setting("recipe", ["fast", "published"]),
            Setting("units", (1, 512), grid=range(30, 141, 2)),
            Setting("layers", (1, 3), grid=(1, 2, 3)),
            Setting("activation", ["tanh", "sigmoid", "relu"], grid=("sigmoid", "relu", "tanh")),
            Setting("frames", (1, 10_000), optional=True),
            Setting("frame_components", (1, 1000), optional=True),
            Setting("schedule", ["one-cycle", "decay"]),
            Setting("learning_rate", (1e-6, 1.0)),
            Setting("batch_size", (1, 10_000)),
            Setting("epochs", (1, 100_000), optional=True, grid=range(1500, 3001, 100)),
            Setting("updates", (1, 1_000_000), applies=lambda used: not used["epochs"]),
        ),
        sentences=(
            "gru-ae",
            When("epochs", "gru_epochs", "gru_updates"),
            "gru_{schedule}",
            When("frames", "gru_frames", "gru_points"),
            When("frame_components", "gru_projection"),
        ),
        preprocessing=STANDARDISED_RECORDINGS,
    ),
    Row(
        "guided-gru-ae",
        (Step("GuidedAutoencoder", "features.guided_autoencoder:GuidedAutoencoder"),),
        settings=(
            Setting("guided_units", (1, 512)),
            Setting("guided_updates", (1, 100_000)),
            Setting("guidance", (0.001, 100.0)),
        ),
        preprocessing=UNTOUCHED_RECORDINGS,
        parameters={"least_per_class": 12},  # or, of many small classes, each tree would miss some
        supervised=True,
    ),
    Row(
        "levels",
        (Step("StretchFeatures", "features.stretches:StretchFeatures"),),
        preprocessing=UNTOUCHED_RECORDINGS,
    ),
    Row(
        "response",
        (Step("ResponseFeatures", "features.response_features:ResponseFeatures"),),
        preprocessing=UNTOUCHED_RECORDINGS,
    ),
    Row(
        "rocket",
        (Step("RandomKernels", "features.random_kernels:RandomKernels"),),
        reference="Dempster et al., 2021",
        preprocessing=UNTOUCHED_RECORDINGS,
    ),
)

_POOL = Step("TreePool", "trees.pool:TreePool", gives_features=False)
_POOL_SETTINGS = (Setting("trees", (1, 2001)), Setting("draw", (0.01, 1.0)))
_PRUNING = (*_POOL_SETTINGS, Setting("keep", (1, 2001)))
_THETA = Setting("theta", (-1.0, 0.0), grid=[n / 10 for n in range(-10, 1)])
_ALPHA = Setting("alpha", (0.0, 1.0), grid=[n / 10 for n in range(11)])
_ROUNDS = Setting("rounds", (1, 2000))
_pruned = partial(_breath, sentences=("pool", "pruning", "{name}"))
CLASSIFIERS = _by_name(
    _pruned(
        "msep",
        (_POOL, Step("MSEP", "trees.pruners:MSEP")),
        (*_PRUNING, _THETA),
        sentences=("pool", "pruning", When("multiclass", "msep_multiclass", "msep")),
        swept=_THETA,
    ),
    _pruned("mep", (_POOL, Step("MEP", "trees.pruners:MEP")), (*_PRUNING, _THETA)),
    _pruned("umep", (_POOL, Step("UMEP", "trees.pruners:UMEP")), _PRUNING),
    _pruned("mdep", (_POOL, Step("MDEP", "trees.pruners:MDEP")), (*_PRUNING, _ALPHA), swept=_ALPHA),
    _pruned("sdacc", (_POOL, Step("SDAcc", "trees.pruners:SDAcc")), _PRUNING),
    _breath(
        "bagging",
        (_POOL, Step("Bagging", "trees.pruners:Bagging")),
        _POOL_SETTINGS,
        sentences=("pool", "bagging"),
    ),
    _breath("adaboost", (Step("AdaBoost", "trees.adaboost:AdaBoost"),), (_ROUNDS,)),
    Row("lda", (Step("ShrinkageLDA", "committees.ridge:ShrinkageLDA"),), calibrated=True),
    Row(
        "svm",
        (Step("LeastSquaresSVM", "committees.ridge:LeastSquaresSVM"),),
        reference="Suykens and Vandewalle, 1999",
        calibrated=True,
    ),
    Row(
        "extra-trees",
        (Step("ExtraTrees", "committees.extra_trees:ExtraTrees"),),
        reference="Geurts et al., 2006",
        calibrated=True,
    ),
    Row(
        "pls-da",
        (Step("PLSDA", "committees.pls_da:PLSDA"),),
        (Setting("latent_variables", (1, 100), optional=True),),
        sentences=("pls-da", When("latent_variables", "pls-da_fixed", "pls-da_tuned")),
        reference="Barker and Rayens, 2003",
        calibrated=True,
        alone=True,
    ),
    Row(
        "logistic",
        (Step("ElasticNetLogistic", "committees.logistic:ElasticNetLogistic"),),
        (Setting("penalty", (1e-4, 100.0), optional=True), Setting("l1_ratio", (0.0, 1.0))),
        sentences=("logistic", When("penalty", "logistic_fixed", "logistic_tuned")),
        reference="Zou and Hastie, 2005",
        calibrated=True,
        alone=True,
    ),
)

_CENTROID = Step("NearestCentroid", "centroid.centroid:NearestCentroid")
_FULL_PCA = Step("FullPCA", "features.projections:FullPCA")
_FISHER = Step("FisherAxis", "features.projections:FisherDiscriminant", gives_features=False)
_selecting = partial(_spectra, sentences=("nearest_centroid", "inner_score", "{name}"))
SPECTRA_METHODS = _by_name(
    _spectra("centroid", (_CENTROID,)),
    _spectra("pca-centroid", (_FULL_PCA, _CENTROID)),
    _spectra("pca-lda", (_FULL_PCA, _FISHER, _CENTROID)),
    _selecting("sfs", (Step("ForwardSelection", "centroid.selectors:ForwardSelection"), _CENTROID)),
    _selecting(
        "sbs", (Step("BackwardSelection", "centroid.selectors:BackwardSelection"), _CENTROID)
    ),
    _selecting("p-test", (Step("PTest", "centroid.selectors:PTest"), _CENTROID)),
    _selecting("t-test", (Step("TTest", "centroid.selectors:TTest"), _CENTROID)),
    _selecting("ks-test", (Step("KSTest", "centroid.selectors:KSTest"), _CENTROID)),
    _spectra(
        "nsc",
        (Step("ShrunkenCentroid", "centroid.centroid:ShrunkenCentroid"),),
        (Setting("delta", (0.0, 100.0), optional=True),),
        sentences=("nearest_centroid", "inner_score", When("delta", "nsc", "nsc_tuned")),
    ),
    _spectra(
        "boosted", (Step("BoostedCentroids", "centroid.boosting:BoostedCentroids"),), (_ROUNDS,)
    ),
    _spectra(
        "boosted-fe", (Step("BoostedFeatures", "centroid.boosting:BoostedFeatures"),), (_ROUNDS,)
    ),
)

_ARCSINH = Step("Soften", "preprocessing.arcsinh:ArcsinhScaler")
_AUTO = Step("Auto", "committees.committee:AutoCommittee")
_COMMITTEE = Step("Committee", "committees.committee:Committee")
COMMITTEES = _by_name(
    Row(
        "auto",
        {Kind.RECORDINGS: (_AUTO,)} | dict.fromkeys(UNSCALED, (_ARCSINH, _AUTO)),
        (Setting("sensitivity", (0.5, 0.999), optional=True),),
        sentences=(When("recordings", "auto_recordings", "auto"), When("sensitivity", "threshold")),
        preprocessing={**UNTOUCHED_RECORDINGS, **UNSCALED},
        calibrated=True,
    ),
    Row(  # not calibrated: its held-out subjects took part in choosing its features
        "panel",
        {
            Kind.SPECTRA: (Step("Panel", "features.panel:PanelSelector"), _ARCSINH, _COMMITTEE),
            Kind.TABLE: (
                Step("TablePanel", "features.panel:TablePanelSelector"),
                _ARCSINH,
                _COMMITTEE,
            ),
        },
        (Setting("panel_size", (1, 20)),),
        preprocessing=UNSCALED,
    ),
)

DEFAULT_METHOD = {Kind.RECORDINGS: "guided-gru-ae+msep", Kind.SPECTRA: "panel", Kind.TABLE: "auto"}
