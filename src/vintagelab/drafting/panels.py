"""Recognises a panel, which tells each loan's state month by month, and drafts a study of it."""

from typing import Any

import polars as pl

from vintagelab.cohorts.table_outcomes import YES
from vintagelab.cohorts.table_snapshots import ids_recur
from vintagelab.cohorts.table_warnings import REPAID
from vintagelab.drafting.features import sift_features
from vintagelab.drafting.guessing import Guesses
from vintagelab.drafting.naming import BAD, first_named, suggests
from vintagelab.drafting.writing import MODELS, Sections, given
from vintagelab.sources.tabular.cells import as_labels
from vintagelab.sources.tabular.numbers import looks_numeric, without_bounds

_PREPAID = rf"pre ?pa|pay ?off|redempt|{REPAID}"
_EXIT_WORDS = {
    "default": BAD,
    "prepayment": _PREPAID,
    "transfer": "transfer|switch",
    "open": "^(active|open|live|current|performing)$",
    "other": "",
}
_LONGEST_STEP = 3
_MOST_PERIODS = 999


def panel_columns(guess: Guesses) -> dict[str, str] | None:
    """A panel's `[data.columns]`, less its contract. None for loans, or for snapshots with an outcome."""
    name = guess.observed or first_named(_counters(guess), r"^(time|period|month|t)( (no|number|index|id))?$")
    if not (guess.id and name):
        return None
    cells = guess.cells[name]
    month = guess.reader.months(cells) if guess.observed else cells.cast(pl.Int32)
    steps = month.unique().sort().diff()
    if (steps > _LONGEST_STEP).all() or not ids_recur(guess.cells[guess.id], month):
        return None
    endings = _ending_flags(guess, guess.cells[guess.id], month)
    others = [other for other in guess.cells.columns if other not in (*guess.dates, *endings, guess.id, name)]
    arrears = _arrears(guess, others)
    columns = {
        "id": guess.id,
        "month": name,
        "days_past_due" if suggests(arrears or "", "dpd|days") else "status": arrears,
        "exit": first_named(others, r"exit|zero balance|clos|terminat"),
        "default": first_named(endings, BAD),
        "prepayment": first_named(endings, _PREPAID),
        "forbearance": first_named(guess.flags, "forb[eo]"),
    }
    outcome, _ = guess.outcome
    if outcome and outcome != columns["exit"]:
        looks_ahead = guess.score or suggests(outcome, r"\d|next|within|target|^bad$")
        # Snapshots, too, may drop an obligor once it is flagged, but they are seldom monthly.
        is_exit = columns["default"] and (steps.min() == 1 or columns["prepayment"])
        if looks_ahead or not (arrears or is_exit):
            return None
    return given(columns) if arrears or columns["exit"] or columns["default"] else None


def draft_panel(
    guess: Guesses, columns: dict[str, str], loans: Guesses | None, data: dict[str, Any]
) -> Sections:
    """`loans` is the table with one row for each loan, if there is one."""
    is_numbered = not guess.observed
    if is_numbered:
        data["origin"] = "1999-12"
    for table in filter(None, (guess, loans)):
        starts = _counters(table) if is_numbered else table.dates
        originated = first_named(
            starts, r"^orig\w* (time|period)$" if is_numbered else "orig|issue|open|start"
        )
        columns |= given({"originated": originated, "first_payment": first_named(table.dates, "first")})
    taken = {*columns.values(), guess.outcome[0]}
    data["features"] = sift_features(loans or guess, taken)
    others = [name for name in guess.cells.columns if name not in (*taken, *guess.dates)]
    contract = {
        "balance": first_named(others, r"current.*(balance|upb)", r"^balance$"),
        "rate": first_named(others, r"current.*rate", r"\brate$"),
    }
    contract["term"] = first_named((loans or guess).filled, r"^(orig\w* )?(loan )?term( months)?$")
    sections = {"data": data, "data.columns": columns | given(contract)}
    if exits := _exits(guess, columns.get("exit")):
        sections["data.exits"] = exits
    return sections | {"outcome": {"event": "default"}, "models": {model: {} for model in MODELS}}


def _counters(guess: Guesses) -> list[str]:
    """The columns that could number periods."""
    return [
        column.name
        for column in guess.cells
        if (column.cast(pl.Int32, strict=False).abs() <= _MOST_PERIODS).sum() == len(column)
    ]


def _ending_flags(guess: Guesses, ids: pl.Series, month: pl.Series) -> list[str]:
    """Flags that are set only on a loan's last row. One that looks ahead is set on the rows before, too."""
    is_last = pl.DataFrame({"id": ids, "month": month}).select(pl.col("month") == pl.max("month").over("id"))
    set_on = {flag: is_last.filter(as_labels(guess.cells[flag]).is_in(YES)) for flag in guess.flags}
    return [flag for flag, rows in set_on.items() if (rows.mean().item() or 0) > 0.95]


def _arrears(guess: Guesses, names: list[str]) -> str | None:
    counts = [
        name for name in names if looks_numeric(without_bounds(guess.cells[name].head(2_000))).mode().any()
    ]
    # Beside a flag for default, a status mostly codes the same exits again.
    status = r"^$" if first_named(guess.flags, BAD) else "status"
    return first_named(counts, r"dpd|days (past|in arrears|late)", r"arrears|delinq", status)


def _exits(guess: Guesses, column: str | None) -> dict[str, list[str]]:
    exits: dict[str, list[str]] = {}
    for label in as_labels(guess.cells[column]).drop_nulls().unique().sort() if column else ():
        if not label.isdigit():
            kind = next(kind for kind, pattern in _EXIT_WORDS.items() if suggests(label, pattern))
            exits.setdefault(kind, []).append(label)
    return exits
