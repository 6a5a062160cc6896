"""Which grade each loan is in, and which models are judged on their grades."""

from functools import cached_property

import numpy as np
import polars as pl

from vintagelab.analyses.calibration.settings import Calibration, existing_scores
from vintagelab.analyses.cell import Cell
from vintagelab.analyses.grades import level_names
from vintagelab.analyses.scored import Scored
from vintagelab.models.steps import quantile_edges
from vintagelab.study.schema import Study


def grade_column(study: Study, model: str) -> str | None:
    """The column that names a model's grades. A rating that comes with no PD is its own grades."""
    grades = study.settings(Calibration).grades
    spec = study.models[model]
    if not spec.is_probability and any(other.is_probability for other in study.models.values()):
        return None
    if spec.order:
        return spec.column
    return grades if isinstance(grades, str) else None


class Grading:
    def __init__(self, cell: Cell, model: str) -> None:
        self.cell = cell
        self.model = model
        self.column = grade_column(cell.study, model)
        self.grades = cell.study.settings(Calibration).grades

    def names(self, scored: Scored, score: np.ndarray) -> pl.Series | None:
        """Grades that are cut from scores are numbered from 1, the safest."""
        if self.column:
            return level_names(scored.column(self.column))
        if self._edges is None:
            return None
        return pl.Series(np.searchsorted(self._edges, score) + 1).cast(pl.String)

    def ranking(self, scored: Scored, score: np.ndarray, periods: np.ndarray) -> np.ndarray:
        """What the test of AUC ranks by: on a master scale, the mean score of each loan's grade."""
        if not self._has_master_scale:
            return score
        rows = scored.rows.select("weight", grade=self.names(scored, score), score=score, period=periods)
        mean = (pl.col("score") * pl.col("weight")).sum() / pl.sum("weight")
        # Two grades with one PD must tie, though their sums are rounded differently.
        return rows.select(mean.over("period", "grade").round_sig_figs(9)).to_series().to_numpy()

    @property
    def _has_master_scale(self) -> bool:
        """A column of grades is taken to come from the first existing PD, and from no other model."""
        if isinstance(self.grades, tuple):
            return self.model in self.cell.probabilities
        existing = existing_scores(self.cell.study)
        owners = [name for name in existing if name in self.cell.probabilities] or existing
        return self.column == self.grades and owners[:1] == [self.model]

    @cached_property
    def _edges(self) -> np.ndarray | None:
        if self.model not in self.cell.probabilities or isinstance(self.grades, str):
            return None
        if isinstance(self.grades, tuple):
            return np.unique(self.grades)
        training = self.cell.training
        known = training.fold_scores.get(self.model, ())
        return quantile_edges(pl.Series(known), self.grades, training.weights) if len(known) else None
