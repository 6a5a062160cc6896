"""Ranks the models over every period."""

import polars as pl

from vintagelab.analyses.evidence import Evidence
from vintagelab.analyses.ranking.caveats import level_caveats, period_caveats
from vintagelab.analyses.ranking.comparison import compare
from vintagelab.notes import notes_table
from vintagelab.tables import Tables


def conclude(evidence: Evidence) -> Tables:
    study = evidence.study
    aucs = evidence.tables["auc"].sort("gap", "train", "period", maintain_order=True)
    share = study.holdout.test_share if study.holdout else None
    found = {"auc": aucs} | vars(compare(aucs, share, study.seed, evidence.tables.get("variances")))
    notes = list(period_caveats(study, found))
    if len(shortest := found["ranks"].filter(pl.col("gap").eq_missing(pl.min("gap")))):
        notes += level_caveats(study, shortest.select("model", auc="mean_auc"))
    return found | {"notes": notes_table(notes)}
