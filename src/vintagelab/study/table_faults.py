"""Rules that span the keys of a study on a table."""

from collections.abc import Iterator

from vintagelab.names import fold
from vintagelab.study.outcome import Outcome
from vintagelab.study.own_data import TableData
from vintagelab.study.schema import Study


def table_faults(study: Study) -> Iterator[str]:
    data = study.data
    outcome = study.outcome
    assert isinstance(data, TableData)
    if not (outcome.column or data.columns.exit):
        yield "outcome.column: name the column that holds the outcome."
    if data.date and study.design and not outcome.horizon_months:
        yield "outcome.horizon_months: say how many months the outcome covers, since the table has dates."
    if not data.date and (outcome.date or data.observed_until):
        yield "outcome.date and data.observed_until need data.date, where each loan's window starts."
    if not data.date and (data.rows == "snapshots" or data.observed_from or data.columns.first_seen):
        yield "data.date: name the column that dates each row. Snapshots and late entry need it."
    for key in sorted(outcome.model_fields_set & {"days_past_due", "observe_every_months", "competing"}):
        yield f'outcome.{key} needs monthly histories. Remove it, or use format = "panel".'
    yield from _exit_faults(data, outcome)


def _exit_faults(data: TableData, outcome: Outcome) -> Iterator[str]:
    columns = data.columns
    if not columns.exit:
        if columns.exit_date or data.exits.model_fields_set:
            yield "data.columns.exit: name the column that says how each loan left the book."
        return
    if not (columns.exit_date and data.date):
        yield "data.columns.exit needs data.columns.exit_date and data.date. Or use outcome.column."
    if not outcome.column:
        if not getattr(data.exits, outcome.event, None):
            yield f"data.exits: list the values of '{columns.exit}' that are a {outcome.event}."
        if outcome.positive or outcome.date:
            yield "outcome.positive and outcome.date need outcome.column. Remove them to use the exits."
    for feature in data.features:
        if fold(feature) in (fold(columns.exit), fold(columns.exit_date or "")):
            yield f"data.features: the outcome is read from '{feature}', so no model may use it. Remove it."
