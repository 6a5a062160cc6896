"""Predicts one vintage's exits from origination, and sets them against what happened."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from vintagelab.analyses.hazards.fitting import load, load_hazards, save
from vintagelab.checks.series import leaves_range
from vintagelab.designs.lives import Lives
from vintagelab.designs.vintage import Vintage
from vintagelab.engine.threads import one_thread
from vintagelab.models.hazards.competing import Hazards
from vintagelab.models.hazards.exits import CAUSES
from vintagelab.models.hazards.learning_motion import Products, learn_motion
from vintagelab.models.hazards.projection import incidence
from vintagelab.sources.macro.economy import Economy
from vintagelab.stats.censoring import (
    Durations,
    brier_score,
    censored_auc,
    still_followed,
)
from vintagelab.stats.incidence_curve import Lives as Groups
from vintagelab.stats.incidence_curve import incidence_curve
from vintagelab.tables import save_tables, table

_REPORTED = ("default", "prepayment", "transfer")
_LEAST_FOLLOWED = 0.05
"""A horizon is observed once this share of the vintage could have reached it."""


def write_market(folder: Path, lives: Lives, last_month: int, products: Products) -> None:
    """The rate on the book's new loans in every month, which each later loan knew when it was made."""
    motion, _ = learn_motion(lives, last_month, Economy(), products)
    save(folder / "market.pickle", Economy(motion.stand_ins).in_role("market_rate"))


def write_incidence(
    folder: Path,
    fit: tuple[Path, dict[str, Path]],
    market: Path,
    lives: Lives,
    economy: Economy,
    vintage: int,
    last_month: int,
    horizons: tuple[int, ...],
    oldest: float,
    ranges: dict[str, tuple[float, float]],
) -> dict[str, Any]:
    loans = Vintage(lives, vintage, last_month).loans.filter(pl.col("last") >= pl.col("enters"))
    if loans.is_empty():
        return {"beyond": []}
    hazards = _with_market(load_hazards(*fit), market)
    new = loans.with_columns(
        month="opens",
        frozen_at="originated",
        balance=pl.col("lent").fill_null(np.nan),
        rate=pl.col("first_rate").fill_null(np.nan),
    )
    rows = []
    with one_thread():
        for months, chances in enumerate(incidence(new, hazards, economy, max(horizons)), 1):
            if months in horizons:
                rows += [row | {"is_extrapolated": months > oldest} for row in _judge(loans, chances, months)]
    save_tables(folder, {"lifetime": table(rows).sort("cause", maintain_order=True)})
    at_start = hazards.motion.moving(hazards.motion.started(new), economy)
    return {"beyond": [name for name, limits in ranges.items() if leaves_range(at_start[name], *limits)]}


def _with_market(hazards: Hazards, market: Path) -> Hazards:
    stand_ins = tuple(
        load(market / "market.pickle") if series.spec.role == "market_rate" else series
        for series in hazards.motion.stand_ins
    )
    return replace(hazards, motion=replace(hazards.motion, stand_ins=stand_ins))


def _judge(loans: pl.DataFrame, chances: np.ndarray, months: int) -> Iterator[dict[str, Any]]:
    has_left = loans["cause"].is_not_null().to_numpy()
    # An exit before the first payment counts in the first month.
    duration = np.maximum((loans["last"] - loans["opens"] + 1).to_numpy(), has_left)
    weight = loans["weight"].to_numpy()
    for cause in _REPORTED:
        predicted = chances[CAUSES.index(cause)]
        is_event = loans["cause"].eq_missing(cause).to_numpy()
        if cause != "default" and not (predicted.any() or is_event.any()):
            continue
        row = {
            "cause": cause,
            "months": months,
            "predicted": np.average(predicted, weights=weight),
            "loans": len(loans),
        }
        seen = Durations(duration, is_event, has_left, weight)
        if still_followed(seen, months)[-1] >= _LEAST_FOLLOWED:
            row |= _observed(seen, months)
            row["auc"] = censored_auc(seen, predicted, months)
            row["brier"] = brier_score(seen, predicted, months)
            row["events"] = int((is_event & (duration <= months)).sum())
        yield row


def _observed(seen: Durations, months: int) -> dict[str, float]:
    alike = pl.DataFrame(seen._asdict()).group_by("duration", "is_event", "has_left", maintain_order=True)
    groups = alike.agg(pl.sum("weight"), squares=(pl.col("weight") ** 2).sum())
    curve = incidence_curve(Groups(np.zeros(len(groups)), *(column.to_numpy() for column in groups)))
    at = min(months, len(curve.rate)) - 1
    return {"observed": curve.rate[at], "low": curve.low[at], "high": curve.high[at]}
