"""What refusing loans costs, at thresholds chosen on out-of-fold training scores."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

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


class Pricing:
    """cost = margin x exposure of good loans refused + loss given default x exposure of
    bad loans accepted.
    """

    def __init__(self, costs: Costs, training: Scored) -> None:
        self.costs, self.training = costs, training
        self._typical = (
            training.column(costs.exposure).median() if isinstance(costs.exposure, str) else costs.exposure
        )
        self._curves: dict[str, tuple[np.ndarray, ...]] = {}

    def _exposures(self, loans: Scored) -> tuple[np.ndarray, np.ndarray]:
        """Of the good loans, and of the bad."""
        column = self.costs.exposure
        exposure = (
            loans.column(column).fill_null(self._typical or 0).clip(0).to_numpy()
            if isinstance(column, str)
            else column
        )
        return exposure * (1 - loans.outcome), exposure * loans.outcome

    def threshold(self, model: str, margin: float = 1.0, loss: float = 1.0) -> float:
        """The cheapest on the training rows, when the study's two rates are scaled by these factors."""
        if model not in self._curves:
            self._curves[model] = totals_flagged(
                self.training.fold_scores[model], *self._exposures(self.training)
            )
        thresholds, good, bad = self._curves[model]
        return float(
            thresholds[
                np.argmin(margin * self.costs.margin * good - loss * self.costs.loss_given_default * bad)
            ]
        )

    def _cost(
        self, test: Scored, refused: np.ndarray, margin: float = 1.0, loss: float = 1.0
    ) -> dict[str, float]:
        good, bad = self._exposures(test)
        margin, loss = margin * self.costs.margin, loss * self.costs.loss_given_default
        return {
            "cost": margin * good[refused].sum() + loss * bad[~refused].sum(),
            "cost_approve_all": loss * bad.sum(),
            "cost_refuse_all": margin * good.sum(),
        }

    def compute(self, test: Scored, votes: Mapping[str, float]) -> dict[str, pl.DataFrame]:
        """`votes` holds the thresholds that a voting rule fixes."""
        costs, sensitivity, curve = [], [], []
        for model, score in test.scores.items():
            if model not in votes and model not in self.training.fold_scores:
                continue
            threshold = votes[model] if model in votes else self.threshold(model)
            cost = self._cost(test, score >= threshold)
            costs.append(
                {"model": model, "threshold": threshold} | cost | confusion(test.outcome, score >= threshold)
            )
            for margin in _RATE_FACTORS:
                for loss in (
                    factor for factor in _RATE_FACTORS if factor * self.costs.loss_given_default <= 1
                ):
                    refused = score >= (threshold if model in votes else self.threshold(model, margin, loss))
                    rates = {
                        "margin": margin * self.costs.margin,
                        "loss_given_default": loss * self.costs.loss_given_default,
                    }
                    sensitivity.append({"model": model} | rates | self._cost(test, refused, margin, loss))
            if model not in votes:
                shares = np.linspace(0, 1, 41)
                limits = np.quantile(self.training.fold_scores[model], 1 - shares)
                limits[[0, -1]] = np.inf, -np.inf
                curve += [
                    {"model": model, "refused_in_training": share} | self._cost(test, score >= limit)
                    for share, limit in zip(shares, limits, strict=True)
                ]
        found: dict[str, list[Any]] = {"costs": costs, "cost_sensitivity": sensitivity, "cost_curve": curve}
        return {name: with_saving(table(rows)) for name, rows in found.items() if rows}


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
