"""The expectation and the paths, against a slow twin that lives each loan's months one at a time."""

import math
import random
from functools import cache

import numpy as np
import polars as pl
import pytest

from vintagelab.models.hazards.competing import Draws
from vintagelab.models.hazards.exits import MEASURES
from vintagelab.models.hazards.grouping import band, grouped
from vintagelab.models.hazards.motion import AGE, Motion
from vintagelab.models.hazards.paths import simulate
from vintagelab.models.hazards.projection import expect
from vintagelab.sources.macro.economy import Economy
from vintagelab.sources.macro.series import NATIONAL, Series
from vintagelab.study.macro import Macro

HORIZON, LOANS, PATHS = 12, 90, 400
MARKET, VARIABLE, NEW_FIX, SHOCK = 4.0, 7.5, 5, 0.3
ECONOMY = Economy(
    tuple(
        Series(role, Macro(role=role), (NATIONAL,), -99, np.array([[rate]]), holds=True)
        for role, rate in (("market_rate", MARKET), ("variable_rate", VARIABLE))
    )
)


def odds(age, incentive, fix_left, shock):
    return 0.002 * age * shock, 0.01 * 1.5**incentive * shock, 0.005 + 0.4 * (fix_left == 0)


class KnownHazards:
    """Stands in for fitted hazards, with one shock for the whole of each path."""

    motion = Motion(economic=("rate_incentive",), fix="fix", new_fix_months=NEW_FIX)

    def __init__(self, keeps_transfers):
        self.keeps_transfers = keeps_transfers

    def primed(self, loans):
        return self.motion.started(loans)

    def draw(self, horizon, paths, rng):
        return Draws(None, np.exp(rng.normal(0, SHOCK, paths)))

    def chances(self, loans, economy, draws=None):
        moving = self.motion.moving(loans, economy)
        features = (moving[name][:, None] for name in (AGE, "rate_incentive", "fix"))
        each = np.array(np.broadcast_arrays(*odds(*features, draws.shocks if draws else 1), 0, 0))
        chances = each / (1 + each.sum(axis=0))
        chances[:, (loans["month"] >= loans["matures"]).to_numpy()] = np.eye(5)[3][:, None, None]
        return chances


def book(size=LOANS):
    rng = np.random.default_rng(1)
    loans = {
        "opens": -rng.integers(0, 20, size),
        "matures": rng.integers(6, 60, size),
        "balance": rng.lognormal(5, 0.7, size),
        "rate": rng.uniform(3, 6, size),
        "fix": rng.integers(1, 10, size).astype(float),
    }
    return pl.DataFrame(loans).with_columns(
        month=1, seen=0, term=60, weight=1.0, arrears=-1, x=pl.struct("fix")
    )


def live_one(loan, shock, rng, keeps_transfers):
    """One loan's part in each of the final measures."""
    balance, rate, fix_ends = loan["balance"], loan["rate"], loan["fix"]
    counts = dict.fromkeys(MEASURES, 0.0)
    is_new = False
    for month in range(1, HORIZON + 1):
        each = odds(month - loan["opens"] + 1, rate - MARKET, fix_ends - month, shock)
        happened = rng.choices(["defaults", "prepayments", "transfers", None], [*each, 1])[0]
        happened = "maturities" if month == loan["matures"] else happened
        if happened and (keeps_transfers or not is_new):
            counts[happened] += 1
        if happened not in (None, "transfers"):
            return list(counts.values())
        rate = VARIABLE if month > fix_ends else rate
        interest = rate / 1200
        payment = balance * interest / (1 - (1 + interest) ** (month - loan["matures"] - 1))
        balance = balance * (1 + interest) - payment
        if happened:
            is_new, rate, fix_ends = True, MARKET, month + NEW_FIX
    if keeps_transfers or not is_new:
        counts |= {"loans": 1, "balance": balance}
    return list((counts | {"transferred_loans": is_new, "transferred_balance": is_new * balance}).values())


@cache
def twin(shock, keeps_transfers):
    rng = random.Random(0)
    loans = book().to_dicts()
    shocks = [math.exp(rng.gauss(0, shock)) for _ in range(PATHS)]
    return np.array(
        [np.sum([live_one(loan, one, rng, keeps_transfers) for loan in loans], axis=0) for one in shocks]
    ).T


@pytest.mark.parametrize("keeps_transfers", [False, True])
def test_the_expectation_is_the_twins_mean(keeps_transfers):
    slow = twin(0, keeps_transfers)
    expected = expect(book(), KnownHazards(keeps_transfers), ECONOMY, HORIZON, [0])[:, -1]
    assert (np.abs(expected - slow.mean(axis=1)) <= 3.5 * slow.std(axis=1) / PATHS**0.5).all()


def test_the_paths_have_the_twins_mean_and_spread():
    slow = twin(SHOCK, False)
    fast = simulate(book().with_columns(count=1), KnownHazards(False), ECONOMY, HORIZON, PATHS, [0])[:, -1]
    assert (np.abs(fast.mean(axis=1) - slow.mean(axis=1)) <= 5 * slow.std(axis=1) / PATHS**0.5).all()
    assert fast.std(axis=1)[:7] == pytest.approx(slow.std(axis=1)[:7], rel=0.15)


def test_a_grouped_book_has_the_whole_books_band():
    loans = book(3000)
    hazards = KnownHazards(False)
    expected = expect(loans, hazards, ECONOMY, HORIZON, [0])
    widths = []
    for groups in (3000, 300):
        counted = loans.with_columns(count=grouped(loans, np.random.default_rng(0), groups)).filter(
            pl.col("count") > 0
        )
        low, high = band(simulate(counted, hazards, ECONOMY, HORIZON, 150, [0]), expected, groups < 3000)
        widths.append((high - low)[:5, -1])
    assert len(counted) < 450
    assert widths[1] == pytest.approx(widths[0], rel=0.15)


def test_every_loan_is_accounted_for_in_every_path():
    paths = simulate(book().with_columns(count=3), KnownHazards(False), ECONOMY, HORIZON, 20, [0])
    assert (paths[0] + paths[2:7].sum(axis=0) == 3 * LOANS).all()
