"""Tallies pool across periods as if every loan had been kept."""

import numpy as np
import polars as pl
import pytest

from vintagelab.analyses.tallies import design_effect, pool, tally


def test_pooled_variances_and_counts_follow_whole_loans():
    rng = np.random.default_rng(0)
    loan = rng.integers(500, size=2000).astype(np.uint64)
    rows = pl.DataFrame(
        {
            "loan": loan,
            "period": rng.integers(4, size=2000),
            "weight": rng.uniform(1, 3, 2000),
            "outcome": (loan % 9 == 0).astype(int),
            "error": rng.normal(size=500)[loan],
        }
    )
    tallies = tally(rows, ["period"], ["error"], [], loans_recur=True, keeps_ids=True)
    pooled = pool(tallies.with_columns(book=1), ["book"]).row(0, named=True)
    by_loan = np.bincount(loan.astype(int), rows["weight"] * rows["error"])
    assert pooled["error_variance"] == pytest.approx(np.sum(by_loan**2))
    assert pooled["sampled_loans"] == rows["loan"].n_unique()
    assert pooled["event_loans"] == rows.filter(outcome=1)["loan"].n_unique()


def test_separate_unweighted_loans_have_a_design_effect_of_one():
    rows = pl.DataFrame({"loan": range(6), "period": [1, 1, 1, 2, 2, 2], "outcome": [1, 0, 0, 0, 0, 0]})
    rows = rows.with_columns(weight=1.0, error=pl.col("outcome") - 0.1)
    tallies = tally(rows, ["period"], ["error"], [], loans_recur=False).with_columns(book=1)
    assert tallies.select(design_effect("error", ["book"])).to_series().to_list() == pytest.approx([1, 1])
