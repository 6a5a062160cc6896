"""Splits a change in AUC into a part due to the population and a part due to the relationship.

The middle term is the AUC that the test loans would give if they behaved as the training loans did:

    population   = that AUC - the cross-validated AUC on the vintage
    relationship = the observed AUC - that AUC

It is estimated doubly robustly. Each test loan counts as an event with the chance that its score
implied in training; the training loans' residuals, weighted to resemble the test loans, then correct
that. The estimate is right if either the chances or the weights are.
"""

from collections.abc import Collection
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse
from scipy.special import expit, logit

from vintagelab.analyses.scored import Scored
from vintagelab.models.linear import Logistic
from vintagelab.stats.auc import Z95, weighted_auc
from vintagelab.stats.significance import Estimate, cosine_test, normal_test
from vintagelab.tables import table

_MAX_WEIGHT = 20
_PARTS = ("auc_change", "population", "relationship")
_COLUMNS = (
    "auc_cv",
    "auc_expected",
    "auc",
    *(f"{part}{end}" for part in _PARTS for end in ("", "_low", "_high")),
)


class _Baseline:
    """What one model's out-of-fold training scores say."""

    def __init__(self, outcome: np.ndarray, score: np.ndarray, is_probability: bool) -> None:
        self.score, self.is_probability = score, is_probability
        self.auc, self.influence = weighted_auc(score, outcome, 1 - outcome)
        scale = self._scale(score)
        self.centre, self.spread = float(np.median(scale[outcome == 1])), float(scale.std()) or 1.0
        self.link = Logistic(ridge=1.0).fit(self._basis(score), outcome)
        self.residuals = outcome - self.chance(score)

    def _scale(self, score: np.ndarray) -> np.ndarray:
        return logit(np.clip(score, 1e-6, 1 - 1e-6)) if self.is_probability else score

    def _basis(self, score: np.ndarray) -> sparse.csr_matrix:
        z = (self._scale(score) - self.centre) / self.spread
        return sparse.csr_matrix(np.column_stack([z, np.maximum(z, 0)]))

    def chance(self, score: np.ndarray) -> np.ndarray:
        return expit(self.link.decision_function(self._basis(score)))


class Attribution:
    def __init__(self, training: Scored, probabilities: Collection[str], min_overlap: float) -> None:
        self.training, self.min_overlap = training, min_overlap
        self.baselines = {
            model: _Baseline(training.outcome, score, model in probabilities)
            for model, score in training.fold_scores.items()
            if training.bears_interval  # or the cross-validated AUC is too rough to start from
        }

    def compute(self, test: Scored, chances: tuple[np.ndarray, np.ndarray], is_mature: bool) -> pl.DataFrame:
        """`chances` holds each training and test row's chance of being a test row, given its features."""
        weights = np.minimum(chances[0] / np.maximum(1 - chances[0], 1e-9), _MAX_WEIGHT).astype(float)
        overlap = float(sum(np.minimum(chance, 1 - chance).mean(dtype=float) for chance in chances))
        rows = [
            {"model": model}
            | dict.fromkeys(_COLUMNS)
            | self._split(test, model, weights / weights.sum(), is_mature)
            | {"overlap": overlap, "can_tell": overlap >= self.min_overlap, "is_estimate": not is_mature}
            for model in self.baselines
            if model in test.scores and model in test.fold_scores
        ]
        return table(rows, dict.fromkeys(_COLUMNS, pl.Float64)) if rows else pl.DataFrame()

    def _split(self, test: Scored, model: str, weights: np.ndarray, is_mature: bool) -> dict[str, Any]:
        base, count = self.baselines[model], len(self.training.rows)
        chance, correction = base.chance(test.fold_scores[model]), weights * base.residuals
        bad, good = (
            np.append(correction, chance / len(chance)),
            np.append(-correction, (1 - chance) / len(chance)),
        )
        if min(bad.sum(), good.sum()) <= 0:  # a few heavy weights have swamped the correction
            bad[:count] = good[:count] = 0
        expected, influence = weighted_auc(np.append(base.score, test.fold_scores[model]), bad, good)
        expected = float(np.clip(expected, 0, 1))
        found: dict[str, Any] = {"auc_cv": base.auc, "auc_expected": expected}
        # Each part: its value, and the influence on it of the training rows and of the test rows.
        parts = {"population": (expected - base.auc, influence[:count] - base.influence, influence[count:])}
        if is_mature and test.smaller_class:
            found["auc"], own = weighted_auc(test.scores[model], test.outcome, 1 - test.outcome)
            parts["auc_change"] = (found["auc"] - base.auc, -base.influence, own)
            parts["relationship"] = (found["auc"] - expected, -influence[:count], own - influence[count:])
        for name, (value, *influences) in parts.items():
            found[name] = value
            if name == "population" or test.bears_interval:
                sums = [
                    np.bincount(side.groups, each)
                    for side, each in zip((self.training, test), influences, strict=True)
                ]
                estimate = normal_test(value, sum(len(each) * each.var() for each in sums))
                found |= {f"{name}_low": estimate.low, f"{name}_high": estimate.high}
        return found


def summarise_attribution(attribution: pl.DataFrame) -> pl.DataFrame:
    """Each part's mean over the periods of a gap; the split only over those where it can be told."""
    rows = []
    for (gap, model), periods in attribution.drop_nulls("auc_change").group_by(
        "gap", "model", maintain_order=True
    ):
        told = periods.filter("can_tell")
        for part, used in [
            ("auc_change", periods),
            ("auc_change_told", told),
            ("population", told),
            ("relationship", told),
        ]:
            if len(used):
                estimate = _mean_part(used.sort("period"), part.removesuffix("_told"))
                rows.append(
                    {"gap": gap, "model": model, "part": part, "periods": len(used)}
                    | {"mean": estimate.mean, "low": estimate.low, "high": estimate.high, "p": estimate.p}
                )
    return table(rows, dict.fromkeys(["low", "high", "p"], pl.Float64)) if rows else pl.DataFrame()


def _mean_part(periods: pl.DataFrame, part: str) -> Estimate:
    estimate = cosine_test(periods[part].to_numpy(), periods["train"].n_unique())
    errors = ((periods[f"{part}_high"] - periods[f"{part}_low"]) / (2 * Z95)).to_numpy()
    if estimate.p is not None or np.isnan(errors).any():
        return estimate
    # The periods share training rows, so their errors are taken to move together, which is the
    # cautious reading.
    return normal_test(estimate.mean, errors.mean() ** 2)
