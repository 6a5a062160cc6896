"""Ranks models over many periods, and tests whether they differ."""

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import polars as pl
from scipy.stats import rankdata

from vintagelab.analyses.shared_periods import on_shared_periods
from vintagelab.designs.plan import MIN_EVENTS_FOR_INTERVAL
from vintagelab.errors import StudyError
from vintagelab.months import period_name
from vintagelab.sources.tabular import dates
from vintagelab.stats import significance
from vintagelab.stats.ranking import friedman_tests, rank_difference_tests

_TESTS = (
    "auc_difference",
    "low",
    "high",
    "p_permutation",
    "p_robust",
    "p_robust_holm",
    "p_delong",
    "p_delong_holm",
)
_SCHEMAS: dict[str, dict[str, Any]] = {
    "ranks": {
        "model": pl.String,
        "mean_rank": pl.Float64,
        "mean_auc": pl.Float64,
        "periods": pl.Int64,
        "fits": pl.Int64,
    },
    "rank_counts": {"model": pl.String, "rank": pl.Float64, "periods": pl.Int64},
    "omnibus": {"test": pl.String, "statistic": pl.Float64, "p_value": pl.Float64},
    "pairs": {"model_a": pl.String, "model_b": pl.String}
    | dict.fromkeys([*_TESTS, "rank_z", "p_rank", "p_nemenyi"], pl.Float64)
    | {"wins": pl.Int64, "losses": pl.Int64, "method": pl.String},
}


@dataclass(frozen=True)
class Comparison:
    ranks: pl.DataFrame
    rank_counts: pl.DataFrame
    omnibus: pl.DataFrame
    pairs: pl.DataFrame


def compare(
    aucs: pl.DataFrame, test_share: float | None = None, seed: int = 1, variances: pl.DataFrame | None = None
) -> Comparison:
    """Compare the models in a long table of `train, period, model, auc`, within each `gap`.

    `test_share` marks the rows as overlapping random splits. `variances` allows DeLong's test where
    there are too few fits for the other.
    """
    aucs = _with_gaps(_checked(aucs, test_share))
    rows: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for (gap,), part in aucs.sort("gap", maintain_order=True).group_by("gap", maintain_order=True):
        blocks, models, values = _complete_blocks(part)
        if len(blocks):
            for name, found in _compare_gap(blocks, models, values, test_share, seed, variances).items():
                rows[name] += [{"gap": gap} | row for row in found]
    schemas = {name: {"gap": aucs.schema["gap"]} | schema for name, schema in _SCHEMAS.items()}
    return Comparison(**{name: pl.DataFrame(rows[name], schema=schema) for name, schema in schemas.items()})


def _checked(aucs: pl.DataFrame, test_share: float | None) -> pl.DataFrame:
    if missing := [name for name in ("train", "period", "model", "auc") if name not in aucs.columns]:
        raise StudyError(
            "compare: the table needs the columns train, period, model and auc. It lacks "
            f"{', '.join(missing)}."
        )
    if not (aucs["auc"].dtype.is_numeric() or aucs["auc"].dtype == pl.Null):
        raise StudyError("compare: the auc column must hold numbers.")
    aucs = aucs.with_columns(
        pl.col("period", "model").cast(pl.String), pl.col("auc").cast(pl.Float64).fill_nan(None)
    )
    if aucs["period"].str.contains("[A-Za-z]{3}").all() and dates.looks_like_dates(aucs["period"]):
        # Month names do not sort in time order.
        aucs = aucs.with_columns(
            period=period_name(pl.lit(dates.parse_months(aucs["period"], "compare", None)), "month")
        )
    keys = [name for name in ("gap", "train", "period", "model") if name in aucs.columns]
    if len(twice := aucs.filter(pl.struct(keys).is_duplicated())):
        raise StudyError(f"compare: {twice.select(keys).row(0, named=True)} has two rows. Keep one.")
    if test_share is None and len(aucs) and (aucs["period"] == "holdout").all():
        raise StudyError("compare: holdout splits overlap, and the test must know how much. Pass test_share.")
    return aucs


def _with_gaps(aucs: pl.DataFrame) -> pl.DataFrame:
    """A table without gaps gets them from its years, unless each period is forecast once
    and is one series.
    """
    if "gap" in aucs.columns:
        return aucs.with_columns(pl.col("gap").cast(pl.Int64)) if aucs["gap"].dtype == pl.Null else aucs
    year, train = (
        pl.col(name).cast(pl.String).str.extract(r"((?:19|20)\d\d)").cast(pl.Int64)
        for name in ("period", "train")
    )
    gap = aucs.select(year - train - 1).to_series()
    repeats_periods = aucs.n_unique(["train", "period"]) > aucs["period"].n_unique()
    is_usable = not gap.null_count() and (gap >= 0).all() and (repeats_periods or gap.n_unique() == 1)
    return aucs.with_columns(gap=gap if is_usable else pl.lit(None, pl.Int64))


def _time_order(value: Any) -> tuple[Any, ...]:
    """Puts `t2` before `t10`, and `Q4 2003` before `Q1 2004`."""
    numbers = re.findall(r"\d+", str(value))
    return [int(number) for number in sorted(numbers, key=lambda digits: len(digits) != 4)], str(value)


def _complete_blocks(aucs: pl.DataFrame) -> tuple[list[tuple[Any, str]], list[str], np.ndarray]:
    """The periods in time order, the models, and their AUCs, with no hole."""
    shared = on_shared_periods(aucs.drop_nulls("auc").with_columns(split="train"), "model")
    found: dict[str, dict[tuple[Any, str], float]] = defaultdict(dict)
    for train, period, model, auc in shared.select("train", "period", "model", "auc").iter_rows():
        found[model][train, period] = auc
    blocks = list(next(iter(found.values()), ()))
    blocks.sort(key=lambda block: tuple(map(_time_order, block)))
    models = [model for model in aucs["model"].unique(maintain_order=True) if model in found]
    return blocks, models, np.array([[found[model][block] for model in models] for block in blocks])


def _compare_gap(
    blocks: list[tuple[Any, str]],
    models: list[str],
    values: np.ndarray,
    test_share: float | None,
    seed: int,
    variances: pl.DataFrame | None,
) -> dict[str, list[dict[str, Any]]]:
    ranks, fits = rankdata(-values, axis=1), len({train for train, _ in blocks})
    pairs: list[dict[str, Any]] = []
    for (a, first), (b, second) in combinations(enumerate(models), 2):
        differences = values[:, a] - values[:, b]
        if test_share:
            method, robust = "corrected t", significance.overlapping_splits_test(differences, test_share)
        else:
            method, robust = "cosine t", significance.cosine_test(differences, fits)
        delong = _delong(
            dict(zip(blocks, differences, strict=True)), (first, second), variances, bool(test_share)
        )
        shown = robust if robust.p is not None else delong
        pairs.append(
            {
                "model_a": first,
                "model_b": second,
                "auc_difference": robust.mean,
                "low": shown.low,
                "high": shown.high,
            }
            | {"p_permutation": significance.sign_flip_test(differences[None], seed)[0], "p_robust": robust.p}
            | {"p_delong": delong.p if robust.p is None else None}
            | rank_difference_tests(ranks[:, a].mean() - ranks[:, b].mean(), *ranks.shape)
            | {"wins": int((differences > 0).sum()), "losses": int((differences < 0).sum())}
            | {"method": method if robust.p is not None else "none" if delong.p is None else "DeLong"}
        )
    for test in ("p_robust", "p_delong"):
        for pair, adjusted in zip(pairs, significance.holm([pair[test] for pair in pairs]), strict=True):
            pair[f"{test}_holm"] = adjusted
    return {
        "ranks": [
            {
                "model": model,
                "mean_rank": ranks[:, at].mean(),
                "mean_auc": values[:, at].mean(),
                "periods": len(blocks),
                "fits": fits,
            }
            for at, model in enumerate(models)
        ],
        "rank_counts": [
            {"model": model, "rank": rank, "periods": count}
            for at, model in enumerate(models)
            for rank, count in zip(*np.unique(ranks[:, at], return_counts=True), strict=True)
        ],
        "omnibus": friedman_tests(ranks) if len(models) > 1 else [],
        "pairs": pairs,
    }


def _delong(
    differences: dict[tuple[Any, str], float],
    pair: tuple[str, str],
    variances: pl.DataFrame | None,
    overlap: bool,
) -> significance.Estimate:
    """DeLong's test of the mean difference. It holds the fits fixed, so it speaks for those fits only."""
    mean = float(np.mean(list(differences.values())))
    if variances is None or not len(variances):
        return significance.Estimate(mean)
    own = variances.filter(pl.col("model_a").is_in(pair), pl.col("model_b").is_in(pair))
    found = {
        (train, period): rest
        for train, period, *rest in own.select("train", "period", "variance", "events").iter_rows()
    }
    if not (known := [found[block] for block in differences if block in found]):
        return significance.Estimate(mean)
    # One event gives no variance of its own. Variance falls with the events, so the other periods supply it.
    for_one_event = np.mean([variance * events for variance, events in known])
    each, events = np.array([found.get(block, (for_one_event, 1)) for block in differences]).T
    if (events.min() if overlap else events.sum()) < MIN_EVENTS_FOR_INTERVAL:
        return significance.Estimate(mean)
    # Overlapping test sets are not separate evidence, so their mean is given the variance of one.
    return significance.normal_test(mean, each.mean() if overlap else each.mean() / len(each))
