"""What the AUCs themselves give cause to warn of."""

from collections.abc import Iterator

import polars as pl

from vintagelab.metrics import METRICS
from vintagelab.notes import Note, warning
from vintagelab.report.wording import distinct
from vintagelab.study.schema import Study

_TOO_GOOD = 0.98
_NEAR_CHANCE = 0.55
_REVERSED = 0.45


def level_caveats(study: Study, aucs: pl.DataFrame) -> Iterator[Note]:
    if len(perfect := aucs.filter(pl.col("auc") > _TOO_GOOD)) and not study.outcome.observe_every_months:
        yield warning(
            "leak",
            f"An AUC above {_TOO_GOOD} ({distinct(perfect['model'])}) mostly means that the features "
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


def period_caveats(study: Study, aucs: pl.DataFrame) -> Iterator[Note]:
    # The splits of a holdout all have one period's name.
    aucs = aucs.with_columns(period="train") if study.holdout else aucs
    periods = aucs.unique("period", keep="first", maintain_order=True)
    if len(empty := periods.filter((pl.col("events") == 0) | (pl.col("events") == pl.col("loans")))):
        yield Note(
            "periods", f"Not evaluable, because every loan has the same outcome: {_named(study, empty)}."
        )
    if len(thin := aucs.filter(pl.col("auc").is_not_null(), pl.col("auc_low").is_null())):
        tests = "splits" if study.holdout else "periods"
        text = (
            f"{thin['period'].n_unique()} of {len(periods)} test {tests} have under 10 events, too few for "
            f"a bootstrap interval: {_named(study, thin)}."
        )
        text += " A longer period would help." if study.walk_forward and study.period != "year" else ""
        yield Note("periods", text, "warning" if 2 * thin["period"].n_unique() > len(periods) else "note")


def _named(study: Study, aucs: pl.DataFrame) -> str:
    return ("split " if study.holdout else "") + distinct(aucs["period"])


def unranked_caveats(study: Study, ranks: pl.DataFrame) -> Iterator[Note]:
    metric = METRICS[study.metrics[0]]
    unranked = [name for name in study.models if len(ranks) and name not in ranks["model"]]
    orderings = [name for name in unranked if metric.is_loss and not study.models[name].is_probability]
    if orderings:
        yield warning(
            "not ranked",
            f"Not ranked, because the {metric.label} needs probabilities: {', '.join(orderings)}. "
            "Put auc first in metrics to rank every model.",
        )
    if failed := [name for name in unranked if name not in orderings]:
        yield warning("failed", f"Not ranked, for want of results in most periods: {', '.join(failed)}.")
