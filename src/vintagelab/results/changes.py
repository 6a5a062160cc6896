"""What differs between a run and an earlier one, from their manifests and tables alone."""

import json
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import polars as pl

from vintagelab.report import wording as w
from vintagelab.report.context import Context
from vintagelab.results.migration import migrated
from vintagelab.tables import Tables, texts

Run = tuple[dict[str, Any], Tables]
Claims = dict[tuple[str, str, str | None], tuple[str, str]]
"""Each verdict's answer and text, by its question, subject and other."""
_CELL = ("train", "gap", "period", "model")
_WATCHED = {"auc": "AUC", "predicted": "predicted rate"}
"""A model's figures for one period that new periods leave alone, unlike p-values and intervals."""
_SMALLEST_CHANGE = 1e-4
"""As a share of the figure. Libraries' versions move a fit by less."""
_NOT_SETTINGS = ("title", "names.", "data.path", "data.loans", "data.observed_until")


class Change(NamedTuple):
    kind: str
    period: str | None
    subject: str | None
    measure: str | None
    before: str | None
    after: str | None
    text: str


def compare_runs(earlier: Run, later: Run) -> pl.DataFrame:
    """The table `changes`."""
    before = Context(*migrated(*earlier))
    after = Context(*migrated(*later))
    periods = list(_periods(before, after))
    filled = {change.period for change in periods if change.kind == "matured"}
    results = [change for change in _results(before, after) if change.period not in filled]
    changes = [*_verdicts(before, after), *periods, *results, *_settings(before, after)]
    return pl.DataFrame(changes, schema=texts(" ".join(Change._fields)), orient="row")


def describe_run(manifest: dict[str, Any]) -> dict[str, Any]:
    """What a later manifest keeps of the run that it was set against."""
    return {
        "created": manifest["created"],
        "format_version": manifest["format_version"],
        "version": manifest["versions"].get("vintagelab"),
    }


class _Counts(NamedTuple):
    loans: int = 0
    events: int = 0
    unlabelled: int = 0

    @property
    def rows(self) -> int:
        return self.loans + self.unlabelled


def _counts(run: Context) -> dict[str | None, _Counts]:
    """By period, or in all where the data has no dates."""
    if run.has("periods"):
        rows = run.tables["periods"].select("period", *_Counts._fields).rows()
        return {period: _Counts(*counts) for period, *counts in rows}
    fates = run.tables["accounting"]
    is_unlabelled = pl.col("fate").str.starts_with("no label")
    loans, events = fates.filter(~is_unlabelled).select("loans", "events").sum().row(0)
    return {None: _Counts(loans, events, int(fates.filter(is_unlabelled)["loans"].sum()))}


def _periods(before: Context, after: Context) -> Iterator[Change]:
    old = _counts(before)
    new = _counts(after)
    if _form_of_periods(old) != _form_of_periods(new):
        return  # quarters cannot be set against years; the changed setting is listed
    latest = max(old, key=str)
    for period in sorted(old.keys() | new.keys(), key=str):
        was_open = period is not None and str(period) >= str(latest)
        yield from _period(after, period, old.get(period, _Counts()), new.get(period, _Counts()), was_open)


def _form_of_periods(counts: dict[str | None, _Counts]) -> int:
    return len(next(iter(counts)) or "")


def _period(run: Context, period: str | None, old: _Counts, new: _Counts, was_open: bool) -> Iterator[Change]:
    """`was_open` says that rows could still be added to it, since the earlier data ended there or before."""
    place = period or "The data"
    unit = run.rows_are

    def change(kind: str, measure: str, text: str) -> Change:
        return Change(
            kind, period, None, measure, str(getattr(old, measure)), str(getattr(new, measure)), text
        )

    now = f"{new.loans:,} labelled {unit} and {w.plural(new.events, run.event)}"
    then = f"{old.loans:,} and {old.events:,}"
    if new.rows != old.rows and not (was_open and new.rows > old.rows):
        kind = "restated" if new.rows else "lost period"
        yield change(kind, "rows", f"{place} has {new.rows:,} {unit}, and had {old.rows:,}.")
    if not new.rows:
        return
    if new.loans and not old.loans:
        yield change("new period", "loans", f"{place} is newly labelled, with {now}.")
    elif not old.rows and was_open:
        yield change("new period", "rows", f"{place} is new, with {new.rows:,} {unit} and no label yet.")
    elif _has_matured(old, new, was_open):
        yield change("matured", "loans", f"{place} has filled in: it has {now}, and had {then}.")
    elif new.events != old.events:
        yield change("restated", "events", f"{place} has {now}, and had {then}.")
    elif new.loans != old.loans and new.rows == old.rows:
        yield change("restated", "loans", f"{place} has {now}, and had {then}.")


def _has_matured(old: _Counts, new: _Counts, was_open: bool) -> bool:
    """Whether labels that were still to come can explain the difference."""
    gained = new.loans - old.loans
    is_awaited = was_open or gained <= old.unlabelled - new.unlabelled
    return gained > 0 and is_awaited and 0 <= new.events - old.events <= gained


def _watched(run: Context) -> dict[tuple[Any, ...], float]:
    """Each figure from the first table that has it once for every fit, period and model."""
    found: dict[tuple[Any, ...], float] = {}
    for column in _WATCHED:
        tables = (rows for rows in run.tables.values() if {*_CELL, column} <= set(rows.columns))
        rows = next((rows for rows in tables if rows.select(_CELL).is_unique().all()), None)
        if rows is not None:
            for *cell, value in rows.drop_nulls(column).select(*_CELL, column).rows():
                found[column, *cell] = value
    return found


def _results(before: Context, after: Context) -> Iterator[Change]:
    old = _watched(before)
    for key, value in _watched(after).items():
        column, train, gap, period, model = key
        if key in old and not math.isclose(old[key], value, rel_tol=_SMALLEST_CHANGE):
            place = f"in {period}" if after.is_walk_forward else f"in split {train}"
            at_gap = "" if gap is None else f" at gap {gap}"
            text = (
                f"The {_WATCHED[column]} of {after.name(model)} {place}{at_gap} is {value:.5g}, and was "
                f"{old[key]:.5g}."
            )
            yield Change("result", period, model, column, str(old[key]), str(value), text)


def _claims(run: Context) -> Claims:
    rows = run.tables["verdicts"].iter_rows(named=True) if run.has("verdicts") else ()
    return {(row["question"], row["subject"], row["other"]): (row["answer"], row["text"]) for row in rows}


def _with_spans_extended(old: Claims, new: Claims) -> Claims:
    """A claim on "2020Q1 to 2023Q4" lives on as the one on "2020Q1 to 2024Q1"."""
    heirs = {_beginning(key): key for key in new if key not in old}
    return {key if key in new else heirs.pop(_beginning(key), key): claim for key, claim in old.items()}


def _beginning(key: tuple[str, str, str | None]) -> tuple[str, str, str]:
    question, subject, other = key
    return question, subject, (other or "").partition(" to ")[0]


def _verdicts(before: Context, after: Context) -> Iterator[Change]:
    """A claim that only one run tested is a change only if that run showed it."""
    if before.manifest["format_version"] == 1:
        return
    new = _claims(after)
    old = _with_spans_extended(_claims(before), new)
    for key in new | old:
        question, subject, _ = key
        was, said = old.get(key, (None, ""))
        now, says = new.get(key, (None, ""))
        if was != now and ((was and now) or "yes" in (was, now)):
            text = says or f"No longer tested: {said}"
            yield Change("verdict", None, subject, question, was, now, text)


def _flattened(settings: dict[str, Any], prefix: str = "") -> dict[str, str]:
    flat: dict[str, str] = {}
    for key, value in settings.items():
        if isinstance(value, dict):
            flat |= {f"{prefix}{key}": "on", **_flattened(value, f"{prefix}{key}.")}
        else:
            flat[f"{prefix}{key}"] = json.dumps(value, ensure_ascii=False)
    return flat


def _settings(before: Context, after: Context) -> Iterator[Change]:
    old = _flattened(before.study)
    new = _flattened(after.study)
    is_same_format = before.manifest["format_version"] == after.manifest["format_version"]
    for key in new | old:
        section = key.rpartition(".")[0]
        is_within_a_change = bool(section) and old.get(section) != new.get(section)
        is_newer_key = key not in old and not is_same_format and section != "models" and bool(section)
        is_listed = not (is_within_a_change or is_newer_key or key.startswith(_NOT_SETTINGS))
        if is_listed and old.get(key) != new.get(key):
            text = _setting_text(key, old.get(key), new.get(key))
            yield Change("setting", None, key, None, old.get(key), new.get(key), text)


def _setting_text(key: str, was: str | None, now: str | None) -> str:
    if "on" in (was, now) and None in (was, now):
        return f"[{key}] was {'added' if now else 'removed'}."
    return f"{key} is {now or 'not set'}, and was {was or 'not set'}."
