"""Gathers what each fit learned, and warns of those that went wrong."""

from collections.abc import Iterator

import polars as pl

from vintagelab.analyses.cell import Cell
from vintagelab.analyses.evidence import Evidence
from vintagelab.analyses.scored import Scored
from vintagelab.notes import Note, notes_table
from vintagelab.report.wording import distinct
from vintagelab.tables import Tables, labelled_with


def measure(cell: Cell) -> Tables:
    held_out = Scored(cell.training.rows, cell.training.fold_scores)
    return {"cross_validation": labelled_with(held_out.plain_aucs(), train=cell.split.label)}


def conclude(evidence: Evidence) -> Tables:
    fits = evidence.tables.get("convergence")
    notes = [] if fits is None else list(_separation_notes(fits))
    return evidence.tables | {"notes": notes_table(notes)}


def _separation_notes(every_fit: pl.DataFrame) -> Iterator[Note]:
    for (model,), fits in every_fit.group_by("model", maintain_order=True):
        if len(separated := fits.filter(pl.col("separated") != "")):
            features = distinct(separated["separated"].str.split(", ").explode())
            ending = (
                "A weak prior holds those, and no others, finite."
                if separated["has_prior"].all()
                else "The study has switched the prior off, so a loan with such a value scores almost 0 or 1."
            )
            yield Note(
                "convergence",
                f"In {len(separated)} of {model}'s {len(fits)} fits the classes separate: some values of "
                f"{features} occur with only one outcome, so their coefficients have no finite estimate. "
                f"{ending}",
            )
