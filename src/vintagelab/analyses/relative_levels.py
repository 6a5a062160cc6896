"""Whether the parts of a book, such as its grades, have the right PDs relative to each other.

Each period's PDs are first moved to that period's observed level. There is more than one way to do that, and
a part is wrong only if none of them explains its events.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy.special import ndtri

from vintagelab.analyses.spans import with_answers
from vintagelab.analyses.tallies import design_effect, pool
from vintagelab.stats.counts import CountRatio
from vintagelab.stats.judging import Testable
from vintagelab.stats.significance import Estimate
from vintagelab.stats.within import PROBIT, shifted_to_match

_MOST_CORRELATION = 0.24
_WAYS = ("scaled", "shifted", "stretched")
RATIOS = {"ratio": pl.col("effect").exp(), "ratio_low": pl.col("low").exp(), "ratio_high": pl.col("high").exp()}


def judge_parts(
    tallies: pl.DataFrame, book: Sequence[str], part: str, matters: float, **more: pl.Expr
) -> pl.DataFrame:
    """Pools each part's periods, and tests its events against `expected_at_level`. Adds `JUDGED`.

    The tallies have `period`, `expected` and the residual `level`. Without PDs, `expected` is NaN.
    """
    tallies = pl.concat(map(_with_expectations, tallies.partition_by(book, maintain_order=True)))
    parts = pool(tallies, [*book, part], **more).with_columns(
        expected_at_level=pl.col("events").clip(pl.min_horizontal(_WAYS), pl.max_horizontal(_WAYS)),
        trials=pl.sum("events").over(book),
        design_effect=design_effect("level", book),
        has_rivals=pl.len().over(book) > 1,
    )
    tests: list[Testable] = [
        CountRatio(row["events"], row["expected_at_level"], row["trials"], row["design_effect"])
        if row["has_rivals"] and row["trials"] and not np.isnan(row["expected"])
        else Estimate(np.nan)
        for row in parts.iter_rows(named=True)
    ]
    return with_answers(parts, tests, np.log(matters), either_way=True).fill_nan(None)


def _with_expectations(tallies: pl.DataFrame) -> pl.DataFrame:
    """The events to expect at each period's level: in proportion, or as Vasicek's economy would move them."""
    loans, events, expected = tallies.select("loans", "events", "expected").to_numpy().T
    if np.isnan(expected).any():
        return tallies.with_columns(**dict.fromkeys(_WAYS, np.nan))
    period = tallies["period"].rank("dense").to_numpy().astype(np.int64) - 1
    sizes, observed, predicted = (np.bincount(period, amount) for amount in (loans, events, expected))
    predicted = np.clip(predicted, 1e-9 * sizes, (1 - 1e-9) * sizes)
    # The economy steepens PDs by 1 / sqrt(1 - correlation), and the periods' misses show how large that is.
    misses = ndtri((observed + 0.5) / (sizes + 1)) - ndtri(predicted / sizes)
    correlation = min(2 * np.average(misses**2, weights=predicted), _MOST_CORRELATION)
    chances = expected / loans
    return tallies.with_columns(
        scaled=expected * (observed / predicted)[period],
        shifted=loans * shifted_to_match(chances, period, loans, events, PROBIT),
        stretched=loans * shifted_to_match(chances, period, loans, events, PROBIT, (1 - correlation) ** -0.5),
    )
