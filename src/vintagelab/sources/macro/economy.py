"""A study's series, and the features that they give a loan in a month."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import polars as pl

from vintagelab.sources.macro.series import Series
from vintagelab.study.macro import CURRENT_LTV, RATE_INCENTIVE

_HIGHEST_LTV_AS_A_FRACTION = 2


@dataclass(frozen=True)
class Economy:
    """Its methods take loans with `month`, `originated`, `lent`, `balance`, `rate` and `x`.

    A further column, `frozen_at`, holds every series still from that month on, loan by loan.
    """

    series: tuple[Series, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.series)

    @property
    def identity(self) -> list[object]:
        return [series.identity for series in self.series]

    @property
    def offered(self) -> list[str]:
        return [feature for series in self.series for feature in series.spec.features(series.name)]

    def frozen(self, as_of: int) -> "Economy":
        return Economy(tuple(series.frozen(as_of) for series in self.series))

    def in_role(self, role: str) -> Series | None:
        return next((series for series in self.series if series.spec.role == role), None)

    def features(self, loans: pl.DataFrame, names: Collection[str]) -> dict[str, np.ndarray]:
        """Those of these features that come from the series. NaN where a loan lacks its own part of one."""
        found = {series.name: self._feature(series, loans) for series in self.series if series.name in names}
        if CURRENT_LTV in names and self.in_role("house_prices"):
            found[CURRENT_LTV] = self.current_ltv(loans, "")
        if RATE_INCENTIVE in names and self.in_role("market_rate"):
            found[RATE_INCENTIVE] = loans["rate"].to_numpy() - self.rate("market_rate", loans)
        return found

    def rate(self, role: str, loans: pl.DataFrame) -> np.ndarray:
        series = self.in_role(role)
        assert series
        rows, is_placed = self._rows(series, loans)
        return np.where(is_placed, series.level(rows, _known_by(loans)), np.nan)

    def current_ltv(self, loans: pl.DataFrame, column: str) -> np.ndarray:
        """LTV at origination, times the share still owed, over the growth in house prices since then."""
        prices = self.in_role("house_prices")
        ltv = _original_ltv(loans, prices.spec.ltv if prices else column)
        owed = (loans["balance"] / loans["lent"]).fill_nan(1).fill_null(1).to_numpy()
        if not prices:
            return ltv * owed
        rows, _ = self._rows(prices, loans)
        then = prices.level(rows, loans["originated"].to_numpy())
        return ltv * owed * then / prices.level(rows, _known_by(loans))

    def _feature(self, series: Series, loans: pl.DataFrame) -> np.ndarray:
        rows, is_placed = self._rows(series, loans)
        return np.where(is_placed, series.feature(rows, loans["month"].to_numpy(), _known_by(loans)), np.nan)

    def _rows(self, series: Series, loans: pl.DataFrame) -> tuple[np.ndarray, np.ndarray | bool]:
        """Each loan's row of the series, and whether it has one: a loan with no LTV is in no band."""
        spec = series.spec
        if not spec.by:
            return np.zeros(len(loans), int), True
        if not spec.is_banded:
            return series.region_rows(loans["x"].struct.field(spec.by)), True
        prices = self.in_role("house_prices")
        ltv = self.current_ltv(loans, spec.ltv)
        is_fraction = (
            _original_ltv(loans, prices.spec.ltv if prices else spec.ltv) <= _HIGHEST_LTV_AS_A_FRACTION
        )
        return series.band_rows(np.where(is_fraction, 100 * ltv, ltv).round(6)), ~np.isnan(ltv)


def _original_ltv(loans: pl.DataFrame, column: str) -> np.ndarray:
    return loans["x"].struct.field(column).cast(pl.Float64).to_numpy()


def _known_by(loans: pl.DataFrame) -> np.ndarray:
    month = loans["month"].to_numpy()
    return np.minimum(month, loans["frozen_at"].to_numpy()) if "frozen_at" in loans.columns else month
