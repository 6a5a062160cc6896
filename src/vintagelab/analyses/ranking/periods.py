"""Each model's AUC in one period."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import polars as pl

from vintagelab.analyses.cell import Cell
from vintagelab.analyses.scored import Scored
from vintagelab.stats.auc import auc, bootstrap_aucs, bootstrap_weights, delong_covariance
from vintagelab.tables import Tables, labelled_with, table

_STATISTICS = ("auc", "auc_mean", "auc_sd", "auc_low", "auc_high")


def compute_auc(test: Scored, models: Sequence[str], draws: int, seed: list[int]) -> pl.DataFrame:
    """A row for each model, with its bootstrap `draws`. `note` says why a figure is missing."""
    outcome, events = test.outcome, int(test.outcome.sum())
    is_evaluable = test.smaller_class > 0
    weights = bootstrap_weights(outcome, test.groups, draws, seed)
    resampled = bootstrap_aucs(outcome, test.scores, weights) if is_evaluable and test.scores else {}
    rows = []
    for model in models:
        row = {"model": model, "loans": len(outcome), "events": events} | dict.fromkeys(
            [*_STATISTICS, "note", "draws"]
        )
        if not is_evaluable:
            row["note"] = f"not evaluable: no {'non-events' if events else 'events'}"
        elif model not in resampled:
            row["note"] = "not evaluable: the model gave no scores"
        else:
            values = resampled[model][~np.isnan(resampled[model])]
            row |= {
                "auc": auc(outcome, test.scores[model]),
                "auc_mean": values.mean(),
                "auc_sd": values.std(ddof=1),
            }
            row["draws"] = resampled[model].tolist()
            if test.bears_interval:
                row["auc_low"], row["auc_high"] = np.quantile(values, [0.025, 0.975])
            else:
                row["note"] = "under 10 events: no interval"
        rows.append(row)
    types = dict.fromkeys(_STATISTICS, pl.Float64) | {"note": pl.String, "draws": pl.List(pl.Float64)}
    frame = table(rows, types)
    return frame.insert_column(8, frame["auc"].rank(descending=True).cast(pl.Float64).alias("rank"))


def compute_variances(test: Scored) -> pl.DataFrame:
    """DeLong's variance of the difference in AUC, for each pair of models."""
    if test.smaller_class < 2 or len(test.scores) < 2:
        return pl.DataFrame()
    covariance = delong_covariance(test.outcome, list(test.scores.values()), test.groups)
    return table(
        {
            "model_a": first,
            "model_b": second,
            "variance": max(covariance[a, a] + covariance[b, b] - 2 * covariance[a, b], 0.0),
        }
        for (a, first), (b, second) in combinations(enumerate(test.scores), 2)
    )


def bootstrap_auc(cell: Cell, test: Scored, draws: int) -> pl.DataFrame:
    # The seed follows the test rows alone, so every fit meets the same draws.
    held = cell.target.rows.held_out
    seed = [cell.study.seed, held.repeat if held else int(test.rows["month"].min())]  # type: ignore[arg-type]
    return compute_auc(test, list(cell.study.models), draws, seed)


def measure(cell: Cell) -> Tables:
    design = cell.study.walk_forward or cell.study.holdout
    assert design
    return cell.by_period(
        lambda test: {
            "auc": bootstrap_auc(cell, test, design.bootstraps).drop("draws"),
            "variances": labelled_with(compute_variances(test), events=test.smaller_class),
        }
    )
