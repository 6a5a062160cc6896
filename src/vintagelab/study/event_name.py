"""What sentences call the outcome."""

from vintagelab.study.own_data import TableData
from vintagelab.study.schema import Study


def event_name(study: Study) -> str:
    """A table's outcome is only an "event", unless the study says what it is."""
    is_unnamed = isinstance(study.data, TableData) and "event" not in study.outcome.model_fields_set
    return "event" if is_unnamed else study.outcome.event
