"""Scores an additive hazard quickly: each loan's fixed part once, then a curve for each moving feature."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from vintagelab.models.hazards.hazard import Formula
from vintagelab.models.hazards.motion import Moving


class _Curve(NamedTuple):
    knots: np.ndarray
    heights: np.ndarray
    is_straight: bool
    """A straight line goes on beyond its two knots, where a broken one is flat."""
    when_missing: float

    def __call__(self, values: np.ndarray) -> np.ndarray:
        if self.is_straight:
            slope = (self.heights[1] - self.heights[0]) / (self.knots[1] - self.knots[0])
            heights = self.heights[0] + slope * (values - self.knots[0])
        else:
            heights = np.interp(values, self.knots, self.heights)
        heights[np.isnan(values)] = self.when_missing
        return heights


@dataclass(frozen=True)
class Shortcut:
    reference: dict[str, float]
    """The moving features' values in the fixed part."""
    curves: dict[str, _Curve]

    def moving_part(self, moving: Moving) -> np.ndarray | float:
        return sum((curve(moving[name]) for name, curve in self.curves.items()), 0.0)


def learn_shortcut(formula: Formula, loan: pl.DataFrame, moving: list[str]) -> Shortcut:
    """Read each curve off the formula, by moving one feature of one loan."""
    lines = {term.feature: term for term in formula.encoder.terms if term.level is None}
    reference = {name: lines[name].centre if name in lines else 0.0 for name in moving}
    knots = {
        name: formula.ramps.knots.get(
            name, reference[name] + np.array([0, lines[name].scale if name in lines else 1])
        )
        for name in moving
    }
    probes = [reference]
    for name in moving:
        probes += [reference | {name: value} for value in (*knots[name], None)]  # type: ignore[misc]
    moved = pl.DataFrame(probes, schema=dict.fromkeys(moving, pl.Float64))
    log_odds = formula.log_odds(loan[[0] * len(probes)].with_columns(moved))
    ends = np.cumsum([len(knots[name]) + 1 for name in moving])
    curves = {
        name: _Curve(knots[name], heights[:-1], name not in formula.ramps.knots, heights[-1])
        for name, heights in zip(moving, np.split(log_odds[1:] - log_odds[0], ends[:-1]), strict=True)
    }
    return Shortcut(
        reference,
        {name: curve for name, curve in curves.items() if curve.heights.any() or curve.when_missing},
    )
