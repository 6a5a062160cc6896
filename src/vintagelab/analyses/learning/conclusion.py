"""Which models overtake the benchmark as the training set grows."""

from typing import Any

import numpy as np
import polars as pl

from vintagelab.analyses.evidence import Evidence
from vintagelab.analyses.learning.compute import (
    Curve,
    crossing,
    curve_table,
    curves_of,
    flat_from,
    matching_table,
)
from vintagelab.analyses.ranking.caveats import level_caveats
from vintagelab.analyses.ranking.leads import spread_of_lead
from vintagelab.designs.learning_curve import plan_learning_curve
from vintagelab.notes import notes_table
from vintagelab.report import wording as w
from vintagelab.stats.judging import Judged, judge
from vintagelab.stats.significance import Estimate, Spread, add_spreads
from vintagelab.study.schema import Study
from vintagelab.tables import Tables, table
from vintagelab.verdicts import Verdict, verdicts_table


def conclude(evidence: Evidence) -> Tables:
    study = evidence.study
    fits = evidence.tables["fits"]
    found = {"learning_curve_fits": fits.drop("draws")}
    if not len(usable := fits.drop_nulls("auc")):
        return found
    curves = curves_of(usable, study.seed)
    has_interval = usable["auc_low"].count() > 0
    found["learning_curve"] = curve_table(curves, has_interval)
    found["matching"] = matching_table(curves)
    found |= _overtaking(evidence, curves, has_interval)
    if study.design == "learning_curve":
        largest = found["learning_curve"].filter(pl.col("size") == pl.max("size"))
        found["notes"] = notes_table(list(level_caveats(study, largest)))
    return found


def _overtaking(evidence: Evidence, curves: dict[str, Curve], has_interval: bool) -> Tables:
    study = evidence.study
    assert study.learning_curve
    benchmark = study.curve_benchmark
    rows: dict[str, dict[str, Any]] = {
        model: {
            "model": model,
            "benchmark": benchmark,
            "flat_from": flat_from(curve, study.learning_curve.flat_within),
            "largest": max(curve),
        }
        for model, curve in curves.items()
    }
    largest = max(map(max, curves.values()))
    complete = [model for model in curves if largest in curves[model]]
    rivals = [model for model in complete if model != benchmark] if benchmark in complete else []
    leads = [_lead(evidence, curves, model, largest, has_interval) for model in rivals]
    verdicts = []
    for model, judged in zip(rivals, judge(leads, study.matters()), strict=True):
        rows[model] |= {"auc_difference": judged.mean, "low": judged.low, "high": judged.high}
        rows[model] |= _where(curves[model], curves[benchmark], judged)
        text = _text(study, rows[model], judged)
        verdicts.append(Verdict("overtakes", model, benchmark, judged.answer, judged.p_value, text))
    return {"overtaking": table(rows.values()), "verdicts": verdicts_table(verdicts)}


def _lead(
    evidence: Evidence, curves: dict[str, Curve], model: str, size: int, has_interval: bool
) -> Estimate:
    """At the largest size. Its repeats come from one pool, so they share much of one fit's luck."""
    study = evidence.study
    own = curves[model][size]
    rival = curves[study.curve_benchmark][size]
    mean = own.auc - rival.auc
    sampling = Spread(float(np.nanvar(own.test_draws - rival.test_draws, ddof=1)))
    if has_interval and {model, study.curve_benchmark} <= study.never_fitted:
        return Estimate(mean, sampling)
    if not has_interval or "replicas" not in evidence.tables:
        return Estimate(mean)
    luck = spread_of_lead(evidence.tables["replicas"].filter(metric="auc"), model, study.curve_benchmark)
    if not luck:
        return Estimate(mean)
    pool = plan_learning_curve(study, evidence.census)[0].training.whole
    shared = min(1.0, size / evidence.census.tally(pool)[0])
    of_mean = luck.variance * (shared + (1 - shared) / own.repeats)
    return Estimate(mean, add_spreads(sampling, luck._replace(variance=of_mean)))


def _where(curve: Curve, benchmark: Curve, judged: Judged) -> dict[str, Any]:
    if judged.high is None:
        return {}
    if judged.answer != "yes":
        return {"verdict": "behind" if judged.high < 0 else "level"}
    sizes = np.array(sorted(set(curve) & set(benchmark)))
    leads = np.array([curve[size].auc - benchmark[size].auc for size in sizes])
    draws = np.array([curve[size].draws - benchmark[size].draws for size in sizes])
    low, high = np.quantile([crossing(sizes, draw) for draw in draws.T], [0.025, 0.975], method="nearest")
    found = {"size": crossing(sizes, leads), "size_low": low, "size_high": high}
    verdict = "always ahead" if (leads > 0).all() else "overtakes"
    return {"verdict": verdict} | {name: round(size) for name, size in found.items() if np.isfinite(size)}


def _text(study: Study, row: dict[str, Any], judged: Judged) -> str:
    model = study.name_of(row["model"])
    benchmark = study.name_of(row["benchmark"])
    lead = f"with {row['largest']:,} training rows its lead in AUC is"
    if judged.answer == "no":
        return w.sentence(
            f"{model} does not overtake {benchmark} by {study.matters():g} or more: {lead} "
            f"{w.signed(judged.mean)}."
        )
    lead += f" {w.with_span(judged.mean, judged.low, judged.high)}"
    if judged.answer == "undecided":
        return f"The data cannot tell whether {model} overtakes {benchmark}: {lead}."
    if row["verdict"] == "always ahead":
        return w.sentence(
            f"{model} is ahead of {benchmark}: {lead}. Its mean curve is higher at each smaller size too."
        )
    return w.sentence(f"{model} overtakes {benchmark} at about {w.significant(row['size'])} rows: {lead}.")
