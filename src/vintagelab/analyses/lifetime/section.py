"""Predicted against observed cumulative incidence, by vintage."""

import math

import polars as pl

from vintagelab.report import wording as w
from vintagelab.report.context import Context
from vintagelab.report.parts import Block, Columns, Figure, Finding, Section, Table

_QUESTION = "Are lifetime exits foreseen?"
_OBSERVED = "observed"
_MOST_HORIZONS = 4
_METHOD = (
    "Each vintage is predicted from origination, by hazards fitted on what was known at the end of an "
    "earlier year, and with the economy held as each loan found it. Observed rates are Aalen-Johansen "
    "estimates: a loan that left by another exit stays in the denominator, and an open one is censored. "
    "AUC and Brier scores weight the loans that were followed long enough, so that they stand for those "
    "that were not."
)


def section(context: Context) -> Section | None:
    if not context.has("lifetime"):
        return None
    lifetime = context.tables["lifetime"]
    model = context.lead_model(lifetime["model"])
    judged = lifetime.drop_nulls("observed")
    blocks: list[Block] = [_figure(context, lifetime), _table(judged), _METHOD]
    if len(beyond := lifetime.filter("is_extrapolated")):
        blocks.append(
            f"For {w.distinct(beyond['vintage'])}, some horizons lie beyond any age that the fit had seen. "
            "The hazards are held level from that age on."
        )
    if "runoff" not in context.study:
        blocks += context.notes("hazards")
    finding = _finding(context, judged.filter(model=model, cause="default"))
    return Section(
        "lifetime", "Does it foresee how each vintage will end?", [finding.text], blocks, [finding]
    )


def _finding(context: Context, defaults: pl.DataFrame) -> Finding:
    if defaults.is_empty():
        text = "No later vintage has yet been followed as far as the shortest horizon."
        return Finding(_QUESTION, "open", "Too early to tell", "no horizon reached", text)
    rows = defaults.filter(pl.col("months") == pl.max("months"))
    worst = rows.sort((pl.col("predicted") - pl.col("observed")).abs()).row(-1, named=True)
    inside = rows.select(pl.col("predicted").is_between("low", "high").sum()).item()
    held = f"{inside} of {w.plural(len(rows), 'vintage')}"
    rates = f"{w.percent(worst['predicted'])} predicted against {w.percent(worst['observed'])}"
    text = (
        f"At {w.plural(worst['months'], 'month')} on book, the default rate that "
        f"{context.name(worst['model'])} predicted lay within the observed rate's 95% interval in {held}. "
        f"It was furthest off for {worst['vintage']}: {rates}."
    )
    return Finding(
        _QUESTION,
        "fact",
        f"Within the interval in {held}",
        f"furthest off, {worst['vintage']}: {rates}",
        text,
    )


def _figure(context: Context, lifetime: pl.DataFrame) -> Figure:
    horizons = lifetime["months"].unique().sort(descending=True)
    shown = horizons.gather_every(math.ceil(len(horizons) / _MOST_HORIZONS))
    rows = lifetime.filter(pl.col("months").is_in(shown.implode())).sort(
        "cause", "months", maintain_order=True
    )
    place = {
        "x": pl.col("vintage"),
        "row": pl.col("cause").str.to_titlecase(),
        "column": pl.format("By month {}", "months"),
    }
    observed = rows.drop_nulls("observed").unique(["vintage", "cause", "months"], maintain_order=True)
    parts = [
        rows.select(**place, y="predicted", series="model"),
        observed.select("low", "high", **place, y="observed", series=pl.lit(_OBSERVED)),
    ]
    return Figure(
        "lifetime",
        "fans",
        pl.concat(parts, how="diagonal"),
        "The share of each vintage that left, predicted and observed",
        "The band is the observed share's 95% interval. It leaves out the fit's own error and the economy, "
        "so look for a line that is far outside it, or always on one side.",
        {
            "colours": context.colours | {_OBSERVED: "#000000"},
            "x_label": "Vintage",
            "by_year": True,
            "y_scale": "percent",
        },
        may_lead=context.manifest["design"] is None and "runoff" not in context.study,
    )


def _table(judged: pl.DataFrame) -> Table:
    means = judged.group_by("cause", "months", "model", maintain_order=True).agg(
        pl.mean("predicted", "observed", "auc", "brier"),
        vintages=pl.len(),
        miss=(pl.col("predicted") - pl.col("observed")).abs().mean(),
    )
    columns: Columns = {
        "Exit": (str, "cause"),
        "Months": (w.count, "months"),
        "Model": (str, "model"),
        "Vintages": (w.count, "vintages"),
        "Predicted": (w.percent, "predicted"),
        "Observed": (w.percent, "observed"),
        "Mean miss": (w.percent, "miss"),
        "AUC": (w.fixed, "auc"),
        "Brier": (w.significant, "brier"),
    }
    caption = "Means over the vintages that reached each horizon. tables/lifetime.csv has each vintage."
    return Table.of(
        "lifetime",
        "Each exit at each horizon",
        means.sort("cause", "months", maintain_order=True),
        columns,
        caption,
    )
