"""Splits a change in AUC into a part due to the population and a part due to the relationship.

The middle term is the AUC that the test loans would give if they behaved as the training loans did:

    population   = that AUC - the cross-validated AUC on the vintage
    relationship = the observed AUC - that AUC

It is estimated doubly robustly. Each test loan counts as an event with the chance that its score
implied in training; the training loans' residuals, weighted to resemble the test loans, then correct
that. The estimate is right if either the chances or the weights are.
"""

from functools import cached_property

import numpy as np
import polars as pl

from vintagelab.analyses.auc_changes import Reference, against, aucs_by_period, mean_auc, period_numbers
from vintagelab.analyses.cell import Cell
from vintagelab.analyses.chances import Chances
from vintagelab.analyses.drift.populations import Likeness, likeness
from vintagelab.analyses.drift.settings import Drift
from vintagelab.analyses.scored import Scored
from vintagelab.analyses.tallies import tally
from vintagelab.models.weights import or_ones
from vintagelab.stats.auc import weighted_auc
from vintagelab.stats.significance import normal_test
from vintagelab.tables import Tables, labelled_with, stack, table

_MOST_OF_A_CLASS = 20_000


class _Baseline:
    """What one model's out-of-fold training scores say."""

    def __init__(self, cell: Cell, sample: Scored, model: str) -> None:
        training = cell.training
        everyone = training.fold_scores[model]
        weights = or_ones(training.weights, len(everyone))
        self.chances = Chances(training.outcome, everyone, weights, model in cell.probabilities)
        # A fit that learned nothing often cross-validates below chance, but will not test there.
        self.least = 0.0 if cell.study.models[model].column else 0.5
        self.score = sample.fold_scores[model]
        self.residuals = sample.outcome - self.chances.of(self.score)
        rows = aucs_by_period(sample, self.score, period_numbers(cell, sample.rows))
        self.sampled = mean_auc(rows)
        self.influence = (rows["auc"] * rows["weight"]).to_numpy() / self.sampled.events
        self.auc = self.sampled.auc
        if len(self.score) < len(everyone):
            self.auc = mean_auc(aucs_by_period(training, everyone, period_numbers(cell, training.rows))).auc

    def expect(
        self, score: np.ndarray, weights: np.ndarray, shares: np.ndarray
    ) -> tuple[float, np.ndarray, np.ndarray]:
        """The AUC to expect of these loans, and the influence on it of the training rows and of theirs."""
        count = len(shares)
        chance = self.chances.of(score)
        correction = shares * self.residuals
        bad = np.append(correction, chance * weights / weights.sum())
        good = np.append(-correction, (1 - chance) * weights / weights.sum())
        if min(bad.sum(), good.sum()) <= 0:  # a few heavy weights have swamped the correction
            bad[:count] = good[:count] = 0
        expected, influence = weighted_auc(np.append(self.score, score), bad, good)
        # The luck of the sample of training rows shows in its AUC, and is taken out again.
        expected += self.auc - self.sampled.auc
        return float(np.clip(expected, self.least, 1)), influence[:count], influence[count:]


class Attribution:
    def __init__(self, cell: Cell) -> None:
        self.cell = cell
        self.sample = _thinned(cell.training, cell.study.seed)

    def measure(self, period: Scored) -> Tables:
        """A period whose labels are not yet mature gets the AUC to expect, and no more."""
        if not self.baselines:
            return {}
        test = period.labelled if len(period.labelled.rows) else period
        study = self.cell.study
        features = self.cell.store.features or tuple(dict.fromkeys(study.score_columns))
        alike = likeness(self.sample.rows, test.rows.drop("period"), features, study.seed)
        models = [model for model in self.baselines if model in test.fold_scores]
        return stack(
            {name: labelled_with(rows, model=model) for name, rows in self._split(test, model, alike).items()}
            for model in models
        )

    @cached_property
    def baselines(self) -> dict[str, _Baseline]:
        if not self.cell.training.bears_interval:  # the cross-validated AUC is too rough to start from
            return {}
        found = {model: _Baseline(self.cell, self.sample, model) for model in self.sample.fold_scores}
        return {model: baseline for model, baseline in found.items() if not np.isnan(baseline.auc)}

    def _split(self, test: Scored, model: str, alike: Likeness) -> Tables:
        base = self.baselines[model]
        score = test.fold_scores[model]
        weights = or_ones(test.weights, len(score))
        expected, of_training, of_test = base.expect(score, weights, alike.shares)
        can_tell = alike.overlap >= self.cell.study.settings(Drift).min_overlap
        is_estimate = test.rows["outcome"].has_nulls()
        row: dict[str, float | None] = {
            "auc_cv": base.auc,
            "auc_expected": expected,
            "overlap": alike.overlap,
        }
        row |= {"can_tell": can_tell, "is_estimate": is_estimate}
        row |= self._part("population", expected - base.auc, of_training - base.influence, test, of_test)
        if is_estimate or not test.smaller_class:
            return {"attribution": table([row])}
        rows = aucs_by_period(test, score, np.zeros(len(score), np.int64))
        now, _, events = mean_auc(rows)
        own = weights * rows["auc"].to_numpy() / events
        row |= {"auc": now, "events": events}
        row |= self._part("auc_change", now - base.auc, base.influence, test, own, test.bears_interval)
        row |= self._part(
            "relationship", now - expected, of_training, test, own - of_test, test.bears_interval
        )
        if not can_tell:
            return {"attribution": table([row])}
        rows = rows.with_columns(auc=(own - of_test) * events / weights, everyone=True)
        changes = tally(rows, ["everyone"], ["auc"], ["auc_sum"], self.cell.store.loans_recur)
        reference = Reference(expected, _variance(self.sample, of_training), base.sampled.events)
        return {"attribution": table([row]), "changes": changes.with_columns(**against(reference, self.cell))}

    def _part(
        self,
        name: str,
        value: float,
        of_training: np.ndarray,
        test: Scored,
        of_test: np.ndarray,
        has_interval: bool = True,
    ) -> dict[str, float | None]:
        if not has_interval:
            return {name: value}
        estimate = normal_test(value, _variance(self.sample, of_training) + _variance(test, of_test))
        return {name: value, f"{name}_low": estimate.low, f"{name}_high": estimate.high}


def _variance(scored: Scored, influence: np.ndarray) -> float:
    by_loan = np.bincount(scored.groups, influence)
    return float(len(by_loan) * by_loan.var())


def _thinned(training: Scored, seed: int) -> Scored:
    """A weighted sample of a large reference, so that a period's cost does not grow with it."""
    rng = np.random.default_rng(seed)
    kept_share = np.minimum(1, _MOST_OF_A_CLASS / np.bincount(training.outcome, minlength=2).clip(1))[
        training.outcome
    ]
    rows = training.rows.with_columns(pl.col("weight") / kept_share)
    return Scored(rows, {}, training.fold_scores).where(rng.random(len(rows)) < kept_share)
