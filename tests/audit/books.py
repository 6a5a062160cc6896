"""Books whose true PDs are known, for the worlds about levels, drift and segments."""

import numpy as np
import polars as pl
from scipy.signal import lfilter
from scipy.special import ndtr, ndtri

PD = {"production": {"kind": "column", "column": "pd"}}
LOGISTIC = {"logistic": {}}


def study(models=PD, period="year", data=None, walk_forward=None, **sections):
    features = [] if models is PD else ["x", "z"]
    return {
        "data": {"format": "table", "date": "date", "observed_until": "2030-12", "features": features}
        | (data or {}),
        "outcome": {"column": "bad", "horizon_months": 12},
        "models": models,
        "walk_forward": {"period": period, "bootstraps": 2} | (walk_forward or {}),
        **sections,
    }


def economy(rng, periods, persistence):
    """A stationary AR(1) series of variance 1."""
    shocks = rng.normal(size=periods)
    shocks[1:] *= np.sqrt(1 - persistence**2)
    return lfilter([1], [1, -persistence], shocks)


def book(seed, periods, each, months=12, rate=0.02, slope=0.45):
    """Loans with a true `pd` whose mean is `rate`. A slope of 0.45 gives an AUC of about 0.77."""
    rng = np.random.default_rng(seed)
    period = np.repeat(np.arange(periods), each)
    x, z, luck = rng.normal(size=(3, len(period)))
    pd = ndtr(ndtri(rate) * np.sqrt(1 + slope**2) + slope * x)
    loans = pl.DataFrame({"period": period, "x": x, "z": z, "luck": ndtr(luck), "pd": pd})
    month = pl.col("period") * months
    return with_risk(loans.with_columns(date=pl.date(2000 + month // 12, month % 12 + 1, 15)), pd)


def with_risk(loans, risk):
    return loans.with_columns(bad=(pl.col("luck") < risk).cast(pl.Int8))


def in_economy(loans, seed, correlation, persistence=0.6, factor=1):
    """Vasicek's model around `factor` times the PD."""
    swings = economy(np.random.default_rng([seed, 1]), loans["period"].max() + 1, persistence)
    threshold = ndtri(np.minimum(factor * loans["pd"].to_numpy(), 1))
    shifted = threshold - np.sqrt(correlation) * swings[loans["period"].to_numpy()]
    return with_risk(loans, ndtr(shifted / np.sqrt(1 - correlation)))


def weakened(loans, kept):
    """The risk follows `x` less, and `z` more, so that AUC falls while the rate stays."""
    line = np.polyfit(loans["x"][:50], ndtri(loans["pd"][:50].to_numpy()), 1)
    driver = loans.select(kept * pl.col("x") + (1 - kept**2).sqrt() * pl.col("z")).to_series().to_numpy()
    return with_risk(loans, ndtr(np.polyval(line, driver)))


def thinned(loans, seed):
    """Every event, and one non-event in ten."""
    is_kept = np.random.default_rng([seed, 2]).random(len(loans)) < 0.1
    return loans.filter((pl.col("bad") == 1) | is_kept).with_columns(weight=10 - 9 * pl.col("bad"))


def seen_again(loans, times=4):
    """Each loan on several quarterly snapshots with one outcome, as when their windows overlap."""
    loans = loans.with_row_index("id").with_columns(pl.col("id").cast(pl.String))
    snapshots = (pl.col("date").dt.offset_by(f"{3 * later}mo").dt.month_end() for later in range(times))
    return pl.concat(loans.with_columns(date=date) for date in snapshots)
