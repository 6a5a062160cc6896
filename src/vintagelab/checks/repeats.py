"""Warns of rows that are copies of others. An obligor's own later snapshot is no copy."""

from collections.abc import Iterator
from functools import cache

import polars as pl

from vintagelab.cohorts.rows import IS_LABELLED
from vintagelab.designs.plan import Selection, Split
from vintagelab.designs.row_files import scan_rows
from vintagelab.designs.sampling import features_identify_rows
from vintagelab.designs.store import Store
from vintagelab.notes import Note, warning

_REPEATED_SHARE = 0.005


def repeated_rows(
    store: Store, sample: pl.DataFrame, splits: list[Split], is_snapshots: bool
) -> Iterator[Note]:
    if not features_identify_rows(sample, list(store.features)):
        return

    @cache
    def fingerprints(years: tuple[int, ...], by_obligor: bool = False) -> pl.DataFrame:
        columns = ("fingerprint", "loan_id") if by_obligor else ("fingerprint",)
        return scan_rows(store.paths(Selection(years)), *columns, keep=IS_LABELLED).collect()

    if splits[0].training.held_out:
        rows = fingerprints(splits[0].training.years, is_snapshots)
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
        if tested[0] in trained or not len(later := fingerprints(tested)):
            continue
        is_repeated = later["fingerprint"].is_in(fingerprints(trained)["fingerprint"].implode())
        repeated = later.filter(is_repeated)
        if is_snapshots and len(repeated):
            repeated = fingerprints(tested, True).filter(is_repeated)
            repeated = repeated.join(fingerprints(trained, True), on=repeated.columns, how="anti")
        shares[trained[-1], tested[0]] = len(repeated) / len(later)
    (vintage, year), share = max(shares.items(), key=lambda entry: entry[1], default=((0, 0), 0))
    if share >= _REPEATED_SHARE:
        text = (
            f"Rows are repeated between training and test: {share:.1%} of {year}'s rows have exactly the "
            f"features of a row from {vintage}. That flatters flexible models."
        )
        yield warning("repeated rows", text)
