"""How wrong a fitted hazard may be: a logistic mixed model around it, with a shock for each calendar month.

Coefficients and shocks are estimated together, since age, vintage and the economy can each pass for a shock.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse
from scipy.special import expit

from vintagelab.models.hazards.shocks import Shocks, infer_shocks

_BLOCK_ROWS = 20_000
_MOST_STEPS = 25
_MOST_ROUNDS = 6
_SETTLED = 0.02


@dataclass(frozen=True)
class Months:
    """The rows of one exit against staying."""

    design: sparse.csr_matrix
    """Its last column is the intercept."""
    y: np.ndarray
    weight: np.ndarray
    unsampled: np.ndarray
    """The share of each row's weight that stands for months left out of the sample."""
    period: np.ndarray
    periods: int
    step: int
    precision: np.ndarray
    """Of each coefficient's normal prior."""


@dataclass(frozen=True)
class Errors:
    shocks: Shocks
    root: np.ndarray
    """The upper Cholesky factor of the coefficients' information."""
    response: np.ndarray
    """How far each coefficient falls for a unit of each past shock."""
    bias: np.ndarray
    """How the coefficients would change if the shocks were allowed for."""

    def draw(self, normals: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Errors in the coefficients, and shocks in the periods ahead, with a column for each path."""
        past, ahead = np.split(self.shocks.draw(normals, rng), [len(self.shocks.past)])
        own = linalg.solve_triangular(self.root, rng.standard_normal((len(self.root), normals.shape[-1])))
        return self.bias[:, None] + own - self.response @ (past - self.shocks.past[:, None]), ahead


def _curvature(design: sparse.csr_matrix, spread: np.ndarray, precision: np.ndarray) -> np.ndarray:
    total = np.diag(precision)
    for first in range(0, len(spread), _BLOCK_ROWS):
        rows = slice(first, first + _BLOCK_ROWS)
        block = design[rows].toarray() * np.sqrt(spread[rows, None])
        total += block.T @ block
    return total


def refit(months: Months, log_odds: np.ndarray, columns: np.ndarray, present: np.ndarray) -> np.ndarray:
    """What to add to these columns' `present` coefficients, for the best fit under the prior."""
    design = months.design[:, columns]
    precision = months.precision[columns]
    added = np.zeros(len(present))
    for _ in range(_MOST_STEPS):
        chance = expit(log_odds + design @ added[columns])
        score = design.T @ (months.weight * (months.y - chance)) - precision * (present + added)[columns]
        step = np.linalg.solve(_curvature(design, months.weight * chance * (1 - chance), precision), score)
        reach = np.abs(design @ step).max()
        added[columns] += step / max(reach / 2, 1)
        if reach < _SETTLED:
            break
    return added


def _sampling_noise(months: Months, chance: np.ndarray) -> np.ndarray:
    """The variance of each period's apparent shock that comes of sampling its uneventful months."""

    def by_period(values: np.ndarray) -> np.ndarray:
        return np.bincount(months.period, values, months.periods)

    expected = by_period(months.weight * chance).clip(1e-12)
    stays = months.weight * (1 - months.y)
    usual = by_period(stays * chance) / by_period(stays).clip(1e-12)
    return by_period(stays**2 * months.unsampled * (chance - usual[months.period]) ** 2) / expected**2


def learn_errors(months: Months, log_odds: np.ndarray) -> Errors:
    design = months.design
    weight = months.weight
    rows = np.arange(len(weight))
    by_period = sparse.csr_matrix((np.ones(len(rows)), (months.period, rows)), (months.periods, len(rows)))
    fitted = expit(log_odds)
    change = np.zeros(design.shape[1])
    past = np.zeros(months.periods)
    for _ in range(_MOST_ROUNDS):
        chance = expit(log_odds + design @ change + past[months.period])
        spread = weight * chance * (1 - chance)
        root = linalg.cholesky(_curvature(design, spread, months.precision))
        shared = (by_period.multiply(spread).tocsr() @ design).toarray().T
        response = linalg.cho_solve((root, False), shared)
        information = np.diag(by_period @ spread) - shared.T @ response
        pull = months.precision * change
        residual = weight * (months.y - chance)
        score = by_period @ residual - response.T @ (design.T @ residual - pull) + information @ past
        blur = np.eye(months.periods) + information * _sampling_noise(months, chance)
        shocks = infer_shocks(np.linalg.solve(blur, score), np.linalg.solve(blur, information), months.step)
        moved = (shocks.past - past).clip(-1, 1)
        # The model's own chances stand in for the outcomes, so that what it chose to ignore stays ignored.
        step = (
            linalg.cho_solve((root, False), design.T @ (weight * (fitted - chance)) - pull) - response @ moved
        )
        change += step
        past += moved
        if np.sqrt(np.average((design @ step + moved[months.period]) ** 2, weights=spread)) < _SETTLED:
            break
    return Errors(shocks, root, response, change)
