"""A series as a grid: for each region and month, the latest value that had been published by then."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from vintagelab import months
from vintagelab.errors import StudyError, suggest
from vintagelab.sources.tabular.columns import as_labels
from vintagelab.study.macro import Macro

NATIONAL = ""


@dataclass(frozen=True)
class Series:
    name: str
    spec: Macro
    regions: tuple[str, ...]
    """A label for each row of the grid. For LTV bands it is the upper limit, and they ascend."""
    first: int
    """The month of the grid's first column."""
    known: np.ndarray
    """NaN where the file has a gap."""
    step: int = 1
    """The months in one of its periods."""
    holds: bool = False
    """Whether the last column stands for every later month."""

    @property
    def last(self) -> int:
        return self.first + self.known.shape[1] - 1

    @property
    def last_dated(self) -> int:
        """The month in which the last value's period ends."""
        return self.last - self.step + 1 - self.spec.lag_months

    @property
    def identity(self) -> list[object]:
        return [self.name, self.spec, self.regions, self.first, self.known.tolist(), self.holds]

    def frozen(self, as_of: int) -> "Series":
        """Nothing published after that month, and its last value from then on."""
        width = max(as_of - self.first + 1, 1)
        known = np.full((len(self.regions), width), np.nan)
        kept = min(as_of, self.last) - self.first + 1
        if kept > 0:
            known[:, :kept] = self.known[:, :kept]
        return replace(self, known=known, holds=True)

    def region_rows(self, places: pl.Series) -> np.ndarray:
        """Each loan's row of the grid, from its value of the `by` column."""
        places = places.cast(pl.String)
        written = places.unique()
        rows = {label: row for row, label in enumerate(self.regions)}
        fallback = as_labels(pl.Series([self.spec.otherwise], dtype=pl.String))[0]
        found = [rows.get(label, rows.get(fallback)) for label in as_labels(written)]
        if None in found:
            raise self._unknown_regions(
                [place for place, row in zip(written, found, strict=True) if row is None]
            )
        return places.replace_strict(written, found, return_dtype=pl.Int32).to_numpy()

    def band_rows(self, ltv: np.ndarray) -> np.ndarray:
        """The first band whose limit is at or above each LTV. The top band also takes those above it."""
        return np.searchsorted([float(limit) for limit in self.regions[:-1]], ltv)

    def level(self, rows: np.ndarray, month: np.ndarray) -> np.ndarray:
        columns = np.minimum(month, self.last) - self.first
        values = self.known[rows, columns.clip(0)]
        is_unknown = np.isnan(values) | (columns < 0)
        if not self.holds:
            is_unknown |= month > self.last
        if is_unknown.any():
            at = np.flatnonzero(is_unknown)[month[is_unknown].argmin()]
            raise self._gap(self.regions[rows[at]], int(month[at]))
        return values

    def feature(self, rows: np.ndarray, month: np.ndarray, frozen_at: np.ndarray) -> np.ndarray:
        """The level or its change. The level stays put after `frozen_at`, so a change dies away."""
        now = self.level(rows, np.minimum(month, frozen_at))
        if self.spec.form == "level":
            return now
        before = self.level(rows, np.minimum(month - self.spec.over_months, frozen_at))
        if self.spec.form == "change":
            return now - before
        if (before <= 0).any():
            raise StudyError(
                f'macro.{self.name}: a value is 0 or less, so it has no percent change. Use form = "change".'
            )
        return 100 * (now / before - 1)

    def _gap(self, region: str, month: int) -> StudyError:
        lag = self.spec.lag_months
        period_ends = (month - lag + 1) // self.step * self.step - 1
        period = {1: "month", 3: "quarter", 12: "year"}[self.step]
        name = pl.select(months.period_name(pl.lit(period_ends), period)).item()
        place = f" in '{region}'" if region != NATIONAL else ""
        mend = "Add it to the file"
        if month > self.last:
            mend += ", or raise lag_months if it was not yet published"
        return StudyError(
            f"macro.{self.name}: the series has no value for {name}{place}, which is needed for "
            f"{months.to_text(month)} at a lag of {lag}. {mend}."
        )

    def _unknown_regions(self, places: list[str | None]) -> StudyError:
        named = sorted(place for place in places if place is not None)
        mend = f"name a region that stands in, in macro.{self.name}.otherwise."
        if not named:
            return StudyError(
                f"macro.{self.name}: some loans have no '{self.spec.by}'. Fill it in, or {mend}"
            )
        listed = ", ".join(f"'{place}'" for place in named[:8]) + (", ..." if len(named) > 8 else "")
        hint = suggest(named[0], self.regions)
        hint = f" {hint}" if hint.startswith("Did") else ""
        return StudyError(
            f"macro.{self.name}: the series has no rows for the loans whose '{self.spec.by}' is "
            f"{listed}.{hint} Add them to the file, or {mend}"
        )


def as_known(name: str, spec: Macro, values: pl.DataFrame, step: int) -> Series:
    """From rows of `region`, `month` (the last of its period) and `value`, one for each period."""
    regions = values["region"].unique().sort().to_list()
    if spec.is_banded:
        regions.sort(key=float)
    published = values["month"].to_numpy() + spec.lag_months
    first = int(published.min())
    known = np.full((len(regions), published.max() - first + step), np.nan)
    rows = values["region"].replace_strict(regions, range(len(regions))).to_numpy()
    for waited in range(step):
        known[rows, published - first + waited] = values["value"].to_numpy()
    return Series(name, spec, tuple(regions), first, known, step)
