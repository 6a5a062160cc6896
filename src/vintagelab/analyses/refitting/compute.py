"""Back-tests refitting policies: how often to refit, on which window, and which model to use."""

import polars as pl

from vintagelab.analyses.cell import Cell
from vintagelab.analyses.costs.compute import priced
from vintagelab.analyses.evidence import Evidence
from vintagelab.analyses.refitting.naming import SWITCH
from vintagelab.analyses.refitting.plan import Schedules, plan_schedules
from vintagelab.analyses.scored import Scored
from vintagelab.analyses.shared_periods import on_shared_periods
from vintagelab.cohorts.rows import outcome_as_of
from vintagelab.designs.walk_forward import as_of, shortest_gap
from vintagelab.tables import Tables, labelled_with, table

POLICY = ("every", "window", "model")


def follow_policies(
    aucs: pl.DataFrame, known: pl.DataFrame, schedules: Schedules, label_wait: int, benchmark: str
) -> pl.DataFrame:
    """The fit and model that each policy uses in each period, and their results. `every` is 0 for never.

    `known` has each fit's AUC on a whole test year, on the labels known `label_wait` years after that
    year's end. A switching policy picks, at the start of each year, the leader in the latest such year.
    """
    models = aucs["model"].unique(maintain_order=True).to_list()
    choices = []
    by_year = known.group_by("window", "train", "year") if len(known) else ()
    records = {key: dict(part.select("model", "auc").iter_rows()) for key, part in by_year}
    for (window, every), in_use in schedules.items():
        leader = benchmark
        for year, train in in_use.items():
            latest = year - label_wait - 1
            record = records.get((window, in_use.get(latest), latest), {})
            leader = max(record, key=lambda model: (record[model], model == leader), default=leader)
            uses = {model: model for model in models} | ({SWITCH: leader} if len(models) > 1 else {})
            choice = {"every": every, "window": window, "year": year, "train": train}
            choices += [choice | {"model": model, "used": used} for model, used in uses.items()]
    results = aucs.drop("gap").rename({"model": "used"})
    followed = table(choices).join(
        results, on=["window", "train", "year", "used"], maintain_order="left_right"
    )
    return followed.sort("period", maintain_order=True)


def _labelled(cell: Cell, rows: pl.DataFrame) -> pl.DataFrame:
    return labelled_with(rows, window=cell.split.window, year=cell.target.rows.years[0])


def measure(cell: Cell) -> Tables:
    found = cell.by_period(lambda test: {"policy_auc": _labelled(cell, test.plain_aucs())})
    month = as_of(cell.target.rows.years[0], cell.study)
    known = cell.test.where((cell.test.rows["known"] <= month).fill_null(False).to_numpy())
    as_then = Scored(known.rows.with_columns(outcome_as_of(month)), known.scores)
    return found | cell.label({"policy_known": _labelled(cell, as_then.plain_aucs())})


def followed_policies(evidence: Evidence) -> pl.DataFrame:
    study = evidence.study
    return follow_policies(
        evidence.tables["policy_auc"],
        evidence.tables.get("policy_known", pl.DataFrame()),
        plan_schedules(study, evidence.census),
        shortest_gap(study),
        study.benchmark,
    )


def measure_costs(cell: Cell) -> Tables:
    cell, pricing = priced(cell)

    def cost(test: Scored) -> Tables:
        costs = pricing.compute(test, cell.votes, with_sweeps=False).get("costs")
        return {} if costs is None else {"policy_cost": _labelled(cell, costs.select("cost", used="model"))}

    return cell.by_period(cost)


def conclude_costs(evidence: Evidence) -> Tables:
    if "policy_cost" not in evidence.tables or "policy_auc" not in evidence.tables:
        return {}
    keys = ["window", "train", "period", "used"]
    costs = followed_policies(evidence).join(evidence.tables["policy_cost"], on=keys, maintain_order="left")
    totals = (
        on_shared_periods(costs.drop("gap"), *POLICY)
        .group_by(POLICY, maintain_order=True)
        .agg(pl.sum("cost"))
    )
    return {"policy_costs": totals.with_columns(cost_regret=pl.col("cost") - pl.min("cost"))}
