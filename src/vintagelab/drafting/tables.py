"""Drafts `[data]`, `[outcome]` and `[models]` for a lender's table, snapshots or panel."""

import os
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from vintagelab.cohorts.table_snapshots import ids_recur
from vintagelab.drafting.features import sift_features
from vintagelab.drafting.guessing import Guesses
from vintagelab.drafting.naming import suggests
from vintagelab.drafting.panels import draft_panel, panel_columns
from vintagelab.drafting.writing import MODELS, Sections, given
from vintagelab.errors import StudyError
from vintagelab.names import fold
from vintagelab.sources.tabular.tables import Table, open_tables
from vintagelab.study.loading import describe_fault
from vintagelab.study.own_data import TableData


def draft_tables(paths: list[Path], place: str, reading: dict[str, str]) -> Sections:
    """`place` is the data's path as the study will spell it, and `reading` the keys that settle its files."""
    try:
        settings = TableData.model_validate({"format": "table", **reading})
    except ValidationError as error:
        raise StudyError(f"init: {describe_fault(error)}") from None
    alike: dict[frozenset[str], list[Table]] = {}
    for table in open_tables(paths, settings):
        alike.setdefault(frozenset(map(fold, table.header)), []).append(table)
    groups = list(alike.values())
    guesses = [Guesses(tables, settings) for tables in groups[:2]]
    for at, guess in enumerate(guesses):
        if len(groups) <= 2 and (columns := panel_columns(guess)):
            data = {"format": "panel", "path": place, **reading}
            if len(groups) == 1:
                return draft_panel(guess, columns, None, data)
            data["path"] = _pattern(place, groups[at])
            data["loans"] = _pattern(place, groups[1 - at])
            return draft_panel(guess, columns, guesses[1 - at], data)
    if len(groups) > 1:
        raise StudyError(
            "The folder holds tables with different columns. Name one file, or a glob of like files."
        )
    return _table(guesses[0], {"format": "table", "path": place, **reading})


def _pattern(place: str, tables: list[Table]) -> str:
    """A glob for one kind of table in a folder of several kinds."""
    files = [table.name.partition(" > ")[0] for table in tables]
    return f"{place}/{os.path.commonprefix(files)}*"  # noqa: RUF071 (these are names, not paths)


def _table(guess: Guesses, data: dict[str, Any]) -> Sections:
    date = guess.observed or guess.origination
    column, positive = guess.outcome
    event_date = guess.event_date if date else None
    data |= {"id": guess.id, "date": date, "rows": _rows(guess), "weight": guess.weight}
    outcome: dict[str, Any] = {"column": column, "positive": positive, "date": event_date}
    if date and event_date:
        data["observed_until"] = guess.last_month(date, event_date)
        outcome["undated"] = "exclude"
        if suggests(event_date, "^last"):
            outcome |= {"reporting_lag_months": 5, "undated": "at_start"}
    taken = {guess.id, date, column, event_date, guess.weight}
    data["features"] = sift_features(guess, taken, date, guess.is_event, at_origination=not guess.observed)
    return {"data": given(data), "outcome": given(outcome), "models": _models(guess, data)}


def _rows(guess: Guesses) -> str | None:
    """Stated wherever the table could be taken for snapshots, so that the user sees the choice."""
    if guess.observed:
        return "snapshots"
    if not guess.origination:
        return None
    month, days = guess.reader.dates(guess.cells[guess.origination])
    return "loans" if days.are_month_ends or (guess.id and ids_recur(guess.cells[guess.id], month)) else None


def _models(guess: Guesses, data: dict[str, Any]) -> dict[str, Any]:
    models: dict[str, Any] = {}
    if guess.score:
        models["existing"] = {"kind": "column", "column": guess.score}
        if guess.is_percent(guess.score):
            models["existing"]["percent"] = True
    if None in data["features"].values():
        models |= {model: {} for model in MODELS}
    if not models:
        raise StudyError(
            f"{data['path']}: no column looks usable as a feature or a score. Write the study file by hand."
        )
    return models
