"""Every kind of model, as plain data. Nothing here imports a modelling library."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from vintagelab.study.model import ModelSpec, Tuning


@dataclass(frozen=True)
class Kind:
    estimator: str
    """The import path of a scikit-learn classifier."""
    summary: str
    params: Mapping[str, Any] = field(default_factory=dict)
    matrix: Literal["dense", "sparse", "columns"] = "dense"
    """With "columns", the estimator encodes the features itself, from a polars frame."""
    is_linear: bool = False
    """Linear models leave out each category's commonest level, as the reference."""
    output: Literal["probability", "balanced", "ordering"] = "probability"
    """What the raw output is. The last two are mapped to the population's scale."""
    steps: Mapping[str, Any] = field(default_factory=dict)
    """Steps that the kind takes unless the study says otherwise."""
    after_fit: tuple[str, ...] = ()
    """Parameters that a fitted estimator can change without a new fit."""
    general: str = ""
    """A slower estimator, for a study that sets a parameter outside `fast_params`."""
    fast_params: tuple[str, ...] = ()


_BOOSTING = {"n_estimators": 300, "max_depth": 4, "learning_rate": 0.05}
# At a 0.5% event rate a small leaf holds one event or none, and so says little.
_FOREST = {"n_estimators": 300, "min_samples_leaf": 25}
_FOREST_PARAMS = (
    "n_estimators",
    "max_features",
    "max_depth",
    "min_samples_leaf",
    "min_samples_split",
    "random_state",
)
_LIGHTGBM = {
    "n_estimators": 300,
    "learning_rate": 0.03,
    "num_leaves": 12,
    "min_child_weight": 2,
    "reg_lambda": 5,
    "importance_type": "gain",
    "deterministic": True,
    "force_row_wise": True,
    "verbose": -1,
}

CATALOGUE = {
    "blend": Kind(
        "vintagelab.models.blend.blend:Blend",
        "An additive model, trees and kernels, weighted on the training rows",
        matrix="columns",
    ),
    "additive": Kind(
        "vintagelab.models.blend.additive:Additive",
        "Penalised logistic regression on a smooth curve of each feature",
        matrix="columns",
    ),
    "logistic": Kind(
        "vintagelab.models.linear:Logistic", "Logistic regression with no penalty", {}, "sparse", True
    ),
    "lasso_logistic": Kind(
        "vintagelab.models.lasso:PenalisedLogistic",
        "Lasso logistic regression, its penalty chosen by cross-validated log loss",
        matrix="sparse",
        is_linear=True,
    ),
    "elastic_net": Kind(
        "vintagelab.models.lasso:PenalisedLogistic",
        "Elastic-net logistic regression, its penalty chosen by cross-validated log loss",
        {"l1_ratio": 0.5},
        matrix="sparse",
        is_linear=True,
    ),
    "balanced_forest": Kind(
        "vintagelab.models.trees.forests:BalancedForest",
        "A forest of full trees, each grown on both classes drawn at the smaller one's size",
        {"n_estimators": 500},
        matrix="sparse",
        output="balanced",
    ),
    "boosted_trees": Kind("xgboost:XGBClassifier", "XGBoost", _BOOSTING, "sparse"),
    "undersampled_boosted_trees": Kind(
        "xgboost:XGBClassifier",
        "XGBoost on a 1:1 sample",
        _BOOSTING,
        "sparse",
        steps={"resample": "undersample"},
    ),
    "random_forest": Kind(
        "vintagelab.models.trees.forests:RandomForest",
        "A plain random forest",
        _FOREST,
        "sparse",
        general="sklearn.ensemble:RandomForestClassifier",
        fast_params=_FOREST_PARAMS,
    ),
    "extra_trees": Kind(
        "vintagelab.models.trees.forests:ExtraTrees",
        "Extremely randomised trees",
        _FOREST,
        "sparse",
        general="sklearn.ensemble:ExtraTreesClassifier",
        fast_params=_FOREST_PARAMS,
    ),
    "lightgbm": Kind("lightgbm:LGBMClassifier", "LightGBM", _LIGHTGBM),
    "adaboost": Kind(
        "vintagelab.models.trees.stumps:BoostedStumps",
        "AdaBoost on stumps",
        {"n_estimators": 100},
        "sparse",
        output="ordering",
        general="sklearn.ensemble:AdaBoostClassifier",
        fast_params=("n_estimators", "learning_rate", "random_state"),
    ),
    "decision_tree": Kind(
        "vintagelab.models.trees.pruned:PrunedTree",
        "One decision tree, pruned by cross-validation",
        {"max_depth": 8, "min_samples_leaf": 30},
        "sparse",
        after_fit=("pruning",),
        steps={"tune": Tuning(grid={"pruning": [0.02, 0.008, 0.003, 0.001, 0.0003]})},
    ),
    "knn": Kind(
        "vintagelab.models.neighbours:Neighbours",
        "k-nearest neighbours, among at most ten non-events for each event",
        steps={"resample": "undersample", "ratio": 0.1},
    ),
    "naive_bayes": Kind(
        "vintagelab.models.naive_bayes:NaiveBayes", "Gaussian naive Bayes", output="ordering"
    ),
    "neural_network": Kind(
        "vintagelab.models.network:Network", "A neural network, stopped early on log loss"
    ),
}
DERIVED_KINDS = {"column": "An existing score, never fitted", "ensemble": "A combination of other models"}
OWN_ESTIMATOR = Kind("", "The study's own scikit-learn estimator")

_PENALTY_SHARES = [0.5, 0.25, 0.12, 0.06, 0.03, 0.01]


def kind_of(spec: ModelSpec) -> Kind:
    kind = CATALOGUE.get(str(spec.kind), OWN_ESTIMATOR)
    is_fast = spec.inputs == "matrix" and all(name in kind.fast_params for name, _ in spec.settings())
    return kind if is_fast or not kind.general else replace(kind, estimator=kind.general, matrix="dense")


def with_default_steps(spec: ModelSpec) -> ModelSpec:
    kind = kind_of(spec)
    # A study that sets its own resampling does not want the kind's ratio either.
    given = spec.model_fields_set | ({"ratio"} if spec.resample else set())
    steps = {key: value for key, value in kind.steps.items() if key not in given}
    if "pruning" in spec.params:
        steps.pop("tune", None)
    spec = spec.model_copy(update=steps)
    learns_from_labels = spec.woe or spec.stepwise or spec.resample
    if (
        kind.estimator.endswith("PenalisedLogistic")
        and learns_from_labels
        and "penalty_share" not in spec.params
    ):
        # The model's own folds would come after these steps had seen every label, so the
        # search does the choosing.
        tune = spec.tune or Tuning(grid={"penalty_share": _PENALTY_SHARES})
        tune = tune.model_copy(update={"grid": {"penalty_share": _PENALTY_SHARES} | tune.grid})
        spec = spec.model_copy(update={"tune": tune})
    return spec
