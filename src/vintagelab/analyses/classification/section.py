"""How often a yes or no is right."""

import polars as pl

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


_TITLE = "How often is a yes or no right?"
_COLUMNS: Columns = {
    "Model": (str, "model"),
    "Accuracy": (w.percent, "accuracy"),
    "Precision": (w.percent, "precision"),
    "Recall": (w.percent, "recall"),
    "F1": (w.fixed, "f1"),
    **confusion_columns("Caught", "Missed", "False alarms", "Rightly passed"),
}


def section(context: Context) -> Section | None:
    context = context.led_by("classification_totals")
    if not context.has("classification_totals"):
        return None
    if not len(totals := context.first_gap("classification_totals").drop_nulls("recall")):
        return None
    totals = totals.sort("f1", descending=True, maintain_order=True)
    finding = _finding(context, totals)
    title = f"Classification and confusion matrix{context.at_gap}"
    blocks: list[Block] = [
        Table.of("classification", title, totals, _COLUMNS, totals_note(context)),
        "Where events are rare, flagging nobody already gives a high accuracy. The differences between "
        "models are not tested here.",
    ]
    return Section("classification", _TITLE, [finding.text], blocks, [finding])


def _finding(context: Context, totals: pl.DataFrame) -> Finding:
    best = totals.row(0, named=True)
    name = context.name(best["model"])
    which = "the highest F1," if len(totals) > 1 else "an F1 of"
    catches = f"catches {w.percent(best['recall'])} of {context.event}s"
    text = f"At its training threshold, {name} has {which} {w.fixed(best['f1'])}: it {catches}"
    if best["precision"] is not None:
        text += f", and {w.percent(best['precision'])} of those that it flags are right"
    return Finding(_TITLE, "fact", f"F1 {w.fixed(best['f1'])}", w.sentence(f"{name} {catches}"), f"{text}.")
