"""Why AUC changed: different borrowers, or the same borrowers behaving differently."""

from typing import Any

import polars as pl

from vintagelab.report import wording as w
from vintagelab.report.context import ALPHA, Context
from vintagelab.report.parts import Block, Columns, Figure, Finding, Section, Table

_PARTS = {
    "auc_change": "change, all periods",
    "auc_change_told": "change, where the cause can be told",
    "population": "population",
    "relationship": "relationship",
}
_STEADY = ", so no drift in its performance is detected"
_UNCERTAIN = ", which is too uncertain to say whether it drifted"
_COLOURS = {"whole change": "#3a3a3a", "population": "#44AA99", "relationship": "#AA4499"}


def _is_clear(part: dict[str, Any]) -> bool:
    return part["p"] is not None and part["p"] < ALPHA


def _answer(context: Context, model: str, periods: pl.DataFrame) -> list[str]:
    parts = {
        row["part"]: row
        for row in context.first_gap("attribution_summary").filter(model=model).iter_rows(named=True)
    }
    if not parts:
        return []
    change = parts["auc_change"]
    said = (
        f"From {context.baseline} to the test {context.period}s, {model}'s AUC changed by "
        f"{w.signed(change['mean'])} on average{w.interval(change['low'], change['high'])}"
    )
    if change["p"] is not None and not any(map(_is_clear, parts.values())):
        # A mean near zero can hide rises and falls that cancel, or just be too uncertain.
        swings = periods.filter((pl.col("auc_change_low") > 0) | (pl.col("auc_change_high") < 0))
        if len(swings) > max(1, change["periods"] / 3):
            said += (
                f", though it differed significantly in {len(swings)} of {change['periods']} "
                f"{context.period}s"
            )
        else:
            said += _STEADY if change["high"] - change["low"] < 0.2 else _UNCERTAIN
    told = parts["population"]["periods"] if "population" in parts else 0
    if not told:
        return [f"{said}.", "The populations overlap too little to tell why."]
    split = w.listing(
        f"{w.signed(parts[name]['mean'])} is due to the "
        f"{name}{w.interval(parts[name]['low'], parts[name]['high'])}"
        for name in ("population", "relationship")
    )
    if told == change["periods"]:
        return [f"{said}.", f"Of that, {split}."]
    return [
        f"{said}.",
        f"In {change['periods'] - told} of {change['periods']} {context.period}s the populations overlap "
        "too little to tell why. "
        f"In the rest the change is {w.signed(parts['auc_change_told']['mean'])}, of which {split}.",
    ]


def section(context: Context) -> Section | None:
    if not (context.has("attribution") and len(rows := context.first_gap("attribution"))):
        return None
    model = context.lead_model(rows["model"])
    own = rows.filter(model=model)
    answer = _answer(context, model, own) if context.has("attribution_summary") else []
    told, mature = pl.col("can_tell"), own.drop_nulls("auc_change")
    series = pl.concat(
        mature.select(
            pl.when(shown).then(f"{part}{end}").alias(name)
            for name, end in (("y", ""), ("low", "_low"), ("high", "_high"))
        ).with_columns(x=mature.select(context.x).to_series(), series=pl.lit(label))
        for part, label, shown in (
            ("auc_change", "whole change", pl.lit(True)),
            ("population", "population", told),
            ("relationship", "relationship", told),
        )
    )
    blocks: list[Block] = [
        "The population part is what the change would have been had only the mix of borrowers moved. The "
        "relationship part is the rest: "
        "the same kind of borrower behaving differently, for any reason that the features do not hold. The "
        "two sum to the change. Vintages with under ten events are left out.",
        Figure(
            "attribution",
            "lines",
            series.filter(pl.col("y").count().over("series") > 0),
            f"The change in {model}'s AUC, and its two parts{context.at_gap}",
            "See which part the dark line follows. Bands are 95% intervals. The parts are left blank where "
            "the populations overlap too little to tell.",
            context.series("Change from the cross-validated AUC", colours=_COLOURS, rule=0),
        ),
    ]
    if context.has("attribution_summary"):
        summary = context.first_gap("attribution_summary").with_columns(pl.col("part").replace(_PARTS))
        columns: Columns = {
            "Model": (str, "model"),
            "Part": (str, "part"),
            f"{context.period.title()}s": (w.count, "periods"),
            "Mean (95% interval)": (w.with_span, "mean", "low", "high"),
        }
        blocks.append(
            Table.of("attribution", f"Mean change in AUC and its parts{context.at_gap}", summary, columns)
        )
    estimates = rows.filter("is_estimate").with_columns(
        overlap_text=pl.when(told).then(pl.lit("enough")).otherwise(pl.lit("too little to trust"))
    )
    columns = {
        "Period": (str, "period"),
        "Model": (str, "model"),
        "Cross-validated AUC": (w.fixed, "auc_cv"),
        "Estimated AUC": (w.fixed, "auc_expected"),
        "Overlap": (str, "overlap_text"),
    }
    caption = "These are estimates, not results: the AUC to expect if only the population has moved."
    blocks.append(
        Table.of("expected_auc", "Periods whose labels are not yet mature", estimates, columns, caption)
    )
    return Section(
        "attribution",
        "Why did AUC change?",
        answer,
        blocks,
        [
            Finding("Why did AUC change?", "fact", "", "", text)
            for text in (
                [" ".join(answer[:1] if _STEADY in answer[0] or _UNCERTAIN in answer[0] else answer)]
                if answer
                else []
            )
        ],
    )
