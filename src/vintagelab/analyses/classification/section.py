"""How often a yes or no is right."""

from vintagelab.report import wording as w
from vintagelab.report.context import Context
from vintagelab.report.parts import Block, Columns, Finding, Section, Table


def confusion_columns(*headings: str) -> dict[str, tuple]:
    names = ("true_positives", "false_negatives", "false_positives", "true_negatives")
    return {heading: (w.count, name) for heading, name in zip(headings, names, strict=True)}


def totals_note(context: Context) -> str:
    return f"Totals over the {context.period}s that every model has." + (
        "" if context.is_walk_forward else " A loan counts once for each split that holds it out."
    )


def section(context: Context) -> Section | None:
    context = context.led_by("classification_totals")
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
    columns |= {"Recall": (w.percent, "recall"), "F1": (w.fixed, "f1")} | confusion_columns(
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
            totals_note(context),
        ),
        "Where events are rare, flagging nobody already gives a high accuracy. AUC here always comes from "
        "the scores, never from the yes-or-no predictions.",
    ]
    return Section(
        "classification",
        "How often is a yes or no right?",
        answer,
        blocks,
        [Finding("How often is a yes or no right?", "fact", "", "", text) for text in (answer)],
    )
