"""What a fitted model has learned, as rows of aggregate tables."""

import json
import warnings
from collections import Counter
from typing import Any

import numpy as np

from vintagelab.models.encoding import MISSING, Term
from vintagelab.models.fitting import Model
from vintagelab.models.linear import Logistic
from vintagelab.models.preparation import Prepared
from vintagelab.models.recipe import Recipe
from vintagelab.models.small import PrunedTree
from vintagelab.models.weights import or_ones

Rows = list[dict[str, Any]]


def describe(recipe: Recipe, model: Model, prepared: Prepared) -> dict[str, Rows]:
    estimator, terms = model.estimator, model.preparation.encoder.terms
    best = max((auc for _, auc in model.search), default=None)
    tables = {
        "tuning": [
            {"params": json.dumps(params, default=str), "cv_auc": auc, "chosen": auc == best}
            for params, auc in model.search
        ]
    }
    if model.preparation.form == "frame":
        return tables
    if recipe.kind.is_linear:
        tables["coefficients"] = _coefficients(estimator.coef_, terms, prepared)
    if isinstance(estimator, PrunedTree):
        tables["tree"] = _rules(estimator.model_.tree_, terms)
    if len(importances := getattr(estimator, "feature_importances_", ())) == len(terms):
        totals: Counter[str] = Counter()
        for term, importance in zip(terms, _by_total_gain(estimator, importances), strict=True):
            totals[term.feature] += float(importance)  # type: ignore[assignment]
        whole = sum(totals.values()) or 1
        tables["importances"] = [
            {"feature": feature, "importance": total / whole} for feature, total in totals.items()
        ]
    if isinstance(estimator, Logistic):
        tables["convergence"] = [
            {
                "converged": estimator.converged_,
                "separated": ", ".join(dict.fromkeys(terms[at].feature for at in estimator.separated_)),
            }
        ]
        is_plain_fit = model.rescale is None and not estimator.ridge
        if recipe.spec.stepwise and is_plain_fit:
            tables["scorecard"] = _scorecard(estimator, terms, prepared)
    return tables


def _by_total_gain(estimator: Any, importances: Any) -> Any:
    """XGBoost's default is the mean gain of a split, which cannot be added up over a category's levels."""
    if not hasattr(estimator, "get_booster"):
        return importances
    gains = estimator.get_booster().get_score(importance_type="total_gain")
    return [gains.get(f"f{at}", 0.0) for at in range(len(importances))]


def _coefficients(coefficients: np.ndarray, terms: list[Term], prepared: Prepared) -> Rows:
    weights = or_ones(prepared.weights, len(prepared.y))
    shares = prepared.inputs.T @ weights / weights.sum()
    return [
        {
            "feature": term.feature,
            "term": term.name,
            "coefficient": float(value / term.scale),
            "standardised": float(
                value if term.level is None else value * np.sqrt(max(share * (1 - share), 0))
            ),
        }
        for term, value, share in zip(terms, coefficients, shares, strict=True)
    ]


def _scorecard(estimator: Logistic, terms: list[Term], prepared: Prepared) -> Rows:
    """statsmodels' table, on the features' own units."""
    import statsmodels.api as sm

    centres, scales = np.array([(term.centre, term.scale) for term in terms]).T
    inputs = np.column_stack([np.ones(len(prepared.y)), prepared.inputs.toarray() + centres / scales])
    start = np.append(estimator.intercept_ - estimator.coef_ @ (centres / scales), estimator.coef_)
    is_clustered = prepared.groups is not None and len(np.unique(prepared.groups)) < len(prepared.y)
    errors: dict[str, Any] = {}
    if is_clustered:
        errors = {"cov_type": "cluster", "cov_kwds": {"groups": prepared.groups}}
    elif prepared.weights is not None:
        errors = {"cov_type": "HC0"}  # a row that stands for ten loans is still one loan's evidence
    with warnings.catch_warnings(action="ignore"):  # separation is reported from the main fit
        fit = sm.GLM(prepared.y, inputs, family=sm.families.Binomial(), var_weights=prepared.weights).fit(
            start_params=start, **errors
        )
        table = np.column_stack([fit.params, fit.bse, fit.conf_int()]) / np.append(1, scales)[:, None]
        ratios = np.exp(table)
    rows = [
        {"term": name, "coefficient": row[0], "standard_error": row[1], "p_value": p}
        | {"odds_ratio": ratio[0], "odds_ratio_low": ratio[2], "odds_ratio_high": ratio[3]}
        for name, row, ratio, p in zip(
            ["(intercept)", *(term.name for term in terms)],
            table.tolist(),
            ratios.tolist(),
            fit.pvalues.tolist(),
            strict=True,
        )
    ]
    for at in estimator.separated_:  # such a term has no finite estimate
        rows[at + 1] = dict.fromkeys(rows[at + 1]) | {"term": terms[at].name}
    return rows


def _rules(tree: Any, terms: list[Term]) -> Rows:
    rows: Rows = [{"node": 0, "parent": None, "depth": 0, "rule": "all loans"}]
    for row in rows:
        node = row["node"]
        row |= {"loans": round(tree.weighted_n_node_samples[node]), "rate": float(tree.value[node, 0, 1])}
        if tree.children_left[node] < 0:
            continue
        term = terms[tree.feature[node]]
        cut = f"{tree.threshold[node] * term.scale + term.centre:,.{4 if term.scale < 100 else 7}g}"
        left, right = (
            (f"≤ {cut}", f"> {cut}") if term.level is None else (f"is not {term.level}", f"is {term.level}")
        )
        left, right = ("is known", "is missing") if term.level == MISSING else (left, right)
        for child, rule in ((tree.children_left[node], left), (tree.children_right[node], right)):
            rows.append(
                {
                    "node": int(child),
                    "parent": node,
                    "depth": row["depth"] + 1,
                    "rule": f"{term.feature} {rule}",
                }
            )
    return rows
