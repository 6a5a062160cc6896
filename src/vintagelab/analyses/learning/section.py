"""How much data each model needs."""

from typing import Any

import polars as pl

from vintagelab.report import wording as w
from vintagelab.report.context import Context
from vintagelab.report.parts import Block, Figure, Finding, Section, Table


def _crossing(row: dict[str, Any]) -> str:
    high = w.significant(row["size_high"]) if row["size_high"] else "beyond the largest size"
    return (
        f"{row['model']} at about {w.significant(row['size'])} (95% interval "
        f"{w.significant(row['size_low'])} to {high})"
    )


def _answer(context: Context, curve: pl.DataFrame, verdicts: pl.DataFrame) -> list[str]:
    benchmark, unit = verdicts["benchmark"][0], context.rows_are
    best = (
        curve.filter(pl.col("size") == pl.max("size"))
        .sort("auc", descending=True, maintain_order=True)
        .row(0, named=True)
    )
    said = [
        f"With {best['size']:,} training {unit}, {best['model']} has the highest AUC, "
        f"{w.fixed(best['auc'])}{w.interval(best['auc_low'], best['auc_high'])}."
    ]
    if len(overtaking := verdicts.filter(verdict="overtakes")):
        said.append(
            f"Counting training {unit}, {benchmark} is overtaken by "
            f"{w.listing(map(_crossing, overtaking.iter_rows(named=True)))}."
        )
    if len(ahead := verdicts.filter(verdict="always ahead")):
        said.append(
            f"Ahead of {benchmark} from the smallest size on, and significantly so at the largest: "
            f"{w.listing(ahead['model'])}."
        )
    for verdict, state in (
        ("level", f"not to be told apart from {benchmark}"),
        ("behind", f"significantly behind {benchmark}"),
    ):
        if len(models := verdicts.filter(verdict=verdict)["model"]):
            said.append(f"Never overtaking for good, and at the largest size {state}: {w.listing(models)}.")
    flat = [
        f"{model} from {size:,}" for model, size in verdicts.select("model", "flat_from").drop_nulls().rows()
    ]
    rising = verdicts.filter(pl.col("flat_from").is_null())["model"]
    clauses = ([f"the curve flattens for {w.listing(flat)}"] if flat else []) + (
        [f"it has not flattened for {w.listing(rising)}"] if len(rising) else []
    )
    within = context.study["learning_curve"]["flat_within"]
    return [
        *said,
        f"To within {within:g} of the final AUC, "
        f"{'; '.join(clauses) if flat else 'no curve has flattened before the largest size'}.",
    ]


def section(context: Context) -> Section | None:
    if not context.has("learning_curve"):
        return None
    curve, verdicts = context.tables["learning_curve"], context.tables["overtaking"]
    answer = _answer(context, curve, verdicts)
    blocks: list[Block] = [
        Figure(
            name,
            "lines",
            curve.select(x=size, y="auc", low="auc_low", high="auc_high", series="model"),
            f"AUC against training {unit}",
            f"Look for where lines cross and where they level off. {caption}",
            context.series("AUC", x_label=f"Training {unit}", x_scale="log", height=3.8),
            may_lead=size == "size",
        )
        for name, size, unit, caption in (
            (
                "learning_curve",
                "size",
                context.rows_are,
                "Bands are 95% intervals over both the test loans and the repeated samples.",
            ),
            (
                "learning_curve_events",
                "events",
                "events",
                "Where events are rare, their number carries over to another book better than the number "
                "of loans.",
            ),
        )
    ]
    blocks += [
        *context.notes("learning curve"),
        Table.of(
            "overtaking",
            f"Each model against {verdicts['benchmark'][0]}",
            verdicts,
            {
                "Model": (str, "model"),
                "Lead at the largest size (interval)": (w.with_span, "auc_difference", "low", "high"),
                "Verdict": (str, "verdict"),
                "Ahead from": (w.significant, "size"),
                "Flat from": (w.count, "flat_from"),
            },
            "The 95% interval is widened for the number of challengers (Bonferroni).",
        ),
        Table.of(
            "learning_curve",
            "AUC by training size",
            curve,
            {
                "Size": (w.count, "size"),
                "Events": (w.count, "events"),
                "Model": (str, "model"),
                "AUC": (w.fixed, "auc"),
                "95% interval": (w.span, "auc_low", "auc_high"),
            },
        ),
    ]
    return Section(
        "learning",
        "How much data does each model need?",
        answer,
        blocks,
        [Finding("How much data does each model need?", "fact", "", "", text) for text in (answer)],
    )
