"""Joins what moved and why AUC changed."""

import polars as pl

from vintagelab.analyses.cell import Cell
from vintagelab.analyses.drift.attribution import Attribution, summarise_attribution
from vintagelab.analyses.drift.settings import Drift
from vintagelab.analyses.drift.stability import Stability, compute_turnover, summarise_drift
from vintagelab.analyses.evidence import Evidence
from vintagelab.analyses.scored import Scored
from vintagelab.cohorts.rows import columns_of
from vintagelab.designs.sampling import number_groups
from vintagelab.models.populations import chance_of_later
from vintagelab.tables import Tables, stack

_WEIGHTS = {"coefficients": ("term", "standardised"), "importances": ("feature", "importance")}


def measure(cell: Cell) -> Tables:
    training = cell.training
    is_reference = cell.target.rows.years[0] in cell.split.training.years
    if is_reference or not len(training.rows):
        return {}
    settings = cell.study.settings(Drift)
    stability = Stability(training, cell.store.features, settings)
    attribution = Attribution(training, cell.probabilities, settings.min_overlap)
    names = cell.store.features or tuple(dict.fromkeys(cell.study.score_columns))

    def measure_period(period: Scored) -> Tables:
        is_mature = len(period.labelled.rows) > 0
        test = period.labelled if is_mature else period
        loans = number_groups(pl.concat([training.rows["loan_id"], test.rows["loan_id"]]))
        earlier = columns_of(training.rows, names)
        chances = chance_of_later(earlier, columns_of(test.rows, names), loans, cell.study.seed)
        return {
            "drift": stability.compute(period),
            "attribution": attribution.compute(test, chances, is_mature),
        }

    return stack(cell.label(measure_period(scored), period=period) for period, scored in cell.periods())


def conclude(evidence: Evidence) -> Tables:
    measured = evidence.tables
    if "drift" not in measured:
        return {}
    found = stack(
        {"turnover": compute_turnover(measured[name], *columns)}
        for name, columns in _WEIGHTS.items()
        if name in measured
    )
    found["drift"] = measured["drift"]
    found["drift_summary"] = summarise_drift(measured["drift"])
    if "attribution" in measured:
        found["attribution"] = measured["attribution"]
        found["attribution_summary"] = summarise_attribution(measured["attribution"])
    return found
