"""Fits and asks any scikit-learn classifier, ours or the user's."""

import inspect
import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from vintagelab.models import boosters, constraints, rescaling
from vintagelab.models.encoding import Term
from vintagelab.models.preparation import Prepared
from vintagelab.models.weights import draw_counts

_MOST_REPEATED_ROWS = 1_000_000
_REWEIGHTING = (
    "class_weight",
    "scale_pos_weight",
    "is_unbalance",
    "auto_class_weights",
    "pos_bagging_fraction",
    "neg_bagging_fraction",
)


def fit_estimator(estimator: Any, prepared: Prepared, seed: int) -> None:
    """Fit in place. One of our own estimators also gets the `groups` and `terms` that its `fit` names."""
    keywords = {} if prepared.weights is None else _weight_keywords(estimator, prepared.weights)
    if keywords is None:
        prepared = _repeated(estimator, prepared, seed)
        keywords = {}
    preparation = prepared.preparation
    if type(estimator).__module__.startswith("vintagelab."):
        offered = {"groups": prepared.groups, "terms": preparation.encoder.terms}
        keywords |= {name: value for name, value in offered.items() if _fit_takes(estimator, name)}
    else:
        is_frame = preparation.form == "frame"
        terms = list(map(Term, prepared.inputs.columns)) if is_frame else preparation.encoder.terms
        if by_column := constraints.by_column(estimator, preparation.features, terms):
            estimator.set_params(**by_column)
    if boosters.stops_early(estimator):
        boosters.fit_stopping_early(
            estimator, prepared.inputs, prepared.y, prepared.groups, prepared.weights, seed
        )
    else:
        estimator.fit(prepared.inputs, prepared.y, **keywords)
    if not np.all(getattr(estimator, "converged_", True)):
        warnings.warn("its solver ran out of steps", ConvergenceWarning, stacklevel=1)


def output_of(estimator: Any, inputs: Any, log_odds: bool) -> np.ndarray:
    """The event's probability, or its log-odds. An estimator with no probabilities gives its ordering."""
    if hasattr(estimator, "decision_function") and (log_odds or not hasattr(estimator, "predict_proba")):
        return np.asarray(estimator.decision_function(inputs), float)
    both = np.asarray(estimator.predict_proba(inputs), float)
    if both.shape[1:] != (2,) or both.min() < -1e-6 or both.max() > 1 + 1e-6:
        raise ValueError("predict_proba must give two columns of probabilities")
    probability = both[:, 1].clip(0, 1)
    return rescaling.to_log_odds(probability) if log_odds else probability


def rebalances(estimator: Any) -> bool:
    """Whether the estimator, or anything inside it, weights or samples the classes."""
    estimator = getattr(estimator, "best_estimator_", estimator)
    settings = estimator.get_params()
    weights = [value for key, value in settings.items() if key.split("__")[-1] in _REWEIGHTING]
    if any(value is True or value not in (None, False, 1) for value in weights):
        return True
    return any(type(part).__module__.startswith("imblearn") for part in (estimator, *settings.values()))


def _fit_takes(estimator: Any, name: str) -> bool:
    return name in inspect.signature(estimator.fit).parameters


def _weight_keywords(estimator: Any, weights: np.ndarray) -> dict[str, Any] | None:
    """What `fit` needs for the weights to reach every part of the estimator, or None if they cannot."""
    if hasattr(estimator, "steps"):
        keywords: dict[str, Any] = {}
        for name, step in estimator.steps:
            if (inner := _weight_keywords(step, weights) if hasattr(step, "fit") else {}) is None:
                return None
            keywords |= {f"{name}__{key}": weights for key in inner}
        return keywords
    is_search = hasattr(estimator, "param_grid") or hasattr(estimator, "param_distributions")
    parts = [part for part in estimator.get_params().values() if hasattr(part, "fit")]
    if all(_fit_takes(part, "sample_weight") for part in (parts if is_search else [estimator, *parts])):
        return {"sample_weight": weights}
    return None


def _repeated(estimator: Any, prepared: Prepared, seed: int) -> Prepared:
    """Each row as many times as its weight, or in proportion where that would be too many."""
    assert prepared.weights is not None
    if any(key.split("__")[-1] == "cv" for key in estimator.get_params()):
        raise ValueError(
            "part of it cannot take weights, and repeated rows would leak across its own folds; "
            "search with `tune` instead"
        )
    total = min(prepared.weights.sum(), max(_MOST_REPEATED_ROWS, len(prepared.y)))
    counts = draw_counts(prepared.weights, total, np.random.default_rng(seed))
    return prepared.take(np.repeat(np.arange(len(counts)), counts))._replace(weights=None)
