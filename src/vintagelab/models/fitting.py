"""Fits a recipe: tuning, the estimator, and the map to the population's scale."""

from dataclasses import replace

import numpy as np

from vintagelab.metrics import METRICS
from vintagelab.models.boosters import library_of
from vintagelab.models.boosting import for_scoring
from vintagelab.models.model import FoldModels, Model, Tried
from vintagelab.models.preparation import Prepared, prepare
from vintagelab.models.recipe import Recipe
from vintagelab.models.scale import learn_scale
from vintagelab.models.training import Training
from vintagelab.models.trials import Trial, candidates_of, fit_prepared, is_off_scale, run_trials

OUT_OF_FOLD_FOLDS = 5
_CHECKED_ROWS = 200
_ROWS_TO_SPEED_UP_FOLDS = 25_000
"""Each fold's model scores only a fifth of the test loans, which on a small book does not repay it."""


def fit_model(recipe: Recipe, training: Training, seed: int) -> tuple[Model, Prepared]:
    """The model, and the training rows as its estimator got them."""
    search, best = _search(recipe, training, seed)
    prepared = prepare(recipe, training, seed)
    model = fit_prepared(recipe, prepared, best.params if best else {}, seed)
    needs_scale = is_off_scale(recipe, model.estimator)
    model = _sped_up(model, training)
    rescale = learn_scale(recipe, model, training, prepared, best, seed) if needs_scale else None
    return replace(model, search=search, rescale=rescale), prepared


def cross_fit(recipe: Recipe, training: Training, seed: int) -> tuple[FoldModels, np.ndarray]:
    """The recipe fitted in each fold, and each training row's score from the fold that left it out.

    In a search, each fold takes the candidate that did best on the other folds, so its own labels never
    judge a candidate.
    """
    scores = np.empty(len(training.y))
    models: dict[int, Model] = {}
    best_merits: dict[int, float] = {}
    for trial in run_trials(recipe, training, candidates_of(recipe, seed), OUT_OF_FOLD_FOLDS, seed):
        merits = np.zeros(len(trial.held))
        if tune := recipe.spec.tune:
            merits = np.nan_to_num(METRICS[tune.driver].direction * trial.by_fold(tune.driver))
        trial_scores = trial.scores()
        for fold, held in enumerate(trial.held):
            merit = np.delete(merits, fold).sum()
            if merit > best_merits.get(fold, -np.inf):
                best_merits[fold] = merit
                models[fold] = replace(trial.models[fold], rescale=trial.rescale)
                scores[held] = trial_scores[held]
    is_large = len(training.y) >= _ROWS_TO_SPEED_UP_FOLDS
    return FoldModels([_sped_up(model, training) if is_large else model for model in models.values()]), scores


def _search(recipe: Recipe, training: Training, seed: int) -> tuple[list[Tried], Trial | None]:
    if not (tune := recipe.spec.tune):
        return [], None
    search: list[Tried] = []
    best = None
    direction = METRICS[tune.driver].direction
    for trial in run_trials(recipe, training, candidates_of(recipe, seed), tune.folds, seed):
        values = {metric: float(np.nanmean(trial.by_fold(metric))) for metric in {"auc", tune.driver}}
        if all(direction * (values[tune.driver] - earlier.value) > 0 for earlier in search):
            best = trial
        search.append(Tried(trial.params, values["auc"], values[tune.driver]))
    return search, best


def _sped_up(model: Model, training: Training) -> Model:
    if model.preparation.form != "sparse" or library_of(model.estimator) != "xgboost":
        return model
    sample = model.preparation(training.x.gather_every(len(training.y) // _CHECKED_ROWS + 1))
    return replace(model, estimator=for_scoring(model.estimator, sample, model.preparation.encoder.terms))
