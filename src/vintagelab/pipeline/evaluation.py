"""The job that turns one cell's scores into its predictions file and its rows of every table."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from vintagelab.analysis.attribution import Attribution
from vintagelab.analysis.calibration import compute_calibration
from vintagelab.analysis.classification import compute_classification
from vintagelab.analysis.costs import Pricing
from vintagelab.analysis.discrimination import compute_auc, compute_variances
from vintagelab.analysis.scored import Scored, table
from vintagelab.analysis.segments import tally_segments
from vintagelab.analysis.stability import Stability
from vintagelab.cohorts.rows import columns_of, outcome_as_of
from vintagelab.designs.sampling import number_groups
from vintagelab.designs.store import Store
from vintagelab.designs.walk_forward import as_of
from vintagelab.models.populations import chance_of_later
from vintagelab.pipeline.execution import Cell
from vintagelab.pipeline.model_jobs import one_thread
from vintagelab.pipeline.scores import CellScores
from vintagelab.stats.auc import auc
from vintagelab.study.schema import Study
from vintagelab.tables import Tables, labelled_with, save_tables, stack

_CURVE_DRAWS = 400


def evaluate(folder: Path, study: Study, store: Store, cell: Cell) -> dict[str, Any]:
    with one_thread():
        evaluation = _Evaluation(study, store, cell)
        save_tables(folder, stack(evaluation.tables()))
    has_predictions = (
        cell.test.is_main and bool(evaluation.test.scores) and len(evaluation.test.labelled.rows) > 0
    )
    if has_predictions:
        evaluation.predictions().write_parquet(
            folder / "loans" / "predictions.parquet", compression_level=1, statistics=False, mkdir=True
        )
    return {"has_predictions": has_predictions}


class _Evaluation(CellScores):
    def tables(self) -> Iterator[Tables]:
        study, split, test = self.study, self.cell.split, self.cell.test
        if not len(self.test.rows):
            return
        if split.design == "learning_curve":
            aucs = self._auc(self.test, _CURVE_DRAWS)
            events = int(self.training.rows["outcome"].sum())
            yield {
                "curve_auc": labelled_with(
                    aucs, size=split.size, train=split.train, period=test.period, training_events=events
                )
            }
            return
        pricing = Pricing(study.costs, self.training) if study.costs else None
        if split.design == "refitting":
            yield from self._policy_tables(pricing)
            return
        for period, scored in self._periods():
            found = (
                self._period_tables(scored, pricing)
                if test.is_main
                else {"decay": self._plain_auc(scored.labelled)}
            )
            yield {
                name: labelled_with(rows, train=split.train, gap=test.gap, period=period)
                for name, rows in found.items()
            }
        if test.is_main:
            yield self._whole_cell_tables()

    def _periods(self) -> Iterator[tuple[str, Scored]]:
        names = self.test.rows["period"]
        return ((period, self.test.where((names == period).to_numpy())) for period in names.unique().sort())

    def _auc(self, scored: Scored, draws: int) -> pl.DataFrame:
        # The seed follows the test rows alone, so every fit meets the same draws.
        held = self.cell.test.rows.held_out
        seed = [self.study.seed, held.repeat if held else int(scored.rows["month"].min())]  # type: ignore[arg-type]
        return compute_auc(scored, list(self.study.models), draws, seed)

    def _plain_auc(self, scored: Scored) -> pl.DataFrame:
        scores = scored.scores if len(scored.rows) and scored.smaller_class else {}
        return table({"model": model, "auc": auc(scored.outcome, score)} for model, score in scores.items())

    def _period_tables(self, period: Scored, pricing: Pricing | None) -> Tables:
        study, scored = self.study, period.labelled
        found: Tables = {}
        design = study.walk_forward or study.holdout
        assert design
        is_reference = self.cell.test.rows.years[0] in self.cell.split.training.years
        if study.drift and len(self.training.rows) and not is_reference:
            found |= self._drift_tables(period)
        if not len(scored.rows):
            return found
        found["auc"] = self._auc(scored, design.bootstraps).drop("draws")
        found["variances"] = labelled_with(compute_variances(scored), events=scored.smaller_class)
        if study.classification:
            found["classification"] = compute_classification(scored, self.thresholds)
        if pricing:
            found |= pricing.compute(scored, self.votes)
        if study.calibration:
            found |= compute_calibration(scored, self.training, self.probabilities, study.calibration)
        return found

    @cached_property
    def _drift(self) -> tuple[Stability, Attribution]:
        assert self.study.drift
        return (
            Stability(self.training, self.store.features, self.study.drift),
            Attribution(self.training, self.probabilities, self.study.drift.min_overlap),
        )

    def _drift_tables(self, period: Scored) -> Tables:
        stability, attribution = self._drift
        is_mature = len(period.labelled.rows) > 0
        scored, names = (
            period.labelled if is_mature else period,
            self.store.features or tuple(dict.fromkeys(self.study.score_columns)),
        )
        loans = number_groups(pl.concat([self.training.rows["loan_id"], scored.rows["loan_id"]]))
        chances = chance_of_later(
            columns_of(self.training.rows, names), columns_of(scored.rows, names), loans, self.study.seed
        )
        return {
            "drift": stability.compute(period),
            "attribution": attribution.compute(scored, chances, is_mature),
        }

    def _whole_cell_tables(self) -> Tables:
        split, scored, found = self.cell.split, self.test.labelled, {}
        # Holdout splits overlap, so pooling them would count a loan several times.
        if self.study.segments and len(scored.rows) and (self.study.walk_forward or split.train == 1):
            found["segment_tallies"] = tally_segments(scored, self.study.segments.by, self.probabilities)
        if self.study.outcome.competing and len(scored.rows):
            outcome = scored.rows["competing"].to_numpy()
            found["competing"] = table(
                {
                    "model": model,
                    "loans": len(outcome),
                    "events": int(outcome.sum()),
                    "predicted": score.mean(),
                    "observed": outcome.mean(),
                }
                | {
                    "auc": auc(outcome, score) if outcome.min() < outcome.max() else np.nan,
                    "largest_sum": (score + scored.scores[model]).max(),
                }
                for model, score in self.competing_scores.items()
            )
        found = {
            name: labelled_with(rows, train=split.train, gap=self.cell.test.gap)
            for name, rows in found.items()
        }
        if self.cell.out_of_fold:  # the same in each of a split's cells; the summary keeps one
            inner = self._plain_auc(Scored(self.training.rows, self.training.fold_scores))
            found["cross_validation"] = labelled_with(inner, train=split.train)
        return found

    def _policy_tables(self, pricing: Pricing | None) -> Iterator[Tables]:
        split, year = self.cell.split, self.cell.test.rows.years[0]
        labels: dict[str, Any] = {"window": split.window, "train": split.train, "year": year}
        for period, scored in self._periods():
            aucs = self._plain_auc(scored.labelled)
            if pricing and len(aucs) and (costs := pricing.compute(scored.labelled, self.votes)):
                aucs = aucs.join(
                    costs["costs"].select("model", "cost"), on="model", how="left", maintain_order="left"
                )
            yield {"policy_auc": labelled_with(aucs, **labels, period=period)}
        month = as_of(year, self.study)
        known = self.test.where((self.test.rows["known"] <= month).fill_null(False).to_numpy())
        as_then = Scored(known.rows.with_columns(outcome_as_of(month)), known.scores)
        yield {"policy_known": labelled_with(self._plain_auc(as_then), **labels)}
