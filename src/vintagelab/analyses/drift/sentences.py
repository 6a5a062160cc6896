"""Each verdict of `[drift]` in words."""

from collections.abc import Iterator

import polars as pl

from vintagelab.analyses.claims import Row, auc_change
from vintagelab.analyses.drift.settings import Drift
from vintagelab.analyses.spans import at_shortest_gap
from vintagelab.report import wording as w
from vintagelab.study.event_name import event_name
from vintagelab.study.schema import Study
from vintagelab.tables import Tables
from vintagelab.verdicts import Verdict


def verdicts(found: Tables, study: Study) -> Iterator[Verdict]:
    features = at_shortest_gap(found["drift_summary"])
    for row in features.iter_rows(named=True):
        subject = row["model"] or row["feature"]
        yield Verdict("population_moved", subject, None, row["answer"], row["p_value"], _moved(row, study))
    at_gap = pl.col("gap").eq_missing(features["gap"][0])
    spans = found["attribution_spans"].filter(at_gap).to_dicts() if "attribution_spans" in found else []
    for row in spans:
        if text := _changed(row, study):
            yield Verdict(
                "relationship_changed", row["model"], row["span"], row["answer"], row["p_value"], text
            )
    if "attribution_summary" in found:
        models = found["attribution_summary"].filter(at_gap, part="auc_change")["model"]
        for model in models.filter(~models.is_in([row["model"] for row in spans])):
            text = (
                f"The populations overlap too little to tell why the AUC of {study.name_of(model)} changed."
            )
            yield Verdict("relationship_changed", model, None, "undecided", None, text)


def _moved(row: Row, study: Study) -> str:
    name = f"the score of {study.name_of(row['model'])}" if row["model"] else row["feature"]
    limit = f"{study.settings(Drift).psi_limit:g}"
    peak = f"{w.fixed(row['psi'])} in {row['period']}"
    if row["answer"] == "yes":
        periods = f"{row['periods_moved']} of {w.plural(row['periods'], study.period)}"
        return f"The population moved (PSI above {limit}) on {name} in {periods}, reaching {peak}."
    if row["answer"] == "no":
        return f"A PSI of {limit} on {name} is ruled out in every {study.period}; the highest is {peak}."
    return f"The data cannot tell whether the PSI on {name} passes {limit}; the highest is {peak}."


def _changed(row: Row, study: Study) -> str | None:
    name = study.name_of(row["model"])
    fact = "AUC " + auc_change(row, "expected from the mix of borrowers")
    size = f"{study.settings(Drift).auc_matters:g}"
    if row["p_value"] is None:
        too_few = (
            f"Too few {event_name(study)}s to test the relationship for {name} in {row['span']}: {fact}."
        )
        return too_few if row["kind"] == "whole" else None
    if row["answer"] == "yes":
        return f"The relationship that {name} relies on changed in {row['span']}: {fact}."
    if row["answer"] == "no":
        return f"No change in the relationship moved the AUC of {name} by {size} in {row['span']}: {fact}."
    return (
        f"The data cannot tell whether a change in the relationship moved the AUC of {name} by {size} in "
        f"{row['span']}: {fact}."
    )
