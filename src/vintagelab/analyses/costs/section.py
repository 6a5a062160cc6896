"""What refusing loans by each model would cost."""

import polars as pl

from vintagelab.analyses.classification.section import confusion_columns, totals_note
from vintagelab.report import wording as w
from vintagelab.report.context import Context
from vintagelab.report.parts import Block, Columns, Figure, Finding, Section, Table


def section(context: Context) -> Section | None:
    context = context.led_by("cost_totals")
    if not (
        context.has("cost_totals")
        and len(totals := context.first_gap("cost_totals").drop_nulls("saving_share"))
    ):
        return None
    totals, rates = totals.sort("saving_share", descending=True, maintain_order=True), context.study["costs"]
    best, periods = totals.row(0, named=True), context.first_gap("costs")
    own = periods.filter(model=best["model"])
    if best["saving"] > 0:
        headline = [
            f"Refusing loans by {best['model']} saves the most: {w.percent(best['saving_share'])} of the "
            "cost of approving everyone, "
            f"with a saving in {(own['saving'] > 0).sum()} of {w.plural(len(own), context.period)}."
        ]
    else:
        headline = ["No model's refusals cost less than approving everyone."]
    if best["cost_refuse_all"] < best["cost_approve_all"]:
        headline[0] += (
            " But at these rates, refusing everyone would cost only "
            f"{w.percent(best['cost_refuse_all'] / best['cost_approve_all'])} as much as approving everyone."
        )
    answer = [
        *headline,
        f"This assumes a margin of {w.percent(rates['margin'])} and a loss given default of "
        f"{w.percent(rates['loss_given_default'])}. "
        "Each threshold was chosen on out-of-fold training scores. The differences between models' costs "
        "are not tested.",
    ]
    columns: Columns = {
        "Model": (str, "model"),
        "Cost": (w.significant, "cost"),
        "Approving all": (w.significant, "cost_approve_all"),
        "Saving": (w.percent, "saving_share"),
    }
    sensitivity = (
        context.first_gap("cost_sensitivity")
        .filter(model=best["model"])
        .drop_nulls("saving_share")
        .sort("loss_given_default", "margin")
    )
    reach = max(0.01, *sensitivity["saving_share"].abs())
    blocks: list[Block] = [
        Table.of(
            "costs",
            f"Cost and confusion matrix{context.at_gap}",
            totals,
            columns | confusion_columns("Bad refused", "Bad accepted", "Good refused", "Good accepted"),
            totals_note(context),
        ),
        Figure(
            "saving",
            "lines",
            periods.select(x=context.x, y="saving_share", series="model"),
            f"Saving against approving everyone, by {context.period}{context.at_gap}",
            "Below the dashed line, the refusals cost more in lost margin than they saved in losses.",
            context.series("Saving", y_scale="percent", rule=0),
        ),
        Figure(
            "cost_sensitivity",
            "heat_map",
            sensitivity.select(
                x=pl.Series(map(w.percent, sensitivity["margin"])),
                y=pl.Series(map(w.percent, sensitivity["loss_given_default"])),
                value=100 * pl.col("saving_share"),
                label=pl.Series(map(w.whole_percent, sensitivity["saving_share"])),
            ),
            f"The saving of {best['model']} under other rates",
            "The threshold is chosen again on training scores for each pair of rates. See how far the "
            "saving rests on the two assumptions.",
            {
                "ramp": "signed",
                "reverse": True,
                "legend": "Saving, %",
                "limits": (-100 * reach, 100 * reach),
                "x_label": "Margin",
                "y_label": "Loss given default",
            },
        ),
    ]
    if context.has("cost_curve"):
        curve = context.first_gap("cost_curve").filter(pl.col("saving_share") > -1)
        blocks.insert(
            1,
            Figure(
                "cost_curve",
                "lines",
                curve.select(x="refused_in_training", y=1 - pl.col("saving_share"), series="model"),
                f"The cost curve{context.at_gap}",
                "Test cost as the threshold tightens, up to twice that of approving everyone. A wide, flat "
                "bottom means that the exact threshold matters little.",
                context.series(
                    "Cost against approving everyone",
                    x_label="Share of training loans that the threshold refuses",
                    x_scale="percent",
                    y_scale="percent",
                    rule=1,
                ),
            ),
        )
    return Section(
        "costs",
        "What does it cost?",
        answer,
        blocks,
        [Finding("What does it cost?", "fact", "", "", text) for text in (headline)],
    )
