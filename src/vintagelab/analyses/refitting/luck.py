"""How much of a policy's mean AUC is the luck of the fits that it happened to use.

A fit's error has variance k / events, and two fits' errors go together as far as they share events. For each
window and model, k comes from the steps in AUC between successive vintages on the periods that both forecast.
A steady decay moves every step alike, and so does not count as luck.
"""

from collections import defaultdict
from collections.abc import Callable
from itertools import pairwise

import numpy as np
import polars as pl

from vintagelab.stats.significance import Spread, add_spreads

Fit = tuple[str, str, int]
"""A window, a model and a vintage."""
Shares = dict[Fit, float]
"""The share of the periods that each fit serves."""
_FEWEST_STEPS = 3


class Luck:
    def __init__(self, aucs: pl.DataFrame, events_of: Callable[[str, int], dict[int, int]]) -> None:
        """`events_of(window, vintage)` gives the events that each year adds to that training set."""
        self.events = {fit: events_of(*fit) for fit in aucs["window", "train"].unique().rows()}
        records: dict[tuple[str, str], dict[int, dict[str, float]]] = defaultdict(lambda: defaultdict(dict))
        for window, model, vintage, period, auc in aucs["window", "model", "train", "period", "auc"].rows():
            records[window, model][vintage][period] = auc
        self.scales = {learner: self._scale(learner[0], fits) for learner, fits in records.items()}

    def spread(self, first: Shares, second: Shares) -> Spread | None:
        """Of the difference between two policies' mean AUCs. None where there are too few vintages."""
        by_model: dict[str, Shares] = defaultdict(dict)
        for fit in first | second:
            by_model[fit[1]][fit] = first.get(fit, 0) - second.get(fit, 0)
        parts = []
        for model, shares in by_model.items():
            scales = [self.scales[window, model] for window, *_ in shares]
            if None in scales:
                return None
            scale = max(scale for scale in scales if scale)
            size = self._variance(
                {(window, vintage): share for (window, _, vintage), share in shares.items()}
            )
            parts.append(scale._replace(variance=scale.variance * size))
        return add_spreads(*parts)

    def _variance(self, shares: dict[tuple[str, int], float]) -> float:
        """Of a weighted sum of fits' errors, in units of k."""
        pull: dict[int, float] = defaultdict(float)
        events: dict[int, int] = {}
        for fit, share in shares.items():
            for year, count in self.events[fit].items():
                pull[year] += share / sum(self.events[fit].values())
                events[year] = count
        return sum(events[year] * pull[year] ** 2 for year in pull)

    def _scale(self, window: str, fits: dict[int, dict[str, float]]) -> Spread | None:
        steps = []
        sizes = []
        for earlier, later in pairwise(sorted(fits)):
            shared = [period for period in fits[earlier] if period in fits[later]]
            size = self._variance({(window, earlier): -1, (window, later): 1})
            if shared and size:
                steps.append(np.mean([fits[later][period] - fits[earlier][period] for period in shared]))
                sizes.append(size)
        if len(steps) < _FEWEST_STEPS:
            return None
        precision = 1 / np.array(sizes)
        squares = precision * (steps - np.average(steps, weights=precision)) ** 2
        # Successive steps share a fit, which leaves two thirds of their degrees of freedom.
        return Spread(float(squares.sum() / (len(steps) - 1)), 2 / 3 * len(steps))
