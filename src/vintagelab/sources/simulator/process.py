"""The monthly process: arrears, cure, prepayment, transfer and liquidation."""

from typing import NamedTuple

import numpy as np
import polars as pl

from vintagelab.sources.simulator import economy
from vintagelab.study.monthly_data import Book

PREPAID, SHORT_SALE, REPOSSESSION, REPURCHASE, TRANSFER = 1, 3, 9, 96, 50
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
    return {name: loans[name].to_numpy() for name in names} | {
        "price_then": economy.log_house_price(loans["originated"].to_numpy())
    }


def draw_histories(
    loans: pl.DataFrame, last_month: int, book: Book, rng: np.random.Generator
) -> pl.DataFrame:
    """Monthly rows (`row` of the loan, `month`, `status`, `exit`), by loan and month."""
    n = len(loans)
    loan: dict[str, np.ndarray] = _arrays(loans) | {"row": np.arange(n), "status": np.zeros(n, np.int16)}
    loan["falls_at"] = loan["first_payment"] + rng.integers(3, 30, n)
    loan["doomed"] = np.full(n, book.defaulted_only)
    months = []
    for month in range(int(loan["first_payment"].min()) - 1, last_month + 1):
        status, code = _step(loan, month, book, rng)
        loan["status"] = status
        loan["doomed"] &= status < DEFAULT_STATUS
        rows = pl.DataFrame({"row": loan["row"], "status": status, "exit": code}).with_columns(month=month)
        months.append(rows.filter(month >= loan["first_payment"] - 1))
        loan = {name: values[code == 0] for name, values in loan.items()}
    return pl.concat(months).sort("row", "month")


def _step(
    loan: dict[str, np.ndarray], month: int, book: Book, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    status, chance = loan["status"], chances(loan, month, book)
    move, leave = rng.random((2, len(status)))
    cure = chance.cure(status)
    late = np.where(move < cure, 0, status + (move >= cure + (1 - cure) * _STAY))
    after = np.where(status == 0, move < chance.miss, late)
    after = np.where(loan["doomed"] & (month >= loan["falls_at"]), status + 1, after)
    current, defaulted = (status == 0) & ~loan["doomed"], status >= DEFAULT_STATUS
    matures = month >= loan["first_payment"] + loan["term"] - 1
    exits = [
        (current & (matures | (leave < chance.prepay)), PREPAID),
        (current & (leave < chance.prepay + chance.transfer), TRANSFER),
        (current & (leave < chance.leave), REPURCHASE),
        (defaulted & (leave < 0.02), SHORT_SALE),
        (defaulted & (leave < 0.06), REPOSSESSION),
        (defaulted & (leave < 0.06 + 0.2 * cure), PREPAID),
    ]
    code = np.select([happens for happens, _ in exits], [code for _, code in exits], 0).astype(np.int8)
    return np.minimum(np.where(code > 0, status, after), 99).astype(np.int16), code


def true_risk(loans: pl.DataFrame, book: Book, horizon: int = 24) -> np.ndarray:
    """Each loan's exact chance of being 180 days late within the horizon, given the economy to come."""
    loan = _arrays(loans)
    state = np.zeros((DEFAULT_STATUS + 1, len(loans)))
    state[0] = 1
    for month in range(int(loan["first_payment"].min()) - 1, int(loan["first_payment"].max()) + horizon):
        chance, after = chances(loan, month, book), np.zeros_like(state)
        staying = state[0] * (1 - chance.leave)
        after[0], after[1], after[-1] = staying * (1 - chance.miss), staying * chance.miss, state[-1]
        for status in range(1, DEFAULT_STATUS):
            cured = state[status] * chance.cure(status)
            after[0] += cured
            after[status] += (state[status] - cured) * _STAY
            after[status + 1] += (state[status] - cured) * (1 - _STAY)
        state = np.where(month < loan["first_payment"] + horizon, after, state)
    return state[-1]
