"""Draws a vintage's loans as they stand at origination."""

import numpy as np
import polars as pl

from vintagelab.sources.simulator import economy


def draw_loans(year: int, numbers: np.ndarray, risk: str, rng: np.random.Generator) -> pl.DataFrame:
    """One row for each serial number: the features, and the hidden terms that drive its history."""
    n = len(numbers)
    vintage = economy.VINTAGES[year]

    def pick(shares: dict) -> np.ndarray:
        return rng.choice(list(shares), n, p=list(shares.values()))

    def pick_code(shares: dict[str, float]) -> pl.Series:
        return pl.Series(list(shares)).gather(rng.choice(len(shares), n, p=list(shares.values())))

    originated = year * 12 + numbers % 4 * 3 + rng.integers(0, 3, n)
    strain = rng.normal(size=n)
    headroom = (850 - vintage.credit_score) * rng.gamma(6, 1 / 6, n)
    score = np.clip(850 - headroom + 6 * -strain, 450, 850).round()
    ltv = np.clip(102 - (102 - vintage.ltv) * rng.gamma(3.5, 1 / 3.5, n) + 3 * strain, 8, 100).round()
    ltv[(ltv > 77) & (ltv < 85)] = 80
    purpose = pick_code({"P": 0.4, "C": 0.28, "N": 0.32})
    term = pick({360: 0.8, 180: 0.16, 240: 0.04})
    spread = 0.002 * (vintage.credit_score - score) + 0.004 * (ltv - 70) + rng.normal(0, 0.3, n)
    state = rng.choice(len(economy.STATES), n, p=economy.STATE_SHARES)
    seller = rng.choice(len(economy.SELLERS), n, p=economy.seller_shares(year))
    third_party = {"T": 0.5} if year < 2008 else {"B": 0.15, "C": 0.35}
    size = np.exp(rng.normal(11.7 + 0.04 * (year - 2000), 0.5, n))
    loans = pl.DataFrame(
        {
            "number": numbers,
            "originated": originated,
            "first_payment": originated + pick({2: 0.9, 1: 0.1}),
            "credit_score": score,
            "mi_percent": np.select([ltv > 90, ltv > 85, ltv > 80], [30, 25, 12], 0),
            "units": pick({1: 0.975, 2: 0.018, 3: 0.004, 4: 0.003}),
            "cltv": np.minimum(ltv + (rng.random(n) < 0.12) * rng.integers(5, 21, n), 105),
            "dti": np.clip(vintage.dti + 3 * strain + rng.normal(0, 10.5, n), 3, 65).round(),
            "balance": np.clip(size, 15_000, 730_000).round(-3),
            "ltv": ltv,
            "rate": ((economy.market_rate(originated) + spread + 0.1 - 0.5 * (term < 360)) * 8).round() / 8,
            "term": term,
            "borrowers": pick({1: 0.42, 2: 0.58}),
            "first_time_buyer": pl.Series(["N", "Y"]).gather(
                ((purpose == "P").to_numpy() & (rng.random(n) < 0.25)).astype(int)
            ),
            "occupancy": pick_code({"P": 0.9, "I": 0.06, "S": 0.04}),
            "channel": pick_code({"R": 0.5, **third_party}),
            "state": pl.Series(economy.STATES).gather(state),
            "property_type": pick_code({"SF": 0.75, "PU": 0.165, "CO": 0.075, "MH": 0.007, "CP": 0.003}),
            "purpose": purpose,
            "seller": pl.Series(economy.SELLERS).gather(seller),
            "fixed_months": pick({24: 0.5, 36: 0.3, 60: 0.2}),
            "bubble": economy.BUBBLE[state] if risk != "linear" else np.ones(n),
            "hidden": vintage.arrears_offset + economy.SELLER_RISK[seller] + 0.5 * spread,
        }
    )
    loans = loans.with_columns(proneness=_proneness(risk) + pl.col("hidden")).drop("hidden")
    missing = {"credit_score": 0.002, "dti": 0.022, "borrowers": 0.0005, "first_time_buyer": 0.001}
    return loans.with_columns(
        pl.when(pl.Series(rng.random(n) >= share)).then(pl.col(name)) for name, share in missing.items()
    )


def _proneness(risk: str) -> pl.Expr:
    """The loan's own part of the log-odds that it misses a payment."""
    score = (730 - pl.col("credit_score")) / 50
    cltv = (pl.col("cltv") - 72) / 16
    dti = (pl.col("dti") - 35) / 11
    linear = (
        0.6 * score
        + 0.15 * cltv
        + 0.17 * dti
        + 0.4 * (pl.col("borrowers") == 1)
        + 0.25 * (pl.col("purpose") == "C")
        + 0.2 * (pl.col("channel") != "R")
        + 0.15 * (pl.col("occupancy") == "I")
        + 0.4 * (pl.col("property_type") == "MH")
        - 0.3 * (pl.col("term") < 360)
    )
    if risk == "linear":
        return linear
    if risk == "interactions":
        return 0.5 * linear + 1.6 * ((cltv > 0) ^ (dti > 0)) - 0.7
    layered = (score > 1) & (cltv > 0.7)
    small_loan = pl.col("balance") < 70_000
    return linear - 0.12 * score.clip(1.5) ** 2 + 0.27 + 0.35 * layered + 0.2 * (dti > 0.9) + 0.3 * small_loan
