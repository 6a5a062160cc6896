"""What an older vintage costs a model."""

import polars as pl

from vintagelab.analysis.scored import on_shared_periods, table
from vintagelab.stats.significance import cosine_test


def compute_ageing(aucs: pl.DataFrame) -> pl.DataFrame:
    """AUC at each longer gap less AUC at the shortest, on the test periods that the two share.

    Sharing the periods keeps a crisis out of the difference. Rows with no `model` are the mean over models.
    """
    aucs = aucs.drop_nulls("auc")
    if aucs["gap"].n_unique() < 2:
        return pl.DataFrame()
    shortest = aucs["gap"].min()
    youngest = aucs.filter(pl.col("gap") == shortest).select("period", "model", young="auc")
    paired = aucs.filter(pl.col("gap") != shortest).join(
        youngest, on=["period", "model"], maintain_order="left"
    )
    paired = paired.select("gap", "train", "period", "model", change=pl.col("auc") - pl.col("young"))
    overall = (
        on_shared_periods(paired, "model")
        .group_by("gap", "train", "period", maintain_order=True)
        .agg(pl.mean("change"))
    )
    rows = []
    for (gap, model), part in pl.concat([overall, paired], how="diagonal").group_by(
        "gap", "model", maintain_order=True
    ):
        change = cosine_test(part.sort("period")["change"].to_numpy(), part["train"].n_unique())
        rows.append(
            {
                "gap": gap,
                "against_gap": shortest,
                "model": model,
                "periods": len(part),
                "auc_change": change.mean,
            }
            | {"low": change.low, "high": change.high, "p_robust": change.p}
        )
    if not rows:
        return pl.DataFrame()
    return (
        table(rows)
        .cast(dict.fromkeys(["low", "high", "p_robust"], pl.Float64))
        .sort("gap", maintain_order=True)
    )
