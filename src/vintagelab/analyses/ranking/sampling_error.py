"""The variance that the test loans alone give to a difference between two models: DeLong's, for any metric.

A loan that is tested in several periods makes them move together. Each period therefore also sums its loans'
influences in buckets, chosen by id, and the buckets show by how much that raises the variance of a mean.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from vintagelab.analyses.ranking.matrix import Block
from vintagelab.analyses.scored import Scored
from vintagelab.designs.plan import MIN_EVENTS_FOR_INTERVAL
from vintagelab.stats.significance import Spread

_BUCKETS = 1024


def sketch(test: Scored, influences: dict[str, np.ndarray]) -> pl.DataFrame:
    """One row that holds the models, their covariance matrix, and each one's buckets."""
    by_loan = np.array([np.bincount(test.groups, influence) for influence in influences.values()])
    bucket = (test.rows["loan_id"].hash() % _BUCKETS).cast(pl.Int64).to_numpy()
    buckets = [np.bincount(bucket, influence, _BUCKETS) for influence in influences.values()]
    return pl.DataFrame(
        {
            "events": [test.smaller_class],
            "models": [list(influences)],
            "covariance": [(by_loan @ by_loan.T).tobytes()],
            "buckets": [np.array(buckets, np.float32).tobytes()],
        }
    )


class SamplingError(NamedTuple):
    variance: float
    design_effect: float
    """The factor by which loans that recur have raised it."""
    events: float
    """About how many separate loans with the event it rests on."""

    @property
    def spread(self) -> Spread:
        return Spread(self.variance, max(self.events - 1, 1))


class Sketches:
    """The sketches of one metric at one gap."""

    def __init__(self, rows: pl.DataFrame, tests_overlap: bool) -> None:
        self.rows = {(row["train"], row["period"]): row for row in rows.iter_rows(named=True)}
        self.tests_overlap = tests_overlap

    def error(self, blocks: list[Block], first: str, second: str) -> SamplingError | None:
        """Of the mean difference over these periods. None where they hold too few events."""
        if not blocks or any(block not in self.rows for block in blocks):
            return None
        rows = [self.rows[block] for block in blocks]
        events = np.array([row["events"] for row in rows])
        distinct_events = events.min() if self.tests_overlap else events.sum()
        if distinct_events < MIN_EVENTS_FOR_INTERVAL or events.max() < 2:
            return None
        variances = np.empty(len(rows))
        buckets = np.empty((len(rows), _BUCKETS))
        for at, row in enumerate(rows):
            signs = np.array([(model == first) - (model == second) for model in row["models"]])
            variances[at] = signs @ np.frombuffer(row["covariance"]).reshape(len(signs), -1) @ signs
            buckets[at] = signs @ np.frombuffer(row["buckets"], np.float32).reshape(len(signs), -1)
        # One event gives no variance of its own. Variance falls with the events, so other periods supply it.
        for_one_event = np.mean((variances * events)[events > 1])
        variances = np.where(events == 1, np.maximum(variances, for_one_event), variances).clip(0)
        apart = np.sum(buckets**2)
        effect = max(1.0, np.sum(buckets.sum(axis=0) ** 2) / apart) if apart else 1.0
        return SamplingError(
            float(effect * variances.sum() / len(rows) ** 2), float(effect), events.sum() / effect
        )
