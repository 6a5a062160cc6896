"""Fits a recipe: steps, resampling, tuning, the estimator, and the map to the population's scale.

Whatever needs held-out scores calls `prepare` again in each fold, so no step sees the rows that judge it.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import ParameterGrid, ParameterSampler

from vintagelab.designs.sampling import stratified_folds
from vintagelab.models import resampling, rescaling
from vintagelab.models.encoding import Encoder
from vintagelab.models.linear import PenalisedLogistic
from vintagelab.models.recipe import Recipe
from vintagelab.models.small import Network
from vintagelab.models.steps import Transform, keep_columns, learn_steps
from vintagelab.models.stepwise import choose_features

OUT_OF_FOLD_FOLDS = 5
_SCORING_ROWS = 65_536
_RESCALING_ROWS = 10_000
_RARE = 0.05
_REWEIGHTING = ("class_weight", "scale_pos_weight", "is_unbalance", "auto_class_weights")


class Training(NamedTuple):
    x: pl.DataFrame
    y: np.ndarray
    groups: np.ndarray

    def where(self, mask: np.ndarray) -> "Training":
        return Training(self.x.filter(mask), self.y[mask], self.groups[mask])

    def folds(self, count: int, seed: int) -> Iterator[tuple["Training", np.ndarray]]:
        """Each fold's training rows, and the mask of the rows that it holds out."""
        fold_of = stratified_folds(self.y, self.groups, count, seed)
        return ((self.where(fold_of != fold), fold_of == fold) for fold in np.unique(fold_of))


@dataclass(frozen=True)
class Preparation:
    """The learned way from raw features to an estimator's input."""

    transforms: list[Transform]
    encoder: Encoder
    form: str
    levels: dict[str, pl.Enum]
    """For a frame: each category's training levels, so that its codes are the same in every batch."""

    def __call__(self, x: pl.DataFrame) -> Any:
        for transform in self.transforms:
            x = transform(x)
        if self.form == "frame":
            return x.with_columns(
                x[name].cast(dtype, strict=False) for name, dtype in self.levels.items()
            ).to_pandas()
        return self.encoder.sparse(x) if self.form == "sparse" else self.encoder.dense(x)


class Prepared(NamedTuple):
    preparation: Preparation
    inputs: Any
    y: np.ndarray
    groups: np.ndarray | None


@dataclass(frozen=True)
class Model:
    preparation: Preparation
    estimator: Any
    rescale: rescaling.Rescaling | None = None
    search: list[tuple[dict[str, Any], float]] = field(default_factory=list)
    """Each candidate that was tried, with its cross-validated AUC."""

    def raw(self, x: pl.DataFrame, log_odds: bool) -> np.ndarray:
        parts = [
            _output(self.estimator, self.preparation(part), log_odds) for part in x.iter_slices(_SCORING_ROWS)
        ]
        return np.concatenate(parts)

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
        scores, count = np.empty(len(x)), len(self.models)
        for turn, model in enumerate(self.models[: len(x)]):
            scores[turn::count] = model.score(x.gather_every(count, turn))
        return scores


def _output(estimator: Any, inputs: Any, log_odds: bool) -> np.ndarray:
    if hasattr(estimator, "decision_function") and (log_odds or not hasattr(estimator, "predict_proba")):
        return np.asarray(estimator.decision_function(inputs), float)
    both = np.asarray(estimator.predict_proba(inputs), float)
    if both.shape[1:] != (2,) or both.min() < -1e-6 or both.max() > 1 + 1e-6:
        raise ValueError("predict_proba must give two columns of probabilities")
    probability = both[:, 1].clip(0, 1)
    return rescaling.to_log_odds(probability) if log_odds else probability


def prepare(recipe: Recipe, training: Training, seed: int) -> Prepared:
    spec, (x, y, groups) = recipe.spec, training
    if y.min() == y.max():
        raise ValueError("a fold of the training rows holds only one class")
    transforms, stepped = learn_steps(spec, x, y)
    if spec.stepwise:
        transforms.append(partial(keep_columns, choose_features(spec, x, y, groups, stepped.columns, seed)))
        stepped = transforms[-1](stepped)
    encoder = Encoder.learn(stepped, drop_reference=recipe.kind.is_linear)
    if not encoder.terms:
        raise ValueError("no feature varies in the training rows")
    is_frame = spec.inputs == "frame"
    levels = {
        column.name: pl.Enum(column.drop_nulls().unique().sort())
        for column in stepped
        if is_frame and column.dtype == pl.String
    }
    preparation = Preparation(transforms, encoder, "frame" if is_frame else recipe.kind.matrix, levels)
    rows = resampling.kept_rows(spec, x, y, seed)
    stepped = stepped if len(rows) == len(y) else stepped[rows]
    if spec.resample not in ("smote", "both"):
        return Prepared(preparation, replace(preparation, transforms=[])(stepped), y[rows], groups[rows])
    matrix, labels = resampling.add_synthetic_rows(encoder, encoder.dense(stepped), y[rows], spec.ratio, seed)
    return Prepared(
        preparation, encoder.to_sparse(matrix) if preparation.form == "sparse" else matrix, labels, None
    )


def _fit_estimator(recipe: Recipe, prepared: Prepared, params: dict[str, Any], seed: int) -> Model:
    estimator = recipe.estimator(seed, params)
    own_folds = {"groups": prepared.groups} if isinstance(estimator, PenalisedLogistic | Network) else {}
    estimator.fit(prepared.inputs, prepared.y, **own_folds)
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
        aucs.append([roc_auc_score(training.y[held], _output(fit, inputs, log_odds=False)) for fit in fits])
    return list(zip(candidates, np.mean(aucs, axis=0).tolist(), strict=True))


def fit_model(recipe: Recipe, training: Training, seed: int) -> tuple[Model, Prepared]:
    search = _search(recipe, training, seed) if recipe.spec.tune else []
    params = max(search, key=lambda tried: tried[1])[0] if search else {}
    prepared = prepare(recipe, training, seed)
    model = _fit_estimator(recipe, prepared, params, seed)
    return replace(model, search=search, rescale=_rescaling(recipe, model, training, params, seed)), prepared


def _rebalances(estimator: Any) -> bool:
    """Whether the estimator, or anything inside it, weights or samples the classes."""
    estimator = getattr(estimator, "best_estimator_", estimator)
    settings = estimator.get_params()
    weights = [value for key, value in settings.items() if key.split("__")[-1] in _REWEIGHTING]
    parts = (estimator, *settings.values())
    return any(value not in (None, False, 1) for value in weights) or any(
        type(part).__module__.startswith("imblearn") for part in parts
    )


def _rescaling(
    recipe: Recipe, model: Model, training: Training, params: dict[str, Any], seed: int
) -> rescaling.Rescaling | None:
    spec, output, y = recipe.spec, recipe.kind.output, training.y
    is_ordering = output == "ordering" or not hasattr(model.estimator, "predict_proba")
    is_undersampled = output == "balanced" or spec.resample == "undersample"
    if not (
        is_ordering or is_undersampled or spec.resample or spec.keep_segment or _rebalances(model.estimator)
    ):
        return None
    if (
        is_undersampled
        and not is_ordering
        and spec.resample in (None, "undersample")
        and y.mean() < _RARE * spec.ratio
    ):
        # Each fit saw few of the non-events, so their scores are as good as held out, and need no more fits.
        goods = np.random.default_rng(seed).permutation(np.flatnonzero(y == 0))[:_RESCALING_ROWS]
        return rescaling.match_rate(model.raw(training.x[goods], log_odds=True), float(y.mean()))
    held_out = np.empty(len(y))
    for inside, held in training.folds(3, seed):
        fold_model = _fit_estimator(recipe, prepare(recipe, inside, seed), params, seed)
        held_out[held] = fold_model.raw(training.x.filter(held), log_odds=True)
    return rescaling.fit_line(held_out, y)


def cross_fit(recipe: Recipe, training: Training, seed: int) -> tuple[FoldModels, np.ndarray]:
    """The whole recipe fitted in each fold, and each training row's score from the fold that left it out."""
    models, scores = [], np.empty(len(training.y))
    for inside, held in training.folds(OUT_OF_FOLD_FOLDS, seed):
        models.append(fit_model(recipe, inside, seed)[0])
        scores[held] = models[-1].score(training.x.filter(held))
    return FoldModels(models), scores
