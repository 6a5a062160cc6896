"""When to refit, on what, and whether to switch models."""

from typing import Any

import polars as pl

from vintagelab.report import wording as w
from vintagelab.report.context import ALPHA, Context
from vintagelab.report.parts import Block, Figure, Finding, Section, Table

_WINDOWS = {"one_year": "one-year window", "rolling": "rolling window", "expanding": "expanding window"}
_SWITCH = "switching to the latest leader"


def _schedule(every: int) -> str:
    return (
        "never refitted"
        if not every
        else "refitted every year"
        if every == 1
        else f"refitted every {every} years"
    )


def _name(policy: dict[str, Any]) -> str:
    if not policy["every"]:
        return f"{policy['model']}, kept as fitted on {policy['first_vintage']}"
    return f"{policy['model']}, {policy['schedule']} on the {policy['window']}"


def section(context: Context) -> Section | None:
    if not context.has("policies"):
        return None
    policies = context.tables["policies"]
    if context.has("policy_costs"):
        keys = ["every", "window", "model"]
        policies = policies.join(context.tables["policy_costs"], on=keys, how="left", maintain_order="left")
    policies = policies.with_columns(
        pl.col("window").replace(_WINDOWS),
        pl.col("model").replace({"(switch)": _SWITCH}),
        schedule=pl.Series([_schedule(every) for every in context.tables["policies"]["every"]]),
    )
    best = policies.row(0, named=True)
    said = f"In hindsight the best policy was {_name(best)} (mean AUC {w.fixed(best['auc'])})"
    if policies["p_robust_holm"].count():
        worse = (policies["p_robust_holm"] < ALPHA).sum()
        headline = [
            f"{said}. With the fits as they fell, {worse or 'none'} of the other {len(policies) - 1} did "
            "significantly worse."
        ]
    else:
        headline = [f"{said}, but with under four test years no test can confirm that."]
    answer = list(headline)
    own = policies.filter(pl.col("every") > 0, model=context.lead_model(policies["model"])).sort(
        "every", maintain_order=True
    )
    if len(own := own.drop_nulls("gain_over_never")):
        gains = (
            f"{w.signed(row['gain_over_never'])} with the "
            f"{row['window']}{w.interval(row['gain_low'], row['gain_high'])}"
            for row in own.filter(every=own["every"][0]).iter_rows(named=True)
        )
        answer.append(
            f"Against keeping its {own['first_vintage'][0]} fit for ever, {own['model'][0]} "
            f"{own['schedule'][0]} changes mean AUC by "
            f"{w.listing(gains)}."
        )
    if "cost" in policies.columns and policies["cost"].count():
        cheapest = policies.sort("cost", nulls_last=True, maintain_order=True).row(0, named=True)
        answer.append(f"The cheapest was {_name(cheapest)}.")
    grid = policies.sort("every", "window", maintain_order=True)
    blocks: list[Block] = [
        Figure(
            "policies",
            "heat_map",
            grid.select(
                x=pl.when(pl.col("every") == 0).then(pl.lit("never")).otherwise(pl.format("{} yr", "every")),
                y="model",
                value="auc",
                label=pl.Series([w.fixed(auc) for auc in grid["auc"]]),
                panel="window",
            ),
            "Mean AUC of each policy",
            "Darker is better. Compare along a row for how often to refit, and across panels for how much "
            "history to train on.",
            {
                "ramp": "blues",
                "legend": "AUC",
                "x_label": "Years between refits",
                "columns": 3,
                "every_x": True,
            },
        ),
        "Each policy acts at the start of a year, on labels known by then. The best policy is picked after "
        "the event, so its own AUC is flattered. "
        "Every policy starts from the same first vintage, and the result of never refitting depends on "
        "that vintage.",
        "The tests allow for a shared economy, but not for the luck of a fit that serves many years. A "
        "policy that seldom refits can win or lose by that luck alone.",
        Table.of(
            "policies",
            "Every policy, best first",
            policies,
            {
                "Model": (str, "model"),
                "Schedule": (str, "schedule"),
                "Window": (str, "window"),
                "Mean AUC": (w.fixed, "auc"),
                "Regret (95% interval)": (w.with_span, "regret", "regret_low", "regret_high"),
                "p (Holm)": (w.p_value, "p_robust_holm"),
                "Cost": (w.significant, "cost"),
            },
            "Regret is the mean AUC given up against the first row.",
        ),
    ]
    return Section(
        "refitting",
        "When should a model be refitted?",
        answer,
        blocks,
        [Finding("When should a model be refitted?", "fact", "", "", text) for text in (headline)],
    )
