"""What an older vintage costs a model."""

import polars as pl

from vintagelab.analyses.cell import Cell
from vintagelab.analyses.evidence import Evidence
from vintagelab.analyses.shared_periods import on_shared_periods
from vintagelab.designs.walk_forward import gaps_of
from vintagelab.stats.significance import cosine_test
from vintagelab.tables import Tables, table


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


def _matrix(evidence: Evidence) -> pl.DataFrame:
    """Every fit's AUC in every period on which it was measured."""
    parts = [evidence.tables[name] for name in ("auc", "decay") if name in evidence.tables]
    matrix = pl.concat(part.select("train", "gap", "period", "model", "auc") for part in parts)
    return matrix.sort("train", "period", maintain_order=True)


def conclude(evidence: Evidence) -> Tables:
    # An existing score is the same at every gap, and its zeros would dilute the mean.
    fitted = [name for name, spec in evidence.study.models.items() if not spec.column]
    return {"ageing": compute_ageing(_matrix(evidence).filter(pl.col("model").is_in(fitted)))}


def measure_decay(cell: Cell) -> Tables:
    return cell.by_period(lambda test: {"decay": test.plain_aucs()})


def conclude_decay(evidence: Evidence) -> Tables:
    ageing = conclude(evidence)["ageing"]
    if len(ageing):
        ageing = ageing.filter(~pl.col("gap").is_in(gaps_of(evidence.study)))
    return {"ageing": ageing, "decay": _matrix(evidence)}
