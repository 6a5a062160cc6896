"""What the results themselves give cause to warn of."""

from collections.abc import Iterator

import polars as pl

from vintagelab.notes import Note, warning
from vintagelab.study.schema import Study
from vintagelab.tables import Tables

_TOO_GOOD = 0.98
_NEAR_CHANCE = 0.55
_REVERSED = 0.45


def _listed(names: pl.Series, most: int = 12) -> str:
    names = names.unique().sort().cast(pl.String)
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def find_caveats(study: Study, tables: Tables) -> Iterator[Note]:
    yield from _fit_caveats(study, tables)
    if "auc" in tables:
        yield from _period_caveats(study, tables)
    if len(tables.get("ranks", ())):
        yield from _level_caveats(
            study,
            tables["ranks"].filter(pl.col("gap").eq_missing(pl.min("gap"))).select("model", auc="mean_auc"),
        )
    elif "learning_curve" in tables:
        yield from _level_caveats(study, tables["learning_curve"].filter(pl.col("size") == pl.max("size")))
    if "policies" in tables:
        followed = tables["policy_periods"]
        lost = followed["period"].n_unique() - max(
            tables["policies"].get_column("periods", default=pl.Series([0]))
        )
        if lost or followed.n_unique(["every", "window", "model"]) > len(tables["policies"]):
            yield warning(
                "failed",
                "Some refitting policies lack results, so the rest are compared on the periods that they "
                "share.",
            )


def _level_caveats(study: Study, aucs: pl.DataFrame) -> Iterator[Note]:
    if len(perfect := aucs.filter(pl.col("auc") > _TOO_GOOD)) and not study.outcome.observe_every_months:
        yield warning(
            "leak",
            f"An AUC above {_TOO_GOOD} ({_listed(perfect['model'])}) mostly means that the features "
            "together give the outcome away.",
        )
    if (aucs["auc"] < _NEAR_CHANCE).all():
        yield warning(
            "near chance",
            f"No model's AUC reaches {_NEAR_CHANCE}, so none ranks these loans much better than chance.",
        )
    for model in aucs.filter(pl.col("auc") < _REVERSED)["model"]:
        if study.models[model].column:
            yield warning(
                "reversed", f"{model} ranks the loans backwards. Check its direction: higher_is, or order."
            )


def _fit_caveats(study: Study, tables: Tables) -> Iterator[Note]:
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


def _period_caveats(study: Study, tables: Tables) -> Iterator[Note]:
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
