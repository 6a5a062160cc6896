"""Drafts `[data]`, `[outcome]` and `[models]` for a lender's table, snapshots or panel."""

import os
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from vintagelab.cohorts.table_snapshots import ids_recur
from vintagelab.cohorts.table_warnings import REPAID
from vintagelab.drafting.features import sift_features
from vintagelab.drafting.guessing import Guesses
from vintagelab.drafting.naming import BAD, first_named, suggests
from vintagelab.drafting.writing import Sections
from vintagelab.errors import StudyError
from vintagelab.names import fold
from vintagelab.sources.tabular.cells import as_labels
from vintagelab.sources.tabular.tables import Table, open_tables
from vintagelab.study.loading import describe_fault
from vintagelab.study.own_data import TableData

MODELS = ("logistic", "lasso_logistic", "balanced_forest", "boosted_trees", "undersampled_boosted_trees")
_EXIT_WORDS = {
    "default": BAD,
    "prepayment": REPAID,
    "transfer": "transfer|switch",
    "open": "^(active|open|live|current)$",
    "other": "",
}


def draft_tables(paths: list[Path], place: str, reading: dict[str, str]) -> Sections:
    """`place` is the data's path as the study will spell it, and `reading` the keys that settle its files."""
    try:
        settings = TableData.model_validate({"format": "table", **reading})
    except ValidationError as error:
        raise StudyError(f"init: {describe_fault(error)}") from None
    alike: dict[frozenset[str], list[Table]] = {}
    for table in open_tables(paths, settings):
        alike.setdefault(frozenset(map(fold, table.header)), []).append(table)
    kinds = [(tables, Guesses(tables, settings)) for tables in list(alike.values())[:2]]
    kinds.sort(key=lambda kind: not kind[1].is_panel)
    guess = kinds[0][1]
    if len(alike) > 1 + guess.is_panel:
        raise StudyError(
            "The folder holds tables with different columns. Name one file, or a glob of like files."
        )
    if not guess.is_panel:
        return _table(guess, {"format": "table", "path": place, **reading})
    if len(kinds) == 1:
        return _panel(guess, None, {"format": "panel", "path": place, **reading})
    panel_path, loans_path = (_pattern(place, tables) for tables, _ in kinds)
    return _panel(guess, kinds[1][1], {"format": "panel", "path": panel_path, "loans": loans_path, **reading})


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
    return {"data": _given(data), "outcome": _given(outcome), "models": _models(guess, data)}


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


def _panel(guess: Guesses, loans: Guesses | None, data: dict[str, Any]) -> Sections:
    others = [name for name in guess.cells.columns if name not in (*guess.dates, guess.id, guess.arrears)]
    arrears_key = "days_past_due" if suggests(str(guess.arrears), "dpd|days") else "status"
    columns = {
        "id": guess.id,
        "month": guess.observed,
        arrears_key: guess.arrears,
        "exit": first_named(others, r"exit|zero balance|clos|terminat"),
        **_starting_dates(guess),
        **(_starting_dates(loans) if loans else {}),
    }
    data["features"] = sift_features(loans or guess, {*columns.values(), guess.outcome[0]})
    columns["balance"] = first_named(others, r"current.*(balance|upb)", r"^balance$")
    columns["rate"] = first_named(others, r"current.*rate", r"\brate$")
    return {
        "data": data,
        "data.columns": _given(columns),
        "data.exits": _exits(guess, columns["exit"]),
        "outcome": {"event": "default"},
        "models": {model: {} for model in MODELS},
    }


def _starting_dates(guess: Guesses) -> dict[str, Any]:
    originated = first_named(guess.dates, r"orig|issue|open|start")
    return _given({"originated": originated, "first_payment": first_named(guess.dates, "first")})


def _exits(guess: Guesses, column: str | None) -> dict[str, list[str]]:
    exits: dict[str, list[str]] = {}
    for label in as_labels(guess.cells[column]).drop_nulls().unique().sort() if column else ():
        if not label.isdigit():
            kind = next(kind for kind, pattern in _EXIT_WORDS.items() if suggests(label, pattern))
            exits.setdefault(kind, []).append(label)
    return exits


def _given(keys: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if value is not None}
