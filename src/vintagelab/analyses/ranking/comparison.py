"""Ranks models over many periods, with the tests that the literature reports beside our own."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import polars as pl

from vintagelab.analyses.ranking import long_table, schemas
from vintagelab.analyses.ranking.leads import LeadTester
from vintagelab.analyses.ranking.matrix import Matrix, matrices
from vintagelab.metrics import METRICS
from vintagelab.stats import significance
from vintagelab.stats.ranking import friedman_tests, rank_difference_tests

Rows = list[dict[str, Any]]


@dataclass(frozen=True)
class Comparison:
    """The tables of the same names that a study gives."""

    ranks: pl.DataFrame
    rank_counts: pl.DataFrame
    omnibus: pl.DataFrame
    pairs: pl.DataFrame


def compare(aucs: pl.DataFrame, test_share: float | None = None, seed: int = 1) -> Comparison:
    """Compare the models in a long table of `train, period, model, auc`, within each `gap`.

    `test_share` marks the rows as overlapping random splits, and `seed` seeds the permutation test.
    """
    aucs = long_table.with_gaps(long_table.checked(aucs, test_share))
    found = matrices(aucs.with_columns(value="auc"), METRICS["auc"])
    testers = [LeadTester(matrix, test_share) for matrix in found]
    return compare_matrices([tester.matrix for tester in testers], testers, seed, aucs.schema["gap"])


def compare_matrices(
    ranked: list[Matrix], aucs: list[LeadTester], seed: int, gap_type: Any = pl.Int64
) -> Comparison:
    """`ranked` holds the metric that ranks, at each gap. The pairs are always compared by AUC."""
    mean_aucs = {
        (tester.matrix.gap, model): tester.matrix.of(model).mean()
        for tester in aucs
        for model in tester.matrix.models
    }
    ranks = [row | {"mean_auc": mean_aucs.get((row["gap"], row["model"]))} for row in rank_rows(ranked)]
    omnibus = [
        {"gap": matrix.gap} | test
        for matrix in ranked
        if len(matrix.models) > 1
        for test in friedman_tests(matrix.ranks)
    ]
    found = {
        "ranks": ranks,
        "rank_counts": _rank_counts(ranked),
        "omnibus": omnibus,
        "pairs": [pair for tester in aucs for pair in _pairs(tester, seed)],
    }
    types = {name: schemas.TABLES[name].columns | {"gap": gap_type} for name in found}
    return Comparison(**{name: pl.DataFrame(rows, schema=types[name]) for name, rows in found.items()})


def rank_rows(every: Iterable[Matrix]) -> Rows:
    return [
        {
            "gap": matrix.gap,
            "model": model,
            "metric": matrix.metric.name,
            "mean_rank": rank,
            "mean_value": matrix.of(model).mean(),
            "periods": len(matrix.blocks),
            "fits": len(matrix.trains),
        }
        for matrix in every
        for model, rank in zip(matrix.models, matrix.ranks.mean(axis=0), strict=True)
    ]


def _rank_counts(ranked: list[Matrix]) -> Rows:
    return [
        {"gap": matrix.gap, "model": model, "rank": rank, "periods": count}
        for matrix in ranked
        for model, ranks in zip(matrix.models, matrix.ranks.T, strict=True)
        for rank, count in zip(*np.unique(ranks, return_counts=True), strict=True)
    ]


def _pairs(tester: LeadTester, seed: int) -> Rows:
    matrix = tester.matrix
    if not (names := list(combinations(matrix.models, 2))):
        return []
    differences = np.array([matrix.lead(*pair) for pair in names])
    flipped = significance.sign_flip_test(differences, seed)
    mean_rank = dict(zip(matrix.models, matrix.ranks.mean(axis=0), strict=True))
    pairs = []
    for (first, second), each, p_permutation in zip(names, differences, flipped, strict=True):
        lead = tester.test(first, second)
        is_by_periods = lead.method in ("cosine t", "corrected t")
        pairs.append(
            {
                "gap": matrix.gap,
                "model_a": first,
                "model_b": second,
                "auc_difference": lead.estimate.mean,
                "low": lead.estimate.low,
                "high": lead.estimate.high,
                "p_permutation": p_permutation,
                "p_robust": lead.estimate.p,
                "p_delong": None if is_by_periods else lead.fits_fixed.p,
                **rank_difference_tests(mean_rank[first] - mean_rank[second], *matrix.values.shape),
                "wins": int((each > 0).sum()),
                "losses": int((each < 0).sum()),
                "method": lead.method,
            }
        )
    for test in ("p_robust", "p_delong"):
        for pair, adjusted in zip(pairs, significance.holm([pair[test] for pair in pairs]), strict=True):
            pair[f"{test}_holm"] = adjusted
    return pairs
