"""What a fitted model has learned, as rows of aggregate tables. No row describes a single loan."""

import json
from typing import Any

import numpy as np
from scipy import sparse

from vintagelab.models.boosters import library_of
from vintagelab.models.boosting import total_gains
from vintagelab.models.encoding import MISSING, Term
from vintagelab.models.linear import Logistic
from vintagelab.models.model import Model
from vintagelab.models.preparation import Prepared
from vintagelab.models.recipe import Recipe
from vintagelab.models.scorecard import regression_table
from vintagelab.models.trees.pruned import PrunedTree
from vintagelab.models.weights import or_ones

Rows = list[dict[str, Any]]
FEWEST_LOANS_SHOWN = 5
"""In a level or a node. They are counted by id, whatever their rows weigh and however often they recur."""


def describe(recipe: Recipe, model: Model, prepared: Prepared) -> dict[str, Rows]:
    estimator = model.estimator
    terms = model.preparation.encoder.terms
    tables = {"tuning": _tuning(recipe, model)}
    if model.preparation.form == "frame":
        return tables
    if model.preparation.form == "columns":
        return tables | estimator.describe(prepared)
    if recipe.kind.is_linear:
        tables["coefficients"] = _shown(_coefficients(estimator.coef_, terms, prepared), prepared)
    if isinstance(estimator, PrunedTree):
        tables["tree"] = _rules(estimator, terms, prepared)
    importances = (
        total_gains(estimator)
        if library_of(estimator) == "xgboost"
        else getattr(estimator, "feature_importances_", ())
    )
    if len(importances) == len(terms):
        tables["importances"] = _by_feature(importances, terms)
    if isinstance(estimator, Logistic):
        separated = dict.fromkeys(terms[at].feature for at in estimator.separated_)
        tables["convergence"] = [
            {
                "converged": estimator.converged_,
                "separated": ", ".join(separated),
                "has_prior": estimator.has_prior,
            }
        ]
        if recipe.spec.stepwise and model.rescale is None and not estimator.ridge:
            intercept, *slopes = regression_table(estimator, terms, prepared)
            tables["scorecard"] = [intercept, *_shown(slopes, prepared)]
    return tables


def has_enough_loans(prepared: Prepared, rows: np.ndarray) -> bool:
    loans = prepared.loans[rows]
    return len(np.unique(loans[loans >= 0])) >= FEWEST_LOANS_SHOWN


def _shown(of_terms: Rows, prepared: Prepared) -> Rows:
    """Without the rows of the levels that too few loans have."""
    columns = sparse.csc_matrix(prepared.inputs)
    holders = np.split(columns.indices, columns.indptr[1:-1])
    terms = prepared.preparation.encoder.terms
    return [
        row
        for row, term, rows in zip(of_terms, terms, holders, strict=True)
        if term.level is None or has_enough_loans(prepared, rows[:200]) or has_enough_loans(prepared, rows)
    ]


def _tuning(recipe: Recipe, model: Model) -> Rows:
    return [
        {
            "params": json.dumps(tried.params, default=str),
            "cv_auc": tried.auc,
            "metric": recipe.spec.tune and recipe.spec.tune.driver,
            "cv_value": tried.value,
            "chosen": tried.params is model.chosen,
        }
        for tried in model.search
    ]


def _by_feature(importances: Any, terms: list[Term]) -> Rows:
    totals = dict.fromkeys((term.feature for term in terms), 0.0)
    for term, importance in zip(terms, importances, strict=True):
        totals[term.feature] += float(importance)
    whole = sum(totals.values()) or 1
    return [{"feature": feature, "importance": total / whole} for feature, total in totals.items()]


def _coefficients(coefficients: np.ndarray, terms: list[Term], prepared: Prepared) -> Rows:
    weights = or_ones(prepared.weights, len(prepared.y))
    shares = np.clip(prepared.inputs.T @ weights / weights.sum(), 0, 1)
    return [
        {
            "feature": term.feature,
            "term": term.name,
            "coefficient": float(value / term.scale),
            "standardised": float(value if term.level is None else value * np.sqrt(share * (1 - share))),
        }
        for term, value, share in zip(terms, coefficients, shares, strict=True)
    ]


def _rules(estimator: PrunedTree, terms: list[Term], prepared: Prepared) -> Rows:
    """A node with too few loans on one side is shown as a leaf, or subtraction would give that side."""
    tree, thresholds = estimator.nodes()
    columns = sparse.csc_matrix(prepared.inputs)
    leaves_ahead = np.cumsum(np.where(tree.column < 0, 1, -1))
    shown: Rows = []
    waiting: list[tuple[dict[str, Any], np.ndarray]] = [
        ({"node": 0, "parent": None, "depth": 0, "rule": "all loans"}, np.arange(len(prepared.y)))
    ]
    while waiting:
        row, members = waiting.pop(0)
        node = row["node"]
        shown.append(row | {"loans": round(tree.weight[node]), "rate": tree.events[node] / tree.weight[node]})
        if (column := tree.column[node]) < 0:
            continue
        goes_left = columns[:, column].toarray()[members, 0] <= thresholds[node]
        sides = (members[goes_left], members[~goes_left])
        if all(has_enough_loans(prepared, side) for side in sides):
            # The left subtree ends where it has one leaf more than it has splits.
            right = node + 1 + int(np.argmax(leaves_ahead[node:] > leaves_ahead[node]))
            for child, rule, side in zip(
                (node + 1, right), _sides(terms[column], thresholds[node]), sides, strict=True
            ):
                waiting.append(
                    ({"node": child, "parent": node, "depth": row["depth"] + 1, "rule": rule}, side)
                )
    return shown


def _sides(term: Term, threshold: float) -> tuple[str, str]:
    name = term.feature
    if term.level == MISSING:
        return f"{name} is known", f"{name} is missing"
    if term.level is not None:
        return f"{name} is not {term.level}", f"{name} is {term.level}"
    cut = f"{threshold * term.scale + term.centre:,.{4 if term.scale < 100 else 7}g}"
    return f"{name} ≤ {cut}", f"{name} > {cut}"
