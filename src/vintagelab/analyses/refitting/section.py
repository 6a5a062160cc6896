"""When to refit, on what, and whether to switch models."""

import polars as pl

from vintagelab.analyses.ranking.findings import auc_matters
from vintagelab.analyses.refitting import naming
from vintagelab.report import wording as w
from vintagelab.report.context import Context
from vintagelab.report.parts import Block, Columns, Figure, Finding, Section, Table

_KEYS = ["every", "window", "model"]
_COLUMNS: Columns = {
    "Model": (str, "model"),
    "Schedule": (str, "schedule"),
    "Window": (str, "window"),
    "Mean AUC": (w.fixed, "auc"),
    "Gain over never (interval)": (w.with_span, "gain_over_never", "gain_low", "gain_high"),
    "A real gain?": (w.ANSWERS.get, "answer"),
    "Cost": (w.significant, "cost"),
}
_METHOD = (
    "Each policy acts at the start of a year, on labels known by then. The best policy is picked after the "
    "event, so its own AUC is flattered. The verdicts allow for a shared economy, for the luck of a fit that "
    "serves many years, and for the number of policies."
)


def section(context: Context) -> Section | None:
    if not context.has("policies"):
        return None
    policies = context.tables["policies"]
    if context.has("policy_costs"):
        policies = policies.join(context.tables["policy_costs"], on=_KEYS, how="left", maintain_order="left")
    headline = _findings(context, policies)
    best = (
        f"In hindsight the best policy was {_first(context, policies)} (mean AUC "
        f"{w.fixed(policies['auc'][0])})."
    )
    answer = [*(finding.text for finding in headline), *context.notes("refitting"), best]
    if context.has("policy_costs"):
        answer.append(
            f"The cheapest was "
            f"{_first(context, policies.sort('cost', nulls_last=True, maintain_order=True))}."
        )
    shown = policies.with_columns(
        pl.col("window").replace(naming.WINDOWS),
        pl.col("model").replace(naming.SWITCH, naming.model_name(naming.SWITCH, str)),
        pl.when(pl.col("answer").is_not_null()).then(pl.col("gain_low", "gain_high")),
        schedule=pl.Series([naming.schedule(every) for every in policies["every"]]),
    )
    blocks: list[Block] = [
        _figure(shown),
        _METHOD,
        Table.of("policies", "Every policy, best first", shown, _COLUMNS),
    ]
    return Section("refitting", "When should a model be refitted?", answer, blocks, headline)


def _first(context: Context, policies: pl.DataFrame) -> str:
    every, window, model = policies[_KEYS].row(0)
    return naming.policy_name(every, window, model, context.name)


def _findings(context: Context, policies: pl.DataFrame) -> list[Finding]:
    if not (verdicts := context.verdicts("refit_gains")):
        return []
    question = "Does refitting pay?"
    gains = policies.drop_nulls("answer").sort("gain_over_never", descending=True, maintain_order=True)
    if len(shown := gains.filter(answer="yes")):
        text = next(verdict.text for verdict in verdicts if verdict.answer == "yes")
        text += f" {len(shown)} of the {len(gains)} policies show a gain." if len(gains) > 1 else ""
        figure = f"Up to {w.signed(shown['gain_over_never'][0])} in AUC against never refitting"
        return [Finding(question, "clear", "Yes", figure, text)]
    figure = f"Largest gain in AUC: {w.signed(gains['gain_over_never'][0])}"
    if (gains["answer"] == "no").all():
        text = f"No refitting policy gains {auc_matters(context):g} or more in AUC over never refitting."
        return [Finding(question, "clear", "No", figure, text)]
    why = "from the luck of the fits" if gains["p_gain"].count() else "with so few vintages"
    text = (
        f"The largest gain over never refitting is {w.signed(gains['gain_over_never'][0])} in mean AUC, for "
        f"{_first(context, gains)}. The data cannot tell any gain {why}."
    )
    return [Finding(question, "open", "Cannot tell", figure, text)]


def _figure(policies: pl.DataFrame) -> Figure:
    grid = policies.sort("every", "window", maintain_order=True)
    tiles = grid.select(
        x=pl.when(pl.col("every") == 0).then(pl.lit("never")).otherwise(pl.format("{} yr", "every")),
        y="model",
        value="auc",
        label=pl.Series([w.fixed(auc) for auc in grid["auc"]]),
        panel="window",
    )
    return Figure(
        "policies",
        "heat_map",
        tiles,
        "Mean AUC of each policy",
        "Darker is better. Compare along a row for how often to refit, and across panels for how much "
        "history to train on.",
        {"ramp": "blues", "legend": "AUC", "x_label": "Years between refits", "columns": 3, "every_x": True},
    )
