"""One metric at one gap, as a matrix with a row for each period and a column for each model."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from scipy.stats import rankdata

from vintagelab.analyses.shared_periods import on_shared_periods
from vintagelab.metrics import Metric

Block = tuple[Any, str]
"""A fit's `train`, and a period."""


@dataclass(frozen=True)
class Matrix:
    metric: Metric
    gap: int | None
    blocks: list[Block]
    """In time order. Only those that every model has."""
    models: list[str]
    values: np.ndarray

    def of(self, model: str) -> np.ndarray:
        return self.values[:, self.models.index(model)]

    def lead(self, subject: str, other: str) -> np.ndarray:
        """In each period; above zero where the subject did better."""
        return self.metric.direction * (self.of(subject) - self.of(other))

    @property
    def ranks(self) -> np.ndarray:
        return rankdata(-self.metric.direction * self.values, axis=1)

    @property
    def best_first(self) -> list[str]:
        return sorted(self.models, key=lambda model: -self.metric.direction * self.of(model).mean())

    @property
    def trains(self) -> list[Any]:
        return list(dict.fromkeys(train for train, _ in self.blocks))

    @property
    def period_months(self) -> int:
        """From how the periods are spelled. Any other spelling is taken for quarters."""
        spellings = {r"\d{4}": 12, r"\d{4}-\d\d": 1}
        return next(
            (months for form, months in spellings.items() if re.fullmatch(form, self.blocks[0][1])), 3
        )


def matrices(rows: pl.DataFrame, metric: Metric) -> Iterator[Matrix]:
    """From a long table of `gap, train, period, model, value`, the shortest gap first."""
    for (gap,), part in rows.sort("gap", maintain_order=True).group_by("gap", maintain_order=True):
        shared = on_shared_periods(part.drop_nulls("value").with_columns(split="train"), "model")
        found: dict[str, dict[Block, float]] = defaultdict(dict)
        for train, period, model, value in shared.select("train", "period", "model", "value").iter_rows():
            found[model][train, period] = value
        blocks = sorted(next(iter(found.values()), ()), key=lambda block: tuple(map(_time_order, block)))
        models = [model for model in part["model"].unique(maintain_order=True) if model in found]
        if blocks:
            values = np.array([[found[model][block] for model in models] for block in blocks])
            yield Matrix(metric, gap, blocks, models, values)


def _time_order(value: Any) -> tuple[Any, ...]:
    """Puts `t2` before `t10`, and `Q4 2003` before `Q1 2004`."""
    numbers = re.findall(r"\d+", str(value))
    return [int(number) for number in sorted(numbers, key=lambda digits: len(digits) != 4)], str(value)
