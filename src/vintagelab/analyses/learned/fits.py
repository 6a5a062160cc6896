"""Picks out the fits that the section shows."""

from collections.abc import Iterator

import polars as pl

from vintagelab.report.context import Context


def by_model(context: Context, name: str) -> Iterator[tuple[int, str, pl.DataFrame]]:
    if context.has(name):
        for number, ((model,), rows) in enumerate(
            context.tables[name].group_by("model", maintain_order=True), 1
        ):
            yield number, model, rows


def one_fit(context: Context, rows: pl.DataFrame) -> tuple[pl.DataFrame, str]:
    train = rows["train"][-1 if context.is_walk_forward else 0]
    name = f"the {train} vintage" if context.is_walk_forward else "the first training set"
    return rows.filter(train=train), name
