"""A small neural network, trained as scikit-learn's is but stopped on log loss."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.special import expit, logit

from vintagelab.designs.sampling import stratified_folds
from vintagelab.models.classifier import Classifier, both_classes
from vintagelab.models.weights import Weights, or_ones

_BATCH = 200
_DECAY = 0.9
"""Of Adam's running mean of the gradient. The slow one is for its square."""
_SLOW_DECAY = 0.999


class Network(Classifier):
    """Rectified layers, trained by Adam. It keeps the epoch with the least log loss on a fifth of the rows.

    scikit-learn stops on accuracy, which rare events never move.
    """

    def __init__(
        self,
        hidden_layer_sizes: Sequence[int] | int = (32, 16),
        alpha: float = 0.01,
        learning_rate_init: float = 0.002,
        max_iter: int = 200,
        patience: int = 8,
        random_state: int | None = None,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.alpha = alpha
        self.learning_rate_init = learning_rate_init
        self.max_iter = max_iter
        self.patience = patience
        self.random_state = random_state

    def fit(
        self, x: np.ndarray, y: np.ndarray, sample_weight: Weights = None, groups: np.ndarray | None = None
    ) -> Self:
        self.widths_ = [x.shape[1], *np.ravel(self.hidden_layer_sizes).astype(int), 1]
        if min(*self.widths_, self.max_iter, self.learning_rate_init) <= 0 or self.alpha < 0:
            raise ValueError(
                "the layers, max_iter and learning_rate_init must be above 0, and alpha not below"
            )
        held = (
            stratified_folds(y, np.arange(len(y)) if groups is None else groups, 5, self.random_state or 0)
            == 0
        )
        weights = or_ones(sample_weight, len(y))
        inside = [part[~held].astype(np.float32) for part in (x, y, weights)]
        held_x = x[held]
        trainer = Trainer(self.widths_, self.alpha, self.learning_rate_init, self.random_state)
        trainer.run_epoch(*inside)
        # Start at the event rate, so that the early epochs are not spent on finding it.
        level = np.average(expit(trainer.log_odds(inside[0])), weights=inside[2])
        trainer.values[-1] += logit(np.average(y, weights=weights)) - logit(np.clip(level, 1e-6, 1 - 1e-6))
        losses = []
        for _ in range(self.max_iter):
            trainer.run_epoch(*inside)
            log_odds = trainer.log_odds(held_x)
            losses.append(weights[held] @ (np.logaddexp(0, log_odds) - y[held] * log_odds))
            waited = len(losses) - 1 - np.argmin(losses)
            if not waited:
                self.values_ = trainer.values.copy()
            if waited >= self.patience:
                break
        self.converged_ = bool(waited or self.patience == 0)
        return self

    def predict_proba(self, x: np.ndarray) -> np.ndarray:
        return both_classes(expit(_forward(_layers(self.values_, self.widths_), x)[-1][:, 0].astype(float)))


class Trainer:
    """Every weight and bias lies in one array, so that a step of Adam is a few operations."""

    def __init__(self, widths: list[int], alpha: float, learning_rate: float, seed: int | None) -> None:
        self.rng = np.random.RandomState(seed)
        self.learning_rate = learning_rate
        draws = [
            self.rng.uniform(-1, 1, (ins + 1) * outs) * np.sqrt(6 / (ins + outs))
            for ins, outs in pairwise(widths)
        ]
        self.values = np.concatenate(draws).astype(np.float32)
        self.layers = _layers(self.values, widths)
        self.gradient, self.mean, self.mean_square, self.ridges = np.zeros((4, len(self.values)), np.float32)
        self.layer_gradients = _layers(self.gradient, widths)
        for matrix, _ in _layers(self.ridges, widths):
            matrix[:] = alpha
        self.steps = 0

    def log_odds(self, x: np.ndarray) -> np.ndarray:
        return _forward(self.layers, x)[-1][:, 0].astype(float)

    def run_epoch(self, x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        order = self.rng.permutation(len(y))
        for first in range(0, len(y), _BATCH):
            batch = order[first : first + _BATCH]
            self._find_gradient(x.take(batch, axis=0), y[batch], weights[batch])
            self.steps += 1
            self.mean += (1 - _DECAY) * (self.gradient - self.mean)
            self.mean_square += (1 - _SLOW_DECAY) * (self.gradient * self.gradient - self.mean_square)
            rate = self.learning_rate * (1 - _SLOW_DECAY**self.steps) ** 0.5 / (1 - _DECAY**self.steps)
            self.values -= rate * self.mean / (np.sqrt(self.mean_square) + 1e-8)

    def _find_gradient(self, x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        *inputs, output = _forward(self.layers, x)
        errors = ((expit(output[:, 0]) - y) * weights)[:, None]
        ones = np.ones(len(y), np.float32)
        for layer in reversed(range(len(self.layers))):
            of_matrix, of_bias = self.layer_gradients[layer]
            np.dot(inputs[layer].T, errors, out=of_matrix)
            np.dot(ones, errors, out=of_bias)
            if layer:
                errors = np.dot(errors, self.layers[layer][0].T)
                errors *= inputs[layer] > 0
        self.gradient += self.ridges * self.values
        self.gradient /= max(weights.sum(), 1e-9)


def _layers(values: np.ndarray, widths: list[int]) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each layer's matrix and bias, as views."""
    layers = []
    for ins, outs in pairwise(widths):
        block, values = np.split(values, [(ins + 1) * outs])
        layers.append((block[:-outs].reshape(ins, outs), block[-outs:]))
    return layers


def _forward(layers: list[tuple[np.ndarray, np.ndarray]], x: np.ndarray) -> list[np.ndarray]:
    """The input of each layer, and last the log-odds."""
    signals = [x]
    for matrix, bias in layers:
        signal = np.dot(signals[-1], matrix)
        signal += bias
        if len(signals) < len(layers):
            signal *= signal > 0
        signals.append(signal)
    return signals
