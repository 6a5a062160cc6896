"""Fit on a vintage, and forecast later years.

With a 24-month horizon, the 2000 vintage is fitted as of December 2002. Gap 2 skips 2001 and 2002
and forecasts 2003; gaps 3 and 4 use the same fit on 2004 and 2005. Gap 1 would forecast 2002 with
labels that were not known until its end, so it is refused.
"""

import math
from dataclasses import replace

import polars as pl

from vintagelab import months
from vintagelab.designs.census import Census
from vintagelab.designs.plan import Selection, Split, Test
from vintagelab.errors import StudyError
from vintagelab.study.schema import Study


def shortest_gap(study: Study) -> int:
    """Whole years from a vintage's end until its labels are known."""
    return math.ceil((study.outcome.horizon + study.outcome.reporting_lag_months) / 12)


def as_of(vintage: int, study: Study) -> int:
    return months.month_index(vintage + shortest_gap(study), 12)


def _learns(study: Study) -> bool:
    """An existing score needs no gap, since it learns nothing."""
    return any(spec.kind != "column" for spec in study.models.values())


def only_backtests(study: Study) -> bool:
    """Whether the study just follows existing scores through time, against one fixed reference."""
    return bool(study.walk_forward and not study.walk_forward.gaps and not _learns(study))


def within_reach(study: Study, census: Census) -> Census:
    assert study.walk_forward
    last = study.walk_forward.last_test_year
    if last and last <= min(census.labelled):
        raise StudyError(
            f"walk_forward.last_test_year: the labelled loans only start in {min(census.labelled)}."
        )
    return Census(census.counts.filter(pl.col("month") // 12 <= last)) if last else census


def gaps_of(study: Study) -> tuple[int, ...]:
    assert study.walk_forward
    shortest = shortest_gap(study)
    gaps = study.walk_forward.gaps or (shortest, shortest + 1, shortest + 2)
    if _learns(study) and gaps[0] < shortest:
        wait = study.outcome.horizon + study.outcome.reporting_lag_months
        raise StudyError(
            f"walk_forward.gaps: gap {gaps[0]} would look ahead, because a label takes {wait} months to be "
            "known. "
            f"Use gaps of {shortest} or more, or shorten outcome.horizon_months."
        )
    return gaps


def lawful_gaps(study: Study) -> tuple[int, ...]:
    """The study's gaps that leave time to learn from a vintage's labels."""
    shortest = shortest_gap(study)
    return tuple(gap for gap in gaps_of(study) if gap >= shortest) or (shortest,)


def _testable(census: Census, with_immature: bool) -> list[int]:
    return sorted(census.labelled | (census.immature if with_immature else {}))


def vintages_of(
    study: Study, census: Census, gaps: tuple[int, ...], with_immature: bool = False
) -> list[int]:
    """The training years that have labelled loans, and a year to forecast."""
    assert study.walk_forward
    labelled = census.labelled
    span = f"The labelled loans run from {min(labelled)} to {max(labelled)}."
    first, last = study.walk_forward.train or (min(labelled), max(labelled))
    years = [year for year in range(first, last + 1) if year in labelled]
    if not years:
        raise StudyError(f"walk_forward.train: no labelled loan is from {first} to {last}. {span}")
    if not any(year + gap + 1 in labelled for year in years for gap in gaps):
        raise StudyError(
            f"walk_forward.gaps: gap {gaps[0]} from {years[0]} forecasts {years[0] + gaps[0] + 1}, which "
            f"has no labelled loans. {span} Gaps can be as short as {shortest_gap(study)}. Train earlier, "
            "shorten the horizon, or use [holdout]."
        )
    testable = _testable(census, with_immature)
    return [year for year in years if any(year + gap + 1 in testable for gap in gaps)]


def training_of(vintage: int, window: int | str, study: Study, census: Census) -> Selection:
    first = vintage - window + 1 if isinstance(window, int) else 0
    years = tuple(year for year in census.labelled if first <= year <= vintage)
    return Selection(years, as_of(vintage, study))


def forecast(vintage: int, year: int) -> Test:
    return Test(Selection((year,), with_immature=True), gap=year - vintage - 1)


def _backtest(study: Study, census: Census, with_immature: bool) -> Split:
    """Every year is tested, since a score that is never fitted has seen none of them."""
    assert study.walk_forward
    first, last = study.walk_forward.train or (min(census.labelled),) * 2
    if not (reference := tuple(year for year in census.labelled if first <= year <= last)):
        raise StudyError(f"walk_forward.train: no labelled loan is from {first} to {last}.")
    tests = (Test(Selection((year,), with_immature=True)) for year in _testable(census, with_immature))
    return Split("walk_forward", Selection(reference), tuple(tests))


def plan_forecasts(
    study: Study, census: Census, gaps: tuple[int, ...], with_immature: bool = False
) -> list[Split]:
    """A split for each vintage, with its labels as they were known when it could first be learned from."""
    assert study.walk_forward
    census = within_reach(study, census)
    testable = _testable(census, with_immature)
    return [
        Split(
            "walk_forward",
            training_of(vintage, study.walk_forward.window, study, census),
            tuple(forecast(vintage, year) for year in testable if year - vintage - 1 in gaps),
        )
        for vintage in vintages_of(study, census, gaps, with_immature)
    ]


def plan_walk_forward(study: Study, census: Census, with_immature: bool = False) -> list[Split]:
    """`with_immature` adds the years that can be scored but have no labels yet."""
    if only_backtests(study):
        return [_backtest(study, within_reach(study, census), with_immature)]
    splits = plan_forecasts(study, census, gaps_of(study), with_immature)
    if _learns(study):
        return splits
    return [replace(split, training=Selection(split.training.years)) for split in splits]
