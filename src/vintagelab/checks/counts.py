"""Warns where too few rows or events are left to conclude from."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import polars as pl

from vintagelab.cohorts.monthly import LATE_ENTRY
from vintagelab.cohorts.rows import IMMATURE, YEAR
from vintagelab.designs.census import Census
from vintagelab.designs.plan import MIN_EVENTS_FOR_INTERVAL, Selection, Split
from vintagelab.months import period_name
from vintagelab.notes import Note, warning
from vintagelab.study.schema import Study

Tally = Callable[[Selection], tuple[int, ...]]
"""Gives a selection's loans and events first. On snapshots each counts once."""

_TOO_FEW_TEST_EVENTS = 30
_MANY_EXCLUDED = 0.05
_MISSING_FILES = {"no monthly history": "performance", "no origination record": "origination"}


def few_events(study: Study, tally: Tally, splits: list[Split]) -> Iterator[Note]:
    tested = [test.rows for split in splits for test in split.tests]
    years = tuple(sorted({year for rows in tested for year in rows.years}))
    loans, events, *_ = tally(replace(tested[0], years=years))
    if (fewest := min(events, loans - events)) < _TOO_FEW_TEST_EVENTS:
        kind = "events" if fewest == events else "non-events"
        yield warning(
            "few events",
            f"The test loans hold {fewest} {kind}, which is too few {kind} to conclude much.",
        )
    if not (study.walk_forward and any(spec.is_fitted for spec in study.models.values())):
        return
    learned_from = {split.vintage: tally(split.training)[1] for split in splits}
    thin = [f"{year} ({events})" for year, events in learned_from.items() if events < MIN_EVENTS_FOR_INTERVAL]
    if thin:
        yield warning(
            "few events",
            f"These vintages have under {MIN_EVENTS_FOR_INTERVAL} events to learn from, so their fits are "
            f"mostly noise: {', '.join(thin)}.",
        )


def partly_mature(study: Study, census: Census, years: set[int]) -> Iterator[Note]:
    rows = census.counts.filter(YEAR.is_in(years)).group_by(period=period_name(pl.col("month"), study.period))
    periods = rows.agg(labelled=pl.count("outcome"), is_open=(pl.col("excluded") == IMMATURE).any())
    mixed = periods.filter("is_open", pl.col("labelled") > 0)["period"].sort()
    if study.walk_forward and len(mixed):
        yield Note("periods", f"Only the earlier loans of {', '.join(mixed)} are old enough to have labels.")


def many_excluded(census: Census, needs_labels: bool) -> Iterator[Note]:
    reason = pl.col("excluded")
    lost = census.counts.filter(reason != IMMATURE, ~reason.str.starts_with("never"))
    if not needs_labels:  # hazards use a loan for whichever months it was seen
        lost = lost.filter(reason != LATE_ENTRY, ~reason.str.contains("window"))
    everyone = census.by_year(pl.lit(True))
    thinned = Census(lost).by_year(pl.lit(True))
    # Judged year by year, since one missing or cut-off file empties one vintage.
    out_of = {year: everyone[year] if year else sum(everyone.values()) for year in thinned}
    years = [year for year, rows in thinned.items() if rows > _MANY_EXCLUDED * out_of[year]]
    if not years:
        return
    reasons = lost.filter(YEAR.is_in(years)).group_by(reason).agg(pl.sum("rows"))
    commonest = reasons.sort("rows", "excluded")["excluded"][-1]
    where = ", ".join(
        f"{thinned[year] / everyone[year]:.0%} of {year}'s" if year else f"{thinned[year]:,} undated"
        for year in years[:8]
    )
    mend = "The rest may not be typical."
    if files := _MISSING_FILES.get(commonest):
        mend = f"Check that the {files} files are all there, and whole."
    yield warning(
        "many excluded", f"Many rows have no label ({where}), most often for this reason: {commonest}. {mend}"
    )
