"""Rules that span the keys of a study on monthly histories."""

from collections.abc import Iterator

from vintagelab.study.monthly_data import PanelData, SimulatedData
from vintagelab.study.schema import Study


def monthly_faults(study: Study) -> Iterator[str]:
    data, outcome = study.data, study.outcome
    for key in sorted(outcome.model_fields_set & {"column", "positive", "date", "undated"}):
        yield f'outcome.{key} is for format = "table". Monthly sources use outcome.event.'
    if outcome.event == "cure" and outcome.observe_every_months:
        yield "outcome.observe_every_months: remove it. A cure study observes each loan as it defaults."
    if outcome.competing and outcome.event in (outcome.competing, "cure"):
        yield "outcome.competing: event and competing must be two of default, prepayment and transfer."
    has_transfers = (isinstance(data, SimulatedData) and data.transfers) or (
        isinstance(data, PanelData) and data.exits.transfer
    )
    if "transfer" in (outcome.event, outcome.competing) and not has_transfers:
        yield "outcome: transfers need a panel with data.exits.transfer, or a simulation with data.transfers."
    if isinstance(data, PanelData):
        if bool(data.columns.status) == bool(data.columns.days_past_due):
            yield "data.columns: name either status (months in arrears) or days_past_due."
        for event in ("prepayment", "transfer"):
            if event in (outcome.event, outcome.competing) and not data.columns.exit:
                yield f"data.columns.exit: name the column that shows a {event}."
