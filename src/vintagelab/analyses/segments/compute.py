"""Results for each part of the book.

An event is compared only with non-events of its own segment, test year and fit. The pooled AUC is the
mean of those comparisons, so a segment with a few events in every year still gets an interval.
"""

from collections.abc import Collection

import numpy as np
import polars as pl
from scipy.special import ndtri

from vintagelab.analyses.cell import Cell
from vintagelab.analyses.evidence import Evidence
from vintagelab.analyses.scored import Scored
from vintagelab.analyses.segments.settings import Segments
from vintagelab.designs.plan import MIN_EVENTS_FOR_INTERVAL
from vintagelab.models.encoding import MISSING
from vintagelab.stats.auc import Z95, placements
from vintagelab.tables import Tables, table

MIN_SEGMENT_ROWS = 20
"""Smaller segments are not shown, since a report must not describe single loans."""
WHOLE_BOOK = "(all)"


def tally_segments(test: Scored, columns: Collection[str], probabilities: Collection[str]) -> pl.DataFrame:
    """Sums that `pool_segments` can add up across test years."""
    rows = []
    for column in columns:
        levels = (
            test.column(column).cast(pl.String).str.replace(r"\.0$", "").fill_null(MISSING).to_frame("level")
        )
        members = levels.with_row_index().group_by("level").agg("index").sort("level")
        for level, at in [
            (WHOLE_BOOK, np.arange(len(levels))),
            *((level, np.array(at)) for level, at in members.iter_rows()),
        ]:
            outcome, groups = test.outcome[at], np.unique(test.groups[at], return_inverse=True)[1]
            for model, score in test.scores.items():
                row = {
                    "column": column,
                    "level": level,
                    "model": model,
                    "loans": len(at),
                    "events": int(outcome.sum()),
                }
                row["expected"] = score[at].sum() if model in probabilities else np.nan
                rows.append(row | _placement_sums(outcome, score[at], groups))
    return table(rows)


def _placement_sums(outcome: np.ndarray, score: np.ndarray, groups: np.ndarray) -> dict[str, float]:
    names = ("n", "s", "ss", "sn", "nn", "event_loans", "good_variance")
    if outcome.min() == outcome.max():
        return dict.fromkeys(names, 0.0)
    shares, goods = placements(outcome, score), len(outcome) - outcome.sum()
    s, n = np.bincount(groups, shares * outcome), np.bincount(groups, outcome)
    good = np.bincount(groups, (shares - s.sum() / n.sum()) * (1 - outcome)) * n.sum() / goods
    sums = (
        n.sum(),
        s.sum(),
        (s * s).sum(),
        (s * n).sum(),
        (n * n).sum(),
        np.count_nonzero(n),
        (good * good).sum(),
    )
    return dict(zip(names, map(float, sums), strict=True))


def pool_segments(tallies: pl.DataFrame) -> pl.DataFrame:
    """`is_weak` marks an AUC below the whole book's, allowing for the number of segments looked at."""
    keys = ("gap", "column", "level", "model")
    sums = (
        tallies.drop("train")
        .group_by(keys, maintain_order=True)
        .agg(pl.selectors.numeric().exclude(*keys).sum())
    )
    auc, loans = pl.col("s") / pl.col("n"), pl.col("event_loans")
    spread = (pl.col("ss") - 2 * auc * pl.col("sn") + auc**2 * pl.col("nn")).clip(0) * loans / (loans - 1)
    error = pl.when(loans >= MIN_EVENTS_FOR_INTERVAL).then(
        (spread + pl.col("good_variance")).sqrt() / pl.col("n")
    )
    pooled = (
        sums.filter(pl.col("loans") >= MIN_SEGMENT_ROWS).with_columns(auc=auc, error=error).fill_nan(None)
    )
    overall = pl.col("auc").filter(pl.col("level") == WHOLE_BOOK).first().over("gap", "column", "model")
    looks = (
        pooled.filter(pl.col("level") != WHOLE_BOOK)
        .drop_nulls("error")
        .n_unique(["column", "level", "model"])
    )
    return pooled.select(
        *keys,
        "loans",
        "events",
        "auc",
        auc_low=(pl.col("auc") - Z95 * pl.col("error")).clip(0, 1),
        auc_high=(pl.col("auc") + Z95 * pl.col("error")).clip(0, 1),
        predicted=pl.when(pl.col("expected") > 0).then(pl.col("expected") / pl.col("loans")),
        observed=pl.col("events") / pl.col("loans"),
        is_weak=(pl.col("auc") - ndtri(0.025 / max(looks, 1)) * pl.col("error") < overall).fill_null(False),
    )


def measure(cell: Cell) -> Tables:
    test = cell.test.labelled
    # Holdout splits overlap, so pooling them would count a loan several times.
    if not len(test.rows) or cell.split.repeat not in (None, 1):
        return {}
    return cell.label({"tallies": tally_segments(test, cell.study.settings(Segments).by, cell.probabilities)})


def conclude(evidence: Evidence) -> Tables:
    return {"segments": pool_segments(evidence.tables["tallies"])}
