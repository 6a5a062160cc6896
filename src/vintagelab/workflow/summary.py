"""The job that joins every cell's tables and runs the analyses that span them."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from vintagelab.analysis import attribution, calibration, decisions, policies, stability
from vintagelab.analysis.comparison import compare
from vintagelab.analysis.decay import compute_ageing
from vintagelab.analysis.learning import compute_learning_curve
from vintagelab.analysis.scored import table
from vintagelab.analysis.segments import pool_segments
from vintagelab.designs.plan import Split
from vintagelab.designs.walk_forward import gaps_of, shortest_gap
from vintagelab.engine.cache import Entry
from vintagelab.models.catalogue import DERIVED_KINDS, kind_of, with_default_steps
from vintagelab.sources.notes import Note, notes_table, warning
from vintagelab.study.schema import Study
from vintagelab.workflow.tables import Tables, labelled_with, load_tables, save_tables, stack

_TOO_GOOD = 0.98
_WORKING_TABLES = ("variances", "curve_auc", "policy_auc", "policy_known", "segment_tallies")


def summarise(
    folder: Path, study: Study, cells: list[Path], fits: list[tuple[Split, str, Entry]], notes: list[Note]
) -> None:
    tables = stack([*map(load_tables, cells), *_fit_tables(study, fits), {"models": _describe_models(study)}])
    if "auc" in tables:
        tables["auc"] = tables["auc"].sort("gap", "train", "period", maintain_order=True)
        share = study.holdout.test_share if study.holdout else None
        tables |= vars(compare(tables["auc"], share, study.seed, tables.get("variances")))
    for analysis in (_ageing, _learning, _decisions, _calibration, _drift, _refitting, _segments):
        tables |= analysis(study, tables)
    tables["notes"] = notes_table([*notes, *_result_notes(study, tables)])
    for name in _WORKING_TABLES:
        tables.pop(name, None)
    save_tables(folder, tables)
    for name in {"ranks", "omnibus", "pairs", "notes"} & set(
        tables
    ):  # these keep their columns even with no rows
        tables[name].write_parquet(folder / f"{name}.parquet")


def _fit_tables(study: Study, fits: list[tuple[Split, str, Entry]]) -> Iterator[Tables]:
    largest = max((split.size or 0 for split, *_ in fits), default=0)
    for split, model, fit in fits:
        if split.design == study.design and split.size in (None, largest):
            yield {
                name: labelled_with(table(rows), train=split.train, model=model)
                for name, rows in fit.meta.items()
            }


def _describe_models(study: Study) -> pl.DataFrame:
    rows = []
    for name, spec in study.models.items():
        kind = kind_of(spec)
        steps = with_default_steps(spec).model_dump(exclude_defaults=True, exclude={"kind", "params"})
        settings = ", ".join(
            f"{key} = {value}" for key, value in {**kind.params, **spec.params, **steps}.items()
        )
        rows.append(
            {"model": name, "kind": spec.kind, "scale": "probability" if spec.is_probability else "ordering"}
            | {"summary": DERIVED_KINDS.get(str(spec.kind), kind.summary), "settings": settings}
        )
    return table(rows)


def _ageing(study: Study, tables: Tables) -> Tables:
    if not (study.walk_forward and "auc" in tables):
        return {}
    matrix = tables["auc"].select("train", "gap", "period", "model", "auc")
    if not study.drift:
        return {"ageing": compute_ageing(matrix)}
    matrix = pl.concat([matrix, tables.get("decay", matrix.clear())]).sort(
        "train", "period", maintain_order=True
    )
    return {"ageing": compute_ageing(matrix), "decay": matrix}


def _learning(study: Study, tables: Tables) -> Tables:
    if not study.learning_curve:
        return {}
    curve = compute_learning_curve(
        tables["curve_auc"], study.curve_benchmark, study.learning_curve.flat_within, study.seed
    )
    return curve | {"learning_curve_fits": tables["curve_auc"].drop("draws")}


def _decisions(study: Study, tables: Tables) -> Tables:
    totals = {
        "classification_totals": ("classification",),
        "cost_totals": ("costs",),
        "cost_curve": ("cost_curve", "refused_in_training"),
        "cost_sensitivity": ("cost_sensitivity", "margin", "loss_given_default"),
    }
    return {
        name: decisions.add_up(tables[source], *by)
        for name, (source, *by) in totals.items()
        if source in tables
    }


def _calibration(study: Study, tables: Tables) -> Tables:
    if not (study.calibration and "calibration" in tables):
        return {}
    # Holdout splits overlap, so only the first is pooled.
    separate = pl.lit(True) if study.walk_forward else pl.col("train") == 1
    found = {
        "calibration_alerts": calibration.find_alerts(
            tables["calibration"].filter(separate), study.calibration
        )
    }
    if "calibration_grades" in tables:
        found["calibration_pooled"] = calibration.pool_grades(tables["calibration_grades"].filter(separate))
    return found


def _drift(study: Study, tables: Tables) -> Tables:
    if "drift" not in tables:
        return {}
    weights = {"coefficients": ("term", "standardised"), "importances": ("feature", "importance")}
    found = stack(
        {"turnover": stability.compute_turnover(tables[name], *columns)}
        for name, columns in weights.items()
        if name in tables
    )
    if "attribution" in tables:
        found["attribution_summary"] = attribution.summarise_attribution(tables["attribution"])
    return found | {"drift_summary": stability.summarise_drift(tables["drift"])}


def _refitting(study: Study, tables: Tables) -> Tables:
    if not (study.refitting and "policy_auc" in tables):
        return {}
    known = tables.get("policy_known", pl.DataFrame())
    followed = policies.follow_policies(
        tables["policy_auc"],
        known,
        study.refitting.every,
        gaps_of(study)[0],
        shortest_gap(study),
        study.benchmark,
    )
    return {"policy_periods": followed, "policies": policies.compare_policies(followed)}


def _segments(study: Study, tables: Tables) -> Tables:
    return {"segments": pool_segments(tables["segment_tallies"])} if "segment_tallies" in tables else {}


def _listed(names: pl.Series) -> str:
    return ", ".join(names.unique().sort().cast(pl.String))


def _result_notes(study: Study, tables: Tables) -> Iterator[Note]:
    for (model,), fits in tables.get("convergence", pl.DataFrame(schema=["model"])).group_by(
        "model", maintain_order=True
    ):
        if len(stuck := fits.filter(~pl.col("converged"))):
            yield warning(
                "convergence",
                f"{model} did not converge on {_listed(stuck['train'])}, so its scores there are unreliable.",
            )
        if len(separated := fits.filter(pl.col("separated") != "")):
            features = _listed(separated["separated"].str.split(", ").explode())
            yield Note(
                "convergence",
                f"In {len(separated)} of {model}'s {len(fits)} fits the classes separate: some values of "
                f"{features} occur with "
                "only one outcome, so their coefficients have no finite estimate. A weak prior holds "
                "those, and no others, finite.",
            )
    if orderings := [name for name, spec in study.models.items() if not spec.is_probability]:
        yield Note(
            "orderings",
            f"Orderings only, not probabilities: {', '.join(orderings)}. Analyses that need a probability "
            "skip them.",
        )
    if "auc" not in tables:
        return
    aucs, ranks = tables["auc"], tables["ranks"]
    periods = aucs.unique("period", keep="first", maintain_order=True)
    if len(empty := periods.filter((pl.col("events") == 0) | (pl.col("events") == pl.col("loans")))):
        yield Note(
            "periods", f"Not evaluable, because every loan has the same outcome: {_listed(empty['period'])}."
        )
    if len(thin := aucs.filter(pl.col("auc").is_not_null(), pl.col("auc_low").is_null())):
        text = (
            f"{thin['period'].n_unique()} of {len(periods)} test periods have under 10 events, too few for "
            f"a bootstrap interval: {_listed(thin['period'])}."
        )
        text += " A longer period would help." if study.walk_forward and study.period != "year" else ""
        yield Note("periods", text, "warning" if 2 * thin["period"].n_unique() > len(periods) else "note")
    if unranked := [name for name in study.models if len(ranks) and name not in ranks["model"]]:
        yield warning("failed", f"Not ranked, for want of results in most periods: {', '.join(unranked)}.")
    if (
        len(perfect := ranks.filter(pl.col("mean_auc") > _TOO_GOOD))
        and not study.outcome.observe_every_months
    ):
        yield warning(
            "leak",
            f"An AUC above {_TOO_GOOD} ({_listed(perfect['model'])}) mostly means that the features "
            "together give the outcome away.",
        )
