"""The labelled row, which every source yields and every design selects from.

| column | meaning |
|---|---|
| `loan_id` | repeats where a loan is observed more than once |
| `month` | dates the row: origination, default or observation; null in a table with no dates |
| `outcome` | 1, 0, or null where there is no label |
| `competing` | the same for the competing exit, if the study has one |
| `excluded` | why there is no label |
| `known` | the first month in which the row could be labelled |
| `event_known` | when its event or the competing one was reported; after `known` if it was dated back |
| `weight` | how many loans of the book the row stands for; 1 unless the data says otherwise |
| `opens` | the first month of the row's window |
| `entry` | the months of that window that had passed before the loan was first seen |
| `duration` | months from `opens`, counted as 1, to the first exit or default, or else the last month seen |
| `cause` | what ended that time, one of `CAUSES`; null for a loan that was still open |
| `contract` | a struct of `balance`, `rate` (per cent a year) and `term` (months); null where unknown |
| `x` | a struct of the user's columns |

`duration` and `cause` run past the horizon, and a row too young for a label has them too. They are null where
the source cannot date its events. In a table, an event is dated when it happened and is known a reporting lag
later, so an open loan is censored that lag before the data ends. Other exits are known at once.
"""

import polars as pl

from vintagelab.months import period_name
from vintagelab.sources.distinct import by_distinct

CAUSES = ("default", "prepayment", "transfer", "cure", "maturity", "other")
CAUSE = pl.Enum(CAUSES)
ROW_SCHEMA = {
    "loan_id": pl.String,
    "month": pl.Int32,
    "outcome": pl.Int8,
    "competing": pl.Int8,
    "excluded": pl.String,
    "known": pl.Int32,
    "event_known": pl.Int32,
    "weight": pl.Float64,
    "opens": pl.Int32,
    "entry": pl.Int32,
    "duration": pl.Int32,
    "cause": CAUSE,
    "contract": pl.Struct({"balance": pl.Float64, "rate": pl.Float64, "term": pl.Int32}),
}
_WHEN_ABSENT = {"weight": 1.0, "entry": 0}
UNDATED = 0
"""The year under which rows with no date are kept."""
YEAR = (pl.col("month") // 12).fill_null(UNDATED)
IS_LABELLED = pl.col("outcome").is_not_null()
IMMATURE = "window runs past the end of the data"


def as_rows(frame: pl.DataFrame) -> pl.DataFrame:
    """The standard columns, with no label wherever there is a reason for exclusion."""
    absent = [pl.lit(_WHEN_ABSENT.get(name)).alias(name) for name in ROW_SCHEMA if name not in frame.columns]
    labels = [pl.when(pl.col("excluded").is_null()).then(name) for name in ("outcome", "competing", "known")]
    rows = frame.with_columns(absent).cast(ROW_SCHEMA).with_columns(labels)  # type: ignore[arg-type]
    return rows.select(*ROW_SCHEMA, *(["x"] if "x" in frame.columns else []))


def first_reason(*cases: tuple[pl.Expr, str]) -> pl.Expr:
    # Choosing among numbers and then spelling them is much quicker than choosing among texts.
    chosen = pl.coalesce(
        pl.when(condition).then(pl.lit(at, pl.UInt8)) for at, (condition, _) in enumerate(cases)
    )
    return pl.lit(pl.Series([reason for _, reason in cases])).gather(chosen)


def columns_of(rows: pl.DataFrame, names: tuple[str, ...] | list[str]) -> pl.DataFrame:
    columns = rows["x"].struct.unnest()
    return pl.DataFrame([columns[name] for name in names])


def period_names(months: pl.Series, period: str, dtype: type[pl.DataType] = pl.String) -> pl.Series:
    """Each row's period, with each month spelt once."""

    def names(distinct: pl.Series) -> pl.Series:
        return pl.select(period_name(pl.lit(distinct), period).cast(dtype)).to_series()

    return by_distinct(months, names)


def outcome_as_of(month: int | None, label: str = "outcome") -> pl.Expr:
    """The label that could have been given in that month."""
    if month is None:
        return pl.col(label)
    return pl.when(pl.col("event_known") > month).then(0).otherwise(label).cast(pl.Int8).alias(label)
