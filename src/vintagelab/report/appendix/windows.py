"""Which loans each fit learned from, and which tested it."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from vintagelab.report import wording as w
from vintagelab.report.context import Context
from vintagelab.report.parts import Columns, Figure, Section, Table

_TRAINING = "training loans"
_WAITING = "waiting for their labels"
_TEST = "test loans"
_COLOURS = {_TRAINING: "#0b5c8f", _WAITING: "#b9c3cc", _TEST: "#d99100"}
_MARGIN = 0.03


def section(context: Context) -> Section | None:
    if not (context.manifest["design"] and context.has("windows")):
        return None
    if context.only_backtests:
        text = f"Nothing is fitted, so every year is tested. Change is measured from {context.baseline}."
        return Section("windows", "The reference", [text], [])
    return Section("windows", "Training and test sets", [], [*figures(context), _table(context)])


def _windows(context: Context) -> pl.DataFrame:
    return context.tables["windows"].filter(design=context.manifest["design"])


def figures(context: Context) -> list[Figure]:
    if not (context.is_walk_forward and context.has("windows") and _windows(context)["as_of"].count()):
        return []
    spans = [
        (str(row["train"]), low + _MARGIN, high - _MARGIN, kind)
        for row in _windows(context).iter_rows(named=True)
        for low, high, kind in _spans(row)
        if high > low
    ]
    data = pl.DataFrame(spans, schema=["y", "low", "high", "series"], orient="row")
    title = "Training, label and test windows"
    caption = (
        "Each model is fitted where its grey bar ends, on labels known by then. Only later rows test it."
    )
    return [Figure("windows", "timeline", data, title, caption, {"colours": _COLOURS})]


def _spans(window: dict[str, Any]) -> Iterator[tuple[int, int, str]]:
    end = window["last_year"] + 1
    yield window["first_year"], end, _TRAINING
    if window["as_of"]:
        yield end, int(window["as_of"][:4]) + 1, _WAITING
    for year in map(int, window["tests"].split()):
        yield year, year + 1, _TEST


def _table(context: Context) -> Table:
    windows = _windows(context)
    caption = ""
    if not context.is_walk_forward:
        windows = windows.filter(train=1).drop("train")
        caption = "The counts expected in each repeat."
    if windows["as_of"].count():
        caption = "A loan is left out of a fit if its window was still open then."
    columns: Columns = {
        "Vintage": (str, "train"),
        "Fitted as of": (str, "as_of"),
        f"Training {context.rows_are}": (w.count, "loans"),
        "Events": (w.count, "events"),
        "Left out": (w.count, "left_out"),
        "Tested on": (str, "tests"),
        f"Test {context.rows_are}": (w.count, "test_loans"),
        "Test events": (w.count, "test_events"),
    }
    return Table.of("windows", "Training sets", windows, columns, caption)
