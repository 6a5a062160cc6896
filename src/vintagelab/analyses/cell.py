"""One training set against one test set, with every model's scores: fitted, existing and ensembles."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from vintagelab.analyses.score_files import ScoreFiles
from vintagelab.analyses.scored import Scored
from vintagelab.cohorts.rows import period_names
from vintagelab.designs.plan import Split, Test
from vintagelab.designs.store import Store
from vintagelab.models import ensembles
from vintagelab.models.existing import existing_score
from vintagelab.stats.thresholds import best_class_threshold
from vintagelab.study.schema import Study
from vintagelab.tables import Tables, labelled_with, stack

Scores = dict[str, np.ndarray]


def class_thresholds(training: Scored, aim: str = "youden") -> dict[str, float]:
    """By default Youden's, at which a yes or no ranks loans best."""
    scores = training.fold_scores if training.has_both_classes else {}
    return {
        model: best_class_threshold(training.outcome, score, aim, training.weights)
        for model, score in scores.items()
    }


def _loaded(folders: dict[str, Path]) -> Scores:
    return {model: np.load(folder / "scores.npy") for model, folder in folders.items()}


@dataclass(frozen=True)
class Cell:
    study: Study
    store: Store
    split: Split
    target: Test
    files: ScoreFiles
    member_thresholds: Callable[[Scored], dict[str, float]] = class_thresholds
    """Learns the score at which each member of a vote says yes."""

    @property
    def probabilities(self) -> list[str]:
        return [name for name, spec in self.study.models.items() if spec.is_probability]

    @property
    def votes(self) -> dict[str, float]:
        """The share of members that carries each vote."""
        models = self.study.models
        return {name: ensembles.vote_threshold(spec) for name, spec in models.items() if spec.is_vote}

    @cached_property
    def test(self) -> Scored:
        """The test rows that have every existing score. No model is judged on the others."""
        rows = self.store.load(self.target.rows)
        period = self.target.period or period_names(rows["month"], self.study.period)
        rows = rows.with_columns(period=pl.lit(period))
        existing, is_scored = self._existing(rows)
        scores = self._with_ensembles(_loaded(self.files.main) | existing)
        given_no_event = _loaded(self.files.competing)
        return Scored(
            rows,
            scores,
            self._with_ensembles(_loaded(self.files.folds) | existing),
            # P(other exit) = P(no event) x P(other exit | no event), which cannot take the sum past 1.
            {
                model: (1 - scores[model]) * given
                for model, given in given_no_event.items()
                if model in scores
            },
        ).where(is_scored)

    @cached_property
    def training(self) -> Scored:
        """The training rows, with their out-of-fold scores."""
        return Scored(self._members.rows, {}, self._with_ensembles(self._members.fold_scores))

    def periods(self) -> Iterator[tuple[str, Scored]]:
        names = self.test.rows["period"]
        return ((period, self.test.where((names == period).to_numpy())) for period in sorted(names.unique()))

    def label(self, tables: Tables, **labels: int | str | None) -> Tables:
        """The tables with `train`, `gap` and these columns in front."""
        labels = {"train": self.split.label, "gap": self.target.gap, **labels}
        return {name: labelled_with(rows, **labels) for name, rows in tables.items()}

    def by_period(self, measure: Callable[[Scored], Tables]) -> Tables:
        """Measure the labelled rows of each period that has any."""
        return stack(
            self.label(measure(scored.labelled), period=period)
            for period, scored in self.periods()
            if len(scored.labelled.rows)
        )

    def _existing(self, rows: pl.DataFrame) -> tuple[Scores, np.ndarray]:
        """The existing scores, and which rows have them all."""
        scores = {
            name: existing_score(name, spec, rows["x"].struct.field(spec.column)).to_numpy()
            for name, spec in self.study.models.items()
            if spec.column
        }
        return scores, ~np.isnan(sum(scores.values(), np.zeros(len(rows))))

    def _with_ensembles(self, scores: Scores) -> Scores:
        """In the study's order."""
        every = {}
        for name, spec in self.study.models.items():
            limits = self._vote_limits if spec.is_vote else {}
            score = ensembles.combine(spec, scores, limits) if spec.members else scores.get(name)
            if score is not None:
                every[name] = score
        return every

    @cached_property
    def _members(self) -> Scored:
        """The training rows, with the out-of-fold scores of all but the ensembles."""
        rows = self.store.load(self.split.training)
        existing, is_scored = self._existing(rows)
        fitted = _loaded(self.files.out_of_fold)
        if not is_scored.any():  # an existing score then has no threshold, but the others still have theirs
            return Scored(rows, {}, fitted)
        return Scored(rows, {}, fitted | existing).where(is_scored)

    @cached_property
    def _vote_limits(self) -> dict[str, float]:
        return self.member_thresholds(self._members)
