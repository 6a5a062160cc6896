"""The kind `blend`: the additive model, with the members that find what it cannot."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from vintagelab.designs.sampling import stratified_folds
from vintagelab.models.blend.additive import add_up, row_limit
from vintagelab.models.blend.boosting import fit_boosting
from vintagelab.models.blend.coordinates import Coordinates
from vintagelab.models.blend.forest import fit_forest
from vintagelab.models.blend.grids import Feature
from vintagelab.models.blend.kernel import fit_kernel
from vintagelab.models.blend.members import Lesson, Scorer
from vintagelab.models.blend.sample import Sample
from vintagelab.models.blend.smoothing import Smoother
from vintagelab.models.blend.stacking import stack
from vintagelab.models.classifier import LogOddsClassifier
from vintagelab.models.description import Rows
from vintagelab.models.preparation import Prepared
from vintagelab.models.rescaling import match_level
from vintagelab.models.weights import Weights

_FOLDS = 3
_RATIO = 15
_FEWEST_ROWS = 10_000
_MOST_ROWS = 120_000
_ADDITIVE_SHARE = 0.45
_FEWEST_EVENTS_TO_BLEND = 6


class _Candidate(NamedTuple):
    fit: Callable[[Lesson], Scorer]
    usual_share: float
    fewest_events: int


_CANDIDATES = {
    "forest": _Candidate(fit_forest, 0.25, 0),
    "smooth kernel": _Candidate(partial(fit_kernel, noise=3, emphasis=0.5, most_rows=1_500), 0.22, 0),
    "sharp kernel": _Candidate(partial(fit_kernel, noise=0.2, emphasis=1, most_rows=4_000), 0, 25),
    "boosted trees": _Candidate(fit_boosting, 0.08, 30),
}


class _Workshop:
    """Fits the members on any of the training rows."""

    def __init__(self, x: pl.DataFrame, sample: Sample, rng: np.random.Generator) -> None:
        self.sample = sample
        self.rng = rng
        self.features = [Feature.learn(column, sample) for column in x]
        self.places = [feature.places for feature in self.features]
        self.smoother = Smoother(self.features, sample.events, {})
        self.coordinates = Coordinates.learn(self.features, sample.class_sizes.sum())
        self.matrix = self.coordinates(self.places)

    def fit(self, names: list[str], is_inside: np.ndarray) -> tuple[list[np.ndarray], list[Scorer]]:
        """The additive model's effects, and the other members, which they guide."""
        rows = np.flatnonzero(is_inside)
        sample = self.sample.take(rows)
        effects = self.smoother.fit(sample, rows)
        strengths = self.coordinates.strengths(self.features, effects)
        part = float(is_inside.mean())
        lesson = Lesson(self.matrix[rows], sample, self.coordinates.shares, strengths, part, self.rng)
        return effects, [_CANDIDATES[name].fit(lesson) for name in names]

    def held_out(self, names: list[str]) -> np.ndarray:
        """A column for each member, the additive one first, from fits that saw no label of the row's loan."""
        folds = stratified_folds(self.sample.y, self.sample.loans, _FOLDS, int(self.rng.integers(2**31)))
        scores = np.empty((len(folds), 1 + len(names)))
        for fold in np.unique(folds):
            is_held = folds == fold
            effects, members = self.fit(names, ~is_held)
            additive = add_up(effects, [places[is_held] for places in self.places])
            scores[is_held] = np.column_stack([additive, *(score(self.matrix[is_held]) for score in members)])
        return scores


class Blend(LogOddsClassifier):
    """Has nothing to tune. After fitting, `shares_` holds each member's part in the score."""

    def __init__(self, random_state: int | None = None) -> None:
        self.random_state = random_state

    def fit(
        self, x: pl.DataFrame, y: np.ndarray, sample_weight: Weights = None, groups: np.ndarray | None = None
    ) -> Self:
        rng = np.random.default_rng(self.random_state)
        everyone = Sample.of(y, groups, sample_weight)
        rows, sample = everyone.thinned(_RATIO, _FEWEST_ROWS, row_limit(x, _MOST_ROWS), rng)
        workshop = _Workshop(x[rows], sample, rng)
        self.grids_ = [feature.grid for feature in workshop.features]
        self.coordinates_ = workshop.coordinates
        every_row = np.ones(len(rows), bool)

        if sample.events < _FEWEST_EVENTS_TO_BLEND or not workshop.matrix.size:
            self.shares_ = {"additive": 1.0}
            self.effects_, _ = workshop.fit([], every_row)
            self.members_ = []
            total = add_up(self.effects_, workshop.places)
        else:
            names = [name for name, each in _CANDIDATES.items() if sample.events >= each.fewest_events]
            usual = np.array([_ADDITIVE_SHARE, *(_CANDIDATES[name].usual_share for name in names)])
            held_out = workshop.held_out(names)
            shares, slopes = stack(held_out, usual / usual.sum(), sample)
            self.shares_ = dict(zip(["additive", *names], shares.tolist(), strict=True))
            kept = {name: slope for name, slope in zip(names, slopes[1:], strict=True) if slope}
            effects, members = workshop.fit(list(kept), every_row)
            self.effects_ = [slopes[0] * effect for effect in effects]
            self.members_ = list(zip(kept.values(), members, strict=True))
            total = held_out @ slopes
        self.intercept_ = match_level(1.0, total, sample.y, sample.weights).shift
        return self

    def decision_function(self, x: pl.DataFrame) -> np.ndarray:
        places = [grid.locate(x[grid.name]) for grid in self.grids_]
        matrix = self.coordinates_(places)
        log_odds = self.intercept_ + add_up(self.effects_, places)
        return sum((slope * score(matrix) for slope, score in self.members_), log_odds)

    def describe(self, prepared: Prepared) -> dict[str, Rows]:
        return {"blend_shares": [{"member": name, "share": share} for name, share in self.shares_.items()]}
