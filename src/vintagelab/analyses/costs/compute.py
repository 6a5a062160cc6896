"""What refusing loans costs, at thresholds chosen on out-of-fold training scores."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from vintagelab.analyses.cell import Cell
from vintagelab.analyses.classification.compute import add_up, confusion
from vintagelab.analyses.costs.settings import Costs
from vintagelab.analyses.evidence import Evidence
from vintagelab.analyses.scored import Scored
from vintagelab.stats.thresholds import totals_flagged
from vintagelab.tables import Tables, table

_RATE_FACTORS = (0.5, 0.75, 1.0, 1.5, 2.0)


class Rates(NamedTuple):
    margin: float
    loss_given_default: float


class Pricing:
    """cost = margin x exposure of good loans refused + loss given default x exposure of bad ones accepted."""

    def __init__(self, costs: Costs, training: Scored) -> None:
        self.costs = costs
        self.training = training
        self._curves: dict[str, tuple[np.ndarray, ...]] = {}

    @cached_property
    def _typical_exposure(self) -> float:
        exposures = self.training.column(str(self.costs.exposure)).to_numpy()
        known = ~np.isnan(exposures)
        return float(_quantile(exposures[known], 0.5, self.training.where(known))) if known.any() else 0.0

    def _exposures(self, loans: Scored) -> tuple[np.ndarray, np.ndarray]:
        """Of the good loans, and of the bad."""
        exposure: Any = self.costs.exposure
        if isinstance(exposure, str):
            given = loans.column(exposure)
            filled = given.fill_null(self._typical_exposure) if given.has_nulls() else given
            exposure = filled.clip(0).to_numpy()
        exposure = exposure * loans.rows["weight"].to_numpy()
        return exposure * (1 - loans.outcome), exposure * loans.outcome

    def threshold(self, model: str, rates: Rates | None = None) -> float:
        """The cheapest on the training rows, at these rates or else the study's."""
        if model not in self._curves:
            scores = self.training.fold_scores[model]
            self._curves[model] = totals_flagged(scores, *self._exposures(self.training))
        thresholds, good, bad = self._curves[model]
        rates = rates or self._own_rates
        return float(thresholds[np.argmin(rates.margin * good - rates.loss_given_default * bad)])

    @property
    def _own_rates(self) -> Rates:
        return Rates(self.costs.margin, self.costs.loss_given_default)

    @property
    def _other_rates(self) -> list[Rates]:
        margin, loss = self._own_rates
        grid = (Rates(margin * a, loss * b) for a, b in product(_RATE_FACTORS, repeat=2))
        return [rates for rates in grid if rates.loss_given_default <= 1]

    def compute(self, test: Scored, votes: Mapping[str, float], with_sweeps: bool = True) -> Tables:
        """`votes` holds the thresholds that a voting rule fixes. Sweeps try other rates and thresholds."""
        good, bad = self._exposures(test)

        def cost(refused: np.ndarray, rates: Rates = self._own_rates) -> dict[str, float]:
            return {
                "cost": rates.margin * (good @ refused) + rates.loss_given_default * (bad @ ~refused),
                "cost_approve_all": rates.loss_given_default * bad.sum(),
                "cost_refuse_all": rates.margin * good.sum(),
            }

        found: dict[str, list[dict[str, Any]]] = defaultdict(list)
        for model, score in test.scores.items():
            if model not in votes and model not in self.training.fold_scores:
                continue
            threshold = votes.get(model) or self.threshold(model)
            refused = score >= threshold
            found["costs"].append(
                {"model": model, "threshold": threshold, **cost(refused), **confusion(test, refused)}
            )
            if not with_sweeps:
                continue
            for rates in self._other_rates:
                refused = score >= (votes.get(model) or self.threshold(model, rates))
                found["cost_sensitivity"].append({"model": model, **rates._asdict(), **cost(refused, rates)})
            for share, limit in () if model in votes else self._limits(model):
                found["cost_curve"].append(
                    {"model": model, "refused_in_training": share, **cost(score >= limit)}
                )
        return {name: with_saving(table(rows)) for name, rows in found.items()}

    def _limits(self, model: str) -> Iterator[tuple[float, float]]:
        """Shares of the training loans, and the thresholds that refuse them."""
        shares = np.linspace(0, 1, 41)
        limits = _quantile(self.training.fold_scores[model], 1 - shares, self.training)
        limits[[0, -1]] = np.inf, -np.inf
        return zip(shares, limits, strict=True)


def _quantile(values: np.ndarray, shares: Any, loans: Scored) -> Any:
    return np.quantile(values, shares, method="inverted_cdf", weights=loans.weights)


def with_saving(costs: pl.DataFrame) -> pl.DataFrame:
    saving = pl.col("cost_approve_all") - pl.col("cost")
    return costs.with_columns(
        saving=saving,
        saving_share=pl.when(pl.col("cost_approve_all") > 0).then(saving / pl.col("cost_approve_all")),
    )


def priced(cell: Cell) -> tuple[Cell, Pricing]:
    """The cell with each member of a vote at its own cheapest threshold, and its prices."""
    costs = cell.study.settings(Costs)

    def cheapest(members: Scored) -> dict[str, float]:
        pricing = Pricing(costs, members)
        return {model: pricing.threshold(model) for model in members.fold_scores}

    cell = replace(cell, member_thresholds=cheapest)
    return cell, Pricing(costs, cell.training)


def measure(cell: Cell) -> Tables:
    cell, pricing = priced(cell)
    return cell.by_period(lambda test: pricing.compute(test, cell.votes))


def conclude(evidence: Evidence) -> Tables:
    measured = evidence.tables
    totals = {
        "cost_totals": add_up(measured["costs"]),
        "cost_sensitivity": add_up(measured["cost_sensitivity"], "margin", "loss_given_default"),
    }
    if "cost_curve" in measured:
        totals["cost_curve"] = add_up(measured["cost_curve"], "refused_in_training")
    return measured | {name: with_saving(rows) for name, rows in totals.items()}
