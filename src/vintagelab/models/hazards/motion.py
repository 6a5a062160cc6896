"""How a loan's features and contract move from one month to the next."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from vintagelab.cohorts.schedule import amortised
from vintagelab.sources.macro.economy import Economy
from vintagelab.sources.macro.series import Series
from vintagelab.study.macro import RATE_INCENTIVE

AGE = "loan age"
SHARE = "share of term"
RATE_GAP = "rate_gap"
Moving = dict[str, np.ndarray]
"""Features that change from month to month. NaN is a missing value."""


@dataclass(frozen=True)
class Motion:
    """Its methods take loans as `Vintage.before` leaves them, with `fix_ends` from `started`."""

    fixed: tuple[str, ...] = ()
    """Features that keep the value they had when the loan was first seen."""
    clocks: dict[str, int] = field(default_factory=dict)
    """Features that rise or fall by one each month."""
    contract: dict[str, str] = field(default_factory=dict)
    """Features that are the loan's current `balance` or `rate`."""
    economic: tuple[str, ...] = ()
    fix: str | None = None
    """The feature that counts down to the end of the fixed rate."""
    new_fix_months: int = 0
    stand_ins: tuple[Series, ...] = ()
    """The book's own market and variable rates, for a study that has no such series."""

    def started(self, loans: pl.DataFrame) -> pl.DataFrame:
        """The loans with `fix_ends`, the last month of their fixed rate."""
        months_left = pl.col("x").struct.field(self.fix) if self.fix else pl.lit(None, pl.Float64)
        ends = pl.col("seen") + months_left
        if "renewed" in loans.columns:
            ends = pl.coalesce("renewed_fix_ends", pl.col("renewed") + self.new_fix_months, ends)
        return loans.with_columns(fix_ends=ends)

    def moving(self, loans: pl.DataFrame, economy: Economy) -> Moving:
        month = loans["month"].to_numpy()
        left = loans["matures"].to_numpy() - month
        features = {AGE: month - loans["opens"].to_numpy() + 1.0, SHARE: 1 - left / loans["term"].to_numpy()}
        if self.fix:
            features[self.fix] = loans["fix_ends"].to_numpy() - month
        for name, slope in self.clocks.items():
            features[name] = loans["x"].struct.field(name).to_numpy() + slope * (
                month - loans["seen"].to_numpy()
            )
        for name, column in self.contract.items():
            features[name] = loans[column].to_numpy()
        sources = {name: RATE_INCENTIVE if name == RATE_GAP else name for name in self.economic}
        economic = self._whole(economy).features(loans, sources.values())
        return features | {name: economic[source] for name, source in sources.items()}

    def frame(self, loans: pl.DataFrame, moving: Moving) -> pl.DataFrame:
        """Every feature, as a model takes them."""
        changing = [pl.Series(name, values, pl.Float64, nan_to_null=True) for name, values in moving.items()]
        return pl.DataFrame([*(loans["x"].struct.field(name) for name in self.fixed), *changing])

    def advanced(self, loans: pl.DataFrame, economy: Economy) -> pl.DataFrame:
        """The loans after their month's payment."""
        loans = self.reverted(loans, economy)
        left = (loans["matures"] - loans["month"] + 1).to_numpy()
        balance = amortised(loans["balance"].to_numpy(), loans["rate"].to_numpy(), left, 1)
        return loans.with_columns(pl.Series("balance", balance), loans["month"] + 1)

    def reverted(self, loans: pl.DataFrame, economy: Economy) -> pl.DataFrame:
        """Loans whose fixed rate is over pay the variable rate, where there is one."""
        economy = self._whole(economy)
        if not (self.fix and economy.in_role("variable_rate")):
            return loans
        is_over = (loans["month"] > loans["fix_ends"]).fill_null(False).to_numpy()
        return _at_rate(loans, np.where(is_over, economy.rate("variable_rate", loans), np.nan))

    def renewed(self, loans: pl.DataFrame, economy: Economy) -> pl.DataFrame:
        """Loans that transferred last month: a new fixed term, at that month's market rate."""
        economy = self._whole(economy)
        if economy.in_role("market_rate"):
            loans = _at_rate(loans, economy.rate("market_rate", loans.with_columns(pl.col("month") - 1)))
        return loans.with_columns(fix_ends=pl.col("month").cast(pl.Float64) - 1 + self.new_fix_months)

    def _whole(self, economy: Economy) -> Economy:
        return Economy(economy.series + self.stand_ins)


def _at_rate(loans: pl.DataFrame, rate: np.ndarray) -> pl.DataFrame:
    return loans.with_columns(rate=np.where(np.isnan(rate), loans["rate"].to_numpy(), rate))
