"""Every model's scores in one cell: the fitted ones from the cache, existing ones from
the data, and ensembles.
"""

from functools import cached_property

import numpy as np
import polars as pl

from vintagelab import months
from vintagelab.analysis import ensembles
from vintagelab.analysis.classification import best_class_threshold
from vintagelab.analysis.costs import Pricing
from vintagelab.analysis.scored import Scored
from vintagelab.designs.store import Store
from vintagelab.models.existing import existing_score
from vintagelab.pipeline.execution import Cell
from vintagelab.pipeline.model_jobs import load_scores
from vintagelab.study.schema import Study
from vintagelab.tables import labelled_with


class CellScores:
    def __init__(self, study: Study, store: Store, cell: Cell) -> None:
        self.study, self.store, self.cell = study, store, cell
        self.probabilities = [name for name, spec in study.models.items() if spec.is_probability]
        self.votes = {
            name: ensembles.vote_threshold(spec) for name, spec in study.models.items() if spec.is_vote
        }
        name = (
            pl.lit(cell.test.period)
            if cell.test.period
            else months.period_name(pl.col("month"), study.period)
        )
        rows = store.load(cell.test.rows).with_columns(period=name)
        existing, self._is_scored = self._existing(rows)
        scores, fold_scores = (
            self._with_ensembles(self._loaded(role) | existing) for role in ("main", "folds")
        )
        self.test = Scored(rows, scores, fold_scores).where(self._is_scored)

    def _loaded(self, wanted: str) -> dict[str, np.ndarray]:
        return {
            model: load_scores(path)
            for (model, role), path in self.cell.test_scores.items()
            if role == wanted
        }

    def _existing(self, rows: pl.DataFrame) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """The existing scores, and which rows have them all. No model is judged on the others."""
        scores = {
            name: existing_score(name, spec, rows["x"].struct.field(spec.column)).to_numpy()
            for name, spec in self.study.models.items()
            if spec.column
        }
        return scores, ~np.isnan(sum(scores.values(), np.zeros(len(rows))))

    def _with_ensembles(self, scores: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        """In the study's order."""
        every = {
            name: ensembles.combine(spec, scores, self._vote_limits if spec.is_vote else {})
            if spec.members
            else scores.get(name)
            for name, spec in self.study.models.items()
        }
        return {name: score for name, score in every.items() if score is not None}

    @cached_property
    def _members(self) -> Scored:
        """The training rows, with the out-of-fold scores of all but the ensembles."""
        rows = self.store.load(self.cell.split.training)
        existing, is_scored = self._existing(rows)
        fitted = {model: load_scores(path) for model, path in self.cell.out_of_fold.items()}
        # With no scored loan there is no threshold to learn for an existing score, but the
        # others still have theirs.
        return (
            Scored(rows, {}, fitted | existing).where(is_scored)
            if is_scored.any()
            else Scored(rows, {}, fitted)
        )

    @cached_property
    def training(self) -> Scored:
        return Scored(self._members.rows, {}, self._with_ensembles(self._members.fold_scores))

    @cached_property
    def _vote_limits(self) -> dict[str, float]:
        if self.study.costs:
            pricing = Pricing(self.study.costs, self._members)
            return {model: pricing.threshold(model) for model in self._members.fold_scores}
        return self._class_thresholds(self._members)

    @cached_property
    def thresholds(self) -> dict[str, float]:
        return self._class_thresholds(self.training) | self.votes

    def _class_thresholds(self, training: Scored) -> dict[str, float]:
        aim = self.study.classification.maximise if self.study.classification else "f1"
        scores = training.fold_scores if training.smaller_class else {}
        return {model: best_class_threshold(training.outcome, score, aim) for model, score in scores.items()}

    @cached_property
    def competing_scores(self) -> dict[str, np.ndarray]:
        """P(other exit) = P(no event) x P(other exit | no event), which cannot take the sum past 1."""
        labelled, scores = self.test.rows["outcome"].is_not_null().to_numpy(), self.test.labelled.scores
        given = self._loaded("competing")
        return {
            model: (1 - scores[model]) * given[model][self._is_scored][labelled]
            for model in given
            if model in scores
        }

    def predictions(self) -> pl.DataFrame:
        split, scored = self.cell.split, self.test.labelled
        rows = scored.rows.select("loan_id", "period", "outcome")
        if self.study.outcome.observed_in_life:
            rows = rows.with_columns(
                month=scored.rows.select(months.period_name(pl.col("month"), "month")).to_series()
            )
        parts = []
        for model, score in scored.scores.items():
            part = rows.with_columns(
                score=score, scale=pl.lit("probability" if model in self.probabilities else "ordering")
            )
            if self.study.outcome.competing:
                part = part.with_columns(
                    competing_outcome=scored.rows["competing"],
                    competing_score=pl.lit(self.competing_scores.get(model)).cast(pl.Float64),
                )
            sizes = {"size": split.size} if split.size else {}
            parts.append(labelled_with(part, train=split.train, gap=self.cell.test.gap, **sizes, model=model))
        return pl.concat(parts).select("loan_id", pl.exclude("loan_id"))
