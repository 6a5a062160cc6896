"""The jobs that write the files with a row for each loan."""

from pathlib import Path
from typing import Any

import polars as pl

from vintagelab import months
from vintagelab.analyses.cell import Cell
from vintagelab.designs.row_files import scan_rows
from vintagelab.tables import labelled_with


def write_loans(folder: Path, paths: list[Path], period: str, by_month: bool) -> None:
    spans = {"period": period, "month": "month"} if by_month else {"period": period}
    dates = [months.period_name(pl.col("month"), span).alias(name) for name, span in spans.items()]
    rows = scan_rows(paths, "loan_id", "month", "outcome", "excluded")
    rows.select("loan_id", *dates, "outcome", "excluded").sink_parquet(folder / "rows.parquet")


def write_predictions(folder: Path, *parts: Any) -> None:
    cell = Cell(*parts)
    if cell.test.scores and len(cell.test.labelled.rows):
        _predictions(cell).write_parquet(folder / "rows.parquet", compression_level=1, statistics=False)


def _predictions(cell: Cell) -> pl.DataFrame:
    test = cell.test.labelled
    outcome = cell.study.outcome
    dates = [months.period_name(pl.col("month"), "month").alias("month")] if outcome.observed_in_life else []
    weights = ["weight"] if getattr(cell.study.data, "weight", None) else []
    rows = test.rows.select("loan_id", "period", "outcome", *dates, *weights)
    sizes = {"size": cell.split.size} if cell.split.size else {}
    parts = []
    for model, score in test.scores.items():
        scale = "probability" if model in cell.probabilities else "ordering"
        part = rows.with_columns(score=score, scale=pl.lit(scale))
        if outcome.competing:
            part = part.with_columns(
                competing_outcome=test.rows["competing"],
                competing_score=pl.lit(test.competing_scores.get(model)).cast(pl.Float64),
            )
        parts.append(labelled_with(part, train=cell.split.label, gap=cell.target.gap, **sizes, model=model))
    return pl.concat(parts).select("loan_id", pl.exclude("loan_id"))
