"""Random splits that are stratified by outcome and never part a loan's rows."""

import numpy as np
import polars as pl

from vintagelab.cohorts.rows import IMMATURE, IS_LABELLED, columns_of, outcome_as_of
from vintagelab.designs.plan import Selection

_HOLDOUT, _SAMPLE, _FIFTH, _THINNING = range(1, 5)
"""Separate random streams."""


def as_known(rows: pl.LazyFrame, selection: Selection) -> pl.LazyFrame:
    """The rows of a selection's years that it can use, with their labels as they stood at its date."""
    wanted = IS_LABELLED
    if selection.with_immature:
        wanted |= pl.col("excluded").eq_missing(IMMATURE)
    if selection.as_of is not None:
        wanted &= pl.col("known") <= selection.as_of
    is_labelled = pl.col("competing").is_not_null()
    competing = pl.when(is_labelled).then(outcome_as_of(selection.as_of, "competing"))
    return rows.filter(wanted).with_columns(outcome_as_of(selection.as_of), competing)


def divide(rows: pl.DataFrame, selection: Selection, features: list[str], seed: int) -> pl.DataFrame:
    """The random part of these rows that the selection names."""
    if held := selection.held_out:
        place = _places(rows, features, [seed, _HOLDOUT, held.repeat])
        rows = rows.filter((place < held.share) == held.is_test)
    if (sample := selection.sample) and sample.size < len(rows):
        place = _places(rows, features, [seed, _SAMPLE, sample.repeat])
        rows = rows.filter(place <= np.sort(place)[sample.size - 1])
    if fifth := selection.fifth:
        part = np.ceil(5 * _places(rows, features, [seed, _FIFTH]))
        rows = rows.filter((part == fifth.repeat) == fifth.is_alone)
    if selection.most_non_events:
        rows = _thinned(rows, selection.most_non_events, [seed, _THINNING])
    return rows


def _thinned(rows: pl.DataFrame, most: int, seed: list[int]) -> pl.DataFrame:
    is_event = pl.col("outcome") == 1
    share = min(1.0, most / max(rows.select((~is_event).sum()).item(), 1))
    is_drawn = pl.Series(np.random.default_rng(seed).random(len(rows)) < share)
    kept = rows.filter(is_event | is_drawn)
    return kept.with_columns(pl.col("weight") / pl.when(is_event).then(1).otherwise(share))


def groups_of(rows: pl.DataFrame, features: list[str]) -> np.ndarray:
    """A number for each row, shared by rows of one loan, or by rows that are copies of each other."""
    keys = rows["loan_id"].hash()
    if keys.n_unique() == len(rows):
        keys = rows["fingerprint"]
        if keys.n_unique() == len(rows) or not features_identify_rows(rows, features):
            return np.arange(len(rows))
    return number_groups(keys)


def number_groups(keys: pl.Series) -> np.ndarray:
    """Numbers the keys from 0, in order of appearance."""
    first_rows = (
        keys.to_frame("key").with_row_index().select(pl.min("index").over("key")).to_series().to_numpy()
    )
    is_first = first_rows == np.arange(len(keys))
    return (np.cumsum(is_first) - 1)[first_rows]


def features_identify_rows(rows: pl.DataFrame, features: list[str]) -> bool:
    """Whether two rows with the same features are very unlikely to be so by chance."""
    sample = columns_of(rows, features).gather_every(len(rows) // 5_000 + 1)
    matches = sample.select((pl.all().unique_counts() / len(sample)).pow(2).sum())
    return bool(matches.to_numpy().prod() * len(rows) < 0.005)


def _ranks_in_strata(
    outcome: np.ndarray, groups: np.ndarray, seed: list[int] | int
) -> tuple[np.ndarray, np.ndarray]:
    """For each row, its group's rank in a shuffle of its stratum, and the size of that stratum."""
    groups = np.unique(groups, return_inverse=True)[1]
    has_event = np.bincount(groups, outcome) > 0
    rng = np.random.default_rng(seed)
    ranks = np.empty(len(has_event), int)
    sizes = np.empty(len(has_event), int)
    for stratum in (has_event, ~has_event):
        ranks[stratum] = rng.permutation(stratum.sum())
        sizes[stratum] = stratum.sum()
    return ranks[groups], sizes[groups]


def _places(rows: pl.DataFrame, features: list[str], seed: list[int]) -> np.ndarray:
    """Places between 0 and 1, such that the rows below any place are a stratified sample."""
    ranks, sizes = _ranks_in_strata(rows["outcome"].to_numpy(), groups_of(rows, features), seed)
    return (ranks + 0.5) / sizes


def stratified_folds(outcome: np.ndarray, groups: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """Each row's fold. There are fewer folds where there are fewer events, but never under two."""
    ranks, sizes = _ranks_in_strata(outcome, groups, seed)
    return ranks % max(2, min(folds, sizes.min()))
