"""The value that every analysis of one period reads."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from vintagelab.designs.plan import MIN_EVENTS_FOR_INTERVAL
from vintagelab.designs.sampling import number_groups
from vintagelab.stats.auc import auc
from vintagelab.tables import table


def _as_slice(mask: np.ndarray) -> slice | None:
    """A period's rows mostly lie together, and then need no copy."""
    kept = np.flatnonzero(mask)
    lie_together = len(kept) and kept[-1] - kept[0] < len(kept)
    return slice(kept[0], kept[-1] + 1) if lie_together else None


@dataclass(frozen=True)
class Scored:
    """Labelled or immature rows, with each model's scores for them."""

    rows: pl.DataFrame
    scores: dict[str, np.ndarray]
    fold_scores: dict[str, np.ndarray] = field(default_factory=dict)
    """From the cross-validation's models. For training rows these are the out-of-fold scores."""

    competing_scores: dict[str, np.ndarray] = field(default_factory=dict)

    def where(self, mask: np.ndarray) -> "Scored":
        if mask.all():
            return self
        kept = _as_slice(mask) or mask
        rows = self.rows[kept] if isinstance(kept, slice) else self.rows.filter(kept)
        kinds = (self.scores, self.fold_scores, self.competing_scores)
        return Scored(rows, *({name: kind[name][kept] for name in kind} for kind in kinds))

    def plain_aucs(self) -> pl.DataFrame:
        """A row of `model, auc` for each score, with no interval. There is none without both classes."""
        scores = self.scores if self.has_both_classes else {}
        return table(
            {"model": model, "auc": auc(self.outcome, score, self.weights)} for model, score in scores.items()
        )

    def column(self, name: str) -> pl.Series:
        return self.rows["x"].struct.field(name)

    @cached_property
    def labelled(self) -> "Scored":
        return self.where(self.rows["outcome"].is_not_null().to_numpy())

    @cached_property
    def outcome(self) -> np.ndarray:
        return self.rows["outcome"].to_numpy().astype(np.int64)

    @cached_property
    def weights(self) -> np.ndarray | None:
        """How many of the book's loans each row stands for. None where each stands for itself."""
        return None if (self.rows["weight"] == 1).all() else self.rows["weight"].to_numpy()

    @cached_property
    def groups(self) -> np.ndarray:
        ids = self.rows["loan_id"].hash()
        return np.arange(len(ids)) if ids.n_unique() == len(ids) else number_groups(ids)

    @property
    def has_both_classes(self) -> bool:
        return 0 < self.outcome.sum() < len(self.outcome)

    @cached_property
    def smaller_class(self) -> int:
        """Counted in loans, since one loan's repeated rows are not separate evidence."""
        return min(int(np.count_nonzero(np.bincount(self.groups[self.outcome == label]))) for label in (0, 1))

    @property
    def bears_interval(self) -> bool:
        return self.smaller_class >= MIN_EVENTS_FOR_INTERVAL
