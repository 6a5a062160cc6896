"""What a question's verdicts come to, for the one model that a section has room to speak of."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import polars as pl

from vintagelab.analyses.claims import Row, against_predicted, when
from vintagelab.report import wording as w
from vintagelab.report.context import Context
from vintagelab.report.parts import Columns, Finding, Table
from vintagelab.verdicts import Verdict

Status = Literal["problem", "open", "clear"]


class Standing(NamedTuple):
    model: str
    status: Status
    rows: list[Verdict]
    """That model's verdicts which give the status."""
    also: list[str]
    """A sentence on the other models that have a problem, if any does."""


class ModelFinding(NamedTuple):
    model: str
    finding: Finding


def standing(
    context: Context, question: str, decides: Callable[[Verdict], bool] = lambda verdict: True
) -> Standing | None:
    """The worst model's: any `yes` is a problem, and it is clear only if every row that `decides` is `no`."""
    verdicts = context.verdicts(question)
    deciding = [verdict for verdict in verdicts if decides(verdict)]
    found: dict[Status, list[Verdict]] = {
        "problem": [verdict for verdict in verdicts if verdict.answer == "yes"],
        "open": [verdict for verdict in deciding if verdict.answer == "undecided"],
        "clear": deciding,
    }
    for status, rows in found.items():
        if rows:
            models = pl.Series([row.subject for row in rows]).unique(maintain_order=True)
            model = context.lead_model(models)
            others = [context.name(other) for other in models if other != model and status == "problem"]
            also = [f"A problem is also shown for {w.listing(others, most=4)}."] if others else []
            return Standing(model, status, [row for row in rows if row.subject == model], also)
    return None


def span_rows(spans: pl.DataFrame) -> dict[tuple[str, str | None], Row]:
    """By a verdict's `subject` and `other`."""
    return {(row["model"], row["span"]): row for row in spans.iter_rows(named=True)}


def auc_change_finding(
    context: Context, question: str, table: str, title: str, answers: dict[str, str]
) -> ModelFinding | None:
    """For a table of `CHANGES`. A mean can hide a slow decline, so the latest year must be clear too."""
    if not context.has(table):
        return None
    spans = context.first_gap(table)
    is_latest = pl.col("span").str.head(4) == pl.col("last").max().over("model").str.head(4)
    ranked = spans.filter(pl.col("kind") != "whole", is_latest).sort("periods", maintain_order=True)
    deciding = span_rows(spans.filter(kind="whole")) | span_rows(ranked.unique("model", keep="last"))
    found = standing(context, question, lambda verdict: (verdict.subject, verdict.other) in deciding)
    if not found:
        return None
    rows = span_rows(spans)
    texts = {(verdict.subject, verdict.other): verdict.text for verdict in context.verdicts(question)}
    named = [rows[verdict.subject, verdict.other] for verdict in found.rows]
    widest = max(named, key=lambda row: (row["periods"], abs(row["change"])))
    whole = spans.filter(kind="whole", model=found.model)["span"][0]
    sentences = [texts[found.model, span] for span in dict.fromkeys([widest["span"], whole])]
    if found.status == "problem":
        sentences[1:1] = _other_spans(widest, [row for row in named if row is not widest])
    sentences += found.also
    figure = (
        f"{context.name(found.model)}: AUC {w.fixed(widest['auc'])} against {w.fixed(widest['auc_before'])}, "
        f"in {when(widest['span'])}"
    )
    return ModelFinding(
        found.model, Finding(title, found.status, answers[found.status], figure, " ".join(sentences))
    )


def _other_spans(widest: Row, rest: list[Row]) -> list[str]:
    """A year speaks for its periods."""
    years = {row["span"] for row in (widest, *rest) if row["kind"] == "year"}
    named = [row for row in rest if row["kind"] == "year" or row["span"][:4] not in years]
    if not named:
        return []
    worst = max(named, key=lambda row: abs(row["change"]))
    spans = w.listing(sorted(row["span"] for row in named), most=5)
    return [
        f"The same holds for {spans} alone, with a change of {w.signed(worst['change'])} in {worst['span']}."
    ]


def auc_change_table(context: Context, table: str, title: str, before: str, claim: str) -> Table:
    """Each model's whole span. One model alone also gets its years."""
    spans = context.first_gap(table)
    if spans["model"].n_unique() > 1:
        spans = spans.filter(kind="whole")
    elif "year" in spans["kind"]:
        spans = spans.filter(pl.col("kind") != "period")
    columns: Columns = {
        "Model": (context.name, "model"),
        "Span": (when, "span"),
        f"{context.event.title()}s": (w.count, "events"),
        before: (w.fixed, "auc_before"),
        "AUC": (w.fixed, "auc"),
        "Change (interval)": (w.with_span, "change", "change_low", "change_high"),
        claim: (w.ANSWERS.get, "answer"),
    }
    caption = f"The intervals allow for every model and span. tables/{table}.csv has them all."
    return Table.of(table, f"{title}{context.at_gap}", spans, columns, caption)


def wrong_parts(parts: pl.DataFrame) -> str:
    """Names each `place` in a book whose PDs are too low and too high, from `relative_levels.judge_parts`."""
    parts = parts.with_columns(at_level=pl.col("expected_at_level") / pl.col("loans"))
    sides = []
    for side, is_on_side in (("low", pl.col("ratio") > 1), ("high", pl.col("ratio") < 1)):
        names = [
            f"{row['place']} ({w.percent(row['observed'])} against {w.percent(row['at_level'])})"
            for row in parts.filter(is_on_side).iter_rows(named=True)
        ]
        sides += [f"too {side} a PD for {w.listing(names, most=6)}"] if names else []
    return ", and ".join(sides)


def against_its_level(part: dict[str, Any]) -> str:
    """The two rates that a verdict on a part compares. The part's own PD may be nowhere near either."""
    at_level = part["expected_at_level"]
    if at_level is None:
        return f"had {w.percent(part['observed'])}"
    return (
        f"had {w.percent(part['observed'])} against {w.percent(at_level / part['loans'])} at the book's level"
    )


def largest_misses(places: pl.DataFrame) -> list[str]:
    """A sentence on the `place` whose `events` are furthest each way from `expected`. It needs no test."""
    miss = (pl.col("events") - pl.col("expected")).round(6)
    misses = [
        f"the largest miss {side} the prediction is in {row['place']} "
        f"({against_predicted(row['events'], row['expected'])})"
        for side, size in (("above", miss), ("below", -miss))
        for row in places.filter(size >= 0.5).sort(-size, maintain_order=True).head(1).to_dicts()
    ]
    return [w.sentence(", and ".join(misses) + ".")] if misses else []


def ratio_span(low: float, ratio: float, high: float) -> str:
    return f"{w.two(ratio)} ({w.two(low)} to {w.two(high)})"
