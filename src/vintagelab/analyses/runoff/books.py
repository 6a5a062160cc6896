"""The jobs that find the live book, its baseline forecast, and what became of it."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from vintagelab.cohorts.schedule import amortised
from vintagelab.designs.lives import Lives
from vintagelab.designs.vintage import Vintage, vintages
from vintagelab.models.hazards.exits import CAUSES, EXITS, MEASURES, TRANSFER
from vintagelab.models.hazards.grouping import GROUPED_BY, grouped

_FLAT_MONTHS = 12
_LOANS_AT_ONCE = 20_000
_MOST_LOST = 0.01
"""Where a larger share of the book has dropped out of the data with no exit, what happened is unknown."""


def scan_book(folder: Path) -> pl.LazyFrame:
    return pl.scan_parquet(sorted((folder / "book").iterdir()), glob=False)


def write_book(
    folder: Path, lives: Lives, as_of: int, horizon: int, fix: str | None, seed: int
) -> dict[str, Any]:
    (folder / "book").mkdir()
    recent = np.zeros(len(CAUSES) + 1)
    scheduled = np.zeros((2, horizon + 1))
    for vintage in vintages(lives, as_of):
        recent += _recent_exits(vintage.loans, as_of)
        if len(book := vintage.live()):
            book = vintage.products(book, fix).drop("renewals")
            book.write_parquet(folder / "book" / f"{vintage.year}.parquet", compression="lz4")
            scheduled += _scheduled(book, horizon)
    if not any((folder / "book").iterdir()):
        return {"rows": 0}
    book = scan_book(folder).select(*GROUPED_BY, "term").collect()
    counts = grouped(book, np.random.default_rng(seed))
    groups = scan_book(folder).with_columns(count=counts).filter(pl.col("count") > 0)
    groups.sink_parquet(folder / "groups.parquet")
    rates = recent[:-1] / max(recent[-1], 1e-12)
    np.save(folder / "flat.npy", _flat(scheduled, rates, lives.through_transfers))
    weight = pl.col("weight")
    return book.select(
        rows=pl.len(),
        loans=weight.sum(),
        balance=pl.when(pl.col("balance").is_not_nan().any()).then(scheduled[1, 0]),
        in_arrears=weight.filter(pl.col("arrears") > 0).sum() if lives.is_monthly else None,
        without_balance=pl.col("balance").is_nan().sum(),
        without_term=pl.col("term").null_count(),
        without_rate=pl.col("rate").is_nan().sum(),
        keeps_transfers=lives.through_transfers,
        is_grouped=bool((counts != 1).any()),
    ).row(0, named=True)


def _recent_exits(loans: pl.DataFrame, as_of: int) -> np.ndarray:
    """The last twelve months' exits by each cause, and then their loan-months, all before maturity."""
    first = pl.max_horizontal(pl.col("seen") + 1, as_of - _FLAT_MONTHS + 1)
    last = pl.min_horizontal("last", pl.col("matures") - 1)
    loans = loans.with_columns(months=last - first + 1).filter(pl.col("months") > 0)
    exits = [loans.filter(pl.col("last") == last, cause=cause)["weight"].sum() for cause in CAUSES]
    exits[TRANSFER] += _renewals(loans).filter(pl.col("renewals") > as_of - _FLAT_MONTHS)["weight"].sum()  # type: ignore[operator]
    return np.array([*exits, loans["weight"].dot(loans["months"])], float)


def _renewals(loans: pl.DataFrame) -> pl.DataFrame:
    return loans.select("weight", "renewals").explode("renewals").drop_nulls()


def _scheduled(book: pl.DataFrame, horizon: int) -> np.ndarray:
    """The loans and the balance, now and after each month, if none were to leave before it matures."""
    weight = book["weight"].to_numpy()
    balance = np.nan_to_num(book["balance"].to_numpy()) * weight
    left = (book["matures"] - book["month"] + 1).clip(1).to_numpy()
    rate = book["rate"].to_numpy()
    months = range(horizon + 1)
    return np.array(
        [(weight @ ~(left <= paid), amortised(balance, rate, left, paid).sum()) for paid in months]
    ).T


def _flat(scheduled: np.ndarray, rates: np.ndarray, keeps_transfers: bool) -> np.ndarray:
    """Every exit at a constant monthly rate, until each loan matures."""
    loans, balance = scheduled
    staying = (1 - rates.sum() + keeps_transfers * rates[TRANSFER]) ** np.arange(len(loans))
    monthly = np.outer(rates, loans[1:] * staying[:-1])
    monthly[CAUSES.index("maturity")] -= np.diff(loans) * staying[:-1]
    measures = np.full((len(MEASURES), len(loans) - 1), np.nan)
    measures[: 2 + len(EXITS)] = [(loans * staying)[1:], (balance * staying)[1:], *monthly.cumsum(axis=1)]
    return measures


def write_actuals(
    folder: Path, lives: Lives, book: Path, as_of: int, horizon: int, last_month: int
) -> dict[str, Any]:
    """Each of `MEASURES` by month, and NaN where the data cannot tell."""
    followed = min(horizon, last_month - as_of)
    totals = np.zeros((len(EXITS) + 4, followed))
    for path in sorted((book / "book").iterdir()) if followed else ():
        live = pl.read_parquet(path, columns=["loan"], glob=False)
        totals += _what_happened(Vintage(lives, int(path.stem), last_month), live, as_of, followed)
    *known, lost, everyone = totals
    is_told = lost <= _MOST_LOST * everyone
    actuals = np.full((len(MEASURES), horizon), np.nan)
    actuals[: len(known), :followed] = np.where(is_told, known, np.nan)
    np.save(folder / "actuals.npy", actuals)
    return {"followed": int(is_told.sum()), "is_cut_short": not is_told.all()}


def _what_happened(vintage: Vintage, live: pl.DataFrame, as_of: int, followed: int) -> np.ndarray:
    """By month: loans, balance, each of `EXITS`, the loans that the data lost, and the whole book."""
    loans = vintage.loans.drop("x").join(live, on="loan", how="semi", maintain_order="left")
    weight = loans["weight"].to_numpy()
    ends = (loans["last"] - as_of + loans["cause"].is_null()).to_numpy().clip(1, followed + 1)

    exits = [
        _running_count(ends, weight * loans["cause"].eq_missing(cause).to_numpy(), followed)
        for cause in (*CAUSES, None)
    ]
    renewals = _renewals(loans).filter(pl.col("renewals") > as_of)
    exits[TRANSFER] += _running_count(
        (renewals["renewals"] - as_of).to_numpy(), renewals["weight"].to_numpy(), followed
    )
    staying = loans.drop("renewals").with_columns(month=pl.int_ranges(1, pl.Series(ends)))
    remaining = sum(
        _remaining(vintage, part, as_of, followed) for part in staying.iter_slices(_LOANS_AT_ONCE)
    )
    return np.vstack([remaining, *exits, np.full(followed, weight.sum())])


def _running_count(month: np.ndarray, weight: np.ndarray, followed: int) -> np.ndarray:
    return np.bincount(month, weight, followed + 1)[1 : followed + 1].cumsum(dtype=float)


def _remaining(vintage: Vintage, loans: pl.DataFrame, as_of: int, followed: int) -> np.ndarray:
    """Loans and balance by month. Each loan's `month` lists those at whose end it was still live."""
    rows = loans.explode("month").drop_nulls("month")
    owed = vintage.before(rows.with_columns(pl.col("month") + as_of + 1))["balance"].fill_nan(0)
    sizes = (rows["weight"], rows["weight"] * owed)
    return np.array([np.bincount(rows["month"] - 1, size, followed) for size in sizes])
