"""The study's outcome rule, in words."""

from typing import Any

from vintagelab.report import wording as w
from vintagelab.report.context import Context


def describe(context: Context) -> str:
    is_table = context.study["data"]["format"] == "table"
    said = _table(context) if is_table else _monthly(context)
    if context.manifest["runs_to"] or not is_table:
        said.append(
            "A window that runs past the end of the data gives no label, even if the event has already "
            "happened."
        )
    if lag := context.study["outcome"].get("reporting_lag_months"):
        said.append(f"An event becomes known {w.plural(lag, 'month')} after its date.")
    return " ".join(said)


def _quoted(values: list[str]) -> str:
    return w.listing(map(repr, values), "or")


def _table(context: Context) -> list[str]:
    data = context.study["data"]
    outcome = context.study["outcome"]
    if "column" in outcome:
        values = _quoted(outcome["positive"]) if "positive" in outcome else "true"
        rule = f"'{outcome['column']}' is {values}"
        date = outcome.get("date")
    else:
        rule = f"'{data['columns']['exit']}' is {_quoted(data['exits'].get(outcome['event'], []))}"
        date = data["columns"].get("exit_date")
    is_snapshots = context.manifest["snapshots"]
    if date and "horizon_months" in outcome:
        length = w.plural(outcome["horizon_months"], "calendar month")
        window = f"the {length} after the snapshot's own" if is_snapshots else f"the loan's first {length}"
        rule += f", and '{date}' falls in {window}"
    if is_snapshots:
        return [f"Each row is a snapshot of a live loan. It counts as an event if {rule}."]
    return [f"A loan counts as an event if {rule}."]


def _monthly(context: Context) -> list[str]:
    outcome = context.study["outcome"]
    default = _default(context)
    events = {
        "default": default,
        "prepayment": "is repaid early",
        "transfer": "moves to another product",
        "cure": f"is current again or repaid. A loan defaults when it {default}",
    }
    length = w.plural(outcome["horizon_months"], "calendar month")
    said = [
        f"A {outcome['event']} is a loan that, in the {length} {_start(outcome)}, {events[outcome['event']]}."
    ]
    if "competing" in outcome:
        said.append(f"Of that and a {outcome['competing']}, only the first counts.")
    if {"default", "cure"} & {outcome["event"], outcome.get("competing")} and _has_arrears(context):
        said.append(_forbearance(context))
    if context.manifest["format_version"] > 1 and not (
        "observe_every_months" in outcome or outcome["event"] == "cure"
    ):
        said.append(
            "A loan first seen after it could already have had the event is a survivor, and has no label."
        )
    return said


def _start(outcome: dict[str, Any]) -> str:
    if "observe_every_months" in outcome:
        return "after it is observed"
    return "after it defaults" if outcome["event"] == "cure" else "from its first payment"


def _has_arrears(context: Context) -> bool:
    columns = context.study["data"].get("columns")
    return columns is None or "status" in columns or "days_past_due" in columns


def _default(context: Context) -> str:
    data = context.study["data"]
    ways = []
    if _has_arrears(context):
        ways += [f"is {context.study['outcome']['days_past_due']} days past due", "is repossessed"]
    if flag := data.get("columns", {}).get("default"):
        ways.append(f"is flagged in '{flag}'")
    if "columns" not in data or "exit" in data["columns"]:
        codes = data.get("exits", {}).get("default", [])
        ways.append(
            f"leaves by a credit exit ({w.listing(codes, 'or')})" if codes else "leaves by a credit exit"
        )
    return w.listing(ways, "or")


def _forbearance(context: Context) -> str:
    columns = context.study["data"].get("columns")
    if columns is not None and "forbearance" not in columns:
        return "The data marks no forbearance, so all arrears count."
    if context.study["outcome"]["forbearance"] == "count":
        return "Arrears under a forbearance plan count as any others."
    return (
        "Arrears under a forbearance plan or disaster flag are no default, unless the loan is still that far "
        "behind once the plan and any deferral have ended, or leaves by a credit exit."
    )
