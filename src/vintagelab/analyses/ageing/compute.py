"""What an older vintage costs a model."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import polars as pl

from vintagelab.analyses.cell import Cell
from vintagelab.analyses.claims import loss_or_gain
from vintagelab.analyses.evidence import Evidence
from vintagelab.analyses.shared_periods import on_shared_periods
from vintagelab.designs import walk_forward
from vintagelab.designs.replicas import separate_fits
from vintagelab.months import MONTHS_IN
from vintagelab.report import wording as w
from vintagelab.stats.judging import Judged, judge
from vintagelab.stats.significance import Estimate, cosine_test
from vintagelab.study.schema import Study
from vintagelab.tables import Tables, table
from vintagelab.verdicts import ALL_MODELS, Verdict, verdicts_table


class Loss(NamedTuple):
    """AUC at the shortest gap less AUC at a longer one."""

    gap: int
    against_gap: int
    model: str | None
    """None for the mean over models."""
    periods: int
    estimate: Estimate


def losses(
    aucs: pl.DataFrame, count_fits: Callable[[set[int]], int] = len, period_months: int = 3
) -> Iterator[Loss]:
    """On the test periods that two gaps share, which keeps a crisis out of the difference."""
    aucs = aucs.drop_nulls("auc")
    if aucs["gap"].n_unique() < 2:
        return
    shortest = min(aucs["gap"])
    youngest = aucs.filter(gap=shortest).select("period", "model", young="auc")
    paired = aucs.filter(pl.col("gap") != shortest).join(
        youngest, on=["period", "model"], maintain_order="left"
    )
    paired = paired.select("gap", "train", "period", "model", loss=pl.col("young") - pl.col("auc"))
    overall = (
        on_shared_periods(paired, "model")
        .group_by("gap", "train", "period", maintain_order=True)
        .agg(pl.mean("loss"))
    )
    every = pl.concat([overall, paired], how="diagonal").sort("gap", maintain_order=True)
    for (gap, model), part in every.group_by("gap", "model", maintain_order=True):
        series = part.sort("period")["loss"].to_numpy()
        yield Loss(
            gap,
            shortest,
            model,
            len(part),
            cosine_test(series, count_fits(set(part["train"])), period_months),
        )


def measure_decay(cell: Cell) -> Tables:
    return cell.by_period(lambda test: {"decay": test.plain_aucs()})


def conclude(evidence: Evidence) -> Tables:
    found = _losses(evidence)
    return _tables(evidence.study, found, main_gap=max((loss.gap for loss in found), default=None))


def conclude_decay(evidence: Evidence) -> Tables:
    """The gaps beyond the design's. They get verdicts only where the design has no longer gap of its own."""
    gaps = walk_forward.gaps_of(evidence.study)
    found = [loss for loss in _losses(evidence) if loss.gap not in gaps]
    main_gap = min((loss.gap for loss in found), default=None) if len(gaps) == 1 else None
    return _tables(evidence.study, found, main_gap) | {"decay": _matrix(evidence)}


def _matrix(evidence: Evidence) -> pl.DataFrame:
    """Every fit's AUC in every period on which it was measured."""
    parts = [evidence.tables[name] for name in ("auc", "decay") if name in evidence.tables]
    matrix = pl.concat(part.select("train", "gap", "period", "model", "auc") for part in parts)
    return matrix.sort("train", "period", maintain_order=True)


def _losses(evidence: Evidence) -> list[Loss]:
    study = evidence.study
    splits = walk_forward.plan_walk_forward(study, evidence.census)
    # An existing score is the same at every gap, and its zeros would dilute the mean.
    fitted = _matrix(evidence).filter(~pl.col("model").is_in(list(study.never_fitted)))

    def count_fits(vintages: set[int]) -> int:
        return separate_fits(split.training for split in splits if split.vintage in vintages)

    return list(losses(fitted, count_fits, MONTHS_IN[study.period]))


def _tables(study: Study, found: list[Loss], main_gap: int | None) -> Tables:
    rows = (
        {
            "gap": loss.gap,
            "against_gap": loss.against_gap,
            "model": loss.model,
            "periods": loss.periods,
            "auc_change": -loss.estimate.mean,
            "low": loss.estimate.high and -loss.estimate.high,
            "high": loss.estimate.low and -loss.estimate.low,
            "p_robust": loss.estimate.p,
        }
        for loss in found
    )
    at_main_gap = [loss for loss in found if loss.gap == main_gap]
    overall = [loss for loss in at_main_gap if loss.model is None]
    each = [loss for loss in at_main_gap if loss.model is not None]
    # Only a loss can be a yes, so each of the two families spends half of the chance of error.
    verdicts = [
        _verdict(study, loss, judged)
        for family in ([overall, each] if len(each) > 1 else [each])
        for loss, judged in zip(
            family, judge([loss.estimate for loss in family], study.matters()), strict=True
        )
    ]
    return {"ageing": table(rows), "verdicts": verdicts_table(verdicts)}


def _verdict(study: Study, loss: Loss, judged: Judged) -> Verdict:
    whose = f"the AUC of {study.name_of(loss.model)}" if loss.model else "the models' mean AUC"
    text = (
        f"Lengthening the gap from {loss.against_gap} to {w.plural(loss.gap, 'year')} changes {whose} by "
        f"{w.signed(-judged.mean)} on the same {w.plural(loss.periods, study.period)}"
    )
    text += loss_or_gain(
        judged, "loss", study.matters(), too_few="separate fits", doubt="whether age costs anything"
    )
    return Verdict("ages", loss.model or ALL_MODELS, f"gap {loss.gap}", judged.answer, judged.p_value, text)
