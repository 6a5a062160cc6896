"""Ranks the models over every period, and says which differences are real."""

import polars as pl

from vintagelab.analyses.evidence import Evidence
from vintagelab.analyses.ranking.caveats import level_caveats, period_caveats, unranked_caveats
from vintagelab.analyses.ranking.comparison import compare_matrices, rank_rows
from vintagelab.analyses.ranking.leads import LeadTester
from vintagelab.analyses.ranking.matrix import matrices
from vintagelab.analyses.ranking.sampling_error import Sketches
from vintagelab.analyses.ranking.verdicts import judge_leads
from vintagelab.designs.planners import leading_design
from vintagelab.metrics import METRICS
from vintagelab.notes import notes_table
from vintagelab.tables import Tables, table
from vintagelab.verdicts import Verdict


def conclude(evidence: Evidence) -> Tables:
    study = evidence.study
    in_time_order = {
        name: rows.sort("gap", "train", "period", maintain_order=True)
        for name, rows in evidence.tables.items()
    }
    testers = _testers(evidence)
    ranked = [tester.matrix for tester in testers[study.metrics[0]]]
    found = {"auc": in_time_order["auc"]} | vars(compare_matrices(ranked, testers["auc"], study.seed))
    if "metrics" in in_time_order:
        found["metrics"] = in_time_order["metrics"].filter(pl.col("metric").is_in(study.metrics))
    found["metric_ranks"] = table(
        rank_rows(tester.matrix for name in study.metrics for tester in testers[name])
    )
    # A verdict is about the shortest gap alone, so that the other gaps are no further chances of error.
    leads = table(
        row for name in study.metrics for tester in testers[name][:1] for row in judge_leads(study, tester)
    )
    if len(leads):
        found["verdicts"] = leads.select(Verdict._fields)
        found["leads"] = leads.drop("text")
    notes = [*period_caveats(study, found["auc"]), *unranked_caveats(study, found["ranks"])]
    if len(means := table(rank_rows(tester.matrix for tester in testers["auc"][:1]))):
        notes += level_caveats(study, means.select("model", auc="mean_value"))
    return found | {"notes": notes_table(notes)}


def _testers(evidence: Evidence) -> dict[str, list[LeadTester]]:
    """For each metric, one for each gap."""
    study = evidence.study
    trainings = {split.label: split.training for split in leading_design(study, evidence.census)}
    test_share = study.holdout.test_share if study.holdout else None

    def part(name: str, metric: str, gap: int | None) -> pl.DataFrame | None:
        rows = evidence.tables.get(name)
        return None if rows is None else rows.filter(pl.col("gap").eq_missing(gap), metric=metric)

    testers: dict[str, list[LeadTester]] = {name: [] for name in (*study.metrics, "auc")}
    for name in testers if "metrics" in evidence.tables else ():
        for matrix in matrices(evidence.tables["metrics"].filter(metric=name), METRICS[name]):
            sketches = part("sketches", name, matrix.gap)
            testers[name].append(
                LeadTester(
                    matrix,
                    test_share,
                    trainings,
                    None if sketches is None else Sketches(sketches, tests_overlap=bool(test_share)),
                    part("replicas", name, matrix.gap),
                    study.never_fitted,
                )
            )
    return testers
