"""Stepwise selection by cross-validation."""

import numpy as np

from vintagelab.models.encoding import Encoder
from vintagelab.models.likelihood import Likelihood, newton, ridge_on_slopes
from vintagelab.models.steps import learn_steps
from vintagelab.models.training import Training
from vintagelab.study.model import ModelSpec

_MIN_GAIN = 1e-3
"""A step must cut the log loss by this share."""
_SHORTLIST = 3
_RIDGE = 1.0
"""Keeps one level with no events from vetoing its whole feature."""
_TRUSTED_STEP = 1.5
"""A guess that moves a coefficient further may have overshot."""


class _Fold:
    """One fold's matrices, with the earlier steps learned from its own training rows."""

    def __init__(self, spec: ModelSpec, inside: Training, outside: Training) -> None:
        transforms, stepped = learn_steps(spec, inside.x, inside.y, inside.weights)
        held = outside.x
        for transform in transforms:
            held = transform(held)
        encoder = Encoder.learn(stepped, drop_reference=True, weights=inside.weights)
        self.owners = np.array([stepped.get_column_index(term.feature) for term in encoder.terms], int)
        self.features = stepped.columns
        self.inside = Likelihood(encoder.sparse(stepped), inside.y, inside.weights)
        self.outside = Likelihood(encoder.sparse(held), outside.y, outside.weights)
        self.fits: dict[tuple[str, ...], np.ndarray] = {(): self.inside.null_fit}
        self.guesses: dict[tuple[str, ...], np.ndarray] = {}

    def _columns(self, names: list[str]) -> np.ndarray:
        is_in = np.array([feature in names for feature in self.features])
        return np.append(is_in[self.owners], True)

    def loss(self, names: list[str], previous: list[str]) -> float:
        """The held-out loss of a fit on these features, once `promise` has guessed at it."""
        if tuple(names) not in self.fits:
            columns = self._columns(names)
            likelihood = Likelihood(self.inside.x[:, columns[:-1]], self.inside.y, self.inside.weights)
            start = self.guesses[tuple(names)]
            before = self.fits[tuple(previous)][columns]
            if np.abs(start - before).max() > _TRUSTED_STEP:
                start = before
            beta = np.zeros(len(columns))
            beta[columns] = newton(likelihood, start, ridge_on_slopes(len(start) - 1, _RIDGE), tol=1e-4).beta
            self.fits[tuple(names)] = beta
        return self.outside.loss(self.fits[tuple(names)])

    def promise(self, chosen: list[str], moves: list[list[str]]) -> np.ndarray:
        """Each move's AIC, up to a constant, from the curvature at the current fit and so without fitting."""
        beta = self.fits[tuple(chosen)]
        state = self.inside.at(beta)
        hessian = self.inside.hessian(state)
        target = hessian @ beta - state.gradient
        curvature = hessian + np.diag(ridge_on_slopes(len(self.owners), _RIDGE) + 1e-9)
        scores = []
        for move in moves:
            columns = self._columns(move)
            guess = np.linalg.solve(curvature[columns][:, columns], target[columns])
            self.guesses[tuple(move)] = guess
            scores.append(2 * len(guess) - target[columns] @ guess)
        return np.array(scores)


def choose_features(spec: ModelSpec, training: Training, candidates: list[str], seed: int) -> list[str]:
    """Add or drop one feature at a time, while that helps.

    Only the most promising moves are fitted and tried.
    """
    folds = [_Fold(spec, training.where(~held), training.where(held)) for held in training.held_out(3, seed)]
    chosen: list[str] = []
    best = np.inf
    while True:
        toggled = ([name for name in candidates if (name in chosen) != (name == one)] for one in candidates)
        moves = [move for move in toggled if move]
        promise = np.sum([fold.promise(chosen, moves) for fold in folds], axis=0)
        shortlist = [moves[at] for at in np.argsort(promise)[:_SHORTLIST]]
        tried = [(sum(fold.loss(move, chosen) for fold in folds), move) for move in shortlist]
        if not tried or min(tried)[0] >= best * (1 - _MIN_GAIN):
            return chosen
        best, chosen = min(tried)
