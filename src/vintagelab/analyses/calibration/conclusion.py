"""Turns the tallies into tables and verdicts."""

import polars as pl

from vintagelab.analyses.auc_changes import judge_changes
from vintagelab.analyses.calibration import grades, levels, sentences
from vintagelab.analyses.calibration.periods import period_table
from vintagelab.analyses.calibration.runs import find_runs
from vintagelab.analyses.calibration.schemas import TABLES
from vintagelab.analyses.calibration.settings import Calibration
from vintagelab.analyses.evidence import Evidence
from vintagelab.analyses.spans import at_shortest_gap
from vintagelab.analyses.tallies import published
from vintagelab.notes import Note, notes_table
from vintagelab.report import wording as w
from vintagelab.tables import Tables
from vintagelab.verdicts import verdicts_table


def conclude(evidence: Evidence) -> Tables:
    study = evidence.study
    limits = study.settings(Calibration)
    # Holdout splits overlap, so only the first is pooled.
    is_separate = pl.lit(True) if study.walk_forward else pl.col("train") == 1
    measured = {
        name: rows.sort("train", "gap", "period", maintain_order=True)
        for name, rows in evidence.tables.items()
    }
    found = {}
    if "grades" in measured:
        graded = measured["grades"]
        found["calibration_grades"] = grades.by_period(graded, study)
        if len(separate := graded.filter(is_separate)):
            periods = found["calibration_grades"].filter(is_separate)
            found["calibration_pooled"] = grades.over_periods(separate, periods, study, evidence.census)
    found["calibration"] = period_table(measured["levels"], found.get("calibration_grades"), limits)
    tallies = measured["levels"].filter(is_separate)
    if len(predicted := tallies.filter(pl.col("expected").is_not_nan()).drop("auc_clusters", strict=False)):
        spans = levels.judge_spans(predicted, limits)
        found["calibration_alerts"], runs = find_runs(predicted, spans, limits)
        found["calibration_spans"] = pl.concat([spans, runs], how="diagonal_relaxed")
        found["calibration_bias"] = levels.judge_bias(predicted, study)
    if len(later := tallies.filter("is_later", pl.col("auc_sum").is_not_nan())):
        found["calibration_auc"] = judge_changes(later, limits.auc_matters, either_way=False)
    verdicts = verdicts_table(sentences.verdicts(found, study))
    tables = {name: published(rows, TABLES[name]) for name, rows in found.items()}
    return tables | {"verdicts": verdicts, "notes": notes_table(_notes(tallies, limits))}


def _notes(tallies: pl.DataFrame, limits: Calibration) -> list[Note]:
    if not limits.exposure:
        return []
    rows = at_shortest_gap(tallies).unique("period")["without_exposure"].sum()
    text = (
        f"'{limits.exposure}' is missing or negative in {w.plural(round(rows), 'test row')}. "
        "They count in every test, but add nothing to the rates by exposure."
    )
    return [Note("exposure", text)] if rows else []
