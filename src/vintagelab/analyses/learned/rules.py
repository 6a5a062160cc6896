"""A decision tree's rules, as a figure."""

import textwrap
from collections.abc import Iterator

import polars as pl

from vintagelab.analyses.learned.fits import by_model, one_fit
from vintagelab.report import wording as w
from vintagelab.report.context import Context
from vintagelab.report.parts import Block, Figure

_TREE_DEPTH = 4


def tree_figures(context: Context) -> Iterator[tuple[str, Block]]:
    for number, model, rows in by_model(context, "tree"):
        fit, where = one_fit(context, rows)
        caption = (
            f"Read from left to right: each box adds a rule, and gives the training {context.rows_are} that "
            f"meet it and their {context.event} rate."
        )
        caption += (
            f" Only the first {_TREE_DEPTH} splits are drawn; tables/tree.csv has the rest."
            if max(fit["depth"]) > _TREE_DEPTH
            else ""
        )
        yield (
            "",
            Figure(
                f"tree_{number}",
                "tree",
                _lay_out(fit.filter(pl.col("depth") <= _TREE_DEPTH)),
                f"The rules of {context.name(model)}, on {where}",
                caption,
            ),
        )


def _lay_out(nodes: pl.DataFrame) -> pl.DataFrame:
    """Leaves take one row each, and a parent sits midway between its children."""
    heights: dict[int, float] = {}
    leaves = iter(range(0, -len(nodes), -1))

    def place(node: int) -> float:
        children = (
            [place(child) for child in nodes.filter(parent=node)["node"]] if nodes["parent"].count() else []
        )
        heights[node] = sum(children) / len(children) if children else next(leaves)
        return heights[node]

    place(0)
    return pl.DataFrame(
        [
            {
                "x": row["depth"],
                "y": float(heights[row["node"]]),
                "parent_y": heights.get(row["parent"], float("nan")) * 1.0,
                "value": row["rate"],
            }
            | {
                "label": textwrap.fill(row["rule"], 23, max_lines=2, placeholder="...")
                + f"\n{w.percent(row['rate'])} of {row['loans']:,}"
            }
            for row in nodes.iter_rows(named=True)
        ]
    )
