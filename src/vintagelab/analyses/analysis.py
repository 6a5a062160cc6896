"""What an analysis declares. Its fits, columns, cache keys, reference and place in the report follow."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

from vintagelab.designs.planners import Planner, leading_design
from vintagelab.engine.code import Step
from vintagelab.report.context import Context
from vintagelab.report.parts import Section
from vintagelab.study import base
from vintagelab.study.schema import Column, Study
from vintagelab.tables import Schema, counts, texts

CELL = counts("train gap")
PERIOD = CELL | texts("period")
"""The columns that `Cell.label` and `Cell.by_period` put in front."""


@dataclass(frozen=True)
class Needs:
    splits: Planner = leading_design
    """The fits and tests to measure."""
    out_of_fold: bool = False
    """The training rows' scores from cross-validation."""
    spare_out_of_fold: bool = False
    """The same, but only where something else has them fitted."""
    fold_scores: bool = False
    """The test rows' scores from the cross-validation's models."""
    competing: bool = False
    """The test rows' chances of the competing exit."""
    descriptions: bool = False
    """What each fit learned, as tables for `conclude`."""
    columns: tuple[Column, ...] = ()
    loan_months: bool = False
    """Every monthly row of a monthly source, for `Histories.months`."""


@dataclass(frozen=True)
class Analysis:
    """One question. Each step sees the core of the study and its own section, and no other."""

    name: str
    tables: Mapping[str, Schema]
    """What it publishes. Any analysis may also add rows to `verdicts` and `notes`. One with no tables only
    measures, for another that builds on it."""
    settings: type[base.Section] | None = None
    """The section of the study file, called `name`, that switches it on."""
    applies: Callable[[Study], object] | None = None
    """Switches on an analysis that has no section."""
    faults: Callable[[Study], Iterable[str]] = lambda study: ()
    """What is wrong with a study that asks for it: the key, and the mend."""
    needs: Callable[[Study], Needs] = lambda study: Needs()
    measure: Step | None = None
    """Takes a `Cell`, and returns tables. It is one cached job for each fit and test set."""
    conclude: Step | None = None
    """Takes the `Evidence` of every cell, and returns the tables to publish. Without it, they are stacked."""
    work: Step | None = None
    """In place of those two: takes the study, recipes, cohort and runner, and runs jobs of its own."""
    builds_on: tuple[str, ...] = ()
    """Analyses whose settings it sees, and whose measurements join its evidence."""
    sections: tuple[Callable[[Context], Section | None], ...] = ()
    """Its part of the report, drawn from the tables alone."""
    stands_alone: bool = False
    """Whether a study may have it and no design."""
    default_model: str | None = None
    """The kind to fit where such a study names no model."""
    suits_existing_scores: bool = False
    """Whether `init` switches it on for a validator's file."""

    def is_on(self, study: Study) -> bool:
        return bool(self.applies(study)) if self.applies else self.name in study.sections


def needs_walk_forward(study: Study, name: str) -> Iterator[str]:
    if not study.walk_forward:
        yield f"[{name}] follows models through time, so it needs [walk_forward]."


def needs_test_periods(study: Study, name: str) -> Iterator[str]:
    if not (study.walk_forward or study.holdout):
        yield f"[{name}] needs [walk_forward] or [holdout]."
