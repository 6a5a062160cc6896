"""Chooses a draft's horizon and design, by what the data can bear."""

import statistics
from itertools import groupby
from pathlib import Path
from typing import Any

from vintagelab.designs.cohort import Cohort
from vintagelab.designs.plan import MIN_EVENTS_FOR_INTERVAL, Selection
from vintagelab.designs.walk_forward import as_of, shortest_gap
from vintagelab.drafting.writing import Sections
from vintagelab.engine.runner import Runner
from vintagelab.errors import StudyError
from vintagelab.pipeline.reading.cohort import read_cohort
from vintagelab.study.loading import parse_study
from vintagelab.study.schema import Study

_ENOUGH_FITS = 4
"""The dependence-aware test needs this many."""


def choose_design(sections: Sections, folder: Path, runner: Runner) -> Sections:
    """The sections to add or replace: a walk-forward study if there can be one, or else a holdout."""
    data = sections["data"]
    outcome = sections["outcome"]
    if data["format"] == "table" and "date" not in data:
        return {"holdout": {}}
    if outcome.get("column") == "":
        return {"outcome": outcome | {"horizon_months": 12}, "holdout": {}}
    if "existing" in sections["models"]:  # a validator's file: the score comes first, and needs no gap
        return {
            "models": {"existing": sections["models"]["existing"]},
            "outcome": outcome | {"horizon_months": 12},
            "walk_forward": {"period": "year"},
        }
    horizons = _horizons(data, outcome)
    designs: dict[int, dict[str, Any]] = {}
    for horizon in horizons:
        study = _trial_study(sections, horizon)
        try:
            cohort = read_cohort(study, folder, runner)
        except StudyError:
            if horizon == horizons[-1] and not designs:
                raise
            continue
        if design := _walk_forward(study, cohort):
            designs[horizon] = design
            if _fits(design) >= _ENOUGH_FITS:
                break
    if not designs:
        return {"outcome": outcome | {"horizon_months": horizons[-1]}, "holdout": {}}
    horizon = max(designs, key=lambda horizon: _fits(designs[horizon]))
    return {"outcome": outcome | {"horizon_months": horizon}, "walk_forward": designs[horizon]}


def _horizons(data: dict[str, Any], outcome: dict[str, Any]) -> tuple[int, ...]:
    if data["format"] != "table":
        return (24, 12)
    return (24, 36, 60, 12) if "date" in outcome and data.get("rows") != "snapshots" else (12,)


def _fits(design: dict[str, Any]) -> int:
    first, last = design["train"]
    return last - first + 1


def _trial_study(sections: Sections, horizon: int) -> Study:
    data = dict(sections["data"])
    data["features"] = [name for name, reason in data["features"].items() if not reason]
    for key in ("columns", "exits"):
        if f"data.{key}" in sections:
            data[key] = sections[f"data.{key}"]
    outcome = sections["outcome"] | {"horizon_months": horizon}
    return parse_study(
        {"data": data, "outcome": outcome, "models": sections["models"], "holdout": {}}, "init"
    )


def _walk_forward(study: Study, cohort: Cohort) -> dict[str, Any] | None:
    census = cohort.census
    gap = shortest_gap(study)
    events = {year: census.tally(Selection((year,), as_of(year, study)))[1] for year in census.labelled}
    usable = [
        year
        for year, count in events.items()
        if count >= MIN_EVENTS_FOR_INTERVAL and events.get(year + gap + 1)
    ]
    if not usable:
        return None
    runs = [[year for _, year in run] for _, run in groupby(enumerate(usable), lambda at: at[1] - at[0])]
    years = max(reversed(runs), key=len)
    typical_events = statistics.median(events[year + gap + 1] for year in years)
    has_quarters = (census.counts["month"].drop_nulls() % 12 // 3).n_unique() > 1
    return {
        "train": [years[0], years[-1]],
        "gaps": [longer for longer in range(gap, gap + 3) if years[0] + longer + 1 in events],
        "period": "quarter" if has_quarters and typical_events >= 5 * MIN_EVENTS_FOR_INTERVAL else "year",
    }
