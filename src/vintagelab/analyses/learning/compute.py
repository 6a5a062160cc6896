"""Learning curves: AUC against training size, where models overtake the benchmark, and where they flatten."""

import numpy as np
import polars as pl
from scipy.special import ndtri

from vintagelab.analyses.cell import Cell
from vintagelab.analyses.evidence import Evidence
from vintagelab.analyses.ranking.caveats import level_caveats
from vintagelab.analyses.ranking.periods import bootstrap_auc
from vintagelab.notes import notes_table
from vintagelab.tables import Tables, labelled_with, table

_DRAWS = 400


def _resample(fits: pl.DataFrame, picks: np.ndarray) -> np.ndarray:
    """The mean AUC in each draw, resampling both the test loans and the repeats."""
    draws = np.array(fits["draws"].to_list())
    chosen = (picks * len(draws)).astype(int)
    return np.nanmean(draws[chosen, np.arange(draws.shape[1])], axis=0)


def compute_learning_curve(
    aucs: pl.DataFrame, benchmark: str, flat_within: float, seed: int
) -> dict[str, pl.DataFrame]:
    """`aucs` has a row for each size, repeat and model, with the same bootstrap draws of the one test set."""
    usable = aucs.drop_nulls("auc").sort("size", "train", maintain_order=True)
    if not len(usable):
        return {}
    picks = np.random.default_rng(seed).random((usable["train"].n_unique(), len(usable["draws"][0])))
    has_interval = usable["auc_low"].count() > 0
    rows = []
    curves: dict[str, dict[int, np.ndarray]] = {}
    for (model,), fits in usable.group_by("model", maintain_order=True):
        curves[model] = {}
        for (size,), part in fits.group_by("size", maintain_order=True):
            mean, draws = part["auc"].to_numpy().mean(), _resample(part, picks)
            low, high = np.quantile(draws, [0.025, 0.975]) if has_interval else (np.nan, np.nan)
            curves[model][size] = np.append(mean, draws)
            rows.append(
                {"size": size, "model": model, "events": part["training_events"].mean(), "auc": mean}
                | {"auc_low": low, "auc_high": high, "repeats": len(part)}
            )
    verdicts = [
        {
            "model": model,
            "benchmark": benchmark,
            "flat_from": _flat_from(curve, flat_within),
            "largest": max(curve),
        }
        | dict.fromkeys(["auc_difference", "low", "high", "verdict", "size", "size_low", "size_high"])
        | (
            _overtaking(curve, curves[benchmark], len(curves) - 1)
            if model != benchmark and benchmark in curves and has_interval
            else {}
        )
        for model, curve in curves.items()
    ]
    types = dict.fromkeys(["size", "size_low", "size_high", "flat_from"], pl.Int64) | {"verdict": pl.String}
    return {
        "learning_curve": table(rows).sort("size", maintain_order=True),
        "overtaking": table(verdicts, types),
    }


def _flat_from(curve: dict[int, np.ndarray], within: float) -> int | None:
    sizes, final = sorted(curve), curve[max(curve)][0]
    return next(
        (
            size
            for at, size in enumerate(sizes[:-1])
            if all(abs(curve[later][0] - final) <= within for later in sizes[at:])
        ),
        None,
    )


def _overtaking(curve: dict[int, np.ndarray], benchmark: dict[int, np.ndarray], rivals: int) -> dict:
    """A model overtakes only if its lead at the largest size is significant, allowing for
    the number of rivals.
    """
    sizes = sorted(set(curve) & set(benchmark))
    if not sizes:
        return {}
    leads = np.array([curve[size] - benchmark[size] for size in sizes])
    lead, reach = leads[-1, 0], -ndtri(0.025 / rivals) * leads[-1, 1:].std(ddof=1)
    found = {"auc_difference": lead, "low": lead - reach, "high": lead + reach}
    if lead <= reach:
        return found | {"verdict": "behind" if lead < -reach else "level"}
    crossings = np.array([_crossing(np.array(sizes), draw) for draw in leads.T])
    low, high = np.quantile(crossings[1:], [0.025, 0.975], method="nearest")
    size, low, high = (round(value) if np.isfinite(value) else None for value in (crossings[0], low, high))
    return found | {
        "verdict": "always ahead" if (leads[:, 0] > 0).all() else "overtakes",
        "size": size,
        "size_low": low,
        "size_high": high,
    }


def _crossing(sizes: np.ndarray, leads: np.ndarray) -> float:
    """The size from which the lead stays positive, interpolated on a log scale."""
    behind = np.flatnonzero(leads <= 0)
    if not len(behind) or behind[-1] == len(sizes) - 1:
        return np.inf if len(behind) else float(sizes[0])
    around = slice(behind[-1], behind[-1] + 2)
    return float(np.exp(np.interp(0, leads[around], np.log(sizes[around]))))


def measure(cell: Cell) -> Tables:
    if not len(cell.test.rows):
        return {}
    aucs = labelled_with(
        bootstrap_auc(cell, cell.test, _DRAWS),
        size=cell.split.size,
        train=cell.split.repeat,
        period=cell.target.period,
        training_events=int(cell.training.rows["outcome"].sum()),
    )
    return {"fits": aucs}


def conclude(evidence: Evidence) -> Tables:
    study = evidence.study
    assert study.learning_curve
    fits = evidence.tables["fits"]
    found = compute_learning_curve(fits, study.curve_benchmark, study.learning_curve.flat_within, study.seed)
    found["learning_curve_fits"] = fits.drop("draws")
    if "learning_curve" in found and study.design == "learning_curve":
        largest = found["learning_curve"].filter(pl.col("size") == pl.max("size"))
        found["notes"] = notes_table(list(level_caveats(study, largest)))
    return found
