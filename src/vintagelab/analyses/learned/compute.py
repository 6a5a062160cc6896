"""Gathers what each fit learned, and warns of those that went wrong."""

from collections.abc import Iterator

import polars as pl

from vintagelab.analyses.cell import Cell
from vintagelab.analyses.evidence import Evidence
from vintagelab.analyses.scored import Scored
from vintagelab.notes import Note, notes_table, warning
from vintagelab.report.wording import distinct
from vintagelab.study.schema import Study
from vintagelab.tables import Tables, labelled_with


def measure(cell: Cell) -> Tables:
    held_out = Scored(cell.training.rows, cell.training.fold_scores)
    return {"cross_validation": labelled_with(held_out.plain_aucs(), train=cell.split.label)}


def conclude(evidence: Evidence) -> Tables:
    return evidence.tables | {"notes": notes_table(list(_fit_caveats(evidence.study, evidence.tables)))}


def _fit_caveats(study: Study, tables: Tables) -> Iterator[Note]:
    for (model,), fits in tables.get("convergence", pl.DataFrame(schema=["model"])).group_by(
        "model", maintain_order=True
    ):
        if len(stuck := fits.filter(~pl.col("converged"))):
            yield warning(
                "convergence",
                f"{model} did not converge on {distinct(stuck['train'])}, so its scores there are "
                "unreliable.",
            )
        if len(separated := fits.filter(pl.col("separated") != "")):
            features = distinct(separated["separated"].str.split(", ").explode())
            yield Note(
                "convergence",
                f"In {len(separated)} of {model}'s {len(fits)} fits the classes separate: some values of "
                f"{features} occur with "
                "only one outcome, so their coefficients have no finite estimate. A weak prior holds "
                "those, and no others, finite.",
            )
