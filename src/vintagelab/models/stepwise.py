"""Stepwise selection by cross-validation."""

import numpy as np

from vintagelab.models.encoding import Encoder
from vintagelab.models.likelihood import Likelihood
from vintagelab.models.linear import Logistic
from vintagelab.models.steps import learn_steps
from vintagelab.models.training import Training
from vintagelab.models.weights import or_ones
from vintagelab.study.model import ModelSpec

_MIN_GAIN = 1e-3
"""A step must cut the log loss by this share."""
_SHORTLIST = 3


class _Fold:
    """One fold's matrices, with the earlier steps learned from its own training rows."""

    def __init__(self, spec: ModelSpec, inside: Training, outside: Training) -> None:
        transforms, training = learn_steps(spec, inside.x, inside.y, inside.weights)
        held = outside.x
        for transform in transforms:
            held = transform(held)
        encoder = Encoder.learn(training, drop_reference=True, weights=inside.weights)
        self.owners = np.array([term.feature for term in encoder.terms])
        self.x = encoder.sparse(training)
        self.y = inside.y
        self.weights = inside.weights
        self.held = encoder.sparse(held)
        self.truth = outside.y
        self.held_weights = or_ones(outside.weights, len(held))
        self.likelihood = Likelihood(self.x, self.y, np.ones((len(self.y), 1), bool), self.weights)
        self._fits: dict[tuple[str, ...], np.ndarray] = {}

    def _columns(self, names: list[str]) -> np.ndarray:
        return np.append(np.isin(self.owners, names), True)

    def _fit(self, names: list[str]) -> np.ndarray:
        if tuple(names) not in self._fits:
            columns, beta = self._columns(names), np.zeros(len(self.owners) + 1)
            # A slight ridge keeps one level with no events from vetoing its whole feature.
            fit = Logistic(ridge=1.0, tol=1e-4).fit(self.x[:, columns[:-1]], self.y, self.weights)
            beta[columns] = np.append(fit.coef_, fit.intercept_)
            self._fits[tuple(names)] = beta
        return self._fits[tuple(names)]

    def loss(self, names: list[str]) -> float:
        beta = self._fit(names)
        log_odds = self.held @ beta[:-1] + beta[-1]
        return float(self.held_weights @ (np.logaddexp(0, log_odds) - self.truth * log_odds))

    def promise(self, chosen: list[str], moves: list[list[str]]) -> np.ndarray:
        """Each move's AIC, up to a constant, from the curvature at the current fit and so without fitting."""
        beta = self._fit(chosen)
        state = self.likelihood.at(beta[None])
        hessian = self.likelihood.sizes[0] * self.likelihood.hessians(state)[0]
        target, scores = hessian @ beta - self.likelihood.sizes[0] * state.gradient[0], []
        for columns in map(self._columns, moves):
            curvature = hessian[np.ix_(columns, columns)] + np.diag(
                np.append(np.ones(columns.sum() - 1), 1e-9)
            )
            scores.append(2 * columns.sum() - target[columns] @ np.linalg.solve(curvature, target[columns]))
        return np.array(scores)


def choose_features(spec: ModelSpec, training: Training, candidates: list[str], seed: int) -> list[str]:
    """Add or drop one feature at a time, while that helps.

    Only the most promising moves are fitted and tried.
    """
    folds = [_Fold(spec, inside, training.where(held)) for inside, held in training.folds(3, seed)]
    chosen: list[str] = []
    best = np.inf
    while True:
        toggled = ([name for name in candidates if (name in chosen) != (name == one)] for one in candidates)
        moves = [move for move in toggled if move]
        promise = np.sum([fold.promise(chosen, moves) for fold in folds], axis=0)
        tried = [
            (sum(fold.loss(moves[at]) for fold in folds), moves[at])
            for at in np.argsort(promise)[:_SHORTLIST]
        ]
        if not tried or min(tried)[0] >= best * (1 - _MIN_GAIN):
            return chosen
        best, chosen = min(tried)
