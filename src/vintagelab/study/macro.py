"""One `[macro.NAME]` section."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Literal

from pydantic import Field

from vintagelab.study.base import Names, Section

CURRENT_LTV = "current_ltv"
RATE_INCENTIVE = "rate_incentive"
SIMULATED_SERIES: dict[str, dict[str, str]] = {
    "unemployment": {},
    "house_prices": {"by": "state", "role": "house_prices"},
    "market_rate": {"role": "market_rate"},
}
"""The simulator's series, and the keys that each has unless the study says otherwise."""
_DERIVED = {"house_prices": CURRENT_LTV, "market_rate": RATE_INCENTIVE}


class Macro(Section):
    """An economic series. It becomes the feature NAME, as it was known in each row's month."""

    path: str | None = None
    """A table with a row for each month or quarter. For simulated loans, leave it out to get the simulator's
    `unemployment`, `house_prices` or `market_rate`."""
    date: Annotated[Names, Field(min_length=1, max_length=2)] = ("date",)
    """The column that dates each value; or two, the year and then the quarter or month."""
    value: str | None = None
    """The column of values. By default NAME, or else `value`."""
    by: str | None = None
    """The loans' column that picks a region's series, such as `state`. Where it is the `ltv` column, the
    file holds the upper limit of each LTV band."""
    by_column: str | None = None
    """What the file calls `by`, if it has another name there."""
    otherwise: str | None = None
    """The region that stands in where a loan's own is missing or not in the file."""
    lag_months: Annotated[int, Field(ge=0, le=60)] = 1
    """Months from the end of a value's period until it is published."""
    form: Literal["level", "change", "percent_change"] = "level"
    """What the feature is."""
    over_months: Annotated[int, Field(ge=1, le=120)] = 12
    """The span of a change."""
    role: Literal["house_prices", "market_rate", "variable_rate"] | None = None
    """House prices give the feature `current_ltv`, and a market rate gives `rate_incentive`. In a forecast,
    a fixed rate reverts to the variable rate. Rates are in per cent a year."""
    ltv: str = "ltv"
    """The loans' column of LTV at origination, for house prices and LTV bands."""
    date_format: str | None = None
    """Settles ambiguous dates, as in "%d/%m/%Y"."""
    decimal: Literal[".", ","] | None = None
    """Settles ambiguous numbers such as 1.234."""
    sheet: str | None = None
    """The sheet of a workbook that has several."""

    @property
    def is_banded(self) -> bool:
        return self.by == self.ltv

    @property
    def loan_columns(self) -> list[str]:
        """What must be read of each loan to join the series."""
        columns = [self.by] if self.by else []
        return [*columns, self.ltv] if self.role == "house_prices" else columns

    def features(self, name: str) -> list[str]:
        """Every feature that the series can give."""
        return [name, _DERIVED[self.role]] if self.role in _DERIVED else [name]


def with_simulated_keys(macro: dict[str, Macro]) -> dict[str, Macro]:
    filled = dict(macro)
    for name, spec in macro.items():
        if name in SIMULATED_SERIES and not spec.path:
            filled[name] = Macro.model_validate(SIMULATED_SERIES[name] | spec.model_dump(exclude_unset=True))
    return filled


def macro_features(macro: Mapping[str, Macro], listed: Sequence[str]) -> list[str]:
    """The series' features that models get: those that the study lists, or else each one's natural one."""
    chosen = []
    for name, spec in macro.items():
        offered = spec.features(name)
        natural = [] if spec.role == "variable_rate" else offered[-1:]
        if spec.role and "form" in spec.model_fields_set:
            natural = offered
        chosen += [feature for feature in offered if feature in listed] or natural
    return chosen
