"""The simulated economy's series, as files that a study can join."""

from pathlib import Path

import numpy as np
import polars as pl

from vintagelab.months import month_index, to_text
from vintagelab.sources.simulator import economy

_FIRST_YEAR = 1995


def write_series(folder: Path, until: int) -> None:
    """A file for each series, to December of `until`. House prices are quarterly, and by state."""
    month = np.arange(month_index(_FIRST_YEAR, 1), month_index(until, 12) + 1)
    dates = pl.Series("date", [to_text(one) for one in month.tolist()])
    stress = np.array([economy.stress(one) for one in month.tolist()])
    quarter_ends = month % 3 == 2
    growth = np.outer(economy.BUBBLE, economy.log_house_price(month[quarter_ends]))
    places = pl.DataFrame({"state": economy.STATES}).join(dates.filter(quarter_ends).to_frame(), how="cross")
    tables = {
        "unemployment": pl.DataFrame({"date": dates, "value": 4.5 + 5.5 * stress}),
        "house_prices": places.with_columns(value=100 * np.exp(growth).ravel()),
        "market_rate": pl.DataFrame({"date": dates, "value": economy.market_rate(month)}),
    }
    folder.mkdir(exist_ok=True)
    for name, table in tables.items():
        table.write_csv(folder / f"{name}.csv", float_precision=4)
