"""Tests one model's mean lead over another, by whichever method the study's evidence can bear."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import polars as pl

from vintagelab.analyses.ranking.matrix import Matrix
from vintagelab.analyses.ranking.sampling_error import SamplingError, Sketches
from vintagelab.designs.plan import MIN_FITS, Selection
from vintagelab.designs.replicas import separate_fits, shared_part
from vintagelab.stats import significance
from vintagelab.stats.significance import Estimate, Spread

_LOANS_RECUR = 1.25
"""A design effect that the buckets' own noise does not reach."""


class Lead(NamedTuple):
    estimate: Estimate
    method: str
    fits_fixed: Estimate
    """DeLong's test, which speaks of these very fits and not of the methods."""


@dataclass(frozen=True)
class LeadTester:
    matrix: Matrix
    test_share: float | None = None
    trainings: dict[int, Selection] = field(default_factory=dict)
    """Each fit's rows. Without them, the fits are taken to be separate."""
    sketches: Sketches | None = None
    replicas: pl.DataFrame | None = None
    never_fitted: frozenset[str] = frozenset()

    def test(self, subject: str, other: str) -> Lead:
        leads = self.matrix.lead(subject, other)
        mean = float(leads.mean())
        sampling = self.sketches.error(self.matrix.blocks, subject, other) if self.sketches else None
        fits_fixed = Estimate(mean, Spread(sampling.variance) if sampling else None)
        if self.test_share and len(leads) >= MIN_FITS:
            return Lead(
                significance.overlapping_splits_test(leads, self.test_share), "corrected t", fits_fixed
            )
        if not self.test_share and self._separate_fits >= MIN_FITS:
            return Lead(Estimate(mean, self._over_periods(leads, sampling)), "cosine t", fits_fixed)
        if sampling and {subject, other} <= self.never_fitted:
            return Lead(Estimate(mean, sampling.spread), "DeLong", fits_fixed)
        if sampling and (luck := self._luck_of_fits(subject, other)):
            spread = significance.add_spreads(self._test_spread(leads, sampling), luck)
            return Lead(Estimate(mean, spread), "DeLong and refits", fits_fixed)
        return Lead(Estimate(mean), "none", fits_fixed)

    @property
    def _separate_fits(self) -> int:
        trains = self.matrix.trains
        return separate_fits(self.trainings[train] for train in trains) if self.trainings else len(trains)

    def _over_periods(self, leads: np.ndarray, sampling: SamplingError | None) -> Spread:
        spread = significance.cosine_test(leads, self._separate_fits, self.matrix.period_months).spread
        assert spread
        floors = [spread.variance]
        if len(leads) > len(self.matrix.trains):  # periods that share a fit are no better than independent
            floors.append(float(np.var(leads, ddof=1)) / len(leads))
        if sampling and sampling.design_effect > _LOANS_RECUR:  # their part does not fade with time
            floors.append(sampling.variance)
        return spread._replace(variance=max(floors))

    def _test_spread(self, leads: np.ndarray, sampling: SamplingError) -> Spread:
        """Overlapping windows give many years but few fits. The years then show what the economy adds."""
        years = significance.cosine_test(leads, len(self.matrix.trains), self.matrix.period_months).spread
        return years if years and years.variance > sampling.variance else sampling.spread

    def _luck_of_fits(self, subject: str, other: str) -> Spread | None:
        """The variance that other training rows and seeds would give the mean lead."""
        if self.replicas is None:
            return None
        trains = self.matrix.trains
        parts = []
        for train in trains:
            periods = [period for fit, period in self.matrix.blocks if fit == train]
            own = self.replicas.filter(pl.col("period").is_in(periods), train=train)
            if not (spread := spread_of_lead(own, subject, other)):
                return None
            share = len(periods) / len(self.matrix.blocks)
            parts.append(spread._replace(variance=share**2 * spread.variance))
        errors = np.sqrt([part.variance for part in parts])
        together = np.array(
            [[shared_part(self.trainings[a], self.trainings[b]) for a in trains] for b in trains]
        )
        return significance.add_spreads(*parts)._replace(variance=float(errors @ together @ errors))


def spread_of_lead(replicas: pl.DataFrame, subject: str, other: str) -> Spread | None:
    """From one training set's replicas, of which it needs three: `fifth, is_alone, period, model, value`."""
    values = {
        (fifth, period, model): value
        for fifth, period, model, value in replicas["fifth", "period", "model", "value"].rows()
    }
    leads: dict[int, list[float]] = {}
    for (fifth, period, model), value in values.items():
        if model == subject and (fifth, period, other) in values:
            leads.setdefault(fifth, []).append(value - values[fifth, period, other])
    if len(leads) < 3:
        return None
    means = np.array([np.mean(each) for each in leads.values()])
    return Spread(significance.fit_variance(means, replicas["is_alone"][0]), len(means) - 1)
