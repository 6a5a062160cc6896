"""Scores every loan, young or mature, with a fit that never saw it."""

from pathlib import Path

import numpy as np
import polars as pl

from vintagelab.cohorts.rows import columns_of
from vintagelab.designs.plan import MIN_EVENTS_FOR_INTERVAL
from vintagelab.designs.row_files import scan_rows
from vintagelab.designs.sampling import number_groups
from vintagelab.designs.store import Store
from vintagelab.engine.threads import one_thread
from vintagelab.models.fitting import Model, fit_model
from vintagelab.models.recipe import Recipe
from vintagelab.models.training import Training

_MOST_OF_A_CLASS = 25_000
"""The scores only sort loans into like with like, so a sample is enough to fit on."""
_HALF = pl.col("loan_id").hash() % 2


def score_every_loan(folder: Path, store: Store, recipe: Recipe) -> None:
    """The loans are halved by id. Each half's labelled rows fit the model that scores the other half."""
    with one_thread():
        models = [_fit(store, recipe, _HALF.ne(half)) for half in (0, 1)]
        scores = []
        for part in store.parts:
            rows = scan_rows([part.path], "loan_id", "x").collect()
            halves = rows.select(_HALF).to_series().to_numpy()
            score = np.empty(len(rows))
            for half in np.unique(halves):
                score[halves == half] = models[half].score(
                    columns_of(rows.filter(halves == half), store.features)
                )
            scores.append(score)
    if not np.isfinite(every := np.concatenate(scores)).all():
        raise ValueError("it gave scores that are not numbers")
    pl.DataFrame({"score": every}).write_parquet(folder / "scores.parquet", compression="lz4")


def _fit(store: Store, recipe: Recipe, is_inside: pl.Expr) -> Model:
    scan = store.scan("loan_id", "month", "outcome", "weight", "x").filter(is_inside)
    classes = []
    for outcome in (0, 1):
        of_class = scan.filter(outcome=outcome)
        count = of_class.select(pl.len()).collect().item()
        if count < MIN_EVENTS_FOR_INTERVAL:
            raise ValueError("the mature loans have too few events to fit it on")
        every = -(-count // _MOST_OF_A_CLASS)
        kept = of_class.filter(pl.struct("loan_id", "month").hash(store.seed) % every == 0)
        classes.append(kept.with_columns(pl.col("weight") * every).collect())
    rows = pl.concat(classes).sort("month", "loan_id", maintain_order=True)
    training = Training(
        columns_of(rows, store.features),
        rows["outcome"].to_numpy().astype(np.int64),
        number_groups(rows["loan_id"]),
        rows["weight"].to_numpy(),
    )
    return fit_model(recipe, training, store.seed)[0]
