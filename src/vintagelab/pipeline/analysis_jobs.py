"""What a worker does for any analysis: measure one cell, or conclude from all of them."""

from pathlib import Path
from typing import Any

from vintagelab.analyses.cell import Cell
from vintagelab.analyses.evidence import Evidence
from vintagelab.designs.census import Census
from vintagelab.engine.code import Step, resolve
from vintagelab.engine.threads import one_thread
from vintagelab.study.schema import Study
from vintagelab.tables import labelled_with, load_tables, save_tables, stack, table

Description = tuple[int, str, dict[str, Any]]
"""A fit's `train`, its model, and the rows of each table that it gave."""


def measure(folder: Path, step: Step, *cell: Any) -> None:
    function = resolve(step)
    with one_thread():
        save_tables(folder, function(Cell(*cell)))


def conclude(
    folder: Path, step: Step | None, study: Study, census: Census, cells: list[Path], fits: list[Description]
) -> None:
    described = (
        {name: labelled_with(table(rows), train=train, model=model) for name, rows in tables.items()}
        for train, model, tables in fits
    )
    tables = stack([*map(load_tables, cells), *described])
    if step and tables:
        tables = resolve(step)(Evidence(study, census, tables))
    save_tables(folder, tables, keep_empty=True)
