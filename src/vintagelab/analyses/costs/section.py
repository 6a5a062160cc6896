"""What refusing loans by each model would cost."""

from typing import Any

import polars as pl

from vintagelab.analyses.classification.section import confusion_columns, totals_note
from vintagelab.analyses.shared_periods import on_shared_periods
from vintagelab.report import wording as w
from vintagelab.report.context import Context
from vintagelab.report.parts import Block, Columns, Figure, Finding, Section, Table

_COLUMNS: Columns = {
    "Model": (str, "model"),
    "Cost": (w.significant, "cost"),
    "Approving all": (w.significant, "cost_approve_all"),
    "Saving": (w.percent, "saving_share"),
    **confusion_columns("Bad refused", "Bad accepted", "Good refused", "Good accepted"),
}


def section(context: Context) -> Section | None:
    context = context.led_by("cost_totals")
    if not (
        context.has("cost_totals")
        and len(totals := context.first_gap("cost_totals").drop_nulls("saving_share"))
    ):
        return None
    totals = totals.sort("saving_share", descending=True, maintain_order=True)
    best = totals.row(0, named=True)
    finding = _finding(context, best, is_alone=len(totals) == 1)
    rates = context.study["costs"]
    assumed = (
        f"This assumes a margin of {w.percent(rates['margin'])} and a loss given default of "
        f"{w.percent(rates['loss_given_default'])}. Each threshold was chosen on out-of-fold training "
        f"scores. The differences between costs are not tested."
    )
    blocks: list[Block] = [
        Table.of(
            "costs", f"Cost and confusion matrix{context.at_gap}", totals, _COLUMNS, totals_note(context)
        ),
        *([_curve(context)] if context.has("cost_curve") else []),
        _savings(context),
        _sensitivity(context, best["model"]),
    ]
    return Section("costs", "What does it cost?", [finding.text, assumed], blocks, [finding])


def _finding(context: Context, best: dict[str, Any], is_alone: bool) -> Finding:
    name = context.name(best["model"])
    totalled = on_shared_periods(context.first_gap("costs").with_columns(split="train"), "model")
    own = totalled.filter(model=best["model"])
    saved_in = f"{(own['saving'] > 0).sum()} of {w.plural(len(own), context.period)}"
    if best["saving"] > 0:
        answer = w.percent(best["saving_share"])
        most = "" if is_alone else "the most: "
        text = (
            f"Refusing loans by {name} would have saved {most}{answer} of the cost of approving everyone, "
            f"with a saving in {saved_in}."
        )
    else:
        answer = "Nothing"
        text = "No model's refusals would have cost less than approving everyone."
    if best["cost_refuse_all"] < best["cost_approve_all"]:
        share = w.percent(best["cost_refuse_all"] / best["cost_approve_all"])
        text += (
            f" But at these rates, refusing everyone would cost only {share} as much as approving everyone."
        )
    return Finding(
        "What would refusals have saved?", "fact", answer, f"By {name}; a saving in {saved_in}", text
    )


def _curve(context: Context) -> Figure:
    curve = context.first_gap("cost_curve").filter(pl.col("saving_share") > -1)
    return Figure(
        "cost_curve",
        "lines",
        curve.select(x="refused_in_training", y=1 - pl.col("saving_share"), series="model"),
        f"The cost curve{context.at_gap}",
        "Test cost as the threshold tightens, up to twice that of approving everyone. A wide, flat bottom "
        "means that the exact threshold matters little.",
        context.series(
            "Cost against approving everyone",
            x_label="Share of training loans that the threshold refuses",
            x_scale="percent",
            y_scale="percent",
            rule=1,
        ),
    )


def _savings(context: Context) -> Figure:
    return Figure(
        "saving",
        "lines",
        context.first_gap("costs").select(x=context.x, y="saving_share", series="model"),
        f"Saving against approving everyone, by {context.period}{context.at_gap}",
        "Below the dashed line, the refusals cost more in lost margin than they saved in losses.",
        context.series("Saving", y_scale="percent", rule=0),
    )


def _sensitivity(context: Context, model: str) -> Figure:
    rows = context.first_gap("cost_sensitivity").filter(model=model).drop_nulls("saving_share")
    rows = rows.sort("loss_given_default", "margin")
    reach = 100 * max(0.01, *rows["saving_share"].abs())
    return Figure(
        "cost_sensitivity",
        "heat_map",
        rows.select(
            x=pl.Series(map(w.percent, rows["margin"])),
            y=pl.Series(map(w.percent, rows["loss_given_default"])),
            value=100 * pl.col("saving_share"),
            label=pl.Series(map(w.whole_percent, rows["saving_share"])),
        ),
        f"The saving of {context.name(model)} under other rates",
        "The threshold is chosen again on training scores for each pair of rates. See how far the saving "
        "rests on the two assumptions.",
        {
            "ramp": "signed",
            "reverse": True,
            "legend": "Saving, %",
            "limits": (-reach, reach),
            "x_label": "Margin",
            "y_label": "Loss given default",
        },
    )
