"""What a report is made of: plain values that the page, the figures and the LaTeX are all drawn from."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import polars as pl

MISSING = "\N{EN DASH}"
FIGURE_FORMATS = ("svg", "png", "pdf")
Columns = dict[str, tuple[Any, ...]]
"""Maps each heading to a formatter and the columns that it takes."""


@dataclass(frozen=True)
class Figure:
    name: str
    chart: str
    """A module of `report.charts`, whose `draw` takes `data` and `options`."""
    data: pl.DataFrame
    title: str
    caption: str
    """What to see in it."""
    options: dict[str, Any] = field(default_factory=dict)
    may_lead: bool = False
    """The first such figure opens the report."""

    @property
    def module(self) -> str:
        return f"vintagelab.report.charts.{self.chart}"


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    header: list[str]
    rows: list[list[str]]
    is_number: list[bool]
    caption: str = ""
    may_lead: bool = False
    """Such tables stand on the first page, under the board, so they must be short."""

    @classmethod
    def of(
        cls,
        name: str,
        title: str,
        frame: pl.DataFrame,
        columns: Columns,
        caption: str = "",
        may_lead: bool = False,
    ) -> "Table":
        """Columns that are absent or empty are dropped."""
        shown: dict[str, tuple[Callable[..., str], list[str]]] = {
            heading: (write, names)
            for heading, (write, *names) in columns.items()
            if names[0] in frame.columns and frame[names[0]].count()
        }
        rows = [
            [
                MISSING if row[names[0]] is None else write(*(row[name] for name in names))
                for write, names in shown.values()
            ]
            for row in frame.iter_rows(named=True)
        ]
        return cls(
            name,
            title,
            list(shown),
            rows,
            [frame[names[0]].dtype.is_numeric() and write is not str for write, names in shown.values()],
            caption,
            may_lead,
        )


Block = Figure | Table | str


class Finding(NamedTuple):
    """One row of the first page's board."""

    question: str
    """Short, as in "Is the predicted level right?"."""
    status: Literal["problem", "open", "clear", "fact"]
    """Worst first: something is wrong; the data cannot tell; it is settled; nothing is claimed."""
    answer: str
    """A few words."""
    figure: str
    """The figure that decides it, in one short line."""
    text: str
    """The same in whole sentences."""


@dataclass(frozen=True)
class Section:
    anchor: str
    title: str
    answer: list[str]
    blocks: list[Block]
    headline: list[Finding] = field(default_factory=list)
    """What goes on the report's first screen."""
