"""The job that joins every cell's tables and runs the analyses that span them."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from vintagelab.analysis import attribution, calibration, policies, stability
from vintagelab.analysis.classification import add_up
from vintagelab.analysis.comparison import compare
from vintagelab.analysis.costs import with_saving
from vintagelab.analysis.decay import compute_ageing
from vintagelab.analysis.learning import compute_learning_curve
from vintagelab.analysis.scored import table
from vintagelab.analysis.segments import pool_segments
from vintagelab.checks.caveats import find_caveats
from vintagelab.designs.plan import Split
from vintagelab.designs.refitting import Schedules
from vintagelab.designs.walk_forward import shortest_gap
from vintagelab.engine.cache import Entry
from vintagelab.models.catalogue import DERIVED_KINDS, kind_of, with_default_steps
from vintagelab.notes import Note, notes_table
from vintagelab.study.schema import Study
from vintagelab.tables import Tables, labelled_with, load_tables, save_tables, stack

_KEPT_WHEN_EMPTY = ("ranks", "omnibus", "pairs", "notes")
_WORKING_TABLES = ("variances", "curve_auc", "policy_auc", "policy_known", "segment_tallies")


def summarise(
    folder: Path,
    study: Study,
    cells: list[Path],
    fits: list[tuple[Split, str, Entry]],
    notes: list[Note],
    schedules: Schedules,
) -> None:
    tables = stack([*map(load_tables, cells), *_fit_tables(study, fits), {"models": _describe_models(study)}])
    if "auc" in tables:
        tables["auc"] = tables["auc"].sort("gap", "train", "period", maintain_order=True)
        share = study.holdout.test_share if study.holdout else None
        tables |= vars(compare(tables["auc"], share, study.seed, tables.get("variances")))
    for analysis in (_ageing, _learning, _decisions, _calibration, _drift, _segments):
        tables |= analysis(study, tables)
    tables |= _refitting(study, tables, schedules)
    if "cross_validation" in tables:
        tables["cross_validation"] = tables["cross_validation"].unique(maintain_order=True)
    tables["notes"] = notes_table([*notes, *find_caveats(study, tables)])
    for name in _WORKING_TABLES:
        tables.pop(name, None)
    save_tables(folder, tables)
    for name in tables.keys() & _KEPT_WHEN_EMPTY:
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
    matrix = pl.concat([matrix, tables.get("decay", matrix.clear())]).sort(
        "train", "period", maintain_order=True
    )
    # An existing score is the same at every gap, and its zeros would dilute the mean.
    ageing = compute_ageing(
        matrix.filter(~pl.col("model").is_in([name for name, spec in study.models.items() if spec.column]))
    )
    return {"ageing": ageing} | ({"decay": matrix} if study.drift else {})


def _learning(study: Study, tables: Tables) -> Tables:
    if not (study.learning_curve and "curve_auc" in tables):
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
    found = {name: add_up(tables[source], *by) for name, (source, *by) in totals.items() if source in tables}
    return {name: with_saving(rows) if "cost" in rows.columns else rows for name, rows in found.items()}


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


def _refitting(study: Study, tables: Tables, schedules: Schedules) -> Tables:
    if not (study.refitting and "policy_auc" in tables):
        return {}
    known = tables.get("policy_known", pl.DataFrame())
    followed = policies.follow_policies(
        tables["policy_auc"],
        known,
        schedules,
        shortest_gap(study),
        study.benchmark,
    )
    return {"policy_periods": followed, "policies": policies.compare_policies(followed)}


def _segments(study: Study, tables: Tables) -> Tables:
    return {"segments": pool_segments(tables["segment_tallies"])} if "segment_tallies" in tables else {}
