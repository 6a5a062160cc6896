"""Finds held-out scores, with as few fits as it can, for the line that puts a model on the right scale."""

import numpy as np

from vintagelab.models.model import Model
from vintagelab.models.preparation import Prepared
from vintagelab.models.recipe import Recipe
from vintagelab.models.rescaling import Rescaling, fit_line, match_level, to_log_odds
from vintagelab.models.training import Training
from vintagelab.models.trees.forests import BalancedForest
from vintagelab.models.trials import Trial, run_trials
from vintagelab.models.weights import of_rows, thinned

_FOLDS = 3
_ROWS_PER_EVENT = 20
_FEWEST_VOTERS = 50
_FEWEST_UNSEEN = 300


def learn_scale(
    recipe: Recipe, model: Model, training: Training, prepared: Prepared, trial: Trial | None, seed: int
) -> Rescaling | None:
    """`trial` is the search's cross-validation of the model, where there was one."""
    spec = recipe.spec
    has_plain_steps = not (spec.keep_segment or spec.woe or spec.stepwise)
    is_plain_forest = isinstance(model.estimator, BalancedForest) and has_plain_steps and not spec.resample
    if is_plain_forest and (line := _line_out_of_bag(model.estimator, training, prepared, seed)):
        return line
    is_plain_sample = spec.resample == "undersample" and has_plain_steps
    if trial is None:
        if is_plain_sample:
            training = training.thinned(max(_ROWS_PER_EVENT, 2 / spec.ratio), seed)
        trial = next(run_trials(recipe, training, [{}], _FOLDS, seed))
    return _carried_over(model, prepared, trial) if is_plain_sample else trial.rescale


def _line_out_of_bag(
    forest: BalancedForest, training: Training, prepared: Prepared, seed: int
) -> Rescaling | None:
    """The line with no more fits, where the trees that left a row out know nothing of its loan."""
    if len(np.unique(training.groups)) < len(training.y):
        return None
    rows, weights = thinned(training.y, training.weights, _ROWS_PER_EVENT, seed)
    votes, voters = forest.out_of_bag(prepared.inputs, rows)
    if voters.min() < _FEWEST_VOTERS:
        return None
    return fit_line(to_log_odds(votes), training.y[rows], weights)


def _carried_over(model: Model, prepared: Prepared, trial: Trial) -> Rescaling | None:
    """The folds' line, fitted to a model that has a larger sample than theirs and a level of its own.

    The shift is the one under which the model agrees with the folds on loans that it never saw.
    """
    training = trial.training
    is_unseen = ~np.isin(training.groups, prepared.loans)
    if trial.rescale is None or is_unseen.sum() < _FEWEST_UNSEEN:
        return trial.rescale
    slope = trial.rescale.slope
    if slope < 1 and hasattr(model.estimator, "predict_proba"):
        # The slope is signal over signal plus noise, and noise is taken to fall with the root of the rows.
        noise = (1 - slope) * np.sqrt(1 - 1 / len(trial.held))
        slope /= slope + noise
    log_odds = model.raw(training.x.filter(is_unseen), log_odds=True)
    return match_level(slope, log_odds, trial.scores()[is_unseen], of_rows(training.weights, is_unseen))
