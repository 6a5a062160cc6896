"""How many events a young cohort should have had by now.

Loans are sorted into bands of score. In each band and month on book, the mature cohorts give the events for
each unit of risk on the book, and a young cohort's own risk on the book then gives its expected events. With
an existing probability, each band is rescaled to the level that its mature loans' probabilities stated.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from vintagelab.cohorts.rows import IS_LABELLED
from vintagelab.stats.excess import Excess, unrest_of
from vintagelab.stats.incidence_curve import ratio_or_zero

_MOST_BANDS = 10
_EVENTS_IN_A_BAND = 30
_HIGHEST_PROBABILITY = 0.99
_WEIGHT = pl.col("weight")
_RISK = pl.col("risk")


class Progress(NamedTuple):
    """A young cohort so far, over the loans that have a score."""

    cohort: int
    months: int
    loans: float
    predicted: float
    """The sum of the scores."""
    excess: Excess


@dataclass(frozen=True)
class Tally:
    """Sums by cohort, stratum and month on book."""

    risk: np.ndarray
    events: np.ndarray
    event_squares: np.ndarray

    def of(self, cohorts: np.ndarray | int) -> "Tally":
        return Tally(self.risk[cohorts], self.events[cohorts], self.event_squares[cohorts])

    def pooled(self) -> "Tally":
        return Tally(self.risk.sum(axis=0), self.events.sum(axis=0), self.event_squares.sum(axis=0))


def progress_of_young(
    loans: pl.DataFrame, horizon: int, step: int, is_probability: bool, states_level: bool
) -> Iterator[Progress]:
    """`loans` are those of `read_loans` that were at risk inside the window, and have a score.

    `step` is the months between a loan's reports. `states_level` takes the scores at their word.
    """
    chance = pl.col("score").clip(1e-9, _HIGHEST_PROBABILITY)
    band = _bands(loans, horizon)
    loans = loans.with_columns(
        # Between a quarterly panel's reports nothing shows, so timing depends on the month of the quarter.
        stratum=band * step + pl.col("opens") % step,
        band=band,
        risk=-(-chance).log1p() if is_probability else pl.lit(1.0),
    )
    cohorts = _describe_cohorts(loans)
    tally = _tally(loans, cohorts["cohort"].to_numpy(), (int(band.to_numpy().max()) + 1) * step, horizon)
    is_reference = cohorts["is_reference"].to_numpy()
    mature = tally.of(is_reference)
    pool = mature.pooled()
    level = np.ones(len(pool.risk))
    if states_level:
        level = _stated_over_observed(loans, len(level) // step).repeat(step)
    usual = ratio_or_zero(pool.events, pool.risk)
    is_comparable = pool.risk > 0
    pool_error = _thinning_error(cohorts.filter("is_reference").sum().row(0, named=True), _scale(pool, 1.0))

    for at in np.flatnonzero(cohorts["is_young"].to_numpy()):
        cohort = cohorts.row(int(at), named=True)
        own = tally.of(int(at))
        expected = own.risk * usual * level[:, None]
        total = float(expected.sum())
        each_event = ratio_or_zero(own.risk, pool.risk) * level[:, None]
        if not each_event.any():
            continue
        grain = np.average(each_event, weights=own.risk) * _scale(pool, 1.0)
        if states_level:
            # Only the timing is borrowed, so one more mature event in a band takes from the band's others.
            each_event -= ratio_or_zero(_by_band(expected, step), _by_band(pool.events, step))[:, None]
        scale = _scale(own, cohort["squares"] / cohort["loans"])
        error = (each_event**2 * pool.event_squares).sum() / total**2 if total else 0.0
        error += _thinning_error(cohort, scale) + pool_error
        months = min(cohort["months"], horizon)
        unrest = unrest_of(
            mature.events[:, :, :months].sum(axis=(1, 2)),
            (mature.risk * usual)[:, :, :months].sum(axis=(1, 2)),
            np.array([_scale(mature.of(other), scale) for other in range(len(mature.risk))]),
        )
        excess = Excess(float(own.events[is_comparable].sum()), total, scale, error, unrest, grain)
        yield Progress(cohort["cohort"], months, cohort["loans"], cohort["predicted"], excess)


def _bands(loans: pl.DataFrame, horizon: int) -> pl.Series:
    """Each loan's band. The bands hold about equally many of the mature cohorts' events."""
    events = loans.filter("is_reference", "is_event", pl.col("duration") <= horizon)
    scores = events["score"].to_numpy()
    weights = events["weight"].to_numpy()
    count = min(_MOST_BANDS, int(weights.sum() ** 2 / (weights @ weights)) // _EVENTS_IN_A_BAND)
    shares = np.arange(1, count) / max(count, 1)
    edges = np.unique(np.quantile(scores, shares, weights=weights, method="inverted_cdf"))
    return pl.Series(np.searchsorted(edges[edges < scores.max()], loans["score"].to_numpy()), dtype=pl.Int32)


def _describe_cohorts(loans: pl.DataFrame) -> pl.DataFrame:
    described = loans.group_by("cohort").agg(
        pl.col("is_young", "is_reference").first(),
        months=pl.max("duration"),
        loans=_WEIGHT.sum(),
        squares=(_WEIGHT**2).sum(),
        predicted=(_WEIGHT * pl.col("score")).sum(),
        risk=(_WEIGHT * _RISK).sum(),
        risk_squares=(_WEIGHT * _RISK**2).sum(),
        sampled_squares=((_WEIGHT * _RISK) ** 2).sum(),
    )
    return described.sort("cohort")


def _tally(loans: pl.DataFrame, cohorts: np.ndarray, strata: int, horizon: int) -> Tally:
    row = np.searchsorted(cohorts, loans["cohort"].to_numpy()) * strata + loans["stratum"].to_numpy()
    weight = loans["weight"].to_numpy()
    last = loans["duration"].clip(upper_bound=horizon).to_numpy()
    has_event = (loans["is_event"] & (loans["duration"] <= horizon)).to_numpy()

    def by_month(month: np.ndarray, amount: np.ndarray) -> np.ndarray:
        sums = np.bincount(row * (horizon + 1) + month, amount, len(cohorts) * strata * (horizon + 1))
        return sums.reshape(len(cohorts), strata, horizon + 1)

    risk = weight * loans["risk"].to_numpy()
    net_leaving = by_month(last, risk) - by_month(loans["entry"].to_numpy(), risk)
    on_book = net_leaving[:, :, ::-1].cumsum(axis=2)[:, :, ::-1]
    events = by_month(last, weight * has_event)
    return Tally(on_book[:, :, 1:].clip(0), events[:, :, 1:], by_month(last, weight**2 * has_event)[:, :, 1:])


def _stated_over_observed(loans: pl.DataFrame, bands: int) -> np.ndarray:
    labelled = loans.filter("is_reference", IS_LABELLED)
    band = labelled["band"].to_numpy()
    stated = np.bincount(band, (labelled["weight"] * labelled["score"]).to_numpy(), bands)
    observed = np.bincount(band, (labelled["weight"] * labelled["outcome"]).to_numpy(), bands)
    return ratio_or_zero(stated, observed)


def _by_band(amounts: np.ndarray, step: int) -> np.ndarray:
    """For each stratum, the sum over all of its band's strata and months."""
    return amounts.reshape(len(amounts) // step, -1).sum(axis=1).repeat(step)


def _scale(tally: Tally, without_events: float) -> float:
    events = tally.events.sum()
    return float(tally.event_squares.sum() / events) if events else without_events


def _thinning_error(sums: dict[str, float], scale: float) -> float:
    """The relative variance of the risk on the book, where its loans weigh more than its events do."""
    return max(sums["sampled_squares"] - scale * sums["risk_squares"], 0.0) / sums["risk"] ** 2
