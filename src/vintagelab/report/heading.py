"""The lines under the report's title: what was studied, and how recent it is."""

from calendar import month_name

from vintagelab.report import wording as w
from vintagelab.report.context import Context

_SOURCES = {
    "freddie": "Freddie Mac loans",
    "fannie": "Fannie Mae loans",
    "simulated": "Simulated loans",
    "table": "A table of loans",
    "panel": "A panel of loans",
}
_DESIGNS = {
    "walk_forward": "walk-forward study",
    "holdout": "holdout study",
    "learning_curve": "learning curve",
}


def describe_study(context: Context) -> str:
    manifest = context.manifest
    source = _SOURCES["simulated" if manifest["simulated"] else context.study["data"]["format"]]
    if manifest["snapshots"]:
        source = "Simulated snapshots" if manifest["simulated"] else "Snapshots of a book"
    said = f"{source}: {_describe_rows(context)}."
    models = len(context.study["models"])
    if not (manifest["design"] and models):
        return said
    design = "back-test" if context.only_backtests else _DESIGNS[manifest["design"]]
    return f"{said} A {design} of {w.plural(models, 'model')}."


def _describe_rows(context: Context) -> str:
    used = context.tables["accounting"].filter(fate="used").sum().row(0, named=True)
    horizon = context.study["outcome"].get("horizon_months")
    within = f" within {w.plural(horizon, 'month')}" if horizon else ""
    sampled = "sampled " if context.study["data"].get("weight") else ""
    if context.needs_no_label:
        return f"{context.tables['accounting']['loans'].sum():,} {sampled}{context.rows_are} read"
    rows = f"{used['loans']:,} {sampled}{context.rows_are}"
    if used.get("obligors"):
        obligors = w.plural(used["obligors"], "obligor")
        event = "an event" if context.event == "event" else f"a {context.event}"
        return f"{rows} used, of {obligors}. {used['defaulters']:,} of these had {event}{within}"
    return f"{rows} used, with {w.plural(used['events'], context.event)}{within}"


def describe_date(context: Context) -> str:
    if context.manifest["runs_to"]:
        return f"Data to {_in_words(context.manifest['runs_to'])}."
    if context.manifest["latest_row"]:
        return f"The latest {context.rows_are} date from {_in_words(context.manifest['latest_row'])}."
    return ""


def _in_words(month: str) -> str:
    return f"{month_name[int(month[5:7])]} {month[:4]}"
