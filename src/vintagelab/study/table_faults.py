"""Rules that span the keys of a study on a table."""

from collections.abc import Iterator

from vintagelab.study.own_data import TableData
from vintagelab.study.schema import Study


def table_faults(study: Study) -> Iterator[str]:
    data, outcome = study.data, study.outcome
    assert isinstance(data, TableData)
    if not outcome.column:
        yield "outcome.column: name the column that holds the outcome."
    if data.date and not outcome.horizon_months:
        yield "outcome.horizon_months: say how many months the outcome covers, since the table has dates."
    if not data.date and (outcome.date or data.observed_until):
        yield "outcome.date and data.observed_until need data.date, where each loan's window starts."
    for key in sorted(outcome.model_fields_set & {"days_past_due", "observe_every_months", "competing"}):
        yield f'outcome.{key} needs monthly histories. Remove it, or use format = "panel".'
