"""The metrics period by period, and how precisely each period's AUC is measured."""

from typing import Any

import polars as pl

from vintagelab.metrics import METRICS, Metric
from vintagelab.report import wording as w
from vintagelab.report.context import Context
from vintagelab.report.parts import Block, Columns, Figure, Section, Table


def section(context: Context) -> Section | None:
    if not (context.has("auc") and context.tables["auc"]["auc"].count()):
        return None
    aucs = context.tables["auc"]
    blocks: list[Block] = [*context.notes("periods"), *_leading_metric_figures(context)]
    values = aucs.rename({"auc": "value", "auc_low": "low", "auc_high": "high"})
    blocks += _figures(context, METRICS["auc"], values)
    if context.is_walk_forward:
        blocks += _precision_figures(context, aucs)
    else:
        blocks.append(
            "Each split tests on a fresh random draw of the same loans, so the lines move together."
        )
    blocks += [_auc_table(context, gap, part) for (gap,), part in aucs.group_by("gap", maintain_order=True)]
    title = f"How does AUC vary from {context.period} to {context.period}?"
    return Section("performance", title, _answer(context), blocks)


def _answer(context: Context) -> list[str]:
    scored = context.first_gap("auc").drop_nulls("auc")
    if scored.is_empty():
        return []
    model = context.lead_model(scored["model"])
    own = scored.filter(model=model).sort("auc")
    ends = [_one_auc(context, own.row(at, named=True)) for at in (0, -1)]
    reach = f"ranges from {ends[0]} to {ends[1]}" if len(own) > 1 else f"is {ends[0]}"
    answer = [f"The AUC of {context.name(model)} {reach}{context.at_gap.replace(',', ' at')}."]
    # With a handful of events the bootstrap understates the noise, so those periods are not quoted or drawn.
    if len(spreads := own.drop_nulls("auc_low")["auc_sd"]) > 1:
        answer.append(
            f"With ten events or more, one {context.period}'s AUC has a bootstrap standard deviation of "
            f"between {w.fixed(min(spreads))} and {w.fixed(max(spreads))}, so sampling alone gives swings of "
            "about twice that."
        )
    return answer


def _one_auc(context: Context, row: dict[str, Any]) -> str:
    """The extremes are mostly the periods with a handful of events, so those say how many."""
    when = f" in {row['period']}" if context.is_walk_forward else ""
    rests_on = f" ({w.plural(row['events'], 'event')})" if row["auc_low"] is None else ""
    return f"{w.fixed(row['auc'])}{when}{rests_on}"


def _leading_metric_figures(context: Context) -> list[Figure]:
    """Where the study ranks by something else than AUC, that opens the report."""
    metric = METRICS[context.study["metrics"][0]]
    if metric.name == "auc" or not context.has("metrics"):
        return []
    return _figures(context, metric, context.first_gap("metrics").filter(metric=metric.name))


def _figures(context: Context, metric: Metric, values: pl.DataFrame) -> list[Figure]:
    """One for each gap."""
    label = w.sentence(metric.label)
    better = "Higher" if metric.direction > 0 else "Lower"
    chance = ", and 0.5 is chance" if metric.name == "auc" else ""
    figures = []
    for (gap,), part in values.group_by("gap", maintain_order=True):
        scored = part.filter(pl.col("value").count().over("model") > 0)
        if scored["model"].n_unique() > 1:
            chart = "standings"
            reading = (
                "The thick line, with its 95% interval, is the model with the best mean. Below, "
                "the models stand in order of their means, and a bar that points up is better than their "
                f"average in that {context.period}."
            )
            options = {"metric": label, "direction": metric.direction}
        else:
            chart = "lines"
            reading = "The band is a 95% interval."
            options = {"y_label": label, "height": 2.4}
        if len(scored):
            figures.append(
                Figure(
                    metric.name if gap == context.gap else f"{metric.name}_gap_{gap}",
                    chart,
                    scored.select("low", "high", x=context.x, y="value", series="model"),
                    f"{label} by {context.period}" + ("" if gap is None else f", gap {gap}"),
                    f"{better} is better{chance}. {reading}",
                    {"colours": context.colours, "x_label": context.x_label, **options},
                    may_lead=gap == context.gap,
                )
            )
    return figures


def _auc_table(context: Context, gap: int | None, aucs: pl.DataFrame) -> Table:
    """A row for each period and a column for each model."""
    wide = aucs.with_columns(model=pl.format("auc of {}", "model")).pivot(
        "model", index=["train", "period", "loans", "events"], values="auc"
    )
    columns: Columns = {
        context.period.title(): (str, "period" if context.is_walk_forward else "train"),
        context.rows_are.title(): (w.count, "loans"),
        "Events": (w.count, "events"),
    }
    columns |= {model: (w.fixed, f"auc of {model}") for model in aucs["model"].unique(maintain_order=True)}
    name = "auc" if gap is None else f"auc_gap_{gap}"
    title = f"AUC by {context.period}" + ("" if gap is None else f", gap {gap}")
    return Table.of(name, title, wide, columns, "tables/auc.csv has the intervals.")


def _precision_figures(context: Context, aucs: pl.DataFrame) -> list[Block]:
    has_interval = pl.col("auc_low").is_not_null()
    over_time = aucs.filter(has_interval.any().over("gap")).select(
        x=context.x, y=pl.when(has_interval).then("auc_sd"), series="model", panel=context.gap_panel
    )
    first = context.first_gap("auc").filter(has_interval)
    against_size = pl.concat(
        first.select(x=size, y=measure, series="model", panel=pl.lit(f"{name} against {unit}"))
        for measure, name in (("auc_mean", "Mean AUC"), ("auc_sd", "SD of AUC"))
        for size, unit in (("loans", context.rows_are), ("events", "events"))
    )
    return [
        Figure(
            "auc_sd",
            "lines",
            over_time,
            f"Bootstrap standard deviation of AUC by {context.period}",
            "Lower is steadier. See whether it follows the period or the model. Periods with under ten "
            "events are blank.",
            context.series("SD of AUC", height=2.2),
        ),
        Figure(
            "sample_size",
            "lines",
            against_size,
            f"AUC and its standard deviation against the size of the test {context.period}{context.at_gap}",
            "Each point is one model in one period. See whether precision follows the number of loans or "
            "the number of events.",
            context.series("", x_scale="plain", joined=False, columns=2, scales="free", height=2.6),
        ),
    ]
