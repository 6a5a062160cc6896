"""What became of every row, the cycle, and the features."""

import polars as pl

from vintagelab.report import wording as w
from vintagelab.report.context import Context, time_axis
from vintagelab.report.parts import Block, Columns, Figure, Section, Table

_MOST_CORRELATED = 30


def section(context: Context, notes: list[str]) -> Section:
    accounting = context.tables["accounting"]
    unit = context.rows_are
    used = accounting.filter(fate="used")["loans"].sum()
    answer = [f"Of {accounting['loans'].sum():,} {unit} read, {used:,} are used."]
    if context.needs_no_label:
        answer = [
            "This appendix counts labels over one fixed window. The hazards need no label, and learn from "
            "every month in which a loan was seen."
        ]
    if context.study["data"].get("weight"):
        answer.append(
            "Counts are of the sample unless they say otherwise. Rates are weighted, so are the book's."
        )
    columns: Columns = {"What became of them": (str, "fate"), **_count_columns(context)}
    blocks: list[Block] = [
        Table.of("accounting", f"From {unit} read to {unit} used", accounting, columns),
        *notes,
        *period_figures(context),
        *_period_tables(context),
        *_feature_tables(context),
        *correlation_figures(context),
    ]
    return Section("data", "The data", answer, blocks)


def _count_columns(context: Context) -> Columns:
    """A defaulter counts once, however many of its rows have the event."""
    events = f"{context.event}s"
    return {
        context.rows_are.title(): (w.count, "loans"),
        events.title(): (w.count, "events"),
        "Obligors": (w.count, "obligors"),
        "Of them with the event": (w.count, "defaulters"),
        f"The book's {context.rows_are}": (w.count, "book_loans"),
        f"The book's {events}": (w.count, "book_events"),
    }


def _labelled_periods(context: Context) -> pl.DataFrame:
    return context.tables["periods"].filter(pl.col("loans") > 0)


def period_figures(context: Context) -> list[Figure]:
    if not context.has("periods") or _labelled_periods(context).is_empty():
        return []
    panels = {
        f"Labelled {context.rows_are}": pl.col("loans").cast(pl.Float64),
        f"{context.event.title()} rate, %": 100 * pl.col("rate"),
    }
    data = pl.concat(
        _labelled_periods(context).select(x=time_axis(), y=value, series=pl.lit("all"), panel=pl.lit(name))
        for name, value in panels.items()
    )
    title = f"{context.rows_are.title()} and {context.event} rate by period"
    caption = "The lower panel shows the cycle that the book went through. Thin periods give noisy results."
    options = context.series("", x_label="", colours={"all": "#0b5c8f"}, scales="free_y", rule=0, height=2.2)
    return [Figure("periods", "lines", data, title, caption, options)]


def _period_tables(context: Context) -> list[Table]:
    if not context.has("periods"):
        return []
    columns: Columns = {"Period": (str, "period"), **_count_columns(context), "Rate": (w.percent, "rate")}
    return [
        Table.of("periods", f"Labelled {context.rows_are} by period", _labelled_periods(context), columns)
    ]


def _feature_tables(context: Context) -> list[Table]:
    if not context.has("features"):
        return []
    columns: Columns = {
        "Feature": (str, "feature"),
        "Read as": (str, "kind"),
        "Missing": (w.percent, "missing_share"),
        "Distinct values": (w.count, "distinct_values"),
    }
    caption = "From an even sample of up to 100,000 of the rows used."
    return [Table.of("features", "The features", context.tables["features"], columns, caption)]


def correlation_figures(context: Context) -> list[Figure]:
    if not context.has("correlations"):
        return []
    correlations = context.tables["correlations"]
    names = correlations["feature_a"].unique(maintain_order=True).head(_MOST_CORRELATED).implode()
    shown = correlations.filter(pl.col("feature_a").is_in(names), pl.col("feature_b").is_in(names))
    labels = pl.Series(map(w.two, shown["correlation"]))
    data = shown.select(x="feature_a", y="feature_b", value="correlation", label=labels)
    title = "Correlation between the number features"
    caption = (
        "Spearman's correlation. A dark cell off the diagonal marks two features that say much the same."
    )
    options = {"ramp": "signed", "legend": "Rho", "limits": (-1, 1), "every_x": True}
    return [Figure("correlations", "heat_map", data, title, caption, options)]
