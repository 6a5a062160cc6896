"""Warns of rows that are copies of others. An obligor's own later snapshot is no copy."""

from collections.abc import Iterator
from functools import cache

import numpy as np
import polars as pl

from vintagelab.designs.plan import Selection, Split
from vintagelab.designs.row_files import scan_rows
from vintagelab.designs.sampling import features_identify_rows
from vintagelab.designs.store import Store
from vintagelab.notes import Note, warning

_REPEATED_SHARE = 0.005
_IS_LABELLED = pl.col("outcome").is_not_null()


def repeated_rows(
    store: Store, sample: pl.DataFrame, splits: list[Split], is_snapshots: bool
) -> Iterator[Note]:
    if not features_identify_rows(sample, list(store.features)):
        return

    def scan(years: tuple[int, ...], *columns: str) -> pl.DataFrame:
        return scan_rows(store.paths(Selection(years)), "fingerprint", *columns, keep=_IS_LABELLED).collect()

    @cache
    def fingerprints(years: tuple[int, ...]) -> pl.DataFrame:
        return scan(years, "loan_id").with_columns(pl.col("loan_id").hash()) if is_snapshots else scan(years)

    @cache
    def in_order(years: tuple[int, ...]) -> np.ndarray:
        return np.sort(scan(years)["fingerprint"].to_numpy())

    if splits[0].training.held_out:
        rows = fingerprints(splits[0].training.years)
        rows = rows.unique() if is_snapshots else rows
        if (copies := len(rows) - rows["fingerprint"].n_unique()) >= _REPEATED_SHARE * len(rows):
            effect = "Repeated rows are kept on one side of each split, but they count twice."
            if store.loans_recur:
                effect = (
                    "Those of different ids can fall on both sides of a split, which flatters flexible "
                    "models."
                )
            yield warning(
                "repeated rows", f"{copies:,} rows repeat an earlier row's features exactly. {effect}"
            )
        return
    shares = {}
    pairs = ((split.training.years, test.rows.years) for split in splits for test in split.tests)
    for trained, tested in dict.fromkeys(pairs):
        if tested[0] in trained or not len(later := in_order(tested)):
            continue
        repeated = _among(later, in_order(trained))
        copies = len(repeated)
        if is_snapshots and copies:
            rows = fingerprints(tested).filter(pl.col("fingerprint").is_in(pl.Series(repeated).implode()))
            copies = len(rows.join(fingerprints(trained), on=rows.columns, how="anti"))
        shares[trained[-1], tested[0]] = copies / len(later)
    (vintage, year), share = max(shares.items(), key=lambda entry: entry[1], default=((0, 0), 0))
    if share >= _REPEATED_SHARE:
        text = (
            f"Rows are repeated between training and test: {share:.1%} of {year}'s rows have exactly the "
            f"features of a row from {vintage}. That flatters flexible models."
        )
        yield warning("repeated rows", text)


def _among(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Both are sorted."""
    if not len(others):
        return others
    return values[others.take(others.searchsorted(values), mode="clip") == values]
