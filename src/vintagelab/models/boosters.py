"""What XGBoost and LightGBM need before they obey the parameters that their own manuals give."""

from functools import cache
from typing import Any

import numpy as np

from vintagelab.designs.sampling import stratified_folds
from vintagelab.models.weights import Weights, of_rows

_XGBOOST_ALIASES = {
    "eta": "learning_rate",
    "lambda": "reg_lambda",
    "alpha": "reg_alpha",
    "min_split_loss": "gamma",
    "seed": "random_state",
    "nthread": "n_jobs",
}
_BAGGING = ("subsample", "pos_bagging_fraction", "neg_bagging_fraction")


def library_of(estimator: Any) -> str | None:
    """`xgboost` or `lightgbm`, if it is or extends one of their estimators."""
    packages = {parent.__module__.split(".")[0] for parent in type(estimator).__mro__}
    return next(iter(packages & {"xgboost", "lightgbm"}), None)


@cache
def lightgbm_names() -> dict[str, str]:
    """Every name that LightGBM accepts, and the one among its aliases that we pass."""
    from lightgbm import LGBMClassifier
    from lightgbm.basic import _ConfigAliases

    preferred = {*LGBMClassifier().get_params(), "verbose"}
    names: dict[str, str] = {}
    for main, aliases in _ConfigAliases._get_all_param_aliases().items():
        names |= dict.fromkeys(aliases, next((alias for alias in aliases if alias in preferred), main))
    return names


def settled(estimator: Any, given: dict[str, Any]) -> dict[str, Any]:
    """The user's parameters, under the names that displace our defaults, and with what they imply."""
    library = library_of(estimator)
    if library is None:
        return given
    names = _XGBOOST_ALIASES if library == "xgboost" else lightgbm_names()
    params = {names.get(name, name): value for name, value in given.items()}
    if len(params) < len(given):
        raise ValueError("two of its params are names for the same thing")
    if params.get("booster") == "gblinear":
        params.setdefault("max_depth", None)
    if library == "lightgbm" and any(params.get(name, 1) != 1 for name in _BAGGING):
        is_goss = "goss" in (params.get("boosting_type"), params.get("data_sample_strategy"))
        params.setdefault("subsample_freq", 0 if is_goss else estimator.subsample_freq or 1)
    if params.get("force_col_wise"):
        params.setdefault("force_row_wise", False)
    return params


def stops_early(estimator: Any) -> bool:
    if not library_of(estimator):
        return False
    settings = estimator.get_params()
    return bool(settings.get("early_stopping_rounds") or settings.get("early_stopping_round"))


def fit_stopping_early(
    estimator: Any, inputs: Any, y: np.ndarray, groups: np.ndarray | None, weights: Weights, seed: int
) -> None:
    """A fifth of the training rows say when to stop."""
    held = stratified_folds(y, np.arange(len(y)) if groups is None else groups, 5, seed) == 0
    held_weights = None if weights is None else [weights[held]]
    judge: dict[str, Any]
    if library_of(estimator) == "xgboost":
        judge = {
            "eval_set": [(inputs[held], y[held])],
            "sample_weight_eval_set": held_weights,
            "verbose": False,
        }
    else:
        judge = {"eval_X": inputs[held], "eval_y": y[held], "eval_sample_weight": held_weights}
    estimator.fit(inputs[~held], y[~held], sample_weight=of_rows(weights, ~held), **judge)
