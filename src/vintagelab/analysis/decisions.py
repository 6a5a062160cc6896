"""Yes-or-no decisions: thresholds from out-of-fold training scores, and what they give on a test period.

A loan is flagged, or refused, when its score is at or above the threshold.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from vintagelab.analysis.scored import Scored, table
from vintagelab.study.schema import Costs

_RATE_FACTORS = (0.5, 0.75, 1.0, 1.5, 2.0)


def _totals_flagged(score: np.ndarray, *amounts: np.ndarray) -> tuple[np.ndarray, ...]:
    """Every possible threshold, falling from "flag none", and each amount's total over the rows it flags."""
    levels, place = np.unique(-score, return_inverse=True)
    return np.append(np.inf, -levels), *(
        np.append(0, np.bincount(place, amount).cumsum()) for amount in amounts
    )


def best_class_threshold(outcome: np.ndarray, score: np.ndarray, maximise: str) -> float:
    """
    >>> best_class_threshold(np.array([0, 1, 0, 1]), np.array([0.1, 0.2, 0.3, 0.4]), "f1")
    0.2
    """
    thresholds, hits, false_alarms = _totals_flagged(score, outcome, 1 - outcome)
    f1, youden = (
        2 * hits / (hits + false_alarms + hits[-1]),
        hits / hits[-1] - false_alarms / false_alarms[-1],
    )
    return float(thresholds[np.argmax(f1 if maximise == "f1" else youden)])


def _confusion(outcome: np.ndarray, flagged: np.ndarray) -> dict[str, Any]:
    counts = np.bincount(2 * outcome + flagged, minlength=4).tolist()
    return dict(
        zip(("true_negatives", "false_positives", "false_negatives", "true_positives"), counts, strict=True)
    )


def with_class_metrics(counts: pl.DataFrame) -> pl.DataFrame:
    tp, fp, fn, tn = map(pl.col, ("true_positives", "false_positives", "false_negatives", "true_negatives"))
    metrics = {
        "accuracy": (tp + tn) / (tp + fp + fn + tn),
        "precision": tp / (tp + fp),
        "recall": tp / (tp + fn),
    }
    return counts.with_columns(**metrics, f1=2 * tp / (2 * tp + fp + fn)).fill_nan(None)


def compute_classification(test: Scored, thresholds: Mapping[str, float]) -> pl.DataFrame:
    rows = [
        {"model": model, "threshold": thresholds[model]}
        | _confusion(test.outcome, score >= thresholds[model])
        for model, score in test.scores.items()
        if model in thresholds
    ]
    return with_class_metrics(table(rows)) if rows else pl.DataFrame()


class Pricing:
    """cost = margin x exposure of good loans refused + loss given default x exposure of
    bad loans accepted.
    """

    def __init__(self, costs: Costs, training: Scored) -> None:
        self.costs, self.training = costs, training
        self._typical = (
            training.column(costs.exposure).median() if isinstance(costs.exposure, str) else costs.exposure
        )
        self._curves: dict[str, tuple[np.ndarray, ...]] = {}

    def _exposures(self, loans: Scored) -> tuple[np.ndarray, np.ndarray]:
        """Of the good loans, and of the bad."""
        column = self.costs.exposure
        exposure = (
            loans.column(column).fill_null(self._typical or 0).clip(0).to_numpy()
            if isinstance(column, str)
            else column
        )
        return exposure * (1 - loans.outcome), exposure * loans.outcome

    def threshold(self, model: str, margin: float = 1.0, loss: float = 1.0) -> float:
        """The cheapest on the training rows, when the study's two rates are scaled by these factors."""
        if model not in self._curves:
            self._curves[model] = _totals_flagged(
                self.training.fold_scores[model], *self._exposures(self.training)
            )
        thresholds, good, bad = self._curves[model]
        return float(
            thresholds[
                np.argmin(margin * self.costs.margin * good - loss * self.costs.loss_given_default * bad)
            ]
        )

    def _cost(
        self, test: Scored, refused: np.ndarray, margin: float = 1.0, loss: float = 1.0
    ) -> dict[str, float]:
        good, bad = self._exposures(test)
        margin, loss = margin * self.costs.margin, loss * self.costs.loss_given_default
        return {
            "cost": margin * good[refused].sum() + loss * bad[~refused].sum(),
            "cost_approve_all": loss * bad.sum(),
        }

    def compute(self, test: Scored, votes: Mapping[str, float]) -> dict[str, pl.DataFrame]:
        """`votes` holds the thresholds that a voting rule fixes."""
        costs, sensitivity, curve = [], [], []
        for model, score in test.scores.items():
            if model not in votes and model not in self.training.fold_scores:
                continue
            threshold = votes[model] if model in votes else self.threshold(model)
            cost = self._cost(test, score >= threshold)
            costs.append(
                {"model": model, "threshold": threshold} | cost | _confusion(test.outcome, score >= threshold)
            )
            for margin in _RATE_FACTORS:
                for loss in (
                    factor for factor in _RATE_FACTORS if factor * self.costs.loss_given_default <= 1
                ):
                    refused = score >= (threshold if model in votes else self.threshold(model, margin, loss))
                    rates = {
                        "margin": margin * self.costs.margin,
                        "loss_given_default": loss * self.costs.loss_given_default,
                    }
                    sensitivity.append({"model": model} | rates | self._cost(test, refused, margin, loss))
            if model not in votes:
                shares = np.linspace(0, 1, 41)
                limits = np.quantile(self.training.fold_scores[model], 1 - shares)
                limits[[0, -1]] = np.inf, -np.inf
                curve += [
                    {"model": model, "refused_in_training": share} | self._cost(test, score >= limit)
                    for share, limit in zip(shares, limits, strict=True)
                ]
        found: dict[str, list[Any]] = {"costs": costs, "cost_sensitivity": sensitivity, "cost_curve": curve}
        return {name: with_saving(table(rows)) for name, rows in found.items() if rows}


def with_saving(costs: pl.DataFrame) -> pl.DataFrame:
    saving = pl.col("cost_approve_all") - pl.col("cost")
    return costs.with_columns(
        saving=saving,
        saving_share=pl.when(pl.col("cost_approve_all") > 0).then(saving / pl.col("cost_approve_all")),
    )


def add_up(periods: pl.DataFrame, *by: str) -> pl.DataFrame:
    """Costs and confusion counts, totalled over the periods of each gap."""
    amounts = pl.selectors.matches("^(true_|false_|cost)")
    totals = periods.group_by("gap", "model", *by, maintain_order=True).agg(amounts.sum())
    totals = with_saving(totals) if "cost" in totals.columns else totals
    return with_class_metrics(totals) if "true_positives" in totals.columns else totals
