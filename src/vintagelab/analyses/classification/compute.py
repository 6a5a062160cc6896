"""Yes-or-no decisions: thresholds from out-of-fold training scores, and what they give on a test period.

A loan is flagged, or refused, when its score is at or above the threshold.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from vintagelab.analyses.cell import Cell, class_thresholds
from vintagelab.analyses.classification.settings import Classification
from vintagelab.analyses.evidence import Evidence
from vintagelab.analyses.scored import Scored
from vintagelab.analyses.shared_periods import on_shared_periods
from vintagelab.tables import Tables, table


def confusion(test: Scored, flagged: np.ndarray) -> dict[str, Any]:
    names = ("true_negatives", "false_positives", "false_negatives", "true_positives")
    return dict(zip(names, np.bincount(2 * test.outcome + flagged, test.weights, 4).tolist(), strict=True))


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
        {"model": model, "threshold": thresholds[model]} | confusion(test, score >= thresholds[model])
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


def measure(cell: Cell) -> Tables:
    learn = partial(class_thresholds, aim=cell.study.settings(Classification).maximise)
    cell = replace(cell, member_thresholds=learn)
    thresholds = learn(cell.training) | cell.votes
    return cell.by_period(lambda test: {"classification": compute_classification(test, thresholds)})


def conclude(evidence: Evidence) -> Tables:
    return evidence.tables | {"classification_totals": add_up(evidence.tables["classification"])}
