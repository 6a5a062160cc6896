"""Short ways to fit one model on a table of `helpers.loans`."""

from pathlib import Path

import numpy as np
import polars as pl
from helpers import FEATURES, loans

from vintagelab.models.encoding import Encoder
from vintagelab.models.fitting import fit_model
from vintagelab.models.recipe import make_recipe
from vintagelab.models.training import Training
from vintagelab.study.model import ModelSpec


def training(table, weights=None):
    groups = np.unique(table["id"].to_numpy(), return_inverse=True)[1]
    return Training(table.select(FEATURES), table["bad"].to_numpy(), groups, weights)


def recipe(spec, estimator=None):
    return make_recipe("model", ModelSpec(**spec), estimator, Path.cwd())


def fitted(spec, table, weights=None, estimator=None):
    return fit_model(recipe(spec, estimator), training(table, weights), 1)[0]


def encoded(rows=5000):
    table = loans([2000], rows).with_columns(pl.col("b").round(0))
    return Encoder.learn(table.select(FEATURES), drop_reference=True).sparse(table), table["bad"].to_numpy()
