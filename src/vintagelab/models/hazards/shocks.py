"""The common shock: a shift in an exit's log-odds that all loans share in a month.

It is a lasting part, which is autoregressive, plus a passing part. Their sizes and the persistence are not
estimated once but weighed over a grid, so that a short history leaves them uncertain.
"""

from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import linalg
from scipy.special import softmax

_MONTHLY_MOVES = (0.03, 0.05, 0.08, 0.13, 0.2, 0.32)
_PERSISTENCE = (0.7, 0.85, 0.93, 0.985)
_SMALLEST_LASTING = 0.1
_PASSING = (0.06, 0.12, 0.24, 0.5)
_CHANCE_OF_PASSING = 0.3
"""Before any data. A lasting part is then as likely as not."""
_AGREEMENT = 0.9
"""The chance that an exit has lasting shocks in a book that is prone to them, and none in one that is not."""
_NEGLIGIBLE = 1e-4


class Shape(NamedTuple):
    lasting: float
    persistence: float
    """From one period to the next."""
    passing: float

    def covariance(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        apart = np.abs(rows[:, None] - columns)
        by_distance = self.lasting**2 * self.persistence ** np.arange(apart.max() + 1)
        by_distance[0] += self.passing**2
        return by_distance[apart]


def _prior(step: int) -> dict[Shape, float]:
    kinds = [(move / np.sqrt(1 - kept**2), kept) for move, kept in product(_MONTHLY_MOVES, _PERSISTENCE)]
    kinds = [kind for kind in kinds if kind[0] >= _SMALLEST_LASTING]
    lasting = {(0.0, 0.0): 0.5} | dict.fromkeys(kinds, 0.5 / len(kinds))
    passing = {0.0: 1 - _CHANCE_OF_PASSING} | dict.fromkeys(_PASSING, _CHANCE_OF_PASSING / len(_PASSING))
    return {
        Shape(size, persistence**step, noise): lasting[size, persistence] * passing[noise]
        for size, persistence in lasting
        for noise in passing
    }


@dataclass(frozen=True)
class Shocks:
    """What the history says of past shocks u: a log-likelihood of score'u - u'(information)u / 2."""

    score: np.ndarray
    information: np.ndarray
    shapes: list[Shape]
    chances: np.ndarray
    past: np.ndarray
    """The mean of each past period's shock."""

    @property
    def size(self) -> float:
        """The standard deviation of the past shocks."""
        return float(self.past.std())

    @property
    def is_lasting(self) -> np.ndarray:
        return np.array([shape.lasting > 0 for shape in self.shapes])

    def _solved(self, shape: Shape, right: np.ndarray) -> np.ndarray:
        past = np.arange(len(self.score))
        return np.linalg.solve(np.eye(len(past)) + self.information @ shape.covariance(past, past), right)

    def draw(self, normals: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Paths of past and future shocks, by period, from standard normals of shape (2, periods, paths)."""
        periods, paths = normals.shape[1:]
        picks = rng.choice(len(self.shapes), paths, p=self.chances)
        lasting, persistence, passing = np.array(self.shapes)[picks].T
        shocks = normals[0].copy()
        for period in range(1, periods):
            shocks[period] = persistence * shocks[period - 1] + np.sqrt(1 - persistence**2) * shocks[period]
        shocks = lasting * shocks + passing * normals[1]
        # Each free path is moved by what the real history shows beyond a history imagined from that path.
        past = np.arange(len(self.score))
        sizes, directions = np.linalg.eigh(self.information)
        noise = (directions * np.sqrt(sizes.clip(0))) @ rng.standard_normal((len(past), paths))
        surprise = self.score[:, None] - self.information @ shocks[past] - noise
        for pick in np.unique(picks):
            shape = self.shapes[pick]
            moved = self._solved(shape, surprise[:, picks == pick])
            shocks[:, picks == pick] += shape.covariance(np.arange(periods), past) @ moved
        return shocks


def infer_shocks(score: np.ndarray, information: np.ndarray, step: int) -> Shocks:
    """`step` is the months in a period."""
    past = np.arange(len(score))
    prior = _prior(step)
    evidence = []
    means = []
    for shape in prior:
        covariance = shape.covariance(past, past)
        factors = linalg.lu_factor(np.eye(len(past)) + information @ covariance, check_finite=False)
        means.append(covariance @ linalg.lu_solve(factors, score, check_finite=False))
        evidence.append((score @ means[-1] - np.log(np.abs(factors[0].diagonal())).sum()) / 2)
    chances = softmax(np.log(list(prior.values())) + evidence)
    kept = np.flatnonzero(chances > _NEGLIGIBLE)
    chances = chances[kept] / chances[kept].sum()
    shapes = list(prior)
    return Shocks(score, information, [shapes[at] for at in kept], chances, chances @ np.array(means)[kept])


def beside_others(own: Shocks, others: list[Shocks]) -> Shocks:
    """A rare exit cannot show its shocks, but an economy that moves the other exits is likely to move it."""
    found = np.array([other.chances @ other.is_lasting for other in others])
    if_prone = _AGREEMENT * found + (1 - _AGREEMENT) * (1 - found)
    prone = if_prone.prod() / (if_prone.prod() + (1 - if_prone).prod())
    lasting = _AGREEMENT * prone + (1 - _AGREEMENT) * (1 - prone)
    chances = own.chances * np.where(own.is_lasting, lasting, 1 - lasting)
    return replace(own, chances=chances / chances.sum())
