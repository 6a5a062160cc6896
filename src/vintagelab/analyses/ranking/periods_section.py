"""AUC period by period, and how precisely each one is measured."""

import polars as pl

from vintagelab.report import wording as w
from vintagelab.report.context import Context
from vintagelab.report.parts import Block, Columns, Figure, Section, Table


def section(context: Context) -> Section | None:
    if not (context.has("auc") and context.tables["auc"]["auc"].count()):
        return None
    aucs, period = context.tables["auc"], context.period
    scored = context.first_gap("auc").drop_nulls("auc")
    own = scored.filter(model=(model := context.lead_model(scored["model"]))).sort("auc")
    low, high = own.row(0, named=True), own.row(-1, named=True)
    when = [f" in {row['period']}" if context.is_walk_forward else "" for row in (low, high)]
    answer = [
        f"The AUC of {model} ranges from {w.fixed(low['auc'])}{when[0]} to "
        f"{w.fixed(high['auc'])}{when[1]}{context.at_gap.replace(',', ' at')}.",
    ]
    # With a handful of events the bootstrap understates the noise, so those periods are not quoted or drawn.
    if len(spreads := own.drop_nulls("auc_low")["auc_sd"]):
        answer.append(
            f"With ten events or more, one {period}'s AUC has a bootstrap standard deviation of between "
            f"{w.fixed(min(spreads))} "
            f"and {w.fixed(max(spreads))}, so swings of about twice that are sampling noise."
        )
    blocks: list[Block] = [*context.notes("periods")]
    for (gap,), part in aucs.group_by("gap", maintain_order=True):
        if part["auc"].count():
            blocks.append(
                Figure(
                    "auc" if gap == context.gap else f"auc_gap_{gap}",
                    "lines",
                    part.select(x=context.x, y="auc", low="auc_low", high="auc_high", series="model"),
                    f"AUC by {period}" + ("" if gap is None else f", gap {gap}"),
                    "Higher is better, and 0.5 is chance. Bands are 95% bootstrap intervals; look for a "
                    "line that stays above the others.",
                    context.series("AUC", height=4.0 if gap == context.gap else 3.0),
                    may_lead=gap == context.gap,
                )
            )
    if context.is_walk_forward:
        blocks += _precision_figures(context, aucs, scored.drop_nulls("auc_low"))
    else:
        blocks.append(
            "Each split tests on a fresh random draw of the same loans, so the lines move together."
        )
    blocks += [_auc_table(context, gap, part) for (gap,), part in aucs.group_by("gap", maintain_order=True)]
    return Section("performance", f"How does AUC vary from {period} to {period}?", answer, blocks)


def _auc_table(context: Context, gap: int | None, aucs: pl.DataFrame) -> Table:
    """A row for each period and a column for each model."""
    models = aucs["model"].unique(maintain_order=True)
    wide = aucs.with_columns(model=pl.format("auc of {}", "model")).pivot(
        "model", index=["train", "period", "loans", "events"], values="auc"
    )
    columns: Columns = {
        context.period.title(): (str, "period" if context.is_walk_forward else "train"),
        context.rows_are.title(): (w.count, "loans"),
        "Events": (w.count, "events"),
    }
    columns |= {model: (w.fixed, f"auc of {model}") for model in models}
    name, title = ("auc", "") if gap is None else (f"auc_gap_{gap}", f", gap {gap}")
    return Table.of(
        name, f"AUC by {context.period}{title}", wide, columns, "tables/auc.csv has the intervals."
    )


def _precision_figures(context: Context, aucs: pl.DataFrame, first: pl.DataFrame) -> list[Block]:
    against_size = pl.concat(
        first.select(x=size, y=measure, series="model", panel=pl.lit(f"{name} against {unit}"))
        for measure, name in (("auc_mean", "Mean AUC"), ("auc_sd", "SD of AUC"))
        for size, unit in (("loans", context.rows_are), ("events", "events"))
    )
    return [
        Figure(
            "auc_sd",
            "lines",
            aucs.filter(pl.col("auc_low").count().over("gap") > 0).select(
                x=context.x,
                y=pl.when(pl.col("auc_low").is_not_null()).then("auc_sd"),
                series="model",
                panel=context.gap_panel,
            ),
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
