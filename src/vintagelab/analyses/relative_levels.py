"""Whether the parts of a book, such as its grades, have the right PDs relative to each other.

Each period's PDs are first moved to that period's observed level. There is more than one way to do that, and
a part is wrong only if none of them explains its events.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np
import polars as pl
import polars.selectors as cs
from scipy.special import chdtri, ndtri, stdtrit

from vintagelab.analyses.spans import YEAR, with_answers
from vintagelab.analyses.tallies import design_effect, pool
from vintagelab.stats.counts import CountRatio
from vintagelab.stats.judging import Testable
from vintagelab.stats.significance import Estimate
from vintagelab.stats.within import PROBIT, shifted_to_match

_MOST_CORRELATION = 0.24
"""The highest asset correlation in the Basel formulas for companies."""
_MOST_HIDDEN_BIAS = 2
_SURENESS = 0.99
_ROUGHNESS = 0.02
"""No real economy follows any of the ways exactly. This relative error shows only past a thousand events."""
_WAYS = cs.starts_with("way_")
RATIOS = {
    "ratio": pl.col("effect").exp(),
    "ratio_low": pl.col("low").exp(),
    "ratio_high": pl.col("high").exp(),
}


def judge_parts(
    tallies: pl.DataFrame, book: Sequence[str], part: str, matters: float, lucky: list[str], **more: pl.Expr
) -> pl.DataFrame:
    """Pools each part's periods, and tests its events against `expected_at_level`. Adds `JUDGED`.

    The tallies have `period`, `expected` and the residual `level`. Without PDs, `expected` is NaN. The
    `lucky` models rest on a few fits, and get no `no`: another fit could well be off.
    """
    books = tallies.partition_by(book, maintain_order=True)
    tallies = pl.concat(map(_with_expectations, books), how="diagonal")
    parts = pool(tallies, [*book, part], **more).with_columns(
        expected_at_level=pl.col("events").clip(pl.min_horizontal(_WAYS), pl.max_horizontal(_WAYS)),
        trials=pl.sum("events").over(book),
        design_effect=design_effect("level", book),
        has_rivals=pl.len().over(book) > 1,
    )
    tests: list[Testable] = [
        _test(row)
        if row["has_rivals"] and row["trials"] and not np.isnan(row["expected"])
        else Estimate(np.nan)
        for row in parts.iter_rows(named=True)
    ]
    judged = with_answers(parts, tests, np.log(matters), either_way=True).fill_nan(None)
    is_unearned = pl.col("model").is_in(lucky) & (pl.col("answer") == "no")
    return judged.with_columns(answer=pl.when(is_unearned).then(pl.lit("undecided")).otherwise("answer"))


def _test(part: dict[str, float]) -> CountRatio:
    expected = part["expected_at_level"]
    widening = part["design_effect"] + _ROUGHNESS**2 * expected
    return CountRatio(part["events"], expected, part["trials"], widening)


def _with_expectations(tallies: pl.DataFrame) -> pl.DataFrame:
    """Adds a column for each way to the periods' levels: in proportion, by Vasicek's economy, or by both."""
    loans, events, expected = tallies.select("loans", "events", "expected").to_numpy().T
    if np.isnan(expected).any():
        return tallies.with_columns(way_0=np.nan)
    period = tallies["period"].rank("dense").to_numpy().astype(np.int64) - 1
    sizes, observed, predicted = (np.bincount(period, amount) for amount in (loans, events, expected))
    predicted = np.clip(predicted, 1e-9 * sizes, (1 - 1e-9) * sizes)
    misses = ndtri((observed + 0.5) / (sizes + 1)) - ndtri(predicted / sizes)
    steepest = _steepest_slope(np.average(misses**2, weights=predicted), tallies.select(YEAR).n_unique())
    ways = [expected * (observed / predicted)[period]]
    for factor, slope in product(_factors(tallies), (1, steepest)):
        ways.append(loans * shifted_to_match(factor * expected / loans, period, loans, events, PROBIT, slope))
    return tallies.with_columns(**{f"way_{number}": way for number, way in enumerate(ways)})


def _factors(tallies: pl.DataFrame) -> list[float]:
    """The biases that the PDs may all share: none, the one seen, and any that the years' luck hides."""
    years = tallies.group_by(YEAR).agg(pl.sum("events", "expected")).sort("period")
    events, expected = years.select("events", "expected").to_numpy().T
    seen = events.sum() / max(expected.sum(), 1e-9)
    doubt = 0.0
    if len(years) > 1:
        scatter = np.log((events + 0.5) / (expected + 0.5)).var(ddof=1) - np.mean(1 / (events + 0.5))
        doubt = stdtrit(len(years) - 1, _SURENESS) * np.sqrt(max(scatter, 0) / len(years))
    hidden = min(np.exp(doubt), _MOST_HIDDEN_BIAS)
    # A low bias looks like PDs that are too steep, so it is allowed for only as far as some of it shows.
    return [1, seen, seen * hidden, seen * float(np.clip(seen, 1 / hidden, 1))]


def _steepest_slope(squared_miss: float, years: int) -> float:
    """An economy steepens probits by 1 / sqrt(1 - correlation). The periods' misses put a bound on that."""
    correlation = squared_miss * years / chdtri(years, _SURENESS)
    return (1 - min(correlation, _MOST_CORRELATION)) ** -0.5
