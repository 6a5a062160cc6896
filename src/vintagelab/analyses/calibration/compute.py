"""Predicted against observed rates, with tests in the style of the ECB's validation instructions."""

from collections.abc import Collection
from typing import Any

import numpy as np
import polars as pl
from scipy.special import betainc, chdtrc, ndtr

from vintagelab.analyses.calibration.settings import Calibration
from vintagelab.analyses.cell import Cell
from vintagelab.analyses.evidence import Evidence
from vintagelab.analyses.scored import Scored
from vintagelab.models.encoding import MISSING
from vintagelab.stats.auc import auc, delong_covariance
from vintagelab.tables import Tables, table


def jeffreys(loans: int, events: int, predicted: float) -> float:
    """p = BetaCDF(PD; D + 1/2, N - D + 1/2). It is small when the prediction is too low.

    >>> round(jeffreys(loans=1000, events=15, predicted=0.01), 7)
    0.0632284
    """
    return float(betainc(events + 0.5, loans - events + 0.5, predicted))


def hosmer_lemeshow(loans: np.ndarray, events: np.ndarray, predicted: np.ndarray) -> tuple[float, float]:
    """The statistic and p-value. Out of sample there are as many degrees of freedom as grades."""
    variances = np.maximum(loans * predicted * (1 - predicted), 1e-12)
    statistic = float(np.sum((events - loans * predicted) ** 2 / variances))
    return statistic, float(chdtrc(len(loans), statistic))


def kolmogorov_smirnov(outcome: np.ndarray, score: np.ndarray) -> float:
    """The widest gap between the two classes' cumulative distributions of the score."""
    place = np.unique(score, return_inverse=True)[1]
    return float(
        np.abs(
            np.bincount(place, outcome / outcome.sum() - (1 - outcome) / (1 - outcome).sum()).cumsum()
        ).max()
    )


def light(p: float | None, limits: Calibration) -> str | None:
    return None if p is None else "red" if p < limits.red else "amber" if p < limits.amber else "green"


def _level(loans: int, events: int, predicted: float, limits: Calibration) -> dict[str, Any]:
    p = jeffreys(loans, events, predicted)
    return {"loans": loans, "events": events, "predicted": predicted, "observed": events / loans} | {
        "p_jeffreys": p,
        "light": light(p, limits),
    }


def _ordering(test: Scored, training: Scored, model: str, limits: Calibration) -> dict[str, Any]:
    if not test.smaller_class:
        return {}
    score, now = test.scores[model], auc(test.outcome, test.scores[model])
    found: dict[str, Any] = {"gini": 2 * now - 1, "ks": kolmogorov_smirnov(test.outcome, score)}
    if model in training.fold_scores and training.smaller_class:
        found["auc_initial"] = initial = auc(training.outcome, training.fold_scores[model])
        if test.bears_interval and (
            spread := np.sqrt(delong_covariance(test.outcome, [score], test.groups)[0, 0])
        ):
            found["p_auc"] = float(ndtr((now - initial) / spread))
            found["light_auc"] = light(found["p_auc"], limits)
    return found


_COLUMNS = {
    **dict.fromkeys(
        ["predicted", "observed", "ratio", "p_jeffreys", "brier", "log_loss", "gini", "ks"], pl.Float64
    ),
    **dict.fromkeys(["hosmer_lemeshow", "p_hosmer_lemeshow", "auc_initial", "p_auc"], pl.Float64),
    **dict.fromkeys(["light", "light_hosmer_lemeshow", "light_auc"], pl.String),
}


def compute_calibration(
    test: Scored, training: Scored, probabilities: Collection[str], limits: Calibration
) -> dict[str, pl.DataFrame]:
    """Overall and by grade. A score that is no probability gets only the tests of its ordering."""
    outcome, overall, by_grade = test.outcome, [], []
    for model, score in test.scores.items():
        row = {"model": model, "loans": len(outcome), "events": int(outcome.sum())} | dict.fromkeys(_COLUMNS)
        row |= _ordering(test, training, model, limits)
        if model in probabilities:
            safe = np.clip(score, 1e-15, 1 - 1e-15)
            row |= _level(len(outcome), int(outcome.sum()), float(score.mean()), limits)
            row |= {"ratio": outcome.mean() / safe.mean(), "brier": np.mean((score - outcome) ** 2)}
            row["log_loss"] = -np.mean(np.where(outcome, np.log(safe), np.log1p(-safe)))
        if model in probabilities and (graded := _grades(test, training, model, limits)):
            grade, names = graded
            used = np.unique(grade)
            loans, events, expected = (np.bincount(grade, amount)[used] for amount in (None, outcome, score))
            statistic, p = hosmer_lemeshow(loans, events, expected / loans)
            row |= {
                "hosmer_lemeshow": statistic,
                "p_hosmer_lemeshow": p,
                "light_hosmer_lemeshow": light(p, limits),
            }
            by_grade += [
                {"model": model, "grade": names[at]} | _level(int(n), int(d), min(total / n, 1.0), limits)
                for at, n, d, total in zip(used, loans, events, expected, strict=True)
            ]
        overall.append(row)
    return {"calibration": table(overall, _COLUMNS), "calibration_grades": table(by_grade)} if overall else {}


def _grades(
    test: Scored, training: Scored, model: str, limits: Calibration
) -> tuple[np.ndarray, list[Any]] | None:
    """Each test loan's grade as a number from 0, and the grades' names."""
    if isinstance(limits.grades, str):
        own = test.column(limits.grades).cast(pl.String).str.strip_suffix(".0").fill_null(MISSING)
        return own.rank("dense").to_numpy().astype(int) - 1, own.unique().sort().to_list()
    if isinstance(limits.grades, tuple):
        edges = np.unique(limits.grades)
    elif len(known := training.fold_scores.get(model, ())):
        edges = np.unique(np.quantile(known, np.arange(1, limits.grades) / limits.grades))
    else:
        return None
    return np.searchsorted(edges, test.scores[model]), list(range(1, len(edges) + 2))


def pool_grades(grades: pl.DataFrame) -> pl.DataFrame:
    """Each grade over all the periods of a gap."""
    pooled = grades.group_by("gap", "model", "grade", maintain_order=True).agg(
        pl.sum("loans", "events"),
        predicted=(pl.col("predicted") * pl.col("loans")).sum() / pl.sum("loans"),
        periods=pl.len(),
        red_periods=(pl.col("light") == "red").sum(),
    )
    return pooled.with_columns(observed=pl.col("events") / pl.col("loans"))


def find_alerts(calibration: pl.DataFrame, limits: Calibration) -> pl.DataFrame:
    """Runs of neighbouring periods in which a model's level is wrong both significantly and by a lot.

    Each year is judged as a whole too, since a quarter may have too few events to show a large error.
    """
    levels = calibration.drop_nulls("predicted").with_columns(expected=pl.col("predicted") * pl.col("loans"))
    yearly = pl.col("loans", "events", "expected").sum().over("gap", "model", "train").name.prefix("year_")
    directions = [
        _direction(row["loans"], row["events"], row["expected"], limits)
        or (_direction(row["year_loans"], row["year_events"], row["year_expected"], limits, row["ratio"]))
        for row in levels.with_columns(yearly).iter_rows(named=True)
    ]
    levels = levels.with_columns(direction=pl.Series(directions, dtype=pl.String)).sort(
        "gap", "model", "period"
    )
    return (
        levels.with_columns(run=pl.struct("gap", "model", "direction").rle_id())
        .drop_nulls("direction")
        .group_by("gap", "model", "direction", "run", maintain_order=True)
        .agg(
            first=pl.first("period"),
            last=pl.last("period"),
            periods=pl.len(),
            events=pl.sum("events"),
            expected=pl.sum("expected"),
            ratio_low=pl.min("ratio"),
            ratio_high=pl.max("ratio"),
        )
        .drop("run")
    )


def _direction(
    loans: int, events: int, expected: float, limits: Calibration, own_ratio: float | None = None
) -> str | None:
    p, ratio = jeffreys(loans, events, min(expected / loans, 1.0)), events / max(expected, 1e-12)
    ratios = (ratio, ratio if own_ratio is None else own_ratio)
    if p < limits.red and min(ratios) >= limits.alert_ratio:
        return "under"
    return "over" if 1 - p < limits.red and max(ratios) <= 1 / limits.alert_ratio else None


def measure(cell: Cell) -> Tables:
    limits = cell.study.settings(Calibration)
    return cell.by_period(lambda test: compute_calibration(test, cell.training, cell.probabilities, limits))


def conclude(evidence: Evidence) -> Tables:
    found = dict(evidence.tables)
    # Holdout splits overlap, so only the first is pooled.
    separate = pl.lit(True) if evidence.study.walk_forward else pl.col("train") == 1
    limits = evidence.study.settings(Calibration)
    found["calibration_alerts"] = find_alerts(found["calibration"].filter(separate), limits)
    if "calibration_grades" in found:
        found["calibration_pooled"] = pool_grades(found["calibration_grades"].filter(separate))
    return found
