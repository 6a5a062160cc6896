"""Tallies each part of the book. An event is compared only with non-events of its segment, year and fit."""

import numpy as np
import polars as pl

from vintagelab.analyses.cell import Cell
from vintagelab.analyses.chances import Chances
from vintagelab.analyses.grades import level_names
from vintagelab.analyses.scored import Scored
from vintagelab.analyses.segments.settings import WHOLE_BOOK, Segments
from vintagelab.analyses.tallies import rows_to_tally, tally
from vintagelab.stats.within import auc_within, shortfall_within
from vintagelab.tables import Tables, labelled_with


def measure(cell: Cell) -> Tables:
    test = cell.test.labelled
    # Holdout splits overlap, so pooling them would count a loan several times.
    if not len(test.rows) or cell.split.repeat not in (None, 1):
        return {}
    rows = rows_to_tally(test)
    columns = {name: level_names(test.column(name)) for name in cell.study.settings(Segments).by}
    everyone = pl.repeat(WHOLE_BOOK, len(rows), eager=True)
    tallies = []
    for model, score in test.scores.items():
        scored = rows.with_columns(
            score=score,
            chance=_chances(cell, test, model, rows["weight"].to_numpy()),
            expected=score if model in cell.probabilities else np.nan,
        )
        for column, segments in [(None, everyone), *columns.items()]:
            found = _tally(scored.with_columns(segment=segments), cell.store.loans_recur)
            tallies.append(labelled_with(found, model=model).with_columns(column=pl.lit(column, pl.String)))
    period = cell.target.period or str(cell.target.rows.years[0])
    return cell.label({"tallies": pl.concat(tallies)}, period=period)


def _chances(cell: Cell, test: Scored, model: str, weights: np.ndarray) -> np.ndarray:
    """An existing PD is taken at its word. No fit is exactly calibrated, so any other score stands for
    the rates that it shows on the whole book.
    """
    score = test.scores[model]
    is_probability = model in cell.probabilities
    if (is_probability and cell.study.models[model].column) or test.outcome.min() == test.outcome.max():
        return score
    return Chances(test.outcome, score, weights, is_probability).of(score)


def _tally(rows: pl.DataFrame, loans_recur: bool) -> pl.DataFrame:
    strata = rows["segment"].rank("dense").to_numpy().astype(np.int64) - 1
    outcome, score, weights, loans, chances = (
        rows[name].to_numpy() for name in ("outcome", "score", "weight", "loan", "chance")
    )
    aucs, residuals = auc_within(strata, outcome, score, weights, loans)
    shortfalls, variances = shortfall_within(strata, outcome, score, weights, chances)
    rows = rows.with_columns(
        compared=np.where(np.isnan(aucs), 0, outcome),
        auc_sum=np.nan_to_num(aucs) * outcome,
        auc=residuals,
        shortfall=shortfalls,
        shortfall_noise=variances,
        level=pl.col("outcome") - pl.col("expected"),
    )
    amounts = ["expected", "compared", "auc_sum", "shortfall", "shortfall_noise"]
    return tally(rows, ["segment"], ["level", "auc", "shortfall"], amounts, loans_recur)
