"""Each model's AUC and other metrics in one period."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from vintagelab.analyses.cell import Cell
from vintagelab.analyses.ranking.sampling_error import sketch
from vintagelab.analyses.scored import Scored
from vintagelab.metrics import METRICS
from vintagelab.stats import measuring
from vintagelab.stats.auc import auc
from vintagelab.stats.bootstrap import bootstrap_aucs, draw_loans
from vintagelab.stats.significance import normal_test
from vintagelab.tables import Tables, labelled_with, numbers, stack, table

_STATISTICS = numbers("auc auc_mean auc_sd auc_low auc_high")


def bootstrap_auc(cell: Cell, test: Scored, draws: int) -> pl.DataFrame:
    """A row for each model, with its bootstrap `draws`. `note` says why a figure is missing."""
    resampled = {}
    if test.smaller_class and test.scores:
        # The seed follows the test rows alone, so every fit meets the same draws.
        held = cell.target.rows.held_out
        seed = [cell.study.seed, held.repeat if held else test.rows["month"].to_numpy().min()]
        drawn = draw_loans(test.outcome, test.groups, draws, seed)
        resampled = bootstrap_aucs(test.outcome, test.scores, drawn, test.weights)
    blank = {"loans": len(test.rows), "events": int(test.outcome.sum())} | dict.fromkeys(
        [*_STATISTICS, "note", "draws"]
    )
    rows = ({"model": model} | blank | _auc_figures(test, model, resampled) for model in cell.study.models)
    frame = table(rows, _STATISTICS | {"note": pl.String, "draws": pl.List(pl.Float64)})
    return frame.with_columns(rank=pl.col("auc").rank(descending=True).cast(pl.Float64))


def _auc_figures(test: Scored, model: str, resampled: dict[str, np.ndarray]) -> dict[str, Any]:
    if not test.smaller_class:
        return {"note": f"not evaluable: no {'non-events' if test.outcome.any() else 'events'}"}
    if model not in resampled:
        return {"note": "not evaluable: the model gave no scores"}
    values = resampled[model][~np.isnan(resampled[model])]
    figures = {
        "auc": auc(test.outcome, test.scores[model], test.weights),
        "auc_mean": values.mean(),
        "auc_sd": values.std(ddof=1),
        "draws": resampled[model].tolist(),
    }
    if not test.bears_interval:
        return figures | {"note": "under 10 events: no interval"}
    low, high = np.quantile(values, [0.025, 0.975])
    return figures | {"auc_low": low, "auc_high": high}


def compared_by(cell: Cell) -> list[str]:
    """AUC is always among the metrics, since every study reports it."""
    return list(dict.fromkeys([*cell.study.metrics, "auc"]))


def measure_metric(metric: str, test: Scored, probabilities: Sequence[str]) -> dict[str, measuring.Measured]:
    """A loss needs probabilities, and any other metric needs both classes."""
    if METRICS[metric].is_loss:
        models = [model for model in test.scores if model in probabilities]
    else:
        models = list(test.scores) if test.smaller_class else []
    return {
        model: measuring.measure(metric, test.outcome, test.scores[model], test.weights) for model in models
    }


def _metric_tables(cell: Cell, test: Scored, metric: str, aucs: pl.DataFrame) -> Tables:
    measured = measure_metric(metric, test, cell.probabilities)
    rows = []
    for model, (value, influence) in measured.items():
        low, high = _interval(metric, value, influence, test, aucs.filter(model=model))
        rows.append({"model": model, "metric": metric, "value": value, "low": low, "high": high})
    if not rows:
        return {}
    place = pl.col("value").rank(descending=METRICS[metric].direction > 0).cast(pl.Float64)
    found = {"metrics": table(rows, numbers("low high")).with_columns(rank=place)}
    if len(measured) > 1:
        influences = {model: influence for model, (_, influence) in measured.items()}
        found["sketches"] = labelled_with(sketch(test, influences), metric=metric)
    return found


def _interval(metric: str, value: float, influence: np.ndarray, test: Scored, aucs: pl.DataFrame) -> Any:
    if not test.bears_interval:
        return None, None
    bootstrapped = np.array(aucs.select("auc_low", "auc_high").row(0))
    if metric in ("auc", "gini"):
        return bootstrapped if metric == "auc" else 2 * bootstrapped - 1
    reach = normal_test(value, float(np.sum(np.bincount(test.groups, influence) ** 2))).interval()
    return np.clip(np.array(reach), 0, np.inf if METRICS[metric].is_loss else 1)


def measure(cell: Cell) -> Tables:
    design = cell.study.walk_forward or cell.study.holdout
    assert design

    def measure_period(test: Scored) -> Tables:
        aucs = bootstrap_auc(cell, test, design.bootstraps).drop("draws")
        return {"auc": aucs} | stack(_metric_tables(cell, test, metric, aucs) for metric in compared_by(cell))

    return cell.by_period(measure_period)


def measure_replica(cell: Cell) -> Tables:
    """The metrics of a fit on part of the training rows."""
    fifth = cell.split.training.fifth
    assert fifth

    def measure_period(test: Scored) -> Tables:
        rows = (
            {
                "metric": metric,
                "model": model,
                "value": value,
                "fifth": fifth.repeat,
                "is_alone": fifth.is_alone,
            }
            for metric in compared_by(cell)
            for model, (value, _) in measure_metric(metric, test, cell.probabilities).items()
        )
        return {"replicas": table(rows)}

    return cell.by_period(measure_period)
