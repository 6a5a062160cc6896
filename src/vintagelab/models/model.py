"""A fitted model, which scores raw features."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from vintagelab.models.estimators import output_of
from vintagelab.models.preparation import Preparation
from vintagelab.models.rescaling import Rescaling

_SCORING_ROWS = 65_536


class Tried(NamedTuple):
    """A candidate of a search, with its cross-validated AUC and the value of the metric that chose."""

    params: dict[str, Any]
    auc: float
    value: float


@dataclass(frozen=True)
class Model:
    preparation: Preparation
    estimator: Any
    rescale: Rescaling | None = None
    search: list[Tried] = field(default_factory=list)
    chosen: dict[str, Any] = field(default_factory=dict)

    def raw(self, x: pl.DataFrame, log_odds: bool) -> np.ndarray:
        parts = x.iter_slices(_SCORING_ROWS)
        return np.concatenate([output_of(self.estimator, self.preparation(part), log_odds) for part in parts])

    def score(self, x: pl.DataFrame) -> np.ndarray:
        """Probabilities on the population's scale."""
        return self.rescale.apply(self.raw(x, log_odds=True)) if self.rescale else self.raw(x, log_odds=False)


@dataclass(frozen=True)
class FoldModels:
    """The models behind the out-of-fold scores. They take new rows in turn, so both sets are alike."""

    models: list[Model]

    def score(self, x: pl.DataFrame) -> np.ndarray:
        scores = np.empty(len(x))
        count = len(self.models)
        for turn, model in enumerate(self.models[: len(x)]):
            scores[turn::count] = model.score(x.gather_every(count, turn))
        return scores
