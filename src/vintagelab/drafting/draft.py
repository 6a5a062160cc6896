"""The `init` command: drafts a commented study file that runs."""

import json
import os
import statistics
from collections import Counter
from itertools import groupby
from pathlib import Path
from typing import Any

import polars as pl

from vintagelab.analyses import listing
from vintagelab.analyses.analysis import Analysis
from vintagelab.cohorts.table_outcomes import YES
from vintagelab.designs.census import Census
from vintagelab.designs.plan import MIN_EVENTS_FOR_INTERVAL, Selection
from vintagelab.designs.walk_forward import as_of, shortest_gap
from vintagelab.drafting.guessing import Guesses
from vintagelab.engine.runner import Runner
from vintagelab.errors import StudyError
from vintagelab.names import fold
from vintagelab.pipeline.reading.agency_jobs import survey
from vintagelab.pipeline.reading.cohort import read_cohort
from vintagelab.sources.agency.layouts import LAYOUTS, STANDARD_FEATURES
from vintagelab.sources.files import find_files
from vintagelab.sources.tabular.columns import as_labels, read_whole
from vintagelab.sources.tabular.tables import Table, open_tables
from vintagelab.study.loading import parse_study
from vintagelab.study.model import ModelSpec
from vintagelab.study.monthly_data import AgencyData, PanelData
from vintagelab.study.outcome import Outcome
from vintagelab.study.own_data import TableData
from vintagelab.study.schema import Holdout, Study, WalkForward

_MODELS = ("logistic", "lasso_logistic", "balanced_forest", "boosted_trees", "undersampled_boosted_trees")
_ROWS_TO_GUESS_FROM = 500_000
_COMMENTS = {
    "observed_until": "the latest date in the file: set it to the date of the extract",
    "horizon_months": "events after this many months do not count",
    "reporting_lag_months": "a payment is known to be the last only some months later",
    "undated": "for events with no date: refuse, exclude or at_start",
    "train": "the longest run of vintages with ten events or more",
    "gaps": "whole years skipped between training and test",
    "existing": "add `lasso_logistic = {}` below for a challenger",
    "column": "check this line",
}
_SHAPES: dict[str, Any] = {
    "table": TableData,
    "panel": PanelData,
    "freddie": AgencyData,
    "fannie": AgencyData,
}
Sections = dict[str, dict[str, Any]]


def write_draft(data: Path, out: Path, reading: dict[str, str], runner: Runner) -> Path:
    if out.exists():
        raise StudyError(f"{out} already exists, and init never overwrites a study. Name another with --out.")
    paths = find_files(str(data), Path.cwd(), key="DATA")
    place = Path(os.path.relpath(data.absolute(), out.absolute().parent)).as_posix()
    agencies = Counter(LAYOUTS[shape.layout].agency for shape in survey(paths, runner).values() if shape)
    if agencies:
        sections: Sections = {
            "data": {
                "format": agencies.most_common(1)[0][0],
                "path": place,
                "features": dict.fromkeys(STANDARD_FEATURES),
            },
            "outcome": {"event": "default", "days_past_due": 180},
        }
    else:
        sections = _guess_table(paths, place, reading)
    sections.setdefault("models", {model: {} for model in _MODELS})
    if sections["outcome"].get("column") == "":
        sections["outcome"] |= {"horizon_months": 12} if "date" in sections["data"] else {}
        sections["holdout"] = {}
    else:
        sections |= _choose_design(sections, out.absolute().parent, runner)
    offered = _offered(sections)
    if "existing" in sections["models"]:
        sections |= {analysis.name: {} for analysis in offered if analysis.suits_existing_scores}
    optional = ["learning_curve", *(analysis.name for analysis in offered)]
    with out.open("x", encoding="utf-8") as file:
        file.write(_as_toml(f"A back-test on {data.resolve().name}", sections, optional))
    return out


def _offered(sections: Sections) -> list[Analysis]:
    """The analyses that suit the draft. Only its shape matters, so it need not be complete."""
    study = Study.model_construct(
        data=_SHAPES[sections["data"]["format"]].model_construct(**sections["data"]),
        outcome=Outcome.model_construct(**sections["outcome"]),
        models={name: ModelSpec(**{"kind": name} | keys) for name, keys in sections["models"].items()},
        walk_forward=WalkForward() if "walk_forward" in sections else None,
        holdout=Holdout() if "holdout" in sections else None,
    )
    return listing.could_add(study)


def _guesses(tables: list[Table], settings: TableData) -> Guesses:
    names = [name for name, count in Counter(tables[0].header).items() if name and count == 1]
    return Guesses(*read_whole(tables, dict.fromkeys(names, "DATA"), settings, most_rows=_ROWS_TO_GUESS_FROM))


def _pattern(place: str, tables: list[Table], kinds: int) -> str:
    """A glob for one kind of table in a folder of several kinds."""
    stem = os.path.commonprefix([table.name for table in tables])  # noqa: RUF071 (these are names, not paths)
    return place if kinds == 1 else f"{place}/{stem}*"


def _panel_draft(
    guess: Guesses, data: dict[str, Any], loan_table: tuple[str, Guesses] | None = None
) -> Sections:
    sections = guess.panel_sections()
    columns = sections["data.columns"]
    features = guess.features(
        {name for key, name in columns.items() if key not in ("balance", "rate")}, None, None
    )
    if loan_table:
        data["loans"], loans = loan_table
        columns |= loans.starting_dates()
        features = loans.features(set(columns.values()), None, None)
    return {"data": data | {"features": features}} | sections | {"outcome": {"event": "default"}}


def _guess_table(paths: list[Path], place: str, reading: dict[str, str]) -> Sections:
    settings = parse_study(
        {
            "data": {"format": "table", "features": ["x"]} | reading,
            "outcome": {"column": "y"},
            "models": {"logistic": {}},
            "holdout": {},
        },
        "init",
    ).data
    assert isinstance(settings, TableData)
    alike: dict[frozenset[str], list[Table]] = {}
    for table in open_tables(paths, settings):
        alike.setdefault(frozenset(map(fold, table.header)), []).append(table)
    guesses = {
        _pattern(place, tables, len(alike)): _guesses(tables, settings) for tables in list(alike.values())[:2]
    }
    (place, guess), *others = sorted(guesses.items(), key=lambda entry: not entry[1].is_panel)
    if len(alike) > 1 + guess.is_panel:
        raise StudyError(
            "The folder holds tables with different columns. Name one file, or a glob of like files."
        )
    if guess.is_panel:
        return _panel_draft(guess, {"format": "panel", "path": place, **reading}, *others)

    column, positive = guess.outcome() or ("", None)
    date = guess.origination()
    event_date = guess.event_date() if date else None
    data: dict[str, Any] = {"format": "table", "path": place, **reading, "id": guess.id, "date": date}
    outcome: dict[str, Any] = {"column": column, "positive": positive, "date": event_date}
    is_event = None
    if column:
        labels = as_labels(guess.cells[column])
        is_event = labels.is_in(as_labels(pl.Series(positive)).to_list() if positive else YES)
    if date and event_date:
        is_last_payment = event_date.lower().startswith("last")
        data["observed_until"] = guess.last_month(date, event_date)
        outcome |= (
            {"reporting_lag_months": 5, "undated": "at_start"} if is_last_payment else {"undated": "exclude"}
        )
    data["features"] = guess.features({guess.id, date, column, event_date}, is_event, date)
    sections = {
        name: {key: value for key, value in keys.items() if value is not None}
        for name, keys in (("data", data), ("outcome", outcome))
    }
    score = guess.existing_score()
    fitted = _MODELS if None in data["features"].values() else ()
    if not (fitted or score):
        raise StudyError(
            f"{place}: no column looks usable as a feature or a score. Write the study file by hand."
        )
    return sections | {
        "models": (
            {"existing": {"kind": "column", "column": score} | guess.score_scale(score)} if score else {}
        )
        | {model: {} for model in fitted}
    }


def _choose_design(sections: Sections, folder: Path, runner: Runner) -> Sections:
    """A walk-forward study at the first horizon that the data can bear, or else a holdout."""
    data, outcome = sections["data"], sections["outcome"]
    is_validation = "existing" in sections["models"]
    if data["format"] == "table" and "date" not in data:
        return {"holdout": {}}
    if is_validation:  # a validator's file: the score comes first, and needs no gap
        alone = {
            "models": {"existing": sections["models"]["existing"]},
            "outcome": outcome | {"horizon_months": 12},
        }
        return alone | {"walk_forward": {"period": "year"}}
    document = {
        "data": data
        | {"features": [name for name, reason in data["features"].items() if not reason]}
        | {key: sections[f"data.{key}"] for key in ("columns", "exits") if f"data.{key}" in sections},
        "models": sections["models"],
        "holdout": {},
    }
    horizons = (24, 12) if data["format"] != "table" else (24, 36, 60, 12) if "date" in outcome else (12,)
    designs: list[tuple[int, int, dict[str, Any]]] = []
    for horizon in horizons:
        study = parse_study(document | {"outcome": outcome | {"horizon_months": horizon}}, "init")
        try:
            cohort = read_cohort(study, folder, runner)
        except StudyError:
            if horizon == horizons[-1] and not designs:
                raise
            continue
        events = {
            year: cohort.census.tally(Selection((year,), as_of(year, study)))[1]
            for year in cohort.census.labelled
        }
        if design := _walk_forward(cohort.census, events, shortest_gap(study), cohort.date_span):
            designs.append((design["train"][1] - design["train"][0], horizon, design))
            if designs[-1][0] >= 3:  # four fits, which the dependence-aware test needs
                break
    if not designs:
        return {"outcome": outcome | {"horizon_months": horizons[-1]}, "holdout": {}}
    _, horizon, design = max(designs, key=lambda found: found[0])
    return {"outcome": outcome | {"horizon_months": horizon}, "walk_forward": design}


def _walk_forward(census: Census, events: dict[int, int], gap: int, date_span: int) -> dict[str, Any] | None:
    years = [
        year
        for year, count in events.items()
        if count >= MIN_EVENTS_FOR_INTERVAL and events.get(year + gap + 1)
    ]
    if not years:
        return None
    runs = [
        [year for _, year in run] for _, run in groupby(enumerate(years), key=lambda pair: pair[1] - pair[0])
    ]
    years = max(reversed(runs), key=len)
    gaps = [longer for longer in range(gap, gap + 3) if years[0] + longer + 1 in events]
    bears_quarters = (
        statistics.median(events[year + gap + 1] for year in years) >= 5 * MIN_EVENTS_FOR_INTERVAL
    )
    return {
        "train": [years[0], years[-1]],
        "gaps": gaps,
        "period": "quarter" if bears_quarters and date_span < 12 else "year",
    }


def _spell(value: Any) -> str:
    if isinstance(value, dict):
        return (
            "{ " + ", ".join(f"{key} = {_spell(item)}" for key, item in value.items()) + " }"
            if value
            else "{}"
        )
    return json.dumps(value, ensure_ascii=False)


def _as_toml(title: str, sections: Sections, optional: list[str]) -> str:
    lines = [
        "# Drafted by `vintagelab init`. Check the outcome, and that every feature was known at origination.",
        f"title = {_spell(title)}",
    ]
    for section, keys in sections.items():
        lines += ["", f"[{section}]"]
        for key, value in keys.items():
            if key == "features" and section == "data":
                listed = (
                    f"    # {_spell(name)},  # {' '.join(reason.split())}"
                    if reason
                    else f"    {_spell(name)},"
                    for name, reason in value.items()
                )
                lines += ["features = [", *listed, "]"]
            else:
                lines.append(
                    f"{key} = {_spell(value)}" + (f"  # {_COMMENTS[key]}" if key in _COMMENTS else "")
                )
    return "\n".join(
        [
            *lines,
            "",
            "# Each of these adds a section to the report.",
            *(f"# [{name}]" for name in optional if name not in sections),
            "",
        ]
    )
