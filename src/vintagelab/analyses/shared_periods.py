"""Keeps comparisons to like with like."""

import polars as pl


def on_shared_periods(rows: pl.DataFrame, *rivals: str) -> pl.DataFrame:
    """Within each gap, the periods that every rival has, so that totals and means compare like with like.

    A rival with a row in under half of the periods is left out, so that it does not take them from the rest.
    """
    gap = ["gap"] if "gap" in rows.columns else [pl.lit(0)]
    period = pl.struct(name for name in ("split", "period") if name in rows.columns)
    rival = pl.struct(rivals)
    rows = rows.filter(2 * period.n_unique().over(*gap, *rivals) > period.n_unique().over(gap))
    return rows.filter(rival.n_unique().over(*gap, period) == rival.n_unique().over(gap))
