"""How much data each model needs."""

import polars as pl

from vintagelab.analyses.ranking.findings import auc_matters
from vintagelab.report import wording as w
from vintagelab.report.context import Context
from vintagelab.report.parts import Block, Columns, Figure, Finding, Section, Table

_TITLE = "How much data does each model need?"
_CURVE_COLUMNS: Columns = {
    "Size": (w.count, "size"),
    "Events": (w.count, "events"),
    "Model": (str, "model"),
    "AUC": (w.fixed, "auc"),
    "95% interval": (w.span, "auc_low", "auc_high"),
}


def section(context: Context) -> Section | None:
    if not context.has("learning_curve"):
        return None
    curve = context.tables["learning_curve"]
    finding = _finding(context, curve)
    answer = [finding.text, *_crossings(context), *_flattening(context)]
    blocks: list[Block] = [
        *_figures(context, curve),
        *context.notes("learning curve"),
        *_overtaking(context),
        *_matching(context),
        Table.of("learning_curve", "AUC by training size", curve, _CURVE_COLUMNS),
    ]
    return Section("learning", _TITLE, answer, blocks, [finding])


def _finding(context: Context, curve: pl.DataFrame) -> Finding:
    largest = curve.filter(pl.col("size") == pl.max("size")).sort("auc", descending=True, maintain_order=True)
    best = largest.row(0, named=True)
    name = context.name(best["model"])
    figure = f"AUC {w.fixed(best['auc'])} for {name} with {best['size']:,} {context.rows_are}"
    which = "the highest AUC," if len(largest) > 1 else "an AUC of"
    said = [f"With {best['size']:,} training {context.rows_are}, {name} has {which} {w.fixed(best['auc'])}."]
    if not (verdicts := context.verdicts("overtakes")):
        return Finding(_TITLE, "fact", f"AUC {w.fixed(best['auc'])}", figure, said[0])
    benchmark = context.name(str(verdicts[0].other))
    ahead, not_ahead, unknown = (
        [context.name(verdict.subject) for verdict in verdicts if verdict.answer == answer]
        for answer in w.ANSWERS
    )
    if ahead:
        said.append(f"At that size {benchmark} is beaten by {w.listing(ahead)}.")
    if not_ahead:
        said.append(
            f"A lead of {auc_matters(context):g} over {benchmark} is ruled out for {w.listing(not_ahead)}."
        )
    if unknown:
        said.append(f"The data cannot tell whether {w.listing(unknown, 'or')} overtakes {benchmark}.")
    question = f"Does any model overtake {benchmark}?"
    if ahead:
        return Finding(question, "clear", "Yes", figure, " ".join(said))
    return Finding(
        question, "open" if unknown else "clear", "Cannot tell" if unknown else "No", figure, " ".join(said)
    )


def _crossings(context: Context) -> list[str]:
    shown = [verdict.subject for verdict in context.verdicts("overtakes") if verdict.answer == "yes"]
    places = []
    for row in (
        context.tables["overtaking"].filter(pl.col("model").is_in(shown), verdict="overtakes").to_dicts()
    ):
        high = w.significant(row["size_high"]) if row["size_high"] else "beyond the largest size"
        reach = f"95% interval {w.significant(row['size_low'] or row['largest'])} to {high}"
        places.append(f"{context.name(row['model'])} at about {w.significant(row['size'])} ({reach})")
    if not places:
        return []
    benchmark = context.name(context.tables["overtaking"]["benchmark"][0])
    return [f"Counting training {context.rows_are}, {benchmark} is overtaken by {w.listing(places)}."]


def _flattening(context: Context) -> list[str]:
    """An existing score learns nothing, so its line is flat whatever the data."""
    learners = [name for name, spec in context.study["models"].items() if not spec.get("column")]
    if not len(curves := context.tables["overtaking"].filter(pl.col("model").is_in(learners))):
        return []
    within = context.study["learning_curve"]["flat_within"]
    if not (flat := curves["model", "flat_from"].drop_nulls().rows()):
        return [f"No mean curve settles within {within:g} of its final AUC before the largest size."]
    places = w.listing(f"{context.name(model)} from {size:,}" for model, size in flat)
    return [f"The mean curve stays within {within:g} of its final AUC for {places}."]


def _figures(context: Context, curve: pl.DataFrame) -> list[Block]:
    def figure(name: str, size: str, unit: str, caption: str) -> Figure:
        return Figure(
            name,
            "lines",
            curve.select(x=size, y="auc", low="auc_low", high="auc_high", series="model"),
            f"AUC against training {unit}",
            f"Look for where lines cross and where they level off. {caption}",
            context.series("AUC", x_label=f"Training {unit}", x_scale="log", height=3.8),
            may_lead=size == "size",
        )

    bands = "Bands are 95% intervals over both the test loans and the repeated samples."
    events = (
        "Where events are rare, their number carries over to another book better than the number of loans."
    )
    return [
        figure("learning_curve", "size", context.rows_are, bands),
        figure("learning_curve_events", "events", "events", events),
    ]


def _overtaking(context: Context) -> list[Block]:
    if not (
        answers := {verdict.subject: w.ANSWERS[verdict.answer] for verdict in context.verdicts("overtakes")}
    ):
        return []
    rows = context.tables["overtaking"].filter(pl.col("model").is_in(answers))
    columns: Columns = {
        "Model": (str, "model"),
        "Overtakes?": (str, "answer"),
        "Lead at the largest size (interval)": (w.with_span, "auc_difference", "low", "high"),
        "Ahead from": (w.significant, "size"),
    }
    caption = "The interval allows for the test loans, the luck of a fit, and the number of challengers."
    rows = rows.with_columns(answer=pl.col("model").replace(answers))
    return [
        Table.of(
            "overtaking", f"Each model against {context.name(rows['benchmark'][0])}", rows, columns, caption
        )
    ]


def _matching(context: Context) -> list[Block]:
    if not context.has("matching"):
        return []
    sizes = context.tables["matching"]["size"].unique().sort()
    size = sizes[(len(sizes) - 1) // 2]
    rows = context.tables["matching"].filter(size=size)
    needs = pl.Series(
        [f"{bound} {w.significant(needed)}" for bound, needed in rows["bound", "rival_size"].rows()]
    )
    wide = rows.with_columns(needs=needs, rival="by " + pl.col("rival")).pivot(
        "rival", index="model", values="needs"
    )
    columns: Columns = {"To match": (str, "model")}
    columns |= {context.name(model): (str, f"by {model}") for model in wide["model"]}
    title = f"Training {context.rows_are} that each rival needs to match a model trained on {size:,}"
    caption = "Read from the mean curves, and not tested. tables/matching.csv has every size."
    return [Table.of("matching", title, wide, columns, caption)]
