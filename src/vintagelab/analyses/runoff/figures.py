"""The fans."""

import math
from collections.abc import Iterator
from itertools import cycle

import polars as pl

from vintagelab.analyses.runoff.settings import ACTUAL, FLAT, FROZEN, MAIN_MEASURES
from vintagelab.report.context import PALETTE, Context
from vintagelab.report.parts import Figure

_HAPPENED = "what happened"
_HINDSIGHT = "actual series (hindsight)"
_BLACK = "#000000"
_GREY = "#888888"
_ACROSS = 4
_MOST_FIGURES = 3
_UNITS = {"billions": 1e9, "millions": 1e6}


def fans(context: Context) -> Iterator[Figure]:
    colours = context.colours | {FLAT: _GREY, _HAPPENED: _BLACK}
    frozen = context.tables["runoff"].filter(scenario=FROZEN).with_columns(series="model")
    for suffix, rows in _pages(frozen):
        has_actuals = rows["actual"].count() > 0
        yield Figure(
            f"runoff{suffix}",
            "fans",
            _drawn(rows),
            "The forecast run-off" + " against what happened" * has_actuals,
            "Each column is one as-of month, and exits are running counts. A fan holds 90% of paths."
            + " Look for the black line leaving it." * has_actuals,
            {"colours": colours, "x_label": "Months ahead", "dashed": [FLAT]},
            may_lead=context.manifest["design"] is None,
        )


def scenarios(context: Context, model: str) -> Iterator[Figure]:
    own = (
        context.tables["runoff"]
        .filter(model=model)
        .with_columns(series=pl.col("scenario").replace(ACTUAL, _HINDSIGHT))
    )
    names = own["series"].unique(maintain_order=True).to_list()
    if len(names) == 1:
        return
    first = context.colours[model]
    spare = cycle(colour for colour in PALETTE if colour not in (first, _BLACK))
    colours = {name: first if name == FROZEN else next(spare) for name in names} | {_HAPPENED: _BLACK}
    for suffix, rows in _pages(own):
        yield Figure(
            f"runoff_scenarios{suffix}",
            "fans",
            _drawn(rows),
            f"{context.name(model)} under each scenario",
            "The gap between two lines is what the hazards make of the difference between their series.",
            {"colours": colours, "x_label": "Months ahead", "dashed": [_HINDSIGHT]},
        )


def _pages(rows: pl.DataFrame) -> Iterator[tuple[str, pl.DataFrame]]:
    """A few as-of months to a figure. Where there are very many, an even choice of them."""
    as_ofs = rows["as_of"].unique(maintain_order=True).to_list()
    step = math.ceil(len(as_ofs) / (_ACROSS * _MOST_FIGURES))
    shown = as_ofs[(len(as_ofs) - 1) % step :: step]
    for number, first in enumerate(range(0, len(shown), _ACROSS), 1):
        yield f"_{number}" * (number > 1), rows.filter(pl.col("as_of").is_in(shown[first : first + _ACROSS]))


def _drawn(rows: pl.DataFrame) -> pl.DataFrame:
    happened = rows.unique(["as_of", "measure", "month"], maintain_order=True).drop_nulls("actual")
    happened = happened.select("as_of", "measure", "month", series=pl.lit(_HAPPENED), expected="actual")
    is_balance = pl.col("measure") == "balance"
    largest = rows.select(pl.col("expected").filter(is_balance).max()).item() or 0
    unit = next((name for name, size in _UNITS.items() if largest >= 2 * size), None)
    scale = pl.when(is_balance).then(_UNITS.get(unit or "", 1)).otherwise(1)
    titles = {name: name.title() for name in MAIN_MEASURES} | (
        {"balance": f"Balance, {unit}"} if unit else {}
    )
    return pl.concat([rows, happened], how="diagonal").select(
        "series",
        pl.col("low", "high") / scale,
        x="month",
        y=pl.col("expected") / scale,
        row=pl.col("measure").replace(titles),
        column="From " + pl.col("as_of"),
    )
