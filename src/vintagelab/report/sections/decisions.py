"""Yes-or-no decisions: what they cost, how often they are right, and the competing exit."""

import polars as pl

from vintagelab.report import wording as w
from vintagelab.report.context import Context
from vintagelab.report.parts import Block, Columns, Figure, Section, Table


def _confusion(*headings: str) -> dict[str, tuple]:
    names = ("true_positives", "false_negatives", "false_positives", "true_negatives")
    return {heading: (w.count, name) for heading, name in zip(headings, names, strict=True)}


def _totals_note(context: Context) -> str:
    return f"Totals over every test {context.period}." + (
        "" if context.is_walk_forward else " A loan counts once for each split that holds it out."
    )


def costs_section(context: Context) -> Section | None:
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
            columns | _confusion("Bad refused", "Bad accepted", "Good refused", "Good accepted"),
            _totals_note(context),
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
    return Section("costs", "What does it cost?", answer, blocks, headline)


def classification_section(context: Context) -> Section | None:
    if not (
        context.has("classification_totals")
        and len(totals := context.first_gap("classification_totals").drop_nulls("recall"))
    ):
        return None
    totals = totals.sort("f1", descending=True, maintain_order=True)
    best = totals.row(0, named=True)
    precision = (
        ""
        if best["precision"] is None
        else f", and {w.percent(best['precision'])} of those that it flags are right"
    )
    answer = [
        f"At its training threshold, {best['model']} has the highest F1, {w.fixed(best['f1'])}: it catches "
        f"{w.percent(best['recall'])} of {context.event}s{precision}."
    ]
    columns: Columns = {
        "Model": (str, "model"),
        "Mean AUC": (w.fixed, "mean_auc"),
        "Accuracy": (w.percent, "accuracy"),
        "Precision": (w.percent, "precision"),
    }
    columns |= {"Recall": (w.percent, "recall"), "F1": (w.fixed, "f1")} | _confusion(
        "Caught", "Missed", "False alarms", "Rightly passed"
    )
    totals = totals.join(
        context.first_gap("ranks").select("model", "mean_auc"), on="model", how="left", maintain_order="left"
    )
    blocks: list[Block] = [
        Table.of(
            "classification",
            f"Classification and confusion matrix{context.at_gap}",
            totals,
            columns,
            _totals_note(context),
        ),
        "Where events are rare, flagging nobody already gives a high accuracy. AUC here always comes from "
        "the scores, never from the yes-or-no predictions.",
    ]
    return Section("classification", "How often is a yes or no right?", answer, blocks, answer)


def competing_section(context: Context) -> Section | None:
    if not (context.has("competing") and len(rows := context.first_gap("competing"))):
        return None
    other = context.study["outcome"]["competing"]
    answer = [
        f"The chance of a {other} is the chance of no {context.event}, times a second model's chance of a "
        f"{other} given that. "
        f"The two probabilities sum to at most {w.fixed(max(rows['largest_sum']))} on any test row."
    ]
    columns: Columns = {
        "Train": (str, "train"),
        "Model": (str, "model"),
        f"{other.title()}s": (w.count, "events"),
        "AUC": (w.fixed, "auc"),
    }
    columns |= {"Predicted": (w.percent, "predicted"), "Observed": (w.percent, "observed")}
    return Section(
        "competing",
        f"How well is a {other} predicted?",
        answer,
        [Table.of("competing", f"The competing exit{context.at_gap}", rows, columns)],
    )
