"""Whether the level was off in some span, and whether it is biased throughout."""

import numpy as np
import polars as pl

from vintagelab.analyses.calibration.settings import Calibration
from vintagelab.analyses.relative_levels import RATIOS
from vintagelab.analyses.spans import BOOK, over_spans, with_answers
from vintagelab.analyses.tallies import DEFAULTERS, design_effect
from vintagelab.report.context import time_axis
from vintagelab.stats.counts import CountRatio, SkewedRatio
from vintagelab.stats.judging import Testable
from vintagelab.stats.significance import Estimate, Spread, cosine_test
from vintagelab.study.schema import Study


def judge_spans(levels: pl.DataFrame, limits: Calibration) -> pl.DataFrame:
    """Each span's events against its prediction, with loans taken to be independent."""
    spans = over_spans(levels)
    counts = spans.select("events", "expected", "loans", design_effect("level", [*BOOK, "kind"]))
    tests = [CountRatio(*row) for row in counts.iter_rows()]
    judged = with_answers(spans, tests, np.log(limits.level_matters), either_way=True)
    return judged.with_columns(**RATIOS, defaulters=DEFAULTERS)


def judge_bias(levels: pl.DataFrame, study: Study) -> pl.DataFrame:
    """Each model's ratio in the average period, against how far that ratio wanders."""
    levels = levels.with_columns(design_effect=design_effect("level", BOOK))
    books = levels.partition_by(BOOK, maintain_order=True)
    tests = [_bias(book.filter(pl.col("expected") > 0).sort("period"), study) for book in books]
    rows = levels.group_by(BOOK, maintain_order=True).agg(periods=pl.len())
    matters = np.log(study.settings(Calibration).level_matters)
    return with_answers(rows, tests, matters, either_way=True).with_columns(**RATIOS)


def _bias(periods: pl.DataFrame, study: Study) -> Testable:
    events, expected, effects = periods.select("events", "expected", "design_effect").to_numpy().T
    if not events.any():
        return Estimate(-np.inf)
    # Small periods count for less, but no large one may stand for the whole study.
    shares = np.minimum(expected, np.median(expected))
    shares /= shares.sum()
    ratios = events / expected
    typical = float(shares @ ratios)
    if not study.walk_forward or len(periods) < 2:
        return Estimate(np.log(typical))
    starts = 12 * periods.select(time_axis()).to_series().to_numpy()
    step = round(float(np.median(np.diff(starts))))
    # Loans share an economy for a year at the least, and for as long as their windows overlap.
    separate_windows = len(periods) * step // max(12, step, study.outcome.horizon)
    spread = cosine_test(len(periods) * shares * (ratios / typical - 1), separate_windows, step).spread
    if spread is None:
        return Estimate(np.log(typical))
    by_sampling = float(shares**2 @ (effects / expected)) / typical
    return SkewedRatio(typical, Spread(max(spread.variance, by_sampling), spread.freedom))
