"""Histories that go on after a transfer, as they do where a lender keeps the account on its new product."""

import polars as pl

from vintagelab.sources.spells import Exit

_IS_TRANSFER = pl.col("exit") == Exit.TRANSFER


def find_renewals(spells: pl.DataFrame) -> pl.DataFrame:
    """Each transfer's `loan_id` and `month`, and the next month in which its loan was open, `resumed`.

    A code that is repeated month after month is one transfer.
    """
    spells = (
        spells.filter(_IS_TRANSFER.any().over("loan"))
        .unique(["loan", "start", "exit"])
        .sort("loan", "start", "exit")
    )
    resumed = pl.when(pl.col("exit") == Exit.OPEN).then("start").shift(-1).backward_fill().over("loan")
    is_first = _IS_TRANSFER & ~_IS_TRANSFER.shift(fill_value=False).over("loan")
    return spells.with_columns(resumed=resumed).filter(is_first).select("loan_id", "resumed", month="start")


def kept_open(spells: pl.DataFrame) -> pl.DataFrame:
    """The spells of the loans that ever transfer, with no transfer among their exits."""
    return spells.filter(_IS_TRANSFER.any().over("loan")).with_columns(
        exit=pl.col("exit").replace(int(Exit.TRANSFER), int(Exit.OPEN)),
        exit_month=pl.when(~_IS_TRANSFER).then("exit_month"),
    )
