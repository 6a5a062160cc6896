"""Whether a model fails in one part of the book."""

import polars as pl

from vintagelab.analyses.claims import Row
from vintagelab.analyses.segments.schemas import PLACE
from vintagelab.analyses.segments.settings import WHOLE_BOOK, Segments
from vintagelab.analyses.standing import (
    Standing,
    against_its_level,
    largest_misses,
    ratio_span,
    standing,
    wrong_parts,
)
from vintagelab.report import wording as w
from vintagelab.report.context import Context
from vintagelab.report.parts import Block, Columns, Figure, Finding, Section, Table

_MOST_LEVELS = 12
_METHOD = (
    "Each loan is compared only with others of its segment, so splitting by a strong risk driver lowers AUC "
    "in every segment. The implied AUC allows for that: it is what the segment would show if its PDs were "
    "right but for their level."
)


def section(context: Context) -> Section | None:
    if not context.has("segments"):
        return None
    context = context.led_by("segments")
    segments = context.first_gap("segments").with_columns(place=PLACE)
    parts = segments.filter(pl.col("level") != WHOLE_BOOK)
    weak = standing(context, "segment_weak")
    off = standing(context, "segment_off")
    findings = [_ranking(context, parts, weak)] if weak else []
    findings += [_level(context, parts, off)] if off else []
    troubled = [found.model for found in (weak, off) if found and found.status == "problem"]
    model = troubled[0] if troubled else context.lead_model(segments["model"])
    answer = [finding.text for finding in findings] or _lowest_auc(context, parts.filter(model=model))
    pooling = (
        "Test years are pooled." if context.is_walk_forward else "These figures are for the first split."
    )
    blocks: list[Block] = [f"{_METHOD} {pooling}"] if findings else [pooling]
    for number, part in enumerate(segments.partition_by("column", maintain_order=True), 1):
        blocks += _blocks(context, f"segments_{number}", part, model)
    return Section("segments", "Does it hold in every part of the book?", answer, blocks, findings)


def _named(parts: pl.DataFrame, found: Standing) -> tuple[pl.DataFrame, pl.DataFrame]:
    """All of the model's segments, and those that give it its standing."""
    own = parts.filter(model=found.model)
    return own, own.filter(pl.col("place").is_in([row.other for row in found.rows]))


def _aucs(row: Row) -> str:
    return f"{row['place']} (AUC {w.fixed(row['auc'])} against {w.fixed(row['auc_implied'])} implied)"


def _ranking(context: Context, parts: pl.DataFrame, found: Standing) -> Finding:
    own, named = _named(parts, found)
    name = context.name(found.model)
    size = f"{context.settings('segments', Segments).auc_matters:g}"
    ranked = named if found.status == "problem" else own.drop_nulls("weak_p")
    worst = [_aucs(row) for row in ranked.sort("shortfall", descending=True, maintain_order=True).to_dicts()]
    fact = [f"The furthest below is {worst[0]}."] if worst and ranked["shortfall"].gt(0).any() else []
    if found.status == "problem":
        short = f"Yes: {len(named)} of {len(own)}"
        text = [f"{name} ranks worse than its own PDs imply within {w.listing(worst, most=4)}.", *found.also]
    elif found.status == "open":
        short = f"Cannot tell for {len(named)} of {len(own)}"
        text = [
            f"{name} is not shown to rank any segment worse than its PDs imply, but a shortfall of {size} "
            f"in AUC cannot be ruled out in {len(named)} of {w.plural(len(own), 'segment')}.",
            *fact,
        ]
    else:
        short = f"Not by {size} in AUC"
        text = [f"In no segment is {name} as much as {size} below the AUC that its own PDs imply.", *fact]
    figure = f"{name}: {worst[0] if worst else 'no segment could be tested'}"
    return Finding("Is any segment ranked badly?", found.status, short, figure, w.sentence(" ".join(text)))


def _level(context: Context, parts: pl.DataFrame, found: Standing) -> Finding:
    own, named = _named(parts, found)
    name = context.name(found.model)
    factor = f"a factor of {context.settings('segments', Segments).level_matters:g}"
    named = named.sort("p_value", nulls_last=True, maintain_order=True)
    if found.status == "problem":
        short = f"Yes: {len(named)} of {len(own)}"
        claim = f"Even with its PDs moved to the book's observed level, {name} has {wrong_parts(named)}."
    elif found.status == "open":
        short = f"Cannot tell for {len(named)} of {len(own)}"
        claim = (
            f"No segment's level is shown to be off relative to the book for {name}, but {factor} cannot be "
            f"ruled out in {len(named)} of {w.plural(len(own), 'segment')}."
        )
    else:
        short = f"Not by {factor}"
        claim = f"For {name}, every segment's level is right relative to the book, to within {factor}."
    misses = own.select("place", "events", expected=pl.col("loans") * pl.col("predicted"))
    text = " ".join([claim, *found.also, *largest_misses(misses)])
    worst = named.row(0, named=True)
    figure = f"{name}: {worst['place']} {against_its_level(worst)}"
    return Finding("Is any segment's level off?", found.status, short, figure, text)


def _lowest_auc(context: Context, parts: pl.DataFrame) -> list[str]:
    return [
        f"The lowest AUC of {context.name(row['model'])} is {w.fixed(row['auc'])}, within {row['place']}."
        for row in parts.drop_nulls("auc_low").sort("auc", maintain_order=True).head(1).to_dicts()
    ]


def _blocks(context: Context, name: str, segments: pl.DataFrame, model: str) -> list[Block]:
    is_flagged = pl.col("weak_answer").eq_missing("yes") | pl.col("answer").eq_missing("yes")
    own = (
        segments.filter(model=model)
        .sort(is_flagged | (pl.col("level") == WHOLE_BOOK), "loans", descending=True, maintain_order=True)
        .head(_MOST_LEVELS + 1)
        .sort("loans", descending=True, maintain_order=True)
    )
    shown = own.select("level").join(segments, on="level", maintain_order="left_right").drop_nulls("auc")
    title = f"by {segments['column'][0]}{context.at_gap}"
    figure = Figure(
        name,
        "intervals",
        shown.select(x="auc", y="level", low="auc_low", high="auc_high", series="model", panel="model"),
        f"AUC {title}",
        "The largest segments, and any with a problem. Each 95% interval is for that AUC alone; under ten "
        "events there is none.",
        {"colours": context.colours, "x_label": "AUC", "rule": 0.5},
    )
    columns: Columns = {
        "Segment": (str, "level"),
        context.rows_are.title(): (w.count, "loans"),
        f"{context.event.title()}s": (w.count, "events"),
        "AUC": (w.fixed, "auc"),
        "Implied": (w.fixed, "auc_implied"),
        "Weak": (w.ANSWERS.get, "weak_answer"),
        "PD": (w.percent, "predicted"),
        "Observed": (w.percent, "observed"),
        "Relative miss": (ratio_span, "ratio_low", "ratio", "ratio_high"),
        "Off": (lambda _, answer: w.ANSWERS[answer], "p_value", "answer"),
    }
    caption = "tables/segments.csv has every model and segment."
    table = Table.of(name, w.sentence(f"{context.name(model)} {title}"), own, columns, caption)
    return [figure, table] if len(shown) else [table]
