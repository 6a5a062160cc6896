"""Tallies one fit's levels and AUCs, by period and by grade."""

import numpy as np
import polars as pl

from vintagelab.analyses.auc_changes import (
    UNKNOWN,
    Reference,
    against,
    aucs_by_period,
    mean_auc,
    period_numbers,
)
from vintagelab.analyses.calibration.grading import Grading
from vintagelab.analyses.calibration.settings import Calibration
from vintagelab.analyses.cell import Cell
from vintagelab.analyses.scored import Scored
from vintagelab.analyses.tallies import tally
from vintagelab.stats import measuring
from vintagelab.stats.auc import auc
from vintagelab.stats.within import members_of
from vintagelab.tables import Tables, numbers, stack, table

_EXPOSURES = ("exposure", "exposure_expected", "exposure_lost", "without_exposure")
_METRICS = numbers("brier log_loss gini ks")


def measure(cell: Cell) -> Tables:
    test = cell.test.labelled
    if not len(test.rows):
        return {}
    return stack(cell.label(_measure_model(cell, test, model), model=model) for model in test.scores)


def _measure_model(cell: Cell, test: Scored, model: str) -> Tables:
    score = test.scores[model]
    grading = Grading(cell, model)
    periods = period_numbers(cell, test.rows)
    rows = aucs_by_period(test, grading.ranking(test, score, periods), periods).with_columns(
        period=test.rows["period"], risk=score, expected=score if model in cell.probabilities else np.nan
    )
    rows = rows.with_columns(level=pl.col("outcome") - pl.col("expected"))
    amounts = ["expected"]
    if exposure := cell.study.settings(Calibration).exposure:
        rows = _with_exposures(rows, test.column(exposure))
        amounts += _EXPOSURES
    recur = cell.store.loans_recur
    levels = tally(rows, ["period"], ["level", "auc"], [*amounts, "auc_sum"], recur)
    levels = levels.hstack(_metrics(test, model, periods, model in cell.probabilities))
    found = {"levels": levels.with_columns(**_reference_columns(cell, grading))}
    if (grades := grading.names(test, score)) is not None:
        is_existing = cell.study.models[model].column is not None
        graded = rows.with_columns(grade=grades)
        found["grades"] = tally(
            graded, ["period", "grade"], ["level"], [*amounts, "risk"], recur, is_existing
        )
    return found


def _with_exposures(rows: pl.DataFrame, amounts: pl.Series) -> pl.DataFrame:
    exposure = amounts.cast(pl.Float64).fill_null(0).clip(lower_bound=0)
    return rows.with_columns(
        exposure=exposure,
        exposure_expected=exposure * pl.col("expected"),
        exposure_lost=exposure * pl.col("outcome"),
        without_exposure=(amounts < 0).fill_null(True) / pl.col("weight"),
    )


def _metrics(test: Scored, model: str, periods: np.ndarray, is_probability: bool) -> pl.DataFrame:
    found = []
    for rows in members_of(periods):
        outcome = test.outcome[rows]
        sample = (outcome, test.scores[model][rows], None if test.weights is None else test.weights[rows])
        row: dict[str, float | None] = dict.fromkeys(_METRICS)
        if is_probability:
            row |= {name: measuring.measure(name, *sample)[0] for name in ("brier", "log_loss")}
        if outcome.min() < outcome.max():
            row |= {"gini": 2 * auc(*sample) - 1, "ks": measuring.measure("ks", *sample)[0]}
        found.append(row)
    return table(found, _METRICS)


def _reference_columns(cell: Cell, grading: Grading) -> dict[str, pl.Expr]:
    """`is_later` marks the periods in which a fall from the initial AUC can be tested."""
    if stated := cell.study.settings(Calibration).initial_aucs(cell.study).get(grading.model):
        return against(Reference(stated, 0.0, np.inf), cell) | _flags(stated, is_later=True)
    reference = _initial_auc(cell, grading)
    is_later = bool(cell.target.period) or cell.target.rows.years[0] > cell.split.vintage
    can_test = is_later and not np.isnan(reference.auc) and cell.training.bears_interval
    return against(reference, cell) | _flags(reference.auc, can_test)


def _flags(initial: float, is_later: bool) -> dict[str, pl.Expr]:
    return {"auc_initial": pl.lit(initial, pl.Float64), "is_later": pl.lit(is_later)}


def _initial_auc(cell: Cell, grading: Grading) -> Reference:
    training = cell.training
    if grading.model not in training.fold_scores or not len(training.rows):
        return UNKNOWN
    periods = period_numbers(cell, training.rows)
    ranking = grading.ranking(training, training.fold_scores[grading.model], periods)
    return mean_auc(aucs_by_period(training, ranking, periods))
