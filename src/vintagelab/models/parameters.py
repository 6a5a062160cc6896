"""Finds what is wrong with a model's parameters, before any loan is read."""

import re
import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from vintagelab.errors import suggest
from vintagelab.models.boosters import library_of, lightgbm_names, settled
from vintagelab.models.constraints import INTERACTION, MONOTONE
from vintagelab.models.estimators import output_of
from vintagelab.models.preparation import prepare
from vintagelab.models.recipe import Recipe
from vintagelab.models.training import Training
from vintagelab.models.trials import fit_prepared
from vintagelab.study.model import ModelSpec

_TRIAL_ROWS = 300
_UNUSED = re.compile(r"Parameters: \{(.*)\} are not used")


def parameter_faults(recipe: Recipe) -> Iterator[str]:
    """Misspelt names, which XGBoost and LightGBM would ignore, and values that the estimator rejects."""
    estimator = recipe.blank()
    library = library_of(estimator)
    known = {*estimator.get_params(), *(lightgbm_names() if library == "lightgbm" else ())}
    for name, _ in recipe.spec.settings():
        if name not in known and library != "xgboost":  # XGBoost lists none, but names what it did not use
            yield f"{recipe.spec.kind} has no parameter '{name}'. {suggest(name, sorted(known))}"
    if recipe.own_estimator is None or type(estimator).__module__.startswith(
        ("sklearn", "xgboost", "lightgbm")
    ):
        for params in _trial_settings(recipe.spec):
            yield from _trial_faults(recipe, params, sorted(known))


def _trial_settings(spec: ModelSpec) -> Iterator[dict[str, Any]]:
    """Enough points of the grid to use each of its values."""
    grid = spec.tune.grid if spec.tune else {}
    for turn in range(max(map(len, grid.values()), default=1)):
        params = spec.params | {name: values[turn % len(values)] for name, values in grid.items()}
        yield {name: value for name, value in params.items() if not _needs_the_data(name, value)}


def _needs_the_data(name: str, value: Any) -> bool:
    is_by_column = isinstance(value, list | tuple | np.ndarray) and name != "hidden_layer_sizes"
    return is_by_column or name in (*MONOTONE, *INTERACTION)


def _trial_faults(recipe: Recipe, params: dict[str, Any], known: list[str]) -> Iterator[str]:
    """Only the estimator knows what it accepts, so it is fitted briefly on made-up rows."""
    estimator = recipe.blank()
    try:
        with warnings.catch_warnings(record=True, action="always") as caught:
            _fit_briefly(recipe, params)
    except Exception as error:
        # scikit-learn checks values first and says so. Its other errors may be due to the made-up rows.
        if (
            not type(estimator).__module__.startswith("sklearn")
            or type(error).__name__ == "InvalidParameterError"
        ):
            reason = re.sub(
                r"^\[[\d:]+\] \S+ | at /\S+, line \d+ ", "", str(error).strip().split("\n")[0]
            ).rstrip(". ")
            given = ", ".join(f"{name} = {value!r}" for name, value in params.items())
            yield f"{recipe.spec.kind} cannot be fitted with {given}: {reason}."
        return
    unused = " ".join(name for warning in caught or () for name in _UNUSED.findall(str(warning.message)))
    for name in params:
        if f'"{name}"' in unused:
            if name in known:
                yield f"{recipe.spec.kind} has no use for '{name}' beside the other params. Remove it."
            else:
                yield f"{recipe.spec.kind} has no parameter '{name}'. {suggest(name, known)}"


def _fit_briefly(recipe: Recipe, params: dict[str, Any]) -> None:
    rng = np.random.default_rng(0)
    x = rng.normal(size=(_TRIAL_ROWS, 4))
    y = (x[:, 0] + rng.logistic(size=_TRIAL_ROWS) > 0).astype(np.int64)
    bare = replace(recipe, spec=ModelSpec(kind=recipe.spec.kind))
    params = settled(recipe.blank(), params)
    rounds = params.get("n_estimators", recipe.kind.params.get("n_estimators"))
    if type(rounds) is int and rounds > 2:
        params = params | {"n_estimators": 2}
    prepared = prepare(bare, Training(pl.DataFrame(x), y, np.arange(_TRIAL_ROWS)), 0)
    output_of(fit_prepared(bare, prepared, params, 0).estimator, prepared.inputs, log_odds=False)
