"""The monthly process: arrears, cure, prepayment, transfer and liquidation."""

from typing import NamedTuple

import numpy as np
import polars as pl

from vintagelab.sources.simulator import economy, forbearance
from vintagelab.study.monthly_data import Book

PREPAID = 1
SHORT_SALE = 3
REPOSSESSION = 9
REPURCHASE = 96
TRANSFER = 50
DEFAULT_STATUS = 6
_STAY = 0.15
_REPURCHASE_RATE = 0.00005


def expit(log_odds: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-log_odds))


class Chances(NamedTuple):
    """One month's probabilities for each loan."""

    prepay: np.ndarray
    transfer: np.ndarray
    repurchase: np.ndarray
    miss: np.ndarray
    recovery: np.ndarray
    """Log-odds of catching up, before the depth of the arrears is counted."""

    @property
    def leave(self) -> np.ndarray:
        return self.prepay + self.transfer + self.repurchase

    def cure(self, status: np.ndarray | int) -> np.ndarray:
        depth = np.interp(status, [1, 2, 3, 6, 24], [0.5, -0.7, -1.5, -2.7, -4])
        return expit(self.recovery + depth)


def chances(loan: dict[str, np.ndarray], month: int, book: Book) -> Chances:
    age = month - loan["first_payment"] + 1
    growth = loan["bubble"] * (economy.log_house_price(month) - loan["price_then"])
    equity = 1 - loan["cltv"] / 100 * np.exp(-growth)
    underwater = 0.0 if book.risk == "linear" else np.clip(0.05 - equity, 0, 0.5)
    seasoning = np.minimum(age, 18) / 18
    miss = expit(-6.9 + loan["proneness"] + 0.8 * seasoning + 0.35 * economy.stress(month) + 3 * underwater)
    recovery = -0.35 * loan["proneness"] + 1.2 * (equity - 0.3) - 0.3 * economy.stress(month)
    incentive = np.clip(loan["rate"] - economy.market_rate(month), -1, 2)
    prepay = expit(-5.6 + 0.9 * seasoning + 0.95 * incentive - 0.15 * loan["proneness"] - 5 * underwater)
    transfer = np.zeros_like(prepay)
    if book.transfers:
        past_fix = age - loan["fixed_months"]
        rush = np.where(past_fix >= 0, np.exp(-np.abs(past_fix) / 3), 0)
        prepay = np.where(past_fix < 0, 0.4, 1) * prepay + 0.12 * rush * expit(4 * equity - 1)
        transfer = 0.001 + 0.25 * rush * expit(incentive + (loan["balance"] > 150_000))
    due = age >= 1
    return Chances(prepay * due, transfer * due, _REPURCHASE_RATE * due, miss * due, recovery)


def _arrays(loans: pl.DataFrame) -> dict[str, np.ndarray]:
    names = ("first_payment", "cltv", "rate", "balance", "term", "bubble", "proneness", "fixed_months")
    arrays = {name: loans[name].to_numpy() for name in names}
    arrays["price_then"] = economy.log_house_price(loans["originated"].to_numpy())
    return arrays


class Paths(NamedTuple):
    """Every loan's history: a row for each loan, and a column for each month from `first_month` on."""

    first_month: int
    status: np.ndarray
    relief: np.ndarray
    first_seen: np.ndarray
    last_seen: np.ndarray
    """Both are columns of the two tables."""
    exit: np.ndarray
    """The code with which the loan left in the month that it was last seen, or 0."""

    def is_seen(self) -> np.ndarray:
        columns = np.arange(self.status.shape[1], dtype=np.int16)
        return (columns >= self.first_seen[:, None]) & (columns <= self.last_seen[:, None])

    def rows(self, kept: np.ndarray) -> pl.DataFrame:
        """`row` of the loan, `month`, `status`, `relief` and `exit` of the kept cells, by loan and month."""
        cells = np.flatnonzero(kept)
        row, column = np.divmod(cells, kept.shape[1])
        return pl.DataFrame(
            {
                "row": row,
                "month": (self.first_month + column).astype(np.int32),
                "status": self.status.ravel()[cells].astype(np.int16),
                "relief": self.relief.ravel()[cells],
                "exit": self.exit[row] * (column == self.last_seen[row]),
            }
        )


def draw_histories(loans: pl.DataFrame, last_month: int, book: Book, rng: np.random.Generator) -> Paths:
    count = len(loans)
    loan = _arrays(loans)
    loan["row"] = np.arange(count)
    loan["status"] = np.zeros(count, np.int16)
    loan["falls_at"] = loan["first_payment"] + rng.integers(3, 30, count)
    loan["doomed"] = np.full(count, book.defaulted_only)
    if book.forbearance:
        loan.update(forbearance.draw_plans(loan["first_payment"], book.forbearance, rng.spawn(1)[0]))
    first_month = int(loan["first_payment"].min()) - 1
    shape = (count, last_month - first_month + 1)
    paths = Paths(
        first_month,
        status=np.zeros(shape, np.int8),
        relief=np.zeros(shape, np.int8),
        first_seen=(loan["first_payment"] - 1 - first_month).astype(np.int16),
        last_seen=np.full(count, shape[1] - 1, np.int16),
        exit=np.zeros(count, np.int8),
    )
    for column, month in enumerate(range(first_month, last_month + 1)):
        status, code = _step(loan, month, book, rng)
        if book.forbearance:
            paths.relief[loan["row"], column] = forbearance.apply_plans(loan, month, status, code)
        loan["status"] = status
        loan["doomed"] &= status < DEFAULT_STATUS
        late = np.flatnonzero(status)
        paths.status[loan["row"][late], column] = status[late]
        leaving = np.flatnonzero(code)
        paths.last_seen[loan["row"][leaving]] = column
        paths.exit[loan["row"][leaving]] = code[leaving]
        staying = np.flatnonzero(code == 0)
        loan = {name: values.take(staying) for name, values in loan.items()}
    return paths


def _step(
    loan: dict[str, np.ndarray], month: int, book: Book, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Each loan's status after the month, and its exit code."""
    chance = chances(loan, month, book)
    move, leave = rng.random((2, len(loan["status"])))
    matures = month >= loan["first_payment"] + loan["term"] - 1
    # Nothing happens to most loans in a month.
    eventful = np.flatnonzero(
        (loan["status"] > 0) | loan["doomed"] | matures | (move < chance.miss) | (leave < chance.leave)
    )
    status = np.zeros(len(move), np.int16)
    code = np.zeros(len(move), np.int8)
    status[eventful], code[eventful] = _resolve(
        {name: loan[name][eventful] for name in ("status", "doomed", "falls_at")},
        month,
        Chances._make(values[eventful] for values in chance),
        *(values[eventful] for values in (move, leave, matures)),
    )
    return status, code


def _resolve(
    loan: dict[str, np.ndarray],
    month: int,
    chance: Chances,
    move: np.ndarray,
    leave: np.ndarray,
    matures: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    status = loan["status"]
    cure = chance.cure(status)
    late = np.where(move < cure, 0, status + (move >= cure + (1 - cure) * _STAY))
    after = np.where(status == 0, move < chance.miss, late)
    after = np.where(loan["doomed"] & (month >= loan["falls_at"]), status + 1, after)
    current = (status == 0) & ~loan["doomed"]
    defaulted = status >= DEFAULT_STATUS
    exits = [
        (current & (matures | (leave < chance.prepay)), PREPAID),
        (current & (leave < chance.prepay + chance.transfer), TRANSFER),
        (current & (leave < chance.leave), REPURCHASE),
        (defaulted & (leave < 0.02), SHORT_SALE),
        (defaulted & (leave < 0.06), REPOSSESSION),
        (defaulted & (leave < 0.06 + 0.2 * cure), PREPAID),
    ]
    code = np.select([happens for happens, _ in exits], [code for _, code in exits], 0)
    return np.minimum(np.where(code > 0, status, after), 99), code


def true_risk(loans: pl.DataFrame, book: Book, horizon: int = 24) -> np.ndarray:
    """Each loan's exact chance of being 180 days late within the horizon, given the economy to come."""
    loan = _arrays(loans)
    state = np.zeros((DEFAULT_STATUS + 1, len(loans)))
    state[0] = 1
    for month in range(int(loan["first_payment"].min()) - 1, int(loan["first_payment"].max()) + horizon):
        chance = chances(loan, month, book)
        after = np.zeros_like(state)
        staying = state[0] * (1 - chance.leave)
        after[0] = staying * (1 - chance.miss)
        after[1] = staying * chance.miss
        after[-1] = state[-1]
        for status in range(1, DEFAULT_STATUS):
            cured = state[status] * chance.cure(status)
            after[0] += cured
            after[status] += (state[status] - cured) * _STAY
            after[status + 1] += (state[status] - cured) * (1 - _STAY)
        state = np.where(month < loan["first_payment"] + horizon, after, state)
    return state[-1]
