"""Short ways to fit one model on a table of `helpers.loans`."""

from pathlib import Path

import numpy as np
from helpers import FEATURES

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
