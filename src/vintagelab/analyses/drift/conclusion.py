"""Judges whether the population moved, and whether the relationship changed."""

import polars as pl

from vintagelab.analyses.auc_changes import judge_changes
from vintagelab.analyses.drift import sentences
from vintagelab.analyses.drift.schemas import TABLES
from vintagelab.analyses.drift.settings import Drift
from vintagelab.analyses.drift.turnover import turnover
from vintagelab.analyses.evidence import Evidence
from vintagelab.analyses.spans import BOOK
from vintagelab.analyses.tallies import published
from vintagelab.stats.significance import holm
from vintagelab.tables import Tables
from vintagelab.verdicts import ALPHA, verdicts_table


def conclude(evidence: Evidence) -> Tables:
    measured = evidence.tables
    if "drift" not in measured:
        return {}
    limits = evidence.study.settings(Drift)
    found = turnover(measured)
    found["drift"] = _with_moves(measured["drift"], limits.psi_limit)
    found["drift_summary"] = _summarise_drift(found["drift"], limits.psi_limit)
    if "changes" in measured:
        found["attribution_spans"] = judge_changes(measured["changes"], limits.auc_matters, either_way=True)
    if "attribution" in measured:
        found["attribution"] = measured["attribution"]
        if "auc_change" in measured["attribution"].columns:
            found["attribution_summary"] = _summarise_parts(
                measured["attribution"], found.get("attribution_spans")
            )
    verdicts = verdicts_table(sentences.verdicts(found, evidence.study))
    return {name: published(rows, TABLES[name]) for name, rows in found.items()} | {"verdicts": verdicts}


def _with_moves(drift: pl.DataFrame, limit: float) -> pl.DataFrame:
    """Holm's correction covers every feature and period of a gap. A PSI within the limit has a p of 1."""
    corrected = pl.concat(
        gap.with_columns(p_value=pl.Series(holm(gap["p_same"].to_list()), dtype=pl.Float64))
        for gap in drift.with_row_index().partition_by("gap")
    ).sort("index")
    corrected = corrected.with_columns(p_value=pl.when(pl.col("psi") > limit).then("p_value").otherwise(1.0))
    return corrected.with_columns(moved=(pl.col("p_value") < ALPHA).fill_null(False))


def _summarise_drift(drift: pl.DataFrame, limit: float) -> pl.DataFrame:
    """Each feature over the periods of a gap, the most moved first."""
    answer = (
        pl.when(pl.col("moved").any())
        .then(pl.lit("yes"))
        .when(pl.max("psi_high") < limit)
        .then(pl.lit("no"))
        .otherwise(pl.lit("undecided"))
    )
    summary = drift.group_by("gap", "feature", "model", maintain_order=True).agg(
        pl.col("period", "psi", "p_value").sort_by("moved", "psi", "period").last(),
        median_psi=pl.median("psi"),
        max_psi=pl.max("psi"),
        periods_moved=pl.sum("moved"),
        periods=pl.len(),
        max_unseen_share=pl.max("unseen_share"),
        answer=answer,
    )
    return summary.sort("gap", "median_psi", descending=[False, True], maintain_order=True)


def _summarise_parts(attribution: pl.DataFrame, spans: pl.DataFrame | None) -> pl.DataFrame:
    """The change over all periods, and its split over those in which the cause can be told."""
    mature = attribution.drop_nulls("auc_change")
    told = mature.filter("can_tell").with_columns(auc_change_told="auc_change")
    parts = {"auc_change": mature, "auc_change_told": told, "population": told, "relationship": told}
    means = pl.concat(
        rows.group_by(BOOK, maintain_order=True).agg(
            part=pl.lit(part), periods=pl.len(), mean=pl.col(part).dot("events") / pl.sum("events")
        )
        for part, rows in parts.items()
    )
    means = means.with_row_index().sort(pl.min("index").over(BOOK), maintain_order=True)
    if spans is None:
        return means
    tests = spans.filter(kind="whole").select(
        *BOOK, part=pl.lit("relationship"), low="change_low", high="change_high", p="p_value"
    )
    return means.join(tests, on=[*BOOK, "part"], how="left", nulls_equal=True, maintain_order="left")
