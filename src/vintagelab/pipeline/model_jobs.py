"""The two jobs that every design comes down to: fit these rows, and score those.

The modelling libraries are imported inside the jobs, so a run that finds everything cached never loads them.
"""

import pickle
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import cloudpickle
import numpy as np

from vintagelab.designs.plan import MIN_EVENTS, Selection
from vintagelab.designs.sampling import groups_of
from vintagelab.designs.store import Store
from vintagelab.engine.cache import Entry
from vintagelab.engine.keys import key_of
from vintagelab.engine.runner import Job
from vintagelab.engine.threads import one_thread
from vintagelab.models.recipe import Recipe
from vintagelab.models.training import Training

Role = Literal["main", "folds", "competing"]
"""The model itself; its cross-validation; or its twin for the competing exit, on the non-events."""
Said = list[dict[str, Any]]
"""The distinct warnings of a job, each with its `category` and `message`."""
_FOR_PROGRAMMERS = (DeprecationWarning, PendingDeprecationWarning, ImportWarning, ResourceWarning)
_MOST_WARNINGS = 5


def fit_job(store: Store, rows: Selection, recipe: Recipe, role: Role) -> Job:
    """Long jobs start first. Those on the same rows stay together, so that a worker seldom loads new ones."""
    key = key_of(role, store.identity(rows), recipe.identity)
    size = rows.sample.size if rows.sample else len(rows.years)
    effort = size * (5 if role == "folds" else 1)
    return Job("fits", key, _fit, (store.narrowed(rows), rows, recipe, role), may_fail=True, effort=effort)


def load_training(store: Store, selection: Selection, role: Role) -> tuple[Training, int]:
    """The rows of a fit, and its seed."""
    rows = store.load(selection)
    x = store.load_features(selection)
    if role == "competing":
        x = x.filter(rows["outcome"] == 0)
        rows = rows.filter(outcome=0).with_columns(outcome="competing")
    y = rows["outcome"].to_numpy().astype(np.int64)
    for count, name in ((y.sum(), "events"), (len(y) - y.sum(), "non-events")):
        if count < MIN_EVENTS:
            raise ValueError(f"a fit needs {MIN_EVENTS} {name}, and the training rows have {count}")
    repeats = [part.repeat for part in (selection.held_out, selection.sample, selection.fifth) if part]
    seed = int(np.random.default_rng([store.seed, selection.years[-1], *repeats]).integers(2**31 - 1))
    return Training(x, y, groups_of(rows, list(store.features)), rows["weight"].to_numpy()), seed


def _fit(folder: Path, store: Store, selection: Selection, recipe: Recipe, role: Role) -> dict[str, Any]:
    from vintagelab.models.description import describe
    from vintagelab.models.fitting import cross_fit, fit_model

    training, seed = load_training(store, selection, role)
    if selection.fifth:  # it measures the luck of the method, and a seed is part of that
        recipe = replace(recipe, overrules_seeds=True)
    recipe.blank()  # a pool of threads can be limited only once its library is loaded
    model: Any
    tables = {}
    with watched() as said:
        if role == "folds":
            model, scores = cross_fit(recipe, training, seed)
            _save_scores(folder, scores)
        else:
            model, prepared = fit_model(recipe, training, seed)
            tables = {} if selection.fifth else describe(recipe, model, prepared)
    with (folder / "model.pickle").open("wb") as stream:
        cloudpickle.dump(model, stream)
    return tables | {"fit_warnings": said}


def score_job(store: Store, rows: Selection, fit: Entry) -> Job:
    key = key_of(fit.key, store.identity(rows))
    return Job("predictions", key, _score, (store.narrowed(rows), rows, fit.folder), may_fail=True)


def _score(folder: Path, store: Store, selection: Selection, fit: Path) -> dict[str, Said]:
    x = store.load_features(selection)
    model = pickle.loads((fit / "model.pickle").read_bytes())
    with watched() as said:
        _save_scores(folder, model.score(x) if len(x) else np.empty(0))
    return {"fit_warnings": said}


@contextmanager
def watched() -> Iterator[Said]:
    """Run on one thread, and afterwards fill the list with what was warned of."""
    said: Said = []
    with one_thread(), warnings.catch_warnings(record=True, action="default") as caught:
        yield said
    heard = (warning for warning in caught or () if not issubclass(warning.category, _FOR_PROGRAMMERS))
    distinct = {(warning.category.__name__, _first_line(str(warning.message))): None for warning in heard}
    first = sorted(distinct, key=lambda pair: "Convergence" not in pair[0])[:_MOST_WARNINGS]
    said += [{"category": category, "message": message} for category, message in first]


def _first_line(text: str) -> str:
    return text.strip().split("\n")[0][:200].rstrip(".: ")


def _save_scores(folder: Path, scores: np.ndarray) -> None:
    if not np.isfinite(scores).all():
        raise ValueError("it gave scores that are not numbers")
    np.save(folder / "scores.npy", scores)
