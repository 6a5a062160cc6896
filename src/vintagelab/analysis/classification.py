"""Yes-or-no decisions: thresholds from out-of-fold training scores, and what they give on a test period.

A loan is flagged, or refused, when its score is at or above the threshold.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from vintagelab.analysis.scored import Scored, on_shared_periods, table


def totals_flagged(score: np.ndarray, *amounts: np.ndarray) -> tuple[np.ndarray, ...]:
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
    thresholds, hits, false_alarms = totals_flagged(score, outcome, 1 - outcome)
    f1, youden = (
        2 * hits / (hits + false_alarms + hits[-1]),
        hits / hits[-1] - false_alarms / false_alarms[-1],
    )
    return float(thresholds[np.argmax(f1 if maximise == "f1" else youden)])


def confusion(outcome: np.ndarray, flagged: np.ndarray) -> dict[str, Any]:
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
        {"model": model, "threshold": thresholds[model]} | confusion(test.outcome, score >= thresholds[model])
        for model, score in test.scores.items()
        if model in thresholds
    ]
    return with_class_metrics(table(rows)) if rows else pl.DataFrame()


def add_up(periods: pl.DataFrame, *by: str) -> pl.DataFrame:
    """Confusion counts and costs, totalled over the periods of each gap that every model has."""
    # The splits of a holdout all have one period's name.
    shared = on_shared_periods(periods.with_columns(split="train"), "model")
    totals = shared.group_by("gap", "model", *by, maintain_order=True).agg(
        pl.selectors.matches("^(true_|false_|cost)").sum()
    )
    return with_class_metrics(totals) if "true_positives" in totals.columns else totals
