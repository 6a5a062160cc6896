"""Fits a recipe: steps, resampling, tuning, the estimator, and the map to the population's scale.

Whatever needs held-out scores calls `prepare` again in each fold, so no step sees the rows that judge it.
"""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import ParameterGrid, ParameterSampler

from vintagelab.models import rescaling
from vintagelab.models.estimators import fit_estimator, output_of, rebalances
from vintagelab.models.preparation import Preparation, Prepared, prepare
from vintagelab.models.recipe import Recipe
from vintagelab.models.training import Training
from vintagelab.models.weights import of_rows

OUT_OF_FOLD_FOLDS = 5
_SCORING_ROWS = 65_536
_RESCALING_ROWS = 10_000
_RARE = 0.05


@dataclass(frozen=True)
class Model:
    preparation: Preparation
    estimator: Any
    rescale: rescaling.Rescaling | None = None
    search: list[tuple[dict[str, Any], float]] = field(default_factory=list)
    """Each candidate that was tried, with its cross-validated AUC."""

    def raw(self, x: pl.DataFrame, log_odds: bool) -> np.ndarray:
        parts = x.iter_slices(_SCORING_ROWS)
        return np.concatenate([output_of(self.estimator, self.preparation(part), log_odds) for part in parts])

    def score(self, x: pl.DataFrame) -> np.ndarray:
        """Probabilities on the population's scale."""
        return self.rescale.apply(self.raw(x, log_odds=True)) if self.rescale else self.raw(x, log_odds=False)


@dataclass(frozen=True)
class FoldModels:
    """The models behind the out-of-fold scores, taking new rows in turn, so that both
    sets of scores are alike.
    """

    models: list[Model]

    def score(self, x: pl.DataFrame) -> np.ndarray:
        scores = np.empty(len(x))
        count = len(self.models)
        for turn, model in enumerate(self.models[: len(x)]):
            scores[turn::count] = model.score(x.gather_every(count, turn))
        return scores


def _fit_estimator(recipe: Recipe, prepared: Prepared, params: dict[str, Any], seed: int) -> Model:
    estimator = recipe.estimator(seed, params)
    fit_estimator(estimator, prepared, seed)
    return Model(prepared.preparation, estimator)


def _search(recipe: Recipe, training: Training, seed: int) -> list[tuple[dict[str, Any], float]]:
    tune = recipe.spec.tune
    assert tune
    grid = ParameterGrid(tune.grid)
    candidates = list(
        ParameterSampler(tune.grid, min(tune.draws, len(grid)), random_state=seed) if tune.draws else grid
    )
    aucs = []
    for inside, held in training.folds(tune.folds, seed):
        prepared = prepare(recipe, inside, seed)
        inputs = prepared.preparation(training.x.filter(held))
        fits = (_fit_estimator(recipe, prepared, params, seed).estimator for params in candidates)
        scores = (output_of(fit, inputs, log_odds=False) for fit in fits)
        weights = of_rows(training.weights, held)
        aucs.append([roc_auc_score(training.y[held], score, sample_weight=weights) for score in scores])
    return list(zip(candidates, np.mean(aucs, axis=0).tolist(), strict=True))


def fit_model(recipe: Recipe, training: Training, seed: int) -> tuple[Model, Prepared]:
    search = _search(recipe, training, seed) if recipe.spec.tune else []
    params = max(search, key=lambda tried: tried[1])[0] if search else {}
    prepared = prepare(recipe, training, seed)
    model = _fit_estimator(recipe, prepared, params, seed)
    return replace(model, search=search, rescale=_rescaling(recipe, model, training, params, seed)), prepared


def _rescaling(
    recipe: Recipe, model: Model, training: Training, params: dict[str, Any], seed: int
) -> rescaling.Rescaling | None:
    spec, output, y = recipe.spec, recipe.kind.output, training.y
    is_ordering = output == "ordering" or not hasattr(model.estimator, "predict_proba")
    is_undersampled = output == "balanced" or spec.resample == "undersample"
    if not (
        is_ordering or is_undersampled or spec.resample or spec.keep_segment or rebalances(model.estimator)
    ):
        return None
    if (
        is_undersampled
        and not is_ordering
        and spec.resample in (None, "undersample")
        and max(y.mean(), training.rate) < _RARE * spec.ratio
    ):
        # Each fit saw few of the non-events, so their scores are as good as held out, and need no more fits.
        goods = np.random.default_rng(seed).permutation(np.flatnonzero(y == 0))[:_RESCALING_ROWS]
        log_odds = model.raw(training.x[goods], log_odds=True)
        return rescaling.match_rate(log_odds, training.rate, of_rows(training.weights, goods))
    held_out = np.empty(len(y))
    for inside, held in training.folds(3, seed):
        fold_model = _fit_estimator(recipe, prepare(recipe, inside, seed), params, seed)
        held_out[held] = fold_model.raw(training.x.filter(held), log_odds=True)
    return rescaling.fit_line(held_out, y, training.weights)


def cross_fit(recipe: Recipe, training: Training, seed: int) -> tuple[FoldModels, np.ndarray]:
    """The whole recipe fitted in each fold, and each training row's score from the fold that left it out."""
    models = []
    scores = np.empty(len(training.y))
    for inside, held in training.folds(OUT_OF_FOLD_FOLDS, seed):
        models.append(fit_model(recipe, inside, seed)[0])
        scores[held] = models[-1].score(training.x.filter(held))
    return FoldModels(models), scores
