"""Checks a user's own table of AUCs."""

import polars as pl

from vintagelab.errors import StudyError
from vintagelab.months import period_name
from vintagelab.sources.tabular import dates


def checked(aucs: pl.DataFrame, test_share: float | None) -> pl.DataFrame:
    if missing := [name for name in ("train", "period", "model", "auc") if name not in aucs.columns]:
        raise StudyError(
            "compare: the table needs the columns train, period, model and auc. It lacks "
            f"{', '.join(missing)}."
        )
    if not (aucs["auc"].dtype.is_numeric() or aucs["auc"].dtype == pl.Null):
        raise StudyError("compare: the auc column must hold numbers.")
    aucs = aucs.with_columns(
        pl.col("period", "model").cast(pl.String), pl.col("auc").cast(pl.Float64).fill_nan(None)
    )
    if aucs["period"].str.contains("[A-Za-z]{3}").all() and dates.looks_like_dates(aucs["period"]):
        # Month names do not sort in time order.
        aucs = aucs.with_columns(
            period=period_name(pl.lit(dates.parse_months(aucs["period"], "compare", None)), "month")
        )
    keys = [name for name in ("gap", "train", "period", "model") if name in aucs.columns]
    if len(twice := aucs.filter(pl.struct(keys).is_duplicated())):
        raise StudyError(f"compare: {twice.select(keys).row(0, named=True)} has two rows. Keep one.")
    if test_share is None and len(aucs) and (aucs["period"] == "holdout").all():
        raise StudyError("compare: holdout splits overlap, and the test must know how much. Pass test_share.")
    return aucs


def with_gaps(aucs: pl.DataFrame) -> pl.DataFrame:
    """A table without gaps gets them from its years, unless each period is forecast only once."""
    if "gap" in aucs.columns:
        return aucs.with_columns(pl.col("gap").cast(pl.Int64)) if aucs["gap"].dtype == pl.Null else aucs
    year, train = (
        pl.col(name).cast(pl.String).str.extract(r"((?:19|20)\d\d)").cast(pl.Int64)
        for name in ("period", "train")
    )
    gap = aucs.select(year - train - 1).to_series()
    repeats_periods = aucs.n_unique(["train", "period"]) > aucs["period"].n_unique()
    is_usable = not gap.null_count() and (gap >= 0).all() and (repeats_periods or gap.n_unique() == 1)
    return aucs.with_columns(gap=gap if is_usable else pl.lit(None, pl.Int64))
