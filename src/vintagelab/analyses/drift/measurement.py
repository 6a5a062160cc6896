"""Measures what moved and why AUC changed, in each period of one test year."""

from vintagelab.analyses.cell import Cell
from vintagelab.analyses.drift.attribution import Attribution
from vintagelab.analyses.drift.stability import Stability
from vintagelab.tables import Tables, stack


def measure(cell: Cell) -> Tables:
    is_reference = cell.target.rows.years[0] in cell.split.training.years
    if is_reference or not len(cell.training.rows):
        return {}
    stability = Stability(cell)
    attribution = Attribution(cell)
    return stack(
        cell.label({"drift": stability.measure(scored), **attribution.measure(scored)}, period=period)
        for period, scored in cell.periods()
    )
