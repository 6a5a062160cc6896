"""The two jobs that every design comes down to: fit these rows, and score those.

The modelling libraries are imported inside the jobs, so a run that finds everything cached never loads them.
"""

import pickle
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, Literal

import cloudpickle
import numpy as np
import polars as pl
from threadpoolctl import ThreadpoolController

from vintagelab.cohorts.rows import columns_of
from vintagelab.designs.plan import MIN_EVENTS, Selection
from vintagelab.designs.sampling import groups_of
from vintagelab.designs.store import Store
from vintagelab.engine.cache import Entry
from vintagelab.engine.keys import key_of
from vintagelab.engine.runner import Job
from vintagelab.models.recipe import Recipe

Role = Literal["main", "folds", "competing"]
"""The model itself; its cross-validation; or its twin for the competing exit, among loans
without the event.
"""
_SLOW = (
    "boosted_trees",
    "random_forest",
    "extra_trees",
    "balanced_forest",
    "neural_network",
    "adaboost",
    "knn",
)


@cache
def _thread_pools() -> ThreadpoolController:
    import xgboost  # noqa: F401 (a pool can be limited only once its library is loaded)

    return ThreadpoolController()


@contextmanager
def one_thread() -> Iterator[None]:
    """Sums then run in one order, whatever the machine, and workers do not fight over cores."""
    with _thread_pools().limit(limits=1), warnings.catch_warnings(action="ignore"):
        yield


def fit_job(store: Store, rows: Selection, recipe: Recipe, role: Role) -> Job:
    key = key_of(role, store.identity(rows), recipe.identity)
    effort = (
        (1 + (recipe.spec.kind in _SLOW)) * (5 if role == "folds" else 1) * (3 if recipe.spec.tune else 1)
    )
    size = rows.sample.size if rows.sample else len(rows.years)
    return Job(
        "fits", key, _fit, (store.narrowed(rows), rows, recipe, role), may_fail=True, effort=effort * size
    )


def _fit(folder: Path, store: Store, selection: Selection, recipe: Recipe, role: Role) -> dict[str, Any]:
    from vintagelab.models.description import describe
    from vintagelab.models.fitting import Training, cross_fit, fit_model

    rows, features = store.load(selection), list(store.features)
    if role == "competing":
        rows = rows.filter(pl.col("outcome") == 0).with_columns(outcome="competing")
    y = rows["outcome"].to_numpy().astype(np.int64)
    for count, name in ((y.sum(), "events"), (len(y) - y.sum(), "non-events")):
        if count < MIN_EVENTS:
            raise ValueError(f"a fit needs {MIN_EVENTS} {name}, and the training rows have {count}")
    training = Training(columns_of(rows, features), y, groups_of(rows, features), rows["weight"].to_numpy())
    repeats = [part.repeat for part in (selection.held_out, selection.sample) if part]
    seed = int(np.random.default_rng([store.seed, selection.years[-1], *repeats]).integers(2**31 - 1))
    model: Any
    with one_thread():
        if role == "folds":
            (model, scores), tables = cross_fit(recipe, training, seed), {}
            _save_scores(folder, scores)
        else:
            model, prepared = fit_model(recipe, training, seed)
            tables = describe(recipe, model, prepared)
    with (folder / "model.pickle").open("wb") as stream:
        cloudpickle.dump(model, stream)
    return tables


def score_job(store: Store, rows: Selection, fit: Entry) -> Job:
    return Job(
        "predictions",
        key_of(fit.key, store.identity(rows)),
        _score,
        (store.narrowed(rows), rows, fit.folder),
        may_fail=True,
    )


def _score(folder: Path, store: Store, selection: Selection, fit: Path) -> None:
    x = columns_of(store.load(selection), store.features)
    with one_thread():
        model = pickle.loads((fit / "model.pickle").read_bytes())
        _save_scores(folder, model.score(x) if len(x) else np.empty(0))


def _save_scores(folder: Path, scores: np.ndarray) -> None:
    if not np.isfinite(scores).all():
        raise ValueError("it gave scores that are not numbers")
    pl.DataFrame({"score": scores}).write_parquet(
        folder / "scores.parquet", compression="uncompressed", statistics=False
    )
