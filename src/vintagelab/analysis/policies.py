"""Back-tests refitting policies: how often to refit, on which window, and which model to use."""

from typing import Any

import polars as pl

from vintagelab.analysis.scored import on_shared_periods, table
from vintagelab.designs.refitting import Schedules
from vintagelab.stats.significance import cosine_test, holm

SWITCH = "(switch)"
_POLICY = ("every", "window", "model")


def follow_policies(
    aucs: pl.DataFrame, known: pl.DataFrame, schedules: Schedules, label_wait: int, benchmark: str
) -> pl.DataFrame:
    """The fit and model that each policy uses in each period, and their results. `every` is 0 for never.

    `known` has each fit's AUC on a whole test year, on the labels known `label_wait` years after that
    year's end. A switching policy picks, at the start of each year, the leader in the latest such year.
    """
    models, choices = aucs["model"].unique(maintain_order=True).to_list(), []
    by_year = known.group_by("window", "train", "year") if len(known) else ()
    records = {key: dict(part.select("model", "auc").iter_rows()) for key, part in by_year}
    for (window, every), in_use in schedules.items():
        leader = benchmark
        for year, train in in_use.items():
            latest = year - label_wait - 1
            record = records.get((window, in_use.get(latest), latest), {})
            leader = max(record, key=lambda model: (record[model], model == leader), default=leader)
            uses = {model: model for model in models} | ({SWITCH: leader} if len(models) > 1 else {})
            choice = {"every": every, "window": window, "year": year, "train": train}
            choices += [choice | {"model": model, "used": used} for model, used in uses.items()]
    results = aucs.select(
        "window",
        "train",
        "year",
        "period",
        "auc",
        *(["cost"] if "cost" in aucs.columns else []),
        used="model",
    )
    followed = table(choices).join(
        results, on=["window", "train", "year", "used"], maintain_order="left_right"
    )
    return followed.sort("period", maintain_order=True)


def compare_policies(followed: pl.DataFrame) -> pl.DataFrame:
    """Each policy's mean AUC and its regret against the policy that proved best, on the
    periods they all share.
    """
    if not len(scored := on_shared_periods(followed, *_POLICY)):
        return pl.DataFrame()
    series = dict(iter(scored.group_by(_POLICY, maintain_order=True)))
    aucs = {policy: part["auc"].to_numpy() for policy, part in series.items()}
    best, years = max(aucs, key=lambda policy: aucs[policy].mean()), scored["year"].n_unique()
    oracle = scored.group_by("period", maintain_order=True).agg(pl.max("auc"))["auc"].to_numpy()
    rows: list[dict[str, Any]] = []
    for policy, part in series.items():
        regret = cosine_test(aucs[best] - aucs[policy], years)
        never = aucs.get((0, *policy[1:])) if policy[0] else None
        gain = cosine_test(aucs[policy] - never, years) if never is not None else (None,) * 4
        rows.append(
            dict(zip(_POLICY, policy, strict=True))
            | {
                "periods": len(part),
                "fits": part["train"].n_unique(),
                "first_vintage": part["train"].min(),
                "auc": aucs[policy].mean(),
            }
            | (
                {"cost": part["cost"].sum() if not part["cost"].null_count() else None}
                if "cost" in part.columns
                else {}
            )
            | dict(zip(("regret", "regret_low", "regret_high", "p_robust"), regret, strict=True))
            | {"regret_each_period": (oracle - aucs[policy]).mean()}
            | dict(zip(("gain_over_never", "gain_low", "gain_high", "p_gain"), gain, strict=True))
        )
    for test in ("p_robust", "p_gain"):
        for row, adjusted in zip(rows, holm([row[test] for row in rows]), strict=True):
            row[f"{test}_holm"] = adjusted
    policies = table(rows, {pl.Null: pl.Float64}).sort("auc", descending=True, maintain_order=True)
    return (
        policies.with_columns(cost_regret=pl.col("cost") - pl.min("cost"))
        if "cost" in policies.columns
        else policies
    )
