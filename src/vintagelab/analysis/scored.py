"""The value that every analysis of one period reads."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from vintagelab.designs.plan import MIN_EVENTS_FOR_INTERVAL
from vintagelab.designs.sampling import number_groups


@dataclass(frozen=True)
class Scored:
    """Labelled or immature rows, with each model's scores for them."""

    rows: pl.DataFrame
    scores: dict[str, np.ndarray]
    fold_scores: dict[str, np.ndarray] = field(default_factory=dict)
    """From the cross-validation's models. For training rows these are the out-of-fold scores."""

    def where(self, mask: np.ndarray) -> "Scored":
        if mask.all():
            return self
        scores, fold_scores = (
            {name: score[mask] for name, score in both.items()} for both in (self.scores, self.fold_scores)
        )
        return Scored(self.rows.filter(mask), scores, fold_scores)

    def column(self, name: str) -> pl.Series:
        return self.rows["x"].struct.field(name)

    @cached_property
    def labelled(self) -> "Scored":
        return self.where(self.rows["outcome"].is_not_null().to_numpy())

    @cached_property
    def outcome(self) -> np.ndarray:
        return self.rows["outcome"].to_numpy().astype(np.int64)

    @cached_property
    def groups(self) -> np.ndarray:
        ids = self.rows["loan_id"]
        return np.arange(len(ids)) if ids.n_unique() == len(ids) else number_groups(ids)

    @cached_property
    def smaller_class(self) -> int:
        """Counted in loans, since one loan's repeated rows are not separate evidence."""
        return min(int(np.count_nonzero(np.bincount(self.groups[self.outcome == label]))) for label in (0, 1))

    @property
    def bears_interval(self) -> bool:
        return self.smaller_class >= MIN_EVENTS_FOR_INTERVAL


def on_shared_periods(rows: pl.DataFrame, *rivals: str) -> pl.DataFrame:
    """Within each gap, the periods that every rival has, so that totals and means compare like with like.

    A rival with a row in under half of the periods is left out, so that it does not take them from the rest.
    """
    gap = ["gap"] if "gap" in rows.columns else [pl.lit(0)]
    period, rival = pl.struct(name for name in ("split", "period") if name in rows.columns), pl.struct(rivals)
    rows = rows.filter(2 * period.n_unique().over(*gap, *rivals) > period.n_unique().over(gap))
    return rows.filter(rival.n_unique().over(*gap, period) == rival.n_unique().over(gap))


def table(rows: Iterable[dict[str, Any]], types: Mapping[Any, Any] | None = None) -> pl.DataFrame:
    """Rows as a frame, with null wherever a number is undefined.

    `types` fixes columns that may be all null.
    """
    frame = pl.DataFrame(list(rows), infer_schema_length=None)
    return frame.cast(types or {}).fill_nan(None) if frame.width else frame
