"""Rules that span the keys of a study on monthly histories."""

from collections.abc import Iterator

from vintagelab.names import fold
from vintagelab.study.monthly_data import AgencyData, PanelData, SimulatedData
from vintagelab.study.schema import Study


def monthly_faults(study: Study) -> Iterator[str]:
    data = study.data
    outcome = study.outcome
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
    if isinstance(data, AgencyData | PanelData):
        given = [
            code for kind in data.exits.model_fields_set for code in _spelt_alike(getattr(data.exits, kind))
        ]
        for code in sorted({code for code in given if given.count(code) > 1}):
            yield f"data.exits: '{code}' is listed with two meanings. Keep one."
    if isinstance(data, PanelData):
        yield from _panel_faults(data, study)


def _spelt_alike(codes: tuple[str, ...]) -> set[str]:
    return {str(int(code)) if code.isdecimal() else fold(code) for code in codes}


def _panel_faults(data: PanelData, study: Study) -> Iterator[str]:
    mapped = data.columns
    events = (study.outcome.event, study.outcome.competing)
    if mapped.status and mapped.days_past_due:
        yield "data.columns: name either status (months in arrears) or days_past_due, not both."
    if not (mapped.status or mapped.days_past_due):
        shows_defaults = mapped.default or (mapped.exit and "default" in data.exits.model_fields_set)
        if "cure" in events or ("default" in events and not shows_defaults):
            yield (
                "data.columns: name either status (months in arrears) or days_past_due. With no arrears, a "
                "default needs data.columns.default, or data.columns.exit with data.exits.default."
            )
    if "prepayment" in events and not (mapped.exit or mapped.prepayment):
        yield "data.columns.exit: name the column that shows a prepayment."
    if "transfer" in events and not mapped.exit:
        yield "data.columns.exit: name the column that shows a transfer."
    if "period" in data.model_fields_set and not data.origin:
        yield "data.period is the length of a numbered period, so it needs data.origin. Dates need neither."
