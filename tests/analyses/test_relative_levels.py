"""Grades of books so large that any slip in the allowance for an economy would show."""

import numpy as np
import polars as pl
import pytest
from scipy.special import ndtr, ndtri

from vintagelab.analyses.relative_levels import judge_parts

PDS = np.array([0.001, 0.003, 0.008, 0.02, 0.05, 0.1, 0.2])
LOANS = np.array([100, 200, 250, 200, 130, 80, 40]) * 1000


def finds_a_wrong_grade(seed, true_pds, correlation):
    rng = np.random.default_rng(seed)
    years = []
    for year in range(2000, 2005):
        rates = ndtr((ndtri(true_pds) - np.sqrt(correlation) * rng.normal()) / np.sqrt(1 - correlation))
        events = rng.binomial(LOANS, rates)
        counts = {"loans": LOANS, "sampled_loans": LOANS, "events": events, "event_loans": events}
        year = pl.DataFrame(counts | {"expected": LOANS * PDS}).cast(pl.Float64).with_columns(period=year)
        years.append(year.with_row_index("grade"))
    tallies = pl.concat(years).cast({"period": pl.String})
    tallies = tallies.with_columns(gap=0, model=pl.lit("pd"), level_variance=1.0, level_plain=1.0)
    return "yes" in judge_parts(tallies, ("gap", "model"), "grade", 1.5, [])["answer"]


@pytest.mark.parametrize("bias", [0.5, 2])
def test_a_shared_bias_in_an_economy_makes_no_grade_wrong(bias):
    assert sum(finds_a_wrong_grade(seed, bias * PDS, 0.15) for seed in range(100)) <= 7


def test_one_wrong_grade_is_still_found_there():
    true_pds = 2 * PDS * [1, 1, 2, 1, 1, 1, 1]
    assert sum(finds_a_wrong_grade(seed, true_pds, 0.15) for seed in range(10)) >= 9
