"""Pools each segment's years, and judges its ranking and its level."""

from collections.abc import Iterator

import polars as pl

from vintagelab.analyses.claims import Row, between, relative_level
from vintagelab.analyses.evidence import Evidence
from vintagelab.analyses.grades import with_rare_pooled
from vintagelab.analyses.relative_levels import RATIOS, judge_parts
from vintagelab.analyses.segments.schemas import PLACE, SEGMENTS_TABLE
from vintagelab.analyses.segments.settings import MIN_SEGMENT_LOANS, Segments
from vintagelab.analyses.spans import BOOK, at_shortest_gap, with_answers
from vintagelab.analyses.tallies import DEFAULTERS, design_effect, pool, published
from vintagelab.designs.plan import MIN_EVENTS_FOR_INTERVAL
from vintagelab.designs.planners import resting_on_few_fits
from vintagelab.report import wording as w
from vintagelab.stats.auc import Z95
from vintagelab.stats.significance import Estimate, Spread
from vintagelab.study.event_name import event_name
from vintagelab.study.schema import Study
from vintagelab.tables import Tables
from vintagelab.verdicts import Verdict, verdicts_table

_SPLIT = (*BOOK, "column")
_HAS_EVENTS = pl.col("event_loans") >= MIN_EVENTS_FOR_INTERVAL


def conclude(evidence: Evidence) -> Tables:
    study = evidence.study
    limits = study.settings(Segments)
    tallies = evidence.tables["tallies"]
    named = with_rare_pooled(tallies.drop_nulls("column"), _SPLIT, "segment", MIN_SEGMENT_LOANS)
    lucky = resting_on_few_fits(study, evidence.census)
    parts = judge_parts(named, _SPLIT, "segment", limits.level_matters, lucky).with_columns(**RATIOS)
    parts = parts.hstack(_judge_ranking(parts, limits))
    books = pool(tallies.filter(pl.col("column").is_null()), [*BOOK, "segment"])
    columns = list(dict.fromkeys(limits.by))
    books = books.join(pl.DataFrame({"column": columns}), how="cross", maintain_order="left_right")
    segments = _with_rates(pl.concat([books, parts], how="diagonal_relaxed"))
    segments = segments.filter(pl.col("fewest_loans") >= MIN_SEGMENT_LOANS)
    column = pl.col("column").cast(pl.Enum(columns))
    segments = segments.sort("gap", column, pl.col("answer").is_not_null(), "level", maintain_order=True)
    verdicts = _verdicts(at_shortest_gap(segments).drop_nulls("weak_answer"), study)
    return {"segments": published(segments, SEGMENTS_TABLE), "verdicts": verdicts_table(verdicts)}


def _judge_ranking(parts: pl.DataFrame, limits: Segments) -> pl.DataFrame:
    """A segment whose loans all share one score has no ranking to judge."""
    noise = pl.col("shortfall_noise") * design_effect("shortfall", _SPLIT)
    estimates = parts.select(
        pl.col("shortfall") / pl.col("compared"),
        variance=pl.when(_HAS_EVENTS, noise > 0).then(noise / pl.col("compared") ** 2),
    ).fill_nan(None)
    tests = [
        Estimate(mean or 0.0, Spread(variance) if variance else None) for mean, variance in estimates.rows()
    ]
    judged = with_answers(parts.select("gap"), tests, limits.auc_matters, either_way=False)
    return judged.select(weak_answer="answer", weak_p="p_value", shortfall_low="low", shortfall_high="high")


def _with_rates(segments: pl.DataFrame) -> pl.DataFrame:
    auc = pl.col("auc_sum") / pl.col("compared")
    reach = pl.when(_HAS_EVENTS).then(Z95 * pl.col("auc_variance").sqrt() / pl.col("compared"))
    return segments.with_columns(
        level="segment",
        defaulters=DEFAULTERS,
        auc=auc,
        auc_low=(auc - reach).clip(0, 1),
        auc_high=(auc + reach).clip(0, 1),
        auc_implied=(auc + pl.col("shortfall") / pl.col("compared")).clip(0, 1),
        shortfall=pl.col("shortfall") / pl.col("compared"),
        predicted=pl.col("expected") / pl.col("loans"),
        observed=pl.col("events") / pl.col("loans"),
        is_weak=pl.col("weak_answer").eq_missing("yes"),
    ).fill_nan(None)


def _verdicts(segments: pl.DataFrame, study: Study) -> Iterator[Verdict]:
    rows = segments.with_columns(place=PLACE).to_dicts()
    for row in rows:
        text = _weak(row, study.name_of(row["model"]), row["place"], study)
        yield Verdict("segment_weak", row["model"], row["place"], row["weak_answer"], row["weak_p"], text)
    for row in rows:
        subject = f"the PD of {study.name_of(row['model'])} for {row['place']}"
        matters = study.settings(Segments).level_matters
        if said := relative_level(row, subject, "the book", event_name(study), matters):
            yield Verdict(
                "segment_off", row["model"], row["place"], row["answer"], row["p_value"], w.sentence(said)
            )


def _weak(row: Row, name: str, place: str, study: Study) -> str:
    if row["weak_p"] is None:
        return f"Too few {event_name(study)}s or distinct scores to judge how {name} ranks within {place}."
    fact = (
        f"AUC {w.fixed(row['auc'])} against {w.fixed(row['auc_implied'])}, a shortfall of "
        f"{w.fixed(row['shortfall'])}{between(row['shortfall_low'], row['shortfall_high'])}"
    )
    size = f"{study.settings(Segments).auc_matters:g}"
    if row["weak_answer"] == "yes":
        return f"Within {place}, {name} ranks worse than its own PDs imply: {fact}."
    if row["weak_answer"] == "no":
        return f"Within {place}, {name} is not as much as {size} below the AUC that its PDs imply: {fact}."
    return f"The data cannot tell whether, within {place}, {name} is {size} below what its PDs imply: {fact}."
