"""A whole analysis in one module: how many loans does each model score above a limit?"""

from vintagelab.analyses.analysis import PERIOD, Analysis
from vintagelab.report import wording
from vintagelab.report.parts import Figure, Section, Table
from vintagelab.study import base
from vintagelab.tables import Schema, counts, table, texts


class Alarms(base.Section):
    """Counts the loans that score above a limit."""

    limit: base.Share = 0.2
    """The score above which a loan counts."""


def measure(cell):
    limit = cell.study.settings(Alarms).limit

    def count(test):
        rows = ({"model": model, "alarms": (score > limit).sum()} for model, score in test.scores.items())
        return {"alarms": table(rows)}

    return cell.by_period(count)


def section(context):
    rows = context.first_gap("alarms")
    columns = {"Period": (str, "period"), "Model": (str, "model"), "Alarms": (wording.count, "alarms")}
    points = rows.select(x=context.x, y="alarms", series="model")
    blocks = [
        Table.of("alarms", "Alarms by period", rows, columns),
        Figure("alarms", "lines", points, "Alarms", "Look for a rise.", context.series("Alarms")),
    ]
    return Section("alarms", "How many alarms?", [f"There are {rows['alarms'].sum()} alarms."], blocks)


ALARMS = Analysis(
    "alarms",
    settings=Alarms,
    measure=measure,
    tables={"alarms": Schema("Loans above the limit.", PERIOD | texts("model") | counts("alarms"))},
    sections=(section,),
)
