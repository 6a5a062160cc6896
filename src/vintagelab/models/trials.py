"""Cross-validates each candidate of a search. A model with no search has one candidate, with no parameters.

`prepare` runs again in each fold, so no step sees the rows that judge it.
"""

from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.model_selection import ParameterGrid, ParameterSampler

from vintagelab.metrics import METRICS
from vintagelab.models import rescaling
from vintagelab.models.estimators import fit_estimator, output_of, rebalances
from vintagelab.models.model import Model
from vintagelab.models.preparation import Prepared, prepare
from vintagelab.models.recipe import Recipe
from vintagelab.models.training import Training
from vintagelab.models.weights import of_rows
from vintagelab.stats.measuring import measure


@dataclass(frozen=True)
class Trial:
    """One candidate, fitted in every fold."""

    params: dict[str, Any]
    training: Training
    held: list[np.ndarray]
    """For each fold, the mask of the rows that it left out."""
    models: list[Model]
    raw: np.ndarray
    """Each row's output from the fold that left it out."""
    is_off_scale: bool
    """Whether that output is log-odds that need rescaling, and not a probability."""

    @cached_property
    def rescale(self) -> rescaling.Rescaling | None:
        return (
            rescaling.fit_line(self.raw, self.training.y, self.training.weights)
            if self.is_off_scale
            else None
        )

    def scores(self) -> np.ndarray:
        return self.rescale.apply(self.raw) if self.rescale else self.raw

    def by_fold(self, metric: str) -> np.ndarray:
        """NaN for a fold whose rows are all of one class."""
        scores = self.scores() if METRICS[metric].is_loss else self.raw
        values = np.full(len(self.held), np.nan)
        for fold, held in enumerate(self.held):
            y = self.training.y[held]
            if y.min() < y.max():
                values[fold] = measure(metric, y, scores[held], of_rows(self.training.weights, held))[0]
        return values


def fit_prepared(recipe: Recipe, prepared: Prepared, params: dict[str, Any], seed: int) -> Model:
    estimator = recipe.estimator(seed, params)
    fit_estimator(estimator, prepared, seed)
    return Model(prepared.preparation, estimator, chosen=params)


def is_off_scale(recipe: Recipe, estimator: Any) -> bool:
    """Whether its raw output is something other than the population's probabilities."""
    if recipe.spec.resample or recipe.spec.keep_segment or recipe.kind.output != "probability":
        return True
    return not hasattr(estimator, "predict_proba") or rebalances(estimator)


def candidates_of(recipe: Recipe, seed: int) -> list[dict[str, Any]]:
    if not (tune := recipe.spec.tune):
        return [{}]
    grid = ParameterGrid(tune.grid)
    return list(
        ParameterSampler(tune.grid, min(tune.draws, len(grid)), random_state=seed) if tune.draws else grid
    )


def run_trials(
    recipe: Recipe, training: Training, candidates: list[dict[str, Any]], folds: int, seed: int
) -> Iterator[Trial]:
    held = training.held_out(folds, seed)
    # With one candidate, only one fold's rows are in memory at a time.
    prepared: Iterable[Prepared] = (prepare(recipe, training.where(~mask), seed) for mask in held)
    if len(candidates) > 1:
        prepared = list(prepared)
    models: list[Model] = []
    held_inputs: list[Any] = []
    for params in candidates:
        if models and _same_fit(recipe, params, models[0].chosen):
            models = [_with_params(model, params) for model in models]
        else:
            models = [fit_prepared(recipe, each, params, seed) for each in prepared]
        if not held_inputs:
            pairs = zip(models, held, strict=True)
            held_inputs = [model.preparation(training.x.filter(mask)) for model, mask in pairs]
        off_scale = any(is_off_scale(recipe, model.estimator) for model in models)
        raw = np.empty(len(training.y))
        for model, mask, inputs in zip(models, held, held_inputs, strict=True):
            raw[mask] = output_of(model.estimator, inputs, log_odds=off_scale)
        if not np.isfinite(raw).all():
            raise ValueError("it gave scores that are not numbers")
        yield Trial(params, training, held, models, raw, off_scale)


def _same_fit(recipe: Recipe, one: dict[str, Any], other: dict[str, Any]) -> bool:
    return all(one[name] is other[name] for name in one if name not in recipe.kind.after_fit)


def _with_params(model: Model, params: dict[str, Any]) -> Model:
    return replace(model, estimator=copy(model.estimator).set_params(**params), chosen=params)
