"""Everything that happens before a model is fitted: reading, planning, and the guards."""

from dataclasses import dataclass
from typing import NamedTuple

from vintagelab.analyses import listing
from vintagelab.analyses.analysis import Analysis, Needs
from vintagelab.checks.guards import guard_jobs
from vintagelab.designs.census import Census
from vintagelab.designs.cohort import Cohort
from vintagelab.designs.plan import Split
from vintagelab.designs.planners import every_design
from vintagelab.designs.walk_forward import gaps_of, only_backtests
from vintagelab.engine.runner import Runner
from vintagelab.errors import StudyError, suggest
from vintagelab.months import MONTHS_IN
from vintagelab.notes import Note, warning
from vintagelab.pipeline.model_checks import check_jobs
from vintagelab.pipeline.reading.cohort import read_cohort
from vintagelab.pipeline.reading.series import join_series
from vintagelab.pipeline.setup import Setup
from vintagelab.report import wording
from vintagelab.sources.request import request_of
from vintagelab.study.schema import Study
from vintagelab.tables import Tables, load_tables


class Order(NamedTuple):
    """What one analysis wants fitted and scored. With no analysis, it is what the designs themselves want."""

    analysis: Analysis | None
    needs: Needs
    splits: list[Split]


@dataclass(frozen=True)
class Plan:
    setup: Setup
    cohort: Cohort
    analyses: list[Analysis]
    orders: list[Order]
    described: Tables
    """The tables that describe the data."""
    notes: list[Note]


def make_plan(setup: Setup, runner: Runner) -> Plan:
    study = setup.study
    analyses = listing.switched_on(study)
    try:
        # What can be refused without the data is refused before a long read.
        _check_step_columns(study, numeric=None)
        if study.walk_forward:
            gaps_of(study)
        cohort = read_cohort(study, setup.folder, runner)
        if study.walk_forward and MONTHS_IN[study.period] < cohort.date_span:
            span = next(name for name, length in MONTHS_IN.items() if length == cohort.date_span)
            raise StudyError(
                f'walk_forward.period: the loans are dated only to the {span}. Use period = "{span}".'
            )
        splits = every_design(study, cohort.census)
        orders = _orders(study, cohort.census, analyses, splits)
        further = [split for order in orders if order.analysis for split in order.splits]
        cohort = join_series(study, cohort, [*splits, *further], runner)
        _check_step_columns(study, cohort.numeric)
        jobs = guard_jobs(study, cohort, splits, further)
        # Side by side if there are workers, but these are too short to start any for.
        runner.when_idle([*jobs[1:], *check_jobs(setup).values()])
        guards = [runner.run_one("Checking", job) for job in jobs]
    except StudyError as error:
        raise StudyError(f"{setup.name}: {error}") from None
    notes = [
        *_design_notes(study, cohort, splits),
        *(Note(*note) for guard in guards for note in guard.meta["notes"]),
        *cohort.notes,
    ]
    described = {name: rows for guard in guards for name, rows in load_tables(guard.folder).items()}
    return Plan(setup, cohort, analyses, orders, described, list(dict.fromkeys(notes)))


def _orders(study: Study, census: Census, analyses: list[Analysis], designed: list[Split]) -> list[Order]:
    leading = [split for split in designed if split.design == study.design]
    orders = [
        Order(None, Needs(competing=bool(study.outcome.competing)), leading),
        Order(None, Needs(), [split for split in designed if split.design != study.design]),
    ]
    for analysis in analyses:
        if not analysis.work:
            needs = analysis.needs(study)
            orders.append(Order(analysis, needs, needs.splits(study, census)))
    return orders


def _check_step_columns(study: Study, numeric: list[str] | None) -> None:
    request = request_of(study)
    features = (*request.features, *request.derived)
    numeric = None if numeric is None else [*numeric, *request.derived]
    for name, spec in study.models.items():
        wants_number: list[tuple[str, str, bool | None]] = [("log", column, True) for column in spec.log]
        wants_number += [("impute_by", spec.impute_by, None)] if spec.impute_by else []
        if segment := spec.keep_segment:
            wants_number.append(("keep_segment", segment.column, bool(segment.between)))
        for key, column, is_number in wants_number:
            if column not in features:
                raise StudyError(
                    f"models.{name}.{key}: '{column}' is not a feature. {suggest(column, features)}"
                )
            if numeric is not None and is_number is not None and is_number != (column in numeric):
                found, needed = ("a category", "a number") if is_number else ("a number", "a category")
                raise StudyError(
                    f"models.{name}.{key}: '{column}' is {found}, and this setting needs {needed}."
                )


def _design_notes(study: Study, cohort: Cohort, splits: list[Split]) -> list[Note]:
    notes = []
    if cohort.is_simulated:
        notes.append(
            warning(
                "simulated",
                "These loans are simulated. The results show how the tool works, not how real loans behave.",
            )
        )
    if study.holdout or not study.is_dated:
        text = (
            "This study is not out of time: test loans are drawn at random from the same table. Expect a "
            "model to do worse on later loans."
        )
        notes.append(warning("not out of time", text))
    if study.walk_forward and not only_backtests(study):
        planned = [split for split in splits if split.design == "walk_forward"]
        first, last = study.walk_forward.train or (planned[0].vintage, planned[-1].vintage)
        if skipped := sorted(set(range(first, last + 1)) - {split.vintage for split in planned}):
            text = (
                f"No fit for {', '.join(map(str, skipped))}: there are no labelled loans in the vintage, or "
                "in the years that it would forecast."
            )
            notes.append(warning("vintages skipped", text))
        reached = {
            test.gap
            for split in planned
            for test in split.tests
            if test.rows.years[0] in cohort.census.labelled
        }
        if unreached := sorted(set(study.walk_forward.gaps or ()) - reached):
            text = f"No year with labelled loans lies at gap {wording.listing(unreached, 'or')}."
            notes.append(warning("gaps skipped", text))
    if (
        (curve := study.learning_curve)
        and curve.sizes
        and curve.sizes[-1] > (largest := max(split.size or 0 for split in splits))
    ):
        notes.append(
            Note("learning curve", f"There are {largest:,} training rows, so larger sizes were cut to that.")
        )
    return notes
