"""An agency file's loans, one row each."""

from collections.abc import Sequence

import polars as pl

from vintagelab.errors import StudyError


def describe_loans(
    ids: pl.Series,
    originated: pl.Series,
    first_payment: pl.Series,
    fields: pl.DataFrame,
    columns: Sequence[str],
) -> pl.DataFrame:
    """Loans as a digest holds them. `fields` has the contract and the `columns` that the study asks for."""
    term = pl.col("term").cast(pl.Int32)
    return fields.select(
        loan_id=ids,
        originated=originated,
        first_payment=first_payment,
        maturity=pl.lit(first_payment) + term - 1,
        note_rate="rate",
        weight=1.0,
        contract=pl.struct("balance", "rate", term),
        x=pl.struct(list(columns) or pl.lit(0).alias("")),
    )


def earliest(rows: pl.DataFrame) -> pl.DataFrame:
    """Each loan's first row, where every row repeats the loan's fields."""
    first = rows.select("loan_id", "month").with_row_index("row").sort("month", maintain_order=True)
    return rows.gather(first.unique("loan_id", keep="first")["row"].sort())


def refuse_two_windows(loans: pl.DataFrame, name: str) -> None:
    """A record that is repeated counts once, unless the two would open different windows."""
    if loans["loan_id"].n_unique() == len(loans):
        return
    dated = loans.select("loan_id", "originated", "first_payment").unique(maintain_order=True)
    if len(twice := dated.filter(pl.col("loan_id").is_duplicated())):
        raise StudyError(
            f"{name}: loan '{twice['loan_id'][0]}' has two records with different dates. Keep one."
        )
