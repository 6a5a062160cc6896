"""Looks up many loan-months in the spells at once.

A loan's number and a month make one sortable key, so each look-up is a binary search and no row is ever
joined to all of its loan's spells.
"""

import numpy as np
import polars as pl

MONTHS_PER_LOAN = 1 << 16
"""More than the number of any month."""


def key_of_month(loan: pl.Series, month: pl.Series) -> np.ndarray:
    return loan.to_numpy().astype(np.int64) * MONTHS_PER_LOAN + month.fill_null(0).to_numpy()


def next_spell(spells: pl.DataFrame, loan: pl.Series, since: pl.Series, *columns: str) -> pl.DataFrame:
    """For each loan and month, these columns of its first spell that ends then or later; null if none does.

    `spells` are sorted by `loan` and `start`, and do not overlap.
    """
    found = np.searchsorted(key_of_month(spells["loan"], spells["end"]), key_of_month(loan, since))
    owners = np.append(spells["loan"].to_numpy(), -1)
    places = pl.Series(found, dtype=pl.UInt32).set(pl.Series(owners[found] != loan.to_numpy()), None)
    return spells.select(pl.col(columns).gather(places))


def months_covered(spells: pl.DataFrame, loan: pl.Series, month: pl.Series, span: int) -> np.ndarray:
    """How many of the `span` months up to and including each month lie in one of the loan's spells."""
    if spells.is_empty():
        return np.zeros(len(loan))
    before = key_of_month(spells["loan"], spells["start"] - 1)
    ends = key_of_month(spells["loan"], spells["end"])
    total = np.cumsum(ends - before)
    # The running count of months rises by one a month inside a spell, and is flat between spells.
    corners = np.column_stack([before, ends]).ravel()
    counts = np.column_stack([total - (ends - before), total]).ravel()
    keys = key_of_month(loan, month)
    return np.interp(keys, corners, counts) - np.interp(keys - span, corners, counts)
