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
    outcome = context.study["outcome"]
    loans, events = context.tables["accounting"].filter(fate="used").select("loans", "events").sum().row(0)
    source = _SOURCES["simulated" if manifest["simulated"] else context.study["data"]["format"]]
    within = f" within {w.plural(outcome['horizon_months'], 'month')}" if "horizon_months" in outcome else ""
    sampled = "sampled " if context.study["data"].get("weight") else ""
    used = f"{loans:,} {sampled}{context.rows_are} used"
    said = f"{source}: {used}, with {w.plural(events, context.event)}{within}."
    models = len(context.study["models"])
    if not (manifest["design"] and models):
        return said
    design = "back-test" if context.only_backtests else _DESIGNS[manifest["design"]]
    return f"{said} A {design} of {w.plural(models, 'model')}."


def describe_date(context: Context) -> str:
    if context.manifest["runs_to"]:
        return f"Data to {_in_words(context.manifest['runs_to'])}."
    if context.manifest["latest_row"]:
        return f"The latest {context.rows_are} date from {_in_words(context.manifest['latest_row'])}."
    return ""


def _in_words(month: str) -> str:
    return f"{month_name[int(month[5:7])]} {month[:4]}"
