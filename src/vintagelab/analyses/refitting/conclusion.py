"""Compares the policies, and says which beat never refitting."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from vintagelab.analyses.claims import loss_or_gain
from vintagelab.analyses.evidence import Evidence
from vintagelab.analyses.refitting import naming
from vintagelab.analyses.refitting.compute import POLICY, followed_policies
from vintagelab.analyses.refitting.luck import Luck, Shares
from vintagelab.analyses.refitting.plan import training_of
from vintagelab.analyses.refitting.settings import Refitting
from vintagelab.analyses.shared_periods import on_shared_periods
from vintagelab.designs.plan import MIN_FITS
from vintagelab.months import MONTHS_IN
from vintagelab.notes import Note, notes_table, warning
from vintagelab.report import wording as w
from vintagelab.stats.judging import Judged, judge
from vintagelab.stats.significance import Estimate, add_spreads, cosine_freedom, cosine_spread
from vintagelab.study.schema import Study
from vintagelab.tables import Tables, table
from vintagelab.verdicts import Verdict, verdicts_table

Policy = tuple[int, str, str]
"""Years between refits, the window and the model."""


class _Policies:
    """Each policy's record on the periods that all share."""

    def __init__(self, evidence: Evidence, shared: pl.DataFrame) -> None:
        self.study = evidence.study
        self.records: dict[Any, pl.DataFrame] = dict(iter(shared.group_by(POLICY, maintain_order=True)))
        self.aucs = {policy: record["auc"].to_numpy() for policy, record in self.records.items()}
        self.years = shared["year"].n_unique()
        events = evidence.census.by_year(pl.col("outcome") == 1)

        def events_of(window: str, vintage: int) -> dict[int, int]:
            years = training_of(vintage, window, self.study, evidence.census).years
            return {year: max(events.get(year, 0), 1) for year in years}

        self.luck = Luck(evidence.tables["policy_auc"], events_of)

    def _shares(self, policy: Policy) -> Shares:
        served = Counter(self.records[policy]["window", "used", "train"].rows())
        return {
            fit: count / served.total()
            for fit, count in served.items()
            if fit[1] not in self.study.never_fitted
        }

    def refits(self, policy: Policy, never: Policy) -> bool:
        """One that never came to use a second fit would gain exactly nothing, which is no evidence."""
        has_fits = policy[2] not in self.study.never_fitted and not _has_only_scores(self.study)
        return has_fits and not self.records[policy]["train"].equals(self.records[never]["train"])

    def lead(self, subject: Policy, other: Policy) -> Estimate:
        leads = self.aucs[subject] - self.aucs[other]
        luck = self.luck.spread(self._shares(subject), self._shares(other))
        if luck is None or self.years < MIN_FITS:
            return Estimate(float(leads.mean()))
        freedom = min(cosine_freedom(len(leads), MONTHS_IN[self.study.period]), self.years - 2)
        # A real gain grows as the old fit ages. The slowest cosine would take that growth for noise.
        periods = cosine_spread(leads, freedom, first=2)
        return Estimate(float(leads.mean()), add_spreads(periods, luck))


def conclude(evidence: Evidence) -> Tables:
    if "policy_auc" not in evidence.tables:
        return {}
    followed = followed_policies(evidence)
    shared = on_shared_periods(followed, *POLICY)
    notes = list(_caveats(evidence.study, followed, shared))
    found = {"policy_periods": followed, "notes": notes_table(notes)}
    if not len(shared):
        return found
    policies = _Policies(evidence, shared)
    gains = {
        policy: policies.lead(policy, never)
        for policy in policies.aucs
        if (never := (0, policy[1], policy[2])) in policies.aucs and policies.refits(policy, never)
    }
    judged = _judge_gains(evidence.study, gains)
    verdicts = [_verdict(evidence.study, policy, each) for policy, each in judged.items()]
    return found | {"policies": _table(policies, gains, judged), "verdicts": verdicts_table(verdicts)}


def _has_only_scores(study: Study) -> bool:
    return study.never_fitted == set(study.models)


def _caveats(study: Study, followed: pl.DataFrame, shared: pl.DataFrame) -> Iterator[Note]:
    if len(shared) < len(followed):
        yield warning(
            "failed",
            "Some refitting policies lack results, so the rest are compared on the periods that they share.",
        )
    refitted = followed.filter(pl.col("train").n_unique().over("every", "window") > 1)
    if _has_only_scores(study):
        yield Note(
            "refitting", "Every model is an existing score, so no policy refits and no gain is tested."
        )
    elif idle := [every for every in study.settings(Refitting).every if every not in refitted["every"]]:
        schedules = w.listing(map(naming.schedule, idle), "or")
        yield Note("refitting", f"Not tested, for want of results from a second fit: a model {schedules}.")


def _judge_gains(study: Study, gains: dict[Policy, Estimate]) -> dict[Policy, Judged]:
    """The main policy is fixed beforehand: the benchmark, refitted most often, on the first window.

    Only a gain can be a yes, so it and the family of all the others each spend half of the chance of error.
    """
    settings = study.settings(Refitting)
    fitted = [model for model in (study.benchmark, *study.models) if model not in study.never_fitted]
    main = [policy for policy in gains if policy == (settings.every[0], settings.windows[0], *fitted[:1])]
    judged: dict[Policy, Judged] = {}
    for family in (main, [policy for policy in gains if policy not in main]):
        judged |= dict(zip(family, judge([gains[policy] for policy in family], study.matters()), strict=True))
    return judged


def _table(policies: _Policies, gains: dict[Policy, Estimate], judged: dict[Policy, Judged]) -> pl.DataFrame:
    aucs = policies.aucs
    best = max(aucs, key=lambda policy: aucs[policy].mean())
    best_each_period = np.max(list(aucs.values()), axis=0)
    # The best is picked after the event, so its test stands for that of every pair.
    pairs = max(len(aucs) * (len(aucs) - 1) // 2, 1)
    rows = []
    for policy, record in policies.records.items():
        regret = policies.lead(best, policy)
        row = {
            **dict(zip(POLICY, policy, strict=True)),
            "periods": len(record),
            "fits": record["train"].n_unique(),
            "first_vintage": record["train"].min(),
            "auc": aucs[policy].mean(),
            "regret": regret.mean,
            "regret_low": regret.low,
            "regret_high": regret.high,
            "p_robust": regret.p,
            "p_robust_holm": regret.p and min(1.0, regret.p * pairs),
            "regret_each_period": (best_each_period - aucs[policy]).mean(),
        }
        if gain := judged.get(policy):
            row |= {"gain_over_never": gain.mean, "gain_low": gain.low, "gain_high": gain.high}
            row |= {"p_gain": gains[policy].p, "p_gain_holm": gain.p_value, "answer": gain.answer}
        rows.append(row)
    return table(rows).sort("auc", descending=True, maintain_order=True)


def _verdict(study: Study, policy: Policy, judged: Judged) -> Verdict:
    name = naming.policy_name(*policy, study.name_of)
    text = f"Against never refitting, {name}, changes mean AUC by {w.signed(judged.mean)}"
    text += loss_or_gain(
        judged, "gain", study.matters(), too_few="vintages", doubt="that from the luck of the fits"
    )
    every, window, model = policy
    return Verdict("refit_gains", model, f"every {every}, {window}", judged.answer, judged.p_value, text)
