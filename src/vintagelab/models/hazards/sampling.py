"""Samples loan-months, a vintage at a time, so that memory follows the sample.

Each vintage, calendar month and kind of loan-month is sampled apart, and its weights sum to its true total.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from vintagelab.designs.lives import Lives
from vintagelab.designs.vintage import Vintage, vintages
from vintagelab.models.hazards.arrears import MONTHS_REMEMBERED
from vintagelab.models.hazards.exits import CAUSES, TRANSFER
from vintagelab.models.hazards.motion import Motion
from vintagelab.sources.macro.economy import Economy

STAYS = -1
_QUIET = "quiet"
_UNSETTLED_MONTHS = 6
"""Exits crowd into the months after arrears and after a fixed rate, so more of those are sampled."""
_FEWEST_ROWS = 10
_NEVER = 1 << 20
_OVERDUE_MONTHS = 13


@dataclass(frozen=True)
class Outline:
    """What a forecast needs of a sample."""

    as_of: int
    step: int
    """The months between a loan's reports."""
    keeps_transfers: bool
    """Whether the book holds on to a loan that transfers."""
    motion: Motion
    overdue: np.ndarray
    """Each cause's chance in the month of maturity, and in each month after it."""
    example: pl.DataFrame
    """One row of features."""


@dataclass(frozen=True)
class Sample:
    """Loan-months before maturity, as known at the end of the as-of month."""

    outline: Outline
    x: pl.DataFrame
    cause: np.ndarray
    """The place in `CAUSES` of how the month ended, or `STAYS`."""
    month: np.ndarray
    loan: np.ndarray
    weight: np.ndarray
    loan_weight: np.ndarray
    """The data's own part of the weight."""
    arrears: np.ndarray | None
    """A column for each of the months before, the latest first."""


def sample_months(lives: Lives, as_of: int, motion: Motion, economy: Economy, size: int, seed: int) -> Sample:
    """About `size` quiet months, and up to a quarter as many of each other kind."""
    counts: Counter[str] = Counter()
    overdue = np.zeros((len(CAUSES) + 1, _OVERDUE_MONTHS))
    for vintage in vintages(lives, as_of):
        overdue += _count_overdue(vintage.loans)
        for kind, _, members in _strata(motion.started(vintage.loans)):
            counts[kind] += len(members)
    if not counts[_QUIET]:
        raise ValueError("no loan had been at risk for a month by then")
    shares = {kind: (size if kind == _QUIET else size / 4) / count for kind, count in counts.items()}
    parts = []
    arrears = []
    for vintage in vintages(lives, as_of):
        rows = _draw(motion.started(vintage.loans), shares, np.random.default_rng([seed, vintage.year]))
        if len(rows):
            parts.append(_described(rows, vintage, motion, economy))
            if lives.is_monthly:
                arrears.append([vintage.arrears(rows, back + 1) for back in range(MONTHS_REMEMBERED)])
    rows = pl.concat(parts)
    x = rows["x"].struct.unnest()
    return Sample(
        Outline(as_of, lives.step, lives.through_transfers, motion, _overdue_chances(overdue), x.head(1)),
        x,
        cause=rows["ending"].to_numpy(),
        month=rows["month"].to_numpy(),
        loan=rows.select("year", "place").to_struct().rank("dense").cast(pl.Int64).to_numpy() - 1,
        weight=rows["stands_for"].to_numpy(),
        loan_weight=rows["weight"].to_numpy(),
        arrears=np.hstack(arrears).T if arrears else None,
    )


def _strata(loans: pl.DataFrame) -> Iterator[tuple[str, int, np.ndarray]]:
    """Each kind of loan-month in each calendar month, and the rows of its loans."""
    if loans.is_empty():
        return
    dates = ("enters", "last", "matures", "first_late", "last_late", "fix_ends")
    enters, last, matures, first_late, last_late, fix_ends = (
        loans[name].fill_null(_NEVER).to_numpy() for name in dates
    )
    ending = _endings(loans)
    renewals = loans.select("renewals").with_row_index().explode("renewals").drop_nulls()
    renewing, renewed = (column.to_numpy() for column in renewals)
    for month in range(enters.min(), last.max() + 1):
        at_risk = np.flatnonzero((enters <= month) & (month <= last) & (month < matures))
        endings = np.where(last[at_risk] == month, ending[at_risk], STAYS)
        endings[np.isin(at_risk, renewing[renewed == month])] = TRANSFER
        is_troubled = (first_late[at_risk] < month) & (month <= last_late[at_risk] + _UNSETTLED_MONTHS)
        kinds = {cause: endings == place for place, cause in enumerate(CAUSES)}
        is_reverting = (fix_ends[at_risk] <= month) & (month <= fix_ends[at_risk] + _UNSETTLED_MONTHS)
        kinds["troubled"] = (endings == STAYS) & is_troubled
        kinds["reverting"] = (endings == STAYS) & ~is_troubled & is_reverting
        kinds[_QUIET] = (endings == STAYS) & ~is_troubled & ~is_reverting
        yield from ((kind, month, at_risk[mask]) for kind, mask in kinds.items() if mask.any())


def _endings(loans: pl.DataFrame) -> np.ndarray:
    places = {cause: place for place, cause in enumerate(CAUSES)}
    return loans["cause"].replace_strict(places, default=STAYS, return_dtype=pl.Int8).to_numpy()


def _draw(loans: pl.DataFrame, shares: dict[str, float], rng: np.random.Generator) -> pl.DataFrame:
    weights = loans["weight"].to_numpy()
    drawn = []
    for kind, month, rows in _strata(loans):
        count = min(len(rows), max(_FEWEST_ROWS, round(shares[kind] * len(rows))))
        picks = rows[((np.arange(count) + rng.random()) * len(rows) / count).astype(int)]
        stands_for = weights[picks] * (weights[rows].sum() / weights[picks].sum())
        ending = CAUSES.index(kind) if kind in CAUSES else STAYS
        drawn.append((picks, np.full(count, month, np.int32), np.full(count, ending, np.int8), stands_for))
    if not drawn:
        return loans.clear()
    place, month_of, ending_of, weight = map(np.concatenate, zip(*drawn, strict=True))
    return loans[place].with_columns(place=place, month=month_of, ending=ending_of, stands_for=weight)


def _described(rows: pl.DataFrame, vintage: Vintage, motion: Motion, economy: Economy) -> pl.DataFrame:
    rows = motion.started(vintage.products(vintage.before(rows), motion.fix))
    if not vintage.lives.is_monthly and motion.fix:
        last_month = pl.max_horizontal(pl.col("month") - 1, "opens")
        rows = rows.with_columns(motion.reverted(rows.with_columns(month=last_month), economy)["rate"])
    x = motion.frame(rows, motion.moving(rows, economy))
    return rows.select("place", "month", "ending", "stands_for", "weight", year=vintage.year, x=x.to_struct())


def _count_overdue(loans: pl.DataFrame) -> np.ndarray:
    """Exits by each cause, then loans at risk, by months since maturity. The last column pools the rest."""
    loans = loans.filter(
        pl.col("last") >= pl.max_horizontal("matures", "enters"), pl.col("matures").is_not_null()
    )
    first = (loans["enters"] - loans["matures"]).to_numpy()
    last = (loans["last"] - loans["matures"]).to_numpy()
    weight = loans["weight"].to_numpy()
    pooled = _OVERDUE_MONTHS - 1
    ending = _endings(loans)
    exits = [
        np.bincount(last.clip(max=pooled), weight * (ending == place), _OVERDUE_MONTHS)
        for place in range(len(CAUSES))
    ]
    at_risk = [weight @ ((first <= month) & (month <= last)) for month in range(pooled)]
    at_risk.append(weight @ (last - first.clip(pooled) + 1).clip(0))
    return np.array([*exits, at_risk])


def _overdue_chances(counts: np.ndarray) -> np.ndarray:
    """One imagined loan that matures is added to each month, so that with no history every loan does."""
    exits = counts[:-1].copy()
    exits[CAUSES.index("maturity")] += 1
    return exits / (counts[-1] + 1)
