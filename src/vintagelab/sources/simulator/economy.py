"""The world of the simulated loans: vintages, rates, house prices and sellers, 2000 to 2013."""

from typing import Any, NamedTuple

import numpy as np


class Vintage(NamedTuple):
    credit_score: float
    ltv: float
    dti: float
    rate: float
    arrears_offset: float
    """What the features and the economy leave unexplained. It is set so that the share of loans 90 days
    late within 24 months is near the published one, and for no other aim."""


# The means are Fannie Mae's published ones for each vintage.
VINTAGES = {
    2000: Vintage(719, 77.7, 35.4, 8.10, -0.45),
    2001: Vintage(722, 72.8, 33.3, 6.85, -0.54),
    2002: Vintage(727, 69.4, 32.9, 6.31, -0.57),
    2003: Vintage(729, 67.1, 32.6, 5.54, -1.04),
    2004: Vintage(723, 69.3, 35.7, 5.69, -0.77),
    2005: Vintage(726, 69.7, 37.6, 5.78, -0.62),
    2006: Vintage(725, 70.5, 38.8, 6.39, -0.40),
    2007: Vintage(725, 72.2, 38.9, 6.33, 0.17),
    2008: Vintage(745, 71.7, 37.9, 5.96, 0.24),
    2009: Vintage(764, 66.3, 33.6, 4.91, -0.73),
    2010: Vintage(769, 66.7, 31.8, 4.54, -0.45),
    2011: Vintage(769, 68.3, 32.1, 4.29, -0.40),
    2012: Vintage(772, 68.9, 31.1, 3.65, -0.30),
    2013: Vintage(764, 72.4, 32.6, 3.83, -0.59),
}

STATES = (
    "CA FL TX IL NY MI OH PA NC GA VA NJ WA MA AZ MN CO IN MO WI MD TN OR SC KY UT AL CT IA KS NV OK LA AR "
    "ID NE NM NH ME MS MT DE RI HI VT WV AK SD ND DC WY PR"
).split()
STATE_SHARES = 1 / (np.arange(len(STATES)) + 4.0)
STATE_SHARES /= STATE_SHARES.sum()
BUBBLE = np.array(
    [{"CA": 1.9, "FL": 2.0, "AZ": 2.1, "NV": 2.3, "MI": 1.2}.get(state, 0.7) for state in STATES]
)
"""How strongly each state's prices follow the national boom and bust."""

SELLERS = [f"SIMULATED LENDER {letter}" for letter in "ABCDEFGHIJKLMNOPQRSTUVWX"]
SELLER_RISK = 0.2 * np.sin(np.arange(len(SELLERS)) * 2.4)


def seller_shares(year: int) -> np.ndarray:
    """Each seller is active for about ten years around its own peak, so the names keep changing."""
    peaks = np.linspace(1996, 2017, len(SELLERS))
    shares = np.clip(1 - np.abs(year - peaks) / 6, 0, None) * (1 + np.arange(len(SELLERS)) % 3)
    return shares / shares.sum()


def market_rate(month: np.ndarray | int) -> Any:
    years = [year + 0.5 for year in VINTAGES] + [2018.5, 2021, 2023]
    return np.interp(month / 12, years, [vintage.rate for vintage in VINTAGES.values()] + [4.5, 3.0, 6.5])


def log_house_price(month: np.ndarray | int) -> Any:
    return np.interp(
        month / 12, [2000, 2004, 2006.5, 2009, 2012, 2016, 2031], [0, 0.25, 0.47, 0.27, 0.17, 0.4, 1]
    )


def stress(month: int) -> float:
    """Joblessness beyond the normal, from 0 to 1."""
    years = [2000, 2002, 2004, 2007.5, 2009.5, 2011, 2014.5]
    return float(np.interp(month / 12, years, [0, 0.25, 0, 0, 1, 0.7, 0]))
