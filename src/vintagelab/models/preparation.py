"""From raw features to an estimator's input: steps, encoding and resampling."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from vintagelab.models import resampling
from vintagelab.models.encoding import Encoder
from vintagelab.models.recipe import Recipe
from vintagelab.models.steps import Transform, keep_columns, learn_steps
from vintagelab.models.stepwise import choose_features
from vintagelab.models.training import Training
from vintagelab.models.weights import Weights, of_rows


@dataclass(frozen=True)
class Preparation:
    """The learned way from raw features to an estimator's input."""

    features: list[str]
    transforms: list[Transform]
    encoder: Encoder
    form: str
    levels: dict[str, pl.Enum]
    """For a frame: each category's training levels, so that its codes are the same in every batch."""

    def __call__(self, x: pl.DataFrame) -> Any:
        for transform in self.transforms:
            x = transform(x)
        return self.encode(x)

    def encode(self, stepped: pl.DataFrame) -> Any:
        if self.form == "columns":
            return stepped
        if self.form == "frame":
            categories = (stepped[name].cast(dtype, strict=False) for name, dtype in self.levels.items())
            return stepped.with_columns(categories).to_pandas()
        return self.encoder.sparse(stepped) if self.form == "sparse" else self.encoder.dense(stepped)


class Prepared(NamedTuple):
    """The training rows as an estimator gets them."""

    preparation: Preparation
    inputs: Any
    y: np.ndarray
    loans: np.ndarray
    """Each row's group, or -1 for a synthetic row."""
    weights: Weights

    @property
    def groups(self) -> np.ndarray | None:
        """None once synthetic rows are among them."""
        return None if self.loans.min() < 0 else self.loans

    def take(self, rows: np.ndarray) -> "Prepared":
        return Prepared(
            self.preparation,
            self.inputs.iloc[rows] if self.preparation.form == "frame" else self.inputs[rows],
            self.y[rows],
            self.loans[rows],
            of_rows(self.weights, rows),
        )


def prepare(recipe: Recipe, training: Training, seed: int) -> Prepared:
    spec = recipe.spec
    if training.y.min() == training.y.max():
        raise ValueError("a fold of the training rows holds only one class")
    transforms, stepped = learn_steps(spec, training.x, training.y, training.weights)
    if spec.stepwise:
        transforms.append(partial(keep_columns, choose_features(spec, training, stepped.columns, seed)))
        stepped = transforms[-1](stepped)
    encoder = Encoder.learn(stepped, drop_reference=recipe.kind.is_linear, weights=training.weights)
    if not encoder.terms:
        raise ValueError("no feature varies in the training rows")
    if spec.inputs == "frame" and not recipe.kind.estimator.startswith("vintagelab."):
        preparation = Preparation(training.x.columns, transforms, encoder, "frame", _levels(stepped))
    else:
        preparation = Preparation(training.x.columns, transforms, encoder, recipe.kind.matrix, {})

    rows, weights = resampling.kept_rows(spec, training, seed)
    if len(rows) < len(stepped):
        stepped = stepped[rows]
    y = training.y[rows]
    if spec.resample not in ("smote", "both"):
        return Prepared(preparation, preparation.encode(stepped), y, training.groups[rows], weights)
    matrix, y, weights = resampling.with_synthetic_rows(encoder, stepped, y, weights, spec.ratio, seed)
    inputs = encoder.to_sparse(matrix) if preparation.form == "sparse" else matrix
    loans = np.append(training.groups[rows], np.full(len(y) - len(rows), -1))
    return Prepared(preparation, inputs, y, loans, weights)


def _levels(x: pl.DataFrame) -> dict[str, pl.Enum]:
    categories = (column for column in x if not column.dtype.is_numeric())
    return {
        column.name: pl.Enum(column.drop_nulls().unique().cast(pl.String).sort()) for column in categories
    }
