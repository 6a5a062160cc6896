"""Orders a table's rows, and finds those that say the same thing twice, or two things of one loan."""

import polars as pl

from vintagelab.cohorts.table_rows import TableRows
from vintagelab.errors import StudyError

_ID_AND_MONTH = ["id", "month"]


def find_repeats(table: TableRows, features: int) -> pl.Series:
    """Whether each row repeats an earlier one. A row with no id never does.

    Only the study's inputs are compared, so that adding an analysis never changes which loans are used.
    """
    rows = table.rows
    is_repeat = pl.repeat(False, len(rows), eager=True)
    is_shared = rows.select(_ID_AND_MONTH).hash_rows().is_duplicated() & rows["id"].is_not_null()
    if not is_shared.any():
        return is_repeat
    inputs = pl.struct(*_ID_AND_MONTH, *_features(features))
    shared = rows.with_row_index("row").filter(is_shared).with_columns(inputs=inputs)
    if table.is_snapshots:
        _refuse_conflicts(shared, pl.struct(_ID_AND_MONTH), table)
    elif features:
        _refuse_conflicts(shared.drop_nulls("month"), pl.col("inputs"), table)
    said = pl.struct(pl.exclude("row", "x", "contract"))
    return is_repeat.scatter(shared.filter(~said.is_first_distinct())["row"], True)


def order_of(rows: pl.DataFrame, features: int) -> pl.Series:
    """Row numbers change when a file is sorted, so the order comes from the values instead."""
    keys = [pl.col("month"), pl.col("id")]
    if rows.select(_ID_AND_MONTH).hash_rows().n_unique() < len(rows):
        keys += [*_features(features), pl.col("outcome"), pl.col("x")]
    return rows.select(pl.arg_sort_by(keys, maintain_order=True)).to_series()


def _features(count: int) -> list[pl.Expr]:
    return [pl.col("x").struct[at].alias(f"feature {at}") for at in range(count)]


def _refuse_conflicts(shared: pl.DataFrame, same: pl.Expr, table: TableRows) -> None:
    known = shared.drop_nulls("outcome").with_columns(same=same)
    torn = known.filter(pl.col("outcome").n_unique().over("same") > 1)
    if len(torn):
        first, other = torn.filter(pl.col("same") == pl.first("same")).unique("outcome").sort("row")["row"]
        places = table.reader.places
        raise StudyError(
            f"{places.of(other)}: '{torn['id'][0]}' has another outcome for the same month in "
            f"{places.of(first)}. Keep one row, or let data.id name a column that tells them apart."
        )
